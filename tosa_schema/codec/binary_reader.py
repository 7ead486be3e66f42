"""FlatBuffers bytes to fields.

The `flatbuffers` runtime trusts every offset, so this reader follows them itself and checks each.
"""

import struct
from collections.abc import Callable
from functools import cache
from typing import Any

from tosa_schema.codec.faults import Fault, unknown_value
from tosa_schema.codec.layout import Field, Fields, readable_fields
from tosa_schema.limits import Limits
from tosa_schema.models import graph_class
from tosa_schema.models.root import Version
from tosa_schema.models.wire import Table, float32_from_bits

IDENTIFIER = b"TOSA"
STRUCT_CODES = {"int16": "h", "int32": "i", "uint32": "I", "uint64": "Q"}

# Offsets may be shared, so a file can describe more than it holds. Reading is charged in bytes
# against a multiple of the file's size that no writer's sharing of names or weights comes near.
_EXPANSION = 32
_SMALL_FILE_ALLOWANCE = 1 << 20
_TABLE_COST = 128
_ITEM_COST = 16

_u32 = struct.Struct("<I").unpack_from
_i32 = struct.Struct("<i").unpack_from
_u16 = struct.Struct("<H").unpack_from


def is_binary(content: bytes) -> bool:
    # Text can have the identifier there too, but read as the root's offset it is over 150 MB.
    return content[4:8] == IDENTIFIER and not content[:4].decode("latin-1").isprintable()


class BinaryReader:
    def __init__(self, content: bytes, limits: Limits) -> None:
        self._content = content
        self._limits = limits
        self._vtables: dict[int, tuple[int, ...]] = {}
        self._begin("")

    def stamp_fields(self) -> Fields:
        """The numbers that the version table stores."""
        try:
            at = self._root_slot(0)
            return {} if at is None else self._table(at, Version)
        except Fault as fault:
            raise fault.inside("version") from None

    def is_flat(self) -> bool:
        """Whether the root lists blocks, which use slots 2 to 4, or regions, which have none."""
        at = self._root_slot(1)
        if at is None:
            return False
        start, count = self._vector(at, 4)
        return count > 0 and any(self._slots(self._follow(start))[2:])

    def fields(self, version: str) -> Fields:
        """The whole file, under the layout of a version."""
        self._begin(version)
        return self._table(0, graph_class(version))

    def _begin(self, version: str) -> None:
        self._version = version
        self._tables = 0
        self._allowance = _EXPANSION * len(self._content) + _SMALL_FILE_ALLOWANCE

    def _root_slot(self, slot: int) -> int | None:
        root = self._follow(0)
        slots = self._slots(root)
        return root + slots[slot] if slot < len(slots) and slots[slot] else None

    def _damaged(self, what: str) -> Fault:
        return Fault(f"{what} lies outside the file's {len(self._content):,} bytes: it is damaged")

    def _charge(self, cost: int) -> None:
        self._allowance -= cost
        if self._allowance < 0:
            raise Fault(f"shared offsets expand the file to more than {_EXPANSION} times its size")

    def _follow(self, at: int) -> int:
        """Where the offset stored at `at` leads. At least four bytes lie there."""
        end = len(self._content) - 4
        if at > end or not at < (target := at + _u32(self._content, at)[0]) <= end:
            raise self._damaged(f"the target of the offset at byte {at}")
        return int(target)

    def _slots(self, table: int) -> tuple[int, ...]:
        content = self._content
        vtable = table - _i32(content, table)[0]
        if (slots := self._vtables.get(vtable)) is None:
            size = _u16(content, vtable)[0] if 0 <= vtable <= len(content) - 2 else 0
            if size < 4 or size % 2 or vtable + size > len(content):
                raise self._damaged(f"the vtable of the table at byte {table}")
            self._charge(size * 4)
            table_size, *offsets = struct.unpack_from(f"<{size // 2 - 1}H", content, vtable + 2)
            if any(offset and not 4 <= offset < table_size for offset in offsets):
                raise Fault(f"a field lies outside the table at byte {table}: the file is damaged")
            while offsets and not offsets[-1]:
                offsets.pop()
            slots = self._vtables[vtable] = tuple(offsets)
        return slots

    def _vector(self, at: int, item_size: int) -> tuple[int, int]:
        """The position of a vector's first item, and the number of items."""
        start = self._follow(at) + 4
        count = _u32(self._content, start - 4)[0]
        if start + count * item_size > len(self._content):
            raise self._damaged(f"the end of a vector of {count:,} items")
        self._charge(_ITEM_COST + count * item_size)
        return start, count

    def _table(self, at: int, table: type[Table]) -> Fields:
        start = self._follow(at)
        self._charge(_TABLE_COST)
        self._tables += 1
        if self._tables > self._limits.tables:
            self._limits.check("tables", self._tables, "the number of tables in the file")
        slots, plan = self._slots(start), _plan(table)
        if len(slots) > len(plan):
            slot = next(i for i in range(len(plan), len(slots)) if slots[i])
            owner = f"TOSA {self._version}" if self._version else "any TOSA version"
            raise Fault(f"slot {slot} is in use, which a {table.__name__} of {owner} does not have")
        fields: Fields = {}
        for offset, (field, read) in zip(slots, plan, strict=False):
            if not offset:
                continue
            try:
                if field.kind != "union":
                    fields[field.name] = read(self, start + offset, field)
                elif member := field.tables.get(fields.get("attribute_type", "NONE")):
                    fields[field.name] = self._table(start + offset, member)
            except Fault as fault:
                raise fault.inside(field.key) from None
            except (struct.error, IndexError):
                raise self._damaged("the value").inside(field.key) from None
        return fields

    def _child(self, at: int, field: Field) -> Fields:
        return self._table(at, field.table)

    def _bool(self, at: int, field: Field) -> bool:
        if (value := self._content[at]) > 1:
            raise Fault(f"{value} is not a bool: the file is damaged or has another layout")
        return value == 1

    def _integer(self, at: int, field: Field) -> Any:
        return struct.unpack_from(f"<{STRUCT_CODES[field.wire]}", self._content, at)[0]

    def _integers(self, at: int, field: Field) -> tuple[int, ...]:
        code = STRUCT_CODES[field.wire]
        start, count = self._vector(at, struct.calcsize(code))
        return struct.unpack_from(f"<{count}{code}", self._content, start)

    def _float(self, at: int, field: Field) -> float:
        return float32_from_bits(_u32(self._content, at)[0])

    def _enum(self, at: int, field: Field) -> str:
        number: int = self._content[at] if field.kind == "tag" else _u32(self._content, at)[0]
        if number >= len(field.values):
            raise unknown_value(field, number, self._version)
        return field.values[number]

    def _bytes(self, at: int, field: Field) -> bytes:
        start, count = self._vector(at, 1)
        return self._content[start : start + count]

    def _text(self, at: int, field: Field) -> str:
        start, count = self._vector(at, 1)
        if self._content[start + count : start + count + 1] != b"\0":
            raise Fault("a string lacks its closing zero byte: the file is damaged")
        try:
            return self._content[start : start + count].decode()
        except UnicodeDecodeError:
            raise Fault("a string is not UTF-8") from None

    def _references(self, at: int, field: Field) -> list[Any]:
        start, count = self._vector(at, 4)
        read = self._text if field.kind == "text" else self._child
        items: list[Any] = []
        try:
            for item in range(start, start + 4 * count, 4):
                items.append(read(item, field))
        except Fault as fault:
            raise fault.inside(len(items)) from None
        return items


_Read = Callable[[BinaryReader, int, Field], Any]
_READERS: dict[tuple[str, bool], _Read] = {
    ("bool", False): BinaryReader._bool,
    ("integer", False): BinaryReader._integer,
    ("integer", True): BinaryReader._integers,
    ("float", False): BinaryReader._float,
    ("enum", False): BinaryReader._enum,
    ("tag", False): BinaryReader._enum,
    ("bytes", False): BinaryReader._bytes,
    ("text", False): BinaryReader._text,
    ("text", True): BinaryReader._references,
    ("table", False): BinaryReader._child,
    ("table", True): BinaryReader._references,
    ("union", False): BinaryReader._child,
}


@cache
def _plan(table: type[Table]) -> tuple[tuple[Field, _Read], ...]:
    return tuple((field, _READERS[field.kind, field.repeated]) for field in readable_fields(table))
