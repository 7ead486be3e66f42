"""The tables that 1.0 and 1.1 share. The module of each republishes them."""

from tosa_schema.models.enums import NanPropagationMode, ResizeMode, RoundingMode
from tosa_schema.models.tensor import DataTable
from tosa_schema.models.wire import I32, U32, Bytes, Bytes8, I32s, Table, TensorData, Text


class ArgMaxAttribute(Table):
    axis: I32 = 0
    nan_mode: NanPropagationMode = "UNKNOWN"


class FFT2dAttribute(Table):
    inverse: bool = False
    local_bound: bool = False


class MatMulAttribute(Table): ...


class MaxPool2dAttribute(Table):
    kernel: I32s = None
    stride: I32s = None
    pad: I32s = None
    nan_mode: NanPropagationMode = "UNKNOWN"


class RFFT2dAttribute(Table):
    local_bound: bool = False


class ClampAttribute(Table):
    min_val: Bytes8 | None = None
    max_val: Bytes8 | None = None
    nan_mode: NanPropagationMode = "UNKNOWN"


class ErfAttribute(Table): ...


class SigmoidAttribute(Table): ...


class TanhAttribute(Table): ...


class AddAttribute(Table): ...


class ArithmeticRightShiftAttribute(Table):
    round: bool = False


class BitwiseAndAttribute(Table): ...


class BitwiseOrAttribute(Table): ...


class BitwiseXorAttribute(Table): ...


class IntDivAttribute(Table): ...


class LogicalAndAttribute(Table): ...


class LogicalLeftShiftAttribute(Table): ...


class LogicalRightShiftAttribute(Table): ...


class LogicalOrAttribute(Table): ...


class LogicalXorAttribute(Table): ...


class MaximumAttribute(Table):
    nan_mode: NanPropagationMode = "UNKNOWN"


class MinimumAttribute(Table):
    nan_mode: NanPropagationMode = "UNKNOWN"


class MulAttribute(Table): ...


class PowAttribute(Table): ...


class SubAttribute(Table): ...


class TableAttribute(Table): ...


class AbsAttribute(Table): ...


class BitwiseNotAttribute(Table): ...


class CeilAttribute(Table): ...


class ClzAttribute(Table): ...


class CosAttribute(Table): ...


class ExpAttribute(Table): ...


class FloorAttribute(Table): ...


class LogAttribute(Table): ...


class LogicalNotAttribute(Table): ...


class NegateAttribute(Table): ...


class ReciprocalAttribute(Table): ...


class RsqrtAttribute(Table): ...


class SinAttribute(Table): ...


class SelectAttribute(Table): ...


class EqualAttribute(Table): ...


class GreaterAttribute(Table): ...


class GreaterEqualAttribute(Table): ...


class ReduceAllAttribute(Table):
    axis: I32 = 0


class ReduceAnyAttribute(Table):
    axis: I32 = 0


class ReduceMaxAttribute(Table):
    axis: I32 = 0
    nan_mode: NanPropagationMode = "UNKNOWN"


class ReduceMinAttribute(Table):
    axis: I32 = 0
    nan_mode: NanPropagationMode = "UNKNOWN"


class ReduceProductAttribute(Table):
    axis: I32 = 0


class ReduceSumAttribute(Table):
    axis: I32 = 0


class ConcatAttribute(Table):
    axis: I32 = 0


class PadAttribute(Table): ...


class ReshapeAttribute(Table): ...


class ReverseAttribute(Table):
    axis: I32 = 0


class SliceAttribute(Table): ...


class TileAttribute(Table): ...


class TransposeAttribute(Table):
    perms: I32s = None


class GatherAttribute(Table): ...


class ScatterAttribute(Table): ...


class ResizeAttribute(Table):
    mode: ResizeMode = "UNKNOWN"


class RescaleAttribute(Table):
    scale32: bool = False
    rounding_mode: RoundingMode = "UNKNOWN"
    per_channel: bool = False
    input_unsigned: bool = False
    output_unsigned: bool = False


class ConstAttribute(Table): ...


class IdentityAttribute(Table): ...


class CustomAttribute(Table):
    operator_name: Text | None = None
    domain_name: Text | None = None
    implementation_attrs: Bytes | None = None


class CondIfAttribute(Table):
    then_graph: Text | None = None
    else_graph: Text | None = None


class WhileLoopAttribute(Table):
    cond_graph: Text | None = None
    body_graph: Text | None = None


class VariableAttribute(Table): ...


class VariableWriteAttribute(Table): ...


class VariableReadAttribute(Table): ...


class ConstShapeAttribute(Table): ...


class OpLocation(Table):
    text: Text | None = None


class TosaShape(DataTable):
    name: Text | None = None
    rank: U32 = 0
    data: TensorData | None = None


# Stretches of the attribute union that are alike in both versions, in wire order.
ClampToResize = (
    ClampAttribute
    | ErfAttribute
    | SigmoidAttribute
    | TanhAttribute
    | AddAttribute
    | ArithmeticRightShiftAttribute
    | BitwiseAndAttribute
    | BitwiseOrAttribute
    | BitwiseXorAttribute
    | IntDivAttribute
    | LogicalAndAttribute
    | LogicalLeftShiftAttribute
    | LogicalRightShiftAttribute
    | LogicalOrAttribute
    | LogicalXorAttribute
    | MaximumAttribute
    | MinimumAttribute
    | MulAttribute
    | PowAttribute
    | SubAttribute
    | TableAttribute
    | AbsAttribute
    | BitwiseNotAttribute
    | CeilAttribute
    | ClzAttribute
    | CosAttribute
    | ExpAttribute
    | FloorAttribute
    | LogAttribute
    | LogicalNotAttribute
    | NegateAttribute
    | ReciprocalAttribute
    | RsqrtAttribute
    | SinAttribute
    | SelectAttribute
    | EqualAttribute
    | GreaterAttribute
    | GreaterEqualAttribute
    | ReduceAllAttribute
    | ReduceAnyAttribute
    | ReduceMaxAttribute
    | ReduceMinAttribute
    | ReduceProductAttribute
    | ReduceSumAttribute
    | ConcatAttribute
    | PadAttribute
    | ReshapeAttribute
    | ReverseAttribute
    | SliceAttribute
    | TileAttribute
    | TransposeAttribute
    | GatherAttribute
    | ScatterAttribute
    | ResizeAttribute
)
RescaleToConstShape = (
    RescaleAttribute
    | ConstAttribute
    | IdentityAttribute
    | CustomAttribute
    | CondIfAttribute
    | WhileLoopAttribute
    | VariableAttribute
    | VariableWriteAttribute
    | VariableReadAttribute
    | ConstShapeAttribute
)
