"""A tensor's `data` bytes as a numpy array, and back."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tosa_schema.spec.dtypes import DTYPES, canonical, dtype_of


@cache
def _bits(type: str, version: str) -> int:
    return DTYPES[canonical(type)].stored_bits(version)


def byte_count(type: str, count: int, version: str) -> int:
    """The bytes that `count` elements need. Writers may pad, so `data` can be longer."""
    return (count * _bits(type, version) + 7) // 8


def unpack(data: bytes, type: str, count: int, version: str) -> NDArray[Any]:
    """The first `count` elements of `data`, flat and possibly read-only.

    The caller has checked the length against `byte_count`.
    """
    raw = np.frombuffer(data, np.uint8, byte_count(type, count, version))
    bits = _bits(type, version)
    if type == "BOOL":
        return raw.astype(np.bool_)
    if bits == 4:
        return np.stack([raw << 4, raw], axis=1).view(np.int8).ravel()[:count] >> 4
    if bits == 48:
        wide = np.zeros((count, 8), np.uint8)
        wide[:, 2:] = raw.reshape(count, 6)
        return np.asarray(wide.view("<i8").ravel() >> 16)
    if type == "BF16" and bits == 32:
        return np.ascontiguousarray(raw.view("<u2")[1::2]).view(dtype_of(type))
    return raw.view(dtype_of(type))


def unpack_numbers(data: bytes, type: str, count: int, version: str) -> tuple[Any, ...]:
    """The same elements as Python numbers, without the second that `ml_dtypes` takes to import."""
    if DTYPES[canonical(type)].in_numpy:
        return tuple(unpack(data, type, count, version).tolist())
    raw = np.frombuffer(data, np.uint8, byte_count(type, count, version))
    if type == "BF16":  # the upper half of an FP32
        halves = raw.view("<u2")[1::2] if _bits(type, version) == 32 else raw.view("<u2")
        return tuple((halves.astype("<u4") << 16).view("<f4").tolist())
    wide = raw.astype("<u2")
    if type == "FP8E5M2":  # the upper half of an FP16
        return tuple((wide << 8).view("<f2").tolist())
    # E4M3 is an FP16 with one bit less of exponent, a bias lower by 8, and one NaN per sign.
    numbers = ((wide & 0x80) << 8 | (wide & 0x7F) << 7).view("<f2") * 256
    return tuple(np.where(wide & 0x7F == 0x7F, np.nan, numbers).tolist())


def pack(array: NDArray[Any], type: str, version: str) -> bytes:
    """The `data` for an array whose values the type can hold."""
    flat = np.ascontiguousarray(array, dtype_of(type)).ravel()
    bits = _bits(type, version)
    if bits == 4:
        nibbles = np.pad(flat.view(np.uint8) & 0xF, (0, flat.size % 2))
        return bytes(nibbles[::2] | nibbles[1::2] << 4)
    if bits == 48:
        return flat.view(np.uint8).reshape(-1, 8)[:, :6].tobytes()
    if type == "BF16" and bits == 32:
        return bytes(flat.view("<u2").astype("<u4") << 16)
    return flat.tobytes()
