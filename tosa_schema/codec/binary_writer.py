"""A graph as FlatBuffers bytes: the same that the `flatbuffers` runtime gives, call by call.

The runtime is pure Python, and copies every weight twice. But most tables of a graph are alike
to the byte, since offsets are relative. So the runtime encodes each distinct table once, and this
module repeats it, puts the strings and vectors between, and passes large data on as it is.

A FlatBuffer is built from its end. A position is the distance from that end.

A property test holds the result equal to that of the runtime alone.
"""

import struct
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import accumulate
from typing import Any

import flatbuffers

from tosa_schema.codec import sizes
from tosa_schema.codec.appended import OUTLYING, wire_values
from tosa_schema.codec.binary_reader import IDENTIFIER, STRUCT_CODES
from tosa_schema.codec.layout import Field, readable_fields, written_fields
from tosa_schema.errors import LimitError
from tosa_schema.models import Graph
from tosa_schema.models.mapping import LARGE_DATA, chunks_of
from tosa_schema.models.root import Version
from tosa_schema.models.wire import Table, float32_bits
from tosa_schema.models.writer import SoftwareVersion

_Write = Callable[[Any], int]
"""Writes a value, and returns its position."""
_Piece = bytes | memoryview

_SCALAR_WRITERS = {
    "bool": flatbuffers.Builder.PrependBoolSlot,
    "int32": flatbuffers.Builder.PrependInt32Slot,
    "uint32": flatbuffers.Builder.PrependUint32Slot,
    "uint64": flatbuffers.Builder.PrependUint64Slot,
}
_OUTLYING_ALIGNMENT = 8
_u32 = struct.Struct("<I").pack
_i32 = struct.Struct("<i").pack
_ZEROS = tuple(map(bytes, range(8)))


def write_binary(graph: Graph) -> Iterator[bytes]:
    """The file in pieces. If it cannot be written, this raises before it gives the first."""
    try:
        pieces = _Writer().file(graph)
    except _TooLarge:
        pieces = _with_outlying_data(graph)
    return (
        chunk
        for piece in pieces
        for chunk in (chunks_of(piece) if isinstance(piece, memoryview) else (piece,))
    )


def _with_outlying_data(graph: Graph) -> list[_Piece]:
    if not sizes.takes_outlying_data(graph.VERSION):
        _, feature, needs = sizes.too_large()
        raise LimitError(f"cannot write this {graph.VERSION} graph: {feature} {needs}")
    try:
        # The size of the FlatBuffer does not depend on where the data is said to begin.
        trial = _Writer(data_start=_OUTLYING_ALIGNMENT)
        trial.file(graph)
        return _Writer(data_start=trial.size).file(graph)
    except _TooLarge:
        raise LimitError(
            "even without its tensors' data, the graph is past the 2 GiB of a FlatBuffer"
        ) from None


class _TooLarge(Exception):
    pass


class _Writer:
    def __init__(self, data_start: int | None = None) -> None:
        """With `data_start`, tensors' data goes behind the FlatBuffer, from that byte on."""
        self.size = 0
        self._chunks: list[bytes] = []
        self._pieces: list[_Piece] = []
        self._alignment = 4 if data_start is None else _OUTLYING_ALIGNMENT
        self._data_end = data_start
        self._outlying: list[_Piece] = []
        self._vtables: dict[bytes, int] = {}
        self._writers = cache(self._writer_of)
        self._strings = cache(_string)
        self._heads = cache(_head_of_vector)

    def file(self, graph: Graph) -> list[_Piece]:
        try:
            root = self._table(graph)
        except struct.error:
            self._check_size(self.size)
            raise
        finally:
            del self._writers  # they refer to this writer, which would keep the data alive
        self._put(bytes(-self.size % self._alignment))
        self._put(_u32(self.size + 8 - root) + IDENTIFIER)
        self._check_size(self.size)
        self._end_piece()
        return self._pieces[::-1] + self._outlying

    def _check_size(self, size: int) -> None:
        if size > sizes.FLATBUFFER_BYTES:
            raise _TooLarge

    def _put(self, chunk: bytes) -> int:
        self._chunks.append(chunk)
        self.size += len(chunk)
        return self.size

    def _end_piece(self) -> None:
        self._pieces.append(b"".join(reversed(self._chunks)))
        self._chunks.clear()

    def _table(self, table: Table) -> int:
        return self._writers(type(table))(table)

    def _tables(self, tables: Sequence[Table]) -> int:
        return self._references([*map(self._table, tables)])

    def _writer_of(self, table: type[Table]) -> _Write:
        moves_data = self._data_end is not None and sizes.can_point_to_data(table)
        fields = readable_fields(table) if moves_data else written_fields(table)
        by_name = moves_data or table.WRITES_APPENDED
        children = [(slot, w) for slot, field in enumerate(fields) if (w := self._write(field))]
        floats = [slot for slot, field in enumerate(fields) if field.kind == "float"]
        wide = [slot for slot, field in enumerate(fields) if field.wire == "uint64"]
        encodings: dict[tuple[object, ...], tuple[bytes, int, int]] = {}
        append, phases = self._chunks.append, 7 if wide else 3

        def write_table(source: Table) -> int:
            start = self.size
            row = self._row(source, fields, moves_data) if by_name else [*source.__dict__.values()]
            for slot, write in children:
                if (value := row[slot]) is not None:
                    row[slot] = write(value) - start
            for slot in floats:
                row[slot] = float32_bits(row[slot])
            size = self.size
            key = (size & phases, size - start, *row)
            if (encoding := encodings.get(key)) is None:
                if any(row[slot] for slot in wide):
                    self._alignment = 8
                body, vtable = _encode(table, *key)
                is_new, position = vtable not in self._vtables, size + len(body) + 4
                shared = self._vtables.setdefault(vtable, position + len(vtable))
                encodings[key] = body, len(body) + 4, shared
                self._put((vtable if is_new else b"") + _i32(shared - position) + body)
                return position
            body, length, shared = encoding
            self.size = size = size + length
            append(_i32(shared - size) + body)
            return size

        return write_table

    def _row(self, table: Table, fields: tuple[Field, ...], moves_data: bool) -> list[Any]:
        """The values of a table whose slots are not just the fields of its model."""
        values = wire_values(table)
        for name, (offset, size) in OUTLYING.items() if moves_data else ():
            if data := values.get(name):
                assert self._data_end is not None
                padding = bytes(-self._data_end % _OUTLYING_ALIGNMENT)
                start = self._data_end + len(padding)
                values |= {name: None, offset: start, size: len(data)}
                self._outlying += [padding, data]
                self._data_end = start + len(data)
        return [values.get(field.name) for field in fields]

    def _write(self, field: Field) -> _Write | None:
        """What writes a field ahead of its table; None if the table holds it itself."""
        match field.kind:
            case "text":
                return self._texts if field.repeated else self._text
            case "table" if field.repeated:
                return self._tables
            case "table" | "union":
                return self._table
            case "bytes":
                return partial(self._bytes, field.alignment or 4)
            case "integer" if field.repeated:
                return partial(self._integers, cache(partial(_packed, STRUCT_CODES[field.wire])))
            case _:
                return None

    def _text(self, text: str) -> int:
        return self._put(_string(text, self.size))

    def _texts(self, texts: Sequence[str]) -> int:
        if self.size & 3:  # only a new vtable leaves such a size
            return self._references([*map(self._text, texts)])
        # Reusing encoded names and vector heads saves 7% of migrating the long graph.
        strings = [*map(self._strings, texts)]
        return self._put(self._heads(tuple(map(len, strings))) + b"".join(strings[::-1]))

    def _references(self, positions: list[int]) -> int:
        self._put(bytes(-self.size % 4))
        return self._put(_offsets(positions, self.size))

    def _integers(self, packed: Callable[[tuple[int, ...]], bytes], items: Sequence[int]) -> int:
        chunk = packed(tuple(items))
        return self._put(chunk + _ZEROS[-(self.size + len(chunk)) & 3])

    def _bytes(self, alignment: int, data: _Piece) -> int:
        self._alignment = max(self._alignment, alignment)
        size = len(data)
        padding = _ZEROS[-(self.size + size) % alignment]
        if size < LARGE_DATA and not isinstance(data, memoryview):
            return self._put(_u32(size) + data + padding)
        self._check_size(self._put(padding) + size)
        self._end_piece()
        self._pieces.append(data)
        self.size += size
        return self._put(_u32(size))


def _string(text: str, position: int = 0) -> bytes:
    encoded = text.encode()
    return _u32(len(encoded)) + encoded + _ZEROS[4 - (position + len(encoded)) % 4]


def _packed(code: str, items: Sequence[int]) -> bytes:
    return struct.pack(f"<I{len(items)}{code}", len(items), *items)


def _offsets(positions: list[int], end: int) -> bytes:
    """The vector that ends at `end` and leads to these positions."""
    places = range(end + 4 * len(positions), end, -4)
    return _packed("I", tuple(map(int.__sub__, places, positions)))


def _head_of_vector(lengths: tuple[int, ...]) -> bytes:
    """The vector in front of strings of these lengths."""
    return _offsets([*accumulate(lengths)], sum(lengths))


@lru_cache(maxsize=1 << 12)
def _encode(table: type[Table], phase: int, end: int, *row: Any) -> tuple[bytes, bytes]:
    """A table without the offset of its vtable, and the vtable.

    `row` has the positions of the children, `end` is where the table ends, and `phase` is how far
    that is off alignment.
    """
    fields, builder = readable_fields(table), flatbuffers.Builder(256)
    builder.Pad(phase)
    builder.StartObject(len(fields))
    # Old schemas have the version as its default, and a stamp left out tells a reader nothing.
    # The numbers of a software version default to -1, so a 0 must be stored there too.
    default = None if issubclass(table, Version | SoftwareVersion) else 0
    for slot, (field, value) in enumerate(zip(fields, row, strict=False)):
        if value is None:
            continue
        if field.is_offset:
            builder.PrependUOffsetTRelativeSlot(slot, value - end + phase, None)
        elif field.kind == "tag":
            builder.PrependUint8Slot(slot, field.values.index(value), default)
        elif field.kind == "enum":
            builder.PrependUint32Slot(slot, field.number_of(value), default)
        else:
            wire = "uint32" if field.kind == "float" else field.wire
            _SCALAR_WRITERS[wire](builder, slot, value, default)
    start = len(builder.Bytes) - builder.EndObject()
    written = bytes(builder.Bytes[: len(builder.Bytes) - phase])
    return written[start + 4 :], written[builder.Head() : start]
