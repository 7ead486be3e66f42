"""The faults of a graph that the next version would allow, where that one only appends."""

from collections import Counter

from tosa_schema.ir.read import read_as
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.models import Graph
from tosa_schema.validator.validation import examine


def needs_later(graph: Graph, limits: Limits = DEFAULT_LIMITS) -> bool:
    """Whether some operator has fewer errors in the version of the stamp than in the graph's."""
    stamped = graph.version.stamp.version
    assert stamped
    errors = _errors(graph, graph.VERSION, limits)
    return bool(errors and errors - _errors(graph, stamped, limits))


def _errors(graph: Graph, version: str, limits: Limits) -> Counter[tuple[object, ...]]:
    places = (error.location for error in examine(read_as(graph, version), limits).errors)
    return Counter((at.region, at.block, at.operator_index) for at in places)
