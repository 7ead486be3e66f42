"""TOSA 0.41: flat blocks.

Four layouts shipped under this stamp. Each only appends to the first, or renames FLOAT to FP32, so
these models hold them all: `accum_dtype` is UNKNOWN where a file lacks it, and FP32 reads as FLOAT.
"""

from typing import Annotated

from pydantic import Field

from tosa_schema.models import root, tables
from tosa_schema.models.common_0 import *
from tosa_schema.models.enums import DType41, Op41
from tosa_schema.models.operator import TAGGED, OperatorTable
from tosa_schema.models.root import BlockTable, Graph
from tosa_schema.models.tables import (
    ClampAttribute as ClampAttribute,
    PadAttribute as PadAttribute,
    RescaleAttribute as RescaleAttribute,
)
from tosa_schema.models.tensor import TensorTable
from tosa_schema.models.wire import I32, Added


class PoolAttribute(tables.PoolAttribute):
    accum_dtype: Annotated[DType41, Added((0, 50, 0))] = "UNKNOWN"


class ConvAttribute(tables.ConvAttribute):
    accum_dtype: Annotated[DType41, Added((0, 50, 0))] = "UNKNOWN"


class TransposeConvAttribute(tables.TransposeConvAttribute):
    accum_dtype: Annotated[DType41, Added((0, 50, 0))] = "UNKNOWN"


class MatMulAttribute(tables.MatMulAttribute):
    accum_dtype: Annotated[DType41, Added((0, 50, 0))] = "UNKNOWN"


class FullyConnectedAttribute(tables.FullyConnectedAttribute):
    accum_dtype: Annotated[DType41, Added((0, 50, 0))] = "UNKNOWN"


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
    type: DType41 = "UNKNOWN"


class TosaBasicBlock(BlockTable):
    operators: tuple[TosaOperator, ...] | None = None
    tensors: tuple[TosaTensor, ...] | None = None


class Version(root.Version):
    major: Annotated[I32, Field(alias="_major")] = 0
    minor: Annotated[I32, Field(alias="_minor")] = 41
    patch: Annotated[I32, Field(alias="_patch")] = 0
    draft: Annotated[bool, Field(alias="_draft")] = True


class TosaGraph(Graph):
    VERSION = "0.41"

    version: Version = Field(default_factory=Version)
    blocks: tuple[TosaBasicBlock, ...] | None = None
