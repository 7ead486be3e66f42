"""TOSA 0.50: flat blocks, with FP32 and an accumulator type on every accumulating operator."""

from typing import Annotated

from pydantic import Field

from tosa_schema.models import root, tables
from tosa_schema.models.common_0 import *
from tosa_schema.models.enums import DType50, Op41
from tosa_schema.models.operator import TAGGED, OperatorTable
from tosa_schema.models.root import BlockTable, Graph
from tosa_schema.models.tables import (
    ClampAttribute as ClampAttribute,
    PadAttribute as PadAttribute,
    RescaleAttribute as RescaleAttribute,
)
from tosa_schema.models.tensor import TensorTable
from tosa_schema.models.wire import I32


class PoolAttribute(tables.PoolAttribute):
    accum_dtype: DType50 = "UNKNOWN"


class ConvAttribute(tables.ConvAttribute):
    accum_dtype: DType50 = "UNKNOWN"


class TransposeConvAttribute(tables.TransposeConvAttribute):
    accum_dtype: DType50 = "UNKNOWN"


class MatMulAttribute(tables.MatMulAttribute):
    accum_dtype: DType50 = "UNKNOWN"


class FullyConnectedAttribute(tables.FullyConnectedAttribute):
    accum_dtype: DType50 = "UNKNOWN"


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
)


class TosaOperator(OperatorTable):
    op: Op41 = "UNKNOWN"
    attribute: Annotated[Attribute | None, TAGGED] = None


class TosaTensor(TensorTable):
    type: DType50 = "UNKNOWN"


class TosaBasicBlock(BlockTable):
    operators: tuple[TosaOperator, ...] | None = None
    tensors: tuple[TosaTensor, ...] | None = None


class Version(root.Version):
    major: Annotated[I32, Field(alias="_major")] = 0
    minor: Annotated[I32, Field(alias="_minor")] = 50
    patch: Annotated[I32, Field(alias="_patch")] = 0
    draft: Annotated[bool, Field(alias="_draft")] = False


class TosaGraph(Graph):
    VERSION = "0.50"

    version: Version = Field(default_factory=Version)
    blocks: tuple[TosaBasicBlock, ...] | None = None
