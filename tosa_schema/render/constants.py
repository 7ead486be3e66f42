"""Stored values as text: a few in full, and many as their range and a checksum."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tosa_schema.codec.arrays import byte_count, unpack
from tosa_schema.ir import Value
from tosa_schema.spec.dtypes import BLOCK, SCALE_TYPE
from tosa_schema.spec.tensors import Array
from tosa_schema.text import counted

MOST_IN_FULL = 8
_MOST_IN_A_SHAPE = 16  # PAD has two for each axis
_PIECE = 1 << 18  # elements read at a time; a multiple of 8, so each piece begins a byte


def number(value: Any) -> str:
    """With the fewest digits that tell it from its neighbours in its type."""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, int | np.integer | np.floating):
        return str(value)
    with np.errstate(over="ignore"):
        single = np.float32(value)
    return str(single if float(single) == float(value) else float(value))


def vector(items: Sequence[Any]) -> str:
    """An attribute's numbers."""
    if len(items) <= _MOST_IN_A_SHAPE:
        return f"[{','.join(map(number, items))}]"
    array = np.array(items)
    checksum = _checksum(array.astype(array.dtype.newbyteorder("<")).tobytes())
    return f"[{counted(len(items), 'value')}, {_range(iter([array]))}, {checksum}]"


def opaque(data: bytes | memoryview) -> str:
    if len(data) <= MOST_IN_FULL:
        return f"[{','.join(f'0x{byte:02x}' for byte in data)}]"
    return f"[{counted(len(data), 'byte')}, {_checksum(data)}]"


def is_small(value: Value) -> bool:
    """Whether all its elements are there, and few enough to be shown."""
    most = _MOST_IN_A_SHAPE if value.type == "SHAPE" else MOST_IN_FULL
    return value.is_whole() and value.size <= most and not value.block_shape


def elements(value: Value) -> str:
    """The elements of a small constant."""
    return ",".join(map(number, unpack(value.data, value.type, value.size, value.version)))


def contents(value: Value, *, with_checksum: bool = True) -> str:
    """What a constant holds, or a variable at first. Padding does not count."""
    if is_small(value):
        return elements(value)
    data, scales = memoryview(value.data), memoryview(value.scale_data)
    if value.is_whole() and value.size:
        data = data[: value.bytes_needed()]
        parts = [_range(_pieces(data, value.type, value.size, value.version))]
        if value.block_shape and (scales := scales[: value.size // BLOCK]):
            parts.append(
                f"scales {_range(_pieces(scales, SCALE_TYPE, len(scales), value.version))}"
            )
    else:
        parts = [counted(len(data), "byte")]
    if with_checksum and data:
        parts.append(_checksum(data, scales))
    return ", ".join(parts)


def _pieces(data: memoryview, type: str, count: int, version: str) -> Iterator[Array]:
    for start in range(0, count, _PIECE):
        rest = data[byte_count(type, start, version) :]
        yield unpack(rest, type, min(_PIECE, count - start), version)


def _range(pieces: Iterator[Array]) -> str:
    ends, has_nan = [], False
    for piece in pieces:
        if piece.dtype.kind not in "biu":
            kind = piece.dtype.type if piece.dtype.type is np.float16 else np.float32
            with np.errstate(all="ignore"):  # signalling NaNs
                wide = piece.astype(np.float32, copy=False)
                numbers = wide[~np.isnan(wide)]
            has_nan |= numbers.size < piece.size
            ends += [kind(numbers.min()), kind(numbers.max())] if numbers.size else []
        else:
            ends += [piece.min(), piece.max()]
    if not ends:
        return "all nan"
    least, greatest = min(ends), max(ends)
    if least == greatest:
        return f"{number(least)} and nan" if has_nan else f"all {number(least)}"
    return f"{number(least)} to {number(greatest)}{' and nan' if has_nan else ''}"


def _checksum(data: bytes | memoryview, scales: bytes | memoryview = b"") -> str:
    """So that a listing changes with any one weight."""
    return f"crc32 {zlib.crc32(scales, zlib.crc32(data)):08x}"
