"""Whether types and constants keep an operator from the inputs on which versions disagree."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.compare.rules.judging import graph
from tosa_schema.builder import Builder
from tosa_schema.compare.interface import Interfaces
from tosa_schema.compare.verification import proof_flows
from tosa_schema.compare.version_gaps import can_show


def is_proved_as_it_stands(text, version="0.80"):
    old = graph(f"{text}; output y", version)
    return ts.verify(old, ts.migrate(old, "1.0", plain_operators=True, verify=False)).proved


def can_meet(model, kind="freedoms"):
    """Whether the last operator can meet the one gap of this kind that it has."""
    normalized = ts.normalize(model)
    flows = proof_flows(Interfaces(normalized, normalized), ts.Limits())
    (term,) = flows.first.outputs
    (gap,) = getattr(term.declaration, kind)
    return can_show(gap, term)


@pytest.mark.parametrize(
    ("shapes", "axis", "proved"),
    [
        ("1,3 3", 0, True),
        ("3,1 3", 1, True),
        ("1,3 1", 1, False),
        ("3,1 1", 0, False),
        ("2,3 3", 0, False),
    ],
)
def test_a_search_among_one_element_ranks_no_nan(shapes, axis, proved):
    x, y = shapes.split()
    text = f"input x FP32[{x}]; y INT32[{y}] = ARGMAX x | Axis axis={axis}"
    assert is_proved_as_it_stands(text) == proved


@pytest.mark.parametrize(
    ("source", "proved"),
    [
        ("input i INT8[3]; x FP32[3] = CAST i", True),
        ("input i INT8[3]; f FP32[3] = CAST i; x FP32[3] = ABS f", True),
        ("input i INT8[3]; f FP32[3] = CAST i; x FP32[3] = LOG f", False),
        ("input c BOOL[3]; const k FP32[3] 1 inf; x FP32[3] = SELECT c k k", True),
        ("input c BOOL[3]; const k FP32[3] 1 nan; x FP32[3] = SELECT c k k", False),
        ("variable v FP32[3] 1; x FP32[3] = ABS v", False),
    ],
)
def test_a_search_meets_nan_only_if_something_can_make_one(source, proved):
    assert is_proved_as_it_stands(f"{source}; y INT32[] = ARGMAX x | Axis") == proved


@pytest.mark.parametrize(
    ("amounts", "proved"),
    [
        ("const n INT8[2] 0 7", True),
        ("const n INT8[2] 0 8", False),
        ("variable n INT8[2] 0 7", False),  # it holds these only at first
    ],
)
def test_only_constant_amounts_keep_a_shift_within_its_type(amounts, proved):
    text = f"input x INT8[2]; {amounts}; y INT8[2] = LOGICAL_LEFT_SHIFT x n"
    assert is_proved_as_it_stands(text) == proved


def transposed(bias, version, type="INT8", channels=33026):
    b = Builder()
    x = b.input("x", type, [1, 1, 1, channels])
    weights = b.const(np.full((2, 1, 1, channels), 127), type)
    wide, zero = ("INT32", -128) if type == "INT8" else (type, 0)
    bias = b.const(bias, wide) if bias else b.input("bias", wide, [2])
    b.output("y", b.transpose_conv2d(x, weights, bias, input_zp=zero, weight_zp=zero))
    return b.build(version)


@pytest.mark.parametrize(("bias", "proved"), [([0, 0], True), ([0, -9], False), (None, False)])
def test_the_bias_of_one_channel_can_keep_a_sum_in_range(bias, proved):
    assert ts.verify(transposed(bias, "0.90"), transposed(bias, "1.0")).proved == proved


@pytest.mark.parametrize(
    ("filters", "input_zp", "weight_zp", "fits"),
    [
        ([127, 0], -128, -128, False),
        ([-128, 0], 127, 127, False),
        ([126, 0], -128, -128, True),
        ([127, 0], 0, -128, True),
        (None, -128, -128, False),
        (None, 127, 127, False),
        (None, -128, 0, True),
        ([127, 0], None, -128, False),
        ([127, 0], -128, None, False),
    ],
)
def test_a_sum_is_bounded_by_the_largest_filter_and_the_zero_points(
    filters, input_zp, weight_zp, fits
):
    """None stands for an input of the graph. 33,026 terms of 255 * 255 just overflow."""
    b, shape = Builder(), (2, 2, 1, 16513)
    x = b.input("x", "INT8", [1, 2, 1, shape[-1]])
    weights = (
        np.int8(filters).repeat(33026).reshape(shape) if filters else b.input("w", "INT8", shape)
    )
    zero_points = {
        name: b.input(name, "INT8", [1]) if number is None else number
        for name, number in (("input_zp", input_zp), ("weight_zp", weight_zp))
    }
    b.output("y", b.transpose_conv2d(x, weights, np.int32([-9, -9]), **zero_points))
    assert can_meet(b.build(), "gaps") != fits


@pytest.mark.parametrize(
    ("type", "bias", "is_free"),
    [("FP32", [0, 0], False), ("FP32", [0, 1], True), ("FP32", None, True), ("INT8", None, False)],
)
def test_the_order_of_a_sum_counts_only_with_a_float_bias(type, bias, is_free):
    assert can_meet(transposed(bias, "1.0", type, channels=2)) == is_free


@pytest.mark.parametrize(
    ("type", "accumulator", "kernel", "is_free"),
    [
        ("FP16", "FP32", (32, 64), False),  # FP16 holds each integer up to 2048
        ("FP16", "FP32", (3, 683), True),
        ("BF16", "FP32", (16, 16), False),
        ("BF16", "FP32", (1, 257), True),
        ("FP16", "FP16", (3, 683), False),
        ("INT8", "INT32", (3, 683), False),
    ],
)
def test_a_divisor_counts_only_if_the_accumulator_rounds_it_less(
    type, accumulator, kernel, is_free
):
    b = Builder()
    b.output("y", b.avg_pool2d(b.input("x", type, [1, *kernel, 1]), kernel, acc_type=accumulator))
    assert can_meet(b.build()) == is_free


@pytest.mark.parametrize(
    ("source", "result", "is_free"),
    [("FP32", "INT8", True), ("FP32", "FP16", False), ("INT32", "INT8", False)],
)
def test_a_cast_meets_ties_only_from_floats_to_integers(source, result, is_free):
    model = graph(f"input x {source}[2]; y {result}[2] = CAST x | Cast; output y")
    assert can_meet(model) == is_free


@pytest.mark.parametrize(("type", "is_free"), [("BF16", True), ("FP16", False)])
def test_a_sum_has_a_free_accumulator_only_in_bf16(type, is_free):
    model = graph(f"input x {type}[2]; y {type}[1] = REDUCE_SUM x | ReduceSum; output y")
    assert can_meet(model) == is_free
