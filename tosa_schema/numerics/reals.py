"""The real numbers that a tensor stands for, and how finely each type divides them."""

import numpy as np

from tosa_schema.spec.dtypes import (
    ALL_FLOATS,
    BLOCK,
    DTYPES,
    MXINT8_UNIT,
    RANGES,
    SCALE_TYPE,
    DType,
    dtype_of,
)
from tosa_schema.spec.tensors import Array

_GREATEST_EXPONENT = 127


def bits_of(array: Array) -> Array:
    """The elements as unsigned integers, which tell -0 from 0 and one NaN from another."""
    return array.view(f"u{array.itemsize}")


@np.errstate(invalid="ignore")
def numbers_of(array: Array, dtype: type = np.float64) -> Array:
    """Floats, and block-scaled values times their scales, in `dtype`. Integers stay as they are."""
    if not array.dtype.names:
        return array if array.dtype.kind in "biu" else array.astype(dtype)
    numbers: Array = array["value"].astype(dtype)
    if array["value"].dtype.kind == "i":
        numbers *= MXINT8_UNIT
    numbers *= array["scale"].astype(dtype)
    return numbers


def dequantized(array: Array) -> Array:
    """A block-scaled tensor as FP32. An array of plain numbers stays as it is."""
    return numbers_of(array, np.float32) if array.dtype.names else array


def unit_of(element: str) -> float:
    """The number that a stored 1 stands for."""
    return MXINT8_UNIT if element == "MXINT8" else 1.0


def scaled(values: Array, scales: Array, element: str) -> Array:
    """The numbers that values and a scale for each block stand for. FP64 holds them exactly."""
    factors = scales.astype(np.float64)[..., None] * unit_of(element)
    return np.asarray(_blocks(values.astype(np.float64)) * factors).reshape(values.shape)


def quantized(numbers: Array, element: str) -> tuple[Array, Array]:
    """Values of the type `element`, and for each block the least scale that none overflows."""
    blocks = _blocks(numbers)
    peaks = np.abs(blocks).max(-1).astype(np.float64)
    finite = np.isfinite(peaks)
    fraction, exponent = np.frexp(peaks / rounding_limit(element))
    if element == "FP8E4M3":  # its greatest value is even, so the tie at the limit rounds down
        exponent -= fraction == 0.5
    exponent[peaks == 0] = -_GREATEST_EXPONENT
    exponent = np.clip(exponent, -_GREATEST_EXPONENT, _GREATEST_EXPONENT)
    # The specification leaves the values under a scale of NaN open.
    values = np.where(finite[..., None], np.ldexp(blocks, -exponent[..., None]), 0)
    if element == "MXINT8":
        values = np.clip(np.rint(values / MXINT8_UNIT), -128, 127)
    codes = np.where(finite, exponent + _GREATEST_EXPONENT, 255).astype(np.uint8)
    return values.reshape(numbers.shape).astype(dtype_of(element)), codes.view(dtype_of(SCALE_TYPE))


def _blocks(values: Array) -> Array:
    return values.reshape(*values.shape[:-1], -1, BLOCK)


def ulp(values: Array, dtype: DType) -> Array:
    """The unit in the last place. That of zero, an infinity or NaN is zero."""
    exponent = np.maximum(np.frexp(values)[1] - 1, dtype.min_exponent)
    return np.where(np.isfinite(values) & (values != 0), np.ldexp(dtype.epsilon, exponent), 0.0)


def rounding_limit(type: str) -> float:
    """Half a step above the type's greatest value, where rounding begins to overflow."""
    dtype = DTYPES[type]
    step = 1 if type in RANGES else float(ulp(np.array(dtype.greatest), dtype))
    return (dtype.greatest + step / 2) * unit_of(type)


def may_flush(type: str) -> bool:
    """Whether an implementation may do without a float's subnormal values."""
    return type in ALL_FLOATS and DTYPES[type].bits >= 16


def holds(wide: str, narrow: str) -> bool:
    """Whether each value of one plain type is also one of another, both floats or both integers."""
    a, b = DTYPES[wide], DTYPES[narrow]
    if not ({wide, narrow} <= ALL_FLOATS or {wide, narrow} <= RANGES.keys()):
        return False
    needs = (-b.least, b.greatest, b.precision, -b.min_exponent, b.has_infinity, b.has_nan)
    has = (-a.least, a.greatest, a.precision, -a.min_exponent, a.has_infinity, a.has_nan)
    return all(x >= y for x, y in zip(has, needs, strict=True))
