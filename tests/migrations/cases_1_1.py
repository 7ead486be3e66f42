"""Small graphs of 1.1, each for one form in 1.0 or one refusal."""

from tests.migrations.case_types import Refusal, Rewrite, unary

E4, E5 = "FP8E4M3", "FP8E5M2"
FP4, MX8, SCALED_E5 = (f"BS32_FP8UE8M0_{type}" for type in ("FP4E2M1", "MXINT8", E5))
_WEIGHTS = "1 -2 0.5 3 -1.5"


def cast(before, after, flag=""):
    return unary(f"{before}[4,16]", f"CAST x | Cast {flag}", f"{after}[4,16]")


def unsigned(before, after):
    return cast(before, after, "input_unsigned=True")


def argmin(type, nan_mode="PROPAGATE", result="INT32"):
    return unary(f"{type}[4,5]", f"ARGMIN x | ArgMin axis=1 nan_mode={nan_mode}", f"{result}[4]")


def _zero_points(a, b):
    types = ("FP32" if type.startswith("BS") else type for type in (a, b))
    values = (3, -5) if a == "INT8" else (0, 0)
    return "".join(
        f"const {name} {type}[1] {value}\n"
        for name, type, value in zip(("za", "zb"), types, values, strict=True)
    )


def product(kind, a, b, result):
    """A block-scaled b is a constant."""
    table = {"MATMUL": "MatMul", "MATMUL_T": "MatMulT"}[kind]
    second = f"const b {b} {_WEIGHTS}\n" if b.startswith("BS") else f"input b {b}\n"
    zero_points = _zero_points(*(text.partition("[")[0] for text in (a, b)))
    return second + zero_points + unary(a, f"{kind} x b za zb | {table}", result)


_WINDOW = "pad=[0,0,0,0] stride=[1,1] dilation=[1,1]"
_CONVOLUTIONS = {  # the table, and the shapes of input, weight and output
    "CONV2D": (f"Conv2d {_WINDOW}", "1,3,2,32", "2,2,1,32", "1,2,2,2"),
    "CONV3D": (
        "Conv3d pad=[0,0,0,0,0,0] stride=[1,1,1] dilation=[1,1,1]",
        *("1,2,2,2,32", "2,1,2,1,32", "1,2,1,2,2"),
    ),
    "DEPTHWISE_CONV2D": (f"DepthwiseConv2d {_WINDOW}", "1,3,2,2", "2,1,2,1", "1,2,2,2"),
    "TRANSPOSE_CONV2D": (
        "TransposeConv2d out_pad=[0,0,0,0] stride=[1,1]",
        *("1,2,2,32", "2,2,1,32", "1,3,2,2"),
    ),
}


def convolution(input, weight, result, accumulator, kind="CONV2D", weights=_WEIGHTS):
    table, x, w, y = _CONVOLUTIONS[kind]
    call = f"{kind} x w bias za zb | {table} acc_type={accumulator}"
    constants = f"const w {weight}[{w}] {weights}\nconst bias {result}[2] 3 -1\n"
    zero_points = _zero_points(input, weight)
    return constants + zero_points + unary(f"{input}[{x}]", call, f"{result}[{y}]")


def pool(call, type="INT8", stride="1 2"):
    shapes = f"const k SHAPE[2] 3 3\nconst s SHAPE[2] {stride}\nconst p SHAPE[4] 1 0 0 0\n"
    zero_point = f"const zp {type}[1] {7 * (type == 'INT8')}\n" * ("zp" in call)
    return shapes + zero_point + unary(f"{type}[1,4,3,2]", call, f"{type}[1,3,1,2]")


def tiled_by(text):
    """A TILE by the shape m, which `text` has to make [2, 3] from a and b."""
    start = "input x INT8[2,3]\nconst a SHAPE[2] 7 11\nconst b SHAPE[2] 3 4\n"
    return f"{start}{text}\ny INT8[4,9] = TILE x m | Tile\noutput y"


def gather(type, indices, call="GATHER x i | Gather", rows=3):
    return f"{indices}\n" + unary(f"{type}[2,6,2]", call, f"{type}[2,{rows},2]")


def row_gather(type, count=2, kind="ROW_GATHER x i n | RowGather", indices="input i INT32[2,3]"):
    return gather(type, f"{indices}\nconst n INT32[1] {count}", kind, 3 * count)


def resize(type, mode):
    shapes = "const s SHAPE[4] 3 1 5 2\nconst o SHAPE[2] 0 0\n"
    call = f"RESIZE x s o o | Resize mode={mode}"
    return shapes + unary(f"{type}[1,3,3,2]", call, f"{type}[1,7,6,2]")


def plus_constant(text):
    """Adds the FP32 tensor w, which `text` makes, to an input."""
    return f"{text}\n" + unary("FP32[2,32]", "ADD x w | Add")


_MAX_POOL = "MAX_POOL2D_ADAPTIVE x k s p | MaxPool2dAdaptive nan_mode=IGNORE"
_AVG_POOL = "AVG_POOL2D_ADAPTIVE x zp zp k s p | AvgPool2dAdaptive acc_type="
_ALL_ARITHMETIC = """
    sum SHAPE[2] = ADD_SHAPE a b | AddShape
    rest SHAPE[2] = MOD_SHAPE sum b | ModShape
    up SHAPE[2] = DIV_CEIL_SHAPE a b | DivCeilShape
    down SHAPE[2] = DIV_FLOOR_SHAPE a b | DivFloorShape
    power SHAPE[2] = EXP2_SHAPE rest | Exp2Shape
    times SHAPE[2] = MUL_SHAPE power up | MulShape
    above SHAPE[2] = LOG2_CEIL_SHAPE times | Log2CeilShape
    below SHAPE[2] = LOG2_FLOOR_SHAPE a | Log2FloorShape
    less SHAPE[2] = SUB_SHAPE above down | SubShape
    most SHAPE[2] = MAX_SHAPE less below | MaxShape
    m SHAPE[2] = MIN_SHAPE most b | MinShape
"""
# Arm's model aborts on an assertion whose operand has another user.
_MEASURED = """
    rows SHAPE[1] = DIM x | Dim axis=0
    all SHAPE[5] = CONCAT_SHAPE a rows b | ConcatShape
    const start INT32[1] 2\nconst size INT32[1] 1\nconst two INT32[1] 2
    m SHAPE[2] = SLICE_SHAPE all start two | SliceShape
    one SHAPE[1] = SLICE_SHAPE all start size | SliceShape
    const also SHAPE[1] 2
    = ASSERT_EQUAL_SHAPE one also | AssertEqualShape
"""
_ONLY_MEASURED = """
    input like FP32[3,2]\nrows SHAPE[1] = DIM like | Dim axis=0
    input x INT8[2]\ny INT8[6] = TILE x rows | Tile\noutput y
"""
_THROUGH_INT64 = """
    input x INT32[6]\nwide INT64[6] = CAST x | Cast\nconst s SHAPE[2] 2 3
    rows INT64[2,3] = RESHAPE wide s | Reshape\ny INT32[2,3] = CAST rows | Cast
    set BOOL[6] = CAST wide | Cast\noutput y set
"""
_BEST_ROWS = """
    input scores FP32[2,3,6]\ni INT64[2,3] = ARGMAX scores | ArgMax axis=2 nan_mode=PROPAGATE
"""
_SCATTER = """
    input x BOOL[1,4,2]\nconst i INT64[1,2] 3 0\ninput new BOOL[1,2,2]
    y BOOL[1,4,2] = SCATTER x i new | Scatter\noutput y
"""
_EMBEDDING = f"""
    const table {MX8}[1,5,32] 1 -2 127 -128 64\ninput i INT32[1,3]
    rows {MX8}[1,3,32] = GATHER table i | Gather\ny BF16[1,3,32] = CAST rows | Cast\noutput y
"""
_SEPARATE_SCALES = f"""
    const v FP6E2M3[2,32] {_WEIGHTS}\nconst s FP8UE8M0[2,1] 0.25 8
    w FP32[2,32] = CAST_FROM_BLOCK_SCALED v s | CastFromBlockScaled block_size=BLOCK_SIZE_32
"""
_NEGATED = """
    input x FP16[4,5]\nconst zp FP16[1] 0\nsize FP16[4,5] = ABS x | Abs
    less FP16[4,5] = NEGATE size zp zp | Negate
    y INT32[4] = ARGMIN less | ArgMin axis=1 nan_mode=PROPAGATE\noutput y
"""
_CONSTANT_INDICES = "const i INT64[2,3] 4 0 2 1"
_PLAIN_ROWS = "ROW_GATHER_BLOCK_SCALED x i n | RowGatherBlockScaled block_size=BLOCK_SIZE_1"
_PLAIN_RESHAPE = "RESHAPE_BLOCK_SCALED x s | ReshapeBlockScaled block_size=BLOCK_SIZE_1"
_ROWS = "RESHAPE ADD RESHAPE GATHER"

_FORMS = {
    "shape arithmetic": (tiled_by(_ALL_ARITHMETIC), "TILE"),
    "DIM and a true assertion": (tiled_by(_MEASURED), "TILE"),
    "an input that is only measured": (_ONLY_MEASURED, "TILE"),
    "adaptive maximum": (pool(_MAX_POOL, "FP32"), "MAX_POOL2D"),
    "adaptive average": (pool(f"{_AVG_POOL}INT32"), "AVG_POOL2D"),
    "adaptive average of FP8": (pool(f"{_AVG_POOL}FP16", E5), "AVG_POOL2D"),
    "ARGMIN of integers": (argmin("INT8"), "BITWISE_NOT ARGMAX"),
    "ARGMIN of floats": (argmin("FP32"), "NEGATE ARGMAX"),
    "ARGMIN after NEGATE": (_NEGATED, "ABS NEGATE NEGATE ARGMAX"),
    "ARGMIN of FP8": (argmin(E4, "IGNORE"), "CAST NEGATE ARGMAX"),
    "MATMUL_T": (
        product("MATMUL_T", "INT8[2,3,4]", "INT8[2,5,4]", "INT32[2,3,5]"),
        "TRANSPOSE MATMUL",
    ),
    "MATMUL of rank 2": (
        product("MATMUL", "FP32[3,4]", "FP32[4,5]", "FP32[3,5]"),
        "RESHAPE RESHAPE MATMUL RESHAPE",
    ),
    "MATMUL with a shared operand": (
        product("MATMUL", "INT8[2,3,2,4]", "INT8[1,4,5]", "INT32[2,3,2,5]"),
        "RESHAPE MATMUL RESHAPE",
    ),
    "MATMUL that broadcasts both": (
        product("MATMUL", "FP16[2,1,2,4]", "FP16[3,4,5]", "FP32[2,3,2,5]"),
        "TILE RESHAPE TILE RESHAPE RESHAPE MATMUL RESHAPE",
    ),
    "MATMUL to INT48": (
        product("MATMUL", "INT16[2,3,4]", "INT16[4,5]", "INT48[2,3,5]"),
        "RESHAPE TILE MATMUL",
    ),
    "MATMUL of both FP8": (
        product("MATMUL", f"{E4}[1,3,4]", f"{E5}[1,4,2]", "FP16[1,3,2]"),
        "CAST CAST MATMUL",
    ),
    "MATMUL_T of mixed floats": (
        product("MATMUL_T", "BF16[2,3,4]", f"{E4}[2,5,4]", "FP32[2,3,5]"),
        "CAST CAST TRANSPOSE MATMUL",
    ),
    "MATMUL_T of block-scaled weights": (
        product("MATMUL_T", "FP32[1,3,32]", f"{FP4}[1,4,32]", "FP32[1,3,4]"),
        "TRANSPOSE MATMUL",
    ),
    "mixed floats into FP32": (convolution("FP16", "BF16", "FP32", "FP32"), "CAST CAST CONV2D"),
    "mixed floats in FP16": (convolution(E4, "FP16", "FP16", "FP16", "CONV3D"), "CAST CONV3D"),
    "mixed floats narrowed": (
        convolution(E5, E4, "BF16", "FP32", "TRANSPOSE_CONV2D"),
        "CAST CAST TRANSPOSE_CONV2D",
    ),
    "depthwise FP8 into FP32": (
        convolution(E4, E4, "FP32", "FP32", "DEPTHWISE_CONV2D"),
        "CAST CAST DEPTHWISE_CONV2D",
    ),
    "block-scaled weights": (convolution("FP32", FP4, "FP32", "FP32"), "CONV2D"),
    "block-scaled weights in FP16": (convolution("FP16", MX8, "FP16", "FP16"), "CAST CONV2D"),
    "block-scaled weights narrowed": (
        convolution(E4, SCALED_E5, "FP16", "FP32"),
        "CAST CONV2D CAST RESHAPE ADD",
    ),
    "a block-scaled constant": (
        plus_constant(f"const c {FP4}[2,32] {_WEIGHTS}\nw FP32[2,32] = CAST c | Cast"),
        "IDENTITY ADD",
    ),
    "a block-scaled table": (_EMBEDDING, "GATHER CAST"),
    "constants with separate scales": (plus_constant(_SEPARATE_SCALES), "IDENTITY ADD"),
    "ROW_GATHER": (row_gather("FP32"), _ROWS),
    "ROW_GATHER of one row": (row_gather("INT8", 1), "GATHER"),
    "ROW_GATHER with a block size of 1": (
        row_gather("BOOL", 2, _PLAIN_ROWS, _CONSTANT_INDICES),
        "RESHAPE ADD RESHAPE CAST GATHER CAST",
    ),
    "RESHAPE with a block size of 1": (
        "const s SHAPE[1] 6\n" + unary("FP16[2,3]", _PLAIN_RESHAPE, "FP16[6]"),
        "RESHAPE",
    ),
    "GATHER of BOOL": (gather("BOOL", "input i INT32[2,3]"), "CAST GATHER CAST"),
    "SCATTER of BOOL": (_SCATTER, "CAST CAST SCATTER CAST"),
    "FP32 to BOOL": (cast("FP32", "BOOL"), "EQUAL LOGICAL_NOT"),
    "BOOL to FP32": (cast("BOOL", "FP32"), "CAST CAST"),
    "unsigned and narrowing": (unsigned("INT32", "INT8"), "CAST"),
    "unsigned to BOOL": (unsigned("INT8", "BOOL"), "CAST"),
    "unsigned and widening": (unsigned("INT8", "INT16"), "CAST BITWISE_AND"),
    "unsigned to a float": (unsigned("INT16", "FP16"), "CAST BITWISE_AND CAST"),
    "nearest FP8": (resize(E5, "NEAREST"), "CAST RESIZE CAST"),
    "bilinear FP8": (resize(E4, "BILINEAR"), "CAST RESIZE CAST"),
    "constant INT64 indices": (gather("FP32", _CONSTANT_INDICES), "GATHER"),
    "INT64 indices from a CAST": (
        gather("FP32", "input j INT32[2,3]\ni INT64[2,3] = CAST j | Cast"),
        "IDENTITY GATHER",
    ),
    "INT64 indices from ARGMAX": (gather("INT8", _BEST_ROWS), "ARGMAX GATHER"),
    "INT64 between CASTs": (_THROUGH_INT64, "IDENTITY RESHAPE IDENTITY CAST"),
}
REWRITES = {f"1.1: {name}": Rewrite("1.1", "1.0", *form) for name, form in _FORMS.items()}


def _between_casts(operation):
    return f"input x INT32[2]\na INT64[2] = CAST x | Cast\n{operation}\n" + (
        "y INT32[2] = CAST b | Cast\noutput y"
    )


def _scaled_constant(operation):
    return f"const c {FP4}[32,64] 1 2\n{operation}\noutput y"


_QUANTIZED = f"input x FP32[32]\nq {FP4}[32] = CAST x | Cast\ny FP32[32] = CAST q | Cast\noutput y"
_OBSTACLES = {
    "the type INT64 in the input 'x'": cast("INT64", "INT32"),
    "the type INT64 in the output 'y'": argmin("FP32", result="INT64"),
    "ADD .*the type INT64": _between_casts("b INT64[2] = ADD a a | Add"),
    "an INT64 constant that INT32 cannot hold": _between_casts("const b INT64[2] 2147483648"),
    "ARGMAX .*the type INT64": gather("INT8", _BEST_ROWS.replace("FP32", "INT32")),
    "block scaling in the input 'x'": unary(f"{FP4}[32]", "CAST x | Cast", "FP32[32]"),
    "quantizing": _QUANTIZED,
    "the type FP4E2M1": "const y FP4E2M1[2] 1\noutput y",
    "CAST_FROM_BLOCK_SCALED on operands that are not constant": plus_constant(
        _SEPARATE_SCALES.replace("const s FP8UE8M0[2,1] 0.25 8", "input s FP8UE8M0[2,1]")
    ),
    "BF16 and BF16 operands accumulated in BF16": convolution("BF16", "BF16", "BF16", "BF16"),
    "FP16 and BF16 operands accumulated in BF16": product(
        "MATMUL_T", "FP16[1,3,4]", "BF16[1,5,4]", "BF16[1,3,5]"
    ),
    "accumulated in FP16": convolution("FP16", SCALED_E5, "FP16", "FP16", weights="57344"),
    "an INT48 result of rank 2": product("MATMUL", "INT16[3,4]", "INT16[4,5]", "INT48[3,5]"),
    "an unsigned CAST from INT32 to FP32": unsigned("INT32", "FP32"),
    "needs more than 32 bits": pool(_MAX_POOL, stride=f"1 {2**32}"),
    "'n' is known only at run time": row_gather("FP32").replace(
        "const n INT32[1] 2", "input n INT32[1]"
    ),
    "an unpredictable result": tiled_by(
        "const z SHAPE[2] 1 0\nm SHAPE[2] = MOD_SHAPE a z | ModShape"
    ),
}
REFUSALS = [Refusal("1.1", "1.0", text, feature) for feature, text in _OBSTACLES.items()]

_FAULTS = {
    "the unequal shapes": tiled_by(_MEASURED + " = ASSERT_EQUAL_SHAPE a b | AssertEqualShape"),
    "axis 2 of an input of rank 2": tiled_by(_MEASURED.replace("axis=0", "axis=2")),
    "shapes of lengths 2 and 1": tiled_by(
        "const c SHAPE[1] 1\nm SHAPE[2] = ADD_SHAPE a c | AddShape"
    ),
    "input_unsigned on FP32": unsigned("FP32", "INT8"),
    "FP8E4M3 operands with a FP16 output": product(
        "MATMUL_T", f"{E4}[1,3,4]", f"{E4}[1,5,4]", "FP16[1,3,5]"
    ),
    "block-scaled operands with a FP32 output": product(
        "MATMUL", "FP32[1,3,4]", f"{FP4}[1,4,32]", "FP32[1,3,32]"
    ),
    "is not a single 0": convolution(E4, "FP16", "FP32", "FP32").replace("FP16[1] 0", "FP16[1] 1"),
    "a row_count of 0": gather(
        "FP32", "input i INT32[2,3]\nconst n INT32[1] 0", "ROW_GATHER x i n"
    ),
    "no whole blocks": f"const c {FP4}[2,16] 1\ny FP32[2,16] = CAST c | Cast\noutput y",
    "acc_type INT64": convolution("FP32", "FP32", "FP32", "INT64"),
}
LOST_FAULTS = [Refusal("1.1", "1.0", text, feature) for feature, text in _FAULTS.items()]
_LEGAL_IN_1_1 = {
    "CAST from FP32 to BOOL": cast("FP32", "BOOL"),
    "GATHER on BOOL": gather("BOOL", "input i INT32[2,3]"),
    "RESIZE on FP8E5M2": resize(E5, "NEAREST"),
    "FP16 and BF16 operands": convolution("FP16", "BF16", "FP32", "FP32"),
    "operands of": product("MATMUL", "FP32[2,3,4]", "FP32[1,4,5]", "FP32[2,3,5]"),
}
LOST_FAULTS += [Refusal("1.0", "1.1", text, feature) for feature, text in _LEGAL_IN_1_1.items()]

HIDDEN_BY_A_NEW_TYPE = {
    "a CAST from INT64 to INT8": "const c INT64[2] 1\ny INT8[2] = CAST c | Cast\noutput y",
    "a RESHAPE from INT64 to INT32": "const c INT64[2] 1\nconst s SHAPE[1] 2\n"
    "y INT32[2] = RESHAPE c s | Reshape\noutput y",
    "an INT64 row count": row_gather("FP32").replace("n INT32", "n INT64"),
    "a CAST of blocks to INT8": _scaled_constant("y INT8[32,64] = CAST c | Cast"),
    "a TRANSPOSE of blocks": _scaled_constant(
        f"t {FP4}[64,32] = TRANSPOSE c | Transpose perms=[1,0]\ny FP32[64,32] = CAST t | Cast"
    ),
    "a SLICE within blocks": _scaled_constant(
        "const a SHAPE[2] 0 1\nconst n SHAPE[2] 32 32\n"
        f"t {FP4}[32,32] = SLICE c a n | Slice\ny FP32[32,32] = CAST t | Cast"
    ),
    "a copy to other blocks": _scaled_constant(
        f"t {MX8}[32,64] = IDENTITY c | Identity\ny FP32[32,64] = CAST t | Cast"
    ),
    "an ABS of blocks": _scaled_constant("y FP32[32,64] = ABS c | Abs"),
}
"""Invalid graphs that would be valid with INT32 for INT64, or FP32 for the block-scaled type."""
