"""What 1.0 changed about RESCALE."""

from typing import Any

from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator
from tosa_schema.migrations.emitter import Emitter
from tosa_schema.migrations.expressions import apply
from tosa_schema.migrations.needs import Unmet, each, error_if, refuse_if, require, specialize_if
from tosa_schema.migrations.rewrites import unsigned
from tosa_schema.migrations.rewrites.control_flow import ROLES, handovers

_WIDE = ("INT32", "INT48")
_SCALE_OF_1: dict[str, Any] = {"multiplier": (1 << 30,), "shift": (30,), "scale32": True}


class ReplaceUnsignedTypes(Change):
    """UINT8 and UINT16 are gone: RESCALE's flags alone say that a value is unsigned.

    Up, such tensors become INT8 and INT16 with the same bits, graph inputs and outputs too. 1.0
    allows one unsigned side, with 8 or 16 bits on both; for other pairs a RESCALE of scale 1 is
    split off, which shifts by half the range. That cannot be done for 16 bits with zero point 0.
    A wide input with a 16-bit scale reaches 8 unsigned bits through INT16, so that no sum
    overflows. Down, the UINT types return wherever all that touch a tensor see it as unsigned.
    """

    def up(self, draft: Draft) -> None:
        unsigned.flag_unsigned_types(draft)
        if tensors := draft.tensors_of(*unsigned.SIGNED):
            require(draft, draft.operators(), _survives_retyping)
        unsigned.retype(draft, tensors, unsigned.SIGNED)
        for op in filter(_is_forbidden, draft.operators("RESCALE")):
            types_in_0_90 = {
                unsigned.UNSIGNED.get(tensor.type, "wide") if op[flag] else tensor.type
                for flag, tensor in unsigned.sides(op)
            }
            if types_in_0_90 != {"UINT16", "INT32"}:  # a fault already
                self._split(draft, op)

    def _split(self, draft: Draft, op: DraftOperator) -> None:
        for flag, tensor in unsigned.sides(op):
            zero_point, half = flag.replace("unsigned", "zp"), unsigned.HALF_RANGE.get(tensor.type)
            if not (op[flag] and half and _is_forbidden(op)):
                continue
            value = op[zero_point] + 2 * half * (op[zero_point] < 0)
            if tensor.type == "INT16" and value != half:
                continue  # the signed side would need a zero point, which INT16 cannot have
            # Only a 16-bit scale of a wide input leaves no room in INT32 for a lower zero point.
            is_tight = tensor.type == "INT8" and op.input(0).type in _WIDE and not op["scale32"]
            kept = value if is_tight else half
            op[flag], op[zero_point] = False, value - kept
            emit, shift = Emitter(draft, op), {**_SCALE_OF_1, "input_zp": 0, "output_zp": 0}
            shift |= {flag: True, zero_point: kept}
            if flag == "input_unsigned":
                emit.feed(0, apply("RESCALE", tensor, role="signed", **shift))
            else:
                signed = emit.divert(
                    emit.declare_like("signed", tensor, "INT16" if is_tight else "")
                )
                emit.follow(tensor.name or "", apply("RESCALE", signed, type=tensor.type, **shift))
            draft.note("an unsigned RESCALE was split in two")
        if _is_forbidden(op):
            draft.refuse(op, f"an unsigned RESCALE from {op.input(0).type} to {op.output().type}")

    def down(self, draft: Draft) -> None:
        flags = error_if(_is_forbidden, "unsigned flags that do not suit the types")
        require(draft, draft.operators("RESCALE"), flags)
        unsigned.restore_unsigned_types(draft)


def _survives_retyping(op: DraftOperator) -> Unmet | None:
    """Nothing in the operator changes its meaning, or loses a fault, once UINT reads INT."""
    types = [tensor.type for tensor in op.operands() if tensor.type in unsigned.SIGNED]
    if op.kind in ROLES:
        if any(one.type != other.type for one, other in handovers(op)):
            return Unmet("fault", "types that differ from those of its branches")
    elif op.kind == "RESCALE":
        for flag, tensor in unsigned.sides(op):
            if tensor.type in unsigned.SIGNED and op[flag.replace("unsigned", "zp")] < 0:
                return Unmet("fault", f"a negative zero point for {tensor.type}")
    elif types and op.kind != "CONST":
        text = f"an operand of type {types[0]}"
        return Unmet("feature" if op.kind == "CUSTOM" else "fault", text)
    return None


def _is_forbidden(op: DraftOperator) -> bool:
    """Whether 1.0 rules out the unsigned flags: both at once, or one beside a wide side."""
    flags = [op["input_unsigned"], op["output_unsigned"]]
    is_wide = not {op.input(0).type, op.output().type}.isdisjoint(_WIDE)
    return all(flags) or (any(flags) and is_wide)


def _on_scalar(op: DraftOperator) -> bool:
    source = op.input(0)
    return op.output().is_scalar if source.is_unranked else not source.rank


def _channels(op: DraftOperator) -> int | None:
    """How many scales the operator reads, if its input or its output tells."""
    if not op["per_channel"] or _on_scalar(op):
        return 1
    sizes = (*op.input(0).dims[-1:], *op.output().dims[-1:])
    return next((max(size, 1) for size in sizes if size != -1), None)


def _has_surplus_scales(op: DraftOperator) -> bool:
    channels = _channels(op)
    return channels is not None and max(len(op["multiplier"]), len(op["shift"])) > channels


class AddRoundingMode(Change):
    """`double_round` becomes `rounding_mode`, and RESCALE's vectors need their exact length.

    Up, entries beyond the channel count are dropped, as is `per_channel` at rank 0; an unknown
    channel count is refused. Down, INEXACT_ROUND is refused.
    """

    @each(
        "RESCALE",
        specialize_if(
            lambda op: _channels(op) is None, "per_channel with an unknown number of channels"
        ),
    )
    def up(self, draft: Draft, op: DraftOperator) -> None:
        op["rounding_mode"] = "DOUBLE_ROUND" if op.take("double_round") else "SINGLE_ROUND"
        op["per_channel"], channels = bool(op["per_channel"]) and not _on_scalar(op), _channels(op)
        for field in ("multiplier", "shift"):
            op[field] = (op[field] or ())[:channels]
        draft.note("double_round became rounding_mode")

    @each(
        "RESCALE",
        refuse_if(lambda op: op["rounding_mode"] == "INEXACT_ROUND", "rounding_mode INEXACT_ROUND"),
        error_if(lambda op: op["rounding_mode"] == "UNKNOWN", "rounding_mode UNKNOWN"),
        error_if(lambda op: op["per_channel"] and _on_scalar(op), "per_channel at rank 0"),
        error_if(_has_surplus_scales, "more multipliers or shifts than channels"),
    )
    def down(self, draft: Draft, op: DraftOperator) -> None:
        op["double_round"] = op.take("rounding_mode") == "DOUBLE_ROUND"
        draft.note("rounding_mode became double_round")
