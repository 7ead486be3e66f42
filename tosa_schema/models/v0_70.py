"""TOSA 0.70: the tables of 0.60, with a stamp that files really store."""

from pydantic import Field

from tosa_schema.models.common_0 import *
from tosa_schema.models.root import Graph, Version as Version
from tosa_schema.models.v0_60 import (
    ClampAttribute as ClampAttribute,
    ConvAttribute as ConvAttribute,
    CustomAttribute as CustomAttribute,
    FFTAttribute as FFTAttribute,
    FullyConnectedAttribute as FullyConnectedAttribute,
    MatMulAttribute as MatMulAttribute,
    PadAttribute as PadAttribute,
    PoolAttribute as PoolAttribute,
    RescaleAttribute as RescaleAttribute,
    TosaBasicBlock as TosaBasicBlock,
    TosaOperator as TosaOperator,
    TosaRegion as TosaRegion,
    TosaTensor as TosaTensor,
    TransposeConvAttribute as TransposeConvAttribute,
)


class TosaGraph(Graph):
    VERSION = "0.70"

    version: Version = Field(
        default_factory=lambda: Version(major=0, minor=70, patch=0, draft=False)
    )
    regions: tuple[TosaRegion, ...] | None = None
