"""The attribute tables that 1.1 adds or changes. Those that name a type change with its enum."""

from tosa_schema.models.enums import BlockSize, DType110, NanPropagationMode
from tosa_schema.models.wire import I32, I32s, Table


class _Convolution(Table):
    pad: I32s = None
    stride: I32s = None
    dilation: I32s = None
    local_bound: bool = False
    acc_type: DType110 = "UNKNOWN"


class _BlockScaled(Table):
    block_size: BlockSize = "UNKNOWN"


class AvgPool2dAttribute(Table):
    kernel: I32s = None
    stride: I32s = None
    pad: I32s = None
    acc_type: DType110 = "UNKNOWN"


class Conv2dAttribute(_Convolution): ...


class Conv3dAttribute(_Convolution): ...


class DepthwiseConv2dAttribute(_Convolution): ...


class TransposeConv2dAttribute(Table):
    out_pad: I32s = None
    stride: I32s = None
    local_bound: bool = False
    acc_type: DType110 = "UNKNOWN"


class CastAttribute(Table):
    input_unsigned: bool = False


class MatMulTBlockScaledAttribute(_BlockScaled): ...


class CastFromBlockScaledAttribute(_BlockScaled): ...


class CastToBlockScaledAttribute(_BlockScaled): ...


class DimAttribute(Table):
    axis: I32 = 0


class ConcatShapeAttribute(Table): ...


class AddShapeAttribute(Table): ...


class SubShapeAttribute(Table): ...


class MulShapeAttribute(Table): ...


class SliceShapeAttribute(Table): ...


class Exp2ShapeAttribute(Table): ...


class Log2CeilShapeAttribute(Table): ...


class Log2FloorShapeAttribute(Table): ...


class MaxShapeAttribute(Table): ...


class MinShapeAttribute(Table): ...


class ModShapeAttribute(Table): ...


class DivCeilShapeAttribute(Table): ...


class DivFloorShapeAttribute(Table): ...


class AssertEqualShapeAttribute(Table):
    allow_broadcast: bool = False


class Conv2dBlockScaledAttribute(_BlockScaled): ...


class MaxPool2dAdaptiveAttribute(Table):
    nan_mode: NanPropagationMode = "UNKNOWN"


class AvgPool2dAdaptiveAttribute(Table):
    acc_type: DType110 = "UNKNOWN"


class ReshapeBlockScaledAttribute(_BlockScaled): ...


class RowGatherBlockScaledAttribute(_BlockScaled): ...


class RowGatherAttribute(Table): ...


class MatMulTAttribute(Table): ...


class ArgMinAttribute(Table):
    axis: I32 = 0
    nan_mode: NanPropagationMode = "UNKNOWN"
