"""Field by field, how the graph that came back differs from the one that was sent."""

from collections.abc import Iterator
from typing import Any

from tosa_schema.codec.faults import path_text
from tosa_schema.codec.layout import fields_of
from tosa_schema.models import Graph
from tosa_schema.models.numbers import format_float
from tosa_schema.models.wire import Table, float32_bits
from tosa_schema.text import counted, quoted

_Path = tuple[str | int, ...]
_SHOWN_ITEMS = 12


def differences(sent: Graph, received: Graph) -> Iterator[tuple[str, str]]:
    """Each field's path without indices, and a sentence. Floats are compared by their bits."""
    if sent.VERSION != received.VERSION:
        yield "version", f"version was {sent.VERSION} and came back as {received.VERSION}"
        return
    for path, before, after in _compare(sent, received, ()):
        kind = ".".join(part for part in path if isinstance(part, str))
        yield kind, f"{path_text(path)} was {_shown(before)} and came back as {_shown(after)}"


def _compare(a: Any, b: Any, path: _Path) -> Iterator[tuple[_Path, Any, Any]]:
    if isinstance(a, Table) and type(a) is type(b):
        for field in fields_of(type(a)):
            yield from _compare(getattr(a, field.name), getattr(b, field.name), (*path, field.key))
    elif isinstance(a, tuple | bytes) and type(a) is type(b) and len(a) == len(b):
        for index, pair in enumerate(zip(a, b, strict=True)):
            yield from _compare(*pair, (*path, index))
    elif float32_bits(a) != float32_bits(b) if isinstance(a, float) else a != b:
        yield path, a, b


def _shown(value: Any) -> str:
    if value is None:
        return "absent"
    if isinstance(value, Table):
        return f"a {type(value).__name__}"
    if isinstance(value, tuple | bytes):
        if len(value) > _SHOWN_ITEMS or any(isinstance(item, Table) for item in value):
            return counted(len(value), "item")
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, float):
        return format_float(value, strict=False).strip('"')
    return quoted(value) if isinstance(value, str) else str(value).lower()
