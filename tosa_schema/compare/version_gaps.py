"""Where two versions define one operator differently, so that equal keys prove nothing."""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

import numpy as np

from tosa_schema.compare.powers import can_leave_domain
from tosa_schema.compare.terms import Term
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES
from tosa_schema.spec.tensors import Array
from tosa_schema.spec.versions import NEWEST, OLDEST, between


class Gap(NamedTuple):
    """The versions from `since` to `until` treat some inputs in a way of their own."""

    ops: tuple[str, ...]
    left_out: str
    """What the comparison does not cover. It follows the operator's name."""
    can_show: Callable[[Term], bool]
    """False if types or constants rule those inputs out."""
    since: str = OLDEST
    until: str = NEWEST
    undefined: bool = False
    """Whether the way is to leave the result open. That matters only in the second graph."""


def _constant(term: Term) -> Array | None:
    """The numbers of a constant that is small enough to look at."""
    array = term.value.array() if term.kind == "constant" and term.value.size <= 2**16 else None
    with np.errstate(invalid="ignore"):
        return None if array is None else array.astype(np.float64)


def _may_shift_out(term: Term) -> bool:
    width, amounts = DTYPES[term.form[0]].bits, _constant(term.operands[1])
    return width < 32 and (amounts is None or bool((amounts >= width).any()))


def _may_meet_nan(term: Term) -> bool:
    source = term.operands[0]
    if source.form[0] not in ALL_FLOATS:
        return False
    numbers = _constant(source)
    return numbers is None or bool(np.isnan(numbers).any())


def _has_float_bias(term: Term) -> bool:
    bias = _constant(term.operands[2])
    return term.form[0] in ALL_FLOATS and (bias is None or bool(bias.any()))


def _rounds_to_integer(term: Term) -> bool:
    return term.operands[0].form[0] in ALL_FLOATS and term.form[0] not in ALL_FLOATS


def _rounds_its_divisor(term: Term) -> bool:
    if term.form[0] not in ALL_FLOATS or "acc_type" not in term.parameters:
        return False
    kernel = term.parameters.get("kernel")
    return kernel is None or prod(kernel) > 2 ** DTYPES[term.form[0]].precision


_NAN = "on NaN, which the two versions rank differently"
GAPS = (
    Gap(
        ("POW",),
        "with a negative base, NaN, infinity or 0 to a power of 0 or less, undefined from 1.0",
        can_leave_domain,
        since="1.0",
        undefined=True,
    ),
    Gap(
        ("LOGICAL_LEFT_SHIFT", "LOGICAL_RIGHT_SHIFT"),
        "by the width of the type or more, undefined from 1.0",
        _may_shift_out,
        since="1.0",
        undefined=True,
    ),
    Gap(("ARGMAX",), _NAN, _may_meet_nan, until="0.70"),
    Gap(("ARGMAX",), _NAN, _may_meet_nan, since="0.80", until="0.90"),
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


def gaps_between(first: str, second: str) -> dict[str, Gap]:
    """By operator, the gaps that lie between a graph of version `first` and one of `second`."""
    found = {}
    for gap in GAPS:
        here, there = (between(version, gap.since, gap.until) for version in (first, second))
        if here != there and (there or not gap.undefined):
            found.update(dict.fromkeys(gap.ops, gap))
    return found
