"""What the draft of 1.1 adds, but for block scaling."""

from functools import partial

from tests.ops.expected import cases

case = partial(cases.case, version="1.1")
_BIG = 2**62
_ROWS = "[2,3,2] 1..12"
_IMAGE = "[1,3,3,1] 1..9"


def _asserted(b, first, second, x, **flags):
    b.assert_equal_shape(first, second, **flags)
    return b.reshape(x, first)


def _window(pool):
    return lambda b, x, kernel, stride, pad, **more: getattr(b, pool)(
        x, kernel, stride=stride, pad=pad, **more
    )


_AVERAGE, _LARGEST = _window("avg_pool2d_adaptive"), _window("max_pool2d_adaptive")

# fmt: off
CASES = [
    # INT64, with numbers that FP64 cannot hold
    case("ADD", f"INT64 {_BIG} MIN; INT64 {_BIG - 1} MAX -> INT64 MAX -1"),
    case("ADD", f"INT64 {_BIG}; INT64 {_BIG} -> unpredictable"),
    case("ADD", "INT64[2,1] 0 MIN; INT64[1,3] 1 -1 0 -> unpredictable"),  # one sum of six
    case("ADD", f"INT64 {2**64 // 3}; INT64 {2**64 // 3} -> unpredictable"),  # every bit flips
    case("SUB", "INT64 -1 -1; INT64 MAX MIN -> INT64 MIN MAX"),
    case("SUB", "INT64 0; INT64 MIN -> unpredictable"),
    case("SUB", "INT64[1,3] 0 MAX 1; INT64[2,1] 0 -1 -> unpredictable"),
    case("SUB", "INT64 0 MIN; INT64 1 -> unpredictable"),
    case("MUL", f"INT64 {_BIG} {2**31 + 1}; INT64 2 {2**31 - 1} -> INT64 MIN {_BIG - 1}"),
    case("INTDIV", f"INT64 MAX -7; INT64 2 2 -> INT64 {_BIG - 1} -3"),
    # Towards zero with every pair of signs: with a rest, without one, and below 1
    case("INTDIV", "INT64[1,7] 7 -7 6 -6 1 -1 0; INT64[2,1] 2 -2"
         " -> INT64[2,7] 3 -3 3 -3 0 0 0 -3 3 -3 3 0 0 0"),
    case("INTDIV", "INT64 MIN; INT64 -1 -> unpredictable"),
    case("INTDIV", "INT64 MIN MIN 5; INT64 1 MIN -1 -> INT64 MIN 1 -5"),
    case("INTDIV", "INT64 1 1; INT64 1 0 -> unpredictable"),
    case("ABS", f"INT64 {-_BIG - 1} -> INT64 {_BIG + 1}"),
    case("ABS", "INT64 MIN -> unpredictable"),
    case("NEGATE", f"INT64 MAX -> INT64 {1 - 2**63}"),
    case("NEGATE", "INT64 MIN -> unpredictable"),
    case("CLZ", f"INT64 0 1 -1 {_BIG - 1} {_BIG} -> INT64 64 63 0 2 1"),
    case("LOGICAL_LEFT_SHIFT", "INT64 3; INT64 63 -> INT64 MIN"),
    case("LOGICAL_LEFT_SHIFT", "INT64 3; INT64 64 -> unpredictable"),
    case("LOGICAL_RIGHT_SHIFT", "INT64 -1 -1; INT64 1 63 -> INT64 MAX 1"),
    case("ARITHMETIC_RIGHT_SHIFT", f"INT64 MAX MIN; INT64 1 63 -> INT64 {_BIG} -1", round=True),
    case("ARITHMETIC_RIGHT_SHIFT", "INT64 -3 -3 5 MAX; INT64 0 1 2 63 -> INT64 -3 -1 1 1",
         round=True),
    case("MAXIMUM", f"INT64 {_BIG} MIN; INT64 {_BIG + 1} -1 -> INT64 {_BIG + 1} -1"),
    case("EQUAL", f"INT64 {_BIG + 1} {_BIG}; INT64 {_BIG} -> BOOL 0 1"),
    case("GREATER", f"INT64 {_BIG + 1} {_BIG}; INT64 {_BIG} -> BOOL 1 0"),
    case("REDUCE_SUM", f"INT64 {_BIG} 1 -3 -> INT64 {_BIG - 2}", axis=0),
    case("REDUCE_SUM", "INT64 MAX 1 -1 -> unpredictable", axis=0),
    case("REDUCE_SUM", "INT64[2,3] MAX -1 1 MAX MIN -3 -> INT64[2,1] MAX -4", axis=1),
    case("REDUCE_SUM", "INT64 -1 MAX 5 -> unpredictable", axis=0),
    case("REDUCE_SUM", "INT64[2,4] 0*4 1 1 1 MAX -> unpredictable", axis=1),
    case("REDUCE_SUM", "INT64[2,2] 0 MIN 0 -1 -> unpredictable", axis=0),
    case("REDUCE_SUM", "INT64[2,2] MAX 1 MIN 2 -> INT64[1,2] -1 3", axis=0),
    case("ARGMIN", f"INT64 0 {1 - 2**63} MIN MIN -> INT64[] 2", axis=0),
    case("ARGMAX", f"INT64 {_BIG} {_BIG + 1} 0 -> INT64[] 1", axis=0),
    case("PAD", "INT64 1 -> INT64 MAX 1", padding=[1, 0], pad_const=2**63 - 1),

    case("CAST", f"INT64 {2**32 + 5} {2**31} -> INT32 5 MIN", out_type="INT32"),
    case("CAST", f"INT64 0 {2**32} -> BOOL 0 1", out_type="BOOL"),
    case("CAST", "INT32 MIN -> INT64 -2147483648", out_type="INT64"),
    case("CAST", "FP32 0 -0.0 0.25 nan -> BOOL 0 0 1 1", out_type="BOOL"),
    case("CAST", "BOOL 0 1 -> FP32 0 1", out_type="FP32"),
    case("CAST", "INT8 -1 MIN 5 -> INT16 255 128 5", out_type="INT16", input_unsigned=True),
    case("CAST", "INT32 -1 -> INT64 4294967295", out_type="INT64", input_unsigned=True),
    case("CAST", "INT32 -1 -> FP32 4294967296", out_type="FP32", input_unsigned=True),
    case("CAST", "INT16 -1 -> FP16 inf", out_type="FP16", input_unsigned=True),
    case("CAST", "INT16 -2 -> INT8 -2", out_type="INT8", input_unsigned=True),
    case("CAST", "INT32 3 257 259 -> BF16 3 256 260", out_type="BF16", input_unsigned=True),
    # 2^31 + 2^23 is a tie in BF16, and FP32 loses the 1 that breaks it.
    case("CAST", f"INT32 {-2**31 + 2**23 + 1} -> BF16 {2**31 + 2**24}", out_type="BF16",
         input_unsigned=True),

    case("DIM", "INT64[2,5,3] 0*30 -> SHAPE 3", axis=2),
    case("DIV_FLOOR_SHAPE", "SHAPE 7 8 0; SHAPE 2 2 5 -> SHAPE 3 4 0"),
    case("DIV_CEIL_SHAPE", "SHAPE 7 8 0; SHAPE 2 2 5 -> SHAPE 4 4 0"),
    case("MOD_SHAPE", "SHAPE 7 8 3; SHAPE 2 2 5 -> SHAPE 1 0 3"),
    case("MAX_SHAPE", "SHAPE 7 -1; SHAPE 2 3 -> SHAPE 7 3"),
    case("MIN_SHAPE", "SHAPE 7 -1; SHAPE 2 3 -> SHAPE 2 -1"),
    case("EXP2_SHAPE", "SHAPE 0 3 30 -> SHAPE 1 8 1073741824"),
    case("LOG2_CEIL_SHAPE", f"SHAPE 1 7 8 9 {2**60 + 1} -> SHAPE 0 3 3 4 61"),
    case("LOG2_FLOOR_SHAPE", f"SHAPE 1 7 8 9 {2**60 - 1} -> SHAPE 0 2 3 3 59"),
    case("SLICE_SHAPE", "SHAPE 7 2 5 3 -> SHAPE 2 5", start=1, size=2),
    case("ASSERT_EQUAL_SHAPE", "SHAPE 2 1; SHAPE 2 1; INT8 1 2 -> INT8[2,1] 1 2", call=_asserted),
    case("ASSERT_EQUAL_SHAPE", "SHAPE 2 1; SHAPE 1 9; INT8 1 2 -> INT8[2,1] 1 2", call=_asserted,
         allow_broadcast=True),

    # Padding does not count, so the corner window has one element and the edges have two.
    case("AVG_POOL2D_ADAPTIVE", f"FP32{_IMAGE}; SHAPE 2 2; SHAPE 2 2; SHAPE 1 0 1 0"
         " -> FP32[1,2,2,1] 1 2.5 5.5 7", call=_AVERAGE),
    case("AVG_POOL2D_ADAPTIVE", f"INT8{_IMAGE}; SHAPE 3 1; SHAPE 1 2; SHAPE 0*4"
         " -> INT8[1,1,2,1] 13 15", call=_AVERAGE, input_zp=1, output_zp=10),
    case("MAX_POOL2D_ADAPTIVE", f"INT8{_IMAGE}; SHAPE 2 1; SHAPE 1 2; SHAPE 0*4"
         " -> INT8[1,2,2,1] 4 6 7 9", call=_LARGEST),
    case("MAX_POOL2D_ADAPTIVE", "FP16[1,1,2,1] nan -3; SHAPE 1 2; SHAPE 1 1; SHAPE 0 0 0 1"
         " -> FP16[1,1,2,1] nan -3", call=_LARGEST),
    case("MAX_POOL2D_ADAPTIVE", "FP16[1,1,2,1] nan -3; SHAPE 1 2; SHAPE 1 1; SHAPE 0 0 0 1"
         " -> FP16[1,1,2,1] -3 -3", call=_LARGEST, nan_mode="IGNORE"),

    case("MATMUL", "FP32[1,2] 1 2; FP32[2,2] 3..6 -> FP32[1,2] 13 16"),
    case("MATMUL", "INT8[2,1,1,1] 2 3; INT8[3,1,1] 1 10 -1 -> INT32[2,3,1,1] 2 20 -2 3 30 -3"),
    case("MATMUL", "INT8[3,1,1] 1..3; INT8[1,2] 1 10 -> INT32[3,1,2] 1 10 2 20 3 30"),
    case("MATMUL", "INT8[1,1] 2; INT8[1,1,1,2] 1 10 -> INT32[1,1,1,2] 2 20"),
    case("MATMUL", "FP8E4M3[1,1,2] 448 1; FP8E5M2[1,2,1] 57344 2 -> FP32[1,1,1] 25690114",
         out_type="FP32"),
    case("MATMUL_T", "FP32[1,2] 1 2; FP32[2,2] 3..6 -> FP32[1,2] 11 17"),
    case("MATMUL_T", "INT8[2,1,2] 1..4; INT8[1,3,2] 1..6 -> INT32[2,1,3] 0 2 4 -2 8 18",
         a_zp=1, b_zp=2),
    case("MATMUL_T", "INT16[1,2] MIN MIN; INT16[1,2] MIN MIN -> INT48[1,1] 2147483648"),
    case("MATMUL_T", "FP16[1,2] 60000 1; BF16[1,2] 2 0.5 -> FP32[1,1] 120000.5", out_type="FP32"),
    case("CONV2D", "FP8E4M3[1,1,1,2] 448 1; FP16[1,1,1,2] 1000 0.5; FP32 1"
         " -> FP32[1,1,1,1] 448001.5", out_type="FP32"),
    case("DEPTHWISE_CONV2D", "FP8E4M3[1,1,1,1] 448; FP8E4M3[1,1,1,1] 448; FP32 1"
         " -> FP32[1,1,1,1] 200705", out_type="FP32"),
    case("RESIZE", "FP8E4M3[1,1,2,1] 1 1.125 -> FP8E4M3[1,1,3,1] 1 1 1.125", scale=[1, 1, 2, 1],
         mode="BILINEAR"),  # the tie goes to the even one
    # The weights are FP32: 4/9 and 8/9, though FP8E5M2 has no 9.
    case("RESIZE", "FP8E5M2[1,1,2,1] 0 1 -> FP8E5M2[1,1,3,1] 0 0.4375 0.875", scale=[1, 1, 9, 4],
         border=[0, -1], mode="BILINEAR"),
    # So is the sum, which makes a sixth of the way the tie 1.0625.
    case("RESIZE", "FP8E4M3[1,1,2,1] 1 1.375 -> FP8E4M3[1,1,2,1] 1 1", scale=[1, 1, 6, 1],
         border=[0, -5], mode="BILINEAR"),

    case("GATHER", "BOOL[1,3,1] 0 0 1; INT64[1,2] 2 0 -> BOOL[1,2,1] 1 0"),
    case("GATHER", f"INT8{_ROWS}; INT64[2,1] 0 {2**32} -> unpredictable"),
    case("SCATTER", "INT64[1,2,1] 1 2; INT64[1,1] 1; INT64[1,1,1] MAX -> INT64[1,2,1] 1 MAX"),
    case("ROW_GATHER", f"INT8{_ROWS}; INT32[2,2] 1 0 0 0 -> INT8[2,4,2] 3..6 1..4 7..10 7..10",
         row_count=2),
    case("ROW_GATHER", f"INT8{_ROWS}; INT32[2,1] 0 2 -> unpredictable", row_count=2),
    case("ROW_GATHER", f"INT8{_ROWS}; INT32[2,1] 0 -1 -> unpredictable", row_count=2),
]
