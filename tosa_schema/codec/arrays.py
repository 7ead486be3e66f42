"""A tensor's `data` bytes as a numpy array, and back."""

from functools import cache
from typing import Any

import numpy as np

from tosa_schema.spec.dtypes import DTYPES, DType, canonical, dtype_of
from tosa_schema.spec.tensors import Array


@cache
def _stored(type: str, version: str) -> tuple[DType, int]:
    """A type's row, and the bits that an element takes in `data`."""
    row = DTYPES[canonical(type)]
    return row, row.stored_bits(version)


def byte_count(type: str, count: int, version: str) -> int:
    """The bytes that `count` elements need. Writers may pad, so `data` can be longer."""
    return (count * _stored(type, version)[1] + 7) // 8


def unpack(data: bytes | memoryview, type: str, count: int, version: str) -> Array:
    """The first `count` elements of `data`, flat and possibly read-only.

    The caller has checked the length against `byte_count`.
    """
    raw = np.frombuffer(data, np.uint8, byte_count(type, count, version))
    row, bits = _stored(type, version)
    if row.kind == "bool":
        return raw.astype(np.bool_)
    if row.kind == "float":
        return _float_bits(raw, row, bits).view(dtype_of(type))
    if bits == 4:
        return np.stack([raw << 4, raw], axis=1).view(np.int8).ravel()[:count] >> 4
    if bits == 48:
        wide = np.zeros((count, 8), np.uint8)
        wide[:, 2:] = raw.reshape(count, 6)
        return np.asarray(wide.view("<i8").ravel() >> 16)
    return raw.view(dtype_of(type))


def _float_bits(raw: Array, row: DType, bits: int) -> Array:
    """Floats as unsigned integers. One that is stored wider than it is fills the upper bits."""
    step = bits // row.bits
    return np.ascontiguousarray(raw.view(f"<u{row.bits // 8}")[step - 1 :: step])


def unpack_numbers(
    data: bytes | memoryview, type: str, count: int, version: str
) -> tuple[Any, ...]:
    """The same elements as Python numbers, without the second that `ml_dtypes` takes to import."""
    row, bits = _stored(type, version)
    if row.in_numpy:
        return tuple(unpack(data, type, count, version).tolist())
    raw = np.frombuffer(data, np.uint8, byte_count(type, count, version))
    sign, magnitude = np.divmod(_float_bits(raw, row, bits).astype(np.int32), 1 << row.bits - 1)
    unit = 1 << row.precision - 1
    exponent, fraction = np.divmod(magnitude, unit)
    power = np.maximum(exponent, 1) + row.min_exponent - row.precision
    numbers = np.ldexp((fraction + unit * (exponent > 0)).astype(np.float64), power)
    beyond = np.where(row.has_infinity & (fraction == 0), np.inf, np.nan)
    return tuple(np.copysign(np.where(numbers > row.greatest, beyond, numbers), -sign).tolist())


def pack(array: Array, type: str, version: str) -> bytes:
    """The `data` for an array whose values the type can hold."""
    flat = np.ascontiguousarray(array, dtype_of(type)).ravel()
    row, bits = _stored(type, version)
    if bits == 4:
        nibbles = np.pad(flat.view(np.uint8) & 0xF, (0, flat.size % 2))
        return bytes(nibbles[::2] | nibbles[1::2] << 4)
    if bits == 48:
        return flat.view(np.uint8).reshape(-1, 8)[:, :6].tobytes()
    if bits > row.bits:
        return bytes(flat.view(f"<u{row.bits // 8}").astype(f"<u{bits // 8}") << bits - row.bits)
    return flat.tobytes()
