"""What a builder records into, and the handles that it gives out.

A recorded `ir.Value` has no name unless the user gave one. Constants, shapes and variables belong
to no scope: each block that uses one declares it.
"""

from __future__ import annotations

from collections.abc import Iterator

from tosa_schema import ir
from tosa_schema.spec.tensors import Shape


def unnamed(type: str = "UNKNOWN", shape: Shape | None = None) -> ir.Value:
    return ir.Value("", type, shape)


def blank(like: ir.Value) -> ir.Value:
    """Another tensor of the same type and shape."""
    return unnamed(like.type, like.shape if like.has_shape else None)


def twin(constant: ir.Value) -> ir.Value:
    """Another tensor with the same value."""
    other = blank(constant)
    other.data, other.scale_data = constant.data, constant.scale_data
    other.constant, other.producer = constant.constant, constant.producer
    return other


def is_global(tensor: ir.Value) -> bool:
    return tensor.constant or tensor.variable is not None


class Scope(ir.Block):
    """The main graph or a branch, while it is described."""

    __slots__ = ("own", "recorded")

    def __init__(self, inputs: tuple[ir.Value, ...] = ()) -> None:
        super().__init__("", "")
        self.inputs = inputs
        self.own = set(inputs)
        """The tensors that are passed in or computed here."""
        self.recorded: list[ir.Node] = []
        """Each call in the form of the first version that took it."""

    def add(self, *nodes: ir.Node) -> None:
        self.recorded += nodes
        for node in nodes:
            for tensor in node.outputs:
                if tensor.variable is None:
                    tensor.producer = node
                    self.own.add(tensor)

    def sees(self, tensor: ir.Value) -> bool:
        return tensor in self.own or is_global(tensor)

    def captures(self) -> list[ir.Value]:
        """The tensors of enclosing scopes that this one uses."""
        used = [tensor for node in self.recorded for tensor in node.inputs]
        return [tensor for tensor in (*used, *self.outputs) if not self.sees(tensor)]

    def with_branches(self) -> Iterator[Scope]:
        yield self
        for node in self.recorded:
            for branch in branches_of(node).values():
                yield from branch.with_branches()


def branches_of(node: ir.Node) -> dict[str, Scope]:
    return {role: branch for role, branch in node.branches.items() if isinstance(branch, Scope)}


class Value:
    """A tensor, shape or variable of one `Builder`. Only a builder makes these."""

    __slots__ = ("_owner", "_tensor")

    def __init__(self, owner: Scope, tensor: ir.Value) -> None:
        self._owner = owner
        self._tensor = tensor

    @property
    def type(self) -> str:
        """The element type, such as "INT8"."""
        return self._tensor.type

    @property
    def shape(self) -> tuple[int, ...]:
        return self._tensor.shape

    def __repr__(self) -> str:
        return f"<Value {self._tensor.describe()}>"

    def __bool__(self) -> bool:
        # `if b.greater(x, 0):` would otherwise take one branch for every input.
        raise TypeError("a Value has no truth while the graph is built; use select or cond_if")
