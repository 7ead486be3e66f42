"""Graphs that are too large for a FlatBuffer."""

from collections import Counter
from collections.abc import Iterable

from tosa_schema.codec.layout import readable_fields
from tosa_schema.codec.walking import items_of
from tosa_schema.errors import Obstacle
from tosa_schema.models import Graph, models_of
from tosa_schema.models.wire import Table
from tosa_schema.spec.dtypes import DTYPES, canonical
from tosa_schema.spec.versions import VERSIONS

FLATBUFFER_BYTES = 2**31 - 1


def takes_outlying_data(version: str) -> bool:
    """Whether readers of a version look for a tensor's data behind the FlatBuffer."""
    return can_point_to_data(models_of(version).TosaTensor)


def can_point_to_data(table: type[Table]) -> bool:
    return {"data", "offset", "size"} <= {field.name for field in readable_fields(table)}


def too_large() -> Obstacle:
    first = next(filter(takes_outlying_data, VERSIONS))
    return Obstacle("graph", "a binary of more than 2 GiB", f"needs {first} or later")


def too_large_for(graph: Graph, versions: Iterable[str]) -> list[str]:
    """The versions in which the graph, once migrated, cannot be a binary. This touches no data.

    It counts the tensors' data alone. Where the tables tip the balance, the writer refuses.
    """
    by_type: Counter[str] = Counter()
    for _, tensor in items_of(graph, "tensors"):
        by_type[tensor.type] += len(tensor.data or b"")
    held = [(d, size) for type, size in by_type.items() if (d := DTYPES.get(canonical(type)))]

    def size_in(version: str) -> int:
        return sum(n * d.stored_bits(version) // d.stored_bits(graph.VERSION) for d, n in held)

    return [v for v in versions if size_in(v) > FLATBUFFER_BYTES and not takes_outlying_data(v)]
