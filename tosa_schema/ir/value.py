"""A tensor of the normalized graph: its declaration, its data and its uses."""

from __future__ import annotations

from collections.abc import Collection
from copy import copy
from functools import lru_cache
from math import prod
from typing import TYPE_CHECKING, Any

from tosa_schema.codec.arrays import (
    block_scales,
    byte_count,
    pack,
    unpack,
    unpack_numbers,
    with_scales,
)
from tosa_schema.errors import UsageError
from tosa_schema.spec.dtypes import BLOCK, BLOCK_SHAPE, SCALE_TYPE, SCALED
from tosa_schema.spec.tensors import MAX_RANK, Array, Shape
from tosa_schema.spec.versions import NEWEST
from tosa_schema.text import listed, quoted

if TYPE_CHECKING:
    from tosa_schema.ir.graph import Block
    from tosa_schema.ir.node import Node

_SCALED_TYPES = frozenset(SCALED.values())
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
        branches = _branches_to_change(self, other.name, but)
        block.declare(other)
        for node, index in self.uses:
            if node not in but:
                node.replace_input(index, other)
        if self in block.outputs:
            block.outputs = tuple(other if value is self else value for value in block.outputs)
        for branch, inner in branches.items():
            _recapture(branch, inner, self, other)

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
        return _bytes_needed(self.type, self.shape, self.version) if self.has_shape else None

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
def _bytes_needed(type: str, shape: Shape, version: str) -> int | None:
    if type == "UNKNOWN" or min(shape, default=0) < 0:
        return None
    return byte_count(type, prod(shape), version)


@lru_cache(1024)
def _few_items(type: str, shape: Shape, data: bytes, version: str) -> tuple[Any, ...] | None:
    """A long graph has the same few zero points and shifts thousands of times."""
    value = Value("", type, shape, data, version)
    value.constant = True
    return value._unpacked()


def _branches_to_change(old: Value, name: str, but: Collection[Node] = ()) -> dict[Block, Value]:
    """The branches that capture `old`, but for those of some callers. They capture by name.

    Raises `UsageError` if one of them, or a branch within it, cannot capture `name` instead.
    """
    found = {}
    for branch, inner in old.capturers().items():
        changing = [node.block is old.block and node not in but for node in branch.callers]
        if not any(changing):
            continue
        start = f"the branch {quoted(branch.name)} reads {quoted(old.name)}, and "
        if not all(changing):
            raise UsageError(start + "has other callers that must go on reading it")
        if name in branch.values and not branch.values[name].captured:
            raise UsageError(start + f"has a {quoted(name)} of its own")
        _branches_to_change(inner, name)
        found[branch] = inner
    return found


def _recapture(branch: Block, inner: Value, old: Value, new: Value) -> None:
    """Make a branch, in which `inner` stands for `old`, capture `new` instead."""
    assert old.block
    replacement = branch.values.get(new.name) or copy(inner)
    replacement.name = new.name
    replacement.capture(new)
    inner.replace_all_uses_with(replacement)
    del branch.values[inner.name]
    pairs = next(iter(branch.callers)).branch_captures[branch]
    pairs[:] = [*(pair for pair in pairs if pair[1] not in (old, new)), (replacement, new)]
    del old.block.links.captures[old][branch]
    old.block.links.captures[new][branch] = replacement
