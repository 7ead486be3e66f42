"""Operators that move elements about, and those that give shapes."""

from tests.ops.expected.cases import case

_ROWS = "[2,3,2] 1..12"


def _concat(b, *values, axis):
    return b.concat(values, axis)


def _concat_shape(b, *shapes):
    return b.concat_shape(shapes)


def _scatter(indices, result):
    return case("SCATTER", f"INT8{_ROWS}; INT32[2,2] {indices}; INT8[2,2,2] 21..28 -> {result}")


# fmt: off
CASES = [
    case("CONCAT", "INT8[2,1] 1 2; INT8[2,2] 3..6; INT8[2,1] 7 8 -> INT8[2,4] 1 3 4 7 2 5 6 8",
         call=_concat, axis=1),
    case("CONCAT", "FP32[1,2] 1 nan; FP32[2,2] 3..6 -> FP32[3,2] 1 nan 3..6", call=_concat, axis=0),
    case("PAD", "INT8[2,1] 1 2 -> INT8[3,6] -7*8 1 -7*5 2 -7*3", padding=[1, 0, 2, 3],
         pad_const=-7),
    case("PAD", "FP32 1 2 -> FP32 -1.5 1 2 -1.5 -1.5", padding=[1, 2], pad_const=-1.5),
    case("PAD", "BF16 1 -> BF16 1 2.5", padding=[0, 1], pad_const=2.5),
    case("PAD", "BOOL 0 -> BOOL 1 1 0", padding=[2, 0], pad_const=True),
    case("RESHAPE", "INT16[2,3] 1..6 -> INT16[3,1,2] 1..6", shape=[3, 1, 2]),
    case("RESHAPE", "FP32[1,1] 5 -> FP32[] 5", shape=[]),
    case("REVERSE", f"INT8{_ROWS} -> INT8[2,3,2] 5 6 3 4 1 2 11 12 9 10 7 8", axis=1),
    case("REVERSE", "FP16[2,3] 1..6 -> FP16[2,3] 4 5 6 1 2 3", axis=0),
    case("SLICE", "INT32[3,5] 1..15 -> INT32[2,3] 8 9 10 13 14 15", start=[1, 2], size=[2, 3]),
    case("SLICE", "FP32[3,5] 1..15 -> FP32[1,2] 2 3", start=[0, 1], size=[1, 2]),
    case("TILE", "INT8[2,2] 1..4 -> INT8[4,6] " + "1 2 1 2 1 2 3 4 3 4 3 4 " * 2, multiples=[2, 3]),
    # A permutation that is not its own inverse, on equal sizes too.
    case("TRANSPOSE", f"INT8{_ROWS} -> INT8[3,2,2] 1 7 2 8 3 9 4 10 5 11 6 12", perms=[1, 2, 0]),
    case("TRANSPOSE", "FP32[2,2,2] 1..8 -> FP32[2,2,2] 1 3 5 7 2 4 6 8", perms=[2, 0, 1]),

    case("GATHER", f"INT8{_ROWS}; INT32[2,4] 2 0 0 1 1 1 2 0"
         " -> INT8[2,4,2] 5 6 1 2 1 2 3 4 9 10 9 10 11 12 7 8"),
    case("GATHER", f"FP32{_ROWS}; INT32[2,1] 0 3 -> unpredictable"),
    case("GATHER", f"FP32{_ROWS}; INT32[2,1] -1 0 -> unpredictable"),
    _scatter("2 0 1 2", "INT8[2,3,2] 23 24 3 4 21 22 7 8 25 26 27 28"),
    _scatter("2 0 1 3", "unpredictable"),
    _scatter("2 -1 1 2", "unpredictable"),
    _scatter("2 0 1 1", "unpredictable"),
    case("SCATTER", "FP32[1,2,1] 1 2; INT32[1,2] 1 0; FP32[1,2,1] 4 5 -> FP32[1,2,1] 5 4"),
    case("SCATTER", "FP32[1,3,1] 1..3; INT32[1,3] 1 0 1; FP32[1,3,1] 4..6 -> unpredictable"),

    case("IDENTITY", "FP16[2,2] 1.5 -0.0 nan -inf -> FP16[2,2] 1.5 -0.0 nan -inf"),
    case("IDENTITY", "INT48 MIN MAX -> INT48 MIN MAX", version="1.0"),
    case("DIM", "INT8[2,5,3] 0*30 -> SHAPE 5", axis=1, version="0.90"),
    case("DIM", "FP32[2,5,3] 0*30 -> SHAPE 2", axis=0, version="0.90"),
    case("CONCAT_SHAPE", "SHAPE 7 2; SHAPE 5; SHAPE 3 4 -> SHAPE 7 2 5 3 4", call=_concat_shape),
    case("CONST_SHAPE", "INT8 1..6; SHAPE 3 2 -> INT8[3,2] 1..6",
         call=lambda b, x, s: b.reshape(x, s)),
]
