"""TOSA 1.0: renumbered enums, one attribute table per operator, and parameters as operands."""

from typing import Annotated, ClassVar

from pydantic import Field

from tosa_schema.models.enums import (
    BlockShape,
    DType100,
    NanPropagationMode,
    Op100,
    ResizeMode,
    RoundingMode,
)
from tosa_schema.models.operator import TAGGED, AttributeType, OperatorTable
from tosa_schema.models.root import Graph, Version as Version
from tosa_schema.models.tensor import TensorTable
from tosa_schema.models.wire import (
    I32,
    U32,
    U64,
    Bytes,
    Bytes8,
    I32s,
    Names,
    Table,
    TensorData,
    Text,
)
from tosa_schema.models.writer import Writer


class _Convolution(Table):
    pad: I32s = None
    stride: I32s = None
    dilation: I32s = None
    local_bound: bool = False
    acc_type: DType100 = "UNKNOWN"


class _AppendedToCast(Table):
    input_unsigned: bool = False


class ArgMaxAttribute(Table):
    axis: I32 = 0
    nan_mode: NanPropagationMode = "UNKNOWN"


class AvgPool2dAttribute(Table):
    kernel: I32s = None
    stride: I32s = None
    pad: I32s = None
    acc_type: DType100 = "UNKNOWN"


class Conv2dAttribute(_Convolution): ...


class Conv3dAttribute(_Convolution): ...


class DepthwiseConv2dAttribute(_Convolution): ...


class FFT2dAttribute(Table):
    inverse: bool = False
    local_bound: bool = False


class MatMulAttribute(Table): ...


class MaxPool2dAttribute(Table):
    kernel: I32s = None
    stride: I32s = None
    pad: I32s = None
    nan_mode: NanPropagationMode = "UNKNOWN"


class RFFT2dAttribute(Table):
    local_bound: bool = False


class TransposeConv2dAttribute(Table):
    out_pad: I32s = None
    stride: I32s = None
    local_bound: bool = False
    acc_type: DType100 = "UNKNOWN"


class ClampAttribute(Table):
    min_val: Bytes8 | None = None
    max_val: Bytes8 | None = None
    nan_mode: NanPropagationMode = "UNKNOWN"


class ErfAttribute(Table): ...


class SigmoidAttribute(Table): ...


class TanhAttribute(Table): ...


class AddAttribute(Table): ...


class ArithmeticRightShiftAttribute(Table):
    round: bool = False


class BitwiseAndAttribute(Table): ...


class BitwiseOrAttribute(Table): ...


class BitwiseXorAttribute(Table): ...


class IntDivAttribute(Table): ...


class LogicalAndAttribute(Table): ...


class LogicalLeftShiftAttribute(Table): ...


class LogicalRightShiftAttribute(Table): ...


class LogicalOrAttribute(Table): ...


class LogicalXorAttribute(Table): ...


class MaximumAttribute(Table):
    nan_mode: NanPropagationMode = "UNKNOWN"


class MinimumAttribute(Table):
    nan_mode: NanPropagationMode = "UNKNOWN"


class MulAttribute(Table): ...


class PowAttribute(Table): ...


class SubAttribute(Table): ...


class TableAttribute(Table): ...


class AbsAttribute(Table): ...


class BitwiseNotAttribute(Table): ...


class CeilAttribute(Table): ...


class ClzAttribute(Table): ...


class CosAttribute(Table): ...


class ExpAttribute(Table): ...


class FloorAttribute(Table): ...


class LogAttribute(Table): ...


class LogicalNotAttribute(Table): ...


class NegateAttribute(Table): ...


class ReciprocalAttribute(Table): ...


class RsqrtAttribute(Table): ...


class SinAttribute(Table): ...


class SelectAttribute(Table): ...


class EqualAttribute(Table): ...


class GreaterAttribute(Table): ...


class GreaterEqualAttribute(Table): ...


class ReduceAllAttribute(Table):
    axis: I32 = 0


class ReduceAnyAttribute(Table):
    axis: I32 = 0


class ReduceMaxAttribute(Table):
    axis: I32 = 0
    nan_mode: NanPropagationMode = "UNKNOWN"


class ReduceMinAttribute(Table):
    axis: I32 = 0
    nan_mode: NanPropagationMode = "UNKNOWN"


class ReduceProductAttribute(Table):
    axis: I32 = 0


class ReduceSumAttribute(Table):
    axis: I32 = 0


class ConcatAttribute(Table):
    axis: I32 = 0


class PadAttribute(Table): ...


class ReshapeAttribute(Table): ...


class ReverseAttribute(Table):
    axis: I32 = 0


class SliceAttribute(Table): ...


class TileAttribute(Table): ...


class TransposeAttribute(Table):
    perms: I32s = None


class GatherAttribute(Table): ...


class ScatterAttribute(Table): ...


class ResizeAttribute(Table):
    mode: ResizeMode = "UNKNOWN"


class CastAttribute(Table):
    APPENDED: ClassVar = _AppendedToCast


class RescaleAttribute(Table):
    scale32: bool = False
    rounding_mode: RoundingMode = "UNKNOWN"
    per_channel: bool = False
    input_unsigned: bool = False
    output_unsigned: bool = False


class ConstAttribute(Table): ...


class IdentityAttribute(Table): ...


class CustomAttribute(Table):
    operator_name: Text | None = None
    domain_name: Text | None = None
    implementation_attrs: Bytes | None = None


class CondIfAttribute(Table):
    then_graph: Text | None = None
    else_graph: Text | None = None


class WhileLoopAttribute(Table):
    cond_graph: Text | None = None
    body_graph: Text | None = None


class VariableAttribute(Table): ...


class VariableWriteAttribute(Table): ...


class VariableReadAttribute(Table): ...


class ConstShapeAttribute(Table): ...


Attribute = (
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
    | ClampAttribute
    | ErfAttribute
    | SigmoidAttribute
    | TanhAttribute
    | AddAttribute
    | ArithmeticRightShiftAttribute
    | BitwiseAndAttribute
    | BitwiseOrAttribute
    | BitwiseXorAttribute
    | IntDivAttribute
    | LogicalAndAttribute
    | LogicalLeftShiftAttribute
    | LogicalRightShiftAttribute
    | LogicalOrAttribute
    | LogicalXorAttribute
    | MaximumAttribute
    | MinimumAttribute
    | MulAttribute
    | PowAttribute
    | SubAttribute
    | TableAttribute
    | AbsAttribute
    | BitwiseNotAttribute
    | CeilAttribute
    | ClzAttribute
    | CosAttribute
    | ExpAttribute
    | FloorAttribute
    | LogAttribute
    | LogicalNotAttribute
    | NegateAttribute
    | ReciprocalAttribute
    | RsqrtAttribute
    | SinAttribute
    | SelectAttribute
    | EqualAttribute
    | GreaterAttribute
    | GreaterEqualAttribute
    | ReduceAllAttribute
    | ReduceAnyAttribute
    | ReduceMaxAttribute
    | ReduceMinAttribute
    | ReduceProductAttribute
    | ReduceSumAttribute
    | ConcatAttribute
    | PadAttribute
    | ReshapeAttribute
    | ReverseAttribute
    | SliceAttribute
    | TileAttribute
    | TransposeAttribute
    | GatherAttribute
    | ScatterAttribute
    | ResizeAttribute
    | CastAttribute
    | RescaleAttribute
    | ConstAttribute
    | IdentityAttribute
    | CustomAttribute
    | CondIfAttribute
    | WhileLoopAttribute
    | VariableAttribute
    | VariableWriteAttribute
    | VariableReadAttribute
    | ConstShapeAttribute
)


class OpLocation(Table):
    text: Text | None = None


class TosaOperator(OperatorTable):
    op: Op100 = "UNKNOWN"
    attribute_type: AttributeType = "NONE"
    attribute: Annotated[Attribute | None, TAGGED] = None
    inputs: Names = None
    outputs: Names = None
    location: OpLocation | None = None


class _AppendedToTensor(Table):
    offset: U64 = 0
    size: U64 = 0
    scale_type: DType100 = "UNKNOWN"
    scale_data: Bytes8 | None = None
    block_shape: BlockShape = "UNKNOWN"
    scale_offset: U64 = 0
    scale_size: U64 = 0


class TosaTensor(TensorTable):
    APPENDED: ClassVar = _AppendedToTensor

    name: Text | None = None
    shape: I32s = None
    type: DType100 = "UNKNOWN"
    data: TensorData | None = None
    variable: bool = False
    is_unranked: bool = False
    variable_name: Text | None = None


class TosaShape(TensorTable):
    name: Text | None = None
    rank: U32 = 0
    data: TensorData | None = None


class TosaBasicBlock(Table):
    name: Text | None = None
    operators: tuple[TosaOperator, ...] | None = None
    tensors: tuple[TosaTensor, ...] | None = None
    inputs: Names = None
    outputs: Names = None
    shapes: tuple[TosaShape, ...] | None = None


class TosaRegion(Table):
    name: Text | None = None
    blocks: tuple[TosaBasicBlock, ...] | None = None


class TosaGraph(Graph):
    VERSION = "1.0"
    APPENDED: ClassVar = Writer

    version: Version = Field(
        default_factory=lambda: Version(major=1, minor=0, patch=0, draft=False)
    )
    regions: tuple[TosaRegion, ...] | None = None
