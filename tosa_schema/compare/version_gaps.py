"""Where two versions define one operator differently, so that equal keys prove nothing."""

from collections.abc import Callable, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from tosa_schema.compare.powers import can_leave_domain, can_meet_zeros
from tosa_schema.compare.terms import Term, operator_names
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, FLOATS, RANGES
from tosa_schema.spec.tensors import Array
from tosa_schema.spec.versions import NEWEST, OLDEST, between

SHIFTS = ("LOGICAL_LEFT_SHIFT", "LOGICAL_RIGHT_SHIFT")
SEARCHES = ("ARGMAX", "ARGMIN")
# These give NaN only where an operand has one.
_MAKE_NO_NAN = operator_names(
    """ABS CAST CONCAT GATHER IDENTITY MAXIMUM MINIMUM NEGATE REDUCE_MAX REDUCE_MIN RESHAPE REVERSE
    SELECT SLICE TILE TRANSPOSE"""
)


class Gap(NamedTuple):
    """The versions from `since` to `until` treat some inputs in a way of their own."""

    ops: tuple[str, ...]
    inputs: str
    """Which those are. It follows the operator's name."""
    can_show: Callable[[Term], bool]
    """False if types or constants rule those inputs out."""
    since: str = OLDEST
    until: str = NEWEST
    undefined: bool = False
    """Whether the way is to leave the result open. That matters only in the second graph."""
    last: str = NEWEST
    """Later versions leave these inputs open, which is a gap of its own."""

    def covers(self, version: str) -> bool:
        return between(version, self.since, self.until)

    def lies_between(self, first: str, second: str) -> bool:
        if not all(between(version, until=self.last) for version in (first, second)):
            return False
        there = self.covers(second)
        return self.covers(first) != there and (there or not self.undefined)

    def separates(self, these: Sequence[Term], b: Term, versions: tuple[str, str]) -> bool:
        """Whether `b` can fail to do the work of `these`, its counterparts in the first graph."""
        if b.op not in self.ops or b.inner:
            return False
        these = [a for a in these if a.op in self.ops]
        plain = [a for a in these if not a.inner]
        if self.lies_between(*versions):
            differs = self.undefined or bool(plain)
        else:  # a form is defined for more than the plain operator, in the same version too
            in_place = len(plain) == len(these) or any(a.block.name == b.block.name for a in plain)
            differs = self.undefined and self.covers(versions[1]) and not in_place
        return differs and self.can_show(b)


def constant_numbers(term: Term) -> Array | None:
    """The numbers of a constant, unless it is block-scaled."""
    array = term.value.array() if term.kind == "constant" and not term.value.block_shape else None
    with np.errstate(invalid="ignore"):
        return None if array is None else array.astype(np.float64)


def _may_shift_out(term: Term) -> bool:
    width, amounts = DTYPES[term.form[0]].bits, constant_numbers(term.operands[1])
    return width < 32 and (amounts is None or bool((amounts >= width).any()))


def can_hold_nan(term: Term, clean: set[Term]) -> bool:
    """False if types and constants rule it out. `clean` keeps such terms for the next call."""
    pending, seen = [term], {term}
    for source in pending:
        if source in clean or source.form[0] in RANGES:
            continue
        if source.kind == "constant":
            if (numbers := constant_numbers(source)) is None or np.isnan(numbers).any():
                return True
        elif source.op not in _MAKE_NO_NAN or source.form[0] not in FLOATS:  # FP8 can overflow
            return True
        pending += [operand for operand in source.operands if operand not in seen]
        seen.update(source.operands)
    clean.update(seen)
    return False


def _can_rank_nan(term: Term) -> bool:
    return can_rank_nan(term, set())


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
    bias = constant_numbers(term.operands[2])
    return term.form[0] in ALL_FLOATS and (bias is None or bool(bias.any()))


def _rounds_to_integer(term: Term) -> bool:
    return term.operands[0].form[0] in ALL_FLOATS and term.form[0] not in ALL_FLOATS


def _rounds_its_divisor(term: Term) -> bool:
    if term.form[0] not in ALL_FLOATS or "acc_type" not in term.parameters:
        return False
    kernel = term.parameters.get("kernel")
    return kernel is None or prod(kernel) > 2 ** DTYPES[term.form[0]].precision


_NAN = "on NaN, which the two versions rank differently"
ZERO_TO_ZERO = Gap(
    ("POW",),
    "with 0 to the power 0, which is NaN up to 0.80 and 1 in 0.90",
    can_meet_zeros,
    until="0.80",
    last="0.90",
)
GAPS = (
    ZERO_TO_ZERO,
    Gap(
        ("POW",),
        "with a negative base, NaN, infinity or 0 to a power of 0 or less, undefined from 1.0",
        can_leave_domain,
        since="1.0",
        undefined=True,
    ),
    Gap(
        SHIFTS,
        "by the width of the type or more, undefined from 1.0",
        _may_shift_out,
        since="1.0",
        undefined=True,
    ),
    Gap(SEARCHES, _NAN, _can_rank_nan, until="0.70"),
    Gap(SEARCHES, _NAN, _can_rank_nan, since="0.80", until="0.90"),
)
"""Where one version fixes a value, and another fixes another or none."""

FREEDOMS = (
    Gap(
        ("CAST",),
        "of a float halfway between two integers, which may go either way up to 0.50",
        _rounds_to_integer,
        until="0.50",
        undefined=True,
    ),
    Gap(
        ("TRANSPOSE_CONV2D",),
        "in its rounding, as the bias is added first up to 0.90 and last from 1.0",
        _has_float_bias,
        until="0.90",
    ),
    Gap(
        ("REDUCE_SUM",),
        "in its rounding, as BF16 is summed in FP32 only from 0.90",
        lambda term: term.form[0] == "BF16",
        until="0.80",
    ),
    Gap(
        ("AVG_POOL2D",),
        "in its rounding, as the divisor has the accumulator's type only from 1.1",
        _rounds_its_divisor,
        until="1.0",
    ),
)
"""Where one version leaves an implementation more room. These void no proof."""
