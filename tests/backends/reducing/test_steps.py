from math import prod

import numpy as np
import pytest

import tosa_schema as ts
from tests.backends.reducing.faulty import (
    chain,
    crashes_on,
    feeds,
    names,
    operators,
    quantized,
    subtracts,
)
from tests.sketch import sketch
from tosa_schema.builder import Builder


@pytest.mark.parametrize("version", ["0.60", "0.80", "1.0"])
def test_a_wrong_operator_is_left_alone_with_one_element(version):
    graph = chain(version)
    result = ts.reduce(graph, subtracts)
    assert (names(result.graph), version) == (["ADD"], result.graph.VERSION)
    assert [array.tolist() for array in result.outputs.values()] == [[[2.0]]]
    assert "[0,0] is 0.0, expected 2.0" in result.reason
    (add,) = (node for node in operators(graph) if node.op == "ADD")
    assert [at.operator_index for at in result.operators] == [add.index]
    assert result.kept == ()
    assert result.runs < 15


def test_a_pair_stays_together():
    result = ts.reduce(chain(), crashes_on(feeds("EXP", "MUL")))
    assert names(result.graph) == ["EXP", "MUL"]
    assert "cannot lower" in result.reason


def test_operators_between_two_that_are_needed_go():
    def backend(graph, inputs):
        if {"ADD", "EXP"} <= {*names(graph)}:
            raise RuntimeError

    assert names(ts.reduce(chain(), backend).graph) == ["ADD", "EXP"]


def test_a_crash_does_not_slide_to_another():
    def backend(graph, inputs):
        crashes_on(lambda node: node.op == "EXP")(graph, inputs)
        raise RuntimeError("cannot place the buffers")

    result = ts.reduce(chain(), backend)
    assert names(result.graph) == ["EXP"]
    assert result.other_failures > 0


def test_a_wrong_value_does_not_slide_to_a_crash_or_a_wrong_shape():
    def backend(graph, inputs):
        if "ADD" in names(graph):
            return subtracts(graph, inputs)
        if len(names(graph)) < 4:
            raise RuntimeError
        return {name: array[None] for name, array in ts.run(graph, inputs).items()}

    assert names(ts.reduce(chain(length=30), backend).graph) == ["ADD"]


def test_match_says_which_failures_are_the_same():
    def backend(graph, inputs):
        if "EXP" in names(graph):
            raise RuntimeError(f"no kernel among {' '.join(names(graph))}")

    assert len(ts.reduce(chain(length=2), backend).operators) > 1
    assert names(ts.reduce(chain(), backend, match="no kernel").graph) == ["EXP"]
    with pytest.raises(ts.UsageError, match="--match is not in"):
        ts.reduce(chain(), backend, match="segfault")
    with pytest.raises(ts.UsageError, match="no regular expression"):
        ts.reduce(chain(), backend, match="(")


def test_a_cut_has_the_real_values_and_the_crop_keeps_the_wrong_element():
    b = Builder()
    b.output("y", b.abs(b.clz(b.bitwise_not(b.input("x", "INT32", [40, 50])))))
    x = np.zeros((40, 50), np.int32)
    x[31, 17] = ~123456789

    def backend(graph, inputs):
        marked = {}
        outputs = ts.run(graph, inputs, on_tensor=lambda _, name, a: marked.update({name: a}))
        for node in operators(graph):
            if node.op == "CLZ":
                is_hit = (inputs | marked)[node.inputs[0].name] == 123456789
                return {name: array + is_hit for name, array in outputs.items()}
        return outputs

    result = ts.reduce(b.build(), backend, {"x": x})
    assert names(result.graph) == ["CLZ"]
    assert [array.tolist() for array in result.inputs.values()] == [[[123456789]]]
    assert result.kept == tuple(f"'{name}'" for name in result.inputs)


def test_a_size_that_the_failure_needs_is_found():
    b = Builder()
    b.output("y", b.abs(b.input("x", "FP32", [300, 7, 300])))
    result = ts.reduce(b.build(), crashes_on(lambda node: node.inputs[0].shape[2] > 100))
    assert result.inputs["x"].shape == (1, 1, 101)


@pytest.mark.parametrize("version", ["0.80", "0.90", "1.0"])
def test_shapes_and_numbers_shrink_through_a_quantized_layer(version):
    graph = quantized(version)

    def backend(candidate, inputs):
        if names(candidate) == names(graph):
            raise RuntimeError

    result = ts.reduce(graph, backend)
    convolution, rescale, table, *_ = nodes = operators(result.graph)
    assert [prod(node.outputs[0].shape) for node in nodes] == [1] * 5
    assert convolution.inputs[1].array().tolist() == [[[[1]]]]
    assert (convolution.parameters["input_zp"], rescale.parameters["output_zp"]) == (0, 0)
    assert rescale.parameters["multiplier"] == (1 << 30,)
    assert table.parameters["table"] == tuple(range(-128, 128))
    constants = [v for v in ts.normalize(result.graph).entry.values.values() if v.constant]
    assert all(value.users for value in constants)


def test_only_the_weight_that_the_failure_needs_stays():
    b = Builder()
    x = b.input("x", "FP32", [1])
    b.output("y", b.maximum(b.mul(x, np.float32([0.123])), np.float32([4.56])))

    def backend(graph, inputs):
        if "MUL" in names(graph) and np.float32(4.56).tobytes() in ts.dumps(graph):
            raise RuntimeError

    result = ts.reduce(b.build(), backend)
    assert np.float32(0.123).tobytes() not in ts.dumps(result.graph)
    assert result.kept == (f"'{operators(result.graph)[1].inputs[1].name}'",)


def test_what_constants_alone_give_is_cut_as_a_constant():
    b = Builder()
    weight = b.abs(b.const(np.float32([2, 3]), "FP32"))
    b.output("y", b.add(b.input("x", "FP32", [2]), weight))
    (add,) = operators(ts.reduce(b.build(), subtracts).graph)
    assert [value.constant for value in add.inputs] == [False, True]


def test_an_output_that_the_failure_does_not_need_goes():
    b = Builder()
    b.output("e", e := b.exp(b.input("x", "FP32", [2])))
    b.output("y", b.mul(e, e))
    assert list(ts.reduce(b.build(), crashes_on(feeds("EXP", "MUL"))).outputs) == ["y"]


@pytest.mark.parametrize("version", ["0.80", "1.0"])
def test_it_goes_into_a_branch(version):
    b = Builder()
    x = b.tanh(b.input("x", "FP32", [3]))
    taken = b.input("c", "BOOL", [])
    b.output("y", *b.cond_if(taken, b.abs, lambda v: b.exp(b.add(b.abs(v), x)), [x]))
    graph = b.build(version)
    result = ts.reduce(graph, subtracts, {"c": False})
    assert names(result.graph) == ["ADD"]
    (add,) = (node for node in operators(graph) if node.op == "ADD")
    assert [(at.block, at.operator_index) for at in result.operators] == [
        (add.block.name, add.index)
    ]


def test_the_initial_value_of_a_variable_is_made_plain():
    b = Builder()
    total = b.variable("total", "FP32", [2], [0.123, 4.56])
    b.variable_write(total, b.maximum(b.variable_read(total), b.exp(b.input("x", "FP32", [2]))))
    b.output("y", b.abs(b.variable_read(total)))
    is_read = crashes_on(lambda node: any(value.variable for value in node.inputs))
    result = ts.reduce(b.build(), is_read)
    assert {"EXP", "ABS", "MAXIMUM"}.isdisjoint(names(result.graph))
    assert np.float32(0.123).tobytes() not in ts.dumps(result.graph)


@pytest.mark.parametrize("op", ["CUSTOM", "EXP"])
def test_a_graph_with_a_custom_operator_can_crash_a_back_end(op):
    b = Builder()
    (x,) = b.custom([b.abs(b.input("x", "FP32", [2]))], [("FP32", [2])], operator_name="own")
    b.output("y", b.exp(x))
    result = ts.reduce(b.build(), crashes_on(lambda node: node.op == op))
    assert (names(result.graph), result.outputs is None) == ([op], op == "CUSTOM")


@pytest.mark.parametrize("needs_them", [False, True])
def test_unknown_sizes_stay_only_if_the_failure_needs_them(needs_them):
    editor = ts.Editor(chain(length=1))
    editor.output("z", editor.abs(editor.ceil(editor.input("open", "FP32", [-1, 3]))))
    is_fatal = lambda node: node.op == "ABS" and (-1 in node.inputs[0].shape or not needs_them)  # noqa: E731
    result = ts.reduce(editor.build(), crashes_on(is_fatal), {"open": np.ones((5, 3))})
    (node,) = operators(result.graph)
    assert (-1 in node.inputs[0].shape) == needs_them


def test_a_back_end_that_is_right_or_fails_only_once_is_an_error():
    with pytest.raises(ts.UsageError, match="does not fail"):
        ts.reduce(chain(), ts.run)
    once = [1]
    with pytest.raises(ts.UsageError, match="did not fail so on a copy"):
        ts.reduce(chain(), lambda g, i: (subtracts if once and once.pop() else ts.run)(g, i))


@pytest.mark.parametrize("op", ["ABS", "EXP"])
def test_a_back_end_that_fails_on_anything_is_told_from_one_that_fails_on_the_operator(op):
    b = Builder()
    b.output("y", getattr(b, op.lower())(b.input("x", "FP32", [2])))
    assert ts.reduce(b.build(), crashes_on(bool)).is_general
    assert not ts.reduce(b.build(), crashes_on(lambda node: node.op == op)).is_general


@pytest.mark.parametrize("has_constant_output", [False, True])
def test_operators_without_outputs_go_or_stay_alone(has_constant_output):
    b = Builder()
    x = b.input("x", "FP32", [2, 3])
    for axis, size in ((0, 2), (1, 3), (1, 3), (0, 2)):
        b.assert_equal_shape(b.dim(x, axis), [size], allow_broadcast=bool(axis))
    b.output("y", b.const(np.int32([7]), "INT32") if has_constant_output else b.abs(x))

    def backend(graph, inputs):
        if sum(bool(node.parameters.get("allow_broadcast")) for node in operators(graph)) > 1:
            raise RuntimeError

    result = ts.reduce(graph := b.build("1.1"), backend)
    assert names(result.graph) == ["ASSERT_EQUAL_SHAPE"] * 2
    needed = [node.index for node in operators(graph) if node.parameters.get("allow_broadcast")]
    assert [at.operator_index for at in result.operators] == needed


def test_operators_go_though_the_failure_needs_a_constant_output():
    editor = ts.Editor(chain())
    editor.output("fixed", editor.const(np.float32([7]), "FP32"))

    def backend(graph, inputs):
        if "EXP" in names(graph) and any(v.constant for v in ts.normalize(graph).outputs):
            raise RuntimeError

    assert names(ts.reduce(editor.build(), backend).graph) == ["EXP"]


def test_a_shape_of_unknown_sizes_keeps_the_operators_that_give_it():
    text = """input x FP32[-1,2]
        a FP32[-1,2] = ABS x | Abs
        rows SHAPE[1] = DIM a | Dim axis=0
        const one SHAPE[1] 1
        const two SHAPE[1] 2
        shape SHAPE[3] = CONCAT_SHAPE rows one two | ConcatShape
        r FP32[-1,1,2] = RESHAPE a shape | Reshape
        y FP32[-1,1,2] = EXP r | Exp
        output y"""
    backend = crashes_on(lambda node: node.op == "CONCAT_SHAPE")
    result = ts.reduce(sketch("1.1", text), backend, {"x": np.ones((3, 2), np.float32)})
    assert names(result.graph) == ["DIM", "CONCAT_SHAPE", "RESHAPE"]


def test_an_output_that_is_a_shape_stays_one():
    text = """input x FP32[3,2]
        a FP32[3,2] = ABS x
        rows SHAPE[1] = DIM a | Axis axis=0
        twice SHAPE[1] = ADD_SHAPE rows rows
        output twice"""
    result = ts.reduce(sketch("0.90", text), crashes_on(lambda node: node.op == "DIM"))
    assert names(result.graph) == ["DIM"]
