"""Files of 1.x writers other than the 1.0 release: earlier drafts, and today's 1.1 draft."""

import math
from collections.abc import Iterator

from tosa_schema.codec.detection import NAME_THE_VERSION, children
from tosa_schema.codec.faults import Fault, draft_feature
from tosa_schema.codec.layout import Fields, fields_of
from tosa_schema.limits import Limits
from tosa_schema.models.v1_0 import TosaOperator

_Path = tuple[str | int, ...]
_BLOCK_SCALING = ("scale_type", "scale_data", "block_shape", "scale_size")
# By a type's name in 1.0: its bits, and the bits of the type that had its number in the drafts.
_BITS_NOW_AND_THEN = {
    "INT4": (4, 8), "INT8": (8, 4), "INT16": (16, 8), "INT32": (32, 16), "INT48": (48, 32),
    "FP32": (32, 48), "FP16": (16, 32), "SHAPE": (64, 16), "FP8E4M3": (8, 16), "FP8E5M2": (8, 64),
}  # fmt: skip


def _items(graph: Fields, name: str) -> Iterator[tuple[_Path, Fields]]:
    """The operators or tensors of all blocks."""
    for r, region in enumerate(children(graph, "regions")):
        for b, block in enumerate(children(region, "blocks")):
            for index, item in enumerate(children(block, name)):
                yield ("regions", r, "blocks", b, name, index), item


def shows_final_layout(graph: Fields) -> bool:
    """Whether the file has a field that was added after the layout of 1.0 had settled."""
    return "software_version" in graph or any(
        "shapes" in block
        for region in children(graph, "regions")
        for block in children(region, "blocks")
    )


def refuse_earlier_layouts(graph: Fields) -> None:
    """Raise if a binary shows the numbering of a draft, under which it means something else."""
    op_field, tag_field = fields_of(TosaOperator)[:2]
    tags = dict(zip(op_field.values, tag_field.values, strict=True))
    operators = list(_items(graph, "operators"))
    tagged = [(path, op) for path, op in operators if op.get("attribute_type", "NONE") != "NONE"]
    if operators and not tagged:
        raise _earlier_layout("no operator has an attribute table", "first", ())
    for path, operator in tagged:
        if operator["attribute_type"] != tags[operator.get("op", "UNKNOWN")]:
            raise _earlier_layout("the attribute's tag is not the operator's number", "first", path)
    for path, tensor in _items(graph, "tensors"):
        if tensor.get("data") and tensor.get("type") in _BITS_NOW_AND_THEN:
            count = math.prod((tensor.get("shape") or ())[:64])
            now, then = (
                0 <= len(tensor["data"]) - (count * bits + 7) // 8 < 8
                for bits in _BITS_NOW_AND_THEN[tensor["type"]]
            )
            if then and not now:
                raise _earlier_layout(
                    "the size of the data fits the old type numbers", "second", path
                )


def _earlier_layout(sign: str, which: str, path: _Path) -> Fault:
    return Fault(
        f"{sign}, so the file has the {which} draft layout of 1.0, which is not supported. "
        f"If it does have the final layout, {NAME_THE_VERSION}",
        *path,
    )


def drop_appended_fields(graph: Fields, binary: bytes | None, limits: Limits) -> None:
    """Reduce what today's writer appends to 1.0: refuse 1.1 features, and fetch outlying data."""
    graph.pop("software_version", None)
    graph.pop("compatibility", None)
    for path, operator in _items(graph, "operators"):
        is_cast = operator.get("attribute_type") == "CastAttribute"
        if is_cast and operator.get("attribute", {}).pop("input_unsigned", False):
            raise draft_feature("input_unsigned on CAST", *path)
    fetched = 0
    for path, tensor in _items(graph, "tensors"):
        tensor.pop("scale_offset", None)
        for name in _BLOCK_SCALING:
            if tensor.pop(name, 0) not in (0, b"", "UNKNOWN"):
                raise draft_feature(f"a block-scaled tensor ({name})", *path)
        offset, size = tensor.pop("offset", 0), tensor.pop("size", 0)
        if offset <= 1:
            continue
        if binary is None:
            raise Fault(
                "the data lies after the flatbuffer, and JSON has lost it; read the binary", *path
            )
        if offset + size > len(binary):
            raise Fault(f"the data ends at byte {offset + size:,}, past the end of the file", *path)
        if (fetched := fetched + size) > len(binary):  # tensors share their data
            limits.check("memory_bytes", fetched, "the data that tensors share")
        tensor["data"] = binary[offset : offset + size]
