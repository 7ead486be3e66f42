import difflib
import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import tosa_schema as ts
from tests.codec.programs import program
from tests.codec.raw import without_stamp
from tests.codec.test_drafts import ADD, draft
from tests.samples import EXAMPLE, INVALID, tour
from tests.sketch import sketch
from tosa_schema.cli import command_line
from tosa_schema.codec import sizes
from tosa_schema.migrations.rewrites.parameters import MakeParametersOperands
from tosa_schema.migrations.steps.v0_90_to_1_0 import SplitPoolTable
from tosa_schema.validator import validation

OLD = ts.load(EXAMPLE)


def files():
    return sorted(path.as_posix() for path in Path().rglob("*") if path.is_file())


def test_the_default_is_1_0_beside_the_input(cli):
    result = cli("migrate old.json")
    assert result.stdout.startswith("old.json: 0.50 -> 1.0.0, written to old-1.0.json\n  ")
    assert Path("old-1.0.json").read_bytes() == ts.dumps(ts.migrate(OLD, "1.0"), "flatc")
    assert not result.stderr


@pytest.mark.parametrize(
    ("given", "flags", "name", "format"),
    [
        ("binary", "", "in-1.0.dat", "binary"),
        ("json", "--to latest", "in-1.0.dat", "json"),
        ("json", "-o a.json", "a.json", "json"),
        ("binary", "-o a.json", "a.json", "flatc"),
        ("flatc", "-o new/a.tosa", "new/a.tosa", "binary"),
        ("flatc", "-o new/", "new/in.dat", "flatc"),
        ("flatc", "-o .", "in-1.0.dat", "flatc"),
        ("flatc", "--format binary", "in-1.0.tosa", "binary"),
        ("flatc", "--in-place", "in.dat", "flatc"),
    ],
)
def test_name_and_format_of_the_output(given, flags, name, format, cli):
    ts.save(OLD, "in.dat", given)
    cli(f"migrate in.dat {flags}")
    assert Path(name).read_bytes() == ts.dumps(ts.migrate(OLD), format)
    assert files() == sorted({name, "in.dat", "old.json"})


def test_a_stamp_as_target(cli):
    cli("migrate old.json --to 0.80.1")
    assert ts.load("old-0.80.1.json").version.stamp == (0, 80, 1, False)


def test_standard_output_holds_the_graph_alone(cli):
    result = cli("migrate old.json -o - --format binary")
    assert result.stdout_bytes == ts.dumps(ts.migrate(OLD))
    assert "0.50 -> 1.0.0" in result.stderr


@pytest.mark.parametrize(
    "restyle",
    [
        lambda text: text,
        lambda text: re.sub(r"(\w+):", r'"\1":', text),
        lambda text: re.sub(
            r",(\n *})", r"\1", re.sub(r' +[a-z]\w+: (0|false|"NONE"),?\n', "", text)
        ),
    ],
    ids=["defaults", "quoted keys", "no defaults"],
)
def test_a_diff_shows_only_the_migration(restyle, cli):
    old = restyle(ts.dumps(ts.migrate(OLD, "0.60"), "flatc").decode())
    Path("a.json").write_text(old)
    cli("migrate a.json --to 0.70")
    lines = difflib.ndiff(old.splitlines(), Path("a-0.70.json").read_text().splitlines())
    assert [line[0] + line[-3:] for line in lines if line[0] in "+-"] == ["-60,", "+70,"]


def test_nothing_is_overwritten_unasked(cli):
    Path("old-1.0.json").write_text("mine")
    assert "--force" in cli("migrate old.json", 2).stderr
    assert "--force" in cli("migrate old.json -o old.json", 2).stderr
    assert (Path("old-1.0.json").read_text(), ts.load("old.json")) == ("mine", OLD)
    cli("migrate old.json --force")
    assert ts.version_of(ts.load("old-1.0.json")) == "1.0"


def test_a_guessed_version_is_told_and_can_be_overridden(cli):
    Path("a.tosa").write_bytes(without_stamp(sketch("0.41", "input x FLOAT[1]\noutput x")))
    assert "0.50 (no stamp; flat blocks" in cli("migrate a.tosa").stdout
    assert "0.41 (as given)" in cli("migrate a.tosa --from 0.41 --force").stdout


def test_an_invalid_graph_migrates_with_a_warning_unless_strict(cli):
    ts.save(INVALID, "a.tosa")
    assert "--strict" in cli("migrate a.tosa --strict", 1).stderr
    assert files() == ["a.tosa", "old.json"]
    assert "WrongInputType" in cli("migrate a.tosa").stderr


def test_new_types_and_extensions_are_told(cli):
    ts.save(tour("0.80"), "a.tosa")
    warnings = cli("migrate a.tosa").stderr
    assert "'image' changes from UINT8 to INT8" in warnings
    assert "EXT-CONTROLFLOW, EXT-DOUBLEROUND" in warnings


def test_a_valid_graph_that_turns_invalid_is_not_written(cli, monkeypatch):
    monkeypatch.setattr(SplitPoolTable, "up", lambda _, draft: draft.entry.inputs.clear())
    assert "came out invalid in 1.0" in cli("migrate old.json", 1).stderr
    assert files() == ["old.json"]


def test_verify_catches_a_wrong_migration(cli, monkeypatch):
    assert "verified: proved (" in cli("migrate old.json --verify -o right.json").stdout
    right = MakeParametersOperands.up

    def wrong(self, draft):
        draft.operators("CONV2D")[0]["input_zp"] += 1
        right(self, draft)

    monkeypatch.setattr(MakeParametersOperands, "up", wrong)
    assert "tensor 'sums'" in cli("migrate old.json", 1).stderr
    assert files() == ["old.json", "right.json"]
    assert "verified" not in cli("migrate old.json --no-verify").output


def test_verify_says_what_it_only_tested(cli):
    ts.save(sketch("0.80", "input x FP32[4]\ny FP32[4] = POW x x\noutput y"), "a.tosa")
    assert re.search(r"verified: tested \(.*POW", cli("migrate a.tosa --plain-operators").stdout)


def test_verify_never_claims_what_it_could_not_compare(cli):
    ts.save(INVALID, "a.tosa")
    result = cli("migrate a.tosa")
    assert "the graph is not valid 0.60" in result.stderr
    assert "verified" not in result.output


def test_each_graph_is_validated_once(cli, monkeypatch):
    checked, check = [], validation.check_graph
    monkeypatch.setattr(validation, "check_graph", lambda *a: checked.append(a[0]) or check(*a))
    cli("migrate old.json --verify")
    assert [graph.version for graph in checked] == ["0.50", "1.0"]


def test_an_output_that_appears_during_the_work_is_kept(cli, monkeypatch):
    up = SplitPoolTable.up
    monkeypatch.setattr(SplitPoolTable, "up", lambda *a: (Path("a").write_text("mine"), up(*a)))
    assert "a exists; pass --force" in cli("migrate old.json -o a", 2).stderr
    assert (Path("a").read_text(), files()) == ("mine", ["a", "old.json"])


def test_standard_input_goes_to_standard_output():
    result = CliRunner().invoke(command_line, ["migrate", "-"], input=ts.dumps(OLD))
    assert result.stdout_bytes == ts.dumps(ts.migrate(OLD))
    assert result.stderr.startswith("standard input: 0.50 -> 1.0.0")


def test_a_partition_becomes_a_file_of_its_own(cli):
    graphs = ts.migrate(OLD), tour("1.0")
    Path("a.pte").write_bytes(program(*(("TOSABackend", ts.dumps(graph)) for graph in graphs)))
    assert re.findall(r"partition (\d)", cli("info a.pte").stdout) == ["0", "1"]
    assert re.findall(r"partition (\d)", cli("info a.pte --partition 1").stdout) == ["1"]
    assert "--partition" in cli("migrate a.pte", 2).stderr
    cli("migrate a.pte --partition 1 --to 0.80")
    assert ts.load("a-partition1-0.80.tosa") == ts.migrate(graphs[1], "0.80")
    assert "never overwritten" in cli("migrate a.pte --partition 1 --in-place", 2).stderr


def test_a_layout_in_doubt_is_only_described_until_it_is_named(cli):
    Path("a.tosa").write_bytes(draft(ADD, 8))  # FP16 now, and FP32 in an earlier draft
    for command in ("migrate", "validate", "show", "run --random", "diff a.tosa"):
        done = cli(f"{command} a.tosa", 2)
        assert "--from 1.0" in done.stdout + done.stderr
    described = cli("info a.tosa").stdout
    assert "FP16 may be FP32" in described and "can reach:    none" in described
    assert files() == ["a.tosa", "old.json"]
    cli("migrate a.tosa --from 1.0")


def test_a_binary_too_large_for_the_target_is_refused_as_info_says(cli, monkeypatch):
    ts.save(OLD, "a.tosa")
    monkeypatch.setattr(sizes, "FLATBUFFER_BYTES", 4)
    assert "2 GiB" in cli("migrate a.tosa --to 0.80", 1).stderr
    assert "0.80, 0.90: a binary of more than 2 GiB" in cli("info a.tosa").stdout
    cli("migrate a.tosa --to 0.80 --format json")


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_folder_goes_on_after_failures(jobs, cli):
    Path("suite/a").mkdir(parents=True)
    ts.save(OLD, "suite/a/test.json")
    ts.save(OLD, "suite/a/test.tosa")
    ts.save(sketch("1.0", "input x FP32[1]\ny FP32[1] = SIN x | Sin"), "suite/sin.tosa")
    Path("suite/a/desc.json").write_text(json.dumps({"tosa_file": "test.json", "version": "0.50"}))
    Path("suite/broken.json").write_text(EXAMPLE.read_text()[:500])
    result = cli(f"migrate suite --to 0.80 -o new -j {jobs}", 2)
    assert result.stdout.endswith(
        "4 graphs: 2 migrated, 1 failed, 1 refused; passed over 1 other file\n"
    )
    assert "broken.json: line" in result.stderr and "the operator SIN" in result.stderr
    assert [name for name in files() if "new" in name] == ["new/a/test.json", "new/a/test.tosa"]


def test_files_of_one_name_keep_their_folders(cli):
    for folder in ("suite/a", "suite/b"):
        Path(folder).mkdir(parents=True)
        ts.save(OLD, f"{folder}/test.json")
    cli("migrate suite/a/test.json suite/b/test.json -o new")
    assert files()[:2] == ["new/a/test.json", "new/b/test.json"]


def test_a_second_run_does_not_migrate_its_own_output(cli):
    cli("migrate .")
    assert "1 already at 1.0" in cli("migrate . --force").stdout
    assert files() == ["old-1.0.json", "old.json"]


def test_an_output_folder_inside_the_input_is_not_searched(cli):
    cli("migrate . -o new")
    cli("migrate . -o new --force")
    assert files() == ["new/old.json", "old.json"]


def test_two_inputs_never_share_an_output(cli):
    ts.save(tour("0.80"), "old.tosa")
    assert "is also the output for old.json" in cli("migrate . --format binary --force", 2).stderr
    assert ts.load("old-1.0.tosa") == ts.migrate(OLD)


def test_an_output_never_replaces_another_input(cli):
    ts.save(tour("0.80"), "old-1.0.json")
    assert "is one of the inputs" in cli("migrate old.json old-1.0.json --force", 2).stderr
    assert ts.load("old-1.0.json") == tour("0.80")
    Path("sub").mkdir()
    ts.save(tour("0.80"), "sub/old.json")
    assert "is one of the inputs" in cli("migrate old.json sub -o sub --force", 2).stderr
    assert ts.load("sub/old.json") == tour("0.80")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("missing.json", "missing.json: No such file"),
        ("old.json --to 0.8", "choose from 0.41"),
        ("old.json --in-place -o a", "exclude each other"),
        ("- old.json", "standard input"),
        (". -o -", "must be a folder"),
        ("old.json -o old.json/a", "old.json: "),
        ("old.json --limit tables=3", "tables=3"),
        ("old.json --limit size=3", "file_bytes"),
    ],
)
def test_what_cannot_run_exits_with_2(line, message, cli):
    assert message in cli(f"migrate {line}", 2).stderr
    assert files() == ["old.json"]


def test_common_slips_get_a_hint(cli):
    assert "put -o before new.tosa" in cli("migrate old.json new.tosa", 2).stderr
    Path("desc.json").write_text('{"tosa_file": "old.json", "version": "0.50"}')
    assert "`tosa-schema test`" in cli("migrate desc.json", 2).stderr


def test_a_stamp_of_another_version_is_told(cli):
    fields = ts.migrate(OLD).model_dump()
    fields["version"] |= {"minor": 1, "draft": True}
    ts.save(ts.migrate(OLD).model_validate(fields), "today.tosa")
    assert "1.0 (stamped 1.1.0-draft) -> 1.0.0" in cli("migrate today.tosa").stdout
