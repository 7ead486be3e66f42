"""The draft of TOSA 1.1. It only appends to 1.0: types, operators, and the scales of a tensor."""

from typing import Annotated, Any, ClassVar

from pydantic import Field, model_validator

from tosa_schema.models.common_1 import *
from tosa_schema.models.enums import BlockShape, BlockSize, DType110, NanPropagationMode, Op110
from tosa_schema.models.operator import TAGGED, OperatorTable
from tosa_schema.models.root import BlockTable, Graph, Version as Version
from tosa_schema.models.tensor import TensorTable
from tosa_schema.models.wire import I32, U64, I32s, Table, TensorData, Text
from tosa_schema.models.writer import Writer, check_features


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


_Attribute = (
    ArgMaxAttribute
    | AvgPool2dAttribute
    | Conv2dAttribute
    | Conv3dAttribute
    | DepthwiseConv2dAttribute
    | FFT2dAttribute
    | MatMulAttribute
    | MaxPool2dAttribute
    | RFFT2dAttribute
    | TransposeConv2dAttribute
    | ClampToResize
    | CastAttribute
    | RescaleToConstShape
    | MatMulTBlockScaledAttribute
    | CastFromBlockScaledAttribute
    | CastToBlockScaledAttribute
    | DimAttribute
    | ConcatShapeAttribute
    | AddShapeAttribute
    | SubShapeAttribute
    | MulShapeAttribute
    | SliceShapeAttribute
    | Exp2ShapeAttribute
    | Log2CeilShapeAttribute
    | Log2FloorShapeAttribute
    | MaxShapeAttribute
    | MinShapeAttribute
    | ModShapeAttribute
    | DivCeilShapeAttribute
    | DivFloorShapeAttribute
    | AssertEqualShapeAttribute
    | Conv2dBlockScaledAttribute
    | MaxPool2dAdaptiveAttribute
    | AvgPool2dAdaptiveAttribute
    | ReshapeBlockScaledAttribute
    | RowGatherBlockScaledAttribute
    | RowGatherAttribute
    | MatMulTAttribute
    | ArgMinAttribute
)


class TosaOperator(OperatorTable):
    op: Op110 = "UNKNOWN"
    attribute: Annotated[_Attribute | None, TAGGED] = None
    location: OpLocation | None = None


class _LastSlotsOfTensor(Table):
    offset: U64 = 0
    size: U64 = 0
    scale_type: DType110 = "UNKNOWN"
    scale_data: TensorData = b""
    block_shape: BlockShape = "UNKNOWN"
    scale_offset: U64 = 0
    scale_size: U64 = 0


_DATA_INSIDE = {"offset": 0, "size": 0, "scale_offset": 0, "scale_size": 0}
"""The slots that point to data behind the FlatBuffer, when there is none."""


class TosaTensor(TensorTable):
    APPENDED: ClassVar = _LastSlotsOfTensor
    WRITES_APPENDED: ClassVar = True

    type: DType110 = "UNKNOWN"
    variable: bool = False
    is_unranked: bool = False
    variable_name: Text | None = None
    scale_type: DType110 = "UNKNOWN"
    scale_data: TensorData = b""
    """Never absent, since writers give every tensor one, if only an empty one."""
    block_shape: BlockShape = "UNKNOWN"

    def appended_slots(self) -> dict[str, Any]:
        return dict(_DATA_INSIDE)

    @model_validator(mode="before")
    @classmethod
    def _drop_unused_slots(cls, fields: object) -> object:
        if not isinstance(fields, dict) or _DATA_INSIDE.keys().isdisjoint(fields):
            return fields
        return {key: v for key, v in fields.items() if key not in _DATA_INSIDE or v != 0}


class TosaBasicBlock(BlockTable):
    operators: tuple[TosaOperator, ...] | None = None
    tensors: tuple[TosaTensor, ...] | None = None
    shapes: tuple[TosaShape, ...] | None = None


class TosaRegion(Table):
    name: Text | None = None
    blocks: tuple[TosaBasicBlock, ...] | None = None


class TosaGraph(Graph):
    VERSION = "1.1"
    APPENDED: ClassVar = Writer
    WRITES_APPENDED: ClassVar = True

    version: Version = Field(default_factory=lambda: Version(major=1, minor=1, patch=0, draft=True))
    regions: tuple[TosaRegion, ...] | None = None

    def appended_slots(self) -> dict[str, Any]:
        blocks = [block for region in self.regions or () for block in region.blocks or ()]
        operators = [operator for block in blocks for operator in block.operators or ()]
        tensors = [tensor for block in blocks for tensor in block.tensors or ()]
        casts = [operator.attribute for operator in operators if operator.op == "CAST"]
        writer = Writer.of(
            block_scaled=any(tensor.block_shape != "UNKNOWN" for tensor in tensors),
            unsigned_cast=any(getattr(cast, "input_unsigned", False) for cast in casts),
            argmin=any(operator.op == "ARGMIN" for operator in operators),
        )
        return vars(writer)

    @model_validator(mode="before")
    @classmethod
    def _drop_writer(cls, fields: object) -> object:
        if not isinstance(fields, dict):
            return fields
        own = dict(fields)
        writer = Writer.model_validate({key: own.pop(key, None) for key in Writer.model_fields})
        check_features(writer.compatibility.features if writer.compatibility else 0)
        return own
