"""Between the frozen models and the draft.

The fields of tensors and attribute tables pass through whatever they are. Those of the other
tables are named here, and a test fails if a version has one more.
"""

from collections.abc import Hashable, Mapping, Sequence

from pydantic import ValidationError

from tosa_schema.codec.faults import path_text
from tosa_schema.codec.layout import Fields
from tosa_schema.errors import Obstacle
from tosa_schema.limits import Limits
from tosa_schema.migrations.draft import (
    Draft,
    DraftBlock,
    DraftOperator,
    DraftTensor,
    Origin,
    Region,
)
from tosa_schema.migrations.rewrites import control_flow
from tosa_schema.models import Graph, graph_class, models_of
from tosa_schema.models.construction import assemble
from tosa_schema.models.wire import Table
from tosa_schema.spec.stamps import Stamp
from tosa_schema.spec.versions import Traits, traits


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


def _thaw_blocks(blocks: Sequence[Table] | None) -> list[DraftBlock] | None:
    return None if blocks is None else [_thaw_block(vars(block)) for block in blocks]


def _thaw_block(source: Fields) -> DraftBlock:
    block = DraftBlock(source["name"])
    block.inputs, block.outputs = list(source["inputs"] or ()), list(source["outputs"] or ())
    block.absent = _absent(source)
    tensors = [_thaw_tensor(vars(tensor).copy()) for tensor in source["tensors"] or ()]
    shapes = [DraftTensor(s.name, "SHAPE", (s.rank,), s.data) for s in source.get("shapes") or ()]
    block.set_tensors(tensors + shapes)
    for number, fields in enumerate(map(vars, source["operators"] or ())):
        kind, inputs, outputs = fields["op"], fields["inputs"], fields["outputs"]
        origin = Origin._make((block.name, number, kind, fields.get("location")))
        table = fields["attribute_type"].removesuffix("Attribute")
        attrs = None if fields["attribute"] is None else vars(fields["attribute"]).copy()
        op = DraftOperator(block, origin, kind, [*(inputs or ())], [*(outputs or ())], table, attrs)
        if inputs is None or outputs is None:
            op.absent = _absent(fields)
        block.operators.append(op)
    return block


def _thaw_tensor(fields: Fields) -> DraftTensor:
    take = fields.pop
    return DraftTensor(take("name"), take("type"), take("shape"), take("data"), fields)


def _absent(fields: Mapping[str, object]) -> tuple[str, ...]:
    lists = ("operators", "tensors", "inputs", "outputs")
    return tuple([name for name in lists if fields.get(name, ()) is None])


def _operator_key(op: DraftOperator) -> Hashable:
    """All that the models could refuse in an operator."""
    if not op.attrs:
        return op.kind, op.table, op.attrs is None
    values = tuple(op.attrs.values())
    # Floats do not serve as keys: 0.0 would stand in for -0.0.
    return op.kind, op.table, tuple(op.attrs), op if float in map(type, values) else values


def _tensor_key(tensor: DraftTensor) -> Hashable:
    return tensor.type, tensor.shape, tuple(tensor.extra.items()) if tensor.extra else ()


class _Tables:
    """Makes operators and tensors. Of those that differ in names and data alone, one is validated.

    A table that the models refuse comes as its fields, so that the root reports it with its path.
    """

    def __init__(self, version: str) -> None:
        models = models_of(version)
        self._operator: type[Table] = models.TosaOperator
        self._tensor: type[Table] = models.TosaTensor
        self._has_locations = traits(version).locations
        self._checked: dict[Hashable, tuple[Fields, set[str]]] = {}

    def operator(self, op: DraftOperator) -> Table | Fields:
        if like := self._checked.get(key := _operator_key(op)):
            fields = like[0].copy()
        else:
            tag = op.table if op.table == "NONE" else f"{op.table}Attribute"
            fields = {"op": op.kind, "attribute_type": tag, "attribute": op.attrs}
        fields["inputs"], fields["outputs"] = tuple(op.inputs), tuple(op.outputs)
        for name in op.absent:
            fields[name] = fields[name] or None
        if self._has_locations:
            fields["location"] = op.origin.location
        if like:
            return assemble(self._operator, fields, like[1])
        return self._check(self._operator, key, fields)

    def tensor(self, tensor: DraftTensor) -> Table | Fields:
        if like := self._checked.get(key := _tensor_key(tensor)):
            fields = like[0].copy()
        else:
            fields = {"shape": tensor.shape, "type": tensor.type, **tensor.extra}
        fields["name"], fields["data"] = tensor.name, tensor.data
        if like:
            return assemble(self._tensor, fields, like[1])
        return self._check(self._tensor, key, fields)

    def _check(self, table: type[Table], key: Hashable, fields: Fields) -> Table | Fields:
        try:
            made = table.model_validate(fields)
        except ValidationError:
            return fields
        self._checked[key] = vars(made), made.model_fields_set
        return made


def freeze(draft: Draft, version: str, stamp: Stamp) -> Graph | None:
    """The draft as a graph, or None with new obstacles if the target's models refuse it."""
    form, tables = traits(version), _Tables(version)
    regions: list[Fields] = [
        {
            "name": region.name,
            "blocks": region.blocks
            and [_freeze_block(block, form, tables) for block in region.blocks],
        }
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


def _freeze_block(block: DraftBlock, form: Traits, tables: _Tables) -> Fields:
    tensors = block.tensors
    fields: Fields = {"name": block.name, "inputs": block.inputs, "outputs": block.outputs}
    if form.shape_list:
        shapes = dict.fromkeys(t for t in tensors if t.type == "SHAPE" and _is_vector(t))
        tensors = [tensor for tensor in tensors if tensor not in shapes]
        fields["shapes"] = [{"name": s.name, "rank": s.size, "data": s.data} for s in shapes]
    fields["operators"] = list(map(tables.operator, block.operators))
    fields["tensors"] = list(map(tables.tensor, tensors))
    return {name: items for name, items in fields.items() if items or name not in block.absent}


def _is_vector(tensor: DraftTensor) -> bool:
    return tensor.rank == 1 and tensor.size >= 0


def sample_of(draft: Draft) -> Draft:
    """One copy of each distinct operator and tensor, names and data aside.

    The models check each table alone, so this freezes if and only if the whole draft does.
    """
    operators = {_operator_key(op): op for block in draft.blocks for op in block.operators}
    tensors = {_tensor_key(tensor): tensor for tensor in draft.tensors()}
    sample = DraftBlock(None)
    sample.operators = [op.copy(sample) for op in operators.values()]
    sample.set_tensors([tensor.copy(tensor.name) for tensor in tensors.values()])
    return Draft([Region(None, [sample])], draft.target, draft.limits)
