"""The tables of a graph of any version, each with its place in the file."""

from collections.abc import Iterator
from typing import Any, Literal

from tosa_schema.models import Graph

Place = tuple[str | int, ...]


def blocks_of(graph: Graph) -> Iterator[tuple[Place, Any]]:
    for index, block in enumerate(getattr(graph, "blocks", None) or ()):
        yield ("blocks", index), block
    for outer, region in enumerate(getattr(graph, "regions", None) or ()):
        for index, block in enumerate(region.blocks or ()):
            yield ("regions", outer, "blocks", index), block


def interface_names(graph: Graph) -> Iterator[str]:
    """The inputs and outputs of every block."""
    for _, block in blocks_of(graph):
        yield from (*(block.inputs or ()), *(block.outputs or ()))


def items_of(graph: Graph, name: Literal["operators", "tensors"]) -> Iterator[tuple[Place, Any]]:
    for place, block in blocks_of(graph):
        for index, item in enumerate(getattr(block, name) or ()):
            yield (*place, name, index), item
