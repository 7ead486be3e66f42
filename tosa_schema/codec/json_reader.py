"""A parsed JSON document to fields, with the liberties that flatc allows."""

from functools import cache
from typing import Any

from tosa_schema.codec.faults import Fault, shown, suggestion, unknown_value
from tosa_schema.codec.json_numbers import parse_number
from tosa_schema.codec.json_syntax import RepeatedKey
from tosa_schema.codec.layout import Field, Fields, readable_fields
from tosa_schema.limits import Limits
from tosa_schema.models import graph_class
from tosa_schema.models.root import Version
from tosa_schema.models.wire import INTEGER_RANGES, Table


class JsonReader:
    def __init__(self, root: dict[str, Any], limits: Limits) -> None:
        if "blocks" not in root and "regions" not in root and "version" not in root:
            raise Fault("this JSON is not a TOSA graph: it has no version, blocks or regions")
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
        except Fault as fault:
            raise fault.inside("version") from None

    def is_flat(self) -> bool:
        return "blocks" in self._root

    def fields(self, version: str) -> Fields:
        """The whole document, under the layout of a version."""
        self._version = version
        self._tables = self.defaults_spelled = self.defaults_omitted = 0
        return self._table(self._root, graph_class(version))

    def _table(self, source: Any, table: type[Table]) -> Fields:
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
                    raise Fault("this key is given twice")
                fields[field.name] = value = self._field(value, field, fields)
            except Fault as fault:
                raise fault.inside(key) from None
            self.defaults_spelled += value == field.default and not issubclass(table, Version)
        if not source.keys() <= known.keys():
            raise self._unknown_key(next(key for key in source if key not in known), table)
        return fields

    def _unknown_key(self, key: str, table: type[Table]) -> Fault:
        owner = f" of TOSA {self._version}" if self._version else ""
        hint = suggestion(key, _fields_by_key(table))
        return Fault(f"a {table.__name__}{owner} has no key {shown(key)}{hint}")

    def _field(self, value: Any, field: Field, siblings: Fields) -> Any:
        if field.kind == "union":
            if member := field.tables.get(siblings.get("attribute_type", "NONE")):
                return self._table(value, member)
            raise Fault("there is no attribute_type to say which table this is")
        if field.kind == "bytes" and isinstance(value, bytes):
            return value
        if not field.repeated and field.kind != "bytes":
            return self._item(value, field)
        if not isinstance(value, list):
            raise _expected("a list", value)
        items = value if _are_plain_integers(value, field) else self._items(value, field)
        return bytes(items) if field.kind == "bytes" else items

    def _items(self, values: list[Any], field: Field) -> list[Any]:
        items: list[Any] = []
        try:
            for value in values:
                items.append(self._item(value, field))
        except Fault as fault:
            raise fault.inside(len(items)) from None
        return items

    def _item(self, value: Any, field: Field) -> Any:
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
                if value not in (0, 1, "true", "false"):
                    raise _expected("true or false", value)
                return value in (1, "true")
            case "float":
                if (number := _number(value)) is None:
                    raise _expected("a number", value)
                return number
            case "integer" | "bytes":
                low, high = _range_of(field)
                number = _number(value)
                if number is None or not low <= number <= high or number != int(number):
                    raise _expected(f"an integer from {low} to {high}", value)
                return int(number)

    def _enum(self, value: Any, field: Field) -> str:
        if value in field.values:
            return str(value)
        if isinstance(value, str) and value in field.synonyms:
            return field.synonyms[value]
        if (number := _number(value)) is not None and number in range(len(field.values)):
            return field.values[int(number)]
        raise unknown_value(field, value, self._version)


@cache
def _fields_by_key(table: type[Table]) -> dict[str, Field]:
    return {key: field for field in readable_fields(table) for key in field.keys}


def _range_of(field: Field) -> tuple[int, int]:
    return (0, 255) if field.kind == "bytes" else INTEGER_RANGES[field.wire]


def _are_plain_integers(values: list[Any], field: Field) -> bool:
    if field.kind not in ("integer", "bytes") or set(map(type, values)) != {int}:
        return False
    low, high = _range_of(field)
    return bool(low <= min(values) and max(values) <= high)


def _number(value: Any) -> int | float | None:
    if isinstance(value, str):
        return parse_number(value)
    return value if type(value) in (int, float) else None


def _expected(what: str, value: Any) -> Fault:
    if isinstance(value, RepeatedKey):
        return Fault("this key is given twice")
    return Fault(f"expected {what}, found {shown(value)}")
