"""The builder's methods on a graph that exists.

Each call is recorded on stand-ins for its operands, built as a small graph of the edited version,
and moved into place. So it has the same meaning and the same form as in the builder.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

from tosa_schema.builder import arguments
from tosa_schema.builder.assembly import assemble
from tosa_schema.builder.control_flow import Operators
from tosa_schema.builder.scope import Scope, alias
from tosa_schema.errors import UsageError
from tosa_schema.ir import Block, Node, NormalizedGraph, Value, normalize
from tosa_schema.ir.graph import constant_node
from tosa_schema.ir.lookup import find_block
from tosa_schema.text import quoted

NodeSet: TypeAlias = dict[Node, None]
"""Ordered, so that the same edits give the same file."""


class Inserter(Operators):
    """Puts each new operator into the block of its operands."""

    def __init__(self, graph: NormalizedGraph) -> None:
        super().__init__()
        self.graph = graph
        """The graph with the edits so far."""
        self._anchor: Node | None = None
        self._real: dict[Value, Value] = {}
        """The graph's value for each stand-in and each recorded result."""
        self._unplaced: set[Value] = set()
        """New constants, which join a block when they are first used."""
        self._new: NodeSet = {}
        """The new operators that have replaced nothing yet."""

    @contextmanager
    def before(self, node: Node) -> Iterator[None]:
        """Put new operators in front of `node`, with its source location."""
        self._block_of(node)
        previous, self._anchor = self._anchor, node
        try:
            yield
        finally:
            self._anchor = previous

    def _block_of(self, item: Node | Value) -> Block:
        if not isinstance(item, Node | Value):
            raise UsageError(f"{item!r} is neither a value nor an operator")
        if item.block is None or item.block.graph is not self.graph:
            raise UsageError(f"{item!r} is not in this editor's graph")
        return item.block

    def _require_free(self, name: str, block: Block | None = None) -> None:
        if not arguments.text("the name", name):
            raise UsageError("the name is empty")
        if name in (block or find_block(self.graph, None)).values:
            raise UsageError(f"the name {quoted(name)} is taken")

    def _give_name(self, tensor: Value, name: str) -> None:
        self._require_free(name)
        tensor.name = str(name)
        self._real[tensor] = self._place(tensor, find_block(self.graph, None))

    def _owned(self, value: Value) -> Value:
        if any(value in scope.own for scope in self._open[1:]):
            return value
        if value not in self._unplaced:
            self._block_of(value)
        if not value.has_shape or not value.declared:
            raise UsageError(f"{quoted(value.name)} has no known rank; give it one with set_shape")
        stand_in = alias(value)
        stand_in.producer = None
        self._real[stand_in] = value
        return stand_in

    def _value(self, tensor: Value) -> Value:
        if tensor.constant and tensor not in self._real:
            self._unplaced.add(tensor)
        return self._real.get(tensor, tensor)

    def _place(self, constant: Value, block: Block) -> Value:
        """Make a new constant one of the block, in the encoding of the graph's version."""
        array = constant.array()
        constant.version = self.graph.version
        constant.set_array(array)
        constant.name = constant.name or self.graph.fresh("const")
        block.insert_after(None, constant_node(constant))
        self._unplaced.discard(constant)
        return constant

    def _local(self, value: Value, block: Block) -> Value:
        """A value as the block can read it. Only a constant can come from another block."""
        if value in self._unplaced:
            return self._place(value, block)
        if self._block_of(value) is block:
            return value
        if not value.constant:
            raise UsageError(f"{value!r} is not in the block {quoted(block.name)}")
        return self._place(alias(value), block)

    def _copy_of(self, value: Value) -> Value:
        node = self._copy(self._owned(value))
        self._record(node)
        return self._value(node.outputs[0])

    def _record(self, *nodes: Node) -> None:
        if len(self._open) > 1 or not nodes:
            super()._record(*nodes)
            return
        part = Scope()
        part.add(*nodes)
        # The graph's weights stay where they are. Parameters must be constants of the part.
        operands = (
            tensor
            for node in nodes
            for tensor in node.inputs[: len(node.inputs) - len(node.signature.parameters)]
        )
        shared = [t for t in operands if t in self._real and t.type != "SHAPE"]
        part.inputs, part.outputs = (
            tuple(dict.fromkeys(part.captures() + shared)),
            nodes[-1].outputs,
        )
        if ended := [tensor for tensor in part.inputs if tensor not in self._real]:
            raise UsageError(f"{ended[0]!r} belongs to a branch that has ended")
        stamp = self.graph.stamp
        to = str(stamp) if stamp.version == self.graph.version else self.graph.version
        built = normalize(assemble(part, {}, to, plain_operators=False))
        results = self._splice(built, [self._real[tensor] for tensor in part.inputs])
        self._real.update(zip(part.outputs, results, strict=True))

    def _splice(self, part: NormalizedGraph, operands: Sequence[Value]) -> Sequence[Value]:
        """Move the operators of a small graph into this one, and return its outputs."""
        block, source = self._destination(operands), find_block(part, None)
        given = {
            value: self._local(operand, block)
            for value, operand in zip(source.inputs, operands, strict=True)
        }
        if len(part.blocks) > 1:
            self._adopt_branches(part, block)
        nodes = tuple(source.nodes)
        for node in nodes:
            source.remove(node)
            node.set_inputs([given.get(value, value) for value in node.inputs])
            node.location = self._anchor.location if self._anchor else None
            for value in node.outputs:
                value.block, value.name = None, self.graph.fresh(node.op.lower())
        if self._anchor:
            block.insert_before(self._anchor, *nodes)
        else:
            block.append(*nodes)
        self._new |= dict.fromkeys(nodes)
        return [given.get(value, value) for value in source.outputs]

    def _destination(self, operands: Sequence[Value]) -> Block:
        if self._anchor:
            return self._block_of(self._anchor)
        constants_last = sorted(operands, key=lambda value: value.constant)
        blocks = (value.block for value in constants_last if value.block)
        return next(blocks, None) or find_block(self.graph, None)

    def _adopt_branches(self, part: NormalizedGraph, caller: Block) -> None:
        """Give the branches of a small graph new names, and a place beside their caller."""
        source = find_block(part, None)
        branches = [block for block in part.blocks if block is not source]
        titles = dict.fromkeys(name for b in branches for name in (b.name, b.region or b.name))
        names = {name: self.graph.fresh(name) for name in titles}
        siblings = [block for block in branches if block.region == source.region]
        for block in branches:
            block.name = names[block.name]
            block.region = caller.region if block in siblings else names[block.region or ""]
        for node in (node for block in part.blocks for node in block.nodes):
            node.attributes |= {role: names[node.attributes[role]] for role in node.branches}
        regions = [(*r, *siblings) if caller in r else r for r in self.graph.regions]
        self.graph.set_regions([*regions, *(r for r in part.regions if source not in r)])
