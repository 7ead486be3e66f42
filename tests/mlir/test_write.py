"""Graphs written as MLIR: what reads back, what is refused, and what stays text."""

import os
import subprocess
import warnings
from pathlib import Path

import numpy as np
import pytest

import tosa_schema as ts
from tests.sketch import sketch
from tosa_schema.migrating import mlir_writing
from tosa_schema.mlir.write.locations import location_text
from tosa_schema.spec.releases import WRITABLE

every_release = pytest.mark.parametrize("llvm", WRITABLE)
ABS = sketch("1.0", "input x FP32[2] \n y FP32[2] = ABS x | Abs \n output y")
UNSIGNED = """
    input x UINT8[3]
    y INT8[3] = RESCALE x | Rescale input_zp=131 multiplier=[1073741824] shift=[30] scale32=True
    output y
"""
COUNTER = """
    input x FP32[1]
    variable v FP32[1] 5
    before FP32[1] = IDENTITY v | Identity
    v = ADD v x | Add
    output before v
"""
CAPTURING = """
    input c BOOL[]
    input x INT32[2]
    const k INT32[2] 3 4
    y INT32[2] = COND_IF c | CondIf then_branch='then' else_branch='else'
    output y
    block then
    a INT32[2] = ADD x k
    output a
    block else
    b INT32[2] = SUB x k
    output b
"""


def text_of(graph, llvm=None, **options):
    with warnings.catch_warnings(action="ignore", category=ts.MigrationWarning):
        return ts.dumps(graph, "mlir", llvm=llvm, **options).decode()


def results(graph, **inputs):
    return [array.tolist() for array in ts.run(graph, inputs).values()]


def obstacles(graph, llvm):
    with pytest.raises(ts.MigrationError, match=f"for LLVM {llvm}") as caught:
        text_of(graph, llvm)
    return " ".join(map(str, caught.value.obstacles))


def test_the_text_of_a_small_graph(tmp_path):
    ts.save(ABS, tmp_path / "abs.mlir")
    assert (tmp_path / "abs.mlir").read_text().splitlines() == [
        "module {",
        '  func.func @main(%x: tensor<2xf32> {tosa.tensor_name = "x"}) -> '
        '(tensor<2xf32> {tosa.tensor_name = "y"}) {',
        '    %y = "tosa.abs"(%x) : (tensor<2xf32>) -> tensor<2xf32>',
        "    return %y : tensor<2xf32>",
        "  }",
        "}",
    ]


@pytest.mark.parametrize("llvm", [13, 25, "22", 22.0, True])
def test_an_unknown_release_is_a_usage_error(llvm):
    with pytest.raises(ts.UsageError, match="14 to 24"):
        text_of(ABS, llvm)


@pytest.mark.parametrize("llvm", [17, 19])
def test_a_sign_flag_becomes_an_unsigned_type(llvm):
    flagged = UNSIGNED.replace("UINT8", "INT8").replace("=131", "=100 input_unsigned=True")
    assert "tensor<3xui8>" in text_of(sketch("0.80", flagged), llvm)


def test_a_release_for_another_format_is_a_usage_error(tmp_path):
    with pytest.raises(ts.UsageError, match="llvm="):
        ts.save(ABS, tmp_path / "abs.tosa", llvm=19)
    assert not list(tmp_path.iterdir())


@every_release
def test_llvm_takes_what_is_written_for_it(llvm):
    tool = Path(os.environ.get("LLVM", os.devnull), str(llvm), "bin", "mlir-opt")
    if not tool.exists():
        pytest.skip(f"LLVM has no folder for {llvm}")
    graphs = [located('a // -----\n"'), sketch("0.70", UNSIGNED), sketch("0.80", CAPTURING)]
    graphs += [sketch("1.0", COUNTER)] * (llvm >= 18)
    text = "// -----\n".join(text_of(graph, llvm) for graph in graphs)
    done = subprocess.run(
        [tool, "--split-input-file"], input=text, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("llvm", "sign"), [(14, "ui8"), (19, "ui8"), (20, "input_unsigned = true")]
)
def test_an_unsigned_side_is_what_the_release_lowers(llvm, sign):
    old = sketch("0.70", UNSIGNED)
    with pytest.warns(ts.MigrationWarning):
        new = ts.migrate(old)
    for text in (text_of(old, llvm), text_of(new, llvm)):
        assert sign in text
        assert ("ui8" in text) == (llvm < 20)


def test_a_change_of_the_interface_is_a_warning():
    with pytest.warns(ts.MigrationWarning, match="from UINT8 to INT8"):
        ts.dumps(sketch("0.70", UNSIGNED), "mlir")


@pytest.mark.parametrize("llvm", [14, 17, 19, 20, 22])
@pytest.mark.parametrize(
    ("version", "table", "index"),
    [
        ("0.70", "Axis", 0),
        ("0.80", "Axis", 3),
        ("1.0", "ArgMax nan_mode='PROPAGATE'", 1),
        ("1.0", "ArgMax nan_mode='IGNORE'", 0),
    ],
)
def test_argmax_keeps_its_index_on_nan(version, table, index, llvm):
    graph = sketch(version, f"input x FP32[4] \n y INT32[] = ARGMAX x | {table} axis=0 \n output y")
    text = text_of(graph, llvm)
    assert results(ts.loads(text), x=np.array([9, np.nan, 1, 2], np.float32)) == [index]
    if index and llvm <= 20:  # these skip NaN
        assert "tosa.select" in text


@pytest.mark.parametrize(("version", "is_guarded"), [("0.80", True), ("0.90", False)])
def test_zero_to_the_power_zero_stays_nan_where_it_was(version, is_guarded):
    graph = sketch(version, "input x FP32[1] \n y FP32[1] = POW x x \n output y")
    assert ("tosa.select" in text_of(graph, 19)) == is_guarded


def test_a_later_version_is_taken_if_only_that_holds_the_graph():
    graph = sketch("1.0", "input x FP32[2] \n y FP32[2] = SIN x | Sin \n output y")
    assert "tosa.sin" in text_of(graph, 19)
    assert "SIN" in obstacles(graph, 17).upper()


def test_a_parameter_that_the_release_would_ignore_is_refused():
    lines = "input x FP32[2] \n y FP32[2] = MAXIMUM x x | Maximum nan_mode='IGNORE' \n output y"
    assert "IGNORE" in obstacles(sketch("1.0", lines), 19)
    assert "IGNORE" in text_of(sketch("1.0", lines), 21)


@pytest.mark.parametrize(
    ("lines", "feature", "lacking", "having"),
    [
        ("x INT32[1,1,1,1,2]; y INT32[1,1,1,1,2] = REVERSE x | Reverse axis=4", "above 4", 16, 17),
        ("x INT4[2]; y INT4[2] = IDENTITY x | Identity", "INT4", 17, 19),
        ("x INT64[2]; y INT64[2] = INTDIV x x | IntDiv", "INT64", 21, 22),
        (
            "x FP32[-1,2,2,2]; const z FP32[1] 0; y FP32[-1,2,2,2] = MATMUL x x z z | MatMul",
            "rank other than 3",
            23,
            24,
        ),
        (
            "x FP8E5M2[2]; y INT32[] = ARGMAX x | ArgMax axis=0 nan_mode='PROPAGATE'",
            "NaN would be skipped",
            20,
            21,
        ),
    ],
)
def test_operands_that_a_release_does_not_take_are_refused(lines, feature, lacking, having):
    graph = sketch("1.1", f"input {lines}; output y".replace(";", "\n"))
    assert feature in obstacles(graph, lacking)
    assert ts.diff(graph, ts.loads(text_of(graph, having))) == ()


def test_a_type_that_no_operator_touches_is_refused_too():
    assert "FP8E4M3" in obstacles(sketch("1.0", "input x FP8E4M3[2] \n output x"), 17)


@pytest.mark.parametrize("llvm", [19, 22])
def test_variables_are_read_and_written_in_their_turn(llvm):
    graph, state = ts.loads(text_of(sketch("1.0", COUNTER), llvm)), {}
    runs = [ts.run(graph, {"x": np.ones(1, np.float32)}, state=state) for _ in range(2)]
    assert [[*map(float, np.ravel([*run.values()]))] for run in runs] == [[5, 6], [6, 7]]
    assert list(state) == ["v"]


@pytest.mark.parametrize("llvm", [14, 19, 22])
def test_a_branch_keeps_what_it_captures(llvm):
    graph, x = ts.loads(text_of(sketch("0.80", CAPTURING), llvm)), np.array([10, 20], np.int32)
    assert results(graph, c=np.array(True), x=x) == [[13, 24]]
    assert results(graph, c=np.array(False), x=x) == [[7, 16]]


def test_shared_branches_multiply_only_up_to_the_limits():
    lines = []
    for level in range(40):
        branches = f"then_graph='b{level}' else_graph='b{level}'"
        lines += ["input c BOOL[]", f"y BOOL[] = COND_IF c c | CondIf {branches}", "output y"]
        lines.append(f"region b{level}")
    graph = sketch("1.0", "\n".join([*lines, "input c BOOL[]", "output c"]))
    with pytest.raises(ts.LimitError, match="tables"):
        text_of(graph, limits=ts.Limits(tables=500))


@pytest.mark.parametrize("llvm", [14, 19, 22])
def test_unknown_sizes_stay_unknown(llvm):
    graph = sketch("1.1", "input x FP32[-1,2] \n y FP32[-1,2] = ABS x | Abs \n output y")
    assert "(tensor<?x2xf32>) -> tensor<?x2xf32>" in text_of(graph, llvm)


@pytest.mark.parametrize(("llvm", "word"), [(15, "opaque<"), (22, "dense_resource<__elided__>")])
def test_elided_weights_stay_elided(llvm, word):
    graph = ts.loads(
        """func.func @main(%x: tensor<9xf32>) -> tensor<9xf32> {
          %0 = "tosa.const"() {value = dense_resource<__elided__> : tensor<9xf32>}
            : () -> tensor<9xf32>
          %1 = tosa.add %x, %0 : (tensor<9xf32>, tensor<9xf32>) -> tensor<9xf32>
          return %1 : tensor<9xf32>
        }"""
    )
    assert word in text_of(graph, llvm)


def test_operators_of_other_dialects_cannot_be_written_anew():
    graph = ts.loads(
        """func.func @main(%x: tensor<9xf32>) -> tensor<9xf32> {
          %0 = math.sqrt %x : tensor<9xf32>
          %1 = tosa.abs %0 : (tensor<9xf32>) -> tensor<9xf32>
          return %1 : tensor<9xf32>
        }"""
    )
    with pytest.raises(ts.UsageError, match=r"math\.sqrt"):
        text_of(graph)


def test_names_stay_text():
    names = ['"}){', "0", "%0", "_0", "é\\", "//"]
    lines = [f"input {name} INT32[1]" for name in names]
    graph = sketch("1.0", "\n".join([*lines, f"output {' '.join(reversed(names))}"]))
    back = ts.normalize(ts.loads(text_of(graph)))
    assert [value.name for value in back.inputs] == names
    assert [value.name for value in back.outputs] == names[::-1]


def located(location):
    editor = ts.Editor(ABS)
    editor.nodes()[0].location = location
    return editor.build()


@pytest.mark.parametrize(
    "location",
    [
        'loc("a.py":3:1)',
        "loc(unknown)",
        'loc(callsite("f"("a.py":3:1) at fused<"m">["x", "y\\22"]))',
    ],
)
def test_a_location_of_mlir_is_kept(location):
    (node,) = ts.normalize(ts.loads(text_of(located(location)))).entry.nodes
    assert location_text(location) == location
    assert node.location == location or location == "loc(unknown)"


@pytest.mark.parametrize(
    "location",
    ["loc(#loc3)", 'loc("a") }', "loc(@)", 'loc("a""b")', 'loc("a\\")', "loc(", 'loc(")'],
)
def test_any_other_location_becomes_a_string(location):
    escaped = location.replace("\\", "\\\\").replace('"', "\\22")
    assert location_text(location) == f'loc("{escaped}")'


def test_a_plain_location_keeps_its_line():
    assert location_text("net.py:7") == 'loc("net.py:7"("net.py":7:0))'


def test_a_fault_is_written_with_a_warning_if_mlir_can_show_it():
    graph = sketch("1.0", "input x FP32[2] \n y FP32[3] = ABS x | Abs \n output y")
    with pytest.warns(ts.MigrationWarning, match="not valid"):
        assert b"-> tensor<3xf32>" in ts.dumps(graph, "mlir")
    assert "is not declared" in obstacles(sketch("1.0", "output y"), 22)


def test_text_that_reads_back_otherwise_is_never_returned(monkeypatch):
    right = mlir_writing.module_text
    monkeypatch.setattr(
        mlir_writing, "module_text", lambda *given: right(*given).replace("abs", "floor")
    )
    invalid = sketch("1.0", "input x FP32[2] \n y FP32[3] = ABS x | Abs \n output y")
    for graph in (ABS, invalid):
        with pytest.raises(ts.MigrationError, match=r"something else|another graph"):
            text_of(graph)
    assert "tosa.floor" in text_of(ABS, verify=False)
