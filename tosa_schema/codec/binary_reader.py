"""FlatBuffers bytes to a graph.

A value that is read from the wire is in its type's range, so the tables are not validated again.
All tables of a class that share a vtable are read by one plan, which is made when the first is met.
"""

import struct
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from tosa_schema.codec.appended import absorb_appended
from tosa_schema.codec.buffer import FlatBuffer, null_offset
from tosa_schema.codec.faults import FileFault, unknown_value
from tosa_schema.codec.layout import Field, Fields, readable_fields
from tosa_schema.codec.mapping import LARGE_DATA, mapping_of
from tosa_schema.limits import Limits
from tosa_schema.models import Graph, graph_class
from tosa_schema.models.construction import assemble, defaults_of
from tosa_schema.models.root import Version
from tosa_schema.models.wire import Table, float32_from_bits
from tosa_schema.spec.stamps import Stamp

IDENTIFIER = b"TOSA"
STRUCT_CODES = {"int16": "h", "int32": "i", "uint32": "I", "uint64": "Q"}
_VERSION_SLOT, _CONTENT_SLOT, _WRITER_SLOT = range(3)  # of the root table

_Read = Callable[[int], Any]


def identifier_of(content: bytes | memoryview) -> bytes | None:
    """The four bytes by which a FlatBuffer names its schema."""
    # Text has letters there too, but read as the root's offset its first four are over 150 MB.
    return None if bytes(content[:4]).decode("latin-1").isprintable() else bytes(content[4:8])


def is_binary(content: bytes | memoryview) -> bool:
    return identifier_of(content) == IDENTIFIER


class _Plan(NamedTuple):
    unpack: Callable[[memoryview, int], tuple[int, ...]]
    """All that a table stores in itself, in the order of the file."""
    steps: tuple[tuple[str, int, int, _Read | None], ...]
    """In slot order: the name, the index in what is unpacked, the place in the table if it is an
    offset or else 0, and what reads it, unless it is a union."""
    defaults: dict[str, object]
    given: set[str]
    appended: bool


class BinaryReader:
    def __init__(self, content: memoryview, limits: Limits) -> None:
        self._buffer = FlatBuffer(content)
        self._limits = limits
        self._mapped = mapping_of(content) is not None
        self._begin("")

    def _begin(self, version: str) -> None:
        self._version = version
        self._tables = self._outlying_bytes = 0
        self._readers: dict[type[Table], _Read] = {}
        self._buffer.renew_allowance()

    def stamp_fields(self) -> Fields:
        """The numbers that the version table stores."""
        try:
            at = self._root_child(_VERSION_SLOT)
            return {} if at is None else _given(self._reader_of(Version)(at))
        except FileFault as fault:
            raise fault.inside("version") from None

    def is_flat(self) -> bool:
        """Whether the root lists blocks, which use slots 2 to 4, or regions, which have none."""
        at = self._root_child(_CONTENT_SLOT)
        if at is None or not self._buffer.count(at, 4):
            return False
        return any(self._buffer.slots(at + 4 + self._buffer.number(at + 4, "I"))[2:])

    def names_its_writer(self) -> bool:
        return self._root_child(_WRITER_SLOT) is not None

    def graph(self, version: str, stamp: Stamp) -> Graph:
        """The whole file, under the layout of a version."""
        self._begin(version)
        try:
            graph: Graph = self._reader_of(graph_class(version))(self._buffer.root())
        finally:
            self._readers.clear()  # they refer to this reader, which would keep the content alive
        own = assemble(type(graph.version), stamp._asdict(), set(stamp._fields))
        return graph.model_copy(update={"version": own})

    def _root_child(self, slot: int) -> int | None:
        return self._buffer.child(self._buffer.root(), slot)

    def _reader_of(self, table: type[Table]) -> _Read:
        """The function that reads a table of this class, given its position."""
        if table in self._readers:
            return self._readers[table]
        content, vtable_of, most = self._buffer.content, self._buffer.vtable, self._limits.tables
        members = {name: m for field in readable_fields(table) for name, m in field.tables.items()}
        plans: dict[int, _Plan] = {}

        def read_table(at: int) -> Table:
            self._tables += 1
            if self._tables > most:
                self._limits.check("tables", self._tables, "the number of tables in the file")
            vtable = vtable_of(at)
            if vtable not in plans:
                plans[vtable] = self._plan(table, at)
            unpack, steps, defaults, given, appended = plans[vtable]
            try:
                stored = unpack(content, at)
            except struct.error:
                raise self._buffer.outside(f"the end of the table at byte {at}") from None
            values: Fields = defaults.copy()
            try:
                for name, index, place, read in steps:
                    number = stored[index]
                    if place:
                        if not number:
                            raise null_offset()
                        number += at + place
                    if read:
                        values[name] = read(number)
                    elif member := members.get(values["attribute_type"]):
                        values[name] = self._reader_of(member)(number)
            except FileFault as fault:
                key = next(field.key for field in readable_fields(table) if field.name == name)
                raise fault.inside(key) from None
            if appended:
                absorb_appended(table, values, self._outlying)
            return assemble(table, values, given)

        self._readers[table] = read_table
        return read_table

    def _plan(self, table: type[Table], at: int) -> _Plan:
        slots, fields = self._buffer.slots(at), readable_fields(table)
        if len(slots) > len(fields):
            slot = next(i for i in range(len(fields), len(slots)) if slots[i])
            owner = f"TOSA {self._version}" if self._version else "any TOSA version"
            raise FileFault(
                f"slot {slot} is in use, which a {table.__name__} of {owner} does not have"
            )
        present = [(place, field) for place, field in zip(slots, fields, strict=False) if place]
        order = sorted(present, key=lambda stored: stored[0])
        format, end = "<", 0
        for place, field in order:
            if place < end:
                raise FileFault("it overlaps another field: the file is damaged", field.key)
            format += f"{place - end}x{_inline_code(field)}"
            end = struct.calcsize(format)
        index = {place: i for i, (place, _) in enumerate(order)}
        steps = tuple(
            (field.name, index[place], place if field.is_offset else 0, self._read(field))
            for place, field in present
        )
        defaults, names = defaults_of(table), {field.name for _, field in present}
        given = names & defaults.keys()
        return _Plan(struct.Struct(format).unpack_from, steps, defaults, given, given != names)

    def _read(self, field: Field) -> _Read | None:
        """What makes a field's value of its number, or of the position that it leads to."""
        buffer = self._buffer
        match field.kind:
            case "union":
                return None
            case "table" | "text":
                item = buffer.text if field.kind == "text" else self._reader_of(field.table)
                return partial(buffer.each, item) if field.repeated else item
            case "integer" if field.repeated:
                code = STRUCT_CODES[field.wire]
                return partial(buffer.integers, code, struct.calcsize(code))
            case "integer":
                return int
            case "float":
                return float32_from_bits
            case "bool":
                return _bool
            case "enum" | "tag":
                return partial(_enum, field, self._version)
            case "bytes" if self._mapped and field.is_mappable:
                return lambda at: self._data(buffer.view(at))
            case "bytes":
                return lambda at: buffer.view(at).tobytes()

    def _data(self, view: memoryview) -> bytes | memoryview:
        return view if self._mapped and len(view) >= LARGE_DATA else view.tobytes()

    def _outlying(self, offset: int, size: int) -> bytes | memoryview:
        """Data that lies behind the FlatBuffer."""
        content = self._buffer.content
        if offset + size > len(content):
            raise FileFault(f"the data ends at byte {offset + size:,}, past the end of the file")
        self._outlying_bytes += size
        if self._outlying_bytes > len(content):  # tensors share their data
            self._limits.check("memory_bytes", self._outlying_bytes, "the data that tensors share")
        return self._data(content[offset : offset + size])


def _given(table: Table) -> Fields:
    return {name: getattr(table, name) for name in table.model_fields_set}


def _inline_code(field: Field) -> str:
    if field.kind == "integer" and not field.repeated:
        return STRUCT_CODES[field.wire]
    return "B" if field.kind in ("bool", "tag") else "I"


def _bool(number: int) -> bool:
    if number > 1:
        raise FileFault(f"{number} is not a bool: the file is damaged or has another layout")
    return number == 1


def _enum(field: Field, version: str, number: int) -> str:
    try:
        return field.values[number]
    except IndexError:
        raise unknown_value(field, number, version) from None
