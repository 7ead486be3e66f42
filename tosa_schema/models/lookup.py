"""The models of a version, and the version of a graph."""

from functools import cache
from importlib import import_module
from types import ModuleType

from tosa_schema.errors import UsageError
from tosa_schema.models.root import Graph


def version_of(graph: Graph) -> str:
    """The version whose layout and rules the graph has: one of `VERSIONS`."""
    if not isinstance(graph, Graph):
        raise UsageError(f"expected a graph, as load() returns it, not {type(graph).__name__}")
    return graph.VERSION


def models_of(version: str) -> ModuleType:
    """The module of a version, imported on first use."""
    return import_module(f"{__package__}.v{version.replace('.', '_')}")


@cache
def graph_class(version: str) -> type[Graph]:
    root: type[Graph] = models_of(version).TosaGraph
    return root
