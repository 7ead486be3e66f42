"""TOSA 0.50: flat blocks, with FP32 and an accumulator type on every accumulating operator."""

from typing import Annotated

from pydantic import Field

from tosa_schema.models import root, tables
from tosa_schema.models.enums import DType50, Op41
from tosa_schema.models.operator import TAGGED, AttributeType, OperatorTable
from tosa_schema.models.root import Graph
from tosa_schema.models.tables import (
    ArithmeticRightShiftAttribute as ArithmeticRightShiftAttribute,
    AxisAttribute as AxisAttribute,
    ClampAttribute as ClampAttribute,
    CondIfAttribute as CondIfAttribute,
    MulAttribute as MulAttribute,
    NegateAttribute as NegateAttribute,
    PadAttribute as PadAttribute,
    RescaleAttribute as RescaleAttribute,
    ReshapeAttribute as ReshapeAttribute,
    ResizeAttribute as ResizeAttribute,
    SliceAttribute as SliceAttribute,
    TableAttribute as TableAttribute,
    TileAttribute as TileAttribute,
    TransposeAttribute as TransposeAttribute,
    WhileLoopAttribute as WhileLoopAttribute,
)
from tosa_schema.models.tensor import TensorTable
from tosa_schema.models.wire import I32, I32s, Names, Table, TensorData, Text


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
)


class TosaOperator(OperatorTable):
    op: Op41 = "UNKNOWN"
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


class Version(root.Version):
    major: Annotated[I32, Field(alias="_major")] = 0
    minor: Annotated[I32, Field(alias="_minor")] = 50
    patch: Annotated[I32, Field(alias="_patch")] = 0
    draft: Annotated[bool, Field(alias="_draft")] = False


class TosaGraph(Graph):
    VERSION = "0.50"

    version: Version = Field(default_factory=Version)
    blocks: tuple[TosaBasicBlock, ...] | None = None
