"""The types and ranks that only some of the releases with an operator let it have."""

from collections.abc import Callable
from typing import NamedTuple

from tosa_schema.mlir.spellings.spelled import Spelled
from tosa_schema.spec.dtypes import ALL_FLOATS, FP8
from tosa_schema.spec.releases import span


class Restriction(NamedTuple):
    """A feature of some operators, and the releases that take it."""

    ops: str
    feature: str
    releases: frozenset[int]
    applies: Callable[[Spelled], bool]


def _rank_outside(least: int, greatest: float) -> Callable[[Spelled], bool]:
    def applies(spelled: Spelled) -> bool:
        shapes = [ref.shape for ref in spelled.operands if ref.shape is not None]
        return any(not least <= len(shape) <= greatest for shape in shapes)

    return applies


def _of_type(index: int, *types: str) -> Callable[[Spelled], bool]:
    return lambda spelled: spelled.operands[index].type in types


def _has_unranked_result(spelled: Spelled) -> bool:
    return spelled.results[0].shape is None


def _mixes_floats(spelled: Spelled) -> bool:
    types = {ref.type for ref in spelled.operands[:2]}
    return len(types) > 1 and types <= ALL_FLOATS


def _broadcasts_batches(spelled: Spelled) -> bool:
    return len({ref.shape[0] for ref in spelled.operands if ref.shape} - {-1}) > 1


def _accumulates_in_bf16(spelled: Spelled) -> bool:
    return spelled.parameters.get("acc_type") == "BF16"


def _accumulates_fp8_in_fp32(spelled: Spelled) -> bool:
    return spelled.operands[0].type in FP8 and spelled.parameters.get("acc_type") == "FP32"


_CONVOLUTIONS = "CONV2D CONV3D DEPTHWISE_CONV2D TRANSPOSE_CONV2D"
_BY_AXIS = """ARGMAX REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PRODUCT REDUCE_SUM REVERSE
    TILE"""
_UNCHECKED = span(until=19)
"""These have no accumulator to check."""

_RESTRICTIONS = (
    Restriction(_BY_AXIS, "a rank above 4", span(17), _rank_outside(0, 4)),
    Restriction("SLICE TRANSPOSE", "a rank above 6", span(17), _rank_outside(0, 6)),
    Restriction(
        f"{_BY_AXIS} SLICE TRANSPOSE", "the rank 0", span(17, 20), _rank_outside(1, float("inf"))
    ),
    Restriction("CONCAT PAD", "the rank 0", span(until=20), _rank_outside(1, float("inf"))),
    Restriction("PAD RESHAPE", "a result without a rank", span(21), _has_unranked_result),
    Restriction("AVG_POOL2D", "floats of 16 bits", span(18), _of_type(0, "FP16", "BF16")),
    Restriction("AVG_POOL2D", "floats of 8 bits", span(21), _of_type(0, *FP8)),
    Restriction("GATHER SCATTER", "indices of INT64", span(22), _of_type(1, "INT64")),
    Restriction("IDENTITY", "the type INT4", span(18), _of_type(0, "INT4")),
    Restriction("INTDIV", "the type INT64", span(22), _of_type(0, "INT64")),
    Restriction("MATMUL", "a rank other than 3", span(24), _rank_outside(3, 3)),
    Restriction("MATMUL", "batches that broadcast", span(24), _broadcasts_batches),
    Restriction("MATMUL", "two types of float", span() - {21}, _mixes_floats),
    Restriction(_CONVOLUTIONS, "two types of float", span() - span(21, 23), _mixes_floats),
    Restriction(_CONVOLUTIONS, "the acc_type BF16", _UNCHECKED | span(24), _accumulates_in_bf16),
    Restriction(_CONVOLUTIONS, "FP8 summed in FP32", span() - {20}, _accumulates_fp8_in_fp32),
)
_BY_OP: dict[str, list[Restriction]] = {}
for _restriction in _RESTRICTIONS:
    for _op in _restriction.ops.split():
        _BY_OP.setdefault(_op, []).append(_restriction)


def broken_restriction(spelled: Spelled, release: int) -> Restriction | None:
    """What a release would refuse in an operator, unless that was a fault in its own text too."""
    for restriction in _BY_OP.get(spelled.op, ()):
        was_fault = spelled.era and spelled.era.isdisjoint(restriction.releases)
        if release not in restriction.releases and not was_fault and restriction.applies(spelled):
            return restriction
    return None
