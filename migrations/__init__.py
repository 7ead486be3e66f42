"""Moving a graph between versions, exactly or not at all."""

import warnings

from tosa_schema.errors import TosaWarning
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.migrations.route import migrate_with_notes
from tosa_schema.models import Graph

__all__ = ["MigrationWarning", "migrate"]

DEFAULT_TARGET = "1.0"
"""Fixed for good, so that a newer release does not change what a script writes."""


class MigrationWarning(TosaWarning):
    """The graph was migrated, and differs in a way that its user may have to act on."""


def migrate(graph: Graph, to: str = DEFAULT_TARGET, *, limits: Limits = DEFAULT_LIMITS) -> Graph:
    """A new graph of another version, with the same results and interface names.

    `to` is one of `VERSIONS`, a stamp such as "0.80.1", or "latest". Raises `MigrationError`,
    which lists every obstacle, if the graph has no exact form there. A difference that no rewrite
    removes, such as a UINT8 input that is now INT8, is issued as a `MigrationWarning`.
    """
    migration = migrate_with_notes(graph, to, limits)
    for caution in migration.cautions:
        warnings.warn(caution, MigrationWarning, stacklevel=2)
    return migration.graph
