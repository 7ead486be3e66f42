"""FlatBuffers bytes to a graph.

A value that is read from the wire is in its type's range, so the tables are not validated again.
All tables of a class whose vtables are alike are read by one plan.
"""

import struct
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeVar

from tosa_schema.codec.appended import absorb_appended
from tosa_schema.codec.buffer import FlatBuffer, null_offset
from tosa_schema.codec.faults import FileFault, unknown_value
from tosa_schema.codec.layout import Field, Fields, readable_fields
from tosa_schema.limits import Limits
from tosa_schema.models import Graph, graph_class
from tosa_schema.models.construction import assemble, defaults_of
from tosa_schema.models.mapping import LARGE_DATA, mapping_of
from tosa_schema.models.root import Version
from tosa_schema.models.wire import Table, float32_from_bits
from tosa_schema.spec.stamps import Stamp

IDENTIFIER = b"TOSA"
STRUCT_CODES = {"int16": "h", "int32": "i", "uint32": "I", "uint64": "Q"}
_VERSION_SLOT, _CONTENT_SLOT, _WRITER_SLOT = range(3)  # of the root table
_MODIFIER_SLOT = 3  # of the writer's

_Table = TypeVar("_Table", bound=Table)
_Read = Callable[["BinaryReader", int], Any]
"""Makes a field's value of its number, or of the position that its offset leads to."""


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
    members: Mapping[str, type[Table]]
    """Of the union."""
    defaults: dict[str, object]
    given: set[str]
    appended: bool


class BinaryReader(FlatBuffer):
    numbers_enums = True

    def __init__(self, content: memoryview, limits: Limits) -> None:
        super().__init__(content)
        self._limits = limits
        self._mapped = mapping_of(content) is not None
        self._plans: dict[tuple[type[Table], int], _Plan] = {}
        self._begin("")

    def _begin(self, version: str) -> None:
        self._version = version
        self._tables = self._outlying_bytes = 0
        self.renew_allowance()

    def stamp_fields(self) -> Fields:
        """The numbers that the version table stores."""
        try:
            at = self.child(self.root(), _VERSION_SLOT)
            return {} if at is None else _given(self._table(Version, at))
        except FileFault as fault:
            raise fault.inside("version") from None

    def is_flat(self) -> bool:
        """Whether the root lists blocks, which use slots 2 to 4, or regions, which have none."""
        at = self.child(self.root(), _CONTENT_SLOT)
        if at is None or not self.count(at, 4):
            return False
        return any(self.slots(self.follow(at + 4))[2:])

    def writer(self) -> str | None:
        if (at := self.child(self.root(), _WRITER_SLOT)) is None:
            return None
        modifier = self.child(at, _MODIFIER_SLOT)
        return "" if modifier is None else self.text(modifier)

    def graph(self, version: str, stamp: Stamp, root: type[Graph] | None = None) -> Graph:
        """The whole file, under the layout of a version or of another `root` table for it."""
        self._begin(version)
        graph = self._table(root or graph_class(version), self.root())
        own = assemble(type(graph.version), stamp._asdict(), set(stamp._fields))
        given = graph.model_fields_set | {"version"}
        return assemble(type(graph), vars(graph) | {"version": own}, given)

    def _table(self, table: type[_Table], at: int) -> _Table:
        self._tables += 1
        if self._tables > self._limits.tables:
            self._limits.check("tables", self._tables, "the number of tables in the file")
        key = table, self.vtable(at)
        if (plan := self._plans.get(key)) is None:
            plan = self._plans[key] = self._plan(table, self._slots(at, key[1]))
        unpack, steps, members, defaults, given, appended = plan
        try:
            stored = unpack(self.content, at)
        except struct.error:
            raise self.outside(f"the end of the table at byte {at}") from None
        values: Fields = defaults.copy()
        try:
            for name, index, place, read in steps:
                number = stored[index]
                if place:
                    if not number:
                        raise null_offset()
                    number += at + place
                if read:
                    values[name] = read(self, number)
                elif member := members.get(values["attribute_type"]):
                    values[name] = self._table(member, number)
        except FileFault as fault:
            field = next(field for field in readable_fields(table) if field.name == name)
            raise fault.inside(field.key) from None
        if appended:
            absorb_appended(table, values, self._outlying)
        return assemble(table, values, given)

    def _plan(self, table: type[Table], slots: tuple[int, ...]) -> _Plan:
        if len(slots) > (known := len(readable_fields(table))):
            slot = next(i for i in range(known, len(slots)) if slots[i])
            owner = f"TOSA {self._version}" if self._version else "any TOSA version"
            raise FileFault(
                f"slot {slot} is in use, which a {table.__name__} of {owner} does not have"
            )
        return _plan_for(table, slots)

    def _data(self, view: memoryview) -> bytes | memoryview:
        return view if self._mapped and len(view) >= LARGE_DATA else view.tobytes()

    def _outlying(self, offset: int, size: int) -> bytes | memoryview:
        """Data that lies behind the FlatBuffer."""
        if offset + size > len(self.content):
            raise FileFault(f"the data ends at byte {offset + size:,}, past the end of the file")
        self._outlying_bytes += size
        if self._outlying_bytes > len(self.content):  # tensors share their data
            self._limits.check("memory_bytes", self._outlying_bytes, "the data that tensors share")
        return self._data(self.content[offset : offset + size])


@lru_cache(maxsize=1 << 12)
def _plan_for(table: type[Table], slots: tuple[int, ...]) -> _Plan:
    present = [pair for pair in zip(slots, readable_fields(table), strict=False) if pair[0]]
    order = sorted(present, key=lambda pair: pair[0])
    format = "<"
    for place, field in order:
        if (gap := place - struct.calcsize(format)) < 0:
            raise FileFault("it overlaps another field: the file is damaged", field.key)
        format += f"{gap}x{_inline_code(field)}"
    index = {place: i for i, (place, _) in enumerate(order)}
    steps = tuple(
        (field.name, index[place], place if field.is_offset else 0, _read_of(field))
        for place, field in present
    )
    members = next((field.tables for _, field in present if field.kind == "union"), {})
    defaults, names = defaults_of(table), {field.name for _, field in present}
    given = names & defaults.keys()
    return _Plan(struct.Struct(format).unpack_from, steps, members, defaults, given, given != names)


def _read_of(field: Field) -> _Read | None:
    match field.kind:
        case "union":
            return None
        case "table":
            table = field.table
            if field.repeated:
                return lambda reader, at: reader.each(partial(reader._table, table), at)
            return lambda reader, at: reader._table(table, at)
        case "text" if field.repeated:
            return lambda reader, at: reader.each(reader.text, at)
        case "text":
            return BinaryReader.text
        case "integer" if field.repeated:
            size = struct.calcsize(code := STRUCT_CODES[field.wire])
            return lambda reader, at: reader.integers(code, size, at)
        case "integer":
            return lambda _, number: number
        case "float":
            return lambda _, bits: float32_from_bits(bits)
        case "bool":
            return _bool
        case "enum" | "tag":
            return partial(_enum, field, field.names_by_number())
        case "bytes" if field.is_mappable:
            return lambda reader, at: reader._data(reader.view(at))
        case "bytes":
            return lambda reader, at: reader.view(at).tobytes()


def _given(table: Table) -> Fields:
    return {name: getattr(table, name) for name in table.model_fields_set}


def _inline_code(field: Field) -> str:
    if field.kind == "integer" and not field.repeated:
        return STRUCT_CODES[field.wire]
    return "B" if field.kind in ("bool", "tag") else "I"


def _bool(_: BinaryReader, number: int) -> bool:
    if number > 1:
        raise FileFault(f"{number} is not a bool: the file is damaged or has another layout")
    return number == 1


def _enum(field: Field, names: dict[int, str], reader: BinaryReader, number: int) -> str | int:
    if number in names:
        return names[number]
    if field.is_open:
        return number
    raise unknown_value(field, number, reader._version)
