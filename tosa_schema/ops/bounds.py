"""All results that the specification allows an operator on constants, for folding them.

A float that is rounded may have several. It can still lead to one integer, as in quantizing.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from tosa_schema.errors import UnpredictableError
from tosa_schema.numerics.reals import may_flush, numbers_of, ulp
from tosa_schema.ops.call import Call
from tosa_schema.ops.evaluate import evaluate
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, dtype_of
from tosa_schema.spec.tensors import Array
from tosa_schema.spec.versions import between

_BYTES_PER_FLOAT = 96  # a dozen temporaries in FP64


class Bounds(NamedTuple):
    """For each element, the least and the greatest value. Those that differ have one sign."""

    low: Array
    high: Array

    @staticmethod
    def of(array: Array) -> "Bounds":
        return Bounds(array, array)

    @property
    def only(self) -> Array | None:
        """The elements, if there is no choice."""
        return self.low if self.low is self.high else None


def bytes_to_bound(call: Call) -> int:
    values = (*call.node.inputs, *call.node.outputs)
    has_floats = not call.operator.moves_data and any(v.type in ALL_FLOATS for v in values)
    each = _BYTES_PER_FLOAT if has_floats else 16
    return call.operator.scratch(call) + each * max(value.size for value in values)


def result_bounds(call: Call, operands: Sequence[Bounds]) -> Bounds | None:
    """The bounds of a call's one output, from those of its data inputs.

    None if it is unpredictable, meets NaN or a number that may be flushed to zero, is an integer
    with a choice, or has an error that is not given in units in the last place.
    """
    if call.unbound or call.parameters.get("rounding_mode") == "INEXACT_ROUND":
        return None
    try:
        with np.errstate(all="ignore"):
            ends = _moved(call, operands) if call.operator.moves_data else _computed(call, operands)
    except UnpredictableError:
        return None
    if ends is None:
        return None
    low, high = (np.broadcast_to(x, call.node.outputs[0].shape) for x in ends)
    return Bounds.of(low) if ends.only is not None or (low == high).all() else Bounds(low, high)


def _moved(call: Call, operands: Sequence[Bounds]) -> Bounds:
    low = evaluate(call, [x.low for x in operands])[0]
    if all(x.only is not None for x in operands):
        return Bounds.of(low)
    return Bounds(low, evaluate(call, [x.high for x in operands])[0])


def _computed(call: Call, operands: Sequence[Bounds]) -> Bounds | None:
    types, type = [value.type for value in call.node.inputs], call.node.outputs[0].type
    error = _allowed_error(call) if type in ALL_FLOATS else 0
    if error is None or not all(map(_is_ordinary, operands, types)):
        return None
    if not _has_extremes_at_ends(call, operands):
        return None
    choices = [[numbers_of(end) for end in (x if x.only is None else x[:1])] for x in operands]
    results = [_result(call, corner) for corner in product(*choices)]
    if type not in ALL_FLOATS:
        is_free = _may_break_ties(call) and any((x % 1 == 0.5).any() for x in choices[0])
        agree = all(np.array_equal(results[0], other) for other in results[1:])
        return Bounds.of(results[0].astype(dtype_of(type))) if agree and not is_free else None
    exact = Bounds(reduce(np.minimum, results), reduce(np.maximum, results))
    if not _is_ordinary(exact, type):
        return None
    rounded = _rounded(exact, error, type, keeps=error <= 0.5 or call.operator.is_cast)
    return rounded if rounded and _is_ordinary(rounded, type) else None


def _has_extremes_at_ends(call: Call, operands: Sequence[Bounds]) -> bool:
    """Whether the operands' least and greatest values give the result's."""
    if all(x.only is not None for x in operands):
        return True
    is_finite = all(np.isfinite(x.low).all() for x in operands)  # and so no NaN lies between
    return call.operator.monotone and is_finite


def _result(call: Call, operands: Sequence[Array]) -> Array:
    """A float is not yet rounded to its type."""
    if call.operator.is_cast and call.node.outputs[0].type in ALL_FLOATS:
        source = operands[0]
        if call.parameters.get("input_unsigned"):
            source = source.view(f"u{source.itemsize}")
        return source.astype(np.float64)
    return evaluate(call, operands)[0]


def _is_ordinary(bounds: Bounds, type: str) -> bool:
    """Whether they hold no NaN and no number that may be flushed, and a choice includes no zero."""
    if type not in ALL_FLOATS:
        return True
    low, high = map(numbers_of, bounds)
    least = DTYPES[type].least_normal if may_flush(type) else np.finfo(np.float64).tiny
    return bool(((low >= least) | (high <= -least) | ((low == 0) & (high == 0))).all())


def _may_break_ties(call: Call) -> bool:
    return any(
        gap.case == "tie" and gap.covers(call.node.version) for gap in call.operator.freedoms
    )


def _allowed_error(call: Call) -> float | None:
    """In units in the last place."""
    operator = call.operator
    if operator.exact:
        return 0
    rules = [
        rule for since, rule in operator.precision.items() if between(call.node.version, since)
    ]
    if not (rules and operator.monotone):
        return None
    rule = rules[-1](call) if callable(rules[-1]) else rules[-1]
    return max(rule.ulp, rule.ulp_lower) if rule.mode == "ULP" else None


def _rounded(exact: Bounds, error: float, type: str, *, keeps: bool) -> Bounds | None:
    """The floats within the error. With `keeps`, a number that the type has is not changed."""
    dtype, size = DTYPES[type], np.maximum(np.abs(exact.low), np.abs(exact.high))
    is_held = (exact.low == exact.high) & (
        numbers_of(exact.low.astype(dtype_of(type))) == exact.low
    )
    margin = np.where(is_held & keeps, 0, error * ulp(size, dtype))
    if not ((size + margin <= dtype.greatest) | (is_held & np.isinf(size))).all():
        return None

    def inwards(bound: Array, to_whole: np.ufunc) -> Array:
        step = ulp(bound, dtype)
        moved = np.where(step > 0, to_whole(bound / step) * step, bound)
        return moved.astype(dtype_of(type))

    low = np.where(margin > 0, exact.low - margin, exact.low)  # adding 0 would lose the sign of -0
    high = np.where(margin > 0, exact.high + margin, exact.high)
    return Bounds(inwards(low, np.ceil), inwards(high, np.floor))
