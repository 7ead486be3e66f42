"""The pools and RESIZE."""

from tests.ops.expected.cases import case

_IMAGE = "[1,3,4,1] 5 -90 17 -3 -41 -8 -120 64 22 -7 -55 -19"
_WINDOW = {"kernel": [2, 3], "stride": [1, 2], "pad": [1, 0, 2, 1]}
_PAIRS = {"kernel": [1, 2], "stride": [1, 2]}
_NANS = "FP32[1,1,8,1] nan 1 -2 nan nan nan -inf -inf"
_SMALL = "[1,2,3,1] 5 -90 17 -41 8 120"
_SAMPLING = {"scale": [3, 2, 4, 3], "offset": [-1, 2], "border": [2, 3]}

# fmt: off
CASES = [
    case("AVG_POOL2D", f"INT8{_IMAGE}"
         " -> INT8[1,3,3,1] -8 -36 -6 -31 -53 -24 -23 -48 -46",
         input_zp=3, output_zp=-10, **_WINDOW),
    case("AVG_POOL2D", "FP32[2,3,1,2] 1..12"
         " -> FP32[2,2,1,2] 3 4 5 6 9 10 11 12",
         kernel=[3, 1], stride=[2, 1], pad=[0, 2, 0, 0]),
    # The multiplier is a little over 1/2, so a tie goes away from zero.
    case("AVG_POOL2D", "INT8[1,1,8,1] 1 0 -1 0 1 2 -1 -2 -> INT8[1,1,4,1] 1 -1 2 -2", **_PAIRS),
    case("AVG_POOL2D", "INT16[1,2,3,3] 3 -3 2 0*15 -> INT16[1,1,1,3] 1 -1 0", kernel=[2, 3]),
    case("AVG_POOL2D", "INT16[1,1,4,1] MAX MAX MIN MIN -> INT16[1,1,2,1] MAX MIN", **_PAIRS),
    case("AVG_POOL2D", "INT8[1,1,2,1] 100 -100 -> INT8[1,1,2,1] MAX -40", kernel=1,
         input_zp=-20, output_zp=40),
    case("AVG_POOL2D", "INT8[1,1,1,1] -100 -> INT8[1,1,1,1] MIN", kernel=1, input_zp=29),
    case("AVG_POOL2D", "FP16[1,1,4,1] 60000 60000 1 2 -> FP16[1,1,2,1] 60000 1.5",
         acc_type="FP32", **_PAIRS),
    # So near a tie that the last bit of the multiplier decides.
    case("AVG_POOL2D", "INT16[1,128,256,1] MAX*16383 32766*16385 -> INT16[1,1,1,1] 32766",
         kernel=[128, 256]),
    case("AVG_POOL2D", "INT16[1,256,256,1] MIN*65536 -> INT16[1,1,1,1] MIN", kernel=256),
    case("AVG_POOL2D", "INT16[1,257,256,1] MIN*65536 -1 0*255 -> unpredictable", kernel=[257, 256]),

    case("MAX_POOL2D", f"INT8{_IMAGE}"
         " -> INT8[1,3,3,1] 5 17 17 5 17 64 22 22 64", **_WINDOW),
    case("MAX_POOL2D", "FP32[2,3,1,2] -12..-1"
         " -> FP32[2,2,1,2] -12 -11 -8 -7 -6 -5 -2 -1",
         kernel=[3, 1], stride=[2, 1], pad=[2, 0, 0, 0]),
    case("MAX_POOL2D", "INT16[1,1,4,1] 1 9 9 2 -> INT16[1,1,2,1] 1 2", kernel=1, stride=[1, 3]),
    case("MAX_POOL2D", f"{_NANS} -> FP32[1,1,4,1] nan nan nan -inf", **_PAIRS),
    case("MAX_POOL2D", f"{_NANS} -> FP32[1,1,4,1] 1 -2 nan -inf", nan_mode="IGNORE", **_PAIRS),

    case("RESIZE", f"INT8{_SMALL}"
         " -> INT8[1,4,4,1] -90 -90 17 17 -90 -90 17 17 8 8 120 120 8 8 120 120", **_SAMPLING),
    # Integer results are not divided by the numerators.
    case("RESIZE", f"INT8{_SMALL}"
         " -> INT32[1,4,4,1] -510 -759 204 204 -406 -362 616 616 -198 432 1440 1440 -198 432"
         " 1440 1440",
         mode="BILINEAR", **_SAMPLING),
    case("RESIZE", f"FP32{_SMALL}"
         " -> FP32[1,4,4,1] 5 -42.5 -63.25 17 -18 -29.5 -13.625 68.5 -41 -16.5 36 120 -41 -16.5"
         " 36 120",
         mode="BILINEAR", scale=[2, 1, 4, 3], offset=[0, -1], border=[1, 0]),
    case("RESIZE", "FP16[2,2,1,2] 1..8 -> FP16[2,3,1,2] 1 2 3 4 3 4 5 6 7 8 7 8",  # a tie goes up
         scale=[2, 1, 1, 1]),
    case("RESIZE", "INT16[1,1,6,1] 1..6 -> INT16[1,1,2,1] 2 4", scale=[1, 1, 1, 2], offset=[0, 1],
         border=[0, -2]),
    case("RESIZE", "INT16[1,1,1,2] MAX MIN -> INT48[1,1,1,2] 137434759168 -137438953472",
         mode="BILINEAR", scale=[2048, 8, 2048, 8]),
]
