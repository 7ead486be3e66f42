"""The classes of the normalized graph.

They are plain classes with slots: a large model has a hundred thousand of them.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from functools import lru_cache
from math import prod
from typing import Any, TypeAlias

from tosa_schema.codec.arrays import (
    block_scales,
    byte_count,
    pack,
    unpack,
    unpack_numbers,
    with_scales,
)
from tosa_schema.errors import UsageError
from tosa_schema.ir.captures import branches_to_change, recapture
from tosa_schema.ir.linked_list import LinkedList
from tosa_schema.ir.links import Links
from tosa_schema.ir.parameters import ParameterView
from tosa_schema.models.wire import Table
from tosa_schema.names import FreshNames
from tosa_schema.ordering import dependencies_first
from tosa_schema.spec.dtypes import BLOCK, BLOCK_SHAPE, SCALE_TYPE, SCALED
from tosa_schema.spec.signatures import OPTIONAL_SCALES, Signature, has_scales, signature
from tosa_schema.spec.stamps import Stamp, release_stamp
from tosa_schema.spec.tensors import MAX_RANK, Array, Shape
from tosa_schema.spec.versions import NEWEST, between
from tosa_schema.text import listed, quoted

BRANCHES = {"COND_IF": ("then_graph", "else_graph"), "WHILE_LOOP": ("cond_graph", "body_graph")}
CONSTANTS = ("CONST", "CONST_SHAPE")
_CONST_SHAPE_SINCE = "0.90"
_SCALED_TYPES = frozenset(SCALED.values())

Captures: TypeAlias = "list[tuple[Value, Value]]"
"""For each tensor that a branch takes from its caller: its value there, and in the caller."""

_FEW_BYTES = 64


class Value:
    """A tensor or shape of one block."""

    __slots__ = (
        "_items",
        "block",
        "captured",
        "constant",
        "data",
        "declared",
        "declared_shape",
        "has_shape",
        "is_input",
        "name",
        "names_variable",
        "producer",
        "scale_data",
        "shape",
        "stray_scaling",
        "type",
        "variable",
        "version",
    )

    def __init__(
        self,
        name: str,
        type: str = "UNKNOWN",
        shape: Shape | None = None,
        data: bytes | None = None,
        version: str = NEWEST,
    ) -> None:
        self.name = name
        self.type = type
        """The FLOAT of 0.41 is FP32 here, and a block-scaled type has a name of its own."""
        self.shape: Shape = shape or ()
        """The sizes, with a -1 that RESHAPE infers worked out. `set_shape` changes them."""
        self.declared_shape = self.shape
        self.has_shape = shape is not None and len(shape) <= MAX_RANK
        """False if the value is undeclared, unranked or of a rank that no level has."""
        self.data = data or b""
        """May be a view of a mapped file, which is never to be copied."""
        self.scale_data = b""
        """The scales of a block-scaled constant, whose `data` holds its values alone."""
        self.stray_scaling: tuple[str, str] | None = None
        """The file's scale type and block shape, if they make no block-scaled type."""
        self.version = version
        """The version whose encoding `data` has."""
        self.declared = True
        self.is_input = False
        self.constant = False
        self.captured = False
        """Whether this stands for a tensor of the calling block."""
        self.variable: str | None = None
        """The name under which a variable keeps its state."""
        self.names_variable = False
        """Whether the file has a `variable_name` even if that is the tensor's own."""
        self.producer: Node | None = None
        """The first of its `writers`."""
        self.block: Block | None = None
        self._items: tuple[Any, ...] | None = None

    def __repr__(self) -> str:
        return f"<Value {self.name!r} {self.describe()}>"

    def describe(self) -> str:
        return f"{self.type} {listed(['?' if size == -1 else size for size in self.shape])}"

    @property
    def block_shape(self) -> str | None:
        """As the file names it, if the type is block-scaled."""
        return BLOCK_SHAPE if self.type in _SCALED_TYPES else None

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def uses(self) -> tuple[tuple[Node, int], ...]:
        """The operators of its block that read it, each with the number of the operand."""
        return tuple(self.block.links.uses.get(self, ())) if self.block else ()

    @property
    def users(self) -> tuple[Node, ...]:
        """The operators that read it, as an operand or in a branch that captures it."""
        callers = (node for branch in self.capturers() for node in branch.callers)
        capturing = (node for node in callers if node.block is self.block)
        return tuple(dict.fromkeys([*(node for node, _ in self.uses), *capturing]))

    @property
    def writers(self) -> tuple[Node, ...]:
        """Every operator that writes it: a variable may have several, and so may a fault."""
        return tuple(self.block.links.writers.get(self, ())) if self.block else ()

    def capturers(self) -> dict[Block, Value]:
        """The branches that take it from its block, each with the value that stands for it."""
        found = self.block.links.captures.get(self, {}) if self.block else {}
        return {
            branch: inner
            for branch, inner in found.items()
            if any(node.block is self.block for node in branch.callers)
        }

    def replace_all_uses_with(self, other: Value, *, but: Collection[Node] = ()) -> None:
        """Make the block's operators, outputs and branches read `other` instead.

        The operators in `but` are left alone. No operator moves: see `Block.sort`.
        """
        if (block := self.block) is None or other is self:
            return
        branches = branches_to_change(self, other.name, but)
        block.declare(other)
        for node, index in self.uses:
            if node not in but:
                node.replace_input(index, other)
        if self in block.outputs:
            block.outputs = tuple(other if value is self else value for value in block.outputs)
        for branch, inner in branches.items():
            recapture(branch, inner, self, other)

    def capture(self, outer: Value) -> None:
        """Make this stand for a tensor of the calling block."""
        self.declared = self.captured = True
        self.type, self.variable = outer.type, outer.variable
        self.set_shape(outer.shape)
        self.has_shape = outer.has_shape

    def set_shape(self, shape: Shape) -> None:
        self.shape = self.declared_shape = shape
        self.has_shape = len(shape) <= MAX_RANK
        self._items = None

    def set_array(self, array: Array | None) -> None:
        """Make this a constant with values that its type can hold, or with None no constant."""
        self.data = self.scale_data = b""
        self.constant, self._items = array is not None, None
        if array is None:
            return
        self.set_shape(array.shape)
        if self.block_shape:
            self.scale_data = pack(block_scales(array), SCALE_TYPE, self.version)
            array = array["value"]
        self.data = pack(array, self.type, self.version)

    def bytes_needed(self) -> int | None:
        """The length that `data` must have, if the declaration tells."""
        if not self.has_shape or self.type == "UNKNOWN" or (self.shape and min(self.shape) < 0):
            return None
        return byte_count(self.type, self.size, self.version)

    def is_whole(self) -> bool:
        """Whether `data` holds all elements. In a faulty graph it need not."""
        needed = self.bytes_needed()
        return needed is not None and needed <= len(self.data)

    def _has_data(self) -> bool:
        needed = self.bytes_needed()
        if needed is None or needed > len(self.data) or (needed == 0 and self.shape != (0,)):
            return False
        if self.block_shape and (self.size % BLOCK or self.size // BLOCK > len(self.scale_data)):
            return False
        return self.constant or self.variable is not None

    def array(self) -> Array | None:
        """The value of a constant or the initial value of a variable, if `data` holds it."""
        if not self._has_data():
            return None
        values = unpack(self.data, self.type, self.size, self.version).reshape(self.shape)
        if not self.block_shape:
            return values
        scales = unpack(self.scale_data, SCALE_TYPE, self.size // BLOCK, self.version)
        return with_scales(values, scales, self.type)

    def items(self) -> tuple[Any, ...] | None:
        """The elements of a constant as Python numbers."""
        if self._items is None and self.constant and self.has_shape:
            data = self.data
            if len(data) <= _FEW_BYTES and type(data) is bytes and not self.scale_data:
                self._items = _few_items(self.type, self.shape, data, self.version)
            else:
                self._items = self._unpacked()
        return self._items

    def _unpacked(self) -> tuple[Any, ...] | None:
        if not self._has_data():
            return None
        return unpack_numbers(self.data, self.type, self.size, self.version)


@lru_cache(1024)
def _few_items(type: str, shape: Shape, data: bytes, version: str) -> tuple[Any, ...] | None:
    """A long graph has the same few zero points and shifts thousands of times."""
    value = Value("", type, shape, data, version)
    value.constant = True
    return value._unpacked()


class Node:
    """One use of an operator. It needs no block, so a single node can be built and checked."""

    __slots__ = (
        "attributes",
        "block",
        "branch_captures",
        "branches",
        "index",
        "inputs",
        "location",
        "op",
        "operands",
        "outputs",
        "signature",
        "stored",
        "table",
        "undecodable",
        "version",
    )

    def __init__(
        self,
        op: str,
        version: str,
        inputs: Sequence[Value],
        outputs: Sequence[Value],
        attributes: Mapping[str, Any],
        index: int = 0,
    ) -> None:
        self.op = op
        self.version = version
        self.outputs = tuple(outputs)
        self.index = index
        """The position among the operators of its block in the file."""
        self.location: str | None = None
        """Where the operator came from in the source model, in the converter's own words."""
        self.signature: Signature = signature(op, version)
        if op in OPTIONAL_SCALES:
            scales = has_scales(attributes.get("block_size"), len(self.outputs))
            self.signature = signature(op, version, scales)
        self.attributes: dict[str, Any] = {**attributes}
        """The parameters that its attribute table holds, by their 1.0 names."""
        for name in self.signature.parameters:
            self.attributes.pop(name, None)  # the operand wins over a leftover attribute
        self.table = self.signature.table
        """The attribute table that the file gives the operator."""
        self.stored: tuple[Table, Mapping[str, object]] | None = None
        """That table and the parameters read from it. What no edit changes is written back."""
        self.undecodable: tuple[str, ...] = ()
        """Attributes whose bytes are not those of one value."""
        self.branches: dict[str, Block] = {}
        """The blocks that were found, by the parameter that names them."""
        self.branch_captures: dict[Block, Captures] = {}
        """By branch. The callers in one block share each list, so it need be visited only once."""
        self.block: Block | None = None
        self.inputs = tuple(inputs)
        """Changed with `replace_input` or `set_inputs`, which keep the uses true."""
        self.operands: dict[str, Value] = (
            dict(zip(self.signature.inputs, inputs, strict=False)) if inputs else {}
        )
        """The inputs by name. Those of a list, such as CONCAT's, are in `inputs` alone."""

    def __repr__(self) -> str:
        return f"<Node {self.index} {self.op}>"

    @property
    def captures(self) -> Captures:
        """What all its branches capture."""
        if not self.branch_captures:
            return []
        return [pair for pairs in self.branch_captures.values() for pair in pairs]

    @property
    def parameters(self) -> ParameterView:
        """Attributes and constant operands, by their 1.0 names. Unknown ones are left out."""
        return ParameterView(self)

    def unbound(self) -> list[str]:
        """The parameters whose operands are not constants."""
        return [name for name in self.signature.parameters if name not in self.parameters]

    def reads(self) -> list[Value]:
        """The inputs, and what the branches capture."""
        return [*self.inputs, *(outer for _, outer in self.captures)]

    def copy(
        self, inputs: Sequence[Value] | None = None, outputs: Sequence[Value] | None = None
    ) -> Node:
        """The same operator outside any block, on the same values or on others."""
        node = copy(self)
        node.block, node.attributes = None, dict(self.attributes)
        node.branches, node.branch_captures = dict(self.branches), dict(self.branch_captures)
        node.set_inputs(self.inputs if inputs is None else inputs)
        node.outputs = self.outputs if outputs is None else tuple(outputs)
        return node

    def replace_input(self, index: int, value: Value) -> None:
        index = range(len(self.inputs))[index]
        if self.block:
            uses = self.block.links.uses
            self.block.declare(value)
            del uses[self.inputs[index]][self, index]
            uses[value][self, index] = None
        self.inputs = (*self.inputs[:index], value, *self.inputs[index + 1 :])
        self.operands = dict(zip(self.signature.inputs, self.inputs, strict=False))

    def set_inputs(self, inputs: Sequence[Value]) -> None:
        self._reconnect(tuple(inputs), self.outputs)
        self.operands = dict(zip(self.signature.inputs, inputs, strict=False))

    def set_outputs(self, outputs: Sequence[Value]) -> None:
        self._reconnect(self.inputs, tuple(outputs))

    def _reconnect(self, inputs: tuple[Value, ...], outputs: tuple[Value, ...]) -> None:
        if self.block is None:
            self.inputs, self.outputs = inputs, outputs
            return
        for value in (*inputs, *outputs):
            self.block.declare(value)
        kept = [value for value in outputs if value.producer is self]
        self.block._detach(self)
        self.inputs, self.outputs = inputs, outputs
        for value in kept:
            value.producer = self
        self.block._attach(self)

    def set_branch(self, role: str, name: str, branch: Block, captures: Captures) -> None:
        """Call another block, which the file finds under `name`."""
        old = self.branches.get(role)
        self.attributes[role], self.branches[role] = name, branch
        self.branch_captures[branch] = captures
        if old and old not in self.branches.values():
            self.branch_captures.pop(old, None)
            old.callers.pop(self, None)
        if self.block:
            self.block._attach(self)


def producers(values: Iterable[Value]) -> list[Node]:
    """What must run before the values are read. A variable has a value before it is written."""
    return [value.producer for value in values if value.producer and value.variable is None]


def constant_node(value: Value) -> Node:
    """The operator that gives a constant its value, in the version whose encoding it has."""
    is_shape = value.type == "SHAPE" and between(value.version, _CONST_SHAPE_SINCE)
    value.producer = Node("CONST_SHAPE" if is_shape else "CONST", value.version, (), (value,), {})
    return value.producer


class Block:
    """The main graph, or a branch of control flow."""

    __slots__ = (
        "_links",
        "_nodes",
        "callers",
        "cycles",
        "depth",
        "duplicates",
        "graph",
        "inputs",
        "name",
        "outputs",
        "recursive_calls",
        "region",
        "values",
    )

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
        self._links: Links | None = None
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
    def links(self) -> Links:
        """Worked out on first use, as most graphs are only read."""
        if self._links is None:
            self._links = Links(self._nodes)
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

    __slots__ = ("_fresh", "blocks", "entry", "regions", "stamp", "version")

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
