"""From the functions of a parsed MLIR text to graphs."""

from typing import TYPE_CHECKING

from tosa_schema.lazy import exports

__all__ = ["Entry", "FunctionGraph", "default_entry", "entries", "read_function"]

if TYPE_CHECKING:
    from tosa_schema.mlir.read.functions import (
        Entry,
        FunctionGraph,
        default_entry,
        entries,
        read_function,
    )
else:
    __getattr__, __dir__ = exports(__name__, {"functions": " ".join(__all__)})
