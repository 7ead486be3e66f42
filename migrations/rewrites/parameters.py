"""The attributes that 1.0 turned into constant operands."""

from functools import partial

from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import (
    BYTES_PER_NUMBER,
    CONVOLUTIONS,
    FILE_FLOATS,
    Links,
    decode_numbers,
    drop_unused,
    encode,
    fits,
    is_whole,
    parameter_type,
    take_float,
)
from tosa_schema.migrations.emitter import Emitter
from tosa_schema.migrations.expressions import Expr, constant
from tosa_schema.migrations.needs import Unmet, input_count, meets
from tosa_schema.migrations.padding import trim_zero_point
from tosa_schema.migrations.rewrites.unsigned import HALF_RANGE
from tosa_schema.spec.dtypes import RANGES

_SIGN_FLAGS = {"input_zp": "input_unsigned", "output_zp": "output_unsigned"}
_OPERANDS: dict[str, tuple[int, tuple[str, ...]]] = {
    **dict.fromkeys(CONVOLUTIONS, (3, ("input_zp", "weight_zp"))),
    "AVG_POOL2D": (1, ("input_zp", "output_zp")),
    "MATMUL": (2, ("a_zp", "b_zp")),
    "NEGATE": (1, ("input1_zp", "output_zp")),
    "MUL": (2, ("shift",)),
    "TABLE": (1, ("table",)),
    "PAD": (2, ("pad_const",)),
    "RESIZE": (1, ("scale", "offset", "border")),
    "RESCALE": (1, ("multiplier", "shift", "input_zp", "output_zp")),
}
"""The number of inputs in 0.90, and the attributes that follow them as operands in 1.0."""


def _is_scalar(op: DraftOperator, field: str) -> bool:
    return field.endswith("_zp") or op.kind in ("MUL", "PAD")


def _type_of(op: DraftOperator, field: str) -> str:
    match field:
        case "weight_zp" | "b_zp":
            return parameter_type(op.input(1))
        case "output_zp":
            return parameter_type(op.output())
        case "shift":
            return "INT8"
        case "table":
            return "INT8" if op.input(0).type == "INT8" else "INT16"
        case "multiplier":
            return "INT32" if op["scale32"] else "INT16"
    return "SHAPE" if op.kind == "RESIZE" else parameter_type(op.input(0))


def _unsigned_range(op: DraftOperator, field: str, type: str) -> int:
    """How many values the type has, if the field is the zero point of an unsigned side."""
    unsigned = op.kind == "RESCALE" and field in _SIGN_FLAGS and op[_SIGN_FLAGS[field]]
    return 2 * HALF_RANGE.get(type, 0) if unsigned else 0


class MakeParametersOperands(Change):
    """Zero points, MUL's shift, the table, the pad value and the scales become operands.

    Up, each becomes a constant of the type that 1.0 asks for; the zero point of an unsigned side
    is its bit pattern, and a pad value is rounded to the tensor's type. Down, constants return to
    attributes and go once nothing uses them; an operand known only at run time is refused.
    """

    def up(self, draft: Draft) -> None:
        for op in draft.operators(*_OPERANDS):
            _, fields = _OPERANDS[op.kind]
            operands = [self._to_operand(draft, op, field) for field in fields]
            op.inputs += map(Emitter(draft, op).write, operands)
            draft.note("attributes became constant operands")

    def _to_operand(self, draft: Draft, op: DraftOperator, field: str) -> Expr:
        type = _type_of(op, field)
        if field == "pad_const":
            op.take("padding")
            whole, fraction = op.take("pad_const_int"), take_float(draft, op, "pad_const_fp")
            op[field] = fraction if type in FILE_FLOATS else whole
        value = op.take(field)
        values = (value,) if _is_scalar(op, field) else value or ()
        if (span := _unsigned_range(op, field, type)) and span // 2 <= value < span:
            values = (value - span,)
        if type in RANGES and not fits(values, type):
            draft.refuse_fault(op, f"a {field} value that {type} cannot hold")
        return constant(field, type, values)

    def down(self, draft: Draft) -> None:
        if not (operators := draft.operators(*_OPERANDS)):
            return
        links = Links(draft)
        freed: list[DraftTensor] = []
        for op in operators:
            count, fields = _OPERANDS[op.kind]
            if not meets(draft, op, input_count(count + len(fields))):
                continue
            operands = list(map(op.block.tensor, op.inputs[count:]))
            for field, tensor in zip(fields, operands, strict=True):
                if meets(draft, op, partial(_constant_parameter, links, field, tensor)):
                    _to_attribute(draft, op, field, tensor)
                    if field.endswith("_zp"):
                        trim_zero_point(draft, tensor)
            del op.inputs[count:]
            freed += operands
            draft.note("constant operands became attributes")
        drop_unused(draft, freed, links)


def _constant_parameter(
    links: Links, field: str, tensor: DraftTensor, op: DraftOperator
) -> Unmet | None:
    has_shape = tensor.dims == (1,) if _is_scalar(op, field) else tensor.rank == 1
    is_constant = links.is_constant(tensor)
    is_open = tensor.is_unsized and not is_constant
    if tensor.type != _type_of(op, field) or not (has_shape or is_open):
        return Unmet("fault", f"a {field} operand of the wrong type or shape")
    if not is_constant:
        return Unmet("feature", f"a {field} operand that is known only at run time")
    too_short = not is_whole(tensor, "1.0")
    return Unmet("fault", f"a {field} operand with too little data") if too_short else None


def _to_attribute(draft: Draft, op: DraftOperator, field: str, tensor: DraftTensor) -> None:
    type, values = tensor.type, decode_numbers(tensor, draft.source) or ()
    draft.reserve(BYTES_PER_NUMBER * len(values))
    if field == "pad_const":
        op["padding"] = ()
        op["pad_const_fp"] = encode(values if type in FILE_FLOATS else [0], "FP32", draft.target)
        if type in FILE_FLOATS:
            return
        field = "pad_const_int"
    wire = "INT16" if type == "SHAPE" else "INT32"
    if type in FILE_FLOATS and not all(value.is_integer() for value in values):
        draft.refuse_fault(op, f"a {field} of {values[0]}")
    elif not fits(integers := tuple(map(int, values)), wire):
        draft.refuse(op, f"a {field} value beyond {wire}")
    elif span := _unsigned_range(op, field, type):
        op[field] = integers[0] % span
    else:
        op[field] = integers[0] if _is_scalar(op, field) else integers
