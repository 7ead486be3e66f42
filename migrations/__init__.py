"""Moving a graph between versions, exactly or not at all. `migrating` checks the result.

`route` thaws a graph into a `Draft`, runs each `VersionStep` on it and freezes it under the
target's models, which is a check apart from the rewrites. A step, one file in `steps` per pair of
versions, is a list of `Change`s; going down they run in reverse. The larger ones are in `rewrites`.

A change must cope with faulty graphs. It declares what it `needs` of an operator: one that falls
short is refused, also where a fault would vanish, and later changes skip it. The `Emitter` writes
all new operators, from expressions that also find them again on the way back. `compare.rules` has
its own description of those forms, from which they are proved.
"""

from tosa_schema.errors import TosaWarning

__all__ = ["DEFAULT_TARGET", "MigrationWarning"]

DEFAULT_TARGET = "1.0"
"""Fixed for good, so that a newer release does not change what a script writes."""


class MigrationWarning(TosaWarning):
    """The graph was migrated, and differs in a way that its user may have to act on."""
