"""The wire layout of a table, read off its model. Codecs and schemas are all driven by it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

from tosa_schema.models.operator import TAGGED, OperatorTable
from tosa_schema.models.wire import (
    Added,
    Aligned,
    Mappable,
    Numbered,
    Renamed,
    Synonym,
    Table,
    Wire,
)
from tosa_schema.spec.stamps import Stamp

Kind = Literal["bool", "integer", "float", "enum", "tag", "text", "bytes", "table", "union"]
Fields = dict[str, Any]
"""The fields that a table holds, by Python name, as a reader gives them to the models."""
_Mark = TypeVar("_Mark")

_PLAIN: dict[type, tuple[Kind, str]] = {
    bool: ("bool", "bool"),
    int: ("integer", ""),
    float: ("float", ""),
    str: ("text", "string"),
    bytes: ("bytes", "[ubyte]"),
}


class Field(NamedTuple):
    name: str
    key: str
    """The name in JSON and `.fbs` files."""
    kind: Kind
    wire: str
    """The `.fbs` type of the field, or of an item if it is `repeated`."""
    repeated: bool
    default: object
    values: tuple[str, ...]
    """Of an enum or union tag, the names in wire order."""
    tables: Mapping[str, type[Table]]
    """The classes that a table or union can have, by name."""
    marks: tuple[object, ...]

    @property
    def table(self) -> type[Table]:
        return self.tables[self.wire]

    @property
    def is_offset(self) -> bool:
        """Whether a table stores where the value is, and not the value itself."""
        return self.repeated or self.kind in ("text", "bytes", "table", "union")

    @property
    def alignment(self) -> int | None:
        aligned = self.mark(Aligned)
        return aligned and aligned.to

    @property
    def is_mappable(self) -> bool:
        return self.mark(Mappable) is not None

    @property
    def numbers(self) -> Sequence[int]:
        """On the wire, of each of the `values`."""
        numbered = self.mark(Numbered)
        return numbered.numbers if numbered else range(len(self.values))

    @property
    def is_open(self) -> bool:
        """Whether an enum takes numbers that have no name."""
        numbered = self.mark(Numbered)
        return numbered is not None and numbered.is_open

    def number_of(self, value: str | int) -> int:
        return value if isinstance(value, int) else self.numbers[self.values.index(value)]

    def names_by_number(self) -> dict[int, str]:
        return dict(zip(self.numbers, self.values, strict=True))

    @property
    def synonyms(self) -> dict[str, str]:
        synonym = self.mark(Synonym)
        return {synonym.name: synonym.means} if synonym else {}

    @property
    def keys(self) -> tuple[str, ...]:
        """Every name that the field has had under its version."""
        renamed = self.mark(Renamed)
        return (self.key, renamed.before) if renamed else (self.key,)

    def key_under(self, stamp: Stamp) -> str:
        renamed = self.mark(Renamed)
        return renamed.before if renamed and stamp.predates(renamed.release) else self.key

    def postdates(self, stamp: Stamp) -> bool:
        """Whether readers of files with this stamp may not know the field."""
        added = self.mark(Added)
        return added is not None and stamp.predates(added.release)

    def mark(self, kind: type[_Mark]) -> _Mark | None:
        return _find(self.marks, kind)


def _find(marks: tuple[object, ...], kind: type[_Mark]) -> _Mark | None:
    return next((mark for mark in marks if isinstance(mark, kind)), None)


@cache
def fields_of(table: type[Table]) -> tuple[Field, ...]:
    """The fields of a table's model, in slot order."""
    return tuple(_describe(table, name) for name in table.model_fields)


@cache
def readable_fields(table: type[Table]) -> tuple[Field, ...]:
    """A field for each slot that a file may use."""
    last = {field.name: field for field in fields_of(table.APPENDED)} if table.APPENDED else {}
    return (*(field for field in fields_of(table) if field.name not in last), *last.values())


def written_fields(table: type[Table]) -> tuple[Field, ...]:
    """A field for each slot of the table's own version."""
    return readable_fields(table) if table.WRITES_APPENDED else fields_of(table)


@cache
def wire_only_fields(table: type[Table]) -> tuple[Field, ...]:
    """The slots that the model has no field for."""
    return tuple(field for field in readable_fields(table) if field.name not in table.model_fields)


@cache
def tables_under(
    root: type[Table], fields: Callable[[type[Table]], tuple[Field, ...]]
) -> tuple[type[Table], ...]:
    """The root and every table that its fields lead to, each after the tables that it uses."""
    used = (table for field in fields(root) for table in field.tables.values())
    return tuple(dict.fromkeys([*(t for table in used for t in tables_under(table, fields)), root]))


def _describe(table: type[Table], name: str) -> Field:
    info = table.model_fields[name]
    item, repeated, marks = _unwrap(info.annotation, tuple(info.metadata))
    values: tuple[str, ...] = ()
    tables: Mapping[str, type[Table]] = {}
    kind: Kind
    if issubclass(table, OperatorTable) and name == "attribute_type":
        kind, wire, values = "tag", "Attribute", ("NONE", *table.attribute_tables())
    elif issubclass(table, OperatorTable) and TAGGED in marks:
        kind, wire, tables = "union", "Attribute", table.attribute_tables()
    elif get_origin(item) is Literal:
        kind, wire, values = "enum", "", get_args(item)
    elif item in _PLAIN:
        kind, wire = _PLAIN[item]
    else:
        kind, wire, tables = "table", item.__name__, {item.__name__: item}
    if declared := _find(marks, Wire):
        wire = declared.name
    default = None if kind == "table" else info.default
    return Field(name, info.alias or name, kind, wire, repeated, default, values, tables, marks)


def _unwrap(annotation: object, marks: tuple[object, ...]) -> tuple[Any, bool, tuple[object, ...]]:
    """Strip `| None`, `tuple` and `Annotated` from a type: (item, repeated, marks)."""
    repeated = False
    while (origin := get_origin(annotation)) in (Annotated, Union, UnionType, tuple):
        annotation, *rest = (arg for arg in get_args(annotation) if arg is not NoneType)
        repeated |= origin is tuple
        if origin is Annotated:
            marks += tuple(rest)
    return annotation, repeated, marks
