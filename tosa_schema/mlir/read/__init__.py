"""From the functions of a parsed MLIR text to graphs."""

from tosa_schema.mlir.read.functions import (
    Entry,
    Reading,
    default_entry,
    entries,
    read_function,
)

__all__ = ["Entry", "Reading", "default_entry", "entries", "read_function"]
