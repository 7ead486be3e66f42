"""A rule takes the last value within its bound, and reports the first beyond it."""

import pytest

import tosa_schema as ts
from tests.ops.boundaries import elementwise, tensors, windows

# Where one wrong value may break a second rule.
COMPANIONS = {
    "ChannelMismatch": "ConvOutputShapeMismatch",
    "CondIfInputListThenGraphMismatch": "CondIfInputListElseGraphMismatch",
    "KernelSmallerOne": "PadLargerEqualKernel",
    "OperandShapeMismatch": "OutputShapeMismatch",
    "ReshapeOutputSizeNonInteger": "TensorSizeInputOutputMismatch",
    "ResizeOutputShapeNonInteger": "ResizeOutputShapeMismatch",
    "TensorSizeInputOutputMismatch": "TransposePermsOutputShapeMismatch",
}


@pytest.mark.parametrize(
    "pair", [*elementwise.PAIRS, *tensors.PAIRS, *windows.PAIRS], ids=lambda pair: pair.code
)
def test_bound(pair):
    def codes(valid):
        report = ts.validate(pair.graph(valid=valid), **pair.options)
        return [found.code for found in report.diagnostics]

    assert codes(valid=True) == [], pair.text
    assert set(codes(valid=False)) - {COMPANIONS.get(pair.code)} == {pair.code}, pair.text
