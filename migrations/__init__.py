"""Moving a graph between versions, exactly or not at all. `migrating` checks the result."""

from tosa_schema.errors import TosaWarning

__all__ = ["DEFAULT_TARGET", "MigrationWarning"]

DEFAULT_TARGET = "1.0"
"""Fixed for good, so that a newer release does not change what a script writes."""


class MigrationWarning(TosaWarning):
    """The graph was migrated, and differs in a way that its user may have to act on."""
