"""The bounds of what the draft of 1.1 adds."""

from functools import partial

from tests.ops.boundaries import pairs
from tosa_schema.migrations.rewrites.attribute_tables import own_table

pair = partial(pairs.pair, version="1.1")
_FP4 = "BS32_FP8UE8M0_FP4E2M1"
_BLOCKS = "block_size=BLOCK_SIZE_32"


def _call(op, operands, settings=""):
    return f"{op} {operands} | {own_table(op)} {settings}"


def _on_shapes(code, op, *entries, length="1"):
    lines = [f"const s{n} SHAPE{text}" for n, text in enumerate(entries)]
    operands = " ".join(f"s{n}" for n in range(len(entries)))
    return pair(code, "; ".join([*lines, f"y SHAPE[{length}] = {_call(op, operands)}"]))


def _sliced(code, start, size, length):
    text = f"const s SHAPE[3] 7; const a INT32[1] {start}; const n INT32[1] {size}"
    return pair(code, f"{text}; y SHAPE[{length}] = {_call('SLICE_SHAPE', 's a n')}")


def _asserted(code, first, second, broadcast):
    call = _call("ASSERT_EQUAL_SHAPE", "a b", f"allow_broadcast={broadcast}")
    return pair(code, f"const a SHAPE{first}; const b SHAPE{second}; = {call}")


def _pools(code, kernel="2 2", stride="1 1", pad="0", y="[1,2,2,1]", lengths=2):
    text = (
        f"x INT8[1,3,3,1]; const z INT8[1] 0; const k SHAPE[{lengths}] {kernel};"
        f"const s SHAPE[2] {stride}; const p SHAPE[4] {pad}; y INT8{y} = "
    )
    return [
        pair(code, text + _call("AVG_POOL2D_ADAPTIVE", "x z z k s p", "acc_type=INT32")),
        pair(code, text + _call("MAX_POOL2D_ADAPTIVE", "x k s p", "nan_mode=PROPAGATE")),
    ]


def _product(code, op, a, b, y, zero_point="0"):
    text = f"a FP32{a}; b FP32{b}; const z FP32[1] {zero_point}; const n FP32[1] 0"
    return pair(code, f"{text}; y FP32{y} = {_call(op, 'a b z n')}")


def _least(code, x, y, axis):
    return pair(code, f"x {x}; y {y} = {_call('ARGMIN', 'x', f'axis={axis} nan_mode=IGNORE')}")


def _rows(code, index, count, y):
    text = f"const i INT32[1,1] {index}; const n INT32[1] {count}"
    plain = _call("ROW_GATHER_BLOCK_SCALED", "x i n", "block_size=BLOCK_SIZE_1")
    return [
        pair(code, f"x INT8[1,4,1]; {text}; y INT8[1,{y},1] = {call}")
        for call in (_call("ROW_GATHER", "x i n"), plain)
    ]


def _dequantized(code, x, scales, settings=_BLOCKS):
    call = _call("CAST_FROM_BLOCK_SCALED", "x s", settings)
    return pair(code, f"x MXINT8{x}; s FP8UE8M0{scales}; y FP32{x} = {call}")


def _convolved(code, stride="1", bias="1", type="FP4E2M1"):
    return pair(
        code,
        f"x {type}[1,1,1,32]; s FP8UE8M0[1,1,1,1]; w {type}[2,1,1,32]; t FP8UE8M0[2,1,1,1];"
        f"b FP32[{bias}]; const p SHAPE[4] 0; const e SHAPE[2] {stride}; const d SHAPE[2] 1;"
        f"y FP32[1,1,1,2] = {_call('CONV2D_BLOCK_SCALED', 'x s w t b p e d', _BLOCKS)}",
    )


def _quantized(code, x, y, scales, scale_type="FP8UE8M0"):
    call = _call("CAST_TO_BLOCK_SCALED", "x", _BLOCKS)
    return pair(code, f"x FP32{x}; y MXINT8{y}, s {scale_type}{scales} = {call}")


def _multiplied(code, a_scale="[1,2,1]", b_scale="[1,3,1]", y="[1,2,3]"):
    text = f"a MXINT8[1,2,32]; s FP8UE8M0{a_scale}; b MXINT8[1,3,32]; t FP8UE8M0{b_scale}"
    return pair(code, f"{text}; y FP32{y} = {_call('MATMUL_T_BLOCK_SCALED', 'a s b t', _BLOCKS)}")


def _reshaped(shape, y):
    text = f"x INT8[6]; const n SHAPE{shape}; y INT8{y} = RESHAPE x n | Reshape"
    return pair("ReshapeNewShapeOutputMismatch", text)


_INTEGERS_ONLY = {"profile": "PRO-INT", "extensions": "EXT-INT64"}
_RANGE = "ShapeOperandOutOfRange"
_SPLIT = "WrongScaledBlockShapeDimension"
_DIVISIONS = ("DIV_FLOOR_SHAPE", "DIV_CEIL_SHAPE", "MOD_SHAPE")
_BINARY = ("ADD_SHAPE", "SUB_SHAPE", "MUL_SHAPE", "MAX_SHAPE", "MIN_SHAPE", *_DIVISIONS)

# fmt: off
PAIRS = [
    *(_on_shapes("DimensionMismatch", op, "[1] 4", "[<1|2>] 2") for op in _BINARY),
    *(_on_shapes("DimensionMismatch", op, "[1] 4", "[1] 2", length="<1|2>") for op in _BINARY),
    *(_on_shapes(_RANGE, op, "[1] <0|-1>", "[1] 2") for op in _DIVISIONS),
    *(_on_shapes(_RANGE, op, "[1] 4", "[1] <1|0>") for op in _DIVISIONS),
    _on_shapes(_RANGE, "EXP2_SHAPE", "[1] <0|-1>"),
    _on_shapes(_RANGE, "EXP2_SHAPE", "[1] <62|63>"),
    _on_shapes(_RANGE, "LOG2_CEIL_SHAPE", "[1] <1|0>"),
    _on_shapes(_RANGE, "LOG2_FLOOR_SHAPE", "[1] <1|0>"),
    _on_shapes(_RANGE, "LOG2_FLOOR_SHAPE", "[3] 1 2 <1|0>", length=3),
    *(_on_shapes("DimensionMismatch", op, "[2] 1", length=f"<2|{length}>")
      for op in ("EXP2_SHAPE", "LOG2_CEIL_SHAPE", "LOG2_FLOOR_SHAPE") for length in (1, 3)),
    _on_shapes("ConcatShapeSumMismatch", "CONCAT_SHAPE", "[1] 4", "[2] 2", length="<3|4>"),
    _on_shapes("ConcatShapeRankZeroInput", "CONCAT_SHAPE", "[1] 4", "[<1|0>] 2", length="<2|1>"),
    pair("LevelExceeded", "const s SHAPE[<16|17>] 1", level="8K"),
    pair("LevelExceeded", "const s SHAPE[<64|65>] 1", level="none"),
    pair("LevelExceeded", "const s SHAPE[17] 1", version="<1.0|1.1>", level="8K"),
    pair("WrongInputType", "const s SHAPE[3] 7; const a <INT32|INT64>[1] 0; const n INT32[1] 1;"
         "y SHAPE[1] = " + _call("SLICE_SHAPE", "s a n")),
    pair("WrongInputType", "const a SHAPE[1] 1; const b <SHAPE|INT32>[1] 1; = "
         + _call("ASSERT_EQUAL_SHAPE", "a b", "allow_broadcast=False")),
    pair("WrongInputType", "x INT8[1,1,1,1]; const k <SHAPE|INT32>[2] 1; const s SHAPE[2] 1;"
         "const p SHAPE[4] 0; y INT8[1,1,1,1] = "
         + _call("MAX_POOL2D_ADAPTIVE", "x k s p", "nan_mode=IGNORE")),
    pair("WrongInputType", "x INT8[1,4,1]; i INT32[1,1]; const n <INT32|INT64>[1] 1;"
         "y INT8[1,1,1] = " + _call("ROW_GATHER", "x i n")),
    pair("WrongRank", "x INT8[<1|>]; y SHAPE[1] = DIM x | Dim axis=0", ignore="AxisLargerRank"),
    _sliced("StartSmallerZero", "<0|-1>", 1, 1),
    _sliced("SizeSmallerEqualZero", 0, "<1|0>", 1),
    _sliced("StartSizeOutsideBounds", "<1|2>", 2, 2),
    _sliced("SizeOutputShapeMismatch", 0, 2, "<2|3>"),
    pair("AxisLargerRank", "x INT8[2,3]; y SHAPE[1] = DIM x | Dim axis=<1|2>"),
    pair("AxisSmallerZero", "x INT8[2,3]; y SHAPE[1] = DIM x | Dim axis=<0|-1>"),
    _asserted("AssertShapesNotEqual", "[2] 3 4", "[2] 3 <4|5>", False),
    _asserted("AssertShapesNotEqual", "[2] 3 1", "[2] 1 4", "<True|False>"),
    _asserted("AssertShapesNotEqual", "[1] 3", "[1] <1|2>", True),
    _asserted("DimensionMismatch", "[1] 1", "[<1|2>] 1", True),
    _asserted("DimensionMismatch", "[<1|2>] 1", "[1] 1", True),
    _asserted("AssertShapesNotEqual", "[2] 3 <4|5>", "[2] 3 4", False),

    *_pools("KernelSmallerOne", kernel="2 <1|0>", y="[1,2,3,1]"),
    *_pools("StrideSmallerOne", stride="1 <1|0>"),
    *_pools("PadSmallerZero", pad="0 0 0 <0|-1>"),
    *_pools("PadLargerEqualKernel", pad="<1|2> 0 0 0", y="[1,<3|4>,2,1]"),
    *_pools("PoolingOutputShapeNonInteger", stride="<1|2> 1", y="[1,<2|1>,2,1]"),
    *_pools("PoolingOutputShapeMismatch", y="[1,2,<2|3>,1]"),
    *_pools("WrongParameterLength", lengths="<2|3>"),

    _least("AxisLargerRank", "INT8[2,2]", "INT32[2]", "<1|2>"),
    _least("ArgminOutputRankMismatch", "INT8[2,3]", "INT32[2<|,1>]", 1),
    _least("ArgminOutputRankMismatch", "INT8[2,3]", "INT32[<2|>]", 1),
    _least("AxisLargerRank", "INT8[1,1,1,1,1]", "INT32[1,1,1,1]", "<4|5>"),
    _least("ArgminOutputShapeMismatch", "INT8[2,3]", "INT32[<2|3>]", 1),
    _least("WrongOutputType", "INT32[2]", "INT<64|32>[]", 0),
    _product("WrongRank", "MATMUL", "[<1,|>2]", "[2,3]", "[1,3]"),
    _product("MatmulInputShapeMismatch", "MATMUL", "[1,2]", "[<2|1>,3]", "[1,3]"),
    _product("MatmulInputShapeMismatch", "MATMUL_T", "[1,2]", "[3,<2|3>]", "[1,3]"),
    _product("MatmulInputShapeMismatch", "MATMUL", "[1,2]", "[<2|3>,3]", "[1,3]"),
    _product("MatmulOutputShapeMismatch", "MATMUL", "[1,2]", "[2,3]", "[1,<3|4>]"),
    _product("MatmulOutputShapeMismatch", "MATMUL", "[1,2]", "[2,3]", "[<|1,>1,3]"),
    _product("MatmulBatchShapeMismatch", "MATMUL", "[2,3,1,1]", "[<1|2>,1,1]", "[2,3,1,1]"),
    _product("MatmulBatchShapeMismatch", "MATMUL_T", "[<3|2>,1,1]", "[2,3,1,1]", "[2,3,1,1]"),
    _product("MatmulOutputShapeMismatch", "MATMUL_T", "[1,1,2]", "[4,3,2]", "[<4|1>,1,3]"),
    _product("InputZeroPointNotZero", "MATMUL_T", "[1,1]", "[1,1]", "[1,1]", "<0|1>"),
    _least("WrongRank", "INT8[<1|>]", "INT32[]", 0)._replace(options={"ignore": "AxisLargerRank"}),
    *_rows("RowCountSmallerOne", 0, "<1|0>", 1),
    *_rows("IndexOutOfRange", "<2|3>", 2, 2),
    *_rows("OutputShapeMismatch", 0, 2, "<2|1>"),
    pair("CastInputUnsignedInvalidType",
         "x <INT8|BOOL>[1]; y INT32[1] = CAST x | Cast input_unsigned=True"),
    pair("CastInputUnsignedInvalidType",
         "x <INT8|FP16>[1]; y FP32[1] = CAST x | Cast input_unsigned=True"),
    pair("RepeatedIndex", "x BOOL[1,1,1]; i INT64[1,<1|2>]; u BOOL[1,<1|2>,1];"
         "y BOOL[1,1,1] = SCATTER x i u | Scatter"),
    pair("ProfileRequired", "x INT64[1]; y INT64[1] = ARITHMETIC_RIGHT_SHIFT x x"
         " | ArithmeticRightShift round=<False|True>", profile="PRO-FP", extensions="EXT-INT64"),
    pair("ProfileRequired", "x <INT8|FP32>[2]; y INT64[] = "
         + _call("ARGMAX", "x", "axis=0 nan_mode=IGNORE"), **_INTEGERS_ONLY),
    pair("ProfileRequired", "x <INT8|FP16>[1,2,1]; i INT64[1,1]; y <INT8|FP16>[1,1,1] = GATHER x i"
         " | Gather", **_INTEGERS_ONLY),
    pair("ShiftOutOfRange", "x INT64[1]; const n INT64[1] <63|64>; y INT64[1] = "
         + _call("LOGICAL_LEFT_SHIFT", "x n")),
    pairs.pair("WrongOutputType", "x FP32[1]; y BOOL[1] = CAST x | Cast", "<1.1|1.0>"),

    pair(_SPLIT, f"x FP32[<32|48>]; y {_FP4}[<32|48>] = CAST x | Cast"),
    pair(_SPLIT, f"x {_FP4}[64]; const a SHAPE[1] <32|31>; const n SHAPE[1] 32;"
         f"y {_FP4}[32] = SLICE x a n | Slice"),
    pair(_SPLIT, f"x {_FP4}[<32|1>]"),
    pair(_SPLIT, f"x {_FP4}[<32|>]"),
    pair(_SPLIT, f"x {_FP4}[<1,32|32,1>]"),
    pair(_SPLIT, f"x {_FP4}[64]; const a SHAPE[1] <0|16>; const n SHAPE[1] 32;"
         f"y {_FP4}[32] = SLICE x a n | Slice"),
    pair(_SPLIT, f"x <FP16|{_FP4}>[32,32]; y <FP16|{_FP4}>[32,32] = TRANSPOSE x"
         " | Transpose perms=1,0"),
    # Only the last axis holds blocks, so the others may start anywhere, and move.
    pair(_SPLIT, f"x {_FP4}[2,64]; const a SHAPE[2] 1 <32|31>; const n SHAPE[2] 1 32;"
         f"y {_FP4}[1,32] = SLICE x a n | Slice"),
    pair(_SPLIT, f"x {_FP4}[32,32,32]; y {_FP4}[32,32,32] = TRANSPOSE x"
         " | Transpose perms=<1,0,2|0,2,1>"),
    pair(_SPLIT, f"x {_FP4}[32,32]; y {_FP4}[32,32] = TRANSPOSE x | Transpose perms=<0,1|1,0>"),
    _dequantized("WrongBlockSizeDimension", "[<64|65>]", "[2]"),
    _dequantized("WrongBlockSizeDimension", "[64]", "[<2|1>]"),
    _dequantized("InputDimensionMismatch", "[2,32]", "[<2|1>,1]"),
    _dequantized("RankMismatch", "[1,32]", "[<1,|>1]"),
    _dequantized("UnknownBlockSizeEnum", "[32]", "[1]", "block_size=BLOCK_SIZE_<32|1>"),
    _dequantized("WrongBlockSizeDimension", "[64]", "[<2|3>]"),
    _dequantized("InputDimensionMismatch", "[2,32]", "[<2|3>,1]"),
    _dequantized("RankMismatch", "[1,32]", "[<|1,>1,1]"),
    _dequantized("UnknownBlockSizeEnum", "[32]", "[1]", "block_size=<BLOCK_SIZE_32|16>"),
    pair("WrongInputType", "x MXINT8[32]; s <FP8UE8M0|FP32>[1]; y FP32[32] = "
         + _call("CAST_FROM_BLOCK_SCALED", "x s", _BLOCKS)),
    _quantized("WrongOutputType", "[32]", "[32]", "[1]", "<FP8UE8M0|FP32>"),
    _quantized("WrongBlockSizeDimension", "[64]", "[64]", "[<2|1>]"),
    _quantized("WrongBlockSizeDimension", "[<32|48>]", "[32]", "[1]"),
    pair("WrongBlockSizeDimension", "x MXINT8[<32|>]; s FP8UE8M0[<1|>]; const n SHAPE[1] <32|1>;"
         "y MXINT8[<32|1>], t FP8UE8M0[1] = " + _call("RESHAPE_BLOCK_SCALED", "x s n", _BLOCKS)),
    _dequantized("WrongRank", "[<32|>]", "[<1|>]")._replace(
        options={"ignore": "WrongBlockSizeDimension"}),
    _dequantized("WrongBlockSizeDimension", "[<32|>]", "[<1|>]")._replace(
        options={"ignore": "WrongRank"}),
    _dequantized("RankMismatch", "[32]", "[<1|>]"),
    _quantized("OutputShapeMismatch", "[2,32]", "[2,32]", "[<2|3>,1]"),
    _multiplied("InputDimensionMismatch", a_scale="[1,<2|3>,1]"),
    _multiplied("InputDimensionMismatch", b_scale="[1,<3|2>,1]"),
    _multiplied("WrongBlockSizeDimension", b_scale="[1,3,<1|2>]"),
    _multiplied("OutputShapeMismatch", y="[1,<2,3|3,2>]"),
    pair("WrongBlockSizeDimension",
         "x MXINT8[64]; s FP8UE8M0[2]; const n SHAPE[2] <2 32|4 16>; y MXINT8[<2,32|4,16>], "
         "t FP8UE8M0[<2|4>,1] = " + _call("RESHAPE_BLOCK_SCALED", "x s n", _BLOCKS)),
    pair("WrongBlockSizeDimension", "x FP32[<32|33>]; y MXINT8[<32|33>], s FP8UE8M0[1] = "
         + _call("CAST_TO_BLOCK_SCALED", "x", _BLOCKS)),
    pair("MatmulTBlockScaledBroadcastShapeMismatch",
         "a MXINT8[3,1,32]; s FP8UE8M0[3,1,1]; b MXINT8[<1|2>,1,32]; t FP8UE8M0[<1|2>,1,1];"
         "y FP32[3,1,1] = " + _call("MATMUL_T_BLOCK_SCALED", "a s b t", _BLOCKS)),
    pair("MatmulTBlockScaledBroadcastShapeMismatch",  # unlike in MATMUL_T, a is never repeated
         "a MXINT8[<2|1>,1,32]; s FP8UE8M0[<2|1>,1,1]; b MXINT8[2,1,32]; t FP8UE8M0[2,1,1];"
         "y FP32[<2|1>,1,1] = " + _call("MATMUL_T_BLOCK_SCALED", "a s b t", _BLOCKS)),
    _convolved("StrideSmallerOne", stride="<1|0>"),
    _convolved("ConvBiasShapeMismatch", bias="<2|3>"),
    _convolved("WrongInputType", type="<FP8E5M2|MXINT8>"),
    pair("WrongBlockSizeDimension",
         "x MXINT8[<64|65>]; s FP8UE8M0[2]; const n SHAPE[2] 1 <64|65>; y MXINT8[1,<64|65>], "
         "t FP8UE8M0[1,2] = " + _call("RESHAPE_BLOCK_SCALED", "x s n", _BLOCKS)),
    _reshaped("[2] <2 3|3 2>", "[2,3]"),
    _reshaped("[2] <3 2|2 3>", "[3,2]"),
    _reshaped("[<2|1>] 6 1", "[6,1]"),
    _reshaped("[<1|2>] 6 1", "[6]"),
    # The length of a shape is known even if its entries are not.
    *(pair("ReshapeNewShapeOutputMismatch",
           f"x INT8[6]; n SHAPE[<2|{length}>]; y INT8[2,3] = RESHAPE x n | Reshape",
           ignore="ShapeInInterface") for length in (1, 3)),
]
