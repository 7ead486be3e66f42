"""TOSA 0.60: regions, FFTs, and float attributes as the four bytes of an FP32 value."""

from typing import Annotated

from pydantic import Field

from tosa_schema.models import root, tables
from tosa_schema.models.enums import (
    DType50,
    Op60,
)
from tosa_schema.models.operator import TAGGED, AttributeType, OperatorTable
from tosa_schema.models.root import Graph
from tosa_schema.models.tables import (
    ArithmeticRightShiftAttribute,
    AxisAttribute,
    CondIfAttribute,
    ConvAttribute,
    FullyConnectedAttribute,
    MatMulAttribute,
    MulAttribute,
    NegateAttribute,
    RescaleAttribute,
    ReshapeAttribute,
    ResizeAttribute,
    SliceAttribute,
    TableAttribute,
    TileAttribute,
    TransposeAttribute,
    TransposeConvAttribute,
    WhileLoopAttribute,
)
from tosa_schema.models.tables_0_60 import ClampAttribute, PadAttribute
from tosa_schema.models.tensor import TensorTable
from tosa_schema.models.wire import (
    I32,
    I32s,
    Key,
    Names,
    Table,
    TensorData,
    Text,
)

__all__ = [
    "ArithmeticRightShiftAttribute",
    "AxisAttribute",
    "ClampAttribute",
    "CondIfAttribute",
    "ConvAttribute",
    "CustomAttribute",
    "FFTAttribute",
    "FullyConnectedAttribute",
    "MatMulAttribute",
    "MulAttribute",
    "NegateAttribute",
    "PadAttribute",
    "PoolAttribute",
    "RescaleAttribute",
    "ReshapeAttribute",
    "ResizeAttribute",
    "SliceAttribute",
    "TableAttribute",
    "TileAttribute",
    "TosaBasicBlock",
    "TosaGraph",
    "TosaOperator",
    "TosaRegion",
    "TosaTensor",
    "TransposeAttribute",
    "TransposeConvAttribute",
    "Version",
    "WhileLoopAttribute",
]


class PoolAttribute(tables.PoolAttribute):
    accum_dtype: DType50 = "UNKNOWN"


class CustomAttribute(Table):
    identifier: Text | None = None
    config: Text | None = None
    implementation_attrs: bytes | None = None


class FFTAttribute(Table):
    inverse: bool = False


Attribute = (
    PoolAttribute
    | ConvAttribute
    | TransposeConvAttribute
    | PadAttribute
    | AxisAttribute
    | ReshapeAttribute
    | SliceAttribute
    | TileAttribute
    | ResizeAttribute
    | ClampAttribute
    | RescaleAttribute
    | MulAttribute
    | ArithmeticRightShiftAttribute
    | CondIfAttribute
    | WhileLoopAttribute
    | TransposeAttribute
    | TableAttribute
    | MatMulAttribute
    | FullyConnectedAttribute
    | NegateAttribute
    | CustomAttribute
    | FFTAttribute
)


class TosaOperator(OperatorTable):
    op: Op60 = "UNKNOWN"
    attribute_type: AttributeType = "NONE"
    attribute: Annotated[Attribute | None, TAGGED] = None
    inputs: Names = None
    outputs: Names = None


class TosaTensor(TensorTable):
    name: Text | None = None
    shape: I32s = None
    type: DType50 = "UNKNOWN"
    data: TensorData | None = None


class TosaBasicBlock(Table):
    name: Text | None = None
    operators: tuple[TosaOperator, ...] | None = None
    tensors: tuple[TosaTensor, ...] | None = None
    inputs: Names = None
    outputs: Names = None


class TosaRegion(Table):
    name: Text | None = None
    blocks: tuple[TosaBasicBlock, ...] | None = None


class Version(root.Version):
    major: Annotated[I32, Key("_major")] = 0
    minor: Annotated[I32, Key("_minor")] = 60
    patch: Annotated[I32, Key("_patch")] = 0
    draft: Annotated[bool, Key("_draft")] = False


class TosaGraph(Graph):
    VERSION = "0.60"

    version: Version = Field(default_factory=Version)
    regions: tuple[TosaRegion, ...] | None = None
