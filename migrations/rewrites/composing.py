"""Putting operators of 1.0 in the place of one of 1.1.

A rewrite passes on what it can to the new operators, so that a fault there stays one. What it
removes, it has to check.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import (
    Links,
    drop_unused,
    encode,
    is_whole,
    new_operator,
    new_tensor,
    new_tensor_like,
)
from tosa_schema.migrations.rewrites.attribute_tables import own_table
from tosa_schema.spec.tensors import MAX_RANK, Shape
from tosa_schema.text import counted, quoted

LONGEST_SHAPE = 4096  # far beyond any rank, and each CONCAT_SHAPE could double a length
_MOVES = ("IDENTITY", "RESHAPE", "REVERSE", "SLICE", "TILE", "TRANSPOSE")


def is_scaled(tensor: DraftTensor) -> bool:
    """Whether it is declared as block-scaled, rightly or not."""
    field = tensor.extra.get
    return (
        field("block_shape", "UNKNOWN") != "UNKNOWN" or field("scale_type", "UNKNOWN") != "UNKNOWN"
    )


def set_aside(op: DraftOperator) -> None:
    """Stop work on an operator that only waits for an obstacle which is already on record."""
    op.refused = True


def refuse_as_new(draft: Draft, op: DraftOperator, fault: str) -> None:
    """On the way up: a fault of 1.0 that is none in 1.1."""
    draft.refuse_fault(op, f"{fault}; to read a 1.0 file as 1.1, pass --from 1.1")


def flaw_in(op: DraftOperator, inputs: int, *, outputs: int = 1, table: bool = False) -> str | None:
    """What is wrong with an operator's lists or its table. With `table`, it cannot do without."""
    if (len(op.inputs), len(op.outputs)) != (inputs, outputs):
        return f"{counted(len(op.inputs), 'input')} and {counted(len(op.outputs), 'output')}"
    if op.table == "NONE" and table:
        return "no attribute table"
    if op.table not in ("NONE", own_table(op.kind)):
        return f"the table {op.table}Attribute"
    return None if all(t.is_declared for t in op.operands()) else "an undeclared operand"


def is_well_formed(
    draft: Draft, op: DraftOperator, inputs: int, *, outputs: int = 1, table: bool = False
) -> bool:
    """For an operator that 1.0 lacks, and so has to be refused if it has a flaw."""
    if flaw := flaw_in(op, inputs, outputs=outputs, table=table):
        draft.refuse_fault(op, flaw)
    return not flaw


def moved_operands(op: DraftOperator) -> list[DraftTensor]:
    """Of an operator that only rearranges elements, the result and the inputs that supply them."""
    count = len(op.inputs) if op.kind == "CONCAT" else int(op.kind in _MOVES)
    return [*map(op.input, range(count)), op.output()] if count else []


def is_sound_constant(links: Links, tensor: DraftTensor) -> bool:
    """Whether it has all its values, and could go without taking a fault with it."""
    op = links.producer(tensor)
    is_shape = tensor.type == "SHAPE"
    if not (op and op.kind == ("CONST_SHAPE" if is_shape else "CONST") and not flaw_in(op, 0)):
        return False
    has_elements = tensor.rank == 1 if is_shape else tensor.rank <= MAX_RANK and tensor.size > 0
    return has_elements and not tensor.is_unranked and is_whole(tensor, "1.1")


def drop_constants(draft: Draft, links: Links, tensors: Iterable[DraftTensor]) -> None:
    """Remove those that are sound constants and have lost their last user."""
    drop_unused(draft, [t for t in tensors if is_sound_constant(links, t) and not is_scaled(t)])


def parameter(draft: Draft, links: Links, op: DraftOperator, index: int, type: str) -> Shape | None:
    """The value of a SHAPE, or of an INT32 of shape [1]. If it has none, `op` is refused."""
    tensor = op.input(index)
    name, producer = quoted(tensor.name), links.producer(tensor)
    if tensor.is_unsized or (producer and producer.refused):
        set_aside(op)
    elif (tensor.type, tensor.rank) != (type, 1) or (type != "SHAPE" and tensor.size != 1):
        draft.refuse_fault(op, f"{name} is {tensor.type} {list(tensor.dims)}")
    elif tensor.size > LONGEST_SHAPE:
        draft.refuse(op, f"a shape of more than {LONGEST_SHAPE} entries")
    elif is_sound_constant(links, tensor):
        return tuple(map(int, links.numbers(tensor) or ()))
    elif type == "SHAPE" or links.is_constant(tensor):
        draft.refuse_fault(op, f"{name} has no value")
    else:
        draft.refuse(op, f"{name} is known only at run time")
    return None


def become(op: DraftOperator, kind: str, inputs: Iterable[str], **attrs: Any) -> None:
    op.kind, op.inputs = kind, list(inputs)
    op.set_table(own_table(kind), **attrs)


def computed(
    draft: Draft,
    op: DraftOperator,
    role: str,
    form: tuple[str, Shape],
    kind: str,
    *inputs: str,
    **attrs: Any,
) -> str:
    """The result, of this type and shape, of a new operator before `op`."""
    name = new_tensor(draft, op, role, *form)
    op.precede_with(new_operator(op, kind, list(inputs), name, own_table(kind), **attrs))
    return name


def constant(
    draft: Draft,
    op: DraftOperator,
    role: str,
    type: str,
    values: Sequence[float],
    shape: Shape | None = None,
) -> str:
    form = type, (len(values),) if shape is None else shape
    name = computed(draft, op, role, form, "CONST_SHAPE" if type == "SHAPE" else "CONST")
    op.block.tensor(name).data = encode(values, type, draft.target)
    return name


def converted(draft: Draft, op: DraftOperator, role: str, source: str, type: str) -> str:
    tensor = op.block.tensor(source)
    if tensor.type == type and not is_scaled(tensor):
        return source
    name = new_tensor_like(draft, op, f"{role}_{type.lower()}", tensor, type)
    op.precede_with(new_operator(op, "CAST", [source], name, own_table("CAST")))
    return name


def reshaped(draft: Draft, op: DraftOperator, role: str, source: str, shape: Shape) -> str:
    tensor = op.block.tensor(source)
    if tensor.dims == shape:
        return source
    sizes = constant(draft, op, f"{role}_shape", "SHAPE", shape)
    return computed(draft, op, role, (tensor.type, shape), "RESHAPE", source, sizes)


def hoisted(draft: Draft, op: DraftOperator, role: str, type: str, shape: Shape) -> str:
    """The result of a copy of `op` just before it. `op` is then free to `become` the last step."""
    copy = op.copy(op.block)
    copy.outputs = [new_tensor(draft, op, role, type, shape)]
    op.precede_with(copy)
    return copy.outputs[0]


def work_in(draft: Draft, op: DraftOperator, type: str, roles: dict[int, str]) -> None:
    """CAST these inputs to another type, and the result back."""
    for index, role in roles.items():
        op.inputs[index] = converted(draft, op, role, op.inputs[index], type)
    become(op, "CAST", [hoisted(draft, op, type.lower(), type, op.output().dims)])
