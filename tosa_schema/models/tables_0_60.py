"""The attribute tables that 0.60 changed and later versions keep: floats are four bytes of FP32."""

from tosa_schema.models.wire import I32, Bytes8, I32s, Table


class PadAttribute(Table):
    padding: I32s = None
    pad_const_int: I32 = 0
    pad_const_fp: Bytes8 | None = None


class ClampAttribute(Table):
    min_int: I32 = 0
    max_int: I32 = 0
    min_fp: Bytes8 | None = None
    max_fp: Bytes8 | None = None
