"""The enums of all versions, each named after the first version that has it, in wire order.

They are `Literal` strings because Python's enums cannot be extended, and a foreign `IntEnum` would
be accepted by its number.
"""

from typing import Annotated, Literal

from pydantic import AfterValidator

from tosa_schema.models.wire import U32, Numbered, Synonym, Wire

_NarrowTypes = Literal["UNKNOWN", "BOOL", "UINT8", "INT4", "INT8", "INT16", "INT32", "INT48"]
_Types41 = Literal[_NarrowTypes, "FLOAT", "UINT16", "FP16", "BF16"]
_Types50 = Literal[_NarrowTypes, "FP32", "UINT16", "FP16", "BF16"]
_Types100 = Literal[
    "UNKNOWN", "BOOL", "INT4", "INT8", "INT16", "INT32", "INT48", "FP32", "FP16", "BF16", "SHAPE",
    "FP8E4M3", "FP8E5M2",
]  # fmt: skip
_Types110 = Literal[_Types100, "FP6E2M3", "FP6E3M2", "FP4E2M1", "FP8UE8M0", "INT64", "MXINT8"]

DType41 = Annotated[_Types41, Wire("DType"), Synonym("FP32", means="FLOAT")]
DType50 = Annotated[_Types50, Wire("DType")]
DType80 = Annotated[Literal[_Types50, "SHAPE"], Wire("DType")]
DType100 = Annotated[_Types100, Wire("DType")]
DType110 = Annotated[_Types110, Wire("DType")]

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
_Ops110 = Literal[
    _Ops100, "MATMUL_T_BLOCK_SCALED", "CAST_FROM_BLOCK_SCALED", "CAST_TO_BLOCK_SCALED", "DIM",
    "CONCAT_SHAPE", "ADD_SHAPE", "SUB_SHAPE", "MUL_SHAPE", "SLICE_SHAPE", "EXP2_SHAPE",
    "LOG2_CEIL_SHAPE", "LOG2_FLOOR_SHAPE", "MAX_SHAPE", "MIN_SHAPE", "MOD_SHAPE", "DIV_CEIL_SHAPE",
    "DIV_FLOOR_SHAPE", "ASSERT_EQUAL_SHAPE", "CONV2D_BLOCK_SCALED", "MAX_POOL2D_ADAPTIVE",
    "AVG_POOL2D_ADAPTIVE", "RESHAPE_BLOCK_SCALED", "ROW_GATHER_BLOCK_SCALED", "ROW_GATHER",
    "MATMUL_T", "ARGMIN",
]  # fmt: skip

Op41 = Annotated[_Ops41, Wire("Op")]
Op60 = Annotated[_Ops60, Wire("Op")]
Op80 = Annotated[_Ops80, Wire("Op")]
Op90 = Annotated[_Ops90, Wire("Op")]
Op100 = Annotated[_Ops100, Wire("Op")]
Op110 = Annotated[_Ops110, Wire("Op")]

ResizeMode = Annotated[Literal["UNKNOWN", "NEAREST", "BILINEAR"], Wire("ResizeMode")]
NanPropagationMode = Annotated[
    Literal["UNKNOWN", "PROPAGATE", "IGNORE"], Wire("NanPropagationMode")
]
RoundingMode = Annotated[
    Literal["UNKNOWN", "SINGLE_ROUND", "INEXACT_ROUND", "DOUBLE_ROUND"], Wire("RoundingMode")
]

BlockShape = Annotated[Literal["UNKNOWN", "BLOCK_SHAPE_32"], Wire("BlockShape"), Numbered((0, 32))]

_BLOCK_SIZES = {0: "UNKNOWN", 1: "BLOCK_SIZE_1", 32: "BLOCK_SIZE_32"}
# Any other size is a fault for the validator to name, so it loads, as its number.
BlockSize = Annotated[
    Literal["UNKNOWN", "BLOCK_SIZE_1", "BLOCK_SIZE_32"] | U32,
    Wire("BlockSize"),
    Numbered(tuple(_BLOCK_SIZES), is_open=True),
    AfterValidator(lambda size: _BLOCK_SIZES.get(size, size)),
]
