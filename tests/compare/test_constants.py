"""Which constants and parameters count as the same, and which as changed although samples agree."""

from functools import reduce

import numpy as np
import pytest

import tosa_schema as ts
from tests.compare.rules.judging import graph
from tests.compare.rules.pairs import built
from tosa_schema.builder import Builder
from tosa_schema.compare.cutting import Cutout
from tosa_schema.compare.interface import Interfaces
from tosa_schema.compare.known_differences import known_difference
from tosa_schema.compare.verification import proof_flows


def with_fields(model, **changes):
    fields = model.model_dump()
    fields["regions"][0]["blocks"][0]["tensors"][0].update(changes)
    return type(model).model_validate(fields)


@pytest.mark.parametrize(
    ("data", "is_same"), [(b"\1\2", True), (b"\1\2\0\0", True), (b"\1\3", False), (b"\1", False)]
)
def test_padding_behind_the_elements_does_not_count(data, is_same):
    model = graph("const c INT8[2] 1 2; output c")
    assert (ts.diff(model, with_fields(model, data=data)) == ()) == is_same


@pytest.mark.parametrize("shape", [[], [31], [32], [2, 32]], ids=str)
def test_a_scale_counts_even_if_the_shape_has_no_whole_blocks(shape):
    model = graph("const c BS32_FP8UE8M0_FP8E4M3[2,32] 3; output c", "1.1")
    first, second = (with_fields(model, shape=shape, scale_data=s) for s in (b"\1\2", b"\3\2"))
    assert ts.diff(first, first) == ()
    (found,) = ts.diff(first, second)
    assert "has a scale that" in found.message


def noticed(first, second, type="FP32", **limits):
    """What is seen without a run, if each graph is one part."""
    graphs = [ts.normalize(model) for model in built(f"{type} 4,4", first, second)]
    flows = proof_flows(Interfaces(*graphs), ts.Limits())
    sides = [
        Cutout(flow.outputs[0], list(flow.terms()), "1.0") for flow in (flows.first, flows.second)
    ]
    return known_difference(*sides, ts.Limits(**limits))


ROW = np.float32([[1, 2, 3, 4]])
WITH_NAN = np.float32([[1, 2, 3, np.nan]])


@pytest.mark.parametrize(
    ("numbers", "others", "is_changed"),
    [
        (ROW, ROW, False),
        (ROW, ROW.T, False),
        (ROW, ROW[:, ::-1], False),
        (ROW, ROW.repeat(4, axis=0), False),
        (ROW, ROW * 100, False),  # the rewrite's own constant, which is for samples to judge
        (ROW, ROW * 1.0001, True),
        (ROW, ROW.T * 1.0001, True),
        (ROW, ROW.repeat(4, axis=0) * 1.0001, True),
        (ROW, ROW * np.float32([1, 1, 1, 100]), True),
        (WITH_NAN, WITH_NAN.T, False),
        (WITH_NAN, WITH_NAN * 1.0001, True),
    ],
)
def test_a_rewrite_may_move_a_constant_but_not_almost_keep_it(numbers, others, is_changed):
    sides = (lambda b, x: b.sub(numbers, x), lambda b, x: b.add(b.negate(x), others))
    for first, second in (sides, sides[::-1]):
        assert ("has other values" in (noticed(first, second) or "")) == is_changed


@pytest.mark.parametrize(
    ("half", "brain", "is_changed"),
    [(1.0, 1.0, False), (1.875, 1.0, True)],  # the last two have the same bits
)
def test_constants_of_two_types_are_compared_by_their_numbers(half, brain, is_changed):
    def adding(number, type):
        return lambda b, x: b.add(x, b.cast(b.const([[number]], type), "FP32"))

    assert bool(noticed(adding(half, "FP16"), adding(brain, "BF16"))) == is_changed


@pytest.mark.parametrize(
    ("others", "is_changed"),
    [
        ([[100, 200, 300, 400]] * 4, False),
        ([[100, 200, 300, 401]], True),
        ([[100, 200, 300, 401]] * 4, True),
        ([[101, 201, 301, 401]], False),  # integers do not round, so samples show this
    ],
)
def test_integers_are_almost_kept_if_most_of_them_stay(others, is_changed):
    numbers = np.int32([[100, 200, 300, 400]])
    found = noticed(
        lambda b, x: b.sub(numbers, x), lambda b, x: b.add(b.negate(x), np.int32(others)), "INT32"
    )
    assert bool(found) == is_changed


@pytest.mark.parametrize(
    ("others", "is_changed"),
    [(ROW.repeat(4, axis=0), False), (ROW[:, ::-1], True), (ROW * np.float32([1, 1, 1, 2]), True)],
)
def test_the_same_operator_needs_each_element_in_its_place(others, is_changed):
    assert bool(noticed(lambda b, x: b.add(x, ROW), lambda b, x: b.add(x, others))) == is_changed


def test_comparing_constants_keeps_to_the_limit_on_memory():
    sides = lambda b, x: b.add(x, ROW[:, :1]), lambda b, x: b.add(x, ROW.repeat(4, axis=0))
    with pytest.raises(ts.LimitError, match="comparing its constants"):
        noticed(*sides, memory_bytes=16 * 8)


def clamped(limit):
    return lambda b, x: b.clamp(x, 0, limit)


def reversed_along(axis):
    return lambda b, x: b.reverse(x, axis)


@pytest.mark.parametrize(
    ("first", "steps", "change"),
    [
        (clamped(5), [clamped(5)], None),
        (clamped(5), [clamped(6)], "CLAMP's max_val is 5.0, now 6.0"),
        (clamped(5), [clamped(6), Builder.abs], "CLAMP's max_val is 5.0, now 6.0"),
        (clamped(5), [clamped(6), clamped(5)], None),
        (reversed_along(0), [reversed_along(1)], "REVERSE's axis is 0, now 1"),
        (reversed_along(0), [reversed_along(1), Builder.abs], None),  # a rewrite may move axes
    ],
)
def test_a_parameter_counts_as_changed_if_no_operator_keeps_it(first, steps, change):
    assert noticed(first, lambda b, x: reduce(lambda y, step: step(b, y), steps, x)) == change
