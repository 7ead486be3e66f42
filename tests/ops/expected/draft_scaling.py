"""Block scaling. A block's scale is the least power of two under which no value overflows."""

from tests.ops.expected.draft import case
from tosa_schema.spec.dtypes import SCALED

_FP4, _BYTES, _E4M3 = SCALED["FP4E2M1"], SCALED["MXINT8"], SCALED["FP8E4M3"]
_TWO_ROWS = f"{_FP4}[1,2,32] 1*32 -3*32 @ 2 8"
_TWO_BLOCKS = f"{_FP4}[64] 1 2*31 3*32 @ 4 8"


def _quantized(numbers, element, values):
    type = SCALED[element]
    return case("CAST", f"FP32 {numbers} -> {type} {values}", out_type=type)


def _there_and_back(b, x, type):
    return b.cast(b.cast(x, out_type=type), out_type="FP32")


def _in_64ths(*numbers):
    return " ".join(str(number / 64) for number in numbers)


def _without_scales(method):
    return lambda b, x, *others, **more: getattr(b, method)(x, None, *others, **more)


# fmt: off
CASES = [
    # FP4 has 0, 0.5, 1, 1.5, 2, 3, 4 and 6. A tie goes to 0, 1, 2 or 4, and 7 would overflow.
    _quantized("6.9 5 2.5 -1.25 0.25 0.3 0*26", "FP4E2M1", "6 4 2 -1 0 0.5 0*26 @ 1"),
    _quantized("7 1 0*30 48 0*31", "FP4E2M1", "4 0.5 0*30 6 0*31 @ 2 8"),
    _quantized("0*32", "FP4E2M1", f"0*32 @ {2.0**-127}"),
    _quantized("7.7 0.125 0*30 7.75 0*31", "FP6E2M3", "7.5 0.125 0*30 4 0*31 @ 1 2"),
    _quantized("29 0.0625 0*30 30 0*31", "FP6E3M2", "28 0.0625 0*30 16 0*31 @ 1 2"),
    # The tie at 464 rounds down to 448, which is even; that at 61440 would round up.
    _quantized("464 0*31 465 0*31", "FP8E4M3", "448 0*31 240 0*31 @ 1 2"),
    _quantized("61439 0*31 61440 0*31", "FP8E5M2", "57344 0*31 32768 0*31 @ 1 2"),
    _quantized("1.5 -0.25 0*30 -2 0*31", "MXINT8", "96 -16 0*30 -64 0*31 @ 1 2"),  # in 64ths
    # MXINT8 rounds to the nearest 64th, a tie to the even one. The tie at 127.5 would overflow.
    _quantized(_in_64ths(96, 0.5, 1.5, 2.5, -1.5, -2.5, 0.75, -0.75, 1.25, -1.25) + " 0*22",
               "MXINT8", "96 0 2 2 -2 -2 1 -1 1 -1 0*22 @ 1"),
    _quantized(f"{_in_64ths(127.25)} 0*31 {_in_64ths(127.5)} 0*31",
               "MXINT8", "127 0*31 64 0*31 @ 1 2"),
    # The scale stays within 2^-127 and 2^127, so values vanish or, for want of a NaN, saturate.
    _quantized(f"{2.0**-128} {2.0**-130} 0*30", "FP4E2M1", f"0.5 0*31 @ {2.0**-127}"),
    _quantized("3.4e38 -3.4e38 0*30", "MXINT8", f"127 -128 0*30 @ {2.0**127}"),
    # The largest magnitude counts, wherever it is and whatever its sign.
    _quantized("1*31 -12", "FP4E2M1", "0.5*31 -6 @ 2"),
    case("CAST", f"FP16 {2.0**-24} 0*31 -> {_E4M3} 256 0*31 @ {2.0**-32}", out_type=_E4M3),
    case("CAST", f"FP8E5M2 57344 0*31 -> {_E4M3} 448 0*31 @ 128", out_type=_E4M3),
    # A value that is not finite makes the scale of its own block NaN.
    *(case("CAST", "FP32 1*31 nan 1*32 -inf 1*31 -> FP32 nan*32 1*32 nan*32", type=type,
           call=_there_and_back) for type in SCALED.values()),
    case("CAST", f"{_FP4} 1.5*32 -0.5*32 @ {2.0**127} {2.0**-127}"
         f" -> FP32 {1.5 * 2.0**127}*32 {-(2.0**-128)}*32", out_type="FP32"),
    case("CAST", f"{_TWO_BLOCKS} -> FP32 4 8*31 24*32", out_type="FP32"),
    case("CAST", f"{_BYTES} -128 1 0*30 @ 4 -> BF16 -8 0.0625 0*30", out_type="BF16"),
    case("CAST", f"{_E4M3} 1*32 448*32 @ nan 256 -> FP16 nan*32 inf*32", out_type="FP16"),

    case("REVERSE", f"{_TWO_BLOCKS} -> {_FP4} 3*32 2*31 1 @ 8 4", axis=0),
    case("SLICE", f"{_TWO_BLOCKS} -> {_FP4} 3*32 @ 8", start=[32], size=[32]),
    case("RESHAPE", f"{_TWO_ROWS} -> {_FP4} 1*32 -3*32 @ 2 8", shape=[64]),
    case("GATHER", f"{_TWO_ROWS}; INT32[1,1] 1 -> {_FP4}[1,1,32] -3*32 @ 8"),
    case("ROW_GATHER", f"{_TWO_ROWS}; INT64[1,1] 0 -> {_TWO_ROWS}", row_count=2),
    case("SCATTER", f"{_TWO_ROWS}; INT32[1,1] 0; {_FP4}[1,1,32] 6*32 @ 4"
         f" -> {_FP4}[1,2,32] 6*32 -3*32 @ 4 8"),
    case("TILE", f"{_TWO_ROWS} -> {_FP4}[1,2,64] 1*64 -3*64 @ 2 2 8 8", multiples=[1, 1, 2]),
    case("CONCAT", f"{_TWO_BLOCKS}; {_FP4} 6*32 @ 2 -> {_FP4} 1 2*31 3*32 6*32 @ 4 8 2",
         call=lambda b, *parts: b.concat(parts, axis=0)),
    case("TRANSPOSE", f"{_FP4}[2,2,32] 1*32 2*32 3*32 4*32 @ 1 2 4 8"
         f" -> {_FP4}[2,2,32] 1*32 3*32 2*32 4*32 @ 1 4 2 8", perms=[1, 0, 2]),
    case("RESIZE", f"{_FP4}[1,1,2,32] 1*32 3*32 @ 2 8 -> {_FP4}[1,1,3,32] 1*32 3*64 @ 2 8 8",
         scale=[1, 1, 2, 1], mode="NEAREST"),
    # b is 0.5 * 4 throughout, and the rows of a are 2 and -24.
    case("MATMUL_T", f"{_TWO_ROWS}; {_BYTES}[1,32] 32*32 @ 4 -> FP32[1,2,1] 128 -1536",
         out_type="FP32"),
    case("CONV3D", f"{_FP4}[1,1,1,1,32] 3*32 @ 2; {_BYTES}[1,1,1,1,32] 32*32 @ 4; FP32 1"
         " -> FP32[1,1,1,1,1] 385", out_type="FP32"),
    case("TRANSPOSE_CONV2D", f"{_FP4}[1,1,1,32] 3*32 @ 2; {_BYTES}[1,1,2,32] 32*32 -64*32 @ 4 1;"
         "FP32 1 -> FP32[1,1,2,1] 385 -191", out_type="FP32"),
    case("MATMUL_T", f"{_TWO_ROWS}; FP16[1,32] 1 2 0*30 -> FP32[1,2,1] 6 -72", out_type="FP32"),
    case("CONV2D", f"BF16[1,1,1,64] 1*64; {_TWO_BLOCKS.replace('[', '[1,1,1,')}; FP32 0.5"
         " -> FP32[1,1,1,1] 1020.5", out_type="FP32"),

    case("CAST_TO_BLOCK_SCALED", "BF16[2,32] 7 1 0*30 48 0*31"
         " -> FP4E2M1[2,32] 4 0.5 0*30 6 0*31; FP8UE8M0[2,1] 2 8", out_type="FP4E2M1"),
    case("CAST_FROM_BLOCK_SCALED", "MXINT8 64*32 -32*32; FP8UE8M0 0.5 4 -> FP32 0.5*32 -2*32"),
    case("MATMUL_T_BLOCK_SCALED", "FP6E2M3[2,1,64] 1*64 2*64; FP8UE8M0[2,1,2] 1 2 4 8;"
         "FP6E2M3[1,1,64] 1 0*62 3; FP8UE8M0[1,1,2] 1 0.5 -> FP32[2,1,1] 4 32"),
    # Each batch has its own b here, and each row of b its own scale.
    case("MATMUL_T_BLOCK_SCALED", "MXINT8[2,1,32] 64*32 -32*32; FP8UE8M0[2,1,1] 1 2;"
         "MXINT8[2,2,32] 64*64 16*64; FP8UE8M0[2,2,1] 1 2 4 8 -> FP32[2,1,2] 32 64 -32 -64"),
    # Dilation 2 pairs pixels 0 and 2; stride 2 then pairs 2 and 4.
    case("CONV2D_BLOCK_SCALED", "FP4E2M1[1,5,1,32] 1*160; FP8UE8M0[1,5,1,1] 1 2 4 8 16;"
         "FP4E2M1[1,2,1,32] 1*32 -2*32; FP8UE8M0[1,2,1,1] 1 1; FP32 0"
         " -> FP32[1,2,1,1] -224 -896", stride=[2, 1], dilation=[2, 1]),
    # The first window covers the padding and the one pixel; the second, the pixel and padding.
    case("CONV2D_BLOCK_SCALED", "FP4E2M1[1,1,1,32] 1*32; FP8UE8M0[1,1,1,1] 2;"
         "FP4E2M1[1,1,2,32] 1*32 3*32; FP8UE8M0[1,1,2,1] 1 4; FP32 0.5"
         " -> FP32[1,1,2,1] 768.5 64.5", pad=[0, 0, 1, 1]),
    case("RESHAPE_BLOCK_SCALED", "MXINT8 1..64; FP8UE8M0 2 4 -> MXINT8[2,32] 1..64;"
         "FP8UE8M0[2,1] 2 4", shape=[2, 32]),
    case("RESHAPE_BLOCK_SCALED", "INT8 1..6 -> INT8[3,2] 1..6", shape=[3, 2],
         call=_without_scales("reshape_block_scaled")),
    case("ROW_GATHER_BLOCK_SCALED", "MXINT8[1,3,32] 1..96; FP8UE8M0[1,3,1] 1 2 4; INT32[1,1] 1"
         " -> MXINT8[1,2,32] 33..96; FP8UE8M0[1,2,1] 2 4", row_count=2),
    case("ROW_GATHER_BLOCK_SCALED", "MXINT8[1,3,32] 1..96; FP8UE8M0[1,3,1] 1 2 4; INT32[1,2] 0 2"
         " -> unpredictable", row_count=2),
    case("ROW_GATHER_BLOCK_SCALED", "BOOL[1,3,1] 0 1 0; INT64[1,1] 1 -> BOOL[1,2,1] 1 0",
         row_count=2, call=_without_scales("row_gather_block_scaled")),
]
