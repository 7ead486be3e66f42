"""TOSA 0.80: variables, SHAPE and unsigned flags.

The drafts, 0.80.0 and 0.80.1 only append or rename, so these models hold them all.
"""

from typing import Annotated

from pydantic import AliasChoices, Field

from tosa_schema.models import tables
from tosa_schema.models.common_0 import *
from tosa_schema.models.enums import DType80, Op80
from tosa_schema.models.operator import TAGGED, OperatorTable
from tosa_schema.models.root import BlockTable, Graph, Version as Version
from tosa_schema.models.tables import (
    FullyConnectedAttribute as FullyConnectedAttribute,
    MatMulAttribute as MatMulAttribute,
)
from tosa_schema.models.tables_0_60 import (
    ClampAttribute as ClampAttribute,
    PadAttribute as PadAttribute,
)
from tosa_schema.models.tensor import TensorTable
from tosa_schema.models.wire import Added, Bytes, Renamed, Table, Text


class PoolAttribute(tables.PoolAttribute):
    accum_dtype: DType80 = "UNKNOWN"


class ConvAttribute(tables.ConvAttribute):
    local_bound: Annotated[bool, Added((0, 80, 1))] = False


class TransposeConvAttribute(tables.TransposeConvAttribute):
    local_bound: Annotated[bool, Added((0, 80, 1))] = False


class RescaleAttribute(tables.RescaleAttribute):
    input_unsigned: Annotated[bool, Added((0, 80, 0))] = False
    output_unsigned: Annotated[bool, Added((0, 80, 0))] = False


class CustomAttribute(Table):
    operator_name: Annotated[
        Text | None,
        Renamed("identifier", (0, 80, 1)),
        Field(validation_alias=AliasChoices("operator_name", "identifier")),
    ] = None
    domain_name: Annotated[
        Text | None,
        Renamed("config", (0, 80, 1)),
        Field(validation_alias=AliasChoices("domain_name", "config")),
    ] = None
    implementation_attrs: Bytes | None = None


class FFTAttribute(Table):
    inverse: bool = False
    local_bound: Annotated[bool, Added((0, 80, 1))] = False


class RFFTAttribute(Table):
    local_bound: bool = False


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
    | RFFTAttribute
)


class TosaOperator(OperatorTable):
    op: Op80 = "UNKNOWN"
    attribute: Annotated[Attribute | None, TAGGED] = None


class TosaTensor(TensorTable):
    type: DType80 = "UNKNOWN"
    variable: Annotated[bool, Added((0, 80, 0))] = False
    is_unranked: Annotated[bool, Added((0, 80, 0))] = False
    variable_name: Text | None = None


class TosaBasicBlock(BlockTable):
    operators: tuple[TosaOperator, ...] | None = None
    tensors: tuple[TosaTensor, ...] | None = None


class TosaRegion(Table):
    name: Text | None = None
    blocks: tuple[TosaBasicBlock, ...] | None = None


class TosaGraph(Graph):
    VERSION = "0.80"

    version: Version = Field(
        default_factory=lambda: Version(major=0, minor=80, patch=0, draft=False)
    )
    regions: tuple[TosaRegion, ...] | None = None
