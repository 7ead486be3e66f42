"""Constants are folded only where the specification allows one result."""

import pytest

from tests.compare.rules.judging import assert_proves, assert_unproved, rules_that_prove
from tests.compare.rules.pairs import built
from tosa_schema.compare.rules.folding import folded


def _pair(body, numbers, type):
    return built("INT8 1", lambda b, x: b.const(numbers, type), lambda b, x: body(b))


def _halved(b, mode):
    return b.rescale(b.const([8]), "INT8", multiplier=[1 << 30], shift=[31], rounding_mode=mode)


@pytest.mark.parametrize(
    ("body", "numbers", "type"),
    [
        (lambda b: b.sub(b.mul(b.const([2, 3]), 5), 1), [9, 14], "INT32"),
        (lambda b: b.reduce_sum(b.const([2, 3]), 0), [5], "INT32"),
        (lambda b: b.pad(b.abs(b.const([-2.5], "FP16")), [1, 0], 7), [7, 2.5], "FP16"),
        (lambda b: b.cast(b.const([3], "INT8"), "FP32"), [3], "FP32"),
        (lambda b: _halved(b, "SINGLE_ROUND"), [4], "INT8"),
    ],
)
def test_fixed_results(body, numbers, type):
    assert_proves(folded, *_pair(body, numbers, type))
    assert_unproved(*_pair(body, [*numbers[:-1], numbers[-1] + 1], type))


@pytest.mark.parametrize(
    ("body", "numbers", "type"),
    [
        (lambda b: b.exp(b.const([1.0])), [2.7182817], "FP32"),
        (lambda b: b.cast(b.const([2.5]), "INT32"), [2], "INT32"),
        (lambda b: _halved(b, "INEXACT_ROUND"), [4], "INT8"),
        (lambda b: b.add(b.const([2**31 - 1]), 1), [-(2**31)], "INT32"),
    ],
)
def test_results_that_are_left_open(body, numbers, type):
    assert_unproved(*_pair(body, numbers, type))


@pytest.mark.parametrize(("size", "is_folded"), [(1 << 16, True), ((1 << 16) + 1, False)])
def test_weights_are_not_copied(size, is_folded):
    pair = _pair(lambda b: b.bitwise_not(b.const([0] * size, "INT8")), [-1] * size, "INT8")
    assert bool(rules_that_prove(*pair)) == is_folded


@pytest.mark.parametrize(("size", "is_folded"), [(1 << 16, True), ((1 << 16) + 1, False)])
def test_a_large_operand_counts_although_the_result_is_small(size, is_folded):
    pair = _pair(lambda b: b.reduce_max(b.const([0] * size, "INT8"), 0), [0], "INT8")
    assert (folded.name in (rules_that_prove(*pair) or ())) == is_folded
