"""A tensor's `data` bytes as a numpy array, and back."""

from functools import cache
from math import lcm
from typing import Any

import numpy as np

from tosa_schema.models.mapping import check_unchanged
from tosa_schema.spec.dtypes import BLOCK, DTYPES, DType, canonical, dtype_of
from tosa_schema.spec.tensors import Array


@cache
def _stored(type: str, version: str) -> tuple[DType, int]:
    """A type's row, and the bits that an element takes in `data`."""
    row = DTYPES[canonical(type)]
    row = DTYPES[row.element or row.name]  # the scales of a block-scaled tensor are kept apart
    return row, row.stored_bits(version)


def byte_count(type: str, count: int, version: str) -> int:
    """The bytes that `count` elements need. Writers may pad, so `data` can be longer."""
    return (count * _stored(type, version)[1] + 7) // 8


def _raw(data: bytes | memoryview, type: str, count: int, version: str) -> Array:
    check_unchanged(data)
    return np.frombuffer(data, np.uint8, byte_count(type, count, version))


def unpack(data: bytes | memoryview, type: str, count: int, version: str) -> Array:
    """The first `count` elements of `data`, flat and possibly read-only.

    The caller has checked the length against `byte_count`.
    """
    raw = _raw(data, type, count, version)
    row, bits = _stored(type, version)
    if row.kind == "bool":
        return raw.astype(np.bool_)
    if row.kind == "float":
        codes = _split(raw, bits)[:count] if bits < 8 else _float_bits(raw, row, bits)
        return codes.view(dtype_of(row.name))
    if bits == 4:
        return (_split(raw, bits)[:count] << 4).view(np.int8) >> 4
    if bits == 48:
        wide = np.zeros((count, 8), np.uint8)
        wide[:, 2:] = raw.reshape(count, 6)
        return np.asarray(wide.view("<i8").ravel() >> 16)
    return raw.view(dtype_of(row.name))


def _split(raw: Array, bits: int) -> Array:
    """A byte for each element of a stream of narrower ones."""
    group = lcm(bits, 8)  # the bits after which elements and bytes begin together again
    rows = np.pad(raw, (0, -raw.size % (group // 8))).reshape(-1, group // 8)
    columns = []
    for start in range(0, group, bits):
        byte, bit = divmod(start, 8)
        column = rows[:, byte] >> bit
        if bit + bits > 8:
            column |= rows[:, byte + 1] << 8 - bit
        columns.append(column & (1 << bits) - 1)
    return np.stack(columns, axis=1).ravel()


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
    if bits < 8 or row.least > 0:  # no parameter has these types
        return tuple(unpack(data, type, count, version).astype(np.float64).tolist())
    raw = _raw(data, type, count, version)
    sign, magnitude = np.divmod(_float_bits(raw, row, bits).astype(np.int32), 1 << row.bits - 1)
    unit = 1 << row.precision - 1
    exponent, fraction = np.divmod(magnitude, unit)
    power = np.maximum(exponent, 1) + row.min_exponent - row.precision
    numbers = np.ldexp((fraction + unit * (exponent > 0)).astype(np.float64), power)
    beyond = np.where(row.has_infinity & (fraction == 0), np.inf, np.nan)
    return tuple(np.copysign(np.where(numbers > row.greatest, beyond, numbers), -sign).tolist())


def pack(array: Array, type: str, version: str) -> bytes:
    """The `data` for an array whose values the type can hold."""
    row, bits = _stored(type, version)
    flat = np.ascontiguousarray(array, dtype_of(row.name)).ravel()
    if bits < 8:
        stream = np.unpackbits(flat.view(np.uint8)[:, None], 1, bits, "little")
        return np.packbits(stream, bitorder="little").tobytes()
    if bits == 48:
        return flat.view(np.uint8).reshape(-1, 8)[:, :6].tobytes()
    if bits > row.bits:
        return bytes(flat.view(f"<u{row.bits // 8}").astype(f"<u{bits // 8}") << bits - row.bits)
    return _bytes_of(flat)


def _bytes_of(flat: Array) -> bytes:
    """An array that views the whole of a `bytes` object needs no copy."""
    base: object = flat
    while isinstance(base, np.ndarray):
        base = base.base
    return base if type(base) is bytes and len(base) == flat.nbytes else flat.tobytes()


def with_scales(values: Array, scales: Array, type: str) -> Array:
    """A block-scaled tensor, from its values and a scale for each block of them."""
    array = np.empty(values.shape, dtype_of(type))
    array["value"] = values
    array["scale"] = scales.ravel().repeat(BLOCK).reshape(values.shape)
    return array


def block_scales(array: Array) -> Array:
    """The scales of a block-scaled tensor, one for each block."""
    return array["scale"][..., ::BLOCK]
