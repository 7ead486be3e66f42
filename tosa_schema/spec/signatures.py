"""Where each version keeps the operands and parameters of each operator."""

from functools import cache
from typing import NamedTuple

from tosa_schema.spec.versions import between, traits


class Signature(NamedTuple):
    operands: tuple[str, ...]
    """The inputs that hold data."""
    parameters: tuple[str, ...]
    """The inputs after them, which hold what older versions keep in attributes."""
    inputs: tuple[str, ...]
    scalars: frozenset[str]
    """The parameters that are one number, in an operand of shape [1]."""
    outputs: tuple[str, ...]
    more_inputs: bool
    """Whether a list of any length follows `inputs`."""
    more_outputs: bool
    table: str
    """The attribute table, or "NONE"."""


_BINARY = """ADD ARITHMETIC_RIGHT_SHIFT BITWISE_AND BITWISE_OR BITWISE_XOR INTDIV LOGICAL_AND
    LOGICAL_LEFT_SHIFT LOGICAL_RIGHT_SHIFT LOGICAL_OR LOGICAL_XOR MAXIMUM MINIMUM MUL POW SUB EQUAL
    GREATER GREATER_EQUAL ADD_SHAPE SUB_SHAPE MUL_SHAPE DIV_SHAPE"""
_CONVOLUTIONS = "CONV2D CONV3D DEPTHWISE_CONV2D TRANSPOSE_CONV2D FULLY_CONNECTED"
_REDUCTIONS = "REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PRODUCT REDUCE_SUM"


def _by_operator(groups: dict[str, str]) -> dict[str, str]:
    return {op: value for ops, value in groups.items() for op in ops.split()}


# Unless listed, an operator takes "input" and gives "output". "..." is a list of any length.
_OPERANDS = _by_operator(
    {
        _BINARY: "input1 input2",
        _CONVOLUTIONS: "input weight bias",
        "MATMUL": "a b",
        "FFT2D": "input_real input_imag",
        "RFFT2D": "input_real",
        "SELECT": "input1 input2 input3",
        "GATHER": "values indices",
        "SCATTER": "values_in indices input",
        "CONST CONST_SHAPE VARIABLE": "",
        "CONCAT CONCAT_SHAPE CUSTOM WHILE_LOOP": "...",
        "COND_IF": "condition ...",
    }
)
_OUTPUTS = _by_operator(
    {"FFT2D RFFT2D": "output_real output_imag", "CUSTOM COND_IF WHILE_LOOP VARIABLE": "..."}
)
# The attributes that each version turned into operands. "[]" marks a vector.
_MOVED = {
    "0.90": {
        "PAD": "padding[]",
        "RESHAPE": "shape[]",
        "SLICE": "start[] size[]",
        "TILE": "multiples[]",
    },
    "1.0": _by_operator(
        {
            _CONVOLUTIONS: "input_zp weight_zp",
            "AVG_POOL2D NEGATE": "input_zp output_zp",
            "MATMUL": "a_zp b_zp",
            "MUL": "shift",
            "PAD": "pad_const",
            "RESCALE": "multiplier[] shift[] input_zp output_zp",
            "RESIZE": "scale[] offset[] border[]",
            "TABLE": "table[]",
        }
    ),
}
# Before 1.0 operators share tables. Each entry holds from its version on.
_SHARED_TABLES = {
    "0.41": _by_operator(
        {
            "AVG_POOL2D MAX_POOL2D": "Pool",
            "CONV2D CONV3D DEPTHWISE_CONV2D": "Conv",
            "TRANSPOSE_CONV2D": "TransposeConv",
            f"ARGMAX CONCAT REVERSE DIM {_REDUCTIONS}": "Axis",
            """ARITHMETIC_RIGHT_SHIFT CLAMP COND_IF FULLY_CONNECTED MATMUL MUL NEGATE PAD RESCALE
            RESHAPE RESIZE SLICE TABLE TILE TRANSPOSE WHILE_LOOP""": "own",
        }
    ),
    "0.60": {"CUSTOM": "own", "FFT2D": "FFT"},
    "0.80": {"RFFT2D": "RFFT"},
    "0.90": _by_operator({"RESHAPE SLICE TILE": "NONE"}),
}
_SPELLINGS = {
    "ARGMAX": "ArgMax",
    "FFT2D": "FFT2d",
    "INTDIV": "IntDiv",
    "MATMUL": "MatMul",
    "RFFT2D": "RFFT2d",
}


def own_table(op: str) -> str:
    """The table that is named after an operator."""
    return (_SPELLINGS.get(op) or "".join(map(str.capitalize, op.split("_")))) + "Attribute"


def _table(op: str, version: str) -> str:
    if traits(version).own_tables:
        return own_table(op)
    name = "NONE"
    for since, tables in _SHARED_TABLES.items():
        if between(version, since):
            name = tables.get(op, name)
    return {"NONE": "NONE", "own": own_table(op)}.get(name, f"{name}Attribute")


@cache
def signature(op: str, version: str) -> Signature:
    operands, outputs = _OPERANDS.get(op, "input"), _OUTPUTS.get(op, "output")
    moved = [
        name
        for since, parameters in _MOVED.items()
        if between(version, since)
        for name in parameters.get(op, "").split()
    ]
    data = tuple(operands.removesuffix("...").split())
    parameters = tuple(name.removesuffix("[]") for name in moved)
    return Signature(
        operands=data,
        parameters=parameters,
        inputs=data + parameters,
        scalars=frozenset(name for name in moved if not name.endswith("[]")),
        outputs=tuple(outputs.removesuffix("...").split()),
        more_inputs=operands.endswith("..."),
        more_outputs=outputs.endswith("..."),
        table=_table(op, version),
    )
