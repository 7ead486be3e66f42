"""The enums of all versions, each named after the first version that has it, in wire order."""

from typing import Annotated, Literal

from tosa_schema.models.wire import Synonym, Wire

_NarrowTypes = Literal["UNKNOWN", "BOOL", "UINT8", "INT4", "INT8", "INT16", "INT32", "INT48"]
_Types41 = Literal[_NarrowTypes, "FLOAT", "UINT16", "FP16", "BF16"]
_Types50 = Literal[_NarrowTypes, "FP32", "UINT16", "FP16", "BF16"]
_Types100 = Literal[
    "UNKNOWN", "BOOL", "INT4", "INT8", "INT16", "INT32", "INT48", "FP32", "FP16", "BF16", "SHAPE",
    "FP8E4M3", "FP8E5M2",
]  # fmt: skip

DType41 = Annotated[_Types41, Wire("DType"), Synonym("FP32", means="FLOAT")]
DType50 = Annotated[_Types50, Wire("DType")]
DType80 = Annotated[Literal[_Types50, "SHAPE"], Wire("DType")]
DType100 = Annotated[_Types100, Wire("DType")]

_Ops41 = Literal[
    "UNKNOWN", "ARGMAX", "AVG_POOL2D", "CONV2D", "CONV3D", "DEPTHWISE_CONV2D", "FULLY_CONNECTED",
    "MATMUL", "MAX_POOL2D", "TRANSPOSE_CONV2D", "CLAMP", "RESERVED", "SIGMOID", "TANH", "ADD",
    "ARITHMETIC_RIGHT_SHIFT", "BITWISE_AND", "BITWISE_OR", "BITWISE_XOR", "INTDIV", "LOGICAL_AND",
    "LOGICAL_LEFT_SHIFT", "LOGICAL_RIGHT_SHIFT", "LOGICAL_OR", "LOGICAL_XOR", "MAXIMUM", "MINIMUM",
    "MUL", "POW", "SUB", "TABLE", "ABS", "BITWISE_NOT", "CEIL", "CLZ", "EXP", "FLOOR", "LOG",
    "LOGICAL_NOT", "NEGATE", "RECIPROCAL", "RSQRT", "SELECT", "EQUAL", "GREATER", "GREATER_EQUAL",
    "REDUCE_ANY", "REDUCE_ALL", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PRODUCT", "REDUCE_SUM",
    "CONCAT", "PAD", "RESHAPE", "REVERSE", "SLICE", "TILE", "TRANSPOSE", "GATHER", "SCATTER",
    "RESIZE", "CAST", "RESCALE", "CONST", "IDENTITY", "CUSTOM", "COND_IF", "WHILE_LOOP",
]  # fmt: skip
_Ops60 = Literal[_Ops41, "FFT2D", "RFFT2D"]
_Ops80 = Literal[_Ops60, "ERF", "DIM"]
_Ops90 = Literal[
    _Ops80, "CONST_SHAPE", "CONCAT_SHAPE", "ADD_SHAPE", "SUB_SHAPE", "MUL_SHAPE", "DIV_SHAPE"
]
_Ops100 = Literal[
    "UNKNOWN", "ARGMAX", "AVG_POOL2D", "CONV2D", "CONV3D", "DEPTHWISE_CONV2D", "FFT2D", "MATMUL",
    "MAX_POOL2D", "RFFT2D", "TRANSPOSE_CONV2D", "CLAMP", "ERF", "SIGMOID", "TANH", "ADD",
    "ARITHMETIC_RIGHT_SHIFT", "BITWISE_AND", "BITWISE_OR", "BITWISE_XOR", "INTDIV", "LOGICAL_AND",
    "LOGICAL_LEFT_SHIFT", "LOGICAL_RIGHT_SHIFT", "LOGICAL_OR", "LOGICAL_XOR", "MAXIMUM", "MINIMUM",
    "MUL", "POW", "SUB", "TABLE", "ABS", "BITWISE_NOT", "CEIL", "CLZ", "COS", "EXP", "FLOOR", "LOG",
    "LOGICAL_NOT", "NEGATE", "RECIPROCAL", "RSQRT", "SIN", "SELECT", "EQUAL", "GREATER",
    "GREATER_EQUAL", "REDUCE_ALL", "REDUCE_ANY", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PRODUCT",
    "REDUCE_SUM", "CONCAT", "PAD", "RESHAPE", "REVERSE", "SLICE", "TILE", "TRANSPOSE", "GATHER",
    "SCATTER", "RESIZE", "CAST", "RESCALE", "CONST", "IDENTITY", "CUSTOM", "COND_IF", "WHILE_LOOP",
    "VARIABLE", "VARIABLE_WRITE", "VARIABLE_READ", "CONST_SHAPE",
]  # fmt: skip

Op41 = Annotated[_Ops41, Wire("Op")]
Op60 = Annotated[_Ops60, Wire("Op")]
Op80 = Annotated[_Ops80, Wire("Op")]
Op90 = Annotated[_Ops90, Wire("Op")]
Op100 = Annotated[_Ops100, Wire("Op")]

ResizeMode = Annotated[Literal["UNKNOWN", "NEAREST", "BILINEAR"], Wire("ResizeMode")]
NanPropagationMode = Annotated[
    Literal["UNKNOWN", "PROPAGATE", "IGNORE"], Wire("NanPropagationMode")
]
RoundingMode = Annotated[
    Literal["UNKNOWN", "SINGLE_ROUND", "INEXACT_ROUND", "DOUBLE_ROUND"], Wire("RoundingMode")
]

# Of the 1.1 draft, whose fields today's writer appends to 1.0 files.
BlockShape = Annotated[Literal["UNKNOWN"], Wire("BlockShape")]
