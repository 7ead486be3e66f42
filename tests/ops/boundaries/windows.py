"""Convolutions, pools and RESIZE, in each of their axes."""

from functools import partial

from tests.ops.boundaries.pairs import pair, vector

_level = partial(pair, "LevelExceeded", level="8K")


def _convolution(op, axis, side=0, x=1, k=1, y=1, pad=0, stride=1, dilation=1):
    """The arguments hold for one spatial axis, and `pad` for one side of it."""
    axes = 3 if op == "CONV3D" else 2
    x, k, y, stride, dilation = (vector(axes, axis, n) for n in (x, k, y, stride, dilation))
    weight = f"{k},3,2" if op == "DEPTHWISE_CONV2D" else f"6,{k},3"
    pad = vector(2 * axes, 2 * axis + side, pad, 0)
    table = f"Conv pad={pad} dilation={dilation}"
    if op == "TRANSPOSE_CONV2D":
        table = f"TransposeConv out_pad={pad} output_shape=2,{y},6"
    return (
        f"x INT8[2,{x},3]; w INT8[{weight}]; b INT32[6];"
        f"y INT32[2,{y},6] = {op} x w b | {table} stride={stride}"
    )


def _pool(op, axis, side=0, x=1, k=1, y=1, pad=0, stride=1):
    x, k, y, stride = (vector(2, axis, n) for n in (x, k, y, stride))
    return (
        f"x INT8[2,{x},3]; y INT8[2,{y},3] = {op} x | Pool accum_dtype=INT32 "
        f"kernel={k} stride={stride} pad={vector(4, 2 * axis + side, pad, 0)}"
    )


def _resize(axis, x=1, y=1, n=1, d=1, offset=0, border=0):
    scale = f"1,1,{n},{d}" if axis else f"{n},{d},1,1"
    return (
        f"x INT8[2,{vector(2, axis, x)},3]; y INT8[2,{vector(2, axis, y)},3] = RESIZE x | Resize "
        f"mode=NEAREST scale={scale} offset={vector(2, axis, offset, 0)} "
        f"border={vector(2, axis, border, 0)}"
    )


def _ends(text):
    yield pair("BatchMismatch", text.replace("x INT8[2,", "x INT8[<2|1>,"))
    yield pair("ChannelMismatch", text.replace("] = ", "<|0>] = "))
    yield pair("WrongRank", text.replace("x INT8[2,", "x INT8[<2,|>"))
    yield pair("WrongRank", text.replace("] = ", "<|,1>] = "))
    yield pair("WrongParameterLength", text + "<|,1>")


def _zero_points(text, *names):
    for name in names:
        yield pair("ParameterOutOfRange", f"{text} {name}=<127|128>")
        yield pair("ParameterOutOfRange", f"{text} {name}=<-128|-129>")


def _convolution_operands(op):
    text = _convolution(op, 0)
    yield from _ends(text)
    yield from _zero_points(text, "input_zp", "weight_zp")
    wide = text.replace("x INT8", "x INT16").replace("INT32", "INT48")
    yield pair("InputZeroPointNotZero", f"{wide} weight_zp=1 input_zp=<0|-1>")
    narrow = text.replace("w INT8", "w INT4")
    yield pair("WeightZeroPointNotZero", f"{narrow} input_zp=1 weight_zp=<0|-1>")
    yield pair("OperandShapeMismatch", text.replace(",3]; w", ",<3|4>]; w"))
    for length in ("<6|5>", "<6|7>", "<1|2>", "<6|3>"):
        yield pair("ConvBiasShapeMismatch", text.replace("[6]", f"[{length}]"))
    yield pair("ConvBiasShapeMismatch", text.replace("[6]", "[1]"), "<0.80|0.70>")
    yield pair("WrongRank", text.replace("[6]", "[6<|,1>]"))
    yield pair("WrongBiasType", text.replace("b INT32", "b <INT32|INT48>"))


def _convolution_axis(op, axis):
    at = partial(_convolution, op, axis)
    yield pair("StrideSmallerOne", at(stride="<1|0>"))
    yield _level(at(stride="<8192|8193>"))
    for side in (0, 1):
        yield _level(at(side, pad="<8192|8193>", y="<8193|8194>"))
    if op == "TRANSPOSE_CONV2D":
        yield _level(at(k="<8192|8193>", y="<8192|8193>"))
        for side in (0, 1):
            yield pair("PadLargerEqualKernel", at(side, x=4, k=3, pad="<-2|-3>", y="<4|3>"))
            for y in ("<12|11>", "<12|13>"):
                yield pair("ConvOutputShapeMismatch", at(side, x=3, k=2, pad=4, stride=3, y=y))
        stated = f"output_shape=2,{vector(2, axis, '<1|2>')},6"
        yield pair("ConvOutputShapeMismatch", f"{at()} {stated}", "0.90")
        return
    yield pair("DilationSmallerOne", at(dilation="<1|0>"))
    yield _level(at(x="<4097|4098>", k=2, dilation="<4096|4097>"))
    for side in (0, 1):
        yield pair("PadSmallerZero", at(side, x=2, pad="<0|-1>", y="<2|1>"))
        spread = partial(at, side, k=2, dilation=4, pad=2, stride=3)
        yield pair("ConvOutputShapeNonInteger", spread(x="<9|10>", y=3))
        yield pair("ConvOutputShapeMismatch", spread(x=9, y=f"<3|{2 + 2 * side}>"))


def _pool_axis(op, axis):
    at = partial(_pool, op, axis)
    yield pair("KernelSmallerOne", at(k="<1|0>"))
    yield pair("StrideSmallerOne", at(stride="<1|0>"))
    yield _level(at(x="<8192|8193>", k="<8192|8193>"))
    yield _level(at(stride="<8192|8193>"))
    for side in (0, 1):
        yield pair("PadSmallerZero", at(side, x=2, pad="<0|-1>", y="<2|1>"))
        yield pair("PadLargerEqualKernel", at(side, k=3, pad="<2|3>", y="<1|2>"))
        spread = partial(at, side, k=4, pad=2, stride=3)
        yield pair("PoolingOutputShapeNonInteger", spread(x="<8|9>", y=3))
        yield pair("PoolingOutputShapeMismatch", spread(x=8, y=f"<3|{2 + 2 * side}>"))


def _resize_axis(axis):
    at = partial(_resize, axis)
    yield pair("MaxDimExceeded", at(x="<16383|16384>", y=16383, border="<0|-1>"))
    yield pair("MaxDimExceeded", at(x=16383, y="<16383|16384>", offset="<0|-1>"))
    yield pair("ScaleSmallerEqualZero", at(n="<1|0>"))
    yield pair("ScaleSmallerEqualZero", at(d="<1|0>"))
    yield pair("ScaleNLargerMax", at(n="<2048|2049>"))
    yield pair("ScaleDLargerMax", at(n=3, d="<47|48>"))
    yield pair("OffsetSmallerMin", at(n=3, offset="<-3|-4>", y="<4|5>"))
    yield pair("OffsetLargerEqualMax", at(x=17, n=3, offset="<47|48>", y="<2|1>"))
    yield pair("BorderSmallerMin", at(x=18, n=3, border="<-48|-49>", y="<4|3>"))
    yield pair("BorderLargerEqualMax", at(n=3, border="<2|3>", y="<3|4>"))
    spread = partial(at, x=3, n=5, d=3, offset=-1)
    yield pair("ResizeOutputShapeNonInteger", spread(border="<4|3>", y=6))
    yield pair("ResizeOutputShapeMismatch", spread(border=4, y="<6|5>"))
    yield pair("ResizeOutputShapeMismatch", spread(border=4, y="<6|7>"))
    yield _level(at(n="<513|514>", d=2))
    yield _level(at(n="<64|65>"), "0.70")


def _pairs():
    for op in ("CONV2D", "CONV3D", "DEPTHWISE_CONV2D", "TRANSPOSE_CONV2D"):
        yield from _convolution_operands(op)
        for axis in range(3 if op == "CONV3D" else 2):
            yield from _convolution_axis(op, axis)
    for op in ("AVG_POOL2D", "MAX_POOL2D"):
        yield from _ends(_pool(op, 0))
        for axis in (0, 1):
            yield from _pool_axis(op, axis)
    average = _pool("AVG_POOL2D", 0)
    yield from _zero_points(average, "input_zp", "output_zp")
    for side in ("input", "output"):
        wide = average.replace("INT8", "INT16")
        yield pair(f"{side.title()}ZeroPointNotZero", f"{wide} {side}_zp=<0|-1>")
        yield pair("IgnoredAttribute", f"{_pool('MAX_POOL2D', 0)} {side}_zp=<0|1>", "0.90")
    yield pair("MaxDimExceeded", _resize(0, "<1|16384>", "<1|16384>").replace(",3]", ",16384]"))
    yield from _ends(_resize(0))
    for axis in (0, 1):
        yield from _resize_axis(axis)


PAIRS = list(_pairs())
