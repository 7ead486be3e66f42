"""The classes of the normalized graph.

They are plain classes with slots: a large model has a hundred thousand of them.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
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
from tosa_schema.models.wire import Table
from tosa_schema.spec.dtypes import BLOCK, BLOCK_SHAPE, SCALE_TYPE, SCALED
from tosa_schema.spec.signatures import OPTIONAL_SCALES, Signature, has_scales, signature
from tosa_schema.spec.stamps import Stamp, release_stamp
from tosa_schema.spec.tensors import MAX_RANK, Array, Shape
from tosa_schema.spec.versions import NEWEST, between
from tosa_schema.text import listed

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
        "branch_captures",
        "branches",
        "index",
        "inputs",
        "location",
        "op",
        "operands",
        "outputs",
        "parameters",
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
        self.parameters: dict[str, Any] = {**attributes}
        """Attributes and constant operands, by their 1.0 names. Unknown ones are left out."""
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
        self.inputs: tuple[Value, ...] = ()
        self.operands: dict[str, Value] = {}
        """The inputs by name. Those of a list, such as CONCAT's, are in `inputs` alone."""
        if inputs or attributes:
            self.set_inputs(inputs)

    def __repr__(self) -> str:
        return f"<Node {self.index} {self.op}>"

    @property
    def captures(self) -> Captures:
        """Those of all its branches."""
        if not self.branch_captures:
            return []
        return [pair for pairs in self.branch_captures.values() for pair in pairs]

    def set_inputs(self, inputs: Sequence[Value]) -> None:
        """Also binds the parameters that constant operands carry, and forgets the others."""
        signature, self.inputs = self.signature, tuple(inputs)
        self.operands = dict(zip(signature.inputs, inputs, strict=False))
        for name in signature.parameters:
            self.parameters.pop(name, None)  # the operand wins over a leftover attribute
            operand = self.operands.get(name)
            if operand and (name not in signature.scalars or prod(operand.shape) == 1):
                self.bind(name, operand.items())

    def replace_input(self, index: int, value: Value) -> None:
        self.set_inputs((*self.inputs[:index], value, *self.inputs[index + 1 :]))

    def bind(self, name: str, items: tuple[Any, ...] | None) -> None:
        """Set a parameter from the elements of the operand that carries it."""
        if items is None:
            return
        if name not in self.signature.scalars:
            self.parameters[name] = items
        elif len(items) == 1:
            self.parameters[name] = items[0]

    def unbound(self) -> list[str]:
        """The parameters whose operands are not constants."""
        return [name for name in self.signature.parameters if name not in self.parameters]


def rebindable(node: Node) -> Node:
    """A copy on which parameters can be bound that hold for one call or one run alone."""
    twin = copy(node)
    twin.parameters = dict(node.parameters)
    return twin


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
        "cycles",
        "depth",
        "duplicates",
        "inputs",
        "name",
        "nodes",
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
        self.nodes: tuple[Node, ...] = ()
        """In dependency order, which is the file's order wherever that is one."""
        self.cycles: list[Node] = []
        """The nodes at which a cycle closes."""
        self.recursive_calls: list[Node] = []
        """The nodes with a branch that leads back to this block."""
        self.depth = 0
        """The most control-flow operators between the entry block and this one."""

    def __repr__(self) -> str:
        return f"<Block {self.name!r} of {len(self.nodes)} nodes>"


class NormalizedGraph:
    """What `normalize` returns. It shares only immutable things with the file's tables."""

    __slots__ = ("blocks", "entry", "regions", "stamp", "version")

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
        self.set_regions(regions)

    def set_regions(self, regions: Sequence[Sequence[Block]]) -> None:
        self.regions = tuple(tuple(region) for region in regions if region)
        """The blocks of each region that has any. Before 0.60 they all form one."""
        self.blocks = tuple(block for region in regions for block in region)
        """All blocks, in the file's order."""

    @property
    def inputs(self) -> tuple[Value, ...]:
        return self.entry.inputs if self.entry else ()

    @property
    def outputs(self) -> tuple[Value, ...]:
        return self.entry.outputs if self.entry else ()
