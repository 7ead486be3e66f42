"""The normalized graph and its blocks, which keep their operators ordered and linked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from tosa_schema.errors import UsageError
from tosa_schema.ir.linked_list import LinkedList
from tosa_schema.ir.node import Node
from tosa_schema.ir.value import Value
from tosa_schema.names import FreshNames
from tosa_schema.ordering import dependencies_first
from tosa_schema.spec.stamps import Stamp, release_stamp
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.spec.versions import between
from tosa_schema.text import quoted

BRANCHES = {"COND_IF": ("then_graph", "else_graph"), "WHILE_LOOP": ("cond_graph", "body_graph")}
CONSTANTS = ("CONST", "CONST_SHAPE")
_CONST_SHAPE_SINCE = "0.90"

Captures: TypeAlias = list[tuple[Value, Value]]
"""For each tensor that a branch takes from its caller: its value there, and in the caller."""


def producers(values: Iterable[Value]) -> list[Node]:
    """What must run before the values are read. A variable has a value before it is written."""
    return [value.producer for value in values if value.producer and value.variable is None]


def constant_node(value: Value) -> Node:
    """The operator that gives a constant its value, in the version whose encoding it has."""
    is_shape = value.type == "SHAPE" and between(value.version, _CONST_SHAPE_SINCE)
    value.producer = Node("CONST_SHAPE" if is_shape else "CONST", value.version, (), (value,), {})
    return value.producer


class UseIndex:
    """Who reads and writes each value of a block. Dictionaries of None are ordered sets."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.uses: defaultdict[Value, dict[tuple[Node, int], None]] = defaultdict(dict)
        self.writers: defaultdict[Value, dict[Node, None]] = defaultdict(dict)
        self.captures: defaultdict[Value, dict[Block, Value]] = defaultdict(dict)
        """By branch and not by caller, so that their numbers add and do not multiply."""
        self._branches: set[Block] = set()
        for node in nodes:
            self.add(node)

    def add(self, node: Node) -> None:
        for index, value in enumerate(node.inputs):
            self.uses[value][node, index] = None
        for value in node.outputs:
            self.writers[value][node] = None
        for branch, pairs in node.branch_captures.items():
            if branch not in self._branches:
                self._branches.add(branch)
                for inner, outer in pairs:
                    self.captures[outer][branch] = inner

    def remove(self, node: Node) -> None:
        for index, value in enumerate(node.inputs):
            del self.uses[value][node, index]
        for value in node.outputs:
            self.writers[value].pop(node, None)


class Block:
    """The main graph, or a branch of control flow."""

    def __init__(self, name: str, region: str | None = None) -> None:
        self.name = name
        self.region = region
        """None before 0.60."""
        self.values: dict[str, Value] = {}
        """Every name that the block declares or uses."""
        self.duplicates: list[str] = []
        """Names declared again. The first declaration counts."""
        self.inputs: tuple[Value, ...] = ()
        self.outputs: tuple[Value, ...] = ()
        self._nodes: LinkedList[Node] = LinkedList()
        self._links: UseIndex | None = None
        self.graph: NormalizedGraph | None = None
        self.callers: dict[Node, None] = {}
        """The operators that have it as a branch, as an ordered set."""
        self.cycles: list[Node] = []
        """The nodes at which a cycle closes."""
        self.recursive_calls: list[Node] = []
        """The nodes with a branch that leads back to this block."""
        self.depth = 0
        """The most control-flow operators between the entry block and this one."""

    def __repr__(self) -> str:
        return f"<Block {self.name!r} of {len(self.nodes)} nodes>"

    @property
    def nodes(self) -> Sequence[Node]:
        """In dependency order, which is the file's order wherever that is one."""
        return self._nodes

    @nodes.setter
    def nodes(self, nodes: Iterable[Node]) -> None:
        wanted = LinkedList(nodes)
        for node in self._nodes:
            if node not in wanted:
                self.remove(node)
        self._nodes, self._links = wanted, None
        for node in wanted:
            node.block = self
            self._attach(node)

    @property
    def links(self) -> UseIndex:
        """Worked out on first use, as most graphs are only read."""
        if self._links is None:
            self._links = UseIndex(self._nodes)
        return self._links

    def append(self, *nodes: Node) -> None:
        self.insert_after(self._nodes.before(None), *nodes)

    def insert_before(self, anchor: Node, *nodes: Node) -> None:
        self._check_member(anchor)
        self.insert_after(self._nodes.before(anchor), *nodes)

    def insert_after(self, anchor: Node | None, *nodes: Node) -> None:
        """Insert nodes that are in no block, and declare their new values. None is the start."""
        if anchor:
            self._check_member(anchor)
        for node in nodes:
            if node.block:
                raise UsageError(f"this {node.op} is in the block {quoted(node.block.name)}")
            for value in (*node.inputs, *node.outputs):
                self.declare(value)
            self._nodes.link(anchor, node)
            node.block, anchor = self, node
            self._attach(node)

    def remove(self, node: Node) -> None:
        """Take an operator out. Its results stay declared, for another to produce."""
        self._check_member(node)
        self._detach(node)
        self._nodes.unlink(node)
        node.block = None

    def _attach(self, node: Node) -> None:
        if self._links:
            self._links.add(node)
        for value in node.outputs:
            if value.producer is None or value.producer.block is None:
                value.producer = node
        for branch in node.branches.values():
            branch.callers[node] = None

    def _detach(self, node: Node) -> None:
        self.links.remove(node)
        for value in node.outputs:
            if value.producer is node:
                value.producer = next(iter(self.links.writers[value]), None)
        for branch in node.branches.values():
            branch.callers.pop(node, None)

    def _check_member(self, node: Node) -> None:
        if node.block is not self:
            raise UsageError(f"this {node.op} is not in the block {quoted(self.name)}")

    def declare(self, value: Value) -> Value:
        """Make a value the block's own, unless it is."""
        if value.block not in (None, self):
            raise UsageError(f"{quoted(value.name)} is no tensor of the block {quoted(self.name)}")
        if self.values.setdefault(value.name, value) is not value:
            raise UsageError(f"the block {quoted(self.name)} has another {quoted(value.name)}")
        if value.block is None and self.graph:
            self.graph.fresh.reserve(value.name)
        value.block = self
        return value

    def add_value(self, stem: str, type: str, shape: Shape) -> Value:
        """A tensor that nothing produces yet. Its name is `stem`, numbered if that is taken."""
        if self.graph is None:
            raise UsageError(f"the block {quoted(self.name)} is in no graph")
        return self.declare(Value(self.graph.fresh(stem), type, shape, None, self.graph.version))

    def add_constant(self, stem: str, type: str, array: Array) -> Value:
        value = self.add_value(stem, type, array.shape)
        value.set_array(array)
        self.insert_after(None, constant_node(value))
        return value

    def sort(self) -> None:
        """Put each operator after those whose results it reads, and note the `cycles`."""
        captures = {b: pairs for node in self.nodes for b, pairs in node.branch_captures.items()}

        def needs(item: Node | Block) -> Sequence[Node | Block]:
            """A branch stands between its callers and what it takes, so their counts only add."""
            if isinstance(item, Block):
                return producers(outer for _, outer in captures[item])
            return [*producers(item.inputs), *item.branch_captures]

        items: Sequence[Node | Block] = self.nodes
        ordered, cut = dependencies_first(items, needs)
        self._nodes = LinkedList(item for item in ordered if isinstance(item, Node))
        closing = (item if isinstance(item, Node) else needed for item, needed in cut)
        self.cycles = [node for node in dict.fromkeys(closing) if isinstance(node, Node)]


class NormalizedGraph:
    """What `normalize` returns. It shares only immutable things with the file's tables."""

    def __init__(
        self,
        version: str,
        regions: Sequence[Sequence[Block]],
        entry: Block | None,
        stamp: Stamp | None = None,
    ) -> None:
        self.version = version
        self.stamp = stamp or release_stamp(version)
        self.entry = entry
        """None only if the file has no block."""
        self._fresh: FreshNames | None = None
        self.set_regions(regions)

    def set_regions(self, regions: Sequence[Sequence[Block]]) -> None:
        self.regions = tuple(tuple(region) for region in regions if region)
        """The blocks of each region that has any. Before 0.60 they all form one."""
        self.blocks = tuple(block for region in regions for block in region)
        """All blocks, in the file's order."""
        for block in self.blocks:
            block.graph = self

    @property
    def fresh(self) -> FreshNames:
        """New names. None is used anywhere in the graph, so none hides a tensor from a branch."""
        if self._fresh is None:
            self._fresh = FreshNames(
                name for b in self.blocks for name in (b.name, b.region or "", *b.values)
            )
        return self._fresh

    @property
    def inputs(self) -> tuple[Value, ...]:
        return self.entry.inputs if self.entry else ()

    @property
    def outputs(self) -> tuple[Value, ...]:
        return self.entry.outputs if self.entry else ()
