"""What `validate` prints of waived faults, and what it takes as a target and as input."""

import json

import pytest
from click.testing import CliRunner

import tosa_schema as ts
from tests.cli.conftest import cli  # noqa: F401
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


def test_the_profile_may_be_a_whole_target(command):
    command("validate old.json --profile TOSA-0.80+BI+u55")


def test_a_dash_is_standard_input():
    content = ts.dumps(EXAMPLES["WrongBiasType"].faulty())
    result = CliRunner().invoke(command_line, ["validate", "-", "-j", "2"], input=content)
    assert result.stdout.startswith("standard input: invalid TOSA 0.80, 1 error")
