"""TRANSPOSE_CONV2D's `output_shape` goes only if it takes no fault with it."""

import pytest

import tosa_schema as ts
from tests.migrations.cases import unary
from tests.migrations.test_unknown_sizes import dynamic
from tests.sketch import operator

RIGHT = [1, 9, 13, 4]


def spread(stated, declared=RIGHT, source="[1,3,2,1]", stride="[2,3]", unranked=""):
    """Strides, kernel and margins differ between the axes, so a mix-up changes the result."""
    stated, declared = (str(shape).replace(" ", "") for shape in (stated, declared))
    table = f"TransposeConv out_pad=[1,2,3,4] stride={stride} output_shape={stated}"
    call = unary(f"FP32{source}", f"TRANSPOSE_CONV2D x w b | {table}", f"FP32{declared}")
    return dynamic("0.90", "const w FP32[4,2,3,1] 1\nconst b FP32[4] 0\n" + call, unranked)


def wrong_on(axis):
    return [size + (index == axis) for index, size in enumerate(RIGHT)]


def assert_refused(graph):
    with pytest.raises(ts.MigrationError, match=r"an output_shape of .* unlike the output"):
        ts.migrate(graph, "1.0", verify=False)


def test_the_right_shape_goes_and_returns():
    new = ts.migrate(spread(RIGHT), "1.0")
    assert ts.validate(new).ok
    assert (
        list(operator(ts.migrate(new, "0.90"), "TRANSPOSE_CONV2D").attribute.output_shape) == RIGHT
    )


@pytest.mark.parametrize("stated", [*map(wrong_on, range(4)), RIGHT[:3], [], [-1, *RIGHT[1:]]])
def test_another_shape_is_refused(stated):
    assert_refused(spread(stated))


@pytest.mark.parametrize(
    "graph",
    [
        *(spread(RIGHT, wrong_on(axis)) for axis in range(4)),
        spread(wrong_on(1), stride="[2]"),
        spread(wrong_on(1), source="[3,2,1]"),
    ],
)
def test_a_fault_that_shows_without_it_is_passed_on(graph):
    assert not ts.validate(ts.migrate(graph, "1.0", verify=False)).ok


def test_known_operands_tell_the_sizes_that_the_result_leaves_open():
    open_sizes = [-1, -1, -1, -1], "[-1,3,2,1]"
    new = ts.migrate(spread([-1, *RIGHT[1:]], *open_sizes), "1.0", verify=False)
    assert ts.validate(ts.specialize(new, batch=1)).ok
    for axis in (1, 2, 3):
        assert_refused(spread(wrong_on(axis), *open_sizes))


def test_an_unknown_height_contradicts_no_other():
    open_height = [1, -1, 13, 4], "[1,-1,2,1]"
    new = ts.migrate(spread(RIGHT, *open_height), "1.0", verify=False)
    assert ts.validate(ts.specialize(new, shapes={"x": [1, 3, 2, 1]})).ok
    assert_refused(spread(wrong_on(2), *open_height))


def test_without_ranks_only_the_weights_can_contradict_it():
    new = ts.migrate(spread(RIGHT, [], "[]", unranked="x y"), "1.0", verify=False)
    assert ts.validate(ts.specialize(new, shapes={"x": [1, 3, 2, 1]})).ok
    assert_refused(spread(wrong_on(3), [], "[]", unranked="x y"))
