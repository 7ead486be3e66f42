"""Constants are worked out if every result that the specification allows leads to one value."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.compare.rules.pairs import built
from tosa_schema.builder import Builder
from tosa_schema.numerics.reals import ulp
from tosa_schema.ops.bounds import Bounds, result_bounds
from tosa_schema.ops.evaluate import call_of
from tosa_schema.spec.dtypes import DTYPES


def _verdict(body, numbers, type, version="1.0", **limits):
    pair = built(
        "INT8 1", lambda b, x: body(b), lambda b, x: b.const(numbers, type), version=version
    )
    return ts.verify(*pair, limits=ts.Limits(**limits))


@pytest.mark.parametrize(
    ("body", "numbers", "type"),
    [
        (lambda b: b.mul(b.const([3.0, -0.0]), 2.5), [7.5, -0.0], "FP32"),
        (lambda b: b.add(b.const([2048], "FP16"), 1.5), [2050], "FP16"),
        (lambda b: b.mul(b.const([np.inf]), -2), [-np.inf], "FP32"),
        (lambda b: b.cast(b.const([2.5]), "INT32"), [2], "INT32"),
        (lambda b: b.cast(b.reverse(b.rsqrt(b.const([0.1, 0.01])), 0), "INT8"), [10, 3], "INT8"),
        (lambda b: b.matmul(b.const([[[2]]], "INT8"), b.const([[[3]]], "INT8")), [[[6]]], "INT32"),
    ],
)
def test_one_result(body, numbers, type):
    assert "constants worked out" in (proof := _verdict(body, numbers, type)).message
    assert proof.proved
    assert not _verdict(body, np.negative(numbers), type).proved


@pytest.mark.parametrize(
    ("body", "numbers", "type", "version"),
    [
        (lambda b: b.add(b.const([2048], "FP16"), 1), [2048], "FP16", "1.0"),
        (lambda b: b.add(b.const([256], "BF16"), 0.5), [256], "BF16", "1.1"),
        (lambda b: b.add(b.const([65504], "FP16"), 8), [65504], "FP16", "1.0"),
        (lambda b: b.reciprocal(b.const([2.0])), [0.5], "FP32", "1.0"),
        (lambda b: b.exp(b.const([0.0])), [1], "FP32", "1.0"),
        (lambda b: b.mul(b.const([2.0**-100]), 2.0**-40), [2.0**-140], "FP32", "1.0"),
        (lambda b: b.cast(b.const([1.0001]), "FP16"), [1], "FP16", "1.0"),
        (lambda b: b.cast(b.const([2.5]), "INT32"), [2], "INT32", "0.50"),
    ],
)
def test_more_than_one_result(body, numbers, type, version):
    assert "constants worked out" not in _verdict(body, numbers, type, version).message


def test_memory_is_limited():
    ones = np.ones(70_000)
    assert _verdict(lambda b: b.mul(b.const(ones), 2), 2 * ones, "FP32").proved
    assert not _verdict(
        lambda b: b.mul(b.const(ones), 2), 2 * ones, "FP32", memory_bytes=5 << 20
    ).proved


@pytest.mark.parametrize(
    ("op", "exact", "error"),
    [
        ("add", np.add, 0.5),
        ("sub", np.subtract, 0.5),
        ("mul", np.multiply, 0.5),
        ("reciprocal", lambda x, y: 1 / x, 1),
        ("rsqrt", lambda x, y: x ** (-0.5), 2),
    ],
)
def test_bounds_hold_every_allowed_result(op, exact, error):
    """Each operand is one of three neighbours, and all of FP16 is searched for allowed results."""
    b, count = Builder(), 1 if error > 0.5 else 2
    b.output("y", getattr(b, op)(*(b.input(f"x{n}", "FP16", [1]) for n in range(count))))
    call = call_of(ts.normalize(b.build("1.0")).entry.nodes[-1])
    numbers = np.arange(0x400, 0x7C00, dtype=np.uint16).view(np.float16)
    every = numbers.astype(np.float64)
    for i, j in np.random.default_rng(0).integers([15_000, 11_000], [18_000, 14_000], (30, 2)):
        operands = [Bounds(numbers[[n]], numbers[[n + 2]]) for n in (i, j)]
        low, high = result_bounds(call, operands[:count])
        results = exact(every[i : i + 3, None], every[j : j + 3]).reshape(-1, 1)
        allowed = every[(abs(every - results) <= error * ulp(results, DTYPES["FP16"])).any(0)]
        assert (low.item(), high.item()) == (allowed.min(), allowed.max())
