"""`specialize`: a graph in which every size is known."""

import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tosa_schema.errors import MigrationError, Obstacle
from tosa_schema.ir import NormalizedGraph, normalize
from tosa_schema.ir.write import write
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.migrations import MigrationWarning
from tosa_schema.migrations.route import migrate_with_notes
from tosa_schema.models import Graph
from tosa_schema.passes.given_shapes import choose_shapes
from tosa_schema.passes.sizing import check_structure, make_static
from tosa_schema.report import InvalidGraphError, Report
from tosa_schema.spec.stamps import release_stamp
from tosa_schema.spec.versions import LATEST, between
from tosa_schema.validator.unknown_sizes import INVALID_DIMENSION
from tosa_schema.validator.validation import examine


class Specialization(NamedTuple):
    graph: Graph
    normalized: NormalizedGraph
    obstacles: tuple[Obstacle, ...] = ()
    """Why the graph of a draft did not go to the latest release."""
    cautions: tuple[str, ...] = ()
    """Those of the migration, if it did."""


def specialize(
    graph: Graph,
    shapes: Mapping[str, Sequence[int]] | None = None,
    *,
    batch: int | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Graph:
    """A new, valid graph whose inputs have these shapes, and in which every size is known.

    `batch` is the first axis of each other input or variable in which that is unknown. A 1.1 graph
    comes back as 1.0 if it has an exact form there; any other keeps its version. Raises
    `InputError` for a missing or misnamed shape, and `InvalidGraphError`, with the operator and
    the arithmetic, for shapes that the graph cannot have.
    """
    result = specialize_with_notes(graph, {} if shapes is None else shapes, batch, limits)
    for caution in result.cautions:
        warnings.warn(caution, MigrationWarning, stacklevel=2)
    return result.graph


def specialize_with_notes(
    graph: Graph, shapes: Mapping[str, Sequence[int]], batch: int | None, limits: Limits
) -> Specialization:
    normalized = normalize(graph)
    check_structure(normalized, limits)
    try:
        make_static(normalized, choose_shapes(normalized, shapes, batch), limits)
    except InvalidGraphError as error:
        _blame_graph(graph, error.report, limits)
        raise
    if between(normalized.version, until=LATEST):
        if normalized.stamp.version != normalized.version:  # a draft's, of which it needs nothing
            normalized.stamp = release_stamp(normalized.version)
        return Specialization(write(normalized), normalized)
    static = write(normalized)
    try:
        released, _, cautions = migrate_with_notes(static, LATEST, limits)
    except MigrationError as error:
        return Specialization(static, normalized, error.obstacles)
    older = normalize(released)
    if errors := examine(older, limits).errors:
        needs = f"needs {normalized.version}"
        obstacles = (Obstacle(str(error.location), error.message, needs) for error in errors)
        return Specialization(static, normalized, tuple(obstacles))
    return Specialization(released, older, (), cautions)


def _blame_graph(graph: Graph, refusal: Report, limits: Limits) -> None:
    """Raise the graph's own errors if it had one of those in `refusal` to begin with."""
    report = examine(normalize(graph), limits)
    faults = {(error.code, error.location) for error in refusal.errors}
    own = (error for error in report.errors if error.code != INVALID_DIMENSION.name)
    if any((error.code, error.location) in faults for error in own):
        report.raise_for_errors()
