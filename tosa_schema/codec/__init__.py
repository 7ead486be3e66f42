"""Reading and writing: FlatBuffers binaries and flatc's JSON."""

import os
import warnings
from pathlib import Path

from tosa_schema.codec.faults import Fault
from tosa_schema.codec.reading import Format, Reading, read_content, read_file
from tosa_schema.codec.writing import encode, format_for, write_atomically
from tosa_schema.errors import ReadError, TosaWarning
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.models import Graph
from tosa_schema.text import printable

__all__ = ["dumps", "load", "loads", "save"]


def load(
    path: str | os.PathLike[str], version: str | None = None, *, limits: Limits = DEFAULT_LIMITS
) -> Graph:
    """Read a binary or JSON file. `version` overrides its stamp.

    Raises `ReadError` for its content, and `OSError` if it cannot be opened.
    """
    return _graph_of(read_file(path, version, limits), f"{printable(os.fspath(path))}: ")


def loads(
    content: bytes | bytearray | memoryview | str,
    version: str | None = None,
    *,
    limits: Limits = DEFAULT_LIMITS,
) -> Graph:
    """Read the content of a binary or JSON file. `version` overrides its stamp."""
    try:
        content = content if isinstance(content, str | bytes) else bytes(content)
        return _graph_of(read_content(content, version, limits), "")
    except Fault as fault:
        raise ReadError(str(fault)) from None


def _graph_of(reading: Reading, prefix: str) -> Graph:
    for warning in reading.warnings:
        warnings.warn(prefix + warning, TosaWarning, stacklevel=3)
    return reading.graph


def dumps(graph: Graph, format: Format = "binary") -> bytes:
    """The content of a file: "binary", "flatc" for flatc's layout, or strict, compact "json"."""
    return b"".join(encode(graph, format))


def save(graph: Graph, path: str | os.PathLike[str], format: Format | None = None) -> None:
    """Write a file atomically: in flatc's layout if it ends in `.json`, else binary."""
    path = Path(path)
    write_atomically(path, encode(graph, format or format_for(path) or "binary"))
