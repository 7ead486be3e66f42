"""TOSA 0.90: the tables of 0.80.1, with shapes as operands and operators that compute them."""

from typing import Annotated

from pydantic import Field

from tosa_schema.models.enums import (
    Op90,
)
from tosa_schema.models.operator import TAGGED, AttributeType, OperatorTable
from tosa_schema.models.root import Graph, Version
from tosa_schema.models.v0_80 import (
    ArithmeticRightShiftAttribute,
    Attribute,
    AxisAttribute,
    ClampAttribute,
    CondIfAttribute,
    ConvAttribute,
    CustomAttribute,
    FFTAttribute,
    FullyConnectedAttribute,
    MatMulAttribute,
    MulAttribute,
    NegateAttribute,
    PadAttribute,
    PoolAttribute,
    RescaleAttribute,
    ReshapeAttribute,
    ResizeAttribute,
    RFFTAttribute,
    SliceAttribute,
    TableAttribute,
    TileAttribute,
    TosaTensor,
    TransposeAttribute,
    TransposeConvAttribute,
    WhileLoopAttribute,
)
from tosa_schema.models.wire import (
    Names,
    Table,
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
    "RFFTAttribute",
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


class TosaOperator(OperatorTable):
    op: Op90 = "UNKNOWN"
    attribute_type: AttributeType = "NONE"
    attribute: Annotated[Attribute | None, TAGGED] = None
    inputs: Names = None
    outputs: Names = None


class TosaBasicBlock(Table):
    name: Text | None = None
    operators: tuple[TosaOperator, ...] | None = None
    tensors: tuple[TosaTensor, ...] | None = None
    inputs: Names = None
    outputs: Names = None


class TosaRegion(Table):
    name: Text | None = None
    blocks: tuple[TosaBasicBlock, ...] | None = None


class TosaGraph(Graph):
    VERSION = "0.90"

    version: Version = Field(
        default_factory=lambda: Version(major=0, minor=90, patch=0, draft=False)
    )
    regions: tuple[TosaRegion, ...] | None = None
