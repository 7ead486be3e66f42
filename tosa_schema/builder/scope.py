"""What a builder records into, and the handles that it gives out.

A recorded `Value` has no name unless the user gave one. Constants, shapes and variables belong
to no scope: each block that uses one declares it.
"""

from tosa_schema.ir import Block, Node, Value
from tosa_schema.spec.tensors import Shape


def unnamed(type: str = "UNKNOWN", shape: Shape | None = None) -> Value:
    return Value("", type, shape)


def blank(like: Value) -> Value:
    """Another tensor of the same type and shape."""
    return unnamed(like.type, like.shape if like.has_shape else None)


def alias(tensor: Value, kind: type[Value] = Value) -> Value:
    """An unnamed tensor of the same type and shape, which shares the data of a constant."""
    shape = tensor.shape if tensor.has_shape else None
    other = kind("", tensor.type, shape, tensor.data, tensor.version)
    other.scale_data, other.constant = tensor.scale_data, tensor.constant
    other.producer = tensor.producer if tensor.constant else None
    return other


class Scope(Block):
    """The main graph or a branch, while it is described."""

    __slots__ = ("own", "recorded")

    def __init__(self, inputs: tuple[Value, ...] = ()) -> None:
        super().__init__("", "")
        self.inputs = inputs
        self.own = set(inputs)
        """The tensors that are passed in or computed here."""
        self.recorded: list[Node] = []
        """Each call in the form of the first version that took it."""

    def add(self, *nodes: Node) -> None:
        self.recorded += nodes
        for node in nodes:
            for tensor in node.outputs:
                if tensor.variable is None:
                    tensor.producer = node
                    self.own.add(tensor)

    def sees(self, tensor: Value) -> bool:
        return tensor in self.own or tensor.constant or tensor.variable is not None

    def captures(self) -> list[Value]:
        """The tensors of enclosing scopes that this one uses."""
        used = [tensor for node in self.recorded for tensor in node.inputs]
        return [tensor for tensor in (*used, *self.outputs) if not self.sees(tensor)]

    def callees(self) -> list["Scope"]:
        return [branch for node in self.recorded for branch in branches_of(node).values()]


def branches_of(node: Node) -> dict[str, Scope]:
    return {role: branch for role, branch in node.branches.items() if isinstance(branch, Scope)}


class Handle(Value):
    """What a `Builder` hands out for a recorded value."""

    __slots__ = ()

    def __bool__(self) -> bool:
        # `if b.greater(x, 0):` would otherwise take one branch for every input.
        raise TypeError("a Value has no truth while the graph is built; use select or cond_if")
