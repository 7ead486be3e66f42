"""One diagnostic for all unknown sizes, and the hint for what only 1.1 allows."""

import re

import pytest

import tosa_schema as ts
from tests.rewrite.test_specialize import ADD, BRANCH, FLATTEN, LOOP, POOL, SHIFT
from tests.sketch import sketch
from tests.validator.test_rules import edit_tensor
from tosa_schema.ops.registry import declarations, exists
from tosa_schema.spec.signatures import signature
from tosa_schema.validator.validation import examine

MATMUL = """
    input a FP32[-1,2,3]
    input b FP32[-1,3,4]
    const zp FP32[1] 0
    y FP32[-1,2,4] = MATMUL a b zp zp | MatMul
    output y
"""
GATHER = """
    input values BOOL[1,4,1]
    input indices INT32[1,2]
    y BOOL[1,2,1] = GATHER values indices | Gather
    output y
"""


def codes(graph, **options):
    return [found.code for found in ts.validate(graph, **options).diagnostics]


@pytest.mark.parametrize("text", [ADD, BRANCH, FLATTEN, LOOP, MATMUL, POOL, SHIFT])
def test_there_is_one_diagnostic(text):
    assert codes(sketch("1.1", text), level="8K") == ["InvalidDimension"]


def test_it_names_the_inputs_and_the_command():
    (both,), (one,) = (ts.validate(sketch("1.0", text)).errors for text in (ADD, POOL))
    assert "the inputs 'a' INT32 [?,2], 'b' INT32 [?,2] and 1 other tensor" in both.message
    assert "tosa-schema specialize FILE --batch N -o OUT" in both.message
    assert "tosa-schema specialize FILE --shape x=1,N,4,1 -o OUT" in one.message


@pytest.mark.parametrize(
    ("text", "sound", "faulty", "code"),
    [
        (ADD, "y INT32", "y FP32", "WrongOutputType"),
        (ADD, "b INT32[-1,2]", "b INT32[-1,3]", "BroadcastShapesMismatch"),
        (ADD, "y INT32[-1,2]", "y INT32[-1,3]", "DimensionMismatch"),
        (POOL, "y FP32[1,-1,2", "y FP32[1,-1,3", "PoolingOutputShapeMismatch"),
        (POOL, "x FP32[1,-1,4", "x FP32[1,-1,5", "PoolingOutputShapeNonInteger"),
        (MATMUL, "y FP32[-1,2,4]", "y FP32[-1,2,5]", "MatmulOutputShapeMismatch"),
        (FLATTEN, "y FP32[-1,6]", "y FP32[-1,5]", "ReshapeNewShapeOutputMismatch"),
    ],
)
def test_what_does_not_depend_on_them_is_still_checked(text, sound, faulty, code):
    report = ts.validate(sketch("1.1", text.replace(sound, faulty)))
    assert [found.code for found in report.errors] == ["InvalidDimension", code]
    assert "-1," not in report.errors[1].message


def test_a_minus_one_in_a_branch_of_a_static_graph_is_a_mismatch():
    text = LOOP.replace("-1", "5").replace("cx INT32[5]", "cx INT32[-1]")
    assert codes(sketch("1.0", text)) == ["InvalidDimension", "InputListCondGraphMismatch"]


def test_with_static_inputs_a_minus_one_is_wrong_where_it_first_appears():
    text = "input x INT32[3]\ny INT32[-1] = ABS x | Abs\nz INT32[3] = ABS y | Abs\noutput z"
    graph = sketch("1.0", text)
    assert codes(graph) == ["InvalidDimension", "OutputShapeMismatch"]
    with pytest.raises(ts.InvalidGraphError):
        ts.run(graph, {"x": [1, 2, 3]})
    assert ts.validate(ts.specialize(graph)).ok


def test_verify_and_diff_give_a_result():
    graph = sketch("1.1", SHIFT)
    assert ts.verify(graph, graph).proved
    assert ts.diff(graph, graph) == ()
    assert "[2,?] is now" in ts.diff(graph, ts.specialize(graph, {"x": (2, 5)}))[0].message


@pytest.mark.parametrize("version", ["0.90", "1.1"])
def test_the_size_of_an_unknown_axis_does_not_migrate_as_a_constant(version):
    text = (
        SHIFT if version == "1.1" else re.sub(r"\| \w+", "", SHIFT).replace("axis", "| Axis axis")
    )
    with pytest.raises(ts.MigrationError, match=r"DIM|specialize"):
        ts.migrate(sketch(version, text), "1.0")


def test_a_file_stamped_1_0_is_judged_so_and_the_hint_names_1_1():
    content = ts.dumps(sketch("1.0", GATHER))
    errors = ts.validate(ts.loads(content)).errors
    assert errors
    assert all("TOSA 1.1 (draft) allows this" in error.hint for error in errors)
    assert ts.validate(ts.loads(content, version="1.1")).ok


def test_the_hint_names_1_1_beside_a_fault_of_wiring():
    errors = ts.validate(sketch("1.0", f"{GATHER}    output lost")).errors
    hinted = {error.code: "1.1" in error.hint for error in errors}
    assert hinted == {"WrongInputType": True, "UndeclaredTensor": False}


def test_an_operator_of_1_0_takes_and_gives_as_many_tensors_in_1_1():
    """So a graph with no other fault than such a count is not judged a second time."""
    for op in (op for op in declarations() if exists(op, "1.0")):
        old, new = (signature(op, version) for version in ("1.0", "1.1"))
        for field in ("inputs", "outputs", "more_inputs", "more_outputs"):
            assert getattr(old, field) == getattr(new, field), op


def test_no_hint_names_1_1_for_a_fault_that_it_has_too():
    graph = sketch("1.0", GATHER.replace("indices INT32", "indices FP32").replace("BOOL", "INT8"))
    assert ["1.1" in error.hint for error in ts.validate(graph).errors] == [False]


def message(*declarations):
    lines = [f"input x{n} {text}" for n, text in enumerate(declarations)]
    (error,) = ts.validate(sketch("1.1", "\n".join(lines))).errors
    return error.message


def test_batch_is_suggested_only_if_it_settles_every_input():
    assert "FILE --shape x0=N,2 --shape x1=2,N -o" in message("FP32[-1,2]", "FP32[2,-1]")


def test_eight_inputs_are_named_and_the_rest_counted():
    eight, ten = (message(*["FP32[1,-1]"] * count) for count in (8, 10))
    assert "'x7' FP32 [1,?] have" in eight
    assert "--shape x7=1,N -o" in eight
    assert "'x7' FP32 [1,?] and 2 more have" in ten
    assert "--shape x7=1,N ... -o" in ten


def test_with_static_inputs_the_first_open_tensor_is_named_and_no_option():
    text = "input x INT32[3]\ny INT32[-1] = ABS x | Abs\nz INT32[-1] = ABS y | Abs"
    found = ts.validate(sketch("1.1", text)).errors[0].message
    assert found.startswith("'y' INT32 [?] and 1 other tensor have")
    assert "specialize FILE -o OUT" in found


def test_an_input_of_unknown_rank_needs_its_whole_shape():
    graph = edit_tensor(sketch("1.1", "input x FP32[1]"), 0, shape=None, is_unranked=True)
    (error,) = ts.validate(graph).errors
    assert "'x' FP32 of any rank" in error.message
    assert "--shape x=N,... -o" in error.message


@pytest.mark.parametrize("line", ["input x FP32[-1,0]", "input x FP32[-1,-2]", "const x FP32[-1]"])
def test_specialize_is_not_offered_where_it_cannot_help(line):
    errors = ts.validate(sketch("1.1", line)).errors
    assert "InvalidDimension" in [error.code for error in errors]
    assert not any("specialize" in error.message for error in errors)


def test_one_open_input_among_static_ones_makes_the_graph_dynamic():
    assert codes(sketch("1.1", f"input other INT8[1]\n{FLATTEN}")) == ["InvalidDimension"]


@pytest.mark.parametrize(
    "text",
    [
        "input x BS32_FP8UE8M0_FP4E2M1[2,-1]",
        BRANCH.replace("c BOOL[1]", "c BOOL[-1,1]"),
        LOOP.replace("cx INT32[-1]", "cx INT32[5]"),
    ],
    ids=["blocks", "condition", "branch"],
)
def test_an_unknown_size_may_be_the_one_that_is_demanded(text):
    assert codes(sketch("1.1", text)) == ["InvalidDimension"]


def test_a_minus_one_in_a_shape_operand_is_a_size_only_in_a_dynamic_graph():
    static = FLATTEN.replace("[-1,", "[4,")
    assert codes(sketch("1.1", f"input other INT8[-1]\n{static}")) == ["InvalidDimension"]
    assert "ReshapeNewShapeOutputMismatch" in codes(sketch("1.1", static))


def test_validation_leaves_computed_shapes_off_the_nodes():
    graph = ts.normalize(sketch("1.1", SHIFT.replace("[2,-1]", "[2,4]")))
    before = [dict(node.parameters) for node in graph.entry.nodes]
    # Only the computed size [2,3] shows that the output is wrong.
    (error,) = examine(graph, ts.Limits()).errors
    assert (error.location.operator, "[2,3]" in error.message) == ("SLICE", True)
    assert [dict(node.parameters) for node in graph.entry.nodes] == before
    assert graph.entry.nodes[-1].unbound() == ["size"]
