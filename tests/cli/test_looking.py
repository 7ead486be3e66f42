"""`show` and `extract`, and what every command takes: programs and standard input."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import tosa_schema as ts
from tests.codec.programs import program
from tests.samples import EXAMPLE, INVALID, ROOT, tour
from tests.sketch import sketch
from tosa_schema.cli import command_line
from tosa_schema.ir.write import write


@pytest.fixture
def pte(cli):
    parts = [("TOSABackend", ts.dumps(graph)) for graph in (tour("1.0"), INVALID)]
    Path("model.pte").write_bytes(program(*parts))


def test_the_format_follows_the_extension(cli):
    for name, start in ("a.txt", "valid TOSA"), ("a.dot", "digraph"), ("a.svg", "<?xml"):
        cli(f"show old.json -o {name}")
        assert Path(name).read_text().startswith(start)
    assert "--force" in cli("show old.json -o a.svg", 2).stderr
    assert "must end in" in cli("show old.json -o a.png", 2).stderr
    assert "for --around" in cli("show old.json --steps 2", 2).stderr


def test_each_partition_is_shown_under_its_name(cli, pte):
    headings = [line for line in cli("show model.pte").stdout.split("\n") if "TOSA" in line]
    assert headings == [
        "partition 0 (forward, TOSA-1.0+FP): valid TOSA 1.0",
        "partition 1 (forward, TOSA-1.0+FP): invalid TOSA 0.60, 1 error",
    ]
    assert all(heading in cli("show model.pte --format dot").stdout for heading in headings)
    assert "partition 1" in cli("show model.pte --format svg").stdout
    for narrower in "--partition 0", "--around sums":
        assert "partition 1" not in cli(f"show model.pte {narrower}").stdout
    assert "SUB(" in cli("show model.pte --around 1 --block step").stdout


def test_a_partition_is_taken_out_and_no_program_is_written(cli, pte):
    assert "--partition N" in cli("extract model.pte -o part.tosa", 2).stderr
    cli("extract model.pte --partition 0 -o part.tosa")
    assert ts.load("part.tosa") == tour("1.0")
    for command in "extract", "migrate":
        for out in "new.pte", "model.pte --force":
            assert "ExecuTorch" in cli(f"{command} model.pte --partition 0 -o {out}", 2).stderr
    assert not Path("new.pte").exists()


def test_a_source_line_is_shown_and_stays_with_a_faulty_operator(cli):
    graph = ts.normalize(sketch("1.0", "input x INT16[2]\ny INT16[2] = ADD x x | Add\noutput y"))
    graph.entry.nodes[0].location = 'loc("src/net.py":14:0)'
    ts.save(write(graph), "bad.tosa")
    assert (
        "= ADD(x, x)  # src/net.py:14\n      ^ error WrongInputType" in cli("show bad.tosa").stdout
    )
    assert "net.py:14" in cli("show bad.tosa --format dot").stdout
    assert "faults: WrongInputType" in cli("extract bad.tosa --operator 0 -o bug.tosa").stdout
    [record] = json.loads(cli("validate bug.tosa --json", 1).stdout)
    assert record["diagnostics"][0]["location"]["source_line"] == 14


def test_extract_says_what_it_wrote(cli):
    result = cli("extract old.json --input sums -o -")
    assert ts.validate(ts.loads(result.stdout)).ok and "inputs: 'sums' INT32" in result.stderr
    idle = cli("extract old.json --input features --output sums -o part.json")
    assert "no output of the part depends on 'features'" in idle.stderr
    assert "--force" in cli("extract old.json -o part.json", 2).stderr


@pytest.mark.parametrize(
    "line",
    [
        "show -",
        "info -",
        "validate -",
        "extract - --operator 2 -o -",
        "specialize - -o -",
        "migrate -",
        "run - --random",
        "diff old.json -",
        "schema 0.50 --check -",
    ],
)
def test_a_dash_is_standard_input(cli, line):
    for content, code in (EXAMPLE.read_bytes(), 0), (b"", 2):
        result = CliRunner().invoke(command_line, line.split(), content, catch_exceptions=False)
        assert result.exit_code == code, result.output
    assert "standard input" in result.stderr


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_shows_a_change_to_a_binary_as_lines(cli):
    def git(*arguments):
        textconv = f"diff.tosa.textconv='{sys.executable}' -m tosa_schema show"
        settings = {"GIT_CONFIG_GLOBAL": os.devnull, "PYTHONPATH": str(ROOT)}
        clean = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
        command = ["git", "-c", textconv, *arguments]
        return subprocess.check_output(command, text=True, env=clean | settings)

    git("init", "-q")
    Path(".gitattributes").write_text("*.tosa diff=tosa\n")
    text = "input x INT32[2]\ny INT32[2] = ABS x\noutput y"
    ts.save(sketch("0.80", text), "a.tosa")
    git("add", "a.tosa")
    ts.save(sketch("0.80", text.replace("ABS", "CLZ")), "a.tosa")
    assert "-  y: INT32[2] = ABS(x)\n+  y: INT32[2] = CLZ(x)\n" in git("diff")


def test_a_fault_that_depends_on_the_caller_is_not_lost_in_silence(cli):
    text = """
        input c BOOL[]
        input x INT32[4]
        const start SHAPE[1] 3
        y INT32[2] = COND_IF c x start | CondIf then_branch=cut else_branch=cut
        output y
        block cut
        input x INT32[4]
        input start SHAPE[1]
        const size SHAPE[1] 2
        y INT32[2] = SLICE x start size
        output y
    """
    ts.save(sketch("0.90", text), "bad.tosa")
    result = cli("extract bad.tosa --block cut --operator 1 -o bug.tosa")
    assert "StartSizeOutsideBounds needs more of the graph" in result.stderr
