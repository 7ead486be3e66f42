"""Edits that reach beyond one value, node or block. The others are methods of those classes."""

from collections.abc import Iterable, Sequence
from copy import copy

from tosa_schema.ir.graph import Block, Captures, constant_node, producers
from tosa_schema.ir.node import Node
from tosa_schema.ir.value import Value
from tosa_schema.ordering import dependencies_first
from tosa_schema.spec.tensors import Array
from tosa_schema.spec.versions import traits


def make_input(value: Value) -> Value:
    """Make a tensor its block's last input. What produced it gets an unused result instead."""
    assert value.block and value.block.graph
    if node := value.producer:
        spare = copy(value)
        spare.name = value.block.graph.fresh(value.name)
        node.set_outputs([spare if v is value else v for v in node.outputs])
    value.set_array(None)
    value.declared_shape = value.shape  # only RESHAPE works out a -1
    value.producer, value.variable, value.is_input = None, None, True
    value.block.inputs += (value,)
    return value


def replace_with_constants(node: Node, results: Sequence[Array]) -> None:
    """Put constants in the place of an operator, whose outputs must not be variables."""
    assert node.block
    for value, array in zip(node.outputs, results, strict=True):
        value.set_array(array)
        constant = constant_node(value)
        constant.index, constant.location = node.index, node.location
        node.block.insert_before(node, constant)
    node.block.remove(node)


def copy_branch(node: Node, role: str) -> Block:
    """Give a node its own copy of a branch. The branches that the copy calls stay shared."""
    branch = node.branches[role]
    graph = branch.graph
    assert graph
    name = graph.fresh(node.attributes[role])
    regions = [list(region) for region in graph.regions]
    region = next(region for region in regions if branch in region)
    is_region = traits(graph.version).branch_regions and (
        (region[0], branch.region) == (branch, node.attributes[role])
    )
    # A region is copied whole, as its blocks call each other by names that only it knows.
    blocks, values = _copies(region if is_region else [branch])
    blocks[0].name = name
    if is_region:
        regions.append(blocks)
        for block in blocks:
            block.region = name
    else:
        region += blocks
    graph.set_regions(regions)
    pairs = node.branch_captures.get(branch, [])
    node.set_branch(role, name, blocks[0], [(values[inner], outer) for inner, outer in pairs])
    return blocks[0]


def prune(block: Block, keep: Iterable[Node] = ()) -> None:
    """Drop the operators, tensors and branches that neither the outputs nor `keep` need.

    A variable needs no operator: name in `keep` those that write one and are to stay.
    """
    wanted = [*keep, *producers(block.outputs)]
    needed = set(dependencies_first(wanted, lambda node: producers(node.reads()))[0])
    block.nodes = (node for node in block.nodes if node in needed)
    used = {*block.inputs, *block.outputs}
    used.update(value for node in block.nodes for value in (*node.reads(), *node.outputs))
    block.values = {name: value for name, value in block.values.items() if value in used}
    block.duplicates = [name for name in block.duplicates if name in block.values]

    graph = block.graph
    assert graph and graph.entry
    called = set(dependencies_first([graph.entry], callees)[0])
    graph.set_regions([[b for b in region if b in called] for region in graph.regions])
    for kept in called:
        kept.callers = {node: None for node in kept.callers if node.block in called}


def callees(block: Block) -> list[Block]:
    return [branch for node in block.nodes for branch in node.branches.values()]


def _copies(originals: Sequence[Block]) -> tuple[list[Block], dict[Value, Value]]:
    """Blocks that share no value or node with the originals, and the copy of each value."""
    blocks = {block: Block(block.name, block.region) for block in originals}
    values = {value: copy(value) for block in originals for value in block.values.values()}

    def copied(these: Iterable[Value]) -> tuple[Value, ...]:
        return tuple(values[value] for value in these)

    for original, block in blocks.items():
        for value in copied(original.values.values()):
            value.block = value.producer = None
            block.declare(value)
        block.inputs, block.outputs = copied(original.inputs), copied(original.outputs)
        block.duplicates, block.depth = list(original.duplicates), original.depth
        captures: dict[Block, Captures] = {}
        nodes = [node.copy(copied(node.inputs), copied(node.outputs)) for node in original.nodes]
        for node in nodes:
            for branch in node.branch_captures.keys() - captures.keys():
                pairs = node.branch_captures[branch]
                captures[branch] = [(values.get(i, i), values[o]) for i, o in pairs]
            node.branches = {role: blocks.get(b, b) for role, b in node.branches.items()}
            node.branch_captures = {blocks.get(b, b): captures[b] for b in node.branch_captures}
        block.nodes = nodes
    return list(blocks.values()), values
