"""TOSA 1.0: renumbered enums, one attribute table per operator, and parameters as operands."""

from typing import Annotated, ClassVar

from pydantic import Field

from tosa_schema.models.common_1 import *
from tosa_schema.models.enums import BlockShape, DType100, Op100
from tosa_schema.models.operator import TAGGED, OperatorTable
from tosa_schema.models.root import BlockTable, Graph, Version as Version
from tosa_schema.models.tensor import TensorTable
from tosa_schema.models.wire import U64, Bytes8, I32s, Table, Text
from tosa_schema.models.writer import Writer


class _Convolution(Table):
    pad: I32s = None
    stride: I32s = None
    dilation: I32s = None
    local_bound: bool = False
    acc_type: DType100 = "UNKNOWN"


class _AppendedToCast(Table):
    input_unsigned: bool = False


class AvgPool2dAttribute(Table):
    kernel: I32s = None
    stride: I32s = None
    pad: I32s = None
    acc_type: DType100 = "UNKNOWN"


class Conv2dAttribute(_Convolution): ...


class Conv3dAttribute(_Convolution): ...


class DepthwiseConv2dAttribute(_Convolution): ...


class TransposeConv2dAttribute(Table):
    out_pad: I32s = None
    stride: I32s = None
    local_bound: bool = False
    acc_type: DType100 = "UNKNOWN"


class CastAttribute(Table):
    APPENDED: ClassVar = _AppendedToCast


Attribute = (
    ArgMaxAttribute
    | AvgPool2dAttribute
    | Conv2dAttribute
    | Conv3dAttribute
    | DepthwiseConv2dAttribute
    | FFT2dAttribute
    | MatMulAttribute
    | MaxPool2dAttribute
    | RFFT2dAttribute
    | TransposeConv2dAttribute
    | ClampToResize
    | CastAttribute
    | RescaleToConstShape
)


class TosaOperator(OperatorTable):
    op: Op100 = "UNKNOWN"
    attribute: Annotated[Attribute | None, TAGGED] = None
    location: OpLocation | None = None


class _AppendedToTensor(Table):
    offset: U64 = 0
    size: U64 = 0
    scale_type: DType100 = "UNKNOWN"
    scale_data: Bytes8 | None = None
    block_shape: BlockShape = "UNKNOWN"
    scale_offset: U64 = 0
    scale_size: U64 = 0


class TosaTensor(TensorTable):
    APPENDED: ClassVar = _AppendedToTensor

    type: DType100 = "UNKNOWN"
    variable: bool = False
    is_unranked: bool = False
    variable_name: Text | None = None


class TosaBasicBlock(BlockTable):
    operators: tuple[TosaOperator, ...] | None = None
    tensors: tuple[TosaTensor, ...] | None = None
    shapes: tuple[TosaShape, ...] | None = None


class TosaRegion(Table):
    name: Text | None = None
    blocks: tuple[TosaBasicBlock, ...] | None = None


class TosaGraph(Graph):
    VERSION = "1.0"
    APPENDED: ClassVar = Writer

    version: Version = Field(
        default_factory=lambda: Version(major=1, minor=0, patch=0, draft=False)
    )
    regions: tuple[TosaRegion, ...] | None = None
