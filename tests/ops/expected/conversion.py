"""CAST and RESCALE."""

from tests.ops.expected.cases import case


def _cast(text):
    return case("CAST", text, out_type=text.split("-> ")[1].split()[0])


def _rescale(text, multiplier, shift, out_type=None, **more):
    out_type = out_type or text.split("-> ")[1].split()[0].partition("[")[0]
    return case("RESCALE", text, out_type=out_type, multiplier=multiplier, shift=shift, **more)


def _scaled_by_inputs(text):
    def call(b, x, multiplier, shift):
        return b.rescale(x, "INT8", multiplier, shift)

    return case("RESCALE", f"INT8[1,2] -1 1; {text}", call=call)


_ONE = 2**30  # with a shift of 30
_DOUBLE = {"rounding_mode": "DOUBLE_ROUND"}

# fmt: off
CASES = [
    _cast("BOOL 0 1 -> INT16 0 1"),
    _cast("INT32 0 256 -1 MIN -> BOOL 0 1 1 1"),
    _cast("INT8 MIN -1 MAX -> INT32 -128 -1 127"),
    _cast("INT32 127 128 -129 65794 -> INT8 127 -128 127 2"),  # wraps
    _cast("INT32 32768 -32769 -> INT16 MIN MAX"),
    _cast("FP32 0.5 1.5 2.5 -0.5 -1.5 2.75 -2.75 -> INT8 0 2 2 0 -2 3 -3"),
    _cast("FP32 126.5 127.5 -127.5 -129 inf -inf -> INT8 126 MAX MIN MIN MAX MIN"),
    _cast("FP16 40000 -40000 32752 -> INT16 MAX MIN 32752"),
    _cast("FP32 2147483520 2147483648 -2147483648 -3e9 -> INT32 2147483520 MAX MIN MIN"),
    _cast("BF16 2.5 -3.5 1e10 -> INT32 2 -4 MAX"),
    _cast("INT8 MIN 3 -> FP16 -128 3"),
    _cast("INT32 2049 2051 65519 65520 -70000 -> FP16 2048 2052 65504 inf -inf"),
    _cast("INT32 16777217 16777219 MAX -> FP32 16777216 16777220 2147483648"),
    _cast("INT16 257 259 -> BF16 256 260"),
    # A tie, and one past it, which rounding to FP32 first would turn into a tie.
    _cast("INT32 16842752 16842753 -16842753 16973823"
          " -> BF16 16777216 16908288 -16908288 16908288"),
    _cast("FP32 2049 2051 65519 65520 -0.0 nan -> FP16 2048 2052 65504 inf -0.0 nan"),
    _cast("FP32 257 259 257.5 -inf -> BF16 256 260 258 -inf"),
    _cast("FP16 0.333251953125 -inf -> FP32 0.333251953125 -inf"),
    _cast("BF16 -1.0078125 nan -> FP32 -1.0078125 nan"),
    _cast("FP32 17 19 464 465 -inf -> FP8E4M3 16 20 448 nan nan"),  # FP8 does not saturate
    _cast("FP16 9 11 61408 61440 -> FP8E5M2 8 12 57344 inf"),
    _cast("FP8E4M3 448 -0.001953125 -> FP16 448 -0.001953125"),
    _cast("FP8E5M2 57344 -inf -> BF16 57344 -inf"),

    # (x - 5) * 3/4 - 11
    _rescale("INT8 MIN -1 5 7 8 MAX -> INT8 -111 -15 -11 -9 -9 81", 3 * 2**28, 30,
             input_zp=5, output_zp=-11),
    _rescale("INT32 -7 -6 -2 1 2 6 -> INT32 -2 -1 0 0 1 2", _ONE, 32),  # a tie goes up
    _rescale("INT32 -7 -5 1 3 -> INT32 -2 -1 0 1", _ONE, 32, rounding_mode="INEXACT_ROUND"),
    _rescale("INT32 -6 -5 -2 -1 0 1 5 -> INT32 -2 -1 -1 0 0 1 2", _ONE, 32, **_DOUBLE),
    _rescale("INT32 -4 -3 2 3 -> INT32 -1 0 0 1", _ONE, 33, **_DOUBLE),
    _rescale("INT32 -3 -1 0 1 2 -> INT32 -1 0 0 1 1", _ONE, 31, **_DOUBLE),  # only past 31
    # The sign that counts is that of x less its zero point.
    _rescale("INT8 8 11 -> INT8 -1 1", _ONE, 32, input_zp=10, **_DOUBLE),
    _rescale("INT32 -139 -138 116 117 118 -> INT8 MIN MIN 126 MAX MAX", _ONE, 30, output_zp=10),
    _rescale("INT32 -32769 -32767 32766 32768 -> INT16 MIN -32767 32766 MAX", _ONE, 30),
    _rescale("INT32 MIN MAX -> INT32 -1 1", 2**31 - 1, 62),
    _rescale("INT32 MIN MAX -> INT32 -1073741823 1073741823", 2**31 - 1, 32),
    _rescale("INT8 9 -> INT8 4", 0, 30, output_zp=4),
    _rescale("INT16[] 10 -> INT8[] 5", _ONE, 31),
    # The channels are scaled by 1/2, 3 and 5/4.
    _rescale("INT16[2,3] 10 20 30 -40 -50 -60 -> INT16[2,3] 5 60 38 -20 -150 -75",
             [_ONE, 3 * 2**20, 5 * 2**10], [31, 20, 12]),
    _rescale("INT32[2,2] -1 -2 1 1 -> INT32[2,2] 0 -1 1 1", _ONE, [31, 32], **_DOUBLE),
    _rescale("INT16[20000,2] 8*39998 16 24 -> INT8[20000,2] " + "4 2 " * 19999 + "8 6",
             _ONE, [31, 32]),
    _rescale("INT16 -6 6 1000 -> INT32 -4 5 750", 3, 2, scale32=False),
    _rescale("INT48 1099511627776 -824633720832 -> INT16 20000 -15000", 20000, 40),

    # With an unsigned flag, a signed type holds the bits: -56 is 200.
    _rescale("INT8 0 100 -56 -1 -> INT8 -128 -33 67 122", _ONE, 30, input_unsigned=True,
             input_zp=130, output_zp=-3, version="1.0"),
    _rescale("INT16 -201 -200 -73 0 55 56 -> INT8 0 0 127 -56 -1 -1", _ONE, 30,
             output_unsigned=True, output_zp=200, version="1.0"),
    _rescale("INT16 0 MIN -1 -> INT16 MIN 0 MAX", _ONE, 30, input_unsigned=True, input_zp=32768,
             version="1.0"),
    _rescale("INT16 -1 5 20000 MAX -> INT16 0 15 -5536 -1", 3 * 2**28, 28, output_unsigned=True,
             version="1.0"),
    _rescale("INT16 MIN 0 MAX -> INT16 0 MIN -1", _ONE, 30, output_unsigned=True, output_zp=32768,
             version="1.0"),
    _rescale("UINT8 0 200 255 -> INT8 -128 67 122", _ONE, 30, input_zp=130, output_zp=-3,
             version="0.41"),
    _rescale("INT8 MIN 0 MAX -> UINT8 70 198 255", _ONE, 30, input_zp=2, output_zp=200,
             version="0.60"),
    _rescale("INT16 MIN MAX -> UINT16 0 65535", _ONE, 30, output_zp=32768, version="0.80"),

    # With scale32, x less its zero point must fit `shift` bits.
    _rescale("INT32 -512 511 -> INT32 -512 511", 1024, 10),
    _rescale("INT32 0 512 -> unpredictable", 1024, 10, "INT32"),
    _rescale("INT32 -513 0 -> unpredictable", 1024, 10, "INT32"),
    _rescale("INT8 -127 MAX -> INT16 -128 126", 256, 8, input_zp=1),
    _rescale("INT8 MIN -> unpredictable", 256, 8, "INT16", input_zp=1),
    _rescale("INT8 MAX -> unpredictable", 256, 8, "INT16", input_zp=-1),
    _rescale("INT8 -128 -> unpredictable", 256, 8, "INT16", input_unsigned=True, version="1.0"),
    _rescale("INT32[2,2] 7 511 -8 -512 -> INT32[2,2] 7 511 -8 -512", [16, 1024], [4, 10]),
    _rescale("INT32[2,2] 0 0 8 0 -> unpredictable", [16, 1024], [4, 10], "INT32"),
    _rescale("INT32[2,2] 0 -513 0 0 -> unpredictable", [16, 1024], [4, 10], "INT32"),
    # Without it, the scaled value must fit INT32, before and after the zero point is added.
    _rescale("INT48 2147483647 -2147483648 -> INT32 MAX MIN", 4, 2),
    _rescale("INT48 2147483648 -> unpredictable", 4, 2, "INT32"),
    _rescale("INT48 -2147483649 -> unpredictable", 4, 2, "INT8", output_zp=1),
    _rescale("INT48 2147483646 -> INT8 MAX", 4, 2, output_zp=1),
    _rescale("INT48 2147483647 -> unpredictable", 4, 2, "INT8", output_zp=1),
    _scaled_by_inputs("INT32 8 0; INT8 2 62 -> INT8[1,2] -2 0"),
    _scaled_by_inputs("INT32 8 0; INT8 1 62 -> unpredictable"),
    _scaled_by_inputs("INT32 8 0; INT8 2 63 -> unpredictable"),
    _scaled_by_inputs("INT32 8 -1; INT8 2 62 -> unpredictable"),
]
