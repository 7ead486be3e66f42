"""Which versions a release is written from, and what in them it would compute otherwise.

`spellings` refuses the operators, types and parameters that a release lacks. What is left is an
operator that a release has, but in another meaning or for fewer operands.
"""

from collections.abc import Callable
from typing import NamedTuple

from tosa_schema.errors import Obstacle
from tosa_schema.ir import Node
from tosa_schema.ops.binary import ZERO_TO_ZERO
from tosa_schema.spec.dtypes import FP8
from tosa_schema.spec.releases import LAST, describe, release_traits, span
from tosa_schema.spec.versions import LATEST, NEWEST, between

_LAST_UNSIGNED_TYPES = 19
"""Later releases lower RESCALE only on signless types, as 1.0 has them."""
_LAST_OLD = "0.90"
"""It has unsigned types like the old releases, and their POW."""
_LAST_TO_SKIP_NAN = "0.70"
_NAN_MODES = span(21)
"""Earlier releases skip NaN in an ARGMAX."""


def versions_for(release: int, own: str) -> tuple[str, ...]:
    """The versions to try for a graph of the version `own`, the best first.

    No release equals a version, so a later one may hold what the nearest lacks, such as SIN.
    """
    nearest = release_traits(release).version
    if release <= _LAST_UNSIGNED_TYPES:
        return nearest, _LAST_OLD, LATEST, NEWEST
    if between(nearest, until=_LAST_OLD):
        return LATEST, _LAST_OLD, NEWEST
    return (NEWEST, LATEST) if release == LAST and between(own, since=NEWEST) else (LATEST, NEWEST)


def ranks_nan_otherwise(version: str, release: int) -> bool:
    """Whether a plain ARGMAX of a version can give another index than the release's."""
    return release not in _NAN_MODES and not between(version, until=_LAST_TO_SKIP_NAN)


class _Gap(NamedTuple):
    ops: str
    feature: str
    applies: Callable[[Node], bool]
    releases: frozenset[int]
    """Those that have the feature."""


def _has_one_bias(node: Node) -> bool:
    return node.inputs[2].shape == (1,) and node.outputs[0].shape[-1:] != (1,)


_GAPS = (
    _Gap(
        "POW",
        "a POW that gives NaN for 0 to the power 0",
        lambda node: ZERO_TO_ZERO.covers(node.version),
        frozenset(),
    ),
    _Gap("ARGMAX", "FP8, which may be NaN", lambda node: node.inputs[0].type in FP8, _NAN_MODES),
    _Gap(
        "CONV2D CONV3D DEPTHWISE_CONV2D TRANSPOSE_CONV2D FULLY_CONNECTED",
        "one bias for all channels",
        _has_one_bias,
        span(19),
    ),
)
_GAPS_OF = {
    op: [gap for gap in _GAPS if op in gap.ops.split()] for gap in _GAPS for op in gap.ops.split()
}


def gaps(node: Node, release: int, where: Callable[[], str]) -> list[Obstacle]:
    """What a release would make of an operator that is not what its version means."""
    return [
        Obstacle(where(), gap.feature, f"needs {describe(gap.releases)}")
        for gap in _GAPS_OF.get(node.op, ())
        if release not in gap.releases and gap.applies(node)
    ]
