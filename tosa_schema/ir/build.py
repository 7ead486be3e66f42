"""From a file's tables to the normalized graph. Faults are carried over, never mended."""

from collections.abc import Iterable
from math import prod
from typing import Any

from tosa_schema.ir.attributes import read_attributes
from tosa_schema.ir.graph import Block, Node, NormalizedGraph, Value
from tosa_schema.ir.order import dependencies_first
from tosa_schema.models import Graph, version_of
from tosa_schema.spec.dtypes import canonical
from tosa_schema.spec.signatures import signature
from tosa_schema.spec.versions import traits

BRANCHES = {"COND_IF": ("then_graph", "else_graph"), "WHILE_LOOP": ("cond_graph", "body_graph")}
CONSTANTS = ("CONST", "CONST_SHAPE")
_DEEPEST_CAPTURE = 256  # the nesting of the highest level; passing names further up is quadratic


def normalize(graph: Graph) -> NormalizedGraph:
    """The version-independent form of any graph that loads, valid or not."""
    version = version_of(graph)
    root: Any = graph
    if traits(version).regions:
        tables = [(region.name or "", region.blocks) for region in root.regions or ()]
    else:
        tables = [(None, root.blocks)]
    regions = [[_block(t, name, version) for t in blocks] for name, blocks in tables if blocks]
    blocks = [block for region in regions for block in region]
    if not blocks:
        return NormalizedGraph(version, (), None)
    main = next((region for region in regions if region[0].region == "main"), regions[0])
    entry = next((block for block in main if block.name == "main"), main[0])

    calls = _find_branches(regions, version)
    callers_first = _order_blocks([entry, *blocks], calls)
    if traits(version).captures:
        for block in reversed(callers_first):
            _capture(block, calls[block], entry)
    for block in callers_first:
        _order_nodes(block)
        if traits(version).inferred_size:
            _infer_sizes(block)
        for node in calls[block]:
            _declare_captures(node)
    return NormalizedGraph(version, regions, entry)


def _declarations(table: Any, version: str) -> Iterable[Value]:
    for tensor in table.tensors or ():
        fields = vars(tensor)
        type = canonical(tensor.type)
        shape = None if fields.get("is_unranked") else tensor.shape or ()
        value = Value(tensor.name or "", type, shape, tensor.data, version)
        if fields.get("variable"):
            value.variable = tensor.variable_name or value.name
        yield value
    for shape in vars(table).get("shapes") or ():
        yield Value(shape.name or "", "SHAPE", (shape.rank,), shape.data, version)


def _use(block: Block, name: str) -> Value:
    if name not in block.values:
        block.values[name] = Value(name)
        block.values[name].declared = False
    return block.values[name]


def _block(table: Any, region: str | None, version: str) -> Block:
    block = Block(table.name or "", region)
    values = block.values
    for value in _declarations(table, version):
        if values.setdefault(value.name, value) is not value:
            block.duplicates.append(value.name)

    def use(names: Iterable[str] | None) -> tuple[Value, ...]:
        return tuple([values.get(name) or _use(block, name) for name in names or ()])

    block.inputs, block.outputs = use(table.inputs), use(table.outputs)
    for value in block.inputs:
        value.is_input = True
    operators = table.operators or ()
    for operator in operators:
        if operator.op in CONSTANTS:
            for value in use(operator.outputs):
                # A CONST whose output is a block input gets its data at run time.
                value.constant = not value.is_input and value.variable is None
    block.nodes = tuple(
        _node(operator, index, use(operator.inputs), use(operator.outputs), version)
        for index, operator in enumerate(operators)
    )
    return block


def _node(
    operator: Any, index: int, inputs: tuple[Value, ...], outputs: tuple[Value, ...], version: str
) -> Node:
    table = "NONE" if operator.attribute is None else operator.attribute_type
    attributes: dict[str, Any] = {}
    undecodable: tuple[str, ...] = ()
    if table != "NONE" and table == signature(operator.op, version).table:
        # A captured input has no type yet, and the output of a valid operator has the same.
        type = next((value.type for value in inputs[:1] + outputs if value.declared), "UNKNOWN")
        attributes, undecodable = read_attributes(operator.op, operator.attribute, type, version)
    node = Node(operator.op, version, inputs, outputs, attributes, index)
    node.table, node.undecodable = table, undecodable
    for value in outputs:
        value.producer = value.producer or node
    return node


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
                names = {r: node.parameters[r] for r in BRANCHES[node.op] if r in node.parameters}
                as_regions = all(name in by_region for name in names.values())
                for role, name in names.items():
                    sibling = None if as_regions else siblings.get(name)
                    if found := sibling or by_region.get(name):
                        node.branches[role] = found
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


def _capture(block: Block, calls: list[Node], entry: Block) -> None:
    """Look up here the names that the block's branches use without declaring them."""
    free: dict[Block, list[Value]] = {}
    for node in calls:
        for branch in node.branches.values():
            if branch is entry or not block.depth < branch.depth <= _DEEPEST_CAPTURE:
                continue
            if branch not in free:
                free[branch] = [
                    value
                    for value in branch.values.values()
                    if not (value.declared or value.is_input or value.producer)
                ]
            node.captures += [(inner, _use(block, inner.name)) for inner in free[branch]]


def _declare_captures(node: Node) -> None:
    for inner, outer in node.captures:
        if outer.declared and not inner.declared:
            inner.declared = inner.captured = True
            inner.type, inner.has_shape, inner.variable = (
                outer.type,
                outer.has_shape,
                outer.variable,
            )
            inner.shape = inner.declared_shape = outer.shape


def _producers(node: Node) -> list[Node]:
    used = (*node.inputs, *(outer for _, outer in node.captures)) if node.captures else node.inputs
    # A variable has a value before it is written, so reading it waits for nothing.
    return [value.producer for value in used if value.producer and value.variable is None]


def _order_nodes(block: Block) -> None:
    nodes, cut = dependencies_first(block.nodes, _producers)
    block.nodes = tuple(nodes)
    block.cycles = list(dict.fromkeys(node for node, _ in cut))


def _infer_sizes(block: Block) -> None:
    """Work out a -1 in the declared output of a RESHAPE, which 0.70 and 0.80 allow."""
    for node in block.nodes:
        if node.op != "RESHAPE" or not node.inputs or not node.outputs:
            continue
        source, result = node.inputs[0], node.outputs[0]
        if source.has_shape and result.has_shape and result.shape.count(-1) == 1:
            others = -prod(result.shape)
            if others > 0 and 0 < source.size < 2**63 and source.size % others == 0:
                inferred = source.size // others
                result.shape = tuple(inferred if size == -1 else size for size in result.shape)
