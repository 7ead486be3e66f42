"""A graph as it is compared, and the settings of a comparison."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tosa_schema.executor.execution import CustomKernels
from tosa_schema.ir import NormalizedGraph, normalize
from tosa_schema.ir.read import read_as
from tosa_schema.limits import Limits
from tosa_schema.models import Graph
from tosa_schema.report import Report
from tosa_schema.validator.validation import examine


class Examined(NamedTuple):
    """A graph with its faults."""

    graph: NormalizedGraph
    report: Report


class Trial(NamedTuple):
    """How two graphs are to be compared."""

    inputs: Mapping[str, Any]
    seed: int
    plain_operators: bool
    """Whether to leave out the inputs on which the versions define an operator differently."""
    limits: Limits
    custom: CustomKernels | None = None


def examined(graph: Graph, limits: Limits) -> Examined:
    normalized = normalize(graph)
    return Examined(normalized, examine(normalized, limits))


def as_meant(graph: Graph, side: Examined, limits: Limits) -> Examined:
    """An early draft with the captures that its converter meant, if that makes it valid."""
    if side.report.ok or not graph.version.stamp.is_early_1_x:
        return side
    capturing = read_as(graph, side.graph.version, captures=True)
    report = examine(capturing, limits)
    return Examined(capturing, report) if report.ok else side
