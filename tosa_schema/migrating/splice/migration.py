"""The one path from MLIR text to migrated text that may be written or returned."""

from collections.abc import Mapping
from dataclasses import dataclass

from tosa_schema.compare.verification import Verification
from tosa_schema.limits import DEFAULT_LIMITS, Limits


@dataclass(frozen=True)
class MlirMigration:
    """Migrated MLIR text, and what there is to say about it."""

    data: bytes
    """The new file, in the encoding of the old one. Equal to it if nothing had to change."""
    releases: frozenset[int]
    """The releases that the old text fits. None does if it mixes their spellings."""
    notes: Mapping[str, int]
    """What changed, and in how many places. These need no action."""
    warnings: tuple[str, ...]
    """What the user may have to act on."""
    verifications: tuple[tuple[str, Verification], ...] = ()
    """The name and the proof of each valid function that changed. Empty with `verify=False`."""


def migrate_mlir(
    data: bytes,
    llvm: int = 22,
    *,
    verify: bool = True,
    seed: int = 0,
    limits: Limits = DEFAULT_LIMITS,
) -> MlirMigration:
    """MLIR text with its TOSA operators and functions as another release of LLVM spells them."""
    raise NotImplementedError
