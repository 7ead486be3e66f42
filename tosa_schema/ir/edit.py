"""Changes to a normalized graph that keep its links and names sound.

What concerns one object alone is done on it: `Value.set_shape`, `Node.replace_input`, or a plain
assignment to a block's `outputs` or a value's `type`.
"""

from collections.abc import Iterable, Sequence
from copy import copy

import numpy as np
from numpy.typing import ArrayLike

from tosa_schema.ir.graph import (
    Block,
    Node,
    NormalizedGraph,
    Value,
    constant_node,
    producers,
    rebindable,
)
from tosa_schema.names import FreshNames
from tosa_schema.ordering import dependencies_first
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.spec.versions import traits


class Editor:
    """Edits one graph in place. A `stem` is the wanted name, which gets a number if it is taken."""

    def __init__(self, graph: NormalizedGraph) -> None:
        self.graph = graph
        # No name is used twice in the whole graph, so none can hide a tensor from a branch.
        self.fresh = FreshNames(
            name
            for block in graph.blocks
            for name in (block.name, block.region or "", *block.values)
        )

    def declare(self, block: Block, stem: str, type: str, shape: Shape) -> Value:
        """A tensor that nothing produces yet."""
        value = Value(self.fresh(stem), type, shape, version=self.graph.version)
        block.values[value.name] = value
        return value

    def constant(self, block: Block, stem: str, type: str, array: Array) -> Value:
        value = self.declare(block, stem, type, array.shape)
        value.set_array(array)
        block.nodes = (constant_node(value), *block.nodes)
        return value

    def make_input(self, block: Block, value: Value) -> None:
        """Make a tensor the block's last input. What produced it gets an unused result instead."""
        if node := value.producer:
            spare = copy(value)
            spare.name = self.fresh(value.name)
            block.values[spare.name] = spare
            node.outputs = tuple(spare if v is value else v for v in node.outputs)
        value.set_array(None)
        value.declared_shape = value.shape  # only RESHAPE works out a -1
        value.producer, value.variable, value.is_input = None, None, True
        block.inputs += (value,)

    def set_parameter(self, block: Block, node: Node, name: str, given: ArrayLike) -> None:
        """By its 1.0 name. Where it is an operand, that is replaced by a constant of its type."""
        if name in node.signature.parameters:
            constant = self.constant(block, name, node.operands[name].type, np.ravel(given))
            node.replace_input(node.signature.inputs.index(name), constant)
        else:
            node.parameters[name] = tuple(given) if isinstance(given, list) else given

    def fold(self, block: Block, results: dict[Node, Sequence[Array]]) -> None:
        """Replace operators by constants with their results, which must not be variables."""
        nodes = []
        for node in block.nodes:
            if node not in results:
                node.set_inputs(node.inputs)  # an operand may have become a constant
                nodes.append(node)
                continue
            for value, array in zip(node.outputs, results[node], strict=True):
                value.set_array(array)
                nodes.append(constant_node(value))
                nodes[-1].index, nodes[-1].location = node.index, node.location
        block.nodes = tuple(nodes)

    def copy_branch(self, node: Node, role: str) -> Block:
        """Give a node its own copy of a branch. The branches that the copy calls stay shared."""
        branch, name = node.branches[role], self.fresh(node.parameters[role])
        regions = [list(region) for region in self.graph.regions]
        region = next(region for region in regions if branch in region)
        is_region = traits(self.graph.version).branch_regions and (
            (region[0], branch.region) == (branch, node.parameters[role])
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
        self.graph.set_regions(regions)
        node.parameters[role], node.branches[role] = name, blocks[0]
        pairs = node.branch_captures.get(branch, [])
        node.branch_captures[blocks[0]] = [(values[inner], outer) for inner, outer in pairs]
        if branch not in node.branches.values():
            node.branch_captures.pop(branch, None)
        return blocks[0]

    def prune(self, block: Block, keep: Iterable[Node] = ()) -> None:
        """Drop the operators, tensors and branches that neither the outputs nor `keep` need.

        A variable needs no operator: name in `keep` those that write one and are to stay.
        """
        wanted = [*keep, *producers(block.outputs)]
        needed = set(dependencies_first(wanted, lambda node: producers(taken_by(node)))[0])
        block.nodes = tuple(node for node in block.nodes if node in needed)
        used = {*block.inputs, *block.outputs}
        used.update(value for node in block.nodes for value in (*taken_by(node), *node.outputs))
        block.values = {name: value for name, value in block.values.items() if value in used}
        block.duplicates = [name for name in block.duplicates if name in block.values]

        entry = [self.graph.entry] if self.graph.entry else []
        called = set(dependencies_first(entry, callees)[0])
        self.graph.set_regions([[b for b in r if b in called] for r in self.graph.regions])


def taken_by(node: Node) -> list[Value]:
    return [*node.inputs, *(outer for _, outer in node.captures)]


def callees(block: Block) -> list[Block]:
    return [branch for node in block.nodes for branch in node.branches.values()]


def _copies(originals: Sequence[Block]) -> tuple[list[Block], dict[Value, Value]]:
    """Blocks that share no value or node with the originals, and the copy of each value."""
    blocks = {block: copy(block) for block in originals}
    values = {value: copy(value) for block in originals for value in block.values.values()}
    nodes = {node: rebindable(node) for block in originals for node in block.nodes}

    def copied(these: Iterable[Value]) -> tuple[Value, ...]:
        return tuple(values.get(value, value) for value in these)

    for value in values.values():
        value.producer = value.producer and nodes.get(value.producer)
    for node in nodes.values():
        node.set_inputs(copied(node.inputs))
        node.outputs = copied(node.outputs)
        node.branches = {role: blocks.get(b, b) for role, b in node.branches.items()}
        node.branch_captures = {
            blocks.get(branch, branch): [(values.get(i, i), values[o]) for i, o in pairs]
            for branch, pairs in node.branch_captures.items()
        }
    for block in blocks.values():
        block.values = {name: values[value] for name, value in block.values.items()}
        block.inputs, block.outputs = copied(block.inputs), copied(block.outputs)
        block.nodes = tuple(nodes[node] for node in block.nodes)
        block.duplicates = list(block.duplicates)
    return list(blocks.values()), values
