"""A group of operators, described once both to be written and to be found again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import (
    Links,
    decode,
    drop_unused,
    encode,
    new_constant,
    new_operator,
    new_reshape,
    new_tensor,
)
from tosa_schema.spec.tensors import Array, Shape


@dataclass(frozen=True, eq=False)
class Constant:
    role: str
    type: str
    shape: Shape
    values: Sequence[float]


@dataclass(frozen=True, eq=False)
class Computed:
    role: str
    type: str
    shape: Shape | None
    """None if the rank is unknown."""
    kind: str
    inputs: Sequence["Pattern"]
    attrs: Mapping[str, object] = field(default_factory=dict)
    """Those of the table that the operators with an axis share up to 0.90."""


Pattern: TypeAlias = Constant | Computed | DraftTensor


def shape_of(tensor: DraftTensor) -> Shape | None:
    return None if tensor.is_unranked else tensor.dims


class Patterns:
    """Writes and finds patterns in a draft whose data is encoded as in the version `encoding`."""

    def __init__(self, draft: Draft, encoding: str) -> None:
        self.draft, self.encoding, self.links = draft, encoding, Links(draft)
        self._numbers: dict[DraftTensor, Array | None] = {}
        self._freed: list[DraftTensor] = []

    def maker(self, tensor: DraftTensor) -> DraftOperator | None:
        """The operator that decides a tensor, the same for every caller of its block."""
        return None if tensor in self.links.aliases else self.links.producer(tensor)

    def operand(self, tensor: DraftTensor, kind: str, index: int = 0) -> DraftTensor | None:
        """An input of the tensor's maker, if that is of this kind."""
        op = self.maker(tensor)
        return op.input(index) if op and op.kind == kind else None

    def numbers(self, tensor: DraftTensor) -> Array | None:
        """The flat values of a constant. Many operators may share a large one."""
        if tensor not in self._numbers:
            is_constant = self.maker(tensor) and self.links.is_constant(tensor)
            values = decode(tensor, self.encoding) if is_constant else None
            with np.errstate(invalid="ignore"):
                self._numbers[tensor] = None if values is None else values.astype(np.float64)
        return self._numbers[tensor]

    def write(self, op: DraftOperator, *patterns: Pattern) -> list[str]:
        """Put the operators before `op`, and give the names of their results."""
        names: dict[Pattern, str] = {}

        def name_of(pattern: Pattern) -> str:
            if isinstance(pattern, DraftTensor):
                return pattern.name or ""
            if pattern in names:
                return names[pattern]
            if isinstance(pattern, Constant):
                self.draft.reserve(4 * len(pattern.values))
                data = encode(pattern.values, pattern.type, self.encoding)
                name = new_constant(self.draft, op, pattern.role, pattern.type, pattern.shape, data)
            else:
                name = self._compute(op, pattern, [*map(name_of, pattern.inputs)])
            names[pattern] = name
            return name

        return [*map(name_of, patterns)]

    def _compute(self, op: DraftOperator, pattern: Computed, inputs: list[str]) -> str:
        name = new_tensor(self.draft, op, pattern.role, pattern.type, pattern.shape or ())
        if pattern.shape is None:
            op.block.tensor(name).extra["is_unranked"] = True
        if pattern.kind == "RESHAPE":
            op.precede_with(new_reshape(self.draft, op, inputs[0], name))
        else:
            table = "Axis" if pattern.attrs else "NONE"
            op.precede_with(new_operator(op, pattern.kind, inputs, name, table, **pattern.attrs))
        return name

    def find(self, op: DraftOperator, pattern: Pattern) -> list[DraftOperator] | None:
        """The operators of the pattern, if it gives the first input of `op`."""
        found: list[DraftOperator] = []
        if not self._fits(op.input(0), pattern, found):
            return None
        if any(tensor.is_variable for member in found for tensor in member.operands()):
            return found if _is_unbroken([m for m in found if m.inputs], op) else None
        # A name of the caller may mean something else in a branch.
        return found if all(m.block is op.block or not m.inputs for m in found) else None

    def _fits(self, tensor: DraftTensor, pattern: Pattern, found: list[DraftOperator]) -> bool:
        if isinstance(pattern, DraftTensor):
            return tensor is pattern
        op = self.maker(tensor)
        if op is None or (tensor.type, shape_of(tensor)) != (pattern.type, pattern.shape):
            return False
        found.append(op)
        if isinstance(pattern, Constant):
            numbers = self.numbers(tensor)
            return numbers is not None and np.array_equal(numbers, pattern.values)
        inputs = [*map(op.block.tensor, op.inputs)][: 1 if op.kind == "RESHAPE" else None]
        return (
            (op.kind, len(inputs)) == (pattern.kind, len(pattern.inputs))
            and op["axis"] == pattern.attrs.get("axis")
            and op["nan_mode"] in (None, "PROPAGATE")
            and all(self._fits(*pair, found) for pair in zip(inputs, pattern.inputs, strict=True))
        )

    def release(self, found: Sequence[DraftOperator]) -> None:
        """Have `sweep` remove those of these operators that nothing else needs."""
        self._freed += [op.output() for op in found]
        self._freed += [t for op in found for t in op.operands() if t.type == "SHAPE"]

    def sweep(self) -> None:
        drop_unused(self.draft, self._freed)


def _is_unbroken(members: list[DraftOperator], last: DraftOperator) -> bool:
    """Whether no variable can be written between the first of these operators and `last`."""
    waiting = set(members)
    for op in reversed(last.block.operators[: last.block.operators.index(last)]):
        waiting.discard(op)
        if not waiting or op.branches or any(op.block.tensor(n).is_variable for n in op.outputs):
            break
    return not waiting
