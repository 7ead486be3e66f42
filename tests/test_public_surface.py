"""Everything here is promised for good: a name may be added, never changed or removed."""

import inspect
import subprocess
import sys
import tomllib

import click

import tosa_schema as ts
from tests.samples import ROOT
from tosa_schema import builder, strategies
from tosa_schema.cli import command_line
from tosa_schema.ops.registry import declarations

FUNCTIONS = {
    "diff": "a b limits",
    "dumps": "graph format llvm verify limits",
    "extract": "graph inputs outputs operator block",
    "legalize": "graph level profile extensions allow limits",
    "legalize_with_notes": "graph level profile extensions allow inputs seed limits",
    "load": "path version limits partition mapped",
    "loads": "content version limits partition",
    "migrate": "graph to verify plain_operators limits",
    "migrate_with_notes": "graph to verify plain_operators inputs seed limits",
    "migrate_tests": "paths output to version force allow_outside limits",
    "normalize": "graph",
    "reduce": "graph backend inputs output force match format llvm timeout seed progress limits",
    "run": "graph inputs state custom on_tensor limits",
    "run_tests": "paths backend format llvm timeout results level profile extensions version "
    "allow_outside limits",
    "save": "graph path format llvm verify limits",
    "show": "graph format around steps block numbers limits",
    "specialize": "graph shapes batch keep_constants limits",
    "validate": "graph level profile extensions ignore fixes limits",
    "verify": "a b inputs seed custom limits",
    "version_of": "graph",
}
ERRORS = (
    "InputError InvalidGraphError LimitError MigrationError ReadError TosaError "
    "UnpredictableError UsageError"
)
OTHERS = (
    "VERSIONS CarriedTest Diagnostic Difference Editor Graph JudgedTest Limits Report TosaWarning "
    "Verification Block Location Migration MigrationWarning Needs Node NormalizedGraph Obstacle "
    "Fix Legalization Reduction Value __version__"
)
STRATEGIES = {
    "documents": "version",
    "graphs": "version ops dtypes max_ops",
    "inputs": "graph",
    "invalid_graphs": "version code",
}
COMMANDS = {
    "migrate": "--to --llvm --from --partition -o --output --format --in-place --force --verify "
    "--plain-operators --input --seed --strict --tests --allow-outside -j --jobs --limit",
    "validate": "--level --profile --extension --ignore --from --partition --strict --all --fixes "
    "--json --github --skip-others -j --jobs --limit",
    "run": "--input --expect --random --seed -o --output --dump --force --allow-outside --from "
    "--partition --limit",
    "test": "--backend --format --llvm --timeout --results --profile --extension --level "
    "--json --junit --force --allow-outside --from -j --jobs --limit",
    "reduce": "--backend --format --llvm --timeout -o --output --match --input --seed --force "
    "--allow-outside --from --partition --limit",
    "info": "--json --from --partition --limit",
    "show": "--around --steps --block -n --numbers --format -o --output --force --from --partition "
    "--limit",
    "extract": "--input --output --operator --block -o --format --llvm --force --from "
    "--partition --limit",
    "specialize": "--shape --batch --keep-constants -o --output --format --llvm --force --from "
    "--partition --limit",
    "legalize": "--level --profile --extension --allow --input --seed -o --output --format --llvm "
    "--force --from --partition --limit",
    "diff": "--json --from --second-from --partition --second-partition --limit",
    "verify": "--input --seed -o --output --force --json --from --second-from --partition "
    "--second-partition --limit",
    "explain": "",
    "changes": "",
    "schema": "--format --check --limit",
    "fuzz": "--version --examples --seed --command --backend --format --llvm --timeout --op "
    "--profile --extension --valid-only --ignore --keep-going -o --output --replay",
}


def test_the_exported_names():
    assert set(ts.__all__) == {*FUNCTIONS, *ERRORS.split(), *OTHERS.split()}
    assert all(hasattr(ts, name) for name in ts.__all__)
    assert all(issubclass(getattr(ts, name), ts.TosaError) for name in ERRORS.split())


def test_the_version_is_the_package_s():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert ts.__version__ == project["version"]


def test_the_arguments():
    found = {name: " ".join(inspect.signature(getattr(ts, name)).parameters) for name in FUNCTIONS}
    assert found == FUNCTIONS


def test_the_builder_and_the_strategies():
    def public(owner):
        return {name for name in dir(owner) if not name.startswith("_")}

    assert builder.__all__ == ["Builder", "Value"]
    assert builder.Value is ts.Value
    assert public(builder.Builder) == {"build", "input", "output", *map(str.lower, declarations())}
    signatures = {name: inspect.signature(getattr(strategies, name)) for name in strategies.__all__}
    assert {name: " ".join(found.parameters) for name, found in signatures.items()} == STRATEGIES


def test_the_commands_and_their_flags():
    context, found = click.Context(command_line), {}
    for name in command_line.list_commands(context):
        parameters = command_line.get_command(context, name).params
        found[name] = " ".join(flag for p in parameters for flag in p.opts if flag[0] == "-")
    assert found == COMMANDS


def test_slow_and_optional_packages_load_only_when_needed():
    script = (
        "import sys, tosa_schema as ts;"
        "from tosa_schema.cli.commands import migrate, run;"
        "ts.validate(ts.migrate(ts.loads('{blocks: []}'), '0.60')); print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    unwanted = {"hypothesis", "json5", "jsonschema", "ml_dtypes", "rich", "tosa_schema.models.v1_0"}
    unwanted |= {"tosa_schema.migrations.steps.v0_90_to_1_0"}
    assert not unwanted & set(done.stdout.split())
