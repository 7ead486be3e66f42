"""`fuzz` against a real serializer: flatc, which prints six decimals of a float."""

import re
import shlex

import pytest
from click.testing import CliRunner

import tosa_schema as ts
from tests.samples import ROOT
from tosa_schema.cli import command_line

pytestmark = pytest.mark.arm


def fuzz(arm, version, *arguments):
    schema = ROOT / "schemas" / f"tosa-{version}.fbs"
    flatc = [str(arm.flatc), "--json", "--defaults-json", "-o", "{output}", str(schema)]
    command = shlex.join([*flatc, "--", "{input}"])
    options = ["--version", version, "--command", command, "-o", str(arm.scratch), *arguments]
    return CliRunner().invoke(command_line, ["fuzz", *options], catch_exceptions=False)


def test_the_lost_digits_of_a_clamp_bound_are_found_and_shrunk(arm):
    result = fuzz(arm, "0.50", "--examples", "1000", "--ignore", "pad_const_fp")
    assert result.exit_code == 1
    found = re.search(r"attribute\.(m.._fp) was (\S+) and came back as (\S+)", result.stdout)
    assert float(found[2]) != float(found[3]) == pytest.approx(float(found[2]), abs=1e-6)
    (block,) = ts.load(re.search("saved as (.*)", result.stdout)[1]).blocks
    (operator,) = block.operators
    assert not block.tensors
    assert operator.attribute_type == "ClampAttribute"
    assert list(operator.attribute.model_dump(exclude_defaults=True)) == [found[1]]


@pytest.mark.parametrize("version", ["0.60", "0.80", "1.0"])
def test_flatc_keeps_everything_once_floats_are_bytes(version, arm):
    result = fuzz(arm, version, "--examples", "60")
    assert (result.exit_code, result.stdout) == (0, "60 cases, 0 findings\n")
