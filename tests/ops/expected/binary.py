"""Elementwise operators with several operands."""

from tests.ops.expected.cases import case

_COMPARED = "FP32 1 2 3 nan 1 0.0 inf; FP32 2 2 2 1 nan -0.0 inf"
_ORDERED = "FP32 1 5 nan 2 nan -inf; FP32 3 4 7 nan nan -9"
_TRUTHS = "BOOL[2,1] 0 1; BOOL[1,2] 0 1"
_POWERS = "FP32[2,1] 0 2; FP32[1,2]"


def _shifted_by_input(b, x, y, shift):
    return b.mul(x, y, shift=shift)


# fmt: off
CASES = [
    case("ADD", "INT32[2,1] 5 -70; INT32[1,3] 1 2 4 -> INT32[2,3] 6 7 9 -69 -68 -66"),
    case("ADD", "INT32 2147483646 -2147483647; INT32 1 -1 -> INT32 MAX MIN"),
    case("ADD", "INT32 0 MAX; INT32 1 -> unpredictable"),
    case("ADD", "INT32 0 MIN; INT32 -1 -> unpredictable"),
    case("ADD", "INT32[1,2,1] 10 20; INT32[1,1,2] 1 2 -> INT32[1,2,2] 11 12 21 22"),
    case("ADD", "INT32 0*70000 MAX; INT32 1 -> unpredictable"),
    case("ADD", "INT32[] 3; INT32[] 4 -> INT32[] 7"),
    case("ADD", "FP32 1.5 inf -0.0; FP32 0.25 -inf -0.0 -> FP32 1.75 nan -0.0"),
    case("ADD", "FP16 2048 2048 65504; FP16 1 3 16 -> FP16 2048 2052 inf"),
    case("ADD", "BF16 256 256; BF16 1 3 -> BF16 256 260"),
    case("SUB", "INT32[2,1] 5 -7; INT32[1,3] 1 2 4 -> INT32[2,3] 4 3 1 -8 -9 -11"),
    case("SUB", "INT32 -1 -1; INT32 MIN MAX -> INT32 MAX MIN"),
    case("SUB", "INT32 0; INT32 MIN -> unpredictable"),
    case("SUB", "INT32 -2; INT32 MAX -> unpredictable"),
    case("SUB", "FP32 1.5 inf 2; FP32 0.25 inf 2 -> FP32 1.25 nan 0"),

    case("MUL", "INT8[2,1] -128 3; INT8[1,2] -128 127 -> INT32[2,2] 16384 -16256 -384 381"),
    case("MUL", "INT16 MIN 300; INT16 MIN -7 -> INT32 1073741824 -2100"),
    case("MUL", "INT32 MAX 65536 -6; INT32 2 65537 7 -> INT32 -2 65536 -42"),  # the low 32 bits
    case("MUL", "INT32 3 -3 2; INT32 1 1 5 -> INT32 2 -1 5", shift=1),  # a tie goes up
    case("MUL", "INT32 1 1 -1 -1; INT32 11 12 12 13 -> INT32 1 2 -1 -2", shift=3),
    case("MUL", "INT32 MIN MIN; INT32 -2147483647 MAX -> INT32 1 -1", shift=62),
    case("MUL", "INT32 MIN MAX; INT32 MAX -> INT32 0 0", shift=63),
    case("MUL", "INT32 MAX MIN; INT32 2 -> INT32 MAX MIN", shift=1),
    case("MUL", "INT32 MIN; INT32 -2 -> unpredictable", shift=1),
    case("MUL", "INT32 5; INT32 7; INT8 2 -> INT32 9", call=_shifted_by_input),
    case("MUL", "INT32 1; INT32 1; INT8 64 -> unpredictable", call=_shifted_by_input),
    case("MUL", "INT32 1; INT32 1; INT8 -1 -> unpredictable", call=_shifted_by_input),
    case("MUL", "INT16 1; INT16 1; INT8 1 -> unpredictable", call=_shifted_by_input),
    case("MUL", "FP32 1.5 0 -2; FP32 -3 inf 0 -> FP32 -4.5 nan -0.0"),
    case("MUL", "FP16 300 0.5; FP16 300 3 -> FP16 inf 1.5"),
    case("INTDIV", "INT32[3,1] 7 -7 0; INT32[1,3] 2 -2 8 -> INT32[3,3] 3 -3 0 -3 3 0 0 0 0"),
    case("INTDIV", "INT32 MIN -2147483647 MAX; INT32 1 -1 MIN -> INT32 MIN MAX 0"),
    case("INTDIV", "INT32 MIN; INT32 -1 -> unpredictable"),
    case("INTDIV", "INT32 1 1; INT32 1 0 -> unpredictable"),

    case("POW", "FP32[2,1] 4 16; FP32[1,4] 3 0.5 -1 0 -> FP32[2,4] 64 2 0.25 1 4096 4 0.0625 1"),
    case("POW", "FP16 3 300; FP16 2 -> FP16 9 inf", version="1.0"),
    case("POW", "FP32 0 2; FP32 0.5 -1 -> FP32 0 0.5"),
    case("POW", f"{_POWERS} 1 3 -> FP32[2,2] 0 0 2 8"),
    case("POW", f"{_POWERS} 1 0 -> unpredictable", version="1.0"),
    case("POW", f"{_POWERS} -1 1 -> unpredictable", version="1.0"),
    case("POW", "FP32 1 -0.001; FP32 2 -> unpredictable", version="1.0"),
    case("POW", "FP32 inf; FP32 2 -> unpredictable", version="1.0"),
    case("POW", "FP32 nan; FP32 2 -> unpredictable", version="1.0"),
    case("POW", "FP32 2; FP32 -inf -> unpredictable", version="1.0"),
    case("POW", "FP32 2; FP32 nan -> unpredictable", version="1.0"),

    case("MAXIMUM", "INT32[2,1] 3 MIN; INT32[1,2] -5 4 -> INT32[2,2] 3 4 -5 4"),
    case("MAXIMUM", f"{_ORDERED} -> FP32 3 5 nan nan nan -9"),
    case("MAXIMUM", f"{_ORDERED} -> FP32 3 5 7 2 nan -9", nan_mode="IGNORE"),
    case("MAXIMUM", "FP16 0.0 -0.0; FP16 -0.0 0.0 -> FP16 0.0 -0.0"),  # a if a >= b
    case("MINIMUM", "INT32[2,1] 3 MAX; INT32[1,2] -5 4 -> INT32[2,2] -5 3 -5 4"),
    case("MINIMUM", f"{_ORDERED} -> FP32 1 4 nan nan nan -inf"),
    case("MINIMUM", f"{_ORDERED} -> FP32 1 4 7 2 nan -inf", nan_mode="IGNORE"),
    case("MINIMUM", "FP16 0.0 -0.0; FP16 -0.0 0.0 -> FP16 -0.0 0.0"),  # a if a < b

    case("ARITHMETIC_RIGHT_SHIFT", "INT8[2,1] 7 -7; INT8[1,3] 0 1 7 -> INT8[2,3] 7 3 0 -7 -4 -1"),
    case("ARITHMETIC_RIGHT_SHIFT", "INT8 5 6 -6 -7 MAX 5; INT8 2 2 2 2 1 0 -> INT8 1 2 -1 -2 64 5",
         round=True),
    case("ARITHMETIC_RIGHT_SHIFT", "INT16 MIN MAX; INT16 15 -> INT16 -1 0"),
    case("ARITHMETIC_RIGHT_SHIFT", "INT32 MIN MAX MAX; INT32 31 31 0 -> INT32 -1 1 MAX",
         round=True),
    case("LOGICAL_LEFT_SHIFT", "INT8[2,1] 3 -2; INT8[1,3] 0 2 7 -> INT8[2,3] 3 12 MIN -2 -8 0"),
    case("LOGICAL_LEFT_SHIFT", "INT16 3 5; INT16 15 8 -> INT16 MIN 1280"),
    case("LOGICAL_LEFT_SHIFT", "INT32 3 5; INT32 31 16 -> INT32 MIN 327680"),
    case("LOGICAL_RIGHT_SHIFT", "INT8[2,1] 13 -2; INT8[1,3] 0 2 7 -> INT8[2,3] 13 3 0 -2 63 1"),
    case("LOGICAL_RIGHT_SHIFT", "INT16 -1 -1; INT16 15 1 -> INT16 1 MAX"),
    case("LOGICAL_RIGHT_SHIFT", "INT32 -1 -1; INT32 31 1 -> INT32 1 MAX"),
    *(
        case(op, f"INT{bits} 1 1; INT{bits} 0 {amount} -> unpredictable", version="1.0")
        for op in ("ARITHMETIC_RIGHT_SHIFT", "LOGICAL_LEFT_SHIFT", "LOGICAL_RIGHT_SHIFT")
        for bits, amount in ((8, 8), (16, 16), (32, 32), (8, -1))
    ),

    case("BITWISE_AND", "INT8[2,1] 12 -1; INT8[1,2] 10 MIN -> INT8[2,2] 8 0 10 MIN"),
    case("BITWISE_OR", "INT16[2,1] 12 MIN; INT16[1,2] 10 1 -> INT16[2,2] 14 13 -32758 -32767"),
    case("BITWISE_XOR", "INT32[2,1] 12 -1; INT32[1,2] 10 MIN -> INT32[2,2] 6 -2147483636 -11 MAX"),
    case("LOGICAL_AND", f"{_TRUTHS} -> BOOL[2,2] 0 0 0 1"),
    case("LOGICAL_OR", f"{_TRUTHS} -> BOOL[2,2] 0 1 1 1"),
    case("LOGICAL_XOR", f"{_TRUTHS} -> BOOL[2,2] 0 1 1 0"),
    case("EQUAL", f"{_COMPARED} -> BOOL 0 1 0 0 0 1 1"),
    case("EQUAL", "FP16 nan; FP16 nan -> BOOL 0"),
    case("EQUAL", "INT32 MAX 2147483646; INT32 MAX -> BOOL 1 0"),
    case("GREATER", f"{_COMPARED} -> BOOL 0 0 1 0 0 0 0"),
    case("GREATER", "INT32 MIN 2147483646 MAX; INT32 2147483646 -> BOOL 0 0 1"),
    case("GREATER_EQUAL", f"{_COMPARED} -> BOOL 0 1 1 0 0 1 1"),
    case("GREATER_EQUAL", "INT32 2147483645 2147483646 MAX; INT32 2147483646 -> BOOL 0 1 1"),
    case("SELECT", "BOOL[2,1] 1 0; INT8[1,3] 1 2 3; INT8[2,3] 4..9 -> INT8[2,3] 1 2 3 7 8 9"),
    case("SELECT", "BOOL 0 1 0; FP32 nan; FP32 1 2 -0.0 -> FP32 1 nan -0.0"),
    case("SELECT", "BOOL 1; BOOL 0; BOOL 1 1 -> BOOL 0 0"),

    case("ADD_SHAPE", "SHAPE 7 4294967296; SHAPE 2 3 -> SHAPE 9 4294967299"),
    case("SUB_SHAPE", "SHAPE 7 9; SHAPE 2 3 -> SHAPE 5 6"),
    case("MUL_SHAPE", "SHAPE 7 65536; SHAPE 2 65536 -> SHAPE 14 4294967296"),
    case("DIV_SHAPE", "SHAPE 7 -7 9; SHAPE 2 2 3 -> SHAPE 3 -3 3"),
]
