"""Every operator gives the results that the tables beside this file expect."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.ops.expected import (
    binary,
    conversion,
    convolution,
    draft,
    draft_scaling,
    layout,
    pooling,
    reduction,
    stateful,
    unary,
)
from tests.sketch import blocks_of
from tosa_schema.ops.registry import declarations

FAMILIES = (
    binary,
    conversion,
    convolution,
    draft,
    draft_scaling,
    layout,
    pooling,
    reduction,
    stateful,
    unary,
)
CASES = [case for family in FAMILIES for case in family.CASES]


def name(case):
    return f"{case.op} {case.text[:40]}"


def assert_equal(got, want, within):
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    if want.dtype.names:
        assert_equal(got["scale"], want["scale"], 0)
        got, want = got["value"], want["value"]
    if want.dtype.kind not in "biu":
        got, want = got.astype(np.float64), want.astype(np.float64)
    if within:
        np.testing.assert_allclose(got, want, rtol=within)
    else:  # as text, NaN equals NaN and -0.0 differs from 0.0
        assert str(got.tolist()) == str(want.tolist())


def test_every_operator_has_an_expected_result():
    assert set(declarations()) == {case.op for case in CASES if case.results()}


@pytest.mark.parametrize("case", CASES, ids=name)
def test_result(case):
    graphs, results = case.graphs(), case.results()
    assert case.op in [op.op for block in blocks_of(graphs[0]) for op in block.operators]
    for graph in graphs:
        if results is None:
            with pytest.raises(ts.UnpredictableError):
                ts.run(graph, case.inputs())
            continue
        for got, want in zip(case.run(graph), results, strict=True):
            assert_equal(got, want.array, case.within)
