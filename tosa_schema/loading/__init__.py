"""Loading a graph from a file or its content."""

from typing import TYPE_CHECKING

from tosa_schema.codec.programs import Partition
from tosa_schema.codec.reading import Reading
from tosa_schema.lazy import exports

__all__ = ["Partition", "Reading", "Source", "load", "loads", "open_input", "read_file"]

if TYPE_CHECKING:
    from tosa_schema.loading.graphs import load, loads, read_file
    from tosa_schema.loading.sources import Source, open_input
else:
    __getattr__, __dir__ = exports(
        __name__, {"graphs": "load loads read_file", "sources": "Source open_input"}
    )
