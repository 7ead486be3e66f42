"""The names of operands and parameters, and where each version keeps those of each operator.

A new operator needs a row in `_OPERATORS` unless it takes "input" and gives "output", and its new
names in the lists below. mypy holds every use of a name to these lists.
"""

import re
from collections.abc import Mapping
from functools import cache
from typing import Literal, NamedTuple, TypeAlias, cast

from tosa_schema.spec.versions import between, traits

# fmt: off
# The parameters, by the type of their value. Any of them may be an attribute or an operand.
Vector: TypeAlias = Literal[
    "border", "dilation", "kernel", "multiples", "multiplier", "offset", "out_pad", "output_shape",
    "pad", "padding", "perms", "scale", "shape", "shape1", "shape2", "size", "start", "stride",
    "table",
]
Integer: TypeAlias = Literal[
    "a_zp", "axis", "b_zp", "input_zp", "output_zp", "row_count", "weight_zp",
]
Element: TypeAlias = Literal["max_val", "min_val", "pad_const"]
Flag: TypeAlias = Literal[
    "allow_broadcast", "input_unsigned", "inverse", "local_bound", "output_unsigned", "per_channel",
    "round", "scale32",
]
Mode: TypeAlias = Literal["mode", "nan_mode", "rounding_mode"]
Branch: TypeAlias = Literal["body_graph", "cond_graph", "else_graph", "then_graph"]
Word: TypeAlias = Literal[Mode, Branch, "acc_type", "block_size", "domain_name", "operator_name"]
Untyped: TypeAlias = Literal["implementation_attrs", "shift"]
"""Bytes; and a number for MUL, but a vector for RESCALE."""
Parameter: TypeAlias = Literal[Vector, Integer, Element, Flag, Word, Untyped]

Scale: TypeAlias = Literal[
    "a_scale", "b_scale", "input_scale", "output_scale", "values_scale", "weight_scale",
]
"""The scales of the blocks of the operand that each is named after."""
Operand: TypeAlias = Literal[
    "a", "b", "bias", "condition", "indices", "input", "input1", "input2", "input3", "input_imag",
    "input_real", "output", "output_imag", "output_real", "values", "values_in", "weight", Scale,
]
"""The inputs that hold data, and the outputs."""
Slot: TypeAlias = Literal[Operand, Parameter]
# fmt: on


class Signature(NamedTuple):
    operands: tuple[Operand, ...]
    """The inputs that hold data."""
    parameters: tuple[Parameter, ...]
    """The inputs after them, which hold what older versions keep in attributes."""
    inputs: tuple[Slot, ...]
    scalars: frozenset[str]
    """The parameters that are one number, in an operand of shape [1]."""
    outputs: tuple[Operand, ...]
    more_inputs: bool
    """Whether a list of any length follows `inputs`."""
    more_outputs: bool
    table: str
    """The attribute table, or "NONE"."""

    def names(self) -> set[Slot]:
        """The names of all inputs and outputs. A list that stands alone goes by "input"."""
        alone = self.more_inputs and not self.inputs
        return {*self.inputs, *self.outputs, "input"} if alone else {*self.inputs, *self.outputs}


class _Names(NamedTuple):
    """Names apart by spaces. "..." is a list of any length, and "[]" marks a vector."""

    operands: str = "input"
    outputs: str = "output"
    parameters: Mapping[str, str] = {}
    """The parameters that are operands, from the version on that made them so."""


_BINARY = """ADD ARITHMETIC_RIGHT_SHIFT BITWISE_AND BITWISE_OR BITWISE_XOR INTDIV LOGICAL_AND
    LOGICAL_LEFT_SHIFT LOGICAL_RIGHT_SHIFT LOGICAL_OR LOGICAL_XOR MAXIMUM MINIMUM POW SUB EQUAL
    GREATER GREATER_EQUAL ADD_SHAPE SUB_SHAPE MUL_SHAPE DIV_SHAPE DIV_CEIL_SHAPE DIV_FLOOR_SHAPE
    MAX_SHAPE MIN_SHAPE MOD_SHAPE"""
_CONVOLUTIONS = "CONV2D CONV3D DEPTHWISE_CONV2D TRANSPOSE_CONV2D FULLY_CONNECTED"
_REDUCTIONS = "REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PRODUCT REDUCE_SUM"

_OPERATORS = {
    _BINARY: _Names("input1 input2"),
    _CONVOLUTIONS: _Names("input weight bias", parameters={"1.0": "input_zp weight_zp"}),
    "ASSERT_EQUAL_SHAPE": _Names("", "", {"1.1": "shape1[] shape2[]"}),
    "AVG_POOL2D NEGATE": _Names(parameters={"1.0": "input_zp output_zp"}),
    "AVG_POOL2D_ADAPTIVE": _Names(parameters={"1.1": "input_zp output_zp kernel[] stride[] pad[]"}),
    "CAST_FROM_BLOCK_SCALED": _Names("input input_scale"),
    "CAST_TO_BLOCK_SCALED": _Names(outputs="output output_scale"),
    "CONCAT CONCAT_SHAPE": _Names("..."),
    "COND_IF": _Names("condition ...", "..."),
    "CONST CONST_SHAPE": _Names(""),
    "CONV2D_BLOCK_SCALED": _Names(
        "input input_scale weight weight_scale bias",
        parameters={"1.1": "pad[] stride[] dilation[]"},
    ),
    "CUSTOM WHILE_LOOP": _Names("...", "..."),
    "FFT2D": _Names("input_real input_imag", "output_real output_imag"),
    "GATHER": _Names("values indices"),
    "MATMUL MATMUL_T": _Names("a b", parameters={"1.0": "a_zp b_zp"}),
    "MATMUL_T_BLOCK_SCALED": _Names("a a_scale b b_scale"),
    "MAX_POOL2D_ADAPTIVE": _Names(parameters={"1.1": "kernel[] stride[] pad[]"}),
    "MUL": _Names("input1 input2", parameters={"1.0": "shift"}),
    "PAD": _Names(parameters={"0.90": "padding[]", "1.0": "pad_const"}),
    "RESCALE": _Names(parameters={"1.0": "multiplier[] shift[] input_zp output_zp"}),
    "RESHAPE": _Names(parameters={"0.90": "shape[]"}),
    "RESHAPE_BLOCK_SCALED": _Names("input input_scale", "output output_scale", {"1.1": "shape[]"}),
    "RESIZE": _Names(parameters={"1.0": "scale[] offset[] border[]"}),
    "RFFT2D": _Names("input_real", "output_real output_imag"),
    "ROW_GATHER": _Names("values indices", parameters={"1.1": "row_count"}),
    "ROW_GATHER_BLOCK_SCALED": _Names(
        "values values_scale indices", "output output_scale", {"1.1": "row_count"}
    ),
    "SCATTER": _Names("values_in indices input"),
    "SELECT": _Names("input1 input2 input3"),
    "SLICE SLICE_SHAPE": _Names(parameters={"0.90": "start[] size[]"}),
    "TABLE": _Names(parameters={"1.0": "table[]"}),
    "TILE": _Names(parameters={"0.90": "multiples[]"}),
    "VARIABLE": _Names("", "..."),
}
_NAMES = {op: names for ops, names in _OPERATORS.items() for op in ops.split()}
OPTIONAL_SCALES = frozenset({"RESHAPE_BLOCK_SCALED", "ROW_GATHER_BLOCK_SCALED"})
"""The operators that have no scales, among neither inputs nor outputs, if their block size is 1."""

# Before 1.0 operators share tables, so no new operator comes here. Each entry holds from its
# version on.
_SHARED_TABLES = {
    "0.41": {
        "AVG_POOL2D MAX_POOL2D": "Pool",
        "CONV2D CONV3D DEPTHWISE_CONV2D": "Conv",
        "TRANSPOSE_CONV2D": "TransposeConv",
        f"ARGMAX CONCAT REVERSE DIM {_REDUCTIONS}": "Axis",
        """ARITHMETIC_RIGHT_SHIFT CLAMP COND_IF FULLY_CONNECTED MATMUL MUL NEGATE PAD RESCALE
        RESHAPE RESIZE SLICE TABLE TILE TRANSPOSE WHILE_LOOP""": "own",
    },
    "0.60": {"CUSTOM": "own", "FFT2D": "FFT"},
    "0.80": {"RFFT2D": "RFFT"},
    "0.90": {"RESHAPE SLICE TILE": "NONE"},
}
# The beginnings of table names that are not plainly capitalized.
_SPELLINGS = ("ArgM", "FFT", "IntDiv", "MatMul", "RFFT")


def own_table(op: str) -> str:
    """The table that is named after an operator."""
    start = next((start for start in _SPELLINGS if op.startswith(start.upper())), "")
    return start + "".join(map(str.capitalize, op.split("_")))[len(start) :] + "Attribute"


def _table(op: str, version: str) -> str:
    if traits(version).own_tables:
        return own_table(op)
    name = "NONE"
    for since, tables in _SHARED_TABLES.items():
        if between(version, since):
            name = next((table for ops, table in tables.items() if op in ops.split()), name)
    return {"NONE": "NONE", "own": own_table(op)}.get(name, f"{name}Attribute")


def _named(text: str) -> tuple[Operand, ...]:
    return cast("tuple[Operand, ...]", tuple(text.removesuffix("...").split()))


def has_scales(block_size: object, output_count: int) -> bool:
    """Whether one of `OPTIONAL_SCALES` has them. If the block size is at fault, the outputs say."""
    return block_size == "BLOCK_SIZE_32" or (block_size != "BLOCK_SIZE_1" and output_count > 1)


@cache
def signature(op: str, version: str, scales: bool = True) -> Signature:
    operands, outputs, by_version = _NAMES.get(op, _Names())
    if op in OPTIONAL_SCALES and not scales:
        operands, outputs = (re.sub(r" \w+_scale", "", text) for text in (operands, outputs))
    moved = " ".join(text for since, text in by_version.items() if between(version, since)).split()
    parameters = tuple(cast("Parameter", name.removesuffix("[]")) for name in moved)
    return Signature(
        operands=_named(operands),
        parameters=parameters,
        inputs=_named(operands) + parameters,
        scalars=frozenset(name for name in moved if not name.endswith("[]")),
        outputs=_named(outputs),
        more_inputs=operands.endswith("..."),
        more_outputs=outputs.endswith("..."),
        table=_table(op, version),
    )
