"""The literals of tensors, `dense<...>` and its kin, as arrays."""

import re
from binascii import a2b_hex
from collections.abc import Collection, Hashable, Mapping
from math import prod
from typing import NamedTuple

import numpy as np

from tosa_schema.codec.arrays import with_scales
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.mlir.elements import element_of, element_text, shape_of, storage_text
from tosa_schema.mlir.numbers import (
    LiteralError,
    Storage,
    from_bits,
    from_bytes,
    from_list,
    rounded,
    storage_of,
)
from tosa_schema.mlir.syntax import Elements, Span, Type, unquote
from tosa_schema.numerics.reals import bits_of
from tosa_schema.spec.dtypes import BLOCK, DTYPES, SCALE_TYPE, dtype_of
from tosa_schema.spec.releases import releases_with
from tosa_schema.spec.tensors import MAX_RANK, Array, Shape
from tosa_schema.text import listed, quoted

_PACKING = releases_with("packed_bools")
_COMPARED = 64
_ALIGNMENT_BYTES = 4
_COMMENT = re.compile(r"//[^\n]*")
_ITEM_TYPE = re.compile(r":\s*\w+")
_NAN_SCALE = re.compile(r"0xFF\b")
_NO_BRACKETS = bytes.maketrans(b"[]", b"  ")
_NOT_PUNCTUATION = bytes(set(range(256)) - set(b"[],"))


def is_elided(elements: Elements, resources: Mapping[str, Span]) -> bool:
    """Whether a literal has only a type, since its values were left out of the file."""
    if elements.kind == "dense_resource":
        return _resource_name(elements) not in resources
    return elements.kind == "opaque"


def _resource_name(elements: Elements) -> str:
    return unquote(elements.text) if elements.text.startswith('"') else elements.text


class _Layout(NamedTuple):
    shape: Shape
    storage: Storage
    scaled: str | None
    """The element type, if it is block-scaled."""


def _layout(type: Type) -> _Layout:
    shape, element = shape_of(type), element_of(type)
    if type.name != "tensor" or shape is None or -1 in shape:
        raise LiteralError(f"{quoted(type.text)} is no tensor of a known shape")
    if element and (unscaled := DTYPES[element].element):
        return _Layout(shape, storage_of(element_text(unscaled)), element)
    return _Layout(shape, storage_of(storage_text(type)), None)


class Constants:
    """Decodes the literals of one split, and holds all that they take within the limits."""

    def __init__(
        self,
        resources: Mapping[str, Span],
        limits: Limits = DEFAULT_LIMITS,
        known: dict[Hashable, tuple[Elements, Array]] | None = None,
    ) -> None:
        """Readers that share `known` decode an equal literal once, even in different texts."""
        self._resources = resources
        self._limits = limits
        self._known = {} if known is None else known
        self._bytes = 0
        self._layouts: dict[str, _Layout] = {}

    def array(
        self, elements: Elements, result: Type | None = None, releases: Collection[int] = ()
    ) -> Array | None:
        """The values of a literal, read-only; None if they are elided.

        With the `result` type of its constant they have that shape and element type, which old
        releases let differ from the literal's. Without, they may be of a type that TOSA lacks.
        `releases` are those that the text around it fits: they tell how hex holds an `i1`.
        Raises `TextError` or `LimitError`.
        """
        if is_elided(elements, self._resources):
            return None
        try:
            values = self._decoded(elements, releases)
            if result is not None and result.text != elements.type.text:
                values = self._as_result(values, result)
        except LiteralError as error:
            raise elements.source.error(elements.span.start, str(error)) from None
        self._bytes += values.nbytes
        return values

    def _check(self, shape: Shape, item_bytes: int) -> None:
        if len(shape) > MAX_RANK:
            raise LiteralError(f"a constant has the rank {len(shape)}, above {MAX_RANK}")
        # numpy refuses huge sizes even beside a size of zero.
        needed = prod(filter(None, shape)) * item_bytes
        self._limits.check("memory_bytes", self._bytes + needed, "the size of the constants")

    def _decoded(self, elements: Elements, releases: Collection[int]) -> Array:
        if (layout := self._layouts.get(elements.type.text)) is None:
            layout = self._layouts[elements.type.text] = _layout(elements.type)
        shape, storage, scaled = layout
        self._check(shape, storage.dtype.itemsize + bool(scaled))
        text, (start, end) = elements.source.text, elements.payload
        key = shape, storage.text, end - start, text[start : min(end, start + _COMPARED)]
        # What the others stand for depends on more than their text.
        is_plain = elements.kind == "dense" and not (scaled or elements.type_first)
        is_plain = is_plain and storage.bits > 1
        if is_plain and (known := self._known.get(key)) and text.startswith(known[0].text, start):
            return known[1]
        values = self._values(elements, shape, storage, releases)
        if scaled:
            values = with_scales(values, _scales(elements.type, shape), scaled)
        values.setflags(write=False)
        if is_plain:
            self._known[key] = elements, values
        return values

    def _values(
        self, elements: Elements, shape: Shape, storage: Storage, releases: Collection[int]
    ) -> Array:
        text = elements.source.text
        if elements.kind == "dense_resource":
            raw = _hex(text, self._resources[_resource_name(elements)])[_ALIGNMENT_BYTES:]
            if raw.size != prod(shape) * storage.size:
                raise _wrong_size(raw, shape, storage)
            return _from_bytes(raw, storage).reshape(shape)
        if elements.kind == "sparse":
            return _sparse(_without_comments(elements.text), shape, storage, releases)
        if text.startswith('"', elements.payload.start):
            return _from_raw(_hex(text, elements.payload), shape, storage, releases)
        listing = _without_comments(elements.text)
        return _dense(
            _ITEM_TYPE.sub("", listing) if elements.type_first else listing, shape, storage
        )

    def _as_result(self, values: Array, result: Type) -> Array:
        element, shape = element_of(result), shape_of(result)
        is_splat = values.size == 1 or (values.size > 0 and not any(values.strides))
        if shape is not None and -1 not in shape and shape != values.shape:
            if not is_splat and prod(shape) != values.size:
                raise LiteralError(f"{values.size} values cannot fill {quoted(result.text)}")
            self._check(shape, values.itemsize)
            values = np.broadcast_to(values.flat[0], shape) if is_splat else values.reshape(shape)
        if element is None or (values.dtype.names and values.dtype == dtype_of(element)):
            return values
        storage = storage_of(element_text(element))
        self._check(values.shape, storage.dtype.itemsize)
        return _converted(values, storage)


@np.errstate(all="ignore")
def _converted(values: Array, storage: Storage) -> Array:
    """The same numbers in another type. Integers of one width keep their bits."""
    kinds = {values.dtype.kind, storage.dtype.kind}
    if kinds == {"i", "u"} and 8 * values.itemsize == storage.bits:
        return values.view(storage.dtype)
    if values.dtype == storage.dtype and storage.bits == 8 * values.itemsize:
        return values
    if not values.dtype.names:
        converted = from_bits(bits_of(values.astype(storage.dtype)), storage)
        if np.array_equal(converted.astype(np.float64), values.astype(np.float64), equal_nan=True):
            return np.asarray(converted)
    raise LiteralError(f"the values of this constant do not fit its result, of {storage.text}")


def _without_comments(text: str) -> str:
    return _COMMENT.sub("", text) if "/" in text else text


def _hex(text: str, span: Span) -> Array:
    """The bytes of `"0x..."`."""
    try:
        if text.startswith('"0x', span.start) and text[span.end - 1] == '"':
            return np.frombuffer(a2b_hex(text[span.start + 3 : span.end - 1]), np.uint8)
    except ValueError:
        pass
    raise LiteralError('the string of a constant must be "0x" and pairs of hex digits')


def _wrong_size(raw: Array, shape: Shape, storage: Storage) -> LiteralError:
    return LiteralError(f"{raw.size} bytes are not {prod(shape)} elements of {storage.text}")


def _from_bytes(raw: Array, storage: Storage) -> Array:
    return raw.astype(np.bool_) if storage.bits == 1 else from_bytes(raw, storage)


def _from_raw(raw: Array, shape: Shape, storage: Storage, releases: Collection[int]) -> Array:
    """The bytes of all elements, or of one that is repeated."""
    count = prod(shape)
    if storage.bits == 1 and _is_packed(raw, count, releases):
        return np.unpackbits(raw, count=count, bitorder="little").view(np.bool_).reshape(shape)
    if raw.size not in (storage.size, count * storage.size):
        raise _wrong_size(raw, shape, storage)
    values = _from_bytes(raw, storage)
    return values.reshape(shape) if values.size == count else np.broadcast_to(values[0], shape)


def _is_packed(raw: Array, count: int, releases: Collection[int]) -> bool:
    """Whether booleans take a bit each. Where a byte each fits as well, the releases decide."""
    needed, packing = (count + 7) // 8, [release in _PACKING for release in releases]
    if raw.size == count:  # 13 and 14 pad the bits with zeros to that length
        return not raw[needed:].any() and (
            raw.max(initial=0) > 1 or (any(packing) and all(packing))
        )
    return raw.size == needed and (needed > 1 or any(packing) or not releases)


def _dense(text: str, shape: Shape, storage: Storage) -> Array:
    """A splat, or lists nested as the shape says."""
    text = text.strip()
    if not text.startswith("["):
        if not text and 0 in shape:
            return np.empty(shape, storage.dtype)
        if "," in text:
            raise LiteralError("the values of a constant must stand in brackets")
        return np.broadcast_to(from_list(text, storage).reshape(()), shape)
    data = text.encode("ascii", errors="replace")
    found = data.translate(None, _NOT_PUNCTUATION)
    if found != _punctuation(shape, len(found)):
        raise LiteralError(f"the lists of this constant do not have the shape {listed(shape)}")
    numbers = data.translate(_NO_BRACKETS).decode()
    if 0 in shape and not numbers.replace(",", "").strip():
        return np.empty(shape, storage.dtype)
    if (values := from_list(numbers, storage)).size != prod(shape):
        raise LiteralError(f"a constant of the shape {listed(shape)} has no values")
    return values.reshape(shape)


def _punctuation(shape: Shape, most: int) -> bytes:
    """The brackets and commas of nested lists; nothing if there would be more than `most`."""
    marks = b""
    for size in reversed(shape):
        if size * (len(marks) + 1) > most:
            return b""
        marks = b"[" + ((marks + b",") * size)[:-1] + b"]"
    return marks


def _sparse(text: str, shape: Shape, storage: Storage, releases: Collection[int]) -> Array:
    """`indices, values`, of which either may be a splat. The other elements are zero."""
    array = np.zeros(shape, storage.dtype)
    if not text.strip():
        return array
    places = text[: _end_of_first(text)]
    listing = text[len(places) + 1 :].strip()
    rank = len(shape)
    count = (places.count(",") + 1) // max(rank, 1) if "[" in places else 1
    is_flat = rank == 1 and places.count("[") == 1
    indices = _dense(places, (count,) if is_flat else (count, rank), storage_of("i64"))
    indices = indices.reshape(count, rank)
    if ((indices < 0) | (indices >= shape)).any():
        raise LiteralError(f"an index of this constant is outside the shape {listed(shape)}")
    if listing.startswith('"'):
        values = _from_raw(_hex(listing, Span(0, len(listing))), (count,), storage, releases)
    else:
        values = _dense(listing, (count,), storage)
    steps = np.array(array.strides, np.int64) // array.itemsize
    offsets, first = np.unique(indices @ steps, return_index=True)  # LLVM keeps the first
    array.reshape(-1)[offsets] = values[first]
    return array


def _end_of_first(text: str) -> int:
    """Where the first comma outside brackets stands."""
    codes = np.frombuffer(text.encode("ascii", errors="replace"), np.uint8)
    depth = np.cumsum((codes == ord("[")).astype(np.int32) - (codes == ord("]")))
    commas = np.flatnonzero((codes == ord(",")) & (depth == 0))
    if not commas.size:
        raise LiteralError("a sparse constant needs indices and values")
    return int(commas[0])


def _scales(type: Type, shape: Shape) -> Array:
    """The scales that stand in the type of a block-scaled literal, as `, {1.0, 2.0}`."""
    listing = (type.element or type).body.partition(",")[2].strip()
    if not (listing.startswith("{") and listing.endswith("}")):
        raise LiteralError("the type of a block-scaled constant must list its scales")
    # LLVM reads scales as f64, but prints a NaN with the bits of their own type.
    listing = _NAN_SCALE.sub("0x7FF8000000000000", _ITEM_TYPE.sub("", listing[1:-1]))
    scales = from_list(listing, storage_of("f64"))
    if not shape or shape[-1] % BLOCK or scales.size * BLOCK != prod(shape):
        raise LiteralError(f"{scales.size} scales do not fit the shape {listed(shape)}")
    return rounded(scales, storage_of(element_text(SCALE_TYPE)))
