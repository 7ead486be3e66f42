"""TOSA 0.60: regions, FFTs, and float attributes as the four bytes of an FP32 value."""

from typing import Annotated

from pydantic import Field

from tosa_schema.models import root, tables
from tosa_schema.models.common_0 import *
from tosa_schema.models.enums import DType50, Op60
from tosa_schema.models.operator import TAGGED, OperatorTable
from tosa_schema.models.root import BlockTable, Graph
from tosa_schema.models.tables import (
    ConvAttribute as ConvAttribute,
    FullyConnectedAttribute as FullyConnectedAttribute,
    MatMulAttribute as MatMulAttribute,
    RescaleAttribute as RescaleAttribute,
    TransposeConvAttribute as TransposeConvAttribute,
)
from tosa_schema.models.tables_0_60 import (
    ClampAttribute as ClampAttribute,
    PadAttribute as PadAttribute,
)
from tosa_schema.models.tensor import TensorTable
from tosa_schema.models.wire import I32, Bytes, Table, Text


class PoolAttribute(tables.PoolAttribute):
    accum_dtype: DType50 = "UNKNOWN"


class CustomAttribute(Table):
    identifier: Text | None = None
    config: Text | None = None
    implementation_attrs: Bytes | None = None


class FFTAttribute(Table):
    inverse: bool = False


Attribute = (
    PoolAttribute
    | ConvAttribute
    | TransposeConvAttribute
    | PadAttribute
    | AxisToResize
    | ClampAttribute
    | RescaleAttribute
    | MulToTable
    | MatMulAttribute
    | FullyConnectedAttribute
    | NegateAttribute
    | CustomAttribute
    | FFTAttribute
)


class TosaOperator(OperatorTable):
    op: Op60 = "UNKNOWN"
    attribute: Annotated[Attribute | None, TAGGED] = None


class TosaTensor(TensorTable):
    type: DType50 = "UNKNOWN"


class TosaBasicBlock(BlockTable):
    operators: tuple[TosaOperator, ...] | None = None
    tensors: tuple[TosaTensor, ...] | None = None


class TosaRegion(Table):
    name: Text | None = None
    blocks: tuple[TosaBasicBlock, ...] | None = None


class Version(root.Version):
    major: Annotated[I32, Field(alias="_major")] = 0
    minor: Annotated[I32, Field(alias="_minor")] = 60
    patch: Annotated[I32, Field(alias="_patch")] = 0
    draft: Annotated[bool, Field(alias="_draft")] = False


class TosaGraph(Graph):
    VERSION = "0.60"

    version: Version = Field(default_factory=Version)
    regions: tuple[TosaRegion, ...] | None = None
