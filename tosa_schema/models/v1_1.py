"""The draft of TOSA 1.1. It only appends to 1.0: types, operators, and the scales of a tensor."""

from typing import Annotated, ClassVar

from pydantic import Field

from tosa_schema.models.enums import BlockShape, DType110, Op110
from tosa_schema.models.operator import TAGGED, AttributeType, OperatorTable
from tosa_schema.models.root import Graph, Version
from tosa_schema.models.tables_1_0 import (
    AbsAttribute,
    AddAttribute,
    ArgMaxAttribute,
    ArithmeticRightShiftAttribute,
    BitwiseAndAttribute,
    BitwiseNotAttribute,
    BitwiseOrAttribute,
    BitwiseXorAttribute,
    CeilAttribute,
    ClampAttribute,
    ClzAttribute,
    ConcatAttribute,
    CondIfAttribute,
    ConstAttribute,
    ConstShapeAttribute,
    CosAttribute,
    CustomAttribute,
    EqualAttribute,
    ErfAttribute,
    ExpAttribute,
    FFT2dAttribute,
    FloorAttribute,
    GatherAttribute,
    GreaterAttribute,
    GreaterEqualAttribute,
    IdentityAttribute,
    IntDivAttribute,
    LogAttribute,
    LogicalAndAttribute,
    LogicalLeftShiftAttribute,
    LogicalNotAttribute,
    LogicalOrAttribute,
    LogicalRightShiftAttribute,
    LogicalXorAttribute,
    MatMulAttribute,
    MaximumAttribute,
    MaxPool2dAttribute,
    MinimumAttribute,
    MulAttribute,
    NegateAttribute,
    PadAttribute,
    PowAttribute,
    ReciprocalAttribute,
    ReduceAllAttribute,
    ReduceAnyAttribute,
    ReduceMaxAttribute,
    ReduceMinAttribute,
    ReduceProductAttribute,
    ReduceSumAttribute,
    RescaleAttribute,
    ReshapeAttribute,
    ResizeAttribute,
    ReverseAttribute,
    RFFT2dAttribute,
    RsqrtAttribute,
    ScatterAttribute,
    SelectAttribute,
    SigmoidAttribute,
    SinAttribute,
    SliceAttribute,
    SubAttribute,
    TableAttribute,
    TanhAttribute,
    TileAttribute,
    TransposeAttribute,
    VariableAttribute,
    VariableReadAttribute,
    VariableWriteAttribute,
    WhileLoopAttribute,
)
from tosa_schema.models.tables_1_1 import (
    AddShapeAttribute,
    ArgMinAttribute,
    AssertEqualShapeAttribute,
    AvgPool2dAdaptiveAttribute,
    AvgPool2dAttribute,
    CastAttribute,
    CastFromBlockScaledAttribute,
    CastToBlockScaledAttribute,
    ConcatShapeAttribute,
    Conv2dAttribute,
    Conv2dBlockScaledAttribute,
    Conv3dAttribute,
    DepthwiseConv2dAttribute,
    DimAttribute,
    DivCeilShapeAttribute,
    DivFloorShapeAttribute,
    Exp2ShapeAttribute,
    Log2CeilShapeAttribute,
    Log2FloorShapeAttribute,
    MatMulTAttribute,
    MatMulTBlockScaledAttribute,
    MaxPool2dAdaptiveAttribute,
    MaxShapeAttribute,
    MinShapeAttribute,
    ModShapeAttribute,
    MulShapeAttribute,
    ReshapeBlockScaledAttribute,
    RowGatherAttribute,
    RowGatherBlockScaledAttribute,
    SliceShapeAttribute,
    SubShapeAttribute,
    TransposeConv2dAttribute,
)
from tosa_schema.models.tensor import TensorTable
from tosa_schema.models.v1_0 import OpLocation, TosaShape
from tosa_schema.models.wire import U64, I32s, Names, Table, TensorData, Text
from tosa_schema.models.writer import Writer

__all__ = [
    "AbsAttribute",
    "AddAttribute",
    "AddShapeAttribute",
    "ArgMaxAttribute",
    "ArgMinAttribute",
    "ArithmeticRightShiftAttribute",
    "AssertEqualShapeAttribute",
    "AvgPool2dAdaptiveAttribute",
    "AvgPool2dAttribute",
    "BitwiseAndAttribute",
    "BitwiseNotAttribute",
    "BitwiseOrAttribute",
    "BitwiseXorAttribute",
    "CastAttribute",
    "CastFromBlockScaledAttribute",
    "CastToBlockScaledAttribute",
    "CeilAttribute",
    "ClampAttribute",
    "ClzAttribute",
    "ConcatAttribute",
    "ConcatShapeAttribute",
    "CondIfAttribute",
    "ConstAttribute",
    "ConstShapeAttribute",
    "Conv2dAttribute",
    "Conv2dBlockScaledAttribute",
    "Conv3dAttribute",
    "CosAttribute",
    "CustomAttribute",
    "DepthwiseConv2dAttribute",
    "DimAttribute",
    "DivCeilShapeAttribute",
    "DivFloorShapeAttribute",
    "EqualAttribute",
    "ErfAttribute",
    "Exp2ShapeAttribute",
    "ExpAttribute",
    "FFT2dAttribute",
    "FloorAttribute",
    "GatherAttribute",
    "GreaterAttribute",
    "GreaterEqualAttribute",
    "IdentityAttribute",
    "IntDivAttribute",
    "Log2CeilShapeAttribute",
    "Log2FloorShapeAttribute",
    "LogAttribute",
    "LogicalAndAttribute",
    "LogicalLeftShiftAttribute",
    "LogicalNotAttribute",
    "LogicalOrAttribute",
    "LogicalRightShiftAttribute",
    "LogicalXorAttribute",
    "MatMulAttribute",
    "MatMulTAttribute",
    "MatMulTBlockScaledAttribute",
    "MaxPool2dAdaptiveAttribute",
    "MaxPool2dAttribute",
    "MaxShapeAttribute",
    "MaximumAttribute",
    "MinShapeAttribute",
    "MinimumAttribute",
    "ModShapeAttribute",
    "MulAttribute",
    "MulShapeAttribute",
    "NegateAttribute",
    "OpLocation",
    "PadAttribute",
    "PowAttribute",
    "RFFT2dAttribute",
    "ReciprocalAttribute",
    "ReduceAllAttribute",
    "ReduceAnyAttribute",
    "ReduceMaxAttribute",
    "ReduceMinAttribute",
    "ReduceProductAttribute",
    "ReduceSumAttribute",
    "RescaleAttribute",
    "ReshapeAttribute",
    "ReshapeBlockScaledAttribute",
    "ResizeAttribute",
    "ReverseAttribute",
    "RowGatherAttribute",
    "RowGatherBlockScaledAttribute",
    "RsqrtAttribute",
    "ScatterAttribute",
    "SelectAttribute",
    "SigmoidAttribute",
    "SinAttribute",
    "SliceAttribute",
    "SliceShapeAttribute",
    "SubAttribute",
    "SubShapeAttribute",
    "TableAttribute",
    "TanhAttribute",
    "TileAttribute",
    "TosaBasicBlock",
    "TosaGraph",
    "TosaOperator",
    "TosaRegion",
    "TosaShape",
    "TosaTensor",
    "TransposeAttribute",
    "TransposeConv2dAttribute",
    "VariableAttribute",
    "VariableReadAttribute",
    "VariableWriteAttribute",
    "Version",
    "WhileLoopAttribute",
]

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
    attribute_type: AttributeType = "NONE"
    attribute: Annotated[_Attribute | None, TAGGED] = None
    inputs: Names = None
    outputs: Names = None
    location: OpLocation | None = None


class _LastSlotsOfTensor(Table):
    offset: U64 = 0
    size: U64 = 0
    scale_type: DType110 = "UNKNOWN"
    scale_data: TensorData = b""
    block_shape: BlockShape = "UNKNOWN"
    scale_offset: U64 = 0
    scale_size: U64 = 0


class TosaTensor(TensorTable):
    APPENDED: ClassVar = _LastSlotsOfTensor
    WRITES_APPENDED: ClassVar = True

    name: Text | None = None
    shape: I32s = None
    type: DType110 = "UNKNOWN"
    data: TensorData | None = None
    variable: bool = False
    is_unranked: bool = False
    variable_name: Text | None = None
    scale_type: DType110 = "UNKNOWN"
    scale_data: TensorData = b""
    """Never absent, since writers give every tensor one, if only an empty one."""
    block_shape: BlockShape = "UNKNOWN"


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
    VERSION = "1.1"
    APPENDED: ClassVar = Writer
    WRITES_APPENDED: ClassVar = True

    version: Version = Field(default_factory=lambda: Version(major=1, minor=1, patch=0, draft=True))
    regions: tuple[TosaRegion, ...] | None = None
