"""The attribute tables as they first shipped. A version uses them as they are, or appends slots."""

from tosa_schema.models.enums import ResizeMode
from tosa_schema.models.floats import F32, FloatTable
from tosa_schema.models.wire import I32, I16s, I32s, Table, Text


class PoolAttribute(Table):
    pad: I32s = None
    kernel: I32s = None
    stride: I32s = None
    input_zp: I32 = 0
    output_zp: I32 = 0


class ConvAttribute(Table):
    pad: I32s = None
    stride: I32s = None
    dilation: I32s = None
    input_zp: I32 = 0
    weight_zp: I32 = 0


class TransposeConvAttribute(Table):
    out_pad: I32s = None
    stride: I32s = None
    output_shape: I32s = None
    input_zp: I32 = 0
    weight_zp: I32 = 0


class PadAttribute(FloatTable):
    padding: I32s = None
    pad_const_int: I32 = 0
    pad_const_fp: F32 = 0.0


class AxisAttribute(Table):
    axis: I32 = 0


class ReshapeAttribute(Table):
    new_shape: I32s = None


class SliceAttribute(Table):
    start: I32s = None
    size: I32s = None


class TileAttribute(Table):
    multiples: I32s = None


class ResizeAttribute(Table):
    scale: I16s = None
    offset: I16s = None
    border: I16s = None
    mode: ResizeMode = "UNKNOWN"


class ClampAttribute(FloatTable):
    min_int: I32 = 0
    max_int: I32 = 0
    min_fp: F32 = 0.0
    max_fp: F32 = 0.0


class RescaleAttribute(Table):
    input_zp: I32 = 0
    output_zp: I32 = 0
    multiplier: I32s = None
    shift: I32s = None
    scale32: bool = False
    double_round: bool = False
    per_channel: bool = False


class MulAttribute(Table):
    shift: I32 = 0


class ArithmeticRightShiftAttribute(Table):
    round: bool = False


class CondIfAttribute(Table):
    then_branch: Text | None = None
    else_branch: Text | None = None


class WhileLoopAttribute(Table):
    cond_branch: Text | None = None
    body_branch: Text | None = None


class TransposeAttribute(Table):
    perms: I32s = None


class TableAttribute(Table):
    table: I16s = None


class MatMulAttribute(Table):
    a_zp: I32 = 0
    b_zp: I32 = 0


class FullyConnectedAttribute(Table):
    input_zp: I32 = 0
    weight_zp: I32 = 0


class NegateAttribute(Table):
    input1_zp: I32 = 0
    output_zp: I32 = 0
