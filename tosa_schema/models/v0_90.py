"""TOSA 0.90: the tables of 0.80.1, with shapes as operands and operators that compute them."""

from typing import Annotated

from pydantic import Field

from tosa_schema.models.enums import Op90
from tosa_schema.models.operator import TAGGED, AttributeType, OperatorTable
from tosa_schema.models.root import Graph, Version as Version
from tosa_schema.models.v0_80 import (
    ArithmeticRightShiftAttribute as ArithmeticRightShiftAttribute,
    Attribute,
    AxisAttribute as AxisAttribute,
    ClampAttribute as ClampAttribute,
    CondIfAttribute as CondIfAttribute,
    ConvAttribute as ConvAttribute,
    CustomAttribute as CustomAttribute,
    FFTAttribute as FFTAttribute,
    FullyConnectedAttribute as FullyConnectedAttribute,
    MatMulAttribute as MatMulAttribute,
    MulAttribute as MulAttribute,
    NegateAttribute as NegateAttribute,
    PadAttribute as PadAttribute,
    PoolAttribute as PoolAttribute,
    RescaleAttribute as RescaleAttribute,
    ReshapeAttribute as ReshapeAttribute,
    ResizeAttribute as ResizeAttribute,
    RFFTAttribute as RFFTAttribute,
    SliceAttribute as SliceAttribute,
    TableAttribute as TableAttribute,
    TileAttribute as TileAttribute,
    TosaTensor as TosaTensor,
    TransposeAttribute as TransposeAttribute,
    TransposeConvAttribute as TransposeConvAttribute,
    WhileLoopAttribute as WhileLoopAttribute,
)
from tosa_schema.models.wire import Names, Table, Text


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
