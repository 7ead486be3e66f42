"""Broadcasting, shifts, CLAMP, TABLE and RESCALE."""

from tests.ops.boundaries.pairs import pair, vector


def _clamp(type, bounds):
    return f"x {type}[1]; y {type}[1] = CLAMP x | Clamp {bounds}"


def _mul(type, shift):
    return f"a {type}[1]; y INT32[1] = MUL a a | Mul shift={shift}"


def _pow(base, exponent):
    return f"const a FP32[2] 1 {base}; const b FP32[2] 1 {exponent}; y FP32[2] = POW a b | Pow"


def _shift(op, type, amount, table=""):
    return f"a {type}[2]; const b {type}[2] 1 {amount}; y {type}[2] = {op} a b | {table}"


def _table(types, length, last=0):
    source, target = types.split()
    return f"x {source}[1]; y {target}[1] = TABLE x | Table table={'0,' * (length - 1)}{last}"


def _rescale(types, more="", shape=2):
    source, target = types.split()
    scale = "multiplier=1, shift=9,"
    return f"x {source}[{shape}]; y {target}[{shape}] = RESCALE x | Rescale {scale} {more}"


def _by_channel(scales):
    return _rescale("INT8 INT8", f"per_channel=True {scales}", "3,2")


def _rescale_1(types, more="", shape=2, m="INT16[1]", s="INT8[1]", i=0, o=0):
    source, target = types.split()
    return (
        f"x {source}[{shape}]; m {m}; s {s}; const i {source}[1] {i}; const o {target}[1] {o};"
        f"y {target}[{shape}] = RESCALE x m s i o | Rescale rounding_mode=SINGLE_ROUND {more}"
    )


def _broadcasting():
    for axis in range(3):
        a, b, y = (vector(3, axis, size, 2) for size in (3, "<1|2>", "<3|4>"))
        for order in ("a b", "b a"):
            text = f"a INT32[{a}]; b INT32[{b}]; y INT32[{a}] = SUB {order}"
            yield pair("BroadcastShapesMismatch", text)
        for version in ("0.60", "0.70"):
            yield pair("DimensionMismatch", f"a INT32[{a}]; y INT32[{y}] = ADD a a", version)
    yield pair("DimensionMismatch", "a INT32[1]; y INT32[2] = ADD a a", "<0.60|0.70>")
    for position in range(3):
        for code, odd in (("BroadcastShapesMismatch", "<1|2>"), ("RankMismatch", "3<|,1>")):
            c, a, b = (odd if at == position else 3 for at in range(3))
            yield pair(code, f"c BOOL[{c}]; a INT8[{a}]; b INT8[{b}]; y INT8[3] = SELECT c a b")


def _shifts():
    for op, table in (
        ("ARITHMETIC_RIGHT_SHIFT", "ArithmeticRightShift"),
        ("LOGICAL_LEFT_SHIFT", "LogicalLeftShift"),
        ("LOGICAL_RIGHT_SHIFT", "LogicalRightShift"),
    ):
        for type, amount in (("INT8", "<7|8>"), ("INT16", "<15|16>"), ("INT32", "<0|-1>")):
            yield pair("ShiftOutOfRange", _shift(op, type, amount, table), "1.0")
        if op.startswith("LOGICAL"):
            yield pair("ShiftOutOfRange", _shift(op, "INT8", "<31|32>"), "0.90")
        else:
            yield pair("ShiftOutOfRange", _shift(op, "INT8", "<7|8>", table), "0.41")


def _rescale_side(side):
    def types(type):
        return f"{type} INT16" if side == "input" else f"INT16 {type}"

    zp, flag = f"{side}_zp", f"{side}_unsigned=True"
    not_zero, not_u16 = f"{side.title()}ZeroPointNotZero", f"U16{side.title()}ZeroPointNotValid"
    for type, values in (("INT8", "<127|128> <-128|-129>"), ("UINT8", "<255|256> <0|-1>")):
        for value in values.split():
            yield pair("ParameterOutOfRange", _rescale(types(type), f"{zp}={value}"))
    yield pair("ParameterOutOfRange", _rescale(types("INT8"), f"{flag} {zp}=<255|256>"), "0.90")
    yield pair(not_zero, _rescale(types("<INT8|INT16>"), f"{zp}=-1"))
    yield pair(not_zero, _rescale(types("INT32"), f"{zp}=<0|1>"))
    yield pair(not_zero, _rescale(types("<UINT16|INT16>"), f"{zp}=32768"))
    for value in ("<0|1>", "<32768|32767>", "<32768|32769>"):
        yield pair(not_u16, _rescale(types("UINT16"), f"{zp}={value}"))
    yield pair(not_u16, _rescale_1(types("INT16"), flag, **{side[0]: "<-32768|-32767>"}), "1.0")
    yield pair(not_zero, _rescale_1(types("INT16"), f"<{flag}|>", **{side[0]: -32768}), "1.0")
    wide = "INT16 INT32" if side == "input" else "INT32 INT16"
    for version in ("0.80", "0.90"):
        yield pair("WrongOutputType", _rescale(wide, f"<|{flag}>"), version)


_NEGATE = "x {0}[1]; y {0}[1] = NEGATE x | Negate {1}".format
_CHANNELS = {"more": "per_channel=True", "shape": "2,3"}
_IN, _OUT = "input_unsigned=True", "output_unsigned=True"

# fmt: off
PAIRS = [
    *_broadcasting(),
    *_shifts(),
    pair("ShiftOutOfRange", _mul("INT32", "<63|64>")),
    pair("ShiftOutOfRange", _mul("INT32", "<0|-1>")),
    pair("ShiftOutOfRange", _mul("INT16", "<0|1>"), "0.70"),
    pair("MulShiftNotZero", _mul("<INT32|INT16>", 1), "0.60"),
    pair("WrongRank", "a INT32[1]; s INT8[<1|>]; y INT32[1] = MUL a a s | Mul", "1.0"),
    pair("WrongParameterLength", "a INT32[1]; s INT8[<1|2>]; y INT32[1] = MUL a a s | Mul", "1.0"),
    pair("WrongInputType", "a INT32[1]; s <INT8|INT32>[1]; y INT32[1] = MUL a a s | Mul", "1.0"),
    pair("DivisionByZero", "a INT32[2]; const b INT32[2] 5 <-1|0>; y INT32[2] = INTDIV a b"),
    pair("PowOperandOutOfRange", _pow("<0|-1e-30>", 2), "1.0"),
    pair("PowOperandOutOfRange", _pow(0, "<1e-30|0>"), "1.0"),
    pair("PowOperandOutOfRange", _pow(1, "<-3e38|-inf>"), "1.0"),
    *(
        pair("WrongRank", f"const a SHAPE[<|1>] 2; y SHAPE[<|1>] = {call}")
        for call in ("ADD a a", "SUB a a", "INTDIV a a", "MUL a a | Mul")
    ),

    pair("InputZeroPointNotZero", _NEGATE("<INT8|INT16>", "input1_zp=-1")),
    pair("OutputZeroPointNotZero", _NEGATE("<INT8|INT32>", "output_zp=1")),
    pair("MaxSmallerMin", _clamp("INT8", "min_int=-5 max_int=<-5|-6>")),
    pair("MaxSmallerMin", _clamp("FP32", "min_fp=1.5 max_fp=<1.5|1.499>"), "0.50"),
    pair("ClampBoundOutOfRange", _clamp("INT8", "min_int=<-128|-129>")),
    pair("ClampBoundOutOfRange", _clamp("INT16", "max_int=<32767|32768>")),
    pair("ClampBoundOutOfRange", _clamp("FP16", "max_fp=<65504|65505>"), "0.50"),
    pair("ClampBoundOutOfRange", _clamp("BF16", "min_fp=<-3.389e38|-3.39e38>"), "0.50"),
    pair("ClampBoundNaN",
         _clamp("FP32", "min_val=FP32(<-inf|nan>) max_val=FP32(0) nan_mode=IGNORE"), "1.0"),
    pair("WrongParameterLength", _table("INT8 INT8", 256, "0<|,0>")),
    pair("WrongParameterLength", _table("INT16 INT32", 512, "0<,0|>")),
    pair("ParameterOutOfRange", _table("INT8 INT8", 256, "<127|128>")),
    pair("ParameterOutOfRange", _table("INT8 INT8", 256, "<-128|-129>")),

    *_rescale_side("input"),
    *_rescale_side("output"),
    pair("ScaleTrue", _rescale("<INT32|INT48> INT8", "scale32=True")),
    pair("ScaleNotTrue", _rescale_1("INT8 INT8", "rounding_mode=<INEXACT|DOUBLE>_ROUND"), "1.0"),
    pair("ScaleOutOfRange", _by_channel("multiplier=1,1 shift=9,<2|1>")),
    pair("ScaleOutOfRange", _by_channel("multiplier=1,1 shift=9,<62|63>")),
    pair("ScaleOutOfRange", _by_channel("multiplier=1,<0|-1> shift=9,9")),
    pair("ScaleOutOfRange", _rescale("INT8 INT8", "multiplier=1,1 shift=9,0 <|per_channel=True>")),
    pair("ParameterOutOfRange", _rescale("INT8 INT8", "multiplier=<32767|32768>,")),
    pair("WrongParameterLength", _by_channel("multiplier=1,<1|> shift=9,9")),
    pair("WrongParameterLength", _by_channel("multiplier=1,1 shift=9,<9|>")),
    pair("WrongParameterLength",
         _rescale_1("INT8 INT8", m="INT16[<3|2>]", s="INT8[3]", **_CHANNELS), "1.0"),
    pair("WrongParameterLength",
         _rescale_1("INT8 INT8", m="INT16[3]", s="INT8[<3|4>]", **_CHANNELS), "1.0"),
    pair("WrongInputType", _rescale_1("INT8 INT8", m="<INT16|INT32>[1]"), "1.0"),
    pair("WrongInputType", _rescale_1("INT8 INT8", "scale32=True", m="<INT32|INT16>[1]"), "1.0"),
    pair("WrongInputType", _rescale_1("INT8 INT8", s="<INT8|INT16>[1]"), "1.0"),
    pair("RescalePerChannelRank0", _rescale_1("INT8 INT8", "per_channel=True", "<1|>"), "1.0"),
    pair("RescaleInputUnsignedOutputUnsigned", _rescale_1("INT8 INT8", f"{_IN} <|{_OUT}>"), "1.0"),
    pair("RescaleInputUnsignedOutputUnsigned", _rescale_1("INT8 INT8", f"{_OUT} <|{_IN}>"), "1.0"),
]
