"""Which versions a release is written from, and what in them it would not compute.

`spellings` refuses what a release does not accept. What is left is an operator that it accepts,
but lowers with another meaning or not at all.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from tosa_schema.ir import Node
from tosa_schema.ops.binary import ZERO_TO_ZERO
from tosa_schema.spec.dtypes import FP8
from tosa_schema.spec.releases import LAST, describe, release_traits, span
from tosa_schema.spec.versions import LATEST, NEWEST, between

_LAST_TO_SKIP_NAN = "0.70"
"""Its ARGMAX is that of the releases before `_NAN_MODES`."""
_NAN_MODES = span(21)
_LAST_OLD = "0.90"
"""It has unsigned types like the old releases, and their POW."""
_LAST_WITHOUT_SIGN_FLAGS = "0.70"
"""On the way to it, the flags of a RESCALE become unsigned types."""
_UNSIGNED_TYPES = span(until=19)
"""Later releases lower RESCALE only on signless types."""


def versions_for(release: int, own: str) -> tuple[str, ...]:
    """The versions to try for a graph of the version `own`, the best first.

    No release equals a version, so a later one may hold what the nearest lacks, such as SIN.
    """
    nearest = release_traits(release).version
    if between(nearest, since=LATEST):
        is_draft = release == LAST and between(own, since=NEWEST)
        return (NEWEST, LATEST) if is_draft else (LATEST, NEWEST)
    if release not in _UNSIGNED_TYPES and between(own, since=LATEST):
        return LATEST, _LAST_OLD, NEWEST
    if between(nearest, until=_LAST_TO_SKIP_NAN):
        return tuple(dict.fromkeys((nearest, _LAST_TO_SKIP_NAN, _LAST_OLD, LATEST, NEWEST)))
    later = nearest, _LAST_OLD, LATEST, NEWEST
    return (*later, _LAST_WITHOUT_SIGN_FLAGS) if release in _UNSIGNED_TYPES else later


def ranks_nan_otherwise(version: str, release: int) -> bool:
    """Whether a plain ARGMAX of a version can give another index than the release's."""
    return release not in _NAN_MODES and not between(version, until=_LAST_TO_SKIP_NAN)


_Test: TypeAlias = Callable[[Node], bool]


class _Lack(NamedTuple):
    ops: str
    feature: str
    applies: _Test
    releases: frozenset[int]
    """Those that have the feature."""


def _takes(*types: str) -> _Test:
    return lambda node: any(value.type in types for value in (*node.inputs, *node.outputs))


def _takes_scalars(node: Node) -> bool:
    return any(value.has_shape and not value.shape for value in node.inputs)


def _has_one_bias(node: Node) -> bool:
    return node.operands["bias"].shape == (1,) and node.outputs[0].shape[-1:] != (1,)


_WITH_BIAS = "CONV2D CONV3D DEPTHWISE_CONV2D FULLY_CONNECTED TRANSPOSE_CONV2D"
# 18 has no runner to try the bias on, and counts as lacking it.
_LACKS = (
    _Lack("ARGMAX", "FP8, where a NaN would be skipped", _takes(*FP8), _NAN_MODES),
    _Lack("CONCAT", "the rank 0", _takes_scalars, frozenset()),
    _Lack(_WITH_BIAS, "one bias for all channels", _has_one_bias, span(19)),
    _Lack("POW", "NaN for 0 to the power 0", lambda n: ZERO_TO_ZERO.covers(n.version), frozenset()),
    _Lack("RESCALE", "an unsigned type", _takes("UINT8", "UINT16"), _UNSIGNED_TYPES),
)
_LACKS_OF = {
    op: [lack for lack in _LACKS if op in lack.ops.split()]
    for ops, *_ in _LACKS
    for op in ops.split()
}


def lacks(node: Node, release: int) -> Iterator[tuple[str, str]]:
    """Each feature of an operator that a release lacks, with the releases that have it."""
    for _, feature, applies, releases in _LACKS_OF.get(node.op, ()):
        if release not in releases and applies(node):
            needs = f"needs {describe(releases)}" if releases else f"not in LLVM {release}"
            yield f"{node.op} with {feature}", needs
