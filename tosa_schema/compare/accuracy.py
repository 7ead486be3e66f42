"""When the results of the two sides of a part agree."""

from collections.abc import Sequence

from tosa_schema.compare.terms import Term, operator_names
from tosa_schema.numerics.reals import holds
from tosa_schema.numerics.tolerance import unequal, within_roundings
from tosa_schema.ops.registry import operator
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES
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
        if self.roundings:
            wrong &= ~within_roundings(got, want, self.dtype, self.roundings, magnitude)
        return wrong
