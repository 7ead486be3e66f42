"""What a constant holds, whichever version stored it. Data is read in place, a piece at a time."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from tosa_schema.codec.arrays import byte_count, unpack
from tosa_schema.ir import Value
from tosa_schema.numerics.reals import bits_of
from tosa_schema.numerics.tolerance import index_of
from tosa_schema.spec.dtypes import BLOCK, DTYPES, SCALE_TYPE
from tosa_schema.spec.tensors import Array

_PIECE = 1 << 14  # elements; a multiple of 8, so that packed types split between bytes


def digest(value: Value) -> bytes:
    """A hash of the elements' bits, to compare constants of one type and size."""
    scales = _scales(value)
    return _digest(value) if scales is None else _digest(value) + _digest(scales)


class Digests:
    """`digest`, worked out once for the data that a migrated graph shares with its source.

    Hashing is most of the time of a proof on large weights.
    """

    def __init__(self) -> None:
        self._known: dict[tuple[object, ...], tuple[Value, bytes]] = {}
        """The value keeps its data alive, so that no other data gets its `id`."""

    def __call__(self, value: Value) -> bytes:
        if value.scale_data or not _is_stored_as_in_memory(value.type, value.version):
            return digest(value)
        key = id(value.data), value.type, value.bytes_needed()
        if key not in self._known:
            self._known[key] = value, digest(value)
        return self._known[key][1]


def _scales(value: Value) -> Value | None:
    """The scales of a block-scaled constant, as a constant of their own."""
    if not (value.block_shape or value.stray_scaling):
        return None
    *outer, last = value.shape or (0,)
    has_blocks = value.block_shape and last > 0 and last % BLOCK == 0
    shape = (*outer, last // BLOCK) if has_blocks else None
    return Value(value.name, SCALE_TYPE, shape, value.scale_data, value.version)


def _digest(value: Value) -> bytes:
    needed = value.bytes_needed()
    if needed is None or needed > len(value.data):
        return b"?" + hashlib.sha256(value.data).digest()
    # Not unpacking saves 5 us a constant, over 5% of `migrate --verify` on a long graph.
    if _is_stored_as_in_memory(value.type, value.version):
        return hashlib.sha256(memoryview(value.data)[:needed]).digest()
    hasher = hashlib.sha256()
    for piece in _pieces(value):
        hasher.update(piece.tobytes())
    return hasher.digest()


@cache
def _is_stored_as_in_memory(type: str, version: str) -> bool:
    if (dtype := DTYPES.get(type)) is None:
        return False
    is_plain = dtype.bits in (8, 16, 32, 64) and dtype.kind != "bool"
    return is_plain and dtype.stored_bits(version) == dtype.bits


def _pieces(value: Value) -> Iterator[Array]:
    for start in range(0, value.size, _PIECE):
        count = min(_PIECE, value.size - start)
        begin, end = (byte_count(value.type, n, value.version) for n in (start, start + count))
        yield unpack(bytes(value.data[begin:end]), value.type, count, value.version)


def describe_change(first: Value, second: Value) -> str:
    """How two constants of one type and shape differ, as words that follow their name."""
    changes = [_data_change(first, second)] if _digest(first) != _digest(second) else []
    these, those = _scales(first), _scales(second)
    if these and those and _digest(these) != _digest(those):
        changes.append(f"has a scale that {_data_change(these, those)}")
    return ", and ".join(changes)


def _data_change(first: Value, second: Value) -> str:
    if not (first.is_whole() and second.is_whole()):
        return f"has other data: {len(first.data):,} bytes, now {len(second.data):,}"
    pairs = zip(_pieces(first), _pieces(second), strict=True)
    return describe_elements(pairs, first.shape)


def describe_elements(pairs: Iterable[tuple[Array, Array]], shape: tuple[int, ...]) -> str:
    """How flat pieces of two arrays differ: in how many elements, the first, and the gap."""
    seen, count, gap, earliest = 0, 0, 0.0, ""
    for these, those in pairs:
        places = np.flatnonzero(bits_of(these) != bits_of(those))
        if places.size:
            with np.errstate(all="ignore"):
                old, new = (array[places].astype(np.float64) for array in (these, those))
                gap = float(np.fmax.reduce(np.abs(old - new), initial=gap))
            if not count:
                at = places[0]
                index = index_of(seen + at, shape)
                earliest = f"is {these[at]!s}, now {those[at]!s}"
        seen, count = seen + these.size, count + places.size
    if seen == 1:
        return earliest
    largest = (
        f", and the largest gap is {gap:.{7 if gap % 1 else 15}g}" if count > 1 and gap else ""
    )
    return f"differs in {count:,} of {seen:,} elements: {index} {earliest}{largest}"
