"""The errors that a float result may have, and whether a result stays within them.

The specification bounds the error of one operator. The bound for a few in a row is ours.
"""

import numpy as np

from tosa_schema.numerics.reals import bits_of, may_flush
from tosa_schema.spec.dtypes import DTYPES, RANGES, SCALE_TYPE, DType
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.text import listed

_ORDER_OF_SUMS = 2.0**-20  # 16 roundings of FP32, in which the executor adds up


def relative_error(values: Array, dtype: DType, share: Array | float) -> Array:
    """A share of each magnitude. Subnormal values are no finer than the least normal one."""
    return np.asarray(np.maximum(np.abs(values), dtype.least_normal) * share)


def absolute_error(
    dtype: DType, magnitude: Array, factor: Array | float, least: Array | float, divisor: float = 1
) -> Array:
    """The specification's `calcAbsErrorBound`."""
    # The unit comes first, or a bound near the top of FP64 would overflow and allow anything.
    unit = 2 ** ((1 - dtype.precision) / divisor)
    error = np.maximum(relative_error(magnitude, dtype, unit) * factor, least * unit)
    return np.where(np.isfinite(factor) | (magnitude != 0), error, 0.0)


@np.errstate(all="ignore")
def within_roundings(
    got: Array, want: Array, dtype: DType, roundings: int, terms: Array | None
) -> Array:
    """Where so many roundings explain the gap. For a sum, `terms` is its result if none cancel."""
    # An overflow is one step past the greatest value.
    a, b = (x.ravel().astype(np.float64).clip(dtype.least, dtype.greatest) for x in (got, want))
    allowed = relative_error(b, dtype, roundings * dtype.epsilon / 2)
    if terms is None:
        return np.asarray((np.abs(a - b) <= allowed) & (np.signbit(a) == np.signbit(b)))
    terms = np.abs(terms.ravel().astype(np.float64))
    return np.asarray((np.abs(a - b) <= allowed + _ORDER_OF_SUMS * terms) | np.isinf(terms))


def in_range(got: Array, exact: Array, least: Array, greatest: Array, dtype: DType) -> Array:
    """The specification's `tosa_reference_check_fp_bnd`, given the range of each magnitude."""
    value = np.where(exact < 0, -got, got)
    if dtype.has_nan:
        least = np.where(np.abs(least) > dtype.greatest, least * np.inf, least)
        greatest = np.where(greatest > dtype.greatest, np.inf, greatest)
    else:  # it saturates
        least = np.minimum(least, np.where(exact < 0, -dtype.least, dtype.greatest))
    right = (least <= value) & (value <= greatest)
    if may_flush(dtype.name):
        right |= (value == 0) & (least < dtype.least_normal)
    if not dtype.has_infinity:
        right |= np.isnan(value) & np.isinf(greatest)
    return np.where(np.isnan(exact), np.isnan(got), right)


def unequal(got: Array, want: Array) -> Array:
    """Where the bits differ, though one NaN is as good as another."""
    got, want = got.ravel(), want.ravel()
    with np.errstate(invalid="ignore"):
        wrong: Array = (bits_of(got) != bits_of(want)) & ((got == got) | (want == want))
    return wrong


def difference(got: Array, want: Array, type: str, allowed: Array | None = None) -> str | None:
    """How two arrays of a TOSA type differ, or None if they agree. Floats may be `allowed` a gap.

    Signed and unsigned integers of one width are compared by their bits, as 1.0 stores both
    alike. NaN matches only NaN, and an infinity only itself.
    """
    got, want = np.asarray(got), np.asarray(want)
    if got.shape != want.shape and not (got.size == want.size == 1):
        return f"the shape is {listed(got.shape)}, expected {listed(want.shape)}"
    if want.dtype.names:  # block-scaled: under a scale of NaN, any value is right
        defined = ~np.isnan(want["scale"].astype(np.float64))
        if found := difference(got["scale"], want["scale"], SCALE_TYPE):
            return f"in the scales, {found}"
        values = np.where(defined, got["value"], want["value"])
        return difference(values, want["value"], DTYPES[type].element or type)
    a, b = got.ravel(), want.ravel()
    if type in RANGES:
        if {a.dtype.kind, b.dtype.kind} == {"i", "u"} and a.itemsize == b.itemsize:
            a = a.view(b.dtype)
        wrong = a != b
    else:
        with np.errstate(all="ignore"):
            a, b = a.astype(np.float64), b.astype(np.float64)
            wrong = ~((a == b) | (np.isnan(a) & np.isnan(b)))
            if allowed is not None:
                wrong &= ~(np.abs(a - b) <= allowed.ravel())
    if not wrong.any():
        return None
    at = int(wrong.argmax())
    within = f" within {allowed.flat[at]:.3g}" if allowed is not None and allowed.flat[at] else ""
    return first_difference(wrong.reshape(want.shape), a, b) + within


def first_difference(wrong: Array, got: Array, want: Array) -> str:
    """Counts the elements that are `wrong`, and shows the first."""
    at = int(wrong.argmax())
    index = index_of(at, wrong.shape) if wrong.ndim else "it"
    counts = f"{int(wrong.sum()):,} of {wrong.size:,} values differ"
    return f"{counts}: {index} is {got.flat[at]}, expected {want.flat[at]}"


def index_of(position: int, shape: Shape) -> str:
    """A flat position as a message shows it."""
    return listed([int(i) for i in np.unravel_index(position, shape or (1,))])
