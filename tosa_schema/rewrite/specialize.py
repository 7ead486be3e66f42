"""`specialize`: a graph in which every size is known."""

import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tosa_schema.codec.watching import watching_mapped_files
from tosa_schema.errors import MigrationError, Obstacle, TosaWarning
from tosa_schema.ir import NormalizedGraph, normalize
from tosa_schema.ir.write import write
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.migrating.checks import migrate_with_notes
from tosa_schema.models import Graph
from tosa_schema.sizes.given_shapes import choose_shapes
from tosa_schema.sizes.inference import refuse
from tosa_schema.sizes.static import static_form
from tosa_schema.spec.stamps import release_stamp
from tosa_schema.spec.versions import LATEST, between

_MAY_BE_BUILT_IN = (
    "the graph is static, and may have its old sizes built in. Export the model at the new size, "
    "or pass --keep-constants (keep_constants=True in Python) if its constants hold there too"
)


class Specialization(NamedTuple):
    graph: Graph
    normalized: NormalizedGraph
    cautions: tuple[str, ...]
    obstacles: tuple[Obstacle, ...] = ()
    """Why the graph of a draft did not go to the latest release."""


def specialize(
    graph: Graph,
    shapes: Mapping[str, Sequence[int]] | None = None,
    *,
    batch: int | None = None,
    keep_constants: bool = False,
    limits: Limits = DEFAULT_LIMITS,
) -> Graph:
    """A new, valid graph whose inputs have these shapes, and in which every size is known.

    `batch` is the first axis of each other input or variable in which that is unknown. A 1.1 graph
    comes back as 1.0 if it has an exact form there; any other keeps its version. Raises
    `InputError` for a missing or misnamed shape, and `InvalidGraphError`, with the operator and
    the arithmetic, for shapes that the graph cannot have.

    A static graph is also refused wherever a constant may have been made for the old size, as the
    1/49 of a mean is. `keep_constants` takes the constants as they are, with a warning.
    """
    result = specialize_with_notes(
        graph, {} if shapes is None else shapes, batch, limits, keep_constants=keep_constants
    )
    for caution in result.cautions:
        warnings.warn(caution, TosaWarning, stacklevel=2)
    return result.graph


@watching_mapped_files
def specialize_with_notes(
    graph: Graph,
    shapes: Mapping[str, Sequence[int]],
    batch: int | None,
    limits: Limits,
    *,
    keep_constants: bool,
) -> Specialization:
    normalized, built_in = static_form(graph, lambda g: choose_shapes(g, shapes, batch), limits)
    if built_in and not keep_constants:
        refuse(built_in, _MAY_BE_BUILT_IN)
    cautions = [f"{found.location}: {found.message}" for found in built_in]
    if normalized.stamp.version != normalized.version:  # a draft's, of which it needs nothing
        normalized.stamp = release_stamp(normalized.version)
    static = Specialization(write(normalized), normalized, tuple(cautions))
    return static if between(normalized.version, until=LATEST) else _released(static, limits)


def _released(static: Specialization, limits: Limits) -> Specialization:
    try:
        migration = migrate_with_notes(static.graph, LATEST, limits=limits)
    except MigrationError as error:
        failed_check = Obstacle("the graph", str(error), f"it stays {static.normalized.version}")
        return static._replace(obstacles=error.obstacles or (failed_check,))
    cautions = static.cautions + migration.warnings
    return Specialization(migration.graph, normalize(migration.graph), cautions)
