"""Differences that show on so few inputs that chance would miss them."""

import numpy as np
import pytest

import tosa_schema as ts
from tosa_schema.builder import Builder
from tosa_schema.compare.samples import samples
from tosa_schema.ir import Value


def verdict(type, shape, *bodies):
    graphs = []
    for body in bodies:
        b = Builder()
        b.output("y", body(b, b.input("x", type, shape)))
        graphs.append(b.build("1.1"))
    return ts.verify(*graphs).status


@pytest.mark.parametrize("shape", [[1], [4, 8]])
@pytest.mark.parametrize(
    ("type", "number"), [("FP32", 1234.5), ("INT32", 123457), ("INT64", 77777)]
)
def test_a_value_that_one_graph_singles_out(type, number, shape):
    def masked(b, x):
        return b.abs(b.select(b.equal(x, number), 0, x))

    assert verdict(type, shape, lambda b, x: b.abs(x), masked) == "different"


@pytest.mark.parametrize(("type", "number"), [("FP32", 0.3), ("INT32", 123457)])
def test_a_threshold_that_now_includes_its_bound(type, number):
    def above(b, x):
        return b.greater(x, number)

    assert verdict(type, [4], above, lambda b, x: b.greater_equal(x, number)) == "different"


def test_a_rewritten_threshold_with_the_same_meaning():
    def not_below(b, x):
        return b.logical_not(b.greater(123457, x))

    assert verdict("INT32", [4], lambda b, x: b.greater_equal(x, 123457), not_below) == "tested"


@pytest.mark.parametrize(("flip", "status"), [("negate", "different"), ("bitwise_not", "same")])
def test_a_tie_that_only_saturation_makes(flip, status):
    def flipped(b, x):  # NEGATE gives 127 for both -127 and -128
        return b.argmax(getattr(b, flip)(x), 0)

    assert verdict("INT8", [8], lambda b, x: b.argmin(x, 0), flipped) == status


@pytest.mark.parametrize("ends", [{-32768, -32767}, {32766, 32767}], ids=["least", "greatest"])
def test_some_sample_has_nothing_but_neighbours_that_saturation_joins(ends):
    x = Value("x", "INT16", (64,))
    drawn = samples([x], {}, np.random.default_rng(0), 1)
    assert ends in [set(arrays[x].tolist()) for arrays in drawn]


@pytest.mark.parametrize("type", ["FP16", "BF16", "FP32"])
@pytest.mark.parametrize("seed", range(5))
def test_a_tie_between_two_scalars(type, seed):
    graphs = []
    for method in (Builder.greater, Builder.greater_equal):
        b = Builder()
        b.output("y", method(b, b.input("a", type, []), b.input("b", type, [])))
        graphs.append(b.build())
    assert ts.verify(*graphs, seed=seed).status == "different"
