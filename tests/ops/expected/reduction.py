"""ARGMAX, ARGMIN and the REDUCE operators."""

from tests.ops.expected.cases import case

_CUBE = "[2,3,2] 3 -8 9 -2 4 -5 -1 7 -6 0 2 7"
_NANS = "FP32[4,3] 1 nan 3 nan -2 -4 nan nan nan -inf -inf -inf"
_TRUTHS = "BOOL[3,2] 1 1 1 0 0 0"

# fmt: off
CASES = [
    case("ARGMAX", f"INT8{_CUBE} -> INT32[3,2] 0 1 0 1 0 1", axis=0),
    case("ARGMAX", f"INT16{_CUBE} -> INT32[2,2] 1 1 2 0", axis=1),  # the first of equals
    case("ARGMAX", f"FP16{_CUBE} -> INT32[2,3] 0 0 0 1 1 1", axis=2),
    case("ARGMAX", "FP8E4M3 1 3 2 -> INT32[] 1", axis=0),
    case("ARGMAX", f"{_NANS} -> INT32 1 0 0 0", axis=1, version="1.0"),
    case("ARGMAX", f"{_NANS} -> INT32 2 1 0 0", axis=1, nan_mode="IGNORE", version="1.0"),
    case("ARGMAX", "FP32 nan -inf -> INT32[] 1", axis=0, nan_mode="IGNORE", version="1.0"),

    case("ARGMIN", f"INT8{_CUBE} -> INT32[3,2] 1 0 1 0 1 0", axis=0),
    case("ARGMIN", "INT8 MAX -127 MIN MIN -> INT32[] 2", axis=0),  # the first of equals
    case("ARGMIN", "INT64 -9223372036854775807 MIN 0 -> INT64[] 1", axis=0),
    case("ARGMIN", "FP8E5M2 0 -0.0 inf -> INT64[] 0", axis=0, out_type="INT64"),
    case("ARGMIN", f"{_NANS} -> INT32 1 0 0 0", axis=1),
    case("ARGMIN", f"{_NANS} -> INT32 0 2 0 0", axis=1, nan_mode="IGNORE"),
    case("ARGMIN", "FP32 nan inf -> INT32[] 1", axis=0, nan_mode="IGNORE"),

    case("REDUCE_ALL", f"{_TRUTHS} -> BOOL[3,1] 1 0 0", axis=1),
    case("REDUCE_ALL", "BOOL[2,3] 1 1 0 1 0 0 -> BOOL[1,3] 1 0 0", axis=0),
    case("REDUCE_ANY", f"{_TRUTHS} -> BOOL[3,1] 1 1 0", axis=1),
    case("REDUCE_ANY", "BOOL[2,3] 1 0 0 1 1 0 -> BOOL[1,3] 1 1 0", axis=0),
    case("REDUCE_MAX", f"INT8{_CUBE} -> INT8[2,1,2] 9 -2 2 7", axis=1),
    case("REDUCE_MAX", f"{_NANS} -> FP32[4,1] nan nan nan -inf", axis=1),
    case("REDUCE_MAX", f"{_NANS} -> FP32[4,1] 3 -2 nan -inf", axis=1, nan_mode="IGNORE"),
    case("REDUCE_MIN", f"INT32{_CUBE} -> INT32[1,3,2] -1 -8 -6 -2 2 -5", axis=0),
    case("REDUCE_MIN", "INT16 5 3 4 -> INT16 3", axis=0),
    case("REDUCE_MIN", f"{_NANS} -> FP32[4,1] nan nan nan -inf", axis=1),
    case("REDUCE_MIN", f"{_NANS} -> FP32[4,1] 1 -4 nan -inf", axis=1, nan_mode="IGNORE"),
    case("REDUCE_PRODUCT", f"FP32{_CUBE} -> FP32[2,1,2] 108 -80 12 0", axis=1),
    case("REDUCE_PRODUCT", "FP16[2,2] 0.5 -3 300 300 -> FP16[2,1] -1.5 inf", axis=1),
    case("REDUCE_SUM", f"INT32{_CUBE} -> INT32[2,1,2] 16 -15 -5 14", axis=1),
    case("REDUCE_SUM", f"FP32{_CUBE} -> FP32[2,3,1] -5 7 -1 6 -6 9", axis=2),
    case("REDUCE_SUM", "BF16 256 1 1 -> BF16 258", axis=0),  # the accumulator is FP32
    case("REDUCE_SUM", "INT32 2147483646 1 MIN -2147483647 -> INT32 MIN", axis=0),
    case("REDUCE_SUM", "INT32 MAX 1 -1 -> unpredictable", axis=0),
    case("REDUCE_SUM", "INT32 MIN -1 1 -> unpredictable", axis=0),
]
