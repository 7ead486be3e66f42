"""Elementwise formulas, which can be written into a draft in the form of 0.90 and found again."""

from __future__ import annotations

import math
from typing import NamedTuple

from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import Links, encode, new_operator, new_tensor
from tosa_schema.migrations.rewrites.known_numbers import ENCODING, holds_just
from tosa_schema.spec.tensors import Shape

_COMPARISONS = ("EQUAL", "GREATER", "GREATER_EQUAL")


class Formula(NamedTuple):
    """An operator on other formulas, a CONST that `number` fills, or the tensor `name`."""

    kind: str
    type: str
    shape: Shape
    inputs: tuple[Formula, ...] = ()
    number: float = 0.0
    name: str | None = None

    def scalar(self, number: float) -> Formula:
        """A constant that can be an operand beside this one."""
        return Formula("CONST", self.type, (1,) * len(self.shape), number=number)

    def cast(self, type: str) -> Formula:
        return self if type == self.type else Formula("CAST", type, self.shape, (self,))


def given(tensor: DraftTensor, rank: int) -> Formula:
    shape = (-1,) * rank if tensor.is_unranked else tensor.dims
    return Formula("", tensor.type, shape, name=tensor.name)


def apply(kind: str, *inputs: Formula) -> Formula:
    axes = zip(*(operand.shape for operand in inputs), strict=True)
    shape = tuple(max(set(sizes) - {1}, default=1) for sizes in axes)
    return Formula(kind, "BOOL" if kind in _COMPARISONS else inputs[-1].type, shape, inputs)


def write(draft: Draft, op: DraftOperator, formula: Formula) -> None:
    """Make `op` the last operator of the formula, and put the others before it."""
    written: dict[Formula, str] = {}

    def result_of(part: Formula) -> str:
        if part.name is not None:
            return part.name
        if part not in written:
            inputs, data = list(map(result_of, part.inputs)), None
            if part.kind == "CONST":
                element = encode([part.number], part.type, ENCODING)
                draft.reserve(len(element) * math.prod(part.shape))
                data = element * math.prod(part.shape)
            name = new_tensor(draft, op, part.kind.lower(), part.type, part.shape, data)
            op.precede_with(new_operator(op, part.kind, inputs, name, _table(part), shift=0))
            written[part] = name
        return written[part]

    if formula.name is not None:
        formula = apply("IDENTITY", formula)
    op.kind, op.inputs = formula.kind, list(map(result_of, formula.inputs))
    op.set_table(_table(formula), shift=0)


def find(links: Links, last: DraftOperator, formula: Formula) -> list[DraftTensor] | None:
    """The tensors within the formula, if `last` and the operators before it are just that."""
    found: dict[tuple[Formula, DraftTensor], None] = {}

    def computes(op: DraftOperator, part: Formula) -> bool:
        if (op.kind, op.table, len(op.inputs)) != (part.kind, _table(part), len(part.inputs)):
            return False
        is_plain = op.block is last.block and not op["shift"]
        return is_plain and all(map(holds, op.operands(), part.inputs))

    def holds(tensor: DraftTensor, part: Formula) -> bool:
        if part.name is not None:
            return tensor.name == part.name
        if (part, tensor) in found:
            return True
        found[part, tensor] = None
        if (tensor.type, tensor.dims) != (part.type, part.shape) or tensor.is_unranked:
            return False
        if part.kind == "CONST" and not holds_just(tensor, [part.number] * tensor.size):
            return False
        op = links.producer(tensor)
        return op is not None and computes(op, part)

    return [tensor for _, tensor in found] if computes(last, formula) else None


def _table(formula: Formula) -> str:
    return "Mul" if formula.kind == "MUL" else "NONE"
