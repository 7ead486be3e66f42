"""When the results of the two sides of a part agree."""

from collections.abc import Sequence

from tosa_schema.compare.terms import Term
from tosa_schema.numerics.reals import holds
from tosa_schema.numerics.tolerance import unequal, within_roundings
from tosa_schema.ops.registry import operator
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, RANGES
from tosa_schema.spec.tensors import Array


def _rounds(term: Term) -> bool:
    assert term.node
    if term.form[0] not in ALL_FLOATS or term.declaration.exact:
        return False
    if term.declaration.is_cast and holds(term.form[0], term.operands[0].form[0]):
        return False
    return not operator(term.node.op, term.node.version).moves_data


def is_determined(term: Term) -> bool:
    """Whether the specification allows one result only, so that a run speaks for all others."""
    if term.parameters.get("rounding_mode") == "INEXACT_ROUND":
        return False
    source, result = term.operands[0].form[0] if term.operands else "", term.form[0]
    if term.declaration.is_cast and source in RANGES and result in ALL_FLOATS:
        return DTYPES[source].bits <= DTYPES[result].precision
    return not _rounds(term)


def _roundings(operators: Sequence[Term]) -> int:
    """The roundings on all paths to the result. A value that is used twice counts twice."""
    counts: dict[Term, int] = {}
    for term in operators:
        before = [counts.get(operand, 0) for operand in term.operands]
        selects = term.declaration.elementwise and term.declaration.moves_data
        passed_on = max(before[1:]) if selects else sum(before)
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
            self.has_sums = all(
                any(not t.declaration.elementwise for t in side) for side in rounding
            )

    def exceeded(self, got: Array, want: Array, magnitude: Array | None) -> Array:
        """Where the error is too large. `magnitude` is the result for absolute operands."""
        wrong = unequal(got, want)
        if self.roundings:
            wrong &= ~within_roundings(got, want, self.dtype, self.roundings, magnitude)
        return wrong
