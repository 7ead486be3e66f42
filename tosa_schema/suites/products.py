"""The rules for REDUCE_PRODUCT, whose partial products may leave the range of their type."""

from typing import NamedTuple

import numpy as np

from tosa_schema.numerics.tolerance import relative_error
from tosa_schema.ops.precision import Precision
from tosa_schema.spec.dtypes import DType
from tosa_schema.spec.tensors import Array
from tosa_schema.spec.versions import between
from tosa_schema.suites.reference import Evaluated

_LAST_WITH_NORMAL_PARTS = "0.80"
"""Until this version the bound holds only while every partial product is a normal number."""


class _Parts(NamedTuple):
    """The magnitudes that a partial product can reach, in some order of the factors."""

    least: Array
    greatest: Array


def _parts(exact: Array, step: Evaluated | None) -> _Parts:
    if step is None or not step.call.operator.reduces:
        return _Parts(np.abs(exact), np.abs(exact))
    sizes, axis = np.abs(step.operands[0]), step.call.params["axis"]
    least, greatest = np.minimum(sizes, 1).prod(axis), np.maximum(sizes, 1).prod(axis)
    return _Parts(least.reshape(exact.shape), greatest.reshape(exact.shape))


def _share(rule: Precision, rounding: Array | float) -> Array:
    return np.asarray(np.power(1 + rounding, float(rule.n)) - 1)


def product_error(rule: Precision, exact: Array, dtype: DType, step: Evaluated | None) -> Array:
    """One rounding for each factor. In `any_order`, each is as coarse as at the least part."""
    if not rule.any_order:
        return relative_error(exact, dtype, _share(rule, dtype.epsilon / 2))
    coarsening = np.maximum(dtype.least_normal / _parts(exact, step).least, 1)
    share = _share(rule, np.minimum(coarsening * dtype.epsilon, 1) / 2)
    return np.where(exact == 0, 0.0, np.abs(exact) * share)


def by_another_order(got: Array, exact: Array, dtype: DType, step: Evaluated | None) -> Array:
    """Where some order of the factors gives this zero, infinity or NaN."""
    parts = _parts(exact, step)
    under, over = parts.least < dtype.least_normal, parts.greatest > dtype.greatest
    is_infinite = got == np.copysign(np.inf, exact)
    return np.asarray(under & (got == 0) | over & is_infinite | under & over & np.isnan(got))


def left_the_range(
    rule: Precision, got: Array, exact: Array, dtype: DType, step: Evaluated | None, version: str
) -> Array:
    """Where a result is allowed since a partial product may have overflowed or underflowed."""
    parts, size = _parts(exact, step), np.abs(exact)
    overflows = parts.greatest * (1 + _share(rule, dtype.epsilon / 2)) > dtype.greatest
    underflows = parts.least < dtype.least_normal
    allowed = underflows & np.isinf(exact)
    if between(version, until=_LAST_WITH_NORMAL_PARTS):
        allowed |= overflows & (size <= dtype.greatest) | underflows & (size >= dtype.least_normal)
    if rule.any_order:
        vanishes = parts.least <= dtype.least_normal * dtype.epsilon / 2
        allowed |= overflows & ((got == np.copysign(np.inf, exact)) | vanishes & np.isnan(got))
    return np.asarray(allowed & ~np.isnan(exact))
