"""When the results of the two sides of a part agree."""

from collections.abc import Sequence

import numpy as np

from tosa_schema.compare.contents import bits_of
from tosa_schema.compare.terms import Term, operator_names
from tosa_schema.ops.registry import operator
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, RANGES
from tosa_schema.spec.tensors import Array

ELEMENTWISE = operator_names(
    """ABS ADD ARITHMETIC_RIGHT_SHIFT BITWISE_AND BITWISE_NOT BITWISE_OR BITWISE_XOR CAST CEIL CLAMP
    CLZ COS EQUAL ERF EXP FLOOR GREATER GREATER_EQUAL INTDIV LOG LOGICAL_AND LOGICAL_LEFT_SHIFT
    LOGICAL_NOT LOGICAL_OR LOGICAL_RIGHT_SHIFT LOGICAL_XOR MAXIMUM MINIMUM MUL NEGATE POW RECIPROCAL
    RESCALE RSQRT SELECT SIGMOID SIN SUB TABLE TANH"""
)
"""An operator that is missing here is only sampled, never tried on every input."""

_EXACT = operator_names(
    "ABS CEIL CLAMP FLOOR MAXIMUM MAX_POOL2D MINIMUM NEGATE REDUCE_MAX REDUCE_MIN"
)
_ORDER_OF_SUMS = 2.0**-20  # 16 roundings of FP32, in which the executor adds up


def unequal(got: Array, want: Array) -> Array:
    """Where the bits differ, though one NaN is as good as another."""
    got, want = got.ravel(), want.ravel()
    with np.errstate(invalid="ignore"):
        wrong: Array = (bits_of(got) != bits_of(want)) & ((got == got) | (want == want))
    return wrong


def holds(wide: str, narrow: str) -> bool:
    """Whether each value of one plain type is also one of another, both floats or both integers."""
    a, b = DTYPES[wide], DTYPES[narrow]
    if not ({wide, narrow} <= ALL_FLOATS or {wide, narrow} <= RANGES.keys()):
        return False
    needs = (-b.least, b.greatest, b.precision, -b.min_exponent, b.has_infinity, b.has_nan)
    has = (-a.least, a.greatest, a.precision, -a.min_exponent, a.has_infinity, a.has_nan)
    return all(x >= y for x, y in zip(has, needs, strict=True))


def _rounds(term: Term) -> bool:
    assert term.node
    if term.form[0] not in ALL_FLOATS or term.op in _EXACT:
        return False
    if term.op == "CAST" and holds(term.form[0], term.operands[0].form[0]):
        return False
    return not operator(term.node.op, term.node.version).moves_data


def _roundings(operators: Sequence[Term]) -> int:
    """On all paths to the result: the error of a value that is used twice counts twice."""
    counts: dict[Term, int] = {}
    for term in operators:
        before = [counts.get(operand, 0) for operand in term.operands]
        passed_on = max(before[1:]) if term.op == "SELECT" else sum(before)
        counts[term] = min(_rounds(term) + passed_on, 64)
    return counts[operators[-1]]


class Tolerance:
    """The float error that the operators of a part explain: none unless both sides round."""

    def __init__(self, these: Sequence[Term], those: Sequence[Term], type: str) -> None:
        self.dtype = DTYPES[type]
        rounding = [[term for term in side if _rounds(term)] for side in (these, those)]
        self.roundings = 0
        self.has_sums = False
        """Whether the error depends on the size of a sum's terms, and not on the result's alone."""
        # In 8 bits or fewer, one step is too much to pass for rounding.
        if type in ALL_FLOATS and self.dtype.bits > 8 and all(rounding):
            self.roundings = _roundings(these) + _roundings(those)
            self.has_sums = all(any(t.op not in ELEMENTWISE for t in side) for side in rounding)

    def exceeded(self, got: Array, want: Array, magnitude: Array | None) -> Array:
        """`magnitude` is the result for the absolute values of the inputs and constants."""
        wrong = unequal(got, want)
        if not self.roundings:
            return wrong
        dtype = self.dtype
        with np.errstate(all="ignore"):
            # An overflow is one step past the greatest value.
            a, b = (
                x.ravel().astype(np.float64).clip(dtype.least, dtype.greatest) for x in (got, want)
            )
            sizes = np.maximum(np.abs(b), 2.0**dtype.min_exponent)
            allowed = self.roundings * 2.0**-dtype.precision * sizes
            close = (np.abs(a - b) <= allowed) & (np.signbit(a) == np.signbit(b))
            if magnitude is not None:
                terms = np.abs(magnitude.ravel().astype(np.float64))
                close = (np.abs(a - b) <= allowed + _ORDER_OF_SUMS * terms) | np.isinf(terms)
        wrong &= ~close
        return wrong
