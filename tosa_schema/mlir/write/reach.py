"""Which versions a release is written from, and what in them it would reject or misread.

`spellings` refuses the operators, types and parameters that a release lacks. What is left is an
operator that a release has, but in another meaning or for fewer operands.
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
    if between(nearest, since=_LAST_TO_SKIP_NAN):
        return nearest, _LAST_OLD, LATEST, NEWEST
    return nearest, _LAST_TO_SKIP_NAN, _LAST_OLD, LATEST, NEWEST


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


def _rank_above(rank: int) -> _Test:
    return lambda node: len(node.inputs[0].shape) > rank


def _takes_scalars(node: Node) -> bool:
    return any(value.has_shape and not value.shape for value in node.inputs)


def _sums_in_bf16(node: Node) -> bool:
    return node.attributes.get("acc_type") == "BF16" and between(node.version, since=LATEST)


def _has_one_bias(node: Node) -> bool:
    return node.operands["bias"].shape == (1,) and node.outputs[0].shape[-1:] != (1,)


def _broadcasts(node: Node) -> bool:
    a, b = (value.shape for value in node.inputs[:2])
    return bool({len(a), len(b)} - {0, 3}) or (1 in (*a[:1], *b[:1]) and a[:1] != b[:1])


_FILTERS = "CONV2D CONV3D DEPTHWISE_CONV2D TRANSPOSE_CONV2D"
_REDUCTIONS = "REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PRODUCT REDUCE_SUM"
# From each release's `mlir-opt` and lowering. 18 was not at hand, and counts as lacking.
_LACKS = (
    _Lack("ARGMAX", "FP8, where a NaN would be skipped", _takes(*FP8), _NAN_MODES),
    _Lack(f"ARGMAX REVERSE TILE {_REDUCTIONS}", "a rank above 4", _rank_above(4), span(17)),
    _Lack("AVG_POOL2D", "FP16 or BF16", _takes("FP16", "BF16"), span(19)),
    _Lack("AVG_POOL2D", "FP8", _takes(*FP8), span(21)),
    _Lack("CONCAT", "rank 0", _takes_scalars, frozenset()),
    _Lack(f"{_FILTERS} FULLY_CONNECTED", "one bias for all channels", _has_one_bias, span(19)),
    _Lack(_FILTERS, "the acc_type BF16", _sums_in_bf16, span(24)),
    _Lack("GATHER INTDIV SCATTER", "INT64", _takes("INT64"), span(22)),
    _Lack("IDENTITY", "INT4", _takes("INT4"), span(19)),
    _Lack("MATMUL", "broadcasting, or a rank other than 3", _broadcasts, span(24)),
    _Lack("POW", "NaN for 0 to the power 0", lambda n: ZERO_TO_ZERO.covers(n.version), frozenset()),
    _Lack("RESCALE", "an unsigned type", _takes("UINT8", "UINT16"), _UNSIGNED_TYPES),
    _Lack("SLICE TRANSPOSE", "a rank above 6", _rank_above(6), span(17)),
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
