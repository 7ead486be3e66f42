"""Logical shifts of INT8 and INT16 by their width or more."""

from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import Links, drop_unused
from tosa_schema.migrations.emitter import Emitter, match
from tosa_schema.migrations.expressions import Term, apply, cast, scalar
from tosa_schema.migrations.needs import flaw_in

SHIFTS = ("LOGICAL_LEFT_SHIFT", "LOGICAL_RIGHT_SHIFT")
WIDTHS = {"INT8": 8, "INT16": 16}


class NarrowShiftAmounts(Change):
    """A logical shift of INT8 or INT16 is undefined by the type's width or more, not from 32.

    Up, it is done in INT32 between CASTs, with a mask if it goes right, unless a constant keeps
    the amounts below the width. Down, that is the plain shift again.
    """

    def up(self, draft: Draft) -> None:
        shifts = [op for op in draft.operators(*SHIFTS) if _is_narrow(op)]
        if draft.plain_operators or not shifts:
            return
        links = Links(draft)
        for op in shifts:
            values, amounts, result = op.operands()
            known = links.array(amounts, draft.source)
            if known is not None and (known < WIDTHS[result.type]).all():
                continue
            if values.is_unranked and _needs_mask(links, op.kind, values):
                draft.refuse_unknown(op, "an unknown rank, where a shift needs a mask")
                continue
            Emitter(draft, op).replace(_widened(links, op.kind, values, amounts, result))
            draft.note("a logical shift is now done in INT32")

    def down(self, draft: Draft) -> None:
        if draft.plain_operators or not draft.operators(*SHIFTS):
            return
        links, freed = Links(draft), []
        for op in draft.operators("CAST"):
            shift, result = links.definition(op.input(0)), op.output()
            if not (shift and shift.kind in SHIFTS and len(op.operands()) == 2):
                continue
            unmasked = links.operand(shift.input(0), "BITWISE_AND") or shift.input(0)
            values, amounts = (links.operand(t, "CAST") for t in (unmasked, shift.input(1)))
            if not (values and amounts and values.type == amounts.type == result.type in WIDTHS):
                continue
            form = _widened(links, shift.kind, values, amounts, result)
            if found := match(links, op, form, draft.source):
                Emitter(draft, op).replace(apply(shift.kind, values, amounts))
                freed += found
                draft.note("a logical shift is no longer done in INT32")
        drop_unused(draft, freed)


def _is_narrow(op: DraftOperator) -> bool:
    """A shift with faulty operands stays as it is."""
    types = {tensor.type for tensor in op.operands()}
    return not flaw_in(op, 2) and len(types) == 1 and op.output().type in WIDTHS


def _needs_mask(links: Links, kind: str, values: DraftTensor) -> bool:
    """A CAST extends the sign, which a shift to the right would bring in."""
    known = links.array(values, "1.0")
    return kind == "LOGICAL_RIGHT_SHIFT" and (known is None or bool((known < 0).any()))


def _widened(
    links: Links, kind: str, values: DraftTensor, amounts: DraftTensor, result: DraftTensor
) -> Term:
    return in_int32(kind, values, amounts, result, masked=_needs_mask(links, kind, values))


def in_int32(
    kind: str, values: DraftTensor, amounts: DraftTensor, result: DraftTensor, *, masked: bool
) -> Term:
    """A narrow shift that takes the amounts up to 31 in every version."""
    bits = cast(values, "INT32", "values")
    if masked:
        mask = scalar(bits, 2 ** WIDTHS[values.type] - 1, "mask")
        bits = apply("BITWISE_AND", bits, mask, role="bits")
    wide = apply(kind, bits, cast(amounts, "INT32", "amounts"), role="int32", dims=result.dims)
    return cast(wide._replace(is_unranked=result.is_unranked), result.type)
