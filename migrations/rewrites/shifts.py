"""Logical shifts of INT8 and INT16 by their width or more."""

from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.rewrites.patterns import Computed, Constant, Patterns, shape_of

_SHIFTS = ("LOGICAL_LEFT_SHIFT", "LOGICAL_RIGHT_SHIFT")
_WIDTHS = {"INT8": 8, "INT16": 16}


class NarrowShiftAmounts(Change):
    """A logical shift of INT8 or INT16 is undefined by the type's width or more, not from 32.

    Up, it is done in INT32 between CASTs, with a mask if it goes right, unless a constant keeps
    the amounts below the width. Down, that is the plain shift again.
    """

    def up(self, draft: Draft) -> None:
        shifts = [op for op in draft.operators(*_SHIFTS) if _is_narrow(op)]
        if draft.plain_operators or not shifts:
            return
        patterns = Patterns(draft, draft.source)
        for op in shifts:
            values, amounts, result = op.operands()
            known = patterns.numbers(amounts)
            if known is not None and (known < _WIDTHS[result.type]).all():
                continue
            if values.is_unranked and _needs_mask(patterns, op.kind, values):
                draft.refuse_unknown(op, "an unknown rank, where a shift needs a mask")
                continue
            op.inputs = patterns.write(op, _widened(patterns, op.kind, values, amounts, result))
            op.kind = "CAST"
            draft.note("a logical shift is now done in INT32")

    def down(self, draft: Draft) -> None:
        if draft.plain_operators or not draft.operators(*_SHIFTS):
            return
        patterns = Patterns(draft, draft.source)
        for op in draft.operators("CAST"):
            shift = patterns.maker(op.input(0))
            if shift and shift.kind in _SHIFTS and len(op.operands()) == 2:
                self._narrow(patterns, op, shift)
        patterns.sweep()

    def _narrow(self, patterns: Patterns, op: DraftOperator, shift: DraftOperator) -> None:
        unmasked = patterns.operand(shift.input(0), "BITWISE_AND") or shift.input(0)
        values, amounts = (patterns.operand(t, "CAST") for t in (unmasked, shift.input(1)))
        result = op.output()
        if not (values and amounts and values.type == amounts.type == result.type in _WIDTHS):
            return
        if found := patterns.find(op, _widened(patterns, shift.kind, values, amounts, result)):
            op.kind, op.inputs = shift.kind, [values.name or "", amounts.name or ""]
            patterns.release(found)
            patterns.draft.note("a logical shift is no longer done in INT32")


def _is_narrow(op: DraftOperator) -> bool:
    """One with faulty operands stays as it is."""
    types = {tensor.type for tensor in op.operands()}
    is_whole = (len(op.inputs), len(op.outputs)) == (2, 1)
    return is_whole and len(types) == 1 and op.output().type in _WIDTHS


def _needs_mask(patterns: Patterns, kind: str, values: DraftTensor) -> bool:
    """A CAST extends the sign, which a shift to the right would bring in."""
    known = patterns.numbers(values)
    return kind == "LOGICAL_RIGHT_SHIFT" and (known is None or bool((known < 0).any()))


def _widened(
    patterns: Patterns, kind: str, values: DraftTensor, amounts: DraftTensor, result: DraftTensor
) -> Computed:
    bits = Computed("values", "INT32", shape_of(values), "CAST", [values])
    if _needs_mask(patterns, kind, values):
        mask = Constant("mask", "INT32", (1,) * values.rank, [2 ** _WIDTHS[values.type] - 1])
        bits = Computed("bits", "INT32", bits.shape, "BITWISE_AND", [bits, mask])
    by = Computed("amounts", "INT32", shape_of(amounts), "CAST", [amounts])
    return Computed("int32", "INT32", shape_of(result), kind, [bits, by])
