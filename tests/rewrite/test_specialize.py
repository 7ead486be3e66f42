"""`specialize`, and `run` on a graph with unknown sizes."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.sketch import kinds, sketch, tensor
from tosa_schema.builder import Builder
from tosa_schema.executor import random_inputs
from tosa_schema.sizes import operators

FLATTEN = """
    input x FP32[-1,2,3]
    const s SHAPE[2] -1 6
    y FP32[-1,6] = RESHAPE x s | Reshape
    output y
"""
# y = x[:, 1:], with the size worked out by the graph.
SHIFT = """
    input x INT32[2,-1]
    const two SHAPE[1] 2
    const less SHAPE[1] -1
    const start SHAPE[2] 0 1
    n SHAPE[1] = DIM x | Dim axis=1
    m SHAPE[1] = ADD_SHAPE n less | AddShape
    size SHAPE[2] = CONCAT_SHAPE two m | ConcatShape
    y INT32[2,-1] = SLICE x start size | Slice
    output y
"""
POOL = """
    input x FP32[1,-1,4,1]
    y FP32[1,-1,2,1] = MAX_POOL2D x | MaxPool2d kernel=[2,2] stride=[2,2] pad=[0,0,0,0] \
        nan_mode=PROPAGATE
    output y
"""
ADD = """
    input a INT32[-1,2]
    input b INT32[-1,2]
    y INT32[-1,2] = ADD a b | Add
    output y
"""
BRANCH = """
    input c BOOL[1]
    input a INT32[-1]
    input b INT32[-1]
    y INT32[-1] = COND_IF c a | CondIf then_graph=twice else_graph=other
    z INT32[-1] = COND_IF c b | CondIf then_graph=twice else_graph=other
    output y z
    region twice
    input t INT32[-1]
    u INT32[-1] = CONCAT t t | Concat axis=0
    output u
    region other
    input e INT32[-1]
    const times SHAPE[1] 2
    n INT32[-1] = BITWISE_NOT e | BitwiseNot
    f INT32[-1] = TILE n times | Tile
    output f
"""
LOOP = """
    input i INT32[1]
    input x INT32[-1]
    j INT32[1], y INT32[-1] = WHILE_LOOP i x | WhileLoop cond_graph=more body_graph=step
    output y
    region more
    input ci INT32[1]
    input cx INT32[-1]
    const zero INT32[1] 0
    go BOOL[1] = GREATER ci zero | Greater
    output go
    region step
    input bi INT32[1]
    input bx INT32[-1]
    const one INT32[1] 1
    bj INT32[1] = SUB bi one | Sub
    by INT32[-1] = ADD bx bx | Add
    output bj by
"""


def shapes(graph):
    return [value.shape for value in ts.normalize(graph).outputs]


def refusal(graph, given, error=ts.InvalidGraphError, **options):
    with pytest.raises(error) as raised:
        ts.specialize(graph, given, **options)
    return str(raised.value)


def ints(*shape):
    return np.arange(np.prod(shape), dtype=np.int32).reshape(shape)


def test_the_rest_of_a_reshape_is_resolved_and_the_original_is_untouched():
    graph = sketch("1.0", FLATTEN)
    before = ts.dumps(graph)
    static = ts.specialize(graph, {"x": (4, 2, 3)})
    assert ts.validate(static).diagnostics == ()
    assert ts.normalize(static).entry.nodes[-1].parameters["shape"] == (4, 6)
    assert ts.dumps(graph) == before
    assert ts.specialize(graph, batch=4) == static


@pytest.mark.parametrize("version", ["0.60", "0.70", "0.80", "0.90"])
def test_an_older_graph_keeps_its_version(version):
    attribute = (
        "input x FP32[-1,2,3]\ny FP32[-1,6] = RESHAPE x | Reshape new_shape=[-1,6]\noutput y"
    )
    static = ts.specialize(sketch(version, FLATTEN if version == "0.90" else attribute), batch=5)
    assert (ts.version_of(static), shapes(static)) == (version, [(5, 6)])
    assert ts.validate(static).diagnostics == ()


def test_shape_arithmetic_is_folded_and_the_graph_goes_to_1_0():
    static = ts.specialize(sketch("1.1", SHIFT), {"x": [2, 5]})
    assert (str(static.version.stamp), kinds(static)) == ("1.0.0", ["SLICE"])
    np.testing.assert_array_equal(ts.run(static, {"x": ints(2, 5)})["y"], ints(2, 5)[:, 1:])


def test_a_graph_that_needs_1_1_for_another_reason_stays_there():
    static = ts.specialize(sketch("1.1", SHIFT.replace("INT32", "INT64")), {"x": (2, 5)})
    assert (ts.version_of(static), kinds(static), shapes(static)) == ("1.1", ["SLICE"], [(2, 4)])


def test_a_slice_runs_to_the_end_only_for_a_written_minus_one():
    text = SHIFT.replace("CONCAT_SHAPE two m", "CONCAT_SHAPE two less")
    assert shapes(ts.specialize(sketch("1.1", text), {"x": (2, 7)})) == [(2, 6)]
    computed = sketch("1.1", SHIFT.replace("less SHAPE[1] -1", "less SHAPE[1] -4"))
    assert "size is [2,-1]" in refusal(computed, {"x": (2, 3)})


def test_an_assertion_is_dropped_if_true_and_named_if_false():
    graph = sketch("1.1", f"{SHIFT}\nconst four SHAPE[1] 4").model_dump()
    assertion = {"op": "ASSERT_EQUAL_SHAPE", "inputs": ["m", "four"], "outputs": []}
    assertion |= {"attribute_type": "AssertEqualShapeAttribute", "attribute": {}}
    block = graph["regions"][0]["blocks"][0]
    block["operators"] = [*block["operators"], assertion]
    graph = type(sketch("1.1", "")).model_validate(graph)
    assert kinds(ts.specialize(graph, {"x": (2, 5)})) == ["SLICE"]
    assert "[5] and [4] differ in entry 0" in refusal(graph, {"x": (2, 6)})


def test_a_refusal_has_the_operator_and_the_arithmetic():
    with pytest.raises(ts.InvalidGraphError) as raised:
        ts.specialize(sketch("1.0", POOL), {"x": (1, 7, 4, 1)})
    (fault,) = raised.value.report.errors
    assert (fault.code, fault.location.operator) == ("PoolingOutputShapeNonInteger", "MAX_POOL2D")
    assert "input 7 + pad 0 + 0 - kernel 2 = 5 is no multiple of 2" in str(raised.value)


def test_a_declared_size_further_on_holds():
    graph = sketch("1.0", POOL.replace("y FP32[1,-1", "y FP32[1,3"))
    assert shapes(ts.specialize(graph, {"x": (1, 6, 4, 1)})) == [(1, 3, 2, 1)]
    assert "give [1,4,2,1], but it is declared" in refusal(graph, {"x": (1, 8, 4, 1)})


def test_a_fault_of_the_graph_is_not_laid_on_the_shapes():
    message = refusal(sketch("1.0", ADD.replace("y INT32", "y FP32")), {}, batch=2)
    assert message.startswith("the graph has 2 errors")


def test_an_unknown_size_may_be_one_and_broadcast():
    graph = sketch("1.0", ADD)
    assert shapes(ts.specialize(graph, {"a": (1, 2)}, batch=3)) == [(3, 2)]
    assert "[2,2] and [3,2] do not broadcast" in refusal(graph, {"a": (2, 2)}, batch=3)


def test_a_draft_that_needs_1_1_only_at_some_sizes():
    text = """
        input a FP32[-1,2,3]
        const b FP32[1,3,2] 1 2
        const zp FP32[1] 0
        y FP32[-1,2,2] = MATMUL a b zp zp | MatMul
        output y
    """
    graph = sketch("1.0", text)
    borrowed = type(graph.version)(major=1, minor=1, patch=0, draft=True)
    graph = graph.model_copy(update={"version": borrowed})
    a = np.ones((4, 2, 3), np.float32)
    np.testing.assert_array_equal(ts.run(graph, {"a": a})["y"], a @ np.resize([1, 2], (3, 2)))
    assert shapes(ts.specialize(graph, batch=4)) == [(4, 2, 2)]
    assert "OperandShapeMismatch" in refusal(sketch("1.0", text), {}, batch=4)


def test_scales_get_a_shape_of_their_own():
    text = """
        input x FP32[-1,64]
        v FP8E4M3[-1,64], s FP8UE8M0[-1,2] = CAST_TO_BLOCK_SCALED x | CastToBlockScaled \
            block_size=BLOCK_SIZE_32
        output v s
    """
    assert shapes(ts.specialize(sketch("1.1", text), batch=3)) == [(3, 64), (3, 2)]


def test_an_unknown_rank_is_resolved():
    graph = sketch("1.0", ADD)
    document = graph.model_dump()
    for entry in document["regions"][0]["blocks"][0]["tensors"]:
        entry.update(shape=None, is_unranked=True)
    static = ts.specialize(type(graph).model_validate(document), {"a": (2, 1, 3), "b": (1, 4, 3)})
    assert (shapes(static), tensor(static, "y").is_unranked) == ([(2, 4, 3)], False)


@pytest.mark.parametrize("version", ["0.50", "0.80", "1.0"])
@pytest.mark.parametrize("condition", [True, False])
def test_a_shared_branch_takes_the_shapes_of_each_caller(version, condition):
    static = ts.specialize(ts.migrate(sketch("1.0", BRANCH), version), {"a": (2,), "b": (3,)})
    inputs = {"c": np.array([condition]), "a": ints(2), "b": ints(3)}
    outputs = ts.run(ts.loads(ts.dumps(static)), inputs)
    for name, source in ("y", "a"), ("z", "b"):
        part = inputs[source] if condition else ~inputs[source]
        np.testing.assert_array_equal(outputs[name], np.tile(part, 2))


def test_callers_with_equal_shapes_share_one_copy():
    again = "w INT32[-1] = COND_IF c b | CondIf then_graph=twice else_graph=other\noutput y z w"
    graph = sketch("1.0", BRANCH.replace("output y z", again))
    static = ts.specialize(graph, {"a": (2,), "b": (3,)})
    assert len(ts.normalize(static).blocks) == 5
    assert ts.run(static, {"c": [True], "a": ints(2), "b": ints(3)})["w"].tolist() == [0, 1, 2] * 2


def test_a_branch_takes_the_shapes_of_the_tensors_that_it_captures():
    text = """
        input c BOOL[]
        input a INT32[-1]
        y INT32[-1] = COND_IF c | CondIf then_branch=both else_branch=both
        output y
        block both
        u INT32[-1] = CONCAT a a | Axis axis=0
        output u
    """
    assert ts.run(sketch("0.60", text), {"c": True, "a": ints(2)})["y"].tolist() == [0, 1, 0, 1]


def test_branches_must_agree():
    graph = sketch("1.0", BRANCH.replace("times SHAPE[1] 2", "times SHAPE[1] 3"))
    assert "'y' is [4] in then_graph, but [6] in else_graph" in refusal(graph, {}, batch=2)


def test_a_loop_keeps_the_shapes_that_enter_it():
    outputs = ts.run(sketch("1.0", LOOP), {"i": [3], "x": ints(5)})
    np.testing.assert_array_equal(outputs["y"], 8 * ints(5))
    growing = sketch("1.0", LOOP.replace("ADD bx bx | Add", "CONCAT bx bx | Concat axis=0"))
    assert "enters the loop as [5], but its body gives [10]" in refusal(growing, {}, batch=5)


def test_a_variable_takes_the_shape_of_what_is_written_to_it():
    text = """
        input x FP32[-1,2]
        variable total FP32[-1,2]
        y FP32[-1,2] = ADD total x | Add
        total = IDENTITY y | Identity
        output y
    """
    graph, x = sketch("1.0", text), np.ones((3, 2), np.float32)
    assert tuple(tensor(ts.specialize(graph, {"x": (3, 2)}), "total").shape) == (3, 2)
    state = {"total": x}
    assert [ts.run(graph, {"x": x}, state=state)["y"].max() for _ in range(2)] == [2, 3]


def test_the_result_of_a_custom_operator_is_not_guessed():
    graph = sketch("1.0", "input x FP32[-1]\ny FP32[-1] = CUSTOM x | Custom\noutput y")
    assert "cannot be inferred" in refusal(graph, {}, batch=2)


def test_a_static_graph_takes_another_size():
    static = ts.specialize(sketch("1.0", POOL), {"x": (1, 4, 4, 1)})
    assert shapes(ts.specialize(static, {"x": (3, 4, 4, 2)})) == [(3, 2, 2, 2)]


def test_a_constant_that_fixes_the_old_size_is_named():
    static = sketch("1.0", FLATTEN.replace("-1", "4"))
    message = refusal(static, {"x": (8, 2, 3)}, keep_constants=True)
    assert "the constant 's' [4,6] fixes the size" in message


def image_graph(layer, version):
    b = Builder()
    b.output("y", layer(b, b.input("x", "FP32", [1, 4, 4, 2])))
    return b.build(version)


def ones(*shape):
    return np.ones(shape, np.float32)


@pytest.mark.parametrize("version", ["0.60", "1.0"])
@pytest.mark.parametrize(
    ("layer", "shape", "op"),
    [
        (lambda b, x: b.mul(b.reduce_sum(x, axis=1), 1 / 4), (1, 8, 4, 2), "REDUCE_SUM"),
        (lambda b, x: b.reduce_product(b.abs(x), axis=0), (2, 4, 4, 2), "REDUCE_PRODUCT"),
        (lambda b, x: b.avg_pool2d(x, 4), (1, 8, 8, 2), "AVG_POOL2D"),
        (lambda b, x: b.max_pool2d(x, 2), (1, 4, 8, 2), "MAX_POOL2D"),
        (lambda b, x: b.slice(x, [0, 0, 1, 0], [1, 4, 2, 2]), (1, 4, 8, 2), "SLICE"),
        (lambda b, x: b.slice(x, [0, 0, 1, 0], [1, 4, 2, 2]), (2, 4, 4, 2), "SLICE"),
        (lambda b, x: b.reshape(x, [16, 2]), (1, 2, 8, 2), "RESHAPE"),
        (lambda b, x: b.conv2d(x, ones(1, 4, 4, 2), ones(1)), (1, 5, 4, 2), "CONV2D"),
        (lambda b, x: b.add(x, ones(1, 4, 4, 2)), (1, 1, 4, 2), "ADD"),
        (lambda b, x: b.pad(x, [0, 0, 0, 4, 0, 0, 0, 0]), (1, 5, 4, 2), "PAD"),
        (lambda b, x: b.tile(x, [1, 2, 1, 1]), (1, 5, 4, 2), "TILE"),
        (lambda b, x: b.concat([x, ones(1, 4, 4, 2)], axis=1), (1, 5, 4, 2), "CONCAT"),
    ],
)
def test_a_size_that_may_be_built_in_is_refused_unless_the_caller_knows(layer, shape, op, version):
    graph = image_graph(layer, version)
    with pytest.raises(ts.InvalidGraphError, match="--keep-constants") as raised:
        ts.specialize(graph, {"x": shape})
    (fault,) = raised.value.report.errors
    assert (fault.code, fault.location.operator) == ("SizeBuiltIn", op)
    with pytest.warns(ts.TosaWarning, match=op):
        resized = ts.specialize(graph, {"x": shape}, keep_constants=True)
    assert ts.normalize(resized).inputs[0].shape == shape


@pytest.mark.parametrize(
    ("text", "given"),
    [
        (
            """input a FP32[1,2,3]; input b FP32[1,3,2]
            y FP32[1,2,2] = MATMUL a b | MatMul""",
            {"a": (1, 2, 5), "b": (1, 5, 2)},
        ),
        (
            "input x FP32[1,4,1]; const i INT32[1,1] 3; y FP32[1,1,1] = GATHER x i",
            {"x": (1, 8, 1)},
        ),
        (
            "input a FP32[2]; input b FP32[3]; y FP32[5] = CONCAT a b | Axis axis=0",
            {"a": (3,), "b": (2,)},
        ),
        (
            "input x FP32[4]; t FP32[-1] = ABS x; y FP32[1] = REDUCE_SUM t | Axis axis=0",
            {"x": (8,)},
        ),
        ("input x FP32[1,4,4]; y FP32[1,4,3], z FP32[1,4,3] = RFFT2D x", {"x": (1, 8, 4)}),
        (
            """input x FP32[1,2,2,1]
            y FP32[1,4,4,1] = RESIZE x | Resize scale=2,1,2,1 offset=0,0 border=1,1 mode=NEAREST""",
            {"x": (1, 3, 2, 1)},
        ),
    ],
)
def test_other_places_where_a_size_may_be_built_in(text, given):
    assert "SizeBuiltIn" in refusal(sketch("0.80", text.replace(";", "\n") + "\noutput y"), given)


@pytest.mark.parametrize(
    ("layer", "shape", "result"),
    [
        (lambda b, x: b.mul(b.reduce_sum(x, axis=1), 1 / 4), (3, 4, 5, 2), (3, 1, 5, 2)),
        (lambda b, x: b.reduce_max(x, axis=1), (1, 8, 4, 2), (1, 1, 4, 2)),
        (lambda b, x: b.conv2d(x, ones(1, 2, 2, 2), ones(1)), (2, 6, 4, 2), (2, 5, 3, 1)),
        (lambda b, x: b.add(x, ones(1, 1, 1, 2)), (1, 1, 9, 2), (1, 1, 9, 2)),
        (lambda b, x: b.pad(x, [0, 0, 0, 4, 0, 0, 0, 0]), (1, 4, 5, 2), (1, 8, 5, 2)),
    ],
)
def test_an_axis_that_no_constant_depends_on_is_free(layer, shape, result):
    assert shapes(ts.specialize(image_graph(layer, "1.0"), {"x": shape})) == [result]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "no shape is given for 'x' FP32 [?,2,3]; pass --batch N"),
        ({"xx": (1, 2, 3)}, "there is no input 'xx' (did you mean 'x'?)"),
        ({"x": (1, 2)}, "expected rank 3"),
        ({"x": (1, 3, 2)}, "only the unknown sizes of FP32 [?,2,3] can be chosen"),
        ({"x": (-1, 2, 3)}, "has -1, but a size is from 1"),
        ({"x": (2**31, 2, 3)}, "has 2147483648"),
        ({"x": (1.5, 2, 3)}, "must be of integers"),
        ({"x": "123"}, "must be of integers"),
        ([(1, 2, 3)], "expected a dict by name"),
    ],
)
def test_bad_shapes(given, message):
    assert message in refusal(sketch("1.0", FLATTEN), given, ts.InputError)


def test_a_batch_size_that_would_change_nothing_is_refused():
    static = ts.specialize(sketch("1.0", FLATTEN), batch=2)
    assert "only a first axis that is unknown" in refusal(static, {}, ts.InputError, batch=3)


def test_run_takes_the_sizes_from_each_call():
    graph = sketch("1.1", SHIFT)
    for length in (2, 9):
        x = ints(2, length)
        np.testing.assert_array_equal(ts.run(graph, {"x": x})["y"], x[:, 1:])
    with pytest.raises(ts.InputError, match=r"has shape \[3,4\], expected INT32 \[2,\?\]"):
        ts.run(graph, {"x": ints(3, 4)})
    with pytest.raises(ts.InputError, match="specialize FILE --shape x=2,N"):
        random_inputs(graph)


def test_run_mends_no_other_fault():
    text = """
        input x INT32[4]
        const start SHAPE[1] 1
        const size SHAPE[1] -1
        y INT32[-1] = SLICE x start size | Slice
        output y
    """
    with pytest.raises(ts.InvalidGraphError, match="SizeSmallerEqualZero"):
        ts.run(sketch("1.0", text), {"x": ints(4)})


@pytest.mark.parametrize("has_variables", [False, True])
def test_each_operator_of_a_long_graph_is_visited_a_few_times(has_variables, monkeypatch):
    lines = ["input t0 FP32[2,2]"]
    for n in range(200):
        state = f"v{n}" if has_variables else f"t{n}"
        lines += [f"variable {state} FP32[2,2]"] * has_variables
        lines += [f"u{n} FP32[2,2] = ABS {state} | Abs", f"t{n + 1} FP32[2,2] = ABS t{n} | Abs"]
        lines += [f"{state} = IDENTITY u{n} | Identity"] * has_variables
    graph, checks, check = (
        sketch("1.0", "\n".join([*lines, "output t200"])),
        [],
        operators.check,
    )
    monkeypatch.setattr(operators, "check", lambda call: checks.append(1) or check(call))
    assert shapes(ts.specialize(graph, {"t0": (3, 2)})) == [(3, 2)]
    assert 400 <= len(checks) < 4000
