"""Neutral elements: a proof comes out exactly where no run shows a difference."""

import pytest

from tests.compare.rules.judging import (
    assert_proves,
    assert_unproved,
    rules_that_prove,
    runs_differ,
)
from tests.compare.rules.pairs import built
from tosa_schema.compare.rules.neutral import idle_select

_SHIFTS = ("arithmetic_right_shift", "logical_left_shift", "logical_right_shift")
_CASES = [
    *((name, "FP32", (0.0, -0.0, 1.0)) for name in ("add", "sub", "mul")),
    *((name, "INT32", (0, 1)) for name in ("add", "sub", "mul", *_SHIFTS)),
    ("intdiv", "INT32", (1, 2)),
    *((f"bitwise_{name}", "INT8", (0, 1, -1)) for name in ("and", "or", "xor")),
    *((f"logical_{name}", "BOOL", (False, True)) for name in ("and", "or", "xor")),
]


@pytest.mark.parametrize(("name", "type", "numbers"), _CASES)
def test_on_either_side(name, type, numbers):
    for number in numbers:
        plain, *others = built(
            f"{type} 256",
            lambda b, x: x,
            lambda b, x, n=number: getattr(b, name)(x, b.const([n], type)),
            lambda b, x, n=number: getattr(b, name)(b.const([n], type), x),
        )
        for other in others:
            assert bool(rules_that_prove(plain, other)) != runs_differ(plain, other)


@pytest.mark.parametrize(
    "body",
    [
        lambda b, x: b.mul(x, 1, shift=1),
        lambda b, x: b.mul(x, b.const([1, 2])),
        lambda b, x: b.mul(x, b.const([1, 0])),
        lambda b, x: b.reduce_sum(
            b.reshape(b.add(b.slice(x, [0], [1]), b.const([0] * 4)), [2, 2]), 0
        ),
        lambda b, x: b.select(b.const([True, False]), x, b.abs(x)),
    ],
)
def test_near_misses(body):
    pair = built("INT32 2", lambda b, x: b.reshape(body(b, x), [2]), lambda b, x: x)
    assert_unproved(*pair)
    assert runs_differ(*pair)


@pytest.mark.parametrize(
    "body",
    [
        lambda b, x: b.select(b.const([True]), x, b.exp(x)),
        lambda b, x: b.select(b.const([False]), b.exp(x), x),
        lambda b, x: b.select(b.greater(x, 0), x, x),
    ],
)
def test_a_select_without_a_choice(body):
    assert_proves(idle_select, *built("FP32 8", body, lambda b, x: x))


def test_a_select_that_broadcasts_stays():
    def wide(b, x):
        return b.select(b.const([True, True]), x, x)

    assert_unproved(*built("FP32 1", wide, lambda b, x: b.pad(x, [0, 1])))
