"""TOSA 1.0: renumbered enums, one attribute table per operator, and parameters as operands."""

from typing import Annotated, ClassVar

from pydantic import Field

from tosa_schema.models.enums import (
    BlockShape,
    DType100,
    Op100,
)
from tosa_schema.models.operator import TAGGED, AttributeType, OperatorTable
from tosa_schema.models.root import Graph, Version
from tosa_schema.models.tables_1_0 import (
    AbsAttribute,
    AddAttribute,
    ArgMaxAttribute,
    ArithmeticRightShiftAttribute,
    Attribute,
    AvgPool2dAttribute,
    BitwiseAndAttribute,
    BitwiseNotAttribute,
    BitwiseOrAttribute,
    BitwiseXorAttribute,
    CastAttribute,
    CeilAttribute,
    ClampAttribute,
    ClzAttribute,
    ConcatAttribute,
    CondIfAttribute,
    ConstAttribute,
    ConstShapeAttribute,
    Conv2dAttribute,
    Conv3dAttribute,
    CosAttribute,
    CustomAttribute,
    DepthwiseConv2dAttribute,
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
    TransposeConv2dAttribute,
    VariableAttribute,
    VariableReadAttribute,
    VariableWriteAttribute,
    WhileLoopAttribute,
)
from tosa_schema.models.tensor import TensorTable
from tosa_schema.models.wire import (
    U32,
    U64,
    Bytes8,
    I32s,
    Names,
    Table,
    TensorData,
    Text,
)
from tosa_schema.models.writer import Writer

__all__ = [
    "AbsAttribute",
    "AddAttribute",
    "ArgMaxAttribute",
    "ArithmeticRightShiftAttribute",
    "AvgPool2dAttribute",
    "BitwiseAndAttribute",
    "BitwiseNotAttribute",
    "BitwiseOrAttribute",
    "BitwiseXorAttribute",
    "CastAttribute",
    "CeilAttribute",
    "ClampAttribute",
    "ClzAttribute",
    "ConcatAttribute",
    "CondIfAttribute",
    "ConstAttribute",
    "ConstShapeAttribute",
    "Conv2dAttribute",
    "Conv3dAttribute",
    "CosAttribute",
    "CustomAttribute",
    "DepthwiseConv2dAttribute",
    "EqualAttribute",
    "ErfAttribute",
    "ExpAttribute",
    "FFT2dAttribute",
    "FloorAttribute",
    "GatherAttribute",
    "GreaterAttribute",
    "GreaterEqualAttribute",
    "IdentityAttribute",
    "IntDivAttribute",
    "LogAttribute",
    "LogicalAndAttribute",
    "LogicalLeftShiftAttribute",
    "LogicalNotAttribute",
    "LogicalOrAttribute",
    "LogicalRightShiftAttribute",
    "LogicalXorAttribute",
    "MatMulAttribute",
    "MaxPool2dAttribute",
    "MaximumAttribute",
    "MinimumAttribute",
    "MulAttribute",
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
    "ResizeAttribute",
    "ReverseAttribute",
    "RsqrtAttribute",
    "ScatterAttribute",
    "SelectAttribute",
    "SigmoidAttribute",
    "SinAttribute",
    "SliceAttribute",
    "SubAttribute",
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


class TosaShape(Table):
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
