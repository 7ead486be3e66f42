"""A function with its names resolved and its calls inlined, before it has a version."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tosa_schema.mlir.syntax import Operation
from tosa_schema.ops.unknown_size import UNKNOWN_IN_FILE, may_be_equal
from tosa_schema.spec.tensors import Array, Shape


@dataclass(slots=True, eq=False)
class Tensor:
    """A value of the text, or one that reading adds."""

    name: str
    """What the graph calls it, with a number if that is taken."""
    type: str
    shape: Shape | None
    offset: int
    """Where the text defines it."""
    spelling: str = ""
    """Its `%name`."""
    array: Array | None = None
    """The values of a constant, or the initial ones of a variable."""
    constant: Operation | None = None
    """The operation that makes it a constant."""
    is_variable: bool = False
    is_used: bool = False

    @property
    def is_static(self) -> bool:
        """Whether every size is known."""
        return self.shape is not None and UNKNOWN_IN_FILE not in self.shape

    def like(self, shape: Shape | None, type: str = "") -> "Tensor":
        """A new tensor that is named after this one."""
        return Tensor(self.spelling or "value", type or self.type, shape, self.offset)

    def refine(self, shape: Shape | None) -> None:
        """Fill in what the text leaves unknown, unless `shape` contradicts it."""
        if self.shape is None:
            self.shape = shape
        elif shape is not None and shape != self.shape and may_be_equal(self.shape, shape):
            self.shape = tuple(map(max, self.shape, shape))


class Statement(NamedTuple):
    """A step: an operator whose parameters have the names of 1.0, and are values or `Tensor`s."""

    op: str
    inputs: Sequence[Tensor]
    outputs: Sequence[Tensor]
    parameters: Mapping[str, Any]
    operation: Operation
    branches: Sequence["Routine"] = ()

    def then(
        self, op: str, inputs: Sequence[Tensor], output: Tensor, **parameters: Any
    ) -> "Statement":
        """Another step for the same operation."""
        return Statement(op, inputs, (output,), parameters, self.operation)

    def constant(self, name: str, type: str, array: Array) -> Tensor:
        """A constant that this step needs."""
        return Tensor(name, type, array.shape, self.operation.start, "", array, self.operation)


CAST = "tensor.cast"
"""The `op` of a step that changes only how much the text says of a shape."""


@dataclass(slots=True, eq=False)
class Routine:
    """The function's body, or a branch. A branch may use the tensors of those around it."""

    inputs: list[Tensor] = field(default_factory=list)
    outputs: list[Tensor] = field(default_factory=list)
    steps: list[Statement] = field(default_factory=list)

    def walk(self) -> Iterator[Statement]:
        """Yield every step, those of branches too."""
        pending = [self]
        while pending:
            for step in pending.pop().steps:
                yield step
                pending += step.branches
