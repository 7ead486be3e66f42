"""The attribute tables that all 0.x versions share. The module of each republishes them."""

from tosa_schema.models.enums import ResizeMode
from tosa_schema.models.wire import I32, I16s, I32s, Table, Text


class AxisAttribute(Table):
    axis: I32 = 0


class ReshapeAttribute(Table):
    new_shape: I32s = None


class SliceAttribute(Table):
    start: I32s = None
    size: I32s = None


class TileAttribute(Table):
    multiples: I32s = None


class ResizeAttribute(Table):
    scale: I16s = None
    offset: I16s = None
    border: I16s = None
    mode: ResizeMode = "UNKNOWN"


class MulAttribute(Table):
    shift: I32 = 0


class ArithmeticRightShiftAttribute(Table):
    round: bool = False


class CondIfAttribute(Table):
    then_branch: Text | None = None
    else_branch: Text | None = None


class WhileLoopAttribute(Table):
    cond_branch: Text | None = None
    body_branch: Text | None = None


class TransposeAttribute(Table):
    perms: I32s = None


class TableAttribute(Table):
    table: I16s = None


class NegateAttribute(Table):
    input1_zp: I32 = 0
    output_zp: I32 = 0


# Stretches of the attribute union that are alike in all these versions, in wire order.
AxisToResize = AxisAttribute | ReshapeAttribute | SliceAttribute | TileAttribute | ResizeAttribute
MulToTable = (
    MulAttribute
    | ArithmeticRightShiftAttribute
    | CondIfAttribute
    | WhileLoopAttribute
    | TransposeAttribute
    | TableAttribute
)
