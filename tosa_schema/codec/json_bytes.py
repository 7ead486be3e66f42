"""Byte vectors as JSON lists. They are nearly all of a dump, so they bypass the general code."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tosa_schema.models.mapping import chunks_of

_WORTH_NUMPY = 512  # characters
_CHUNK = 1 << 18  # characters, so that a chunk's temporaries stay in the processor's cache
_ITEMS_PER_PIECE = 1 << 14
_SPELLINGS = np.array([b",%d" % value for value in range(256)], "S4").view(np.uint32)


def parse_byte_vector(text: str, start: int, end: int) -> bytes | None:
    """The bytes listed in `text[start:end]`, or None if the list is short or in any way unusual."""
    if end - start < _WORTH_NUMPY:
        return None
    parts = []
    while start < end:
        stop = text.find(",", start + _CHUNK, end) + 1 or end
        chunk = text[start:stop]
        if stop == end:
            chunk = chunk.rstrip(" \t\r\n").removesuffix(",") + ","
        if not chunk.isascii() or (part := _parse_items(f"   {chunk}".encode())) is None:
            return None
        parts.append(part)
        start = stop
    return b"".join(parts)


def _parse_items(chunk: bytes) -> bytes | None:
    """Read the up to three digits before each comma, and make sure that the rest is blank."""
    chars = np.frombuffer(chunk, np.uint8)
    commas = np.flatnonzero(chars[3:] == ord(","))
    hundreds, tens, ones = (chars[i:].take(commas) - np.uint8(ord("0")) for i in range(3))
    has_tens = tens < 10
    has_hundreds = has_tens & (hundreds < 10)
    values = ones + (tens * has_tens * 10 + (hundreds * has_hundreds).astype(np.uint16) * 100)
    unexplained = len(chunk) - 2 * len(commas) - _count(has_tens) - _count(has_hundreds)
    for blank in b" \n\r\t":
        if unexplained:
            unexplained -= _count(chars == blank)
    if unexplained or ones.max() > 9 or values.max() > 255:
        return None
    return bytes(values.astype(np.uint8))


def _count(flags: NDArray[np.bool_]) -> int:
    return int(np.count_nonzero(flags))


def format_byte_vector(data: bytes, separator: bytes) -> Iterator[bytes]:
    """The items of a list, in pieces. `separator` begins with the comma."""
    for index, chunk in enumerate(chunks_of(data, _ITEMS_PER_PIECE)):
        padded = _SPELLINGS.take(np.frombuffer(chunk, np.uint8)).tobytes()
        piece = padded.translate(None, b"\0")[0 if index else 1 :]
        yield piece.replace(b",", separator)
