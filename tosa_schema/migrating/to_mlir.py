"""The one path from a graph to MLIR text that may be written or returned."""

from collections.abc import Mapping
from dataclasses import dataclass

from tosa_schema.compare.verification import Verification
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.models import Graph


@dataclass(frozen=True)
class MlirText:
    """A graph as MLIR text, and what there is to say about it."""

    data: bytes
    notes: Mapping[str, int]
    """What the migration to the release's version changed, and in how many places."""
    warnings: tuple[str, ...]
    """What the user may have to act on."""
    verification: Verification | None = None
    """None if the graph is invalid, or with `verify=False`."""


def to_mlir(
    graph: Graph,
    llvm: int | None = None,
    *,
    verify: bool = True,
    plain_operators: bool = False,
    seed: int = 0,
    limits: Limits = DEFAULT_LIMITS,
) -> MlirText:
    """The graph as a release of LLVM spells it, by default 22. The rest is as for `migrate`."""
    raise NotImplementedError
