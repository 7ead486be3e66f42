"""TOSA 0.90: the tables of 0.80.1, with shapes as operands and operators that compute them."""

from typing import Annotated

from pydantic import Field

from tosa_schema.models.common_0 import *
from tosa_schema.models.enums import Op90
from tosa_schema.models.operator import TAGGED, OperatorTable
from tosa_schema.models.root import BlockTable, Graph, Version as Version
from tosa_schema.models.v0_80 import (
    Attribute,
    ClampAttribute as ClampAttribute,
    ConvAttribute as ConvAttribute,
    CustomAttribute as CustomAttribute,
    FFTAttribute as FFTAttribute,
    FullyConnectedAttribute as FullyConnectedAttribute,
    MatMulAttribute as MatMulAttribute,
    PadAttribute as PadAttribute,
    PoolAttribute as PoolAttribute,
    RescaleAttribute as RescaleAttribute,
    RFFTAttribute as RFFTAttribute,
    TosaTensor as TosaTensor,
    TransposeConvAttribute as TransposeConvAttribute,
)
from tosa_schema.models.wire import Table, Text


class TosaOperator(OperatorTable):
    op: Op90 = "UNKNOWN"
    attribute: Annotated[Attribute | None, TAGGED] = None


class TosaBasicBlock(BlockTable):
    operators: tuple[TosaOperator, ...] | None = None
    tensors: tuple[TosaTensor, ...] | None = None


class TosaRegion(Table):
    name: Text | None = None
    blocks: tuple[TosaBasicBlock, ...] | None = None


class TosaGraph(Graph):
    VERSION = "0.90"

    version: Version = Field(
        default_factory=lambda: Version(major=0, minor=90, patch=0, draft=False)
    )
    regions: tuple[TosaRegion, ...] | None = None
