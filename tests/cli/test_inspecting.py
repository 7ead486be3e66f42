"""`validate`, `info`, `explain`, `changes` and `schema`."""

import json
from pathlib import Path

import pytest

import tosa_schema as ts
from tests.samples import INVALID, ROOT, tour
from tests.sketch import sketch


def test_validate_exits_by_the_worst_file(cli):
    assert cli("validate old.json").stdout == "old.json: valid TOSA 0.50\n"
    ts.save(INVALID, "add.tosa")
    assert "error WrongInputType: block main, operator 0 ADD" in cli("validate .", 1).stdout
    Path("empty.tosa").touch()
    assert "3 graphs: 1 invalid, 1 unreadable, 1 valid" in cli("validate . -j 2", 2).stdout


def test_validate_for_machines(cli):
    ts.save(INVALID, "add.tosa")
    invalid, missing = json.loads(cli("validate add.tosa missing.tosa --json", 2).stdout)
    assert list(invalid) == [
        "file",
        "ok",
        "version",
        "error",
        "read_warnings",
        "diagnostics",
        "needs",
        "unchecked",
        "fix",
        "command",
        "command_succeeds",
    ]
    (diagnostic,) = invalid["diagnostics"]
    assert list(diagnostic) == ["code", "severity", "location", "message", "hint", "fix"]
    assert diagnostic["location"] == {
        "region": "main", "block": "main", "operator_index": 0, "operator": "ADD", "tensor": "x",
    }  # fmt: skip
    assert list(invalid["needs"]) == ["profiles", "extensions", "level"]
    assert (missing["ok"], missing["error"]) == (False, "missing.tosa: No such file or directory")


def test_strict_fails_on_warnings(cli):
    Path("a.txt").write_text("a path\n" + Path("old.json").read_text())
    assert "above the opening brace" in cli("validate a.txt").stderr
    cli("validate a.txt --strict", 1)


def test_validate_against_a_target(cli):
    ts.save(tour("1.0"), "a.tosa")
    extensions = "--extension int4,controlflow --extension EXT-DOUBLEROUND"
    cli(f"validate a.tosa --level 8k --profile PRO-INT,PRO-FP {extensions}")
    assert "EXT-INT4" in cli("validate a.tosa --extension none", 1).stdout
    assert "8K" in cli("validate a.tosa --level 4K", 2).stderr


def test_info_says_what_cannot_be_reached_and_why(cli):
    ts.save(sketch("0.90", "input x FP32[2]\ny FP32[2] = ERF x\noutput y"), "a.tosa")
    text = cli("info a.tosa").stdout
    assert "can reach:    0.80, 0.90, 1.0, 1.1\n" in text
    assert "cannot reach: 0.41, 0.50, 0.60, 0.70: ERF (operator 0" in text


@pytest.mark.parametrize("command", ["info", "validate", "migrate --to 0.41", "run --random"])
def test_names_from_a_file_stay_text(command, cli):
    graph = sketch("0.80", "input NAME FP32[2]\ny FP32[3] = ERF NAME\noutput y")
    hostile = json.dumps("\x1b[2J[bold]\x9b\u202e\nforged").encode()
    content = ts.dumps(graph, "json").replace(b'"main"', hostile).replace(b'"NAME"', hostile)
    Path("a.json").write_bytes(content)
    output = cli(f"{command} a.json", int(command != "info")).output
    assert r"\x1b[2J[bold]\x9b\u202e\nforged" in output
    assert output.replace("\n", "").isprintable()


def test_explain(cli):
    assert "ConvOutputShapeMismatch" in cli("explain").stdout
    assert "CONV3D" in cli("explain convoutputshapemismatch").stdout
    assert "WrongRank" in cli("explain WrongRnak", 2).stderr


def test_changes_follow_the_route(cli):
    text = cli("changes 0.60 0.41").stdout
    assert text.index("Between 0.50 and 0.60") < text.index("FLOAT is renamed FP32")
    assert "0.70" not in text
    assert "local_bound" in cli("changes 0.80.0 0.80.1").stdout


def test_schema_prints_the_shipped_files(cli):
    for flags, name in (("", "fbs"), ("--format json-schema", "schema.json")):
        shipped = (ROOT / "schemas" / f"tosa-0.80.{name}").read_text()
        assert cli(f"schema 0.80 {flags}").stdout == shipped
    assert "identifier: string" in cli("schema 0.80.0").stdout


def test_schema_checks_a_file(cli):
    ts.save(tour("0.50"), "a.tosa")
    assert "matches" in cli("schema 0.50 --check a.tosa").stdout
    Path("a.json").write_text(Path("old.json").read_text().replace('"INT32"', '"INT64"'))
    assert "blocks[0].tensors[2].type" in cli("schema 0.50 --check a.json", 1).stdout
