"""Frozen models of the file format, in one module per version: `v0_41` to `v1_1`.

They check structure and value ranges only. A graph that breaks an operator's rule is still a graph.

They are the one source of the wire format. FlatBuffers stores a record, which it calls a table, as
numbered slots; `wire` says how a class declares them, and `codec.layout` reads that off. Versions
share a class only if slots, defaults, enums and meaning match.
"""

from typing import TYPE_CHECKING

from tosa_schema.lazy import exports
from tosa_schema.spec.versions import VERSIONS

__all__ = ["VERSIONS", "Graph", "graph_class", "models_of", "version_of"]

if TYPE_CHECKING:
    from tosa_schema.models.root import Graph, graph_class, models_of, version_of
else:
    __getattr__, __dir__ = exports(__name__, {"root": "Graph graph_class models_of version_of"})
