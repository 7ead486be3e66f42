"""What a rewrite needs of its operator, and the driver that checks it and refuses.

A rewrite passes on what it can to the new operators, so that a fault there stays one. What it
removes, it declares as a need. A message is a template, in which `{0}`, `{1}`... are the inputs,
`{output}` is the result, and `{op[axis]}` an attribute. Without one, the test returns the text.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Literal, NamedTuple

from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import Links, drop_unused, is_whole
from tosa_schema.migrations.rewrites.attribute_tables import own_table
from tosa_schema.spec.tensors import MAX_RANK
from tosa_schema.text import counted, quoted

LONGEST_SHAPE = 4096  # far beyond any rank, and each CONCAT_SHAPE could double a length
LEGAL_IN_1_1 = "; to read a 1.0 file as 1.1, pass --from 1.1"

Kind = Literal["fault", "feature", "addition", "unknown", "blocked"]
"""See `error_if` and the like. An operator is "blocked" by an obstacle that is on record."""


class Unmet(NamedTuple):
    kind: Kind
    text: str = ""


Need = Callable[[DraftOperator], Unmet | None]
_Rewrite = Callable[[Any, Draft, DraftOperator], None]


def first_unmet(op: DraftOperator, needs: Iterable[Need]) -> Unmet | None:
    """The first need that fails. Each may take those before it for granted."""
    for need in needs:
        if unmet := need(op):
            return unmet
    return None


def meets(draft: Draft, op: DraftOperator, *needs: Need) -> bool:
    """Whether the operator meets all needs. If not, it is refused for the first that it fails."""
    match first_unmet(op, needs):
        case None:
            return True
        case "fault", text:
            draft.refuse_fault(op, text)
        case "feature", text:
            draft.refuse(op, text)
        case "addition", text:
            (draft.refuse_fault if draft.going_up else draft.refuse)(op, text)
        case "unknown", text:
            draft.refuse_unknown(op, text)
    op.refused = True
    return False


def require(draft: Draft, operators: Iterable[DraftOperator], *needs: Need) -> list[DraftOperator]:
    """The operators that meet the needs. The others are refused."""
    return [op for op in operators if meets(draft, op, *needs)]


def each(*declared: str | Need) -> Callable[[_Rewrite], Callable[[Any, Draft], None]]:
    """Make a rewrite of one operator the `up` or `down` of a change, given kinds and needs."""
    kinds = [item for item in declared if isinstance(item, str)]
    needs = [item for item in declared if not isinstance(item, str)]

    def drive(rewrite: _Rewrite) -> Callable[[Any, Draft], None]:
        def run(change: Any, draft: Draft) -> None:
            for op in require(draft, draft.operators(*kinds), *needs):
                rewrite(change, draft, op)

        return run

    return drive


def only_check(*declared: str | Need) -> Callable[[Any, Draft], None]:
    """The `up` or `down` of a change that refuses some operators, and rewrites none."""
    return each(*declared)(lambda *_: None)


def _unless(kind: Kind, fails: Callable[[DraftOperator], object], message: str = "") -> Need:
    def need(op: DraftOperator) -> Unmet | None:
        if not (found := fails(op)):
            return None
        text = message.format(*map(op.input, range(3)), output=op.output(), op=op)
        return Unmet(kind, text or str(found))

    return need


error_if = partial(_unless, "fault")
"""For a rule of the source version, whose breach the target could not show."""
refuse_if = partial(_unless, "feature")
"""For a valid operator that the target has no form for."""
addition = partial(_unless, "addition")
"""For what a step's newer version allows: a fault on the way up, a lost feature on the way down."""
specialize_if = partial(_unless, "unknown")
"""For an operator whose form in the target depends on a size or rank that is unknown."""


UP_TO_RANK_4 = refuse_if(lambda op: op.input(0).rank > 4, "an input of rank {0.rank}")


def known_sizes(op: DraftOperator) -> Unmet | None:
    """For the way down from 1.1, which has refused every unknown size at its source already."""
    return Unmet("blocked") if any(tensor.is_unsized for tensor in op.operands()) else None


def flaw_in(op: DraftOperator, inputs: int, *, outputs: int = 1, table: bool = False) -> str | None:
    """What is wrong with an operator's lists or its table. With `table`, it cannot do without."""
    if (len(op.inputs), len(op.outputs)) != (inputs, outputs):
        return f"{counted(len(op.inputs), 'input')} and {counted(len(op.outputs), 'output')}"
    if op.table == "NONE" and table:
        return "no attribute table"
    if op.table not in ("NONE", own_table(op.kind)) and (op.kind, op.table) != ("DIM", "Axis"):
        return f"the table {op.table}Attribute"
    return None if all(t.is_declared for t in op.operands()) else "an undeclared operand"


def well_formed(inputs: int, *, outputs: int = 1, table: bool = False) -> Need:
    return error_if(lambda op: flaw_in(op, inputs, outputs=outputs, table=table))


def input_count(count: int) -> Need:
    return error_if(lambda op: len(op.inputs) != count and f"{len(op.inputs)} inputs for {count}")


def constant_operand(links: Links, index: int, type: str) -> Need:
    """The input is a constant SHAPE, or else a constant of this type and the shape [1]."""

    def need(op: DraftOperator) -> Unmet | None:
        tensor = op.input(index)
        name, producer = quoted(tensor.name), links.producer(tensor)
        if tensor.is_unsized or (producer and producer.refused):
            return Unmet("blocked")
        if (tensor.type, tensor.rank) != (type, 1) or (type != "SHAPE" and tensor.size != 1):
            return Unmet("fault", f"{name} is {tensor.type} {tensor.sizes}")
        if tensor.size > LONGEST_SHAPE:
            return Unmet("feature", f"a shape of more than {LONGEST_SHAPE} entries")
        if is_sound_constant(links, tensor):
            return None
        if type == "SHAPE" or links.is_constant(tensor):
            return Unmet("fault", f"{name} has no value")
        return Unmet("feature", f"{name} is known only at run time")

    return need


def is_sound_constant(links: Links, tensor: DraftTensor) -> bool:
    """Whether it has all its values, and could go without taking a fault with it."""
    op = links.producer(tensor)
    is_shape = tensor.type == "SHAPE"
    if not (op and op.kind == ("CONST_SHAPE" if is_shape else "CONST") and not flaw_in(op, 0)):
        return False
    has_elements = tensor.rank == 1 if is_shape else tensor.rank <= MAX_RANK and tensor.size > 0
    return has_elements and not tensor.is_unranked and is_whole(tensor, "1.1")


def drop_constants(draft: Draft, links: Links, tensors: Iterable[DraftTensor]) -> None:
    """Remove those of the tensors that are sound constants and have lost their last user."""
    drop_unused(draft, [t for t in tensors if is_sound_constant(links, t) and not t.is_scaled])
