"""Between the frozen models and the draft."""

from typing import Any

from pydantic import ValidationError

from tosa_schema.codec.faults import path_text
from tosa_schema.codec.layout import Fields
from tosa_schema.errors import Obstacle
from tosa_schema.limits import Limits
from tosa_schema.migrations.draft import Draft, DraftBlock, DraftOperator, DraftTensor, Region
from tosa_schema.migrations.rewrites import control_flow
from tosa_schema.models import Graph, graph_class
from tosa_schema.spec.stamps import Stamp


def thaw(graph: Graph, limits: Limits) -> Draft:
    root = vars(graph)
    regions: list[Region] | None = None
    if root.get("blocks") is not None:
        regions = [Region("main", _thaw_blocks(root["blocks"]))]
    elif root.get("regions") is not None:
        regions = [Region(region.name, _thaw_blocks(region.blocks)) for region in root["regions"]]
    draft = Draft(regions, graph.VERSION, limits)
    control_flow.link(draft)
    return draft


def _thaw_blocks(blocks: Any) -> list[DraftBlock] | None:
    return None if blocks is None else [_thaw_block(block) for block in blocks]


def _thaw_block(source: Any) -> DraftBlock:
    block = DraftBlock(source.name)
    block.inputs, block.outputs = list(source.inputs or ()), list(source.outputs or ())
    block.absent = _absent(source, "operators", "tensors", "inputs", "outputs")
    for tensor in source.tensors or ():
        block.declare(DraftTensor(**vars(tensor)))
    for shape in getattr(source, "shapes", None) or ():
        block.declare(DraftTensor(shape.name, "SHAPE", (shape.rank,), shape.data))
    for index, operator in enumerate(source.operators or ()):
        table = operator.attribute_type.removesuffix("Attribute")
        attrs = None if operator.attribute is None else dict(vars(operator.attribute))
        op = DraftOperator(
            block, operator.op, operator.inputs or (), operator.outputs or (), table, attrs
        )
        op.absent = _absent(operator, "inputs", "outputs")
        op.origin = (block.name, index, op.kind)
        op.location = getattr(operator, "location", None)
        block.operators.append(op)
    return block


def _absent(table: Any, *lists: str) -> frozenset[str]:
    return frozenset(name for name in lists if getattr(table, name) is None)


def freeze(draft: Draft, version: str, stamp: Stamp) -> Graph | None:
    """The draft as a graph, or None with new obstacles if the target's models refuse it."""
    root = graph_class(version)
    regions: list[Fields] = [
        {
            "name": region.name,
            "blocks": region.blocks and [_freeze_block(block, version) for block in region.blocks],
        }
        for region in draft.regions or ()
    ]
    fields: Fields = {"version": stamp._asdict()}
    if draft.regions is not None and "regions" in root.model_fields:
        fields["regions"] = regions
    elif draft.regions is not None:
        fields["blocks"] = [block for region in regions for block in region["blocks"] or ()]
    try:
        return root.model_validate(fields)
    except ValidationError as error:
        for fault in error.errors(include_input=False):
            draft.obstacles.append(
                Obstacle(path_text(fault["loc"]), fault["msg"], f"{version} cannot hold the value")
            )
        return None


def _freeze_block(block: DraftBlock, version: str) -> Fields:
    tensors = block.tensors
    fields: Fields = {"name": block.name}
    if version == "1.0":
        tensors = [tensor for tensor in tensors if not _is_shape(tensor)]
        fields["shapes"] = [
            {"name": shape.name, "rank": shape.size, "data": shape.data}
            for shape in filter(_is_shape, block.tensors)
        ]
    return fields | _lists(
        block.absent,
        operators=[_freeze_operator(op) for op in block.operators],
        tensors=[
            {"name": t.name, "shape": t.shape, "type": t.type, "data": t.data, **t.extra}
            for t in tensors
        ],
        inputs=block.inputs,
        outputs=block.outputs,
    )


def _is_shape(tensor: DraftTensor) -> bool:
    return tensor.type == "SHAPE" and tensor.rank == 1 and tensor.size >= 0


def _freeze_operator(op: DraftOperator) -> Fields:
    return {
        "op": op.kind,
        "attribute_type": op.table if op.table == "NONE" else f"{op.table}Attribute",
        "attribute": op.attrs,
        **({} if op.location is None else {"location": op.location}),
        **_lists(op.absent, inputs=op.inputs, outputs=op.outputs),
    }


def _lists(absent: frozenset[str], **lists: list[Any]) -> Fields:
    return {name: items for name, items in lists.items() if items or name not in absent}
