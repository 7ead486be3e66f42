"""A graph as JSON: in flatc's layout, or strict and compact."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from tosa_schema.codec.appended import wire_values
from tosa_schema.codec.json_bytes import format_byte_vector
from tosa_schema.codec.layout import Field, written_fields
from tosa_schema.models import Graph
from tosa_schema.models.numbers import format_float
from tosa_schema.models.root import Version
from tosa_schema.models.wire import Table
from tosa_schema.spec.stamps import Stamp

_ESCAPE = re.compile(r"\\u([0-9a-f]{4})|\\.")


class JsonStyle(NamedTuple):
    """The default is `flatc --json --defaults-json`, in which Arm's test suites are kept."""

    quoted_keys: bool = False
    defaults: bool = True
    compact: bool = False


STRICT = JsonStyle(quoted_keys=True, compact=True)


def write_json(graph: Graph, style: JsonStyle) -> Iterator[bytes]:
    """The text in pieces, since a dump is twenty times the size of its graph."""
    writer = _Writer(graph, style)
    writer.table(graph, "" if style.compact else "\n")
    pending: list[str] = []
    for part in writer.parts:
        if isinstance(part, str):
            pending.append(part)
        else:
            yield "".join(pending).encode()
            pending.clear()
            yield from part
    yield "".join([*pending, "\n"]).encode()


class _Writer:
    """`newline` arguments are what starts a line at the current depth: nothing, when compact."""

    def __init__(self, graph: Graph, style: JsonStyle) -> None:
        self.parts: list[str | Iterator[bytes]] = []
        self._stamp = graph.version.stamp
        self._style = style
        self._indent = "" if style.compact else "  "

    def table(self, table: Table, newline: str) -> None:
        inner, comma, values = newline + self._indent, "", wire_values(table)
        self.parts.append("{")
        for field, key, print_default in _plan(type(table), self._style, self._stamp):
            value = values[field.name]
            # Compared as text, -0.0 is not the default.
            if value is None or (
                not print_default and value == field.default and str(value) == str(field.default)
            ):
                continue
            self.parts.append(f"{comma}{inner}{key}")
            comma = ","
            if field.repeated or field.kind == "bytes":
                self._vector(field, value, inner)
            else:
                self._item(field, value, inner)
        self.parts.append(f"{newline}}}")

    def _vector(self, field: Field, items: Any, newline: str) -> None:
        inner = newline + self._indent
        self.parts.append(f"[{inner if items else newline[:1]}")
        if field.kind == "bytes":
            self.parts.append(format_byte_vector(items, f",{inner}".encode()))
        elif field.kind == "integer":
            self.parts.append(f",{inner}".join(map(str, items)))
        else:
            for index, item in enumerate(items):
                self.parts.append(f",{inner}" if index else "")
                self._item(field, item, inner)
        self.parts.append(f"{newline}]")

    def _item(self, field: Field, value: Any, newline: str) -> None:
        match field.kind:
            case "table" | "union":
                self.table(value, newline)
            case "float":
                self.parts.append(format_float(value, strict=self._style.compact))
            case "text" | "enum" | "tag":
                self.parts.append(_ESCAPE.sub(_upper_case_escape, json.dumps(value)))
            case _:
                self.parts.append(str(value).lower())


@lru_cache(maxsize=1 << 10)
def _plan(table: type[Table], style: JsonStyle, stamp: Stamp) -> list[tuple[Field, str, bool]]:
    """Per field: the text before its value, and whether to print it at its default."""
    key = ('"{}"' if style.quoted_keys else "{}") + (":" if style.compact else ": ")
    defaults = style.defaults or issubclass(table, Version)
    return [
        (field, key.format(field.key_under(stamp)), defaults and not field.postdates(stamp))
        for field in written_fields(table)
    ]


def _upper_case_escape(match: re.Match[str]) -> str:
    return f"\\u{match[1].upper()}" if match[1] else match[0]
