"""Between the frozen models and the draft.

The fields of tensors and attribute tables pass through whatever they are. Those of the other
tables are named here, and a test fails if a version has one more.
"""

from collections.abc import Mapping, Sequence

from pydantic import ValidationError

from tosa_schema.codec.faults import path_text
from tosa_schema.codec.layout import Fields
from tosa_schema.errors import Obstacle
from tosa_schema.limits import Limits
from tosa_schema.migrations.draft import (
    Draft,
    DraftBlock,
    DraftOperator,
    DraftRegion,
    DraftTensor,
    Origin,
)
from tosa_schema.migrations.rewrites import control_flow
from tosa_schema.models import Graph, graph_class
from tosa_schema.models.wire import Table
from tosa_schema.spec.stamps import Stamp
from tosa_schema.spec.versions import Traits, traits


def thaw(graph: Graph, limits: Limits) -> Draft:
    root = vars(graph)
    regions: list[DraftRegion] | None = None
    if root.get("blocks") is not None:
        regions = [DraftRegion("main", _thaw_blocks(root["blocks"]))]
    elif root.get("regions") is not None:
        regions = [
            DraftRegion(region.name, _thaw_blocks(region.blocks)) for region in root["regions"]
        ]
    draft = Draft(regions, graph.VERSION, limits)
    control_flow.link(draft)
    return draft


def _thaw_blocks(blocks: Sequence[Table] | None) -> list[DraftBlock] | None:
    return None if blocks is None else [_thaw_block(vars(block)) for block in blocks]


def _thaw_block(source: Fields) -> DraftBlock:
    block = DraftBlock(source["name"])
    block.inputs, block.outputs = list(source["inputs"] or ()), list(source["outputs"] or ())
    block.absent = _absent(source)
    tensors = []
    for extra in (vars(tensor).copy() for tensor in source["tensors"] or ()):
        name, type, shape, data = map(extra.pop, ("name", "type", "shape", "data"))
        tensors.append(DraftTensor(name, type, shape, data, extra))
    shapes = [DraftTensor(s.name, "SHAPE", (s.rank,), s.data) for s in source.get("shapes") or ()]
    block.set_tensors(tensors + shapes)
    for number, fields in enumerate(map(vars, source["operators"] or ())):
        kind, inputs, outputs = fields["op"], fields["inputs"], fields["outputs"]
        origin = Origin(block.name, number, kind, fields.get("location"))
        table = fields["attribute_type"].removesuffix("Attribute")
        attrs = None if fields["attribute"] is None else vars(fields["attribute"]).copy()
        op = DraftOperator(block, origin, kind, [*(inputs or ())], [*(outputs or ())], table, attrs)
        if inputs is None or outputs is None:
            op.absent = _absent(fields)
        block.operators.append(op)
    return block


def _absent(fields: Mapping[str, object]) -> tuple[str, ...]:
    lists = ("operators", "tensors", "inputs", "outputs")
    return tuple(name for name in lists if fields.get(name, ()) is None)


def freeze(draft: Draft, version: str, stamp: Stamp) -> Graph | None:
    """The draft as a graph, or None with new obstacles if the target's models refuse it."""
    form = traits(version)
    regions: list[Fields] = [
        {"name": region.name, "blocks": _freeze_blocks(region.blocks, form)}
        for region in draft.regions or ()
    ]
    fields: Fields = {"version": stamp._asdict()}
    if draft.regions is not None and form.regions:
        fields["regions"] = regions
    elif draft.regions is not None:
        fields["blocks"] = [block for region in regions for block in region["blocks"] or ()]
    try:
        return graph_class(version).model_validate(fields)
    except ValidationError as error:
        for fault in error.errors(include_input=False):
            draft.obstacles.append(
                Obstacle(path_text(fault["loc"]), fault["msg"], f"{version} cannot hold the value")
            )
        return None


def _freeze_blocks(blocks: list[DraftBlock] | None, form: Traits) -> list[Fields] | None:
    return None if blocks is None else [_freeze_block(block, form) for block in blocks]


def _freeze_block(block: DraftBlock, form: Traits) -> Fields:
    tensors = block.tensors
    fields: Fields = {"name": block.name, "inputs": block.inputs, "outputs": block.outputs}
    if form.shape_list:
        shapes = dict.fromkeys(
            t for t in tensors if t.type == "SHAPE" and t.rank == 1 and t.size >= 0
        )
        tensors = [tensor for tensor in tensors if tensor not in shapes]
        fields["shapes"] = [{"name": s.name, "rank": s.size, "data": s.data} for s in shapes]
    fields["operators"] = [_freeze_operator(op, form) for op in block.operators]
    fields["tensors"] = [
        dict(t.extra, name=t.name, type=t.type, shape=t.shape, data=t.data) for t in tensors
    ]
    return {name: items for name, items in fields.items() if items or name not in block.absent}


def _freeze_operator(op: DraftOperator, form: Traits) -> Fields:
    tag = op.table if op.table == "NONE" else f"{op.table}Attribute"
    fields: Fields = {"op": op.kind, "attribute_type": tag, "attribute": op.attrs}
    fields["inputs"], fields["outputs"] = op.inputs, op.outputs
    for name in op.absent:
        fields[name] = fields[name] or None
    if form.locations:
        fields["location"] = op.origin.location
    return fields
