"""The arithmetic of block scaling: 32 neighbours in the last axis share a power of two."""

from math import frexp

import numpy as np

from tosa_schema.spec.dtypes import BLOCK, DTYPES, SCALE_TYPE, dtype_of
from tosa_schema.spec.tensors import Array

_MXINT8_BITS = 6  # after the binary point
_GREATEST_EXPONENT = 127


def _blocks(values: Array) -> Array:
    return values.reshape(*values.shape[:-1], -1, BLOCK)


def _numbers(values: Array, element: str, dtype: type) -> Array:
    numbers: Array = values.astype(dtype)
    if element == "MXINT8":
        numbers /= 2**_MXINT8_BITS
    return numbers


def scaled(values: Array, scales: Array, element: str) -> Array:
    """The numbers that values and a scale for each block stand for. FP64 holds them exactly."""
    blocks = _blocks(_numbers(values, element, np.float64))
    return np.asarray(blocks * scales.astype(np.float64)[..., None]).reshape(values.shape)


def dequantized(array: Array, type: str) -> Array:
    """A block-scaled tensor as FP32. An array of plain numbers stays as it is."""
    if (element := DTYPES[type].element) is None or array.dtype.names is None:
        return array
    numbers = _numbers(array["value"], element, np.float32)
    numbers *= array["scale"].astype(np.float32)
    return numbers


def rounding_limit(element: str) -> float:
    """Half a step above the type's greatest value, where rounding begins to overflow."""
    dtype = DTYPES[element]
    if element == "MXINT8":
        return (dtype.greatest + 0.5) / 2.0**_MXINT8_BITS
    return dtype.greatest + 2.0 ** (frexp(dtype.greatest)[1] - dtype.precision - 1)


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
        values = np.clip(np.rint(np.ldexp(values, _MXINT8_BITS)), -128, 127)
    codes = np.where(finite, exponent + _GREATEST_EXPONENT, 255).astype(np.uint8)
    return values.reshape(numbers.shape).astype(dtype_of(element)), codes.view(dtype_of(SCALE_TYPE))
