"""`load` and `loads`, and their form for commands."""

import os
import warnings

from tosa_schema.codec.reading import Reading
from tosa_schema.errors import TosaWarning
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.loading.sources import Source, open_file, open_input
from tosa_schema.models import Graph


def load(
    path: str | os.PathLike[str],
    version: str | None = None,
    *,
    limits: Limits = DEFAULT_LIMITS,
    partition: int | None = None,
    mapped: bool = False,
) -> Graph:
    """Read a binary or JSON file, or a partition of an ExecuTorch program.

    `version` overrides the stamp. With `mapped`, the large `data` of a large binary is a read-only
    `memoryview` of the file; if that changes, whatever then uses the data raises `ReadError`.
    Raises `ReadError` for the file's content, and `OSError` if it cannot be opened.
    """
    return _graph_of(open_file(path, limits, mapped=mapped), version, partition)


def loads(
    content: bytes | bytearray | memoryview | str,
    version: str | None = None,
    *,
    limits: Limits = DEFAULT_LIMITS,
    partition: int | None = None,
) -> Graph:
    """Read the content of a file, as `load` does."""
    content = content if isinstance(content, str | bytes) else bytes(content)
    return _graph_of(Source("", content, limits), version, partition)


def read_file(
    path: str | os.PathLike[str],
    version: str | None,
    limits: Limits,
    *,
    mapped: bool = False,
    partition: int | None = None,
    stdin: bool = False,
) -> Reading:
    """For a command: the one graph of a file. The options are those of `open_input`."""
    return open_input(path, limits, mapped=mapped, stdin=stdin).read(version, partition)


def _graph_of(source: Source, version: str | None, partition: int | None) -> Graph:
    reading = source.read(version, partition)
    name = source.name_of(reading.partition)
    for warning in reading.warnings:
        warnings.warn(f"{name}: {warning}" if name else warning, TosaWarning, stacklevel=3)
    return reading.graph
