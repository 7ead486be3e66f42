"""Graphs that are too large for a FlatBuffer."""

from collections.abc import Iterator
from functools import cache

from tosa_schema.codec.layout import readable_fields, tables_under
from tosa_schema.codec.walking import items_of
from tosa_schema.errors import Obstacle
from tosa_schema.models import Graph, graph_class
from tosa_schema.models.wire import Table
from tosa_schema.spec.dtypes import DTYPES, canonical
from tosa_schema.spec.versions import VERSIONS

FLATBUFFER_BYTES = 2**31 - 1


@cache
def takes_outlying_data(version: str) -> bool:
    """Whether readers of a version look for a tensor's data behind the FlatBuffer."""
    return any(map(can_point_to_data, tables_under(graph_class(version), readable_fields)))


def can_point_to_data(table: type[Table]) -> bool:
    return {"data", "offset", "size"} <= {field.name for field in readable_fields(table)}


def too_large() -> Obstacle:
    first = next(filter(takes_outlying_data, VERSIONS))
    return Obstacle("graph", "a binary of more than 2 GiB", f"needs {first} or later")


def size_obstacle(graph: Graph, version: str) -> Obstacle | None:
    """Why the graph, migrated to `version`, cannot be saved as a binary. This touches no data.

    It counts the tensors' data alone. Where the tables tip the balance, the writer refuses.
    """
    if sum(_data_sizes(graph, version)) <= FLATBUFFER_BYTES or takes_outlying_data(version):
        return None
    return too_large()


def _data_sizes(graph: Graph, version: str) -> Iterator[int]:
    for _, tensor in items_of(graph, "tensors"):
        if tensor.data and (dtype := DTYPES.get(canonical(tensor.type))):
            yield len(tensor.data) * dtype.stored_bits(version) // dtype.stored_bits(graph.VERSION)
