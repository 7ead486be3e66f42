"""A parsed JSON document to a graph, with the liberties that flatc allows."""

import math
from functools import cache, reduce
from operator import or_
from typing import Any, NoReturn

from pydantic import ValidationError

from tosa_schema.codec.appended import absorb_appended
from tosa_schema.codec.faults import FileFault, shown, suggestion, unknown_value
from tosa_schema.codec.json_syntax import SCHEMA_KEY, RepeatedKey
from tosa_schema.codec.layout import Field, Fields, fields_of, readable_fields
from tosa_schema.limits import Limits
from tosa_schema.models import Graph, graph_class
from tosa_schema.models.numbers import FLOAT32_OVERFLOW, parse_number
from tosa_schema.models.root import Version
from tosa_schema.models.wire import INTEGER_RANGES, Table
from tosa_schema.spec.stamps import Stamp


class JsonReader:
    numbers_enums = False

    def __init__(self, root: dict[str, object], limits: Limits) -> None:
        if "blocks" not in root and "regions" not in root and "version" not in root:
            raise FileFault("this JSON is not a TOSA graph: it has no version, blocks or regions")
        self._root = root
        self._limits = limits
        self._version = ""
        self._tables = 0
        self.defaults_spelled = 0
        self.defaults_omitted = 0

    def stamp_fields(self) -> Fields:
        """The numbers that the version table spells out."""
        if self._root.get("version") is None:
            return {}
        try:
            return self._table(self._root["version"], Version)
        except FileFault as fault:
            raise fault.inside("version") from None

    def is_flat(self) -> bool:
        return "blocks" in self._root

    def writer(self) -> str | None:
        release = self._root.get("software_version")
        return str(release.get("_modifier", "")) if isinstance(release, dict) else None

    def graph(self, version: str, stamp: Stamp, root: type[Graph] | None = None) -> Graph:
        """The whole document, under the layout of a version or of another `root` table for it."""
        self._version = version
        self._tables = self.defaults_spelled = self.defaults_omitted = 0
        root = root or graph_class(version)
        fields = self._table(self._root, root) | {"version": stamp._asdict()}
        try:
            return root.model_validate(fields)
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            raise FileFault(first["msg"].removeprefix("Value error, "), *first["loc"]) from None

    def _table(self, source: object, table: type[Table]) -> Fields:
        if isinstance(source, list):
            source = _by_position(source, table)
        if not isinstance(source, dict):
            raise _expected("a table in braces", source)
        self._tables += 1
        self._limits.check("tables", self._tables, "the number of tables in the file")
        known = _fields_by_key(table)
        fields: Fields = {}
        # In slot order, so that a union's tag is known before its table.
        for key, field in known.items():
            if (value := source.get(key)) is None:
                self.defaults_omitted += field.kind == "tag"
                continue
            try:
                if isinstance(value, RepeatedKey) or field.name in fields:
                    raise FileFault("this key is given twice")
                fields[field.name] = value = self._field(value, field, fields)
            except FileFault as fault:
                raise fault.inside(key) from None
            if value == field.default and not (field.is_offset or issubclass(table, Version)):
                self.defaults_spelled += 1
        for key in source:
            if key not in known and key != SCHEMA_KEY:
                raise self._unknown_key(key, table)
        absorb_appended(table, fields, _lost_data)
        return fields

    def _unknown_key(self, key: str, table: type[Table]) -> FileFault:
        owner = f" of TOSA {self._version}" if self._version else ""
        hint = suggestion(key, _fields_by_key(table))
        return FileFault(f"a {table.__name__}{owner} has no key {shown(key)}{hint}")

    def _field(self, value: object, field: Field, siblings: Fields) -> object:
        if field.kind == "union":
            if member := field.tables.get(siblings.get("attribute_type", "NONE")):
                return self._table(value, member)
            raise FileFault("there is no attribute_type to say which table this is")
        if field.kind == "bytes" and isinstance(value, bytes):
            return value
        if not field.repeated and field.kind != "bytes":
            return self._item(value, field)
        if not isinstance(value, list):
            raise _expected("a list", value)
        items = value if _are_plain_integers(value, field) else self._items(value, field)
        return bytes(items) if field.kind == "bytes" else items

    def _items(self, values: list[object], field: Field) -> list[Any]:
        items: list[object] = []
        try:
            for value in values:
                items.append(self._item(value, field))
        except FileFault as fault:
            raise fault.inside(len(items)) from None
        return items

    def _item(self, value: object, field: Field) -> object:
        match field.kind:
            case "table" | "union":
                return self._table(value, field.table)
            case "text":
                if not isinstance(value, str):
                    raise _expected("a string", value)
                return value
            case "enum" | "tag":
                return self._enum(value, field)
            case "bool":
                if value in (False, True, "false", "true"):
                    return value in (True, "true")
                if (number := _number(value)) is None or number not in range(256):
                    raise _expected("true or false", value)
                return number != 0
            case "float":
                if (number := _number(value)) is None:
                    raise _expected("a number", value)
                return number * math.inf if abs(number) >= FLOAT32_OVERFLOW else number
            case "integer" | "bytes":
                low, high = _range_of(field)
                number = _number(value)
                if number is None or not low <= number <= high or number != int(number):
                    raise _expected(f"an integer from {low} to {high}", value)
                return int(number)

    def _enum(self, value: object, field: Field) -> str | int:
        if value in field.values:
            return str(value)
        if isinstance(value, str) and value in field.synonyms:
            return field.synonyms[value]
        if (number := _number(value)) is not None and 0 <= number < 2**32 and number == int(number):
            names = field.names_by_number()
            if number in names or field.is_open:
                return names.get(int(number), int(number))
        if isinstance(value, str) and set(words := value.split(" ")) <= set(field.values):
            # flatc takes several names for flags, in any enum.
            return self._enum(reduce(or_, map(field.number_of, words)), field)
        raise unknown_value(field, value, self._version)


@cache
def _fields_by_key(table: type[Table]) -> dict[str, Field]:
    return {key: field for field in readable_fields(table) for key in field.keys}


def _by_position(values: list[object], table: type[Table]) -> dict[str, object]:
    """flatc takes a list with a value for every field in place of a table."""
    for fields in (fields_of(table), readable_fields(table)):
        if len(values) == len(fields):
            return {field.key: value for field, value in zip(fields, values, strict=True)}
    raise _expected("a table in braces", values)


def _lost_data(offset: int, size: int) -> NoReturn:
    raise FileFault("the data lies after the flatbuffer, and JSON has lost it; read the binary")


def _range_of(field: Field) -> tuple[int, int]:
    return (0, 255) if field.kind == "bytes" else INTEGER_RANGES[field.wire]


def _are_plain_integers(values: list[Any], field: Field) -> bool:
    if field.kind not in ("integer", "bytes") or set(map(type, values)) != {int}:
        return False
    low, high = _range_of(field)
    return bool(low <= min(values) and max(values) <= high)


def _number(value: object) -> int | float | None:
    if isinstance(value, str):
        return parse_number(value.strip(" "))
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def _expected(what: str, value: object) -> FileFault:
    if isinstance(value, RepeatedKey):
        return FileFault("this key is given twice")
    return FileFault(f"expected {what}, found {shown(value)}")
