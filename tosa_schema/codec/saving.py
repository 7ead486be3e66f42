"""`dumps` and `save`."""

import os
from pathlib import Path

from tosa_schema.codec.reading import Format
from tosa_schema.codec.writing import encode, format_for, write_atomically
from tosa_schema.models import Graph


def dumps(graph: Graph, format: Format = "binary") -> bytes:
    """The content of a file: "binary", "flatc" for flatc's layout, or strict, compact "json"."""
    return b"".join(encode(graph, format))


def save(graph: Graph, path: str | os.PathLike[str], format: Format | None = None) -> None:
    """Write a file atomically: in flatc's layout if it ends in `.json`, else binary."""
    path = Path(path)
    write_atomically(path, encode(graph, format or format_for(path) or "binary"))
