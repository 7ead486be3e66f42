"""What `validate` prints of waived faults, and what it takes as a target and as input."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import tosa_schema as ts
from tests.cli.conftest import cli  # noqa: F401
from tests.codec.programs import program
from tests.validator.examples import EXAMPLES
from tosa_schema.cli import command_line


@pytest.fixture
def command(cli):  # noqa: F811
    ts.save(EXAMPLES["WrongBiasType"].faulty(), "bad.tosa")
    ts.save(EXAMPLES["DivisionByZero"].faulty(), "odd.tosa")
    return cli


def test_a_waived_error_passes_but_is_not_called_valid(command):
    result = command("validate bad.tosa --ignore WrongBiasType")
    assert result.stdout == "bad.tosa: passes as TOSA 0.80, 1 fault waived\n"


def test_the_summary_and_the_json_count_what_was_waived(command):
    line = "validate bad.tosa odd.tosa --strict --ignore WrongBiasType,DivisionByZero"
    assert command(line).stdout.endswith("1 passing, 1 valid; 2 faults waived\n")
    records = json.loads(command(f"{line} --json").stdout)
    assert [record["waived"] for record in records] == [{"WrongBiasType": 1}, {"DivisionByZero": 1}]


def test_an_unknown_code_gets_the_nearest(command):
    assert "WrongBiasType" in command("validate bad.tosa --ignore WrongBias", 2).stderr


def test_a_part_of_the_target_that_is_not_checked_is_named(command):
    target = "--profile TOSA-0.80+BI+u55"
    assert "1 warning; not checked: +u55\n" in command(f"validate odd.tosa {target}").stdout
    assert command(f"validate odd.tosa bad.tosa {target}", 1).stdout.endswith("not checked: +u55\n")
    (record,) = json.loads(command(f"validate odd.tosa {target} --json").stdout)
    assert record["unchecked"] == ["+u55"]


@pytest.mark.parametrize("suffix", ["pte", "bpte"])
def test_the_programs_of_a_folder_are_checked(command, suffix):
    Path("models/.hidden").mkdir(parents=True)
    Path("models/npu.pte").write_bytes(program(("EthosUBackend", b"compiled")))
    assert "found no TOSA graph" in command("validate models", 2).stderr
    ts.save(EXAMPLES["WrongBiasType"].twin(), "models/good.tosa")
    assert command("validate models").stdout == "1 graph: 1 valid; passed over 2 other files\n"
    command("validate models/npu.pte", 2)

    Path(f"models/bad.{suffix}").write_bytes(
        program(("TOSABackend", Path("bad.tosa").read_bytes()))
    )
    result = command("validate models --json", 1)
    assert [record["ok"] for record in json.loads(result.stdout)] == [False, True]
    assert "npu.pte" in result.stderr
    assert "passed over 2 other files" in result.stderr
    Path(f"models/bad.{suffix}").write_bytes(b"damaged")
    command("validate models", 2)


def test_a_dash_is_standard_input():
    content = ts.dumps(EXAMPLES["WrongBiasType"].faulty())
    result = CliRunner().invoke(command_line, ["validate", "-", "-j", "2"], input=content)
    assert result.stdout.startswith("standard input: invalid TOSA 0.80, 1 error")
