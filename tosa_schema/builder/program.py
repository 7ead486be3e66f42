"""What a builder records: tensors, the steps that compute them, and the scopes of control flow.

A step is kept as 1.0 has it, as 0.90 has it, or both. Between them these two have every operator,
and the migrations lead to the other versions.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tosa_schema import ir
from tosa_schema.codec.arrays import pack
from tosa_schema.spec.tensors import Array, Shape

NEW, OLD = "1.0", "0.90"


class Tensor(ir.Value):
    """Its name is empty unless the user gave one. Its data is encoded as in 1.0."""

    __slots__ = ("scope", "step")

    def __init__(self, type: str = "UNKNOWN", shape: Shape | None = None) -> None:
        super().__init__("", type, shape, version=NEW)
        self.scope: Scope | None = None
        """None for constants, shapes and variables, which each block that uses them declares."""
        self.step: Step | None = None
        """What computes it. A variable has one only if VARIABLE is to declare it."""

    @classmethod
    def holding(cls, array: Array, type: str) -> Tensor:
        constant = cls(type, array.shape)
        constant.data, constant.constant = pack(array, type, NEW), True
        return constant

    def blank(self) -> Tensor:
        """Another tensor of this type and shape."""
        return Tensor(self.type, self.shape if self.has_shape else None)

    def twin(self) -> Tensor:
        """Another tensor with the same constant value."""
        twin = self.blank()
        twin.data, twin.constant, twin.step = self.data, self.constant, self.step
        return twin


class Form(NamedTuple):
    """A step as one version has it."""

    op: str
    inputs: tuple[Tensor, ...]
    attributes: dict[str, Any]
    """By their 1.0 names."""


class Step(NamedTuple):
    forms: dict[str, Form]
    outputs: tuple[Tensor, ...]
    branches: dict[str, Scope]

    @property
    def form(self) -> Form:
        """The newest."""
        return next(iter(self.forms.values()))


@dataclass(eq=False)
class Scope:
    """The main graph, or a branch."""

    inputs: list[Tensor] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    outputs: list[Tensor] = field(default_factory=list)

    def add(self, step: Step) -> None:
        self.steps.append(step)
        for tensor in step.outputs:
            if tensor.variable is None:
                tensor.scope, tensor.step = self, step

    def captures(self) -> list[Tensor]:
        """The tensors of enclosing scopes that this one uses."""
        used = [tensor for step in self.steps for tensor in step.form.inputs] + self.outputs
        return [tensor for tensor in used if tensor.scope not in (None, self)]

    def all_steps(self) -> Iterator[Step]:
        for step in self.steps:
            yield step
            for branch in step.branches.values():
                yield from branch.all_steps()


class Value:
    """A tensor, shape or variable of one `Builder`. Only a builder makes these."""

    __slots__ = ("_owner", "_tensor")

    def __init__(self, owner: Scope, tensor: Tensor) -> None:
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
