"""TOSA 0.70: the tables of 0.60, with a stamp that files really store."""

from pydantic import Field

from tosa_schema.models.root import Graph, Version
from tosa_schema.models.v0_60 import (
    ArithmeticRightShiftAttribute,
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
    SliceAttribute,
    TableAttribute,
    TileAttribute,
    TosaBasicBlock,
    TosaOperator,
    TosaRegion,
    TosaTensor,
    TransposeAttribute,
    TransposeConvAttribute,
    WhileLoopAttribute,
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


class TosaGraph(Graph):
    VERSION = "0.70"

    version: Version = Field(
        default_factory=lambda: Version(major=0, minor=70, patch=0, draft=False)
    )
    regions: tuple[TosaRegion, ...] | None = None
