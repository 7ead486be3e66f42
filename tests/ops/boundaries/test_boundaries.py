"""A rule takes the last value within its bound, and reports the first beyond it."""

import pytest

import tosa_schema as ts
from tests.ops.boundaries import draft, elementwise, tensors, windows
from tests.sketch import kinds
from tosa_schema.ops.registry import declarations, exists, operators

# Where one wrong value may break a second rule.
COMPANIONS = {
    "ChannelMismatch": "ConvOutputShapeMismatch",
    "CondIfInputListThenGraphMismatch": "CondIfInputListElseGraphMismatch",
    "KernelSmallerOne": "PadLargerEqualKernel",
    "OperandShapeMismatch": "OutputShapeMismatch",
    "ReshapeOutputSizeNonInteger": "TensorSizeInputOutputMismatch",
    "ResizeOutputShapeNonInteger": "ResizeOutputShapeMismatch",
    "TensorSizeInputOutputMismatch": "TransposePermsOutputShapeMismatch",
    "WrongBlockSizeDimension": "OutputShapeMismatch",
}


@pytest.mark.parametrize(
    "pair",
    [*draft.PAIRS, *elementwise.PAIRS, *tensors.PAIRS, *windows.PAIRS],
    ids=lambda pair: pair.code,
)
def test_bound(pair):
    def codes(valid):
        report = ts.validate(pair.graph(valid=valid), **pair.options)
        return [found.code for found in report.diagnostics if found.code != "WithdrawnOperator"]

    assert codes(valid=True) == [], pair.text
    assert set(codes(valid=False)) - {COMPANIONS.get(pair.code)} == {pair.code}, pair.text


def test_every_operator_that_1_1_adds_has_a_bound():
    met = {kind for pair in draft.PAIRS for kind in kinds(pair.graph(valid=True))}
    assert {op.name for op in operators("1.1") if not exists(op.name, "1.0")} <= met


def test_the_withdrawn_operators_warn_and_no_others():
    warned = {
        found.location.operator
        for pair in draft.PAIRS
        for found in ts.validate(pair.graph(valid=True)).diagnostics
        if (found.code, found.severity) == ("WithdrawnOperator", "warning")
    }
    assert warned == {"ROW_GATHER", *(name for name in declarations() if "BLOCK_SCALED" in name)}
