"""Checked access to a FlatBuffer.

The `flatbuffers` runtime trusts every offset, so this follows them itself and checks each.
A position is that of a table, or of the length in front of a vector or string.
"""

import struct
from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

from tosa_schema.codec.faults import FileFault

_Item = TypeVar("_Item")

# Offsets may be shared, so a file can describe more than it holds. Reading is charged in bytes
# against a multiple of the file's size that no writer's sharing of names or weights comes near.
_EXPANSION = 32
_SMALL_FILE_ALLOWANCE = 1 << 20
_TABLE_COST = 128
_ITEM_COST = 16
_USUAL_VTABLE = 64  # bytes

_u16 = struct.Struct("<H").unpack_from
_u32 = struct.Struct("<I").unpack_from
_i32 = struct.Struct("<i").unpack_from


class FlatBuffer:
    def __init__(self, content: memoryview) -> None:
        self.content = content
        self._vtables: dict[int, tuple[int, ...]] = {}
        self.renew_allowance()

    def renew_allowance(self) -> None:
        """Before the file is read once more."""
        self._allowance = _EXPANSION * len(self.content) + _SMALL_FILE_ALLOWANCE

    def outside(self, what: str) -> FileFault:
        size = len(self.content)
        return FileFault(f"{what} lies outside the file's {size:,} bytes: it is damaged")

    def root(self) -> int:
        return self.follow(0)

    def follow(self, at: int) -> int:
        """Where the offset stored at `at` leads."""
        if not (offset := self.number(at, "I")):
            raise null_offset()
        return at + offset

    def number(self, at: int, code: str) -> int:
        """The integer at a position. `code` is that of `struct`."""
        try:
            number: int = struct.unpack_from(f"<{code}", self.content, at)[0]
        except struct.error:
            raise self.outside(f"the value at byte {at}") from None
        return number

    def vtable(self, table: int) -> int:
        """Where a table's vtable is said to be; `slots` checks that."""
        self._allowance -= _TABLE_COST
        if self._allowance < 0:
            raise _expanded()
        try:
            distance: int = _i32(self.content, table)[0]
        except struct.error:
            raise self.outside(f"the table at byte {table}") from None
        return table - distance

    def slots(self, table: int) -> tuple[int, ...]:
        """The place of each field within a table, up to the last one in use; 0 if it is absent."""
        return self._slots(table, self.vtable(table))

    def _slots(self, table: int, vtable: int) -> tuple[int, ...]:
        content = self.content
        if (slots := self._vtables.get(vtable)) is None:
            size = _u16(content, vtable)[0] if 0 <= vtable <= len(content) - 2 else 0
            if size < 4 or size % 2 or vtable + size > len(content):
                raise self.outside(f"the vtable of the table at byte {table}")
            self._allowance -= size * 4
            read = _usual_slots_in if size <= _USUAL_VTABLE else _slots_in
            if (slots := read(content[vtable : vtable + size].tobytes())) is None:
                raise FileFault(f"a field lies outside the table at byte {table}: it is damaged")
            self._vtables[vtable] = slots
        return slots

    def _field(self, table: int, slot: int) -> int | None:
        slots = self.slots(table)
        return table + slots[slot] if slot < len(slots) and slots[slot] else None

    def scalar(self, table: int, slot: int, code: str) -> int:
        """An integer field whose default is 0."""
        at = self._field(table, slot)
        return 0 if at is None else self.number(at, code)

    def child(self, table: int, slot: int) -> int | None:
        """The position of the table, vector or string that a field leads to."""
        at = self._field(table, slot)
        return None if at is None else self.follow(at)

    def count(self, vector: int, item_size: int) -> int:
        try:
            count: int = _u32(self.content, vector)[0]
        except struct.error:
            raise self.outside(f"the vector at byte {vector}") from None
        size = count * item_size
        if vector + 4 + size > len(self.content):
            raise self.outside(f"the end of a vector of {count:,} items")
        self._allowance -= _ITEM_COST + size
        if self._allowance < 0:
            raise _expanded()
        return count

    def view(self, vector: int) -> memoryview:
        """A vector of bytes, not copied."""
        return self.content[vector + 4 : vector + 4 + self.count(vector, 1)]

    def integers(self, code: str, item_size: int, vector: int) -> tuple[int, ...]:
        count = self.count(vector, item_size)
        return struct.unpack_from(f"<{count}{code}", self.content, vector + 4)

    def text(self, string: int) -> str:
        content = self.content
        try:
            end = string + 4 + _u32(content, string)[0]
            if content[end]:
                raise FileFault("a string lacks its closing zero byte: the file is damaged")
            self._allowance -= _ITEM_COST + end - string
            if self._allowance < 0:
                raise _expanded()
            return content[string + 4 : end].tobytes().decode()
        except (struct.error, IndexError):
            raise self.outside(f"the string at byte {string}") from None
        except UnicodeDecodeError:
            raise FileFault("a string is not UTF-8") from None

    def each(self, read: Callable[[int], _Item], vector: int) -> tuple[_Item, ...]:
        """What `read` makes of each table or string in a vector."""
        content, end = self.content, vector + 4 * self.count(vector, 4)
        items: list[_Item] = []
        try:
            while vector < end:
                vector += 4
                if not (offset := _u32(content, vector)[0]):
                    raise null_offset()
                items.append(read(vector + offset))
        except FileFault as fault:
            raise fault.inside(len(items)) from None
        return tuple(items)


def _slots_in(vtable: bytes) -> tuple[int, ...] | None:
    """None if a field lies outside its table."""
    _, table_size, *offsets = struct.unpack(f"<{len(vtable) // 2}H", vtable)
    if any(offset and not 4 <= offset < table_size for offset in offsets):
        return None
    while offsets and not offsets[-1]:
        offsets.pop()
    return tuple(offsets)


# The files of a batch have the same few vtables, and a small one uses each once or twice.
# Keeping them saves about 5% of validating 1,000 small binaries.
_usual_slots_in = lru_cache(maxsize=1 << 10)(_slots_in)


def null_offset() -> FileFault:
    return FileFault("an offset points at itself: the file is damaged")


def _expanded() -> FileFault:
    return FileFault(f"shared offsets expand the file to more than {_EXPANSION} times its size")
