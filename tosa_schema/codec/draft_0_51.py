"""The drafts between 0.50 and 0.60 that have regions, such as the examples of release 0.60.0.

They are 0.60 with some attribute tables still those of 0.50. The floats of CLAMP and PAD became
bytes first, and `accum_dtype` left all but the pools last.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, reduce
from operator import or_
from typing import Annotated, Any

from pydantic import create_model

from tosa_schema.codec.faults import FileFault
from tosa_schema.codec.walking import Place
from tosa_schema.models import Graph, graph_class, models_of
from tosa_schema.models.operator import TAGGED
from tosa_schema.models.wire import Table, float32_bits

_SUMMING = ("ConvAttribute", "TransposeConvAttribute", "MatMulAttribute", "FullyConnectedAttribute")
_INLINE_FLOATS = ("ClampAttribute", "PadAttribute")


def read_draft(read: Callable[[type[Graph]], Graph]) -> Graph | None:
    """The graph of 0.60, or None if `read` can make nothing of the file under either layout."""
    draft = None
    for earlier in (_SUMMING, _SUMMING + _INLINE_FLOATS):
        # Taken for an offset, a float leads far outside the file.
        with suppress(FileFault):
            draft = draft or read(_root_with(earlier))
    if draft is None:
        return None
    fields = draft.model_dump()
    for outer, region in enumerate(fields["regions"] or ()):
        for inner, block in enumerate(region["blocks"] or ()):
            _update(block, ("regions", outer, "blocks", inner))
    return graph_class("0.60").model_validate(fields)


@cache
def _root_with(earlier: tuple[str, ...]) -> type[Graph]:
    """The root table of 0.60, with these attribute tables as 0.50 has them."""
    v0_50, v0_60 = models_of("0.50"), models_of("0.60")
    members = v0_60.TosaOperator.attribute_tables() | {tag: vars(v0_50)[tag] for tag in earlier}
    union: Any = reduce(or_, members.values())
    operator = _with(v0_60.TosaOperator, "attribute", Annotated[union | None, TAGGED])
    vector: Any = tuple
    block = _with(v0_60.TosaBasicBlock, "operators", vector[operator, ...] | None)
    region = _with(v0_60.TosaRegion, "blocks", vector[block, ...] | None)
    root: type[Graph] = _with(v0_60.TosaGraph, "regions", vector[region, ...] | None)
    return root


def _with(table: type[Table], name: str, annotation: object) -> Any:
    field: dict[str, Any] = {name: (annotation, None)}
    return create_model(table.__name__, __base__=table, **field)


def _update(block: dict[str, Any], place: Place) -> None:
    types = {tensor["name"]: tensor["type"] for tensor in reversed(block["tensors"] or ())}
    for index, operator in enumerate(block["operators"] or ()):
        attribute = operator["attribute"] or {}
        for name, value in attribute.items():
            if isinstance(value, float):
                attribute[name] = float32_bits(value).to_bytes(4, "little")
        if operator["attribute_type"] not in _SUMMING:
            continue
        accumulator = attribute.pop("accum_dtype", "UNKNOWN")
        result = types.get((operator["outputs"] or (None,))[0], accumulator)
        if accumulator not in ("UNKNOWN", result):
            cause = (
                f"this 0.51 draft is read as 0.60, which sums in the type of the output, {result}, "
                f"but its accum_dtype is {accumulator}"
            )
            raise FileFault(cause, *place, "operators", index)
