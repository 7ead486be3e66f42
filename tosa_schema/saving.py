"""Saving a graph in any format. MLIR takes a migration, so this is above `codec`."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path

from tosa_schema import migrating
from tosa_schema.codec.reading import Format
from tosa_schema.codec.writing import encode, format_for, write_atomically
from tosa_schema.errors import UsageError
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.migrations import MigrationWarning
from tosa_schema.models import Graph


def dumps(
    graph: Graph,
    format: Format = "binary",
    *,
    llvm: int | None = None,
    verify: bool = True,
    limits: Limits = DEFAULT_LIMITS,
) -> bytes:
    """The content of a file: "binary", "flatc" for flatc's layout, compact "json", or "mlir".

    MLIR is for the release `llvm`, by default 22. The graph is migrated to that release's version,
    with the errors and warnings of `migrate`, and `verify` and `limits` as there.
    """
    return b"".join(_pieces(graph, format, llvm, verify, limits))


def save(
    graph: Graph,
    path: str | os.PathLike[str],
    format: Format | None = None,
    *,
    llvm: int | None = None,
    verify: bool = True,
    limits: Limits = DEFAULT_LIMITS,
) -> None:
    """Write what `dumps` gives, atomically. The extension `.json` or `.mlir` sets the format."""
    path = Path(path)
    format = format or format_for(path) or "binary"
    write_atomically(path, _pieces(graph, format, llvm, verify, limits))


def _pieces(
    graph: Graph, format: Format, llvm: int | None, verify: bool, limits: Limits
) -> Iterable[bytes]:
    if format != "mlir":
        if llvm is not None:
            raise UsageError('llvm= is for the format "mlir"')
        return encode(graph, format)
    text = migrating.to_mlir(graph, llvm, verify=verify, limits=limits)
    for warning in text.warnings:
        warnings.warn(warning, MigrationWarning, stacklevel=3)
    return [text.data]
