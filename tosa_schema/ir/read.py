"""From a file's tables to the normalized graph. Faults are carried over, never mended."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tosa_schema.codec.layout import Fields
from tosa_schema.codec.watching import watching_mapped_files
from tosa_schema.ir.attributes import element_type, read_attributes
from tosa_schema.ir.graph import BRANCHES, CONSTANTS, Block, Captures, NormalizedGraph
from tosa_schema.ir.node import Node
from tosa_schema.ir.value import Value
from tosa_schema.models import Graph, version_of
from tosa_schema.ordering import dependencies_first
from tosa_schema.spec.dtypes import BLOCK_SHAPE, SCALE_TYPE, SCALED, canonical
from tosa_schema.spec.signatures import signature
from tosa_schema.spec.tensors import resolve_shape
from tosa_schema.spec.versions import traits

_DEEPEST_CAPTURE = 256  # the nesting of the highest level; passing names further up is quadratic


@watching_mapped_files
def normalize(graph: Graph) -> NormalizedGraph:
    """The version-independent form of any graph that loads, valid or not."""
    return read_as(graph, version_of(graph))


def read_as(graph: Graph, version: str, *, captures: bool = False) -> NormalizedGraph:
    """`normalize`, under the graph's own version or a later one that only appends to its tables.

    With `captures`, branches see their callers even if the version forbids it.
    """
    if traits(version).regions:
        tables = [(region.name or "", region.blocks) for region in graph.regions or ()]
    else:
        tables = [(None, graph.blocks)]
    regions = [[_block(t, name, version) for t in blocks] for name, blocks in tables if blocks]
    blocks = [block for region in regions for block in region]
    if not blocks:
        return NormalizedGraph(version, (), None, graph.version.stamp)
    main = next((region for region in regions if region[0].region == "main"), regions[0])
    entry = next((block for block in main if block.name == "main"), main[0])

    _connect(regions, [entry, *blocks], version, captures or traits(version).captures)
    return NormalizedGraph(version, regions, entry, graph.version.stamp)


def _connect(
    regions: list[list[Block]], blocks: list[Block], version: str, sees_callers: bool
) -> None:
    """Find the branches and their captures, and order the nodes. The entry block comes first."""
    calls = _find_branches(regions, version)
    callers_first = _order_blocks(blocks, calls)
    captures: dict[Block, dict[Block, Captures]] = {block: {} for block in blocks}
    if sees_callers:
        for block in reversed(callers_first):
            captures[block] = _capture(block, calls[block], blocks[0])
    for block in callers_first:
        if any(captures[block].values()) or not _is_in_order(block):
            block.sort()
        if traits(version).inferred_size:
            _infer_sizes(block)
        for pairs in captures[block].values():
            for inner, outer in pairs:
                if outer.declared and not inner.declared:
                    inner.capture(outer)


def _declarations(table: Any, version: str) -> Iterable[Value]:
    for tensor in table.tensors or ():
        fields = tensor.__dict__
        type = canonical(fields["type"])
        shape = None if fields.get("is_unranked") else fields["shape"] or ()
        value = Value(fields["name"] or "", type, shape, fields["data"], version)
        if fields.get("variable"):
            value.variable = fields["variable_name"] or value.name
            value.names_variable = bool(fields["variable_name"])
        if "block_shape" in fields:
            _read_scaling(value, fields)
        yield value
    for shape in vars(table).get("shapes") or ():
        yield Value(shape.name or "", "SHAPE", (shape.rank,), shape.data, version)


def _read_scaling(value: Value, fields: Fields) -> None:
    scaling, value.scale_data = (fields["scale_type"], fields["block_shape"]), fields["scale_data"]
    if scaling == (SCALE_TYPE, BLOCK_SHAPE) and value.type in SCALED:
        value.type = SCALED[value.type]
    elif scaling != ("UNKNOWN", "UNKNOWN"):
        value.stray_scaling = scaling


def _uses(block: Block, names: Sequence[str] | None) -> tuple[Value, ...]:
    """The named values. A name that the block lacks gets one that is not `declared`."""
    values = []
    for name in names or ():
        if (value := block.values.get(name)) is None:
            value = block.declare(Value(name))
            value.declared = False
        values.append(value)
    return tuple(values)


def _block(table: Any, region: str | None, version: str) -> Block:
    block = Block(table.name or "", region)
    values = block.values
    for value in _declarations(table, version):
        value.block = block
        if values.setdefault(value.name, value) is not value:
            block.duplicates.append(value.name)

    block.inputs, block.outputs = _uses(block, table.inputs), _uses(block, table.outputs)
    for value in block.inputs:
        value.is_input = True
    block.nodes = _nodes(block, map(vars, table.operators or ()), version)
    return block


def _nodes(block: Block, operators: Iterable[Fields], version: str) -> Iterator[Node]:
    known: dict[tuple[int, str, str], tuple[Fields, tuple[str, ...]]] = {}  # tables may be shared
    for index, operator in enumerate(operators):
        op, table = operator["op"], operator["attribute"]
        inputs, outputs = _uses(block, operator["inputs"]), _uses(block, operator["outputs"])
        if op in CONSTANTS:
            for value in outputs:
                # A CONST whose output is a block input gets its data at run time.
                value.constant = not value.is_input and value.variable is None
        tag = "NONE" if table is None else operator["attribute_type"]
        read: Fields = {}
        undecodable: tuple[str, ...] = ()
        if table is not None and table.__dict__ and tag == signature(op, version).table:
            type = element_type(inputs, outputs)
            if (key := (id(table), op, type)) not in known:
                known[key] = read_attributes(op, table, type, version)
            read, undecodable = known[key]
        node = Node(op, version, inputs, outputs, read, index)
        node.table, node.undecodable = tag, undecodable
        if table is not None:
            node.stored = table, read
        if (location := operator.get("location")) is not None:
            node.location = location.text
        yield node


def _find_branches(regions: list[list[Block]], version: str) -> dict[Block, list[Node]]:
    """Link control-flow nodes to their branches, and list those nodes by block."""
    by_region: dict[str | None, Block] = {}
    if traits(version).branch_regions:
        by_region = {region[0].region: region[0] for region in reversed(regions)}
    calls = {}
    for region in regions:
        siblings = {block.name: block for block in reversed(region)}
        for block in region:
            calls[block] = [node for node in block.nodes if node.op in BRANCHES]
            for node in calls[block]:
                names = {r: node.attributes[r] for r in BRANCHES[node.op] if r in node.attributes}
                as_regions = all(name in by_region for name in names.values())
                for role, name in names.items():
                    sibling = None if as_regions else siblings.get(name)
                    if found := sibling or by_region.get(name):
                        node.branches[role], found.callers[node] = found, None
    return calls


def _order_blocks(blocks: list[Block], calls: dict[Block, list[Node]]) -> list[Block]:
    """The blocks with callers first. Notes the depth of each, and its recursive calls."""
    callees_first, cut = dependencies_first(
        blocks, lambda block: [b for node in calls[block] for b in node.branches.values()]
    )
    recursive = set(cut)
    for block in reversed(callees_first):
        for node in calls[block]:
            if any((block, branch) in recursive for branch in node.branches.values()):
                block.recursive_calls.append(node)
            for branch in node.branches.values():
                if (block, branch) not in recursive:
                    branch.depth = max(branch.depth, block.depth + 1)
    return callees_first[::-1]


def _capture(block: Block, calls: list[Node], entry: Block) -> dict[Block, Captures]:
    """Look up here the names that the block's branches use without declaring them."""
    captures: dict[Block, Captures] = {}
    for node in calls:
        for branch in node.branches.values():
            if branch is entry or not block.depth < branch.depth <= _DEEPEST_CAPTURE:
                continue
            if branch not in captures:
                captures[branch] = [
                    (inner, _uses(block, [inner.name])[0])
                    for inner in branch.values.values()
                    if not (inner.declared or inner.is_input or inner.producer)
                ]
            node.branch_captures[branch] = captures[branch]
    return captures


def _is_in_order(block: Block) -> bool:
    return all(
        value.producer is None or value.producer.index < node.index
        for node in block.nodes
        for value in node.inputs
    )


def _infer_sizes(block: Block) -> None:
    """Work out a -1 in the declared output of a RESHAPE, which 0.70 and 0.80 allow."""
    for node in block.nodes:
        if node.op != "RESHAPE" or not node.inputs or not node.outputs:
            continue
        source, result = node.inputs[0], node.outputs[0]
        is_known = source.has_shape and min(source.shape, default=1) > 0 and source.size < 2**63
        if is_known and result.has_shape:
            result.shape = resolve_shape(result.shape, source.size) or result.shape
