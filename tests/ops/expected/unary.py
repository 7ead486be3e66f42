"""Elementwise operators with one operand."""

from tests.ops.expected.cases import case

_ULP = 1.2e-7  # of FP32
_ROUNDED = "FP32 -1.5 -0.25 0.25 1.5 2.75 3 inf nan"
_SQUARES = [index * index // 8 - 9000 for index in range(513)]


def _step(before, after):
    return [before] + [after] * 512


# fmt: off
CASES = [
    case("ABS", "INT32 -3 0 4 -2147483647 -> INT32 3 0 4 MAX"),
    case("ABS", "INT32 1 MIN -> unpredictable"),
    case("ABS", "FP32 -1.5 -0.0 2 -inf nan -> FP32 1.5 0.0 2 inf nan"),
    case("ABS", "BF16 -1.5 2 -> BF16 1.5 2"),
    case("NEGATE", "INT8 5 -20 MAX -> INT8 -9 16 MIN", input_zp=3, output_zp=-7),
    case("NEGATE", "INT8 MIN -124 -123 -> INT8 MAX MAX 126", input_zp=1, output_zp=2),
    case("NEGATE", "INT16 MIN 9 -> INT16 MAX -9"),
    case("NEGATE", "INT32 MAX -2147483647 -> INT32 -2147483647 MAX"),
    case("NEGATE", "INT32 MIN -> unpredictable"),
    case("NEGATE", "FP32 1.5 -inf nan -0.0 -> FP32 -1.5 inf nan 0.0"),
    case("BITWISE_NOT", "INT8 0 5 MIN -> INT8 -1 -6 MAX"),
    case("BITWISE_NOT", "INT32 MAX -70000 -> INT32 MIN 69999"),
    case("LOGICAL_NOT", "BOOL 0 1 1 -> BOOL 1 0 0"),
    case("CLZ", "INT32 0 1 2 3 65535 65536 1073741823 MAX MIN -1"
         " -> INT32 32 31 30 30 16 15 2 1 0 0"),

    case("CEIL", f"{_ROUNDED} -> FP32 -1 -0.0 1 2 3 3 inf nan"),
    case("CEIL", "FP16 1023.5 -2.5 -> FP16 1024 -2"),
    case("FLOOR", f"{_ROUNDED} -> FP32 -2 -1 0 1 2 3 inf nan"),
    case("FLOOR", "BF16 127.5 -2.5 -> BF16 127 -3"),
    case("RECIPROCAL", "FP32 4 -0.5 0.0 -0.0 -inf nan -> FP32 0.25 -2 inf -inf -0.0 nan"),
    case("RSQRT", "FP32 16 0.25 0.0 -0.0 inf -1 -> FP32 0.25 2 inf -inf 0 nan"),
    case("RSQRT", "FP32 2 -> FP32 0.707106781", within=_ULP),
    case("EXP", "FP32 1 -2.5 20 -> FP32 2.718281828 0.0820849986 485165195.4", within=_ULP),
    case("EXP", "FP16 0 1 12 -inf nan -> FP16 1 2.71875 inf 0 nan"),
    case("LOG", "FP32 2 0.1 1000 -> FP32 0.693147181 -2.302585078 6.907755279", within=_ULP),
    case("LOG", "FP16 1 0 -1 inf -> FP16 0 -inf nan inf"),
    case("SIN", "FP32 0.5 -2 100 -> FP32 0.479425539 -0.909297427 -0.506365641", within=_ULP),
    case("SIN", "FP32 0.0 -0.0 inf -> FP32 0.0 -0.0 nan"),
    case("COS", "FP32 0.5 -2 100 -> FP32 0.877582562 -0.416146837 0.862318872", within=_ULP),
    case("COS", "FP32 0 inf -> FP32 1 nan"),
    case("TANH", "FP32 0.5 -2 5 -> FP32 0.462117157 -0.964027580 0.999909204", within=_ULP),
    case("TANH", "FP32 0.0 -0.0 inf -inf nan -> FP32 0.0 -0.0 1 -1 nan"),
    case("TANH", "BF16 0.5 -> BF16 0.462890625"),
    case("SIGMOID", "FP32 1 -2 -20 -> FP32 0.731058579 0.119202922 2.06115362e-9", within=_ULP),
    case("SIGMOID", "FP32 0 inf -inf nan -> FP32 0.5 1 0 nan"),
    case("ERF", "FP32 0.1 -1 2.5 3.5 -> FP32 0.112462918 -0.842700793 0.999593048 0.999999257",
         within=_ULP),
    case("ERF", "FP32 0.0 -0.0 inf -inf nan -> FP32 0.0 -0.0 1 -1 nan"),

    case("CLAMP", "INT8 MIN -4 -3 0 7 8 -> INT8 -3 -3 -3 0 7 7", min_val=-3, max_val=7),
    case("CLAMP", "INT16 MIN 5 MAX -> INT16 -300 5 1000", min_val=-300, max_val=1000),
    case("CLAMP", "FP32 -inf 0.25 9 nan -> FP32 -1.5 0.25 2.5 nan", min_val=-1.5, max_val=2.5),
    case("CLAMP", "FP16 -2 0.25 9 nan -> FP16 -1.5 0.25 2.5 -1.5", min_val=-1.5, max_val=2.5,
         nan_mode="IGNORE"),
    case("CLAMP", "BF16 -2 inf -> BF16 0.5 inf", min_val=0.5),

    case("TABLE", "INT8 MIN -1 0 1 MAX -> INT8 MAX 0 -1 -2 MIN", table=list(range(127, -129, -1))),
    # 128 * entry + step * (x & 127), from entries 0, 255, 256, 258 and 511
    case("TABLE", "INT16 MIN -1 0 300 MAX -> INT32 -1152000 -103488 -103424 -84180 3042176",
         table=_SQUARES),
    case("TABLE", "INT16 -32767 -> INT32 32639", table=_step(-1, 32766)),
    case("TABLE", "INT16 -32767 -> INT32 -32768", table=_step(0, -32768)),
    case("TABLE", "INT16 -32767 -> unpredictable", table=_step(-1, 32767)),
    case("TABLE", "INT16 -32767 -> unpredictable", table=_step(1, -32768)),
    case("TABLE", "INT16 0 -> INT32 4194176", table=_step(-1, 32767)),  # the steep step is unused
]
