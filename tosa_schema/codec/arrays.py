"""A tensor's `data` bytes as a numpy array, and back."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

_NUMPY_TYPES = {
    "BOOL": "bool",
    "INT4": "int8",
    "INT8": "int8",
    "UINT8": "uint8",
    "INT16": "int16",
    "UINT16": "uint16",
    "INT32": "int32",
    "INT48": "int64",
    "SHAPE": "int64",
    "FLOAT": "float32",
    "FP32": "float32",
    "FP16": "float16",
}
_ML_TYPES = {"BF16": "bfloat16", "FP8E4M3": "float8_e4m3fn", "FP8E5M2": "float8_e5m2"}
_BITS = {
    "INT4": 4,
    **dict.fromkeys(("BOOL", "INT8", "UINT8", "FP8E4M3", "FP8E5M2"), 8),
    **dict.fromkeys(("INT16", "UINT16", "FP16", "BF16"), 16),
    **dict.fromkeys(("INT32", "FLOAT", "FP32"), 32),
    "INT48": 48,
    "SHAPE": 64,
}
_EARLIER_BITS = {
    ("SHAPE", "0.80"): 48,
    **{("BF16", version): 32 for version in ("0.41", "0.50", "0.60", "0.70", "0.80", "0.90")},
}


@cache
def dtype_of(type: str) -> np.dtype[Any]:
    """The native dtype of any TOSA type but UNKNOWN."""
    if type in _NUMPY_TYPES:
        return np.dtype(_NUMPY_TYPES[type])
    import ml_dtypes  # slow to import, and most graphs do without

    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, _ML_TYPES[type]))
    return dtype


def _bits(type: str, version: str) -> int:
    return _EARLIER_BITS.get((type, version)) or _BITS[type]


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
    if type not in _ML_TYPES:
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
