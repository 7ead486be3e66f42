"""CLAMPs that follow each other, and those that bound nothing."""

import math

from tosa_schema.compare.rules.moves import is_plain
from tosa_schema.compare.rules.rule import Build, rule
from tosa_schema.compare.terms import Term
from tosa_schema.spec.dtypes import RANGES


def _bounds(term: Term) -> tuple[float, float] | None:
    """None for any other operator, and for a bound that is NaN or -0: those have no order."""
    if term.op != "CLAMP" or not is_plain(term):
        return None
    plain = int if term.form[0] in RANGES else float
    low, high = (plain(term.parameters[name]) for name in ("min_val", "max_val"))
    has_negative_zero = any(x == 0 and math.copysign(1, x) < 0 for x in (low, high))
    return (low, high) if low <= high and not has_negative_zero else None


def _ignores_nan(term: Term) -> bool:
    return term.parameters.get("nan_mode") == "IGNORE"


@rule("merged CLAMPs", "CLAMP")
def merged_clamps(term: Term, new: Build) -> Term | None:
    """The outer CLAMP bounds the inner one's bounds. An ignored NaN becomes the lower bound."""
    inner = term.operands[0]
    if not (these := _bounds(term)) or not (those := _bounds(inner)):
        return None
    low, high = (min(max(bound, these[0]), these[1]) for bound in those)
    if _ignores_nan(term) and not _ignores_nan(inner) and low != these[0]:
        return None
    if low == high == 0 and not those[0] <= 0 <= those[1] and term.form[0] not in RANGES:
        return None  # one CLAMP would let -0 through
    mode = "IGNORE" if _ignores_nan(term) or _ignores_nan(inner) else "PROPAGATE"
    return new.op("CLAMP", term.form, *inner.operands, min_val=low, max_val=high, nan_mode=mode)


@rule("a CLAMP to the whole type", "CLAMP")
def idle_clamp(term: Term, new: Build) -> Term | None:
    whole = RANGES.get(term.form[0], (-math.inf, math.inf))
    return term.operands[0] if _bounds(term) == whole and not _ignores_nan(term) else None
