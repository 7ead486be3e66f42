"""The versions in their order, and the traits that tell them apart.

Code asks for a trait, as in `traits(version).regions`. Rows of other tables carry `since` and
`until`, which `between` reads. Nothing compares the names of versions.
"""

from typing import NamedTuple


class Traits(NamedTuple):
    """The defaults are those of the oldest version."""

    always_draft: bool = True
    """Whether the version has no release without the draft flag."""
    stamp_required: bool = False
    """Whether a binary must store its stamp."""
    levels: bool = False
    regions: bool = False
    """Whether blocks are grouped in regions."""
    branch_regions: bool = False
    """Whether the name of a branch may be that of a region."""
    branch_blocks: bool = True
    """Whether it may be that of a block beside its caller."""
    captures: bool = False
    """Whether a branch may use the tensors of its caller."""
    inferred_size: bool = False
    """Whether RESHAPE works out a -1, in its declared output too."""
    unsigned_types: bool = True
    sign_flags: bool = False
    """Whether RESCALE has flags that make a side unsigned."""
    variables: bool = False
    shape_operands: bool = False
    """Whether RESHAPE, TILE, SLICE and PAD take their shapes as operands."""
    sorted_operators: bool = False
    """Whether readers need each operator after those that it depends on."""
    shape_list: bool = False
    """Whether shapes are declared apart from tensors, and cannot be inputs or outputs."""
    own_tables: bool = False
    """Whether each operator has an attribute table of its own, even an empty one."""
    extensions: bool = False
    """Whether implementations are described by PRO-INT, PRO-FP and extensions."""
    locations: bool = False
    """Whether an operator says where in the source model it came from."""
    only_appends: bool = False
    """Whether the files of the version before are its own too, but for their stamp."""


# Each version has the traits of the one before it, but for these.
_CHANGES: dict[str, dict[str, bool]] = {
    "0.41": {},
    "0.50": {"always_draft": False, "levels": True},
    "0.60": {"regions": True, "captures": True},
    "0.70": {"stamp_required": True, "branch_regions": True, "inferred_size": True},
    "0.80": {"sign_flags": True, "variables": True},
    "0.90": {"inferred_size": False, "shape_operands": True, "sorted_operators": True},
    "1.0": {
        "branch_blocks": False,
        "captures": False,
        "unsigned_types": False,
        "shape_list": True,
        "own_tables": True,
        "extensions": True,
        "locations": True,
    },
    "1.1": {"always_draft": True, "only_appends": True},
}

VERSIONS = tuple(_CHANGES)
OLDEST, NEWEST = VERSIONS[0], VERSIONS[-1]
_POSITIONS = {version: position for position, version in enumerate(VERSIONS)}


def _accumulated() -> dict[str, Traits]:
    current = Traits()
    return {version: (current := current._replace(**new)) for version, new in _CHANGES.items()}


_TRAITS = _accumulated()
LATEST = next(version for version in reversed(VERSIONS) if not _TRAITS[version].always_draft)
"""The newest version that is no draft."""


def traits(version: str) -> Traits:
    return _TRAITS[version]


def position(version: str) -> int:
    """The place of a version in `VERSIONS`, to sort by."""
    return _POSITIONS[version]


def between(version: str, since: str = OLDEST, until: str = NEWEST) -> bool:
    """Whether `version` is in a range that includes both its ends."""
    return _POSITIONS[since] <= _POSITIONS[version] <= _POSITIONS[until]
