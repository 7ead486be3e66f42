"""Loading a graph from a file or its content."""

import os
import warnings

from tosa_schema.codec.faults import Fault
from tosa_schema.codec.reading import Reading, read_content, read_file
from tosa_schema.errors import ReadError, TosaWarning
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.models import Graph
from tosa_schema.text import printable

__all__ = ["Reading", "load", "loads", "read_file"]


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
