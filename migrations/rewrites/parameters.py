"""The attributes that 1.0 turned into constant operands."""

from collections.abc import Sequence
from typing import NamedTuple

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
    parameter_type,
    take_float,
)
from tosa_schema.migrations.emitter import Emitter
from tosa_schema.migrations.expressions import Expr, constant
from tosa_schema.migrations.needs import input_count, meets
from tosa_schema.migrations.padding import trim_zero_point
from tosa_schema.migrations.rewrites.unsigned import HALF_RANGE
from tosa_schema.spec.dtypes import RANGES


class Parameter(NamedTuple):
    field: str
    type: str
    """A type, or one of the rules in `_type_of`."""
    scalar: bool = True


class OperandList(NamedTuple):
    data_inputs: int
    parameters: tuple[Parameter, ...]


_INPUT_ZP, _OUTPUT_ZP = Parameter("input_zp", "first"), Parameter("output_zp", "output")
_SIGN_FLAGS = {"input_zp": "input_unsigned", "output_zp": "output_unsigned"}
_OPERANDS = {
    **dict.fromkeys(CONVOLUTIONS, OperandList(3, (_INPUT_ZP, Parameter("weight_zp", "second")))),
    "AVG_POOL2D": OperandList(1, (_INPUT_ZP, _OUTPUT_ZP)),
    "MATMUL": OperandList(2, (Parameter("a_zp", "first"), Parameter("b_zp", "second"))),
    "NEGATE": OperandList(1, (Parameter("input1_zp", "first"), _OUTPUT_ZP)),
    "MUL": OperandList(2, (Parameter("shift", "INT8"),)),
    "TABLE": OperandList(1, (Parameter("table", "table", scalar=False),)),
    "PAD": OperandList(2, (Parameter("pad_const", "first"),)),
    "RESIZE": OperandList(
        1, tuple(Parameter(field, "SHAPE", scalar=False) for field in ("scale", "offset", "border"))
    ),
    "RESCALE": OperandList(
        1,
        (
            Parameter("multiplier", "multiplier", scalar=False),
            Parameter("shift", "INT8", scalar=False),
            _INPUT_ZP,
            _OUTPUT_ZP,
        ),
    ),
}


def _type_of(op: DraftOperator, parameter: Parameter) -> str:
    match parameter.type:
        case "first":
            return parameter_type(op.input(0))
        case "second":
            return parameter_type(op.input(1))
        case "output":
            return parameter_type(op.output())
        case "table":
            return "INT8" if op.input(0).type == "INT8" else "INT16"
        case "multiplier":
            return "INT32" if op["scale32"] else "INT16"
    return parameter.type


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
            operands = [self._to_operand(draft, op, p) for p in _OPERANDS[op.kind].parameters]
            op.inputs += map(Emitter(draft, op).write, operands)
            draft.note("attributes became constant operands")

    def _to_operand(self, draft: Draft, op: DraftOperator, parameter: Parameter) -> Expr:
        field, type = parameter.field, _type_of(op, parameter)
        if field == "pad_const":
            op.take("padding")
            whole, fraction = op.take("pad_const_int"), take_float(draft, op, "pad_const_fp")
            op[field] = fraction if type in FILE_FLOATS else whole
        value = op.take(field)
        values = (value,) if parameter.scalar else value or ()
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
            count, parameters = _OPERANDS[op.kind]
            if not meets(draft, op, input_count(count + len(parameters))):
                continue
            operands = list(map(op.block.tensor, op.inputs[count:]))
            for parameter, tensor in zip(parameters, operands, strict=True):
                if (values := _values(draft, op, parameter, tensor, links)) is not None:
                    _to_attribute(draft, op, parameter, tensor.type, values)
                    if parameter.field.endswith("_zp"):
                        trim_zero_point(draft, tensor)
            del op.inputs[count:]
            freed += operands
            draft.note("constant operands became attributes")
        drop_unused(draft, freed, links)


def _values(
    draft: Draft, op: DraftOperator, parameter: Parameter, tensor: DraftTensor, links: Links
) -> Sequence[float] | None:
    name, type = parameter.field, _type_of(op, parameter)
    has_shape = tensor.dims == (1,) if parameter.scalar else tensor.rank == 1
    is_open = tensor.is_unsized and not links.is_constant(tensor)
    if tensor.type != type or not (has_shape or is_open):
        draft.refuse_fault(op, f"a {name} operand of the wrong type or shape")
    elif not links.is_constant(tensor):
        draft.refuse(op, f"a {name} operand that is known only at run time")
    elif (values := decode_numbers(tensor, draft.source)) is None:
        draft.refuse_fault(op, f"a {name} operand with too little data")
    else:
        draft.reserve(BYTES_PER_NUMBER * len(values))
        return values
    return None


def _to_attribute(
    draft: Draft, op: DraftOperator, parameter: Parameter, type: str, values: Sequence[float]
) -> None:
    field = parameter.field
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
        op[field] = integers[0] if parameter.scalar else integers
