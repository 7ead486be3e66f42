"""Frozen models of the file format, in one module per version: `v0_41` to `v1_1`.

They check structure and value ranges only. A graph that breaks an operator's rule is still a graph.
"""

from functools import cache
from importlib import import_module
from types import ModuleType

from tosa_schema.errors import UsageError
from tosa_schema.models.root import Graph
from tosa_schema.spec.versions import VERSIONS

__all__ = ["VERSIONS", "Graph", "version_of"]


def version_of(graph: Graph) -> str:
    """The version whose layout and rules the graph has: one of `VERSIONS`."""
    if not isinstance(graph, Graph):
        raise UsageError(f"expected a graph, as load() returns it, not {type(graph).__name__}")
    return graph.VERSION


def models_of(version: str) -> ModuleType:
    """The module of a version, imported on first use."""
    return import_module(f"{__name__}.v{version.replace('.', '_')}")


@cache
def graph_class(version: str) -> type[Graph]:
    root: type[Graph] = models_of(version).TosaGraph
    return root
