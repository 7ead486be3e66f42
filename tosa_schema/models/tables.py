"""The attribute tables that some 0.x version changes, as they first shipped."""

from tosa_schema.models.floats import F32, FloatTable
from tosa_schema.models.wire import I32, I32s, Table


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


class MatMulAttribute(Table):
    a_zp: I32 = 0
    b_zp: I32 = 0


class FullyConnectedAttribute(Table):
    input_zp: I32 = 0
    weight_zp: I32 = 0
