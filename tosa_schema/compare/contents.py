"""What a constant holds, whichever version stored it. Data is read in place, a piece at a time."""

import hashlib
from collections.abc import Iterable, Iterator

import numpy as np

from tosa_schema.codec.arrays import byte_count, unpack
from tosa_schema.ir import Value
from tosa_schema.spec.dtypes import DTYPES
from tosa_schema.spec.tensors import Array
from tosa_schema.text import listed

_PIECE = 1 << 14  # elements; a multiple of 8, so that packed types split between bytes


def is_whole(value: Value) -> bool:
    """Whether `data` holds all elements. In a faulty graph it need not."""
    needed = value.bytes_needed()
    return needed is not None and needed <= len(value.data)


def digest(value: Value) -> bytes:
    """Equal for constants of one type and size just if their elements have the same bits."""
    if not is_whole(value):
        return b"?" + hashlib.sha256(value.data).digest()
    dtype = DTYPES[value.type]
    as_in_memory = dtype.bits in (8, 16, 32, 64) and dtype.kind != "bool"
    if as_in_memory and dtype.stored_bits(value.version) == dtype.bits:
        return hashlib.sha256(memoryview(value.data)[: value.bytes_needed()]).digest()
    hasher = hashlib.sha256()
    for piece in _pieces(value):
        hasher.update(piece.tobytes())
    return hasher.digest()


def _pieces(value: Value) -> Iterator[Array]:
    for start in range(0, value.size, _PIECE):
        count = min(_PIECE, value.size - start)
        begin, end = (byte_count(value.type, n, value.version) for n in (start, start + count))
        yield unpack(bytes(value.data[begin:end]), value.type, count, value.version)


def bits_of(array: Array) -> Array:
    """The elements as unsigned integers, which tell -0 from 0 and one NaN from another."""
    return array.view(f"u{array.itemsize}")


def describe_change(first: Value, second: Value) -> str:
    """How two constants of one type and shape differ, as words that follow their name."""
    if not (is_whole(first) and is_whole(second)):
        return f"has other data: {len(first.data):,} bytes, now {len(second.data):,}"
    pairs = zip(_pieces(first), _pieces(second), strict=True)
    return describe_elements(pairs, first.shape)


def describe_elements(pairs: Iterable[tuple[Array, Array]], shape: tuple[int, ...]) -> str:
    """The same for flat pieces of two arrays: how many elements differ, the first, the gap."""
    seen, count, gap, earliest = 0, 0, 0.0, ""
    for these, those in pairs:
        places = np.flatnonzero(bits_of(these) != bits_of(those))
        if places.size:
            with np.errstate(all="ignore"):
                old, new = (array[places].astype(np.float64) for array in (these, those))
                gap = float(np.fmax.reduce(np.abs(old - new), initial=gap))
            if not count:
                at = places[0]
                index = listed([int(i) for i in np.unravel_index(seen + at, shape or (1,))])
                earliest = f"is {these[at]!s}, now {those[at]!s}"
        seen, count = seen + these.size, count + places.size
    if seen == 1:
        return earliest
    largest = (
        f", and the largest gap is {gap:.{7 if gap % 1 else 15}g}" if count > 1 and gap else ""
    )
    return f"differs in {count:,} of {seen:,} elements: {index} {earliest}{largest}"
