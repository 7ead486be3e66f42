"""Where two versions define one operator differently, so that equal keys prove nothing."""

from collections.abc import Callable, Sequence
from math import prod

import numpy as np

from tosa_schema.compare.rules.powers import can_leave_domain, can_meet_zeros
from tosa_schema.compare.terms import Keys, Term
from tosa_schema.ops.binary import ZERO_TO_ZERO
from tosa_schema.ops.declaration import Gap, GapCase
from tosa_schema.ops.registry import declarations
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, FLOATS, RANGES, dtype_of
from tosa_schema.spec.tensors import Array
from tosa_schema.spec.versions import between

SEARCHES = tuple(name for name, op in declarations().items() if op.finds_index)
"""The operators whose result depends on how a version ranks NaN."""


class Implied:
    """Spells out, as a parameter, what a version implies for an operator that can meet the case."""

    def __init__(self, *, ranks_nan: bool, zero_to_zero: bool) -> None:
        self.ranks_nan, self.zero_to_zero = ranks_nan, zero_to_zero
        self.without_nan: set[Term] = set()

    def spell_out(self, term: Term, keys: Keys) -> Term:
        if term.op in SEARCHES and len(term.operands) == 1:
            term.parameters = parameters = dict(term.parameters)
            nan_mode = parameters.pop("nan_mode", nan_mode_of(term.version))
            if self.ranks_nan and can_rank_nan(term, self.without_nan):
                parameters["nan_mode"] = nan_mode
        elif self.zero_to_zero and term.op == "POW" and len(term.operands) == 2:
            own = term.parameters or {"zero_to_zero": zero_to_zero_of(term.version)}
            term.parameters = own if can_meet_zeros(term) else {}
        else:
            return term
        head = keys[0, (term.op, *sorted(term.parameters.items())), ()]
        return term.define(keys, head, term.operands)


def open_gaps(term: Term) -> tuple[Gap, ...]:
    """The inputs that a term can meet, and that only some versions, like its own, leave open."""
    gaps = term.declaration.gaps
    return tuple(g for g in gaps if g.undefined and g.covers(term.version) and can_show(g, term))


def separates(gap: Gap, these: Sequence[Term], b: Term, versions: tuple[str, str]) -> bool:
    """Whether `b` can fail to do the work of `these`, its counterparts in the first graph."""
    has_counterpart = any(gap in a.declaration.gaps for a in these)
    return gap.lies_between(*versions) and (gap.undefined or has_counterpart) and can_show(gap, b)


def can_show(gap: Gap, term: Term) -> bool:
    """Whether types and constants let a term meet the inputs of the gap."""
    return _CAN_SHOW[gap.case](term)


def operands_that_show(gap: Gap, term: Term) -> dict[Term, Array]:
    """Inputs of the gap that no sample has, since samples suit all versions."""
    if gap.case != "wide_shift":
        return {}
    type, amounts = term.form[0], term.operands[1]
    return {amounts: np.full(amounts.value.shape, DTYPES[type].bits, dtype_of(type))}


def _may_shift_out(term: Term) -> bool:
    width, amounts = DTYPES[term.form[0]].bits, term.operands[1].numbers()
    return width < 32 and (amounts is None or bool((amounts >= width).any()))


def can_hold_nan(term: Term, clean: set[Term]) -> bool:
    """Whether types and constants let a term hold NaN. `clean` remembers the terms that cannot."""
    pending, seen = [term], {term}
    for source in pending:
        if source in clean or source.form[0] in RANGES:
            continue
        if source.kind == "constant":
            if (numbers := source.numbers()) is None or np.isnan(numbers).any():
                return True
        elif source.declaration.makes_nan or source.form[0] not in FLOATS:  # FP8 can overflow
            return True
        pending += [operand for operand in source.operands if operand not in seen]
        seen.update(source.operands)
    clean.update(seen)
    return False


def can_rank_nan(term: Term, clean: set[Term]) -> bool:
    """Whether the index that an ARGMAX or ARGMIN gives can depend on how it treats NaN."""
    source, axis = term.operands[0], term.parameters.get("axis")
    is_trivial = isinstance(axis, int) and (source.form[1] or ())[axis : axis + 1] == (1,)
    return not is_trivial and can_hold_nan(source, clean)


def nan_mode_of(version: str) -> str:
    """How a plain ARGMAX treats NaN, unless it has a `nan_mode` that says otherwise."""
    if between(version, until="0.70"):
        return "SKIP"
    return "RESTART" if between(version, until="0.90") else "PROPAGATE"


def zero_to_zero_of(version: str) -> str:
    return "NaN" if ZERO_TO_ZERO.covers(version) else "1"


def _has_float_bias(term: Term) -> bool:
    bias = term.operands[2].numbers()
    return term.form[0] in ALL_FLOATS and (bias is None or bool(bias.any()))


def _can_overflow_without_bias(term: Term) -> bool:
    if term.form[0] not in RANGES:
        return False
    input, weight, bias = term.operands[:3]
    if (numbers := bias.numbers()) is not None and not numbers.any():
        return False
    if not weight.value.has_shape or -1 in weight.value.shape[1:]:
        return True
    input_zp, weight_zp = (term.parameters.get(name, 0) for name in ("input_zp", "weight_zp"))
    known = not (term.node and term.node.unbound())
    peak = _peak(input, input_zp if known else None)
    total = _peak(weight, weight_zp if known else None) * prod(weight.value.shape[1:])
    greatest = RANGES[term.form[0]][1]
    if peak * total > greatest and known and weight.kind == "constant":
        filters = weight.value.array()
        assert filters is not None
        total = max(int(np.abs(one.astype(np.int16) - weight_zp).sum()) for one in filters)
    return peak * total > greatest


def _peak(factor: Term, zero_point: int | None) -> int:
    """The largest distance of an integer from its zero point, which is None if unknown."""
    least, greatest = RANGES[factor.form[0]]
    return (
        greatest - least if zero_point is None else max(greatest - zero_point, zero_point - least)
    )


def _rounds_to_integer(term: Term) -> bool:
    return term.operands[0].form[0] in ALL_FLOATS and term.form[0] not in ALL_FLOATS


def _rounds_its_divisor(term: Term) -> bool:
    if term.form[0] not in ALL_FLOATS or "acc_type" not in term.parameters:
        return False
    kernel = term.parameters.get("kernel")
    return kernel is None or prod(kernel) > 2 ** DTYPES[term.form[0]].precision


_CAN_SHOW: dict[GapCase, Callable[[Term], bool]] = {
    "nan": lambda term: can_rank_nan(term, set()),
    "zero_to_zero": can_meet_zeros,
    "power_domain": can_leave_domain,
    "wide_shift": _may_shift_out,
    "tie": _rounds_to_integer,
    "float_bias": _has_float_bias,
    "large_sum": _can_overflow_without_bias,
    "bf16": lambda term: term.form[0] == "BF16",
    "large_window": _rounds_its_divisor,
}
