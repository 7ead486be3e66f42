"""`validate` leads to `legalize`, groups faults and serves CI."""

import json
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import tosa_schema as ts
from tests.codec.programs import program
from tests.legalizing.test_marking import BRAIN, RANKS, ROUNDING, WRONG_SHAPE, graph_of
from tests.samples import ROOT
from tosa_schema.cli import command_line
from tosa_schema.ir.write import write

FUNCTION = """func.func @{}(%a: tensor<?x3xi32>, %b: tensor<3xi32>) -> tensor<?x3xi32> {{
  %0 = tosa.add %a, %b : (tensor<?x3xi32>, tensor<3xi32>) -> tensor<?x3xi32>
  return %0 : tensor<?x3xi32>
}}
"""
HALF = """func.func @{}(%a: tensor<2xbf16>) -> tensor<2xbf16> {{
  %0 = tosa.abs %a : (tensor<2xbf16>) -> tensor<2xbf16>
  %1 = tosa.exp %0 : (tensor<2xbf16>) -> tensor<2xbf16>
  return %1 : tensor<2xbf16>
}}
"""


def call(*words, code=0, input=None):
    result = CliRunner().invoke(command_line, words, input=input, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.stdout.splitlines()


def follow(line, code=0, input=None):
    """Runs a command that `validate` has printed, and returns the file that it names with -o."""
    name, *words = shlex.split(line)
    assert name == "tosa-schema"
    call(*words, code=code, input=input)
    return words[-1]


@pytest.mark.parametrize("name", ["a.tosa", "it's a $b.json", "./-a.tosa"])
def test_the_last_line_mends_the_file(cli, name):
    ts.save(graph_of(RANKS, BRAIN, ROUNDING), name)
    target = ["--profile", "INT", "--profile", "FP", "--extension", "none", "--level", "8K"]
    lines = call("validate", name, *target, "--limit", "file_bytes=99999", code=1)
    marks = {found[0] for line in lines if (found := re.search(r"\[fixable.*", line))}
    assert marks == {"[fixable]", *(f"[fixable with --allow {n}]" for n in ("rounding", "widen"))}
    assert lines[-2].startswith("To mend ") and "file_bytes=99999" in lines[-1]
    call("validate", follow(lines[-1]), *target)


def test_the_command_for_standard_input(cli):
    content = ts.dumps(graph_of(RANKS))
    call("validate", follow(call("validate", "-", code=1, input=content)[-1], input=content))


def test_an_obstacle_is_announced(cli):
    ts.save(graph_of(RANKS, WRONG_SHAPE), "a.tosa")
    *_, outcome, command = call("validate", "a.tosa", code=1)
    assert "1 fault, but writes nothing because of 1 error" in outcome
    assert not Path(follow(command, code=1)).exists()


def test_no_command_where_it_would_not_help(cli):
    ts.save(graph_of(WRONG_SHAPE), "a.tosa")
    ts.save(graph_of(RANKS), "b.tosa")
    for line in "validate a.tosa", "validate b.tosa --no-fixes":
        assert not re.search("legalize|fixable", cli(line, 1).stdout)


def test_each_partition_gets_a_command(cli):
    parts = [("TOSABackend", ts.dumps(graph_of(text))) for text in (RANKS, ROUNDING, BRAIN)]
    Path("m.pte").write_bytes(program(*parts))
    target = ["--profile", "INT+FP+DOUBLEROUND"]
    lines = call("validate", "m.pte", *target, code=1)
    written = [follow(line) for line in lines if line.startswith("  tosa-schema")]
    assert written == ["m-0-legal.tosa", "m-2-legal.tosa"]
    call("validate", *written, *target)


def test_the_functions_of_a_text_share_a_command(cli):
    Path("a.mlir").write_text(FUNCTION.format("f") + HALF.format("g"))
    lines = call("validate", "a.mlir", "--profile", "TOSA-1.0+INT+FP", code=1)
    assert sum("tosa-schema legalize" in line for line in lines) == 1
    assert lines[-2].startswith("To mend ")
    assert len(call("validate", follow(lines[-1]), "--profile", "TOSA-1.0+INT+FP")) == 2


def test_text_that_cannot_be_edited_is_announced(cli):
    Path("a.mlir").write_text(
        """func.func @f(%a: tensor<2xf32>) {
          %0 = tosa.cast %a : (tensor<2xf32>) -> tensor<2xbf16>
          "other.use"(%0) : (tensor<2xbf16>) -> ()
          return
        }"""
    )
    *_, outcome, command = call("validate", "a.mlir", "--profile", "FP", code=1)
    assert "writes nothing because of other obstacles" in outcome
    follow(command, code=1)


def test_the_fixes_in_json(cli):
    ts.save(graph_of(BRAIN), "a.tosa")
    ts.save(graph_of(WRONG_SHAPE), "b.tosa")
    a, b = json.loads(cli("validate a.tosa b.tosa --profile INT+FP --json", 1).stdout)
    assert a["fix"] == a["diagnostics"][0]["fix"] == {"allow": ["widen"]}
    assert follow(a["command"]) == "a-legal.tosa" and a["command_succeeds"]
    assert b["fix"] is b["diagnostics"][0]["fix"] is b["command"] is None


def test_repeated_faults_are_counted(cli):
    ops = ["ABS x | Abs"] * 5 + ["EXP x | Exp"] * 2
    steps = [f"y{n} FP32[2] = {op}; output y{n}" for n, op in enumerate(ops)]
    ts.save(graph_of("input x FP32[2]", *steps, WRONG_SHAPE), "a.tosa")
    text = cli("validate a.tosa --profile INT", 1).stdout
    assert (text.count("error ProfileRequired"), text.count("  error ")) == (1, 2)
    assert "and 6 more like it: 4 ABS, 2 EXP (--all lists them)" in text
    assert cli("validate a.tosa --profile INT --all", 1).stdout.count("  error ") == 8


@pytest.mark.parametrize(("count", "shown"), [(12, 12), (13, 10), (40, 10)])
def test_a_code_gets_only_so_many_messages(cli, count, shown):
    steps = [f"y{n} INT32[{n + 3}] = ABS x | Abs; output y{n}" for n in range(count)]
    ts.save(graph_of("input x INT32[2]", *steps), "a.tosa")
    text = cli("validate a.tosa", 1).stdout
    assert text.count("  error ") == shown
    assert (f"and {count - shown} more with this code" in text) == (count > shown)


def test_each_faulty_line_of_mlir_is_annotated(cli):
    Path("a.mlir").write_text(HALF.format("g"))
    lines = call("validate", str(Path("a.mlir").resolve()), "--profile", "FP", "--github", code=1)
    places = {line.split("::")[1] for line in lines}
    assert {f"error file=a.mlir,line={n},col=3,title=ExtensionRequired" for n in (2, 3)} <= places
    assert "%0A  tosa-schema legalize" in lines[-2] and lines[-1] == "::notice::1 graph: 1 invalid"


def test_names_stay_text_in_annotations(cli):
    graph = ts.normalize(graph_of(WRONG_SHAPE))
    graph.entry.nodes[0].location = r'loc("a,line=9::%0A\0A::error::.py":14:0)'
    ts.save(write(graph), "a.tosa")
    Path("b,c.tosa").touch()
    fault, unreadable, _ = call("validate", "a.tosa", "b,c.tosa", "--github", code=2)
    assert fault.startswith("::error file=a%2Cline=9%3A%3A%250A%0A%3A%3Aerror%3A%3A.py,line=14,")
    assert unreadable.startswith("::error file=b%2Cc.tosa::")
    assert "not both" in cli("validate a.tosa --github --json", 2).stderr


def test_the_hook_passes_over_files_without_tosa(cli):
    hook = dict(re.findall(r"(\w+): (\S.*)", (ROOT / ".pre-commit-hooks.yaml").read_text()))
    command = hook["entry"].removeprefix("tosa-schema ")
    Path("package.json").write_text('{"version": "1"}')
    Path("other.mlir").write_text("func.func @f() {\n  return\n}\n")
    Path("npu.pte").write_bytes(program(("EthosUBackend", b"compiled")))
    others = "package.json other.mlir npu.pte"
    assert all(re.search(hook["files"], name) for name in others.split())
    assert cli(f"{command} {others}").stdout == "0 graphs; passed over 3 other files\n"
    assert cli(f"{command} package.json").stdout == "0 graphs; passed over 1 other file\n"
    ts.save(graph_of(RANKS), "bad.json")
    assert "2 graphs: " in cli(f"{command} {others} old.json bad.json", 1).stdout
    Path("damaged.tosa").write_text("damaged")
    cli(f"{command} damaged.tosa", 2)


def test_info_for_machines(cli):
    ts.save(graph_of("input x FP32[2]; y FP32[2] = SIN x | Sin; output y"), "a.tosa")
    (record,) = json.loads(cli("info a.tosa --json").stdout)
    assert record["inputs"] == [{"name": "x", "type": "FP32", "shape": [2]}]
    assert (record["version"], record["ok"], record["operators"]) == ("1.0", True, {"SIN": 1})
    assert record["needs"] == {"profiles": ["PRO-FP"], "extensions": [], "level": "8K"}
    assert "1.1" in record["can_reach"] and "SIN" in record["cannot_reach"]["0.80"]
    assert sorted([*record["can_reach"], *record["cannot_reach"]]) == sorted(ts.VERSIONS)


def test_info_has_an_object_for_each_function(cli):
    Path("a.mlir").write_text(FUNCTION.format("f") + HALF.format("g"))
    f, g = json.loads(cli("info a.mlir --json").stdout)
    assert (f["function"], g["function"], g["partition"]) == ("f", "g", 1)
    assert f["inputs"][0]["shape"] == [-1, 3] and 22 in g["llvm"]


def test_legalize_tells_what_respelling_did(cli):
    Path("old.mlir").write_text(
        """func.func @main(%a: tensor<2x3xi32>, %b: tensor<3xi32>) -> tensor<2x3xi32> {
          %0 = tosa.add %a, %b : (tensor<2x3xi32>, tensor<3xi32>) -> tensor<2x3xi32>
          return %0 : tensor<2x3xi32>
        }"""
    )
    told = cli("legalize old.mlir --profile TOSA-1.0+INT -o new.mlir").stdout
    assert "tosa.add became RESHAPE, ADD" in told
    assert "no further step was needed" in told
