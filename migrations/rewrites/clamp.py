"""What 1.0 changed about CLAMP."""

import math
from functools import lru_cache

from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import (
    FILE_FLOATS,
    decode_numbers,
    encode,
    parameter_type,
    take_float,
)
from tosa_schema.migrations.needs import each, error_if
from tosa_schema.spec.dtypes import RANGES


class EncodeClampBounds(Change):
    """CLAMP's bounds are stored in the type of the tensor.

    Up, integer bounds saturate and float bounds round, neither of which changes a result. A NaN
    bound is refused.
    """

    @each("CLAMP")
    def up(self, draft: Draft, op: DraftOperator) -> None:
        type = parameter_type(op.input(0))
        floats = [take_float(draft, op, field) for field in ("min_fp", "max_fp")]
        given = [op.take("min_int"), op.take("max_int")]
        if type in FILE_FLOATS:
            bounds = given = floats
        else:
            bounds = [min(max(bound, RANGES[type][0]), RANGES[type][1]) for bound in given]
        op["min_val"], op["max_val"] = (encode([bound], type, "1.0") for bound in bounds)
        low, high = _bounds(op)
        if math.isnan(low) or math.isnan(high):
            draft.refuse(op, "a NaN bound")
        elif given[1] < given[0] and high == low:
            draft.refuse_fault(op, f"an upper bound of {given[1]} below the lower, {given[0]}")
        draft.note("CLAMP's bounds were encoded in the tensor's type")

    @each(
        "CLAMP",
        error_if(
            lambda op: any(map(math.isnan, _bounds(op))), "a bound that is NaN or has too few bytes"
        ),
    )
    def down(self, draft: Draft, op: DraftOperator) -> None:
        is_float = parameter_type(op.input(0)) in FILE_FLOATS
        for end, bound in zip(("min", "max"), _bounds(op), strict=True):
            op.take(f"{end}_val")
            op[f"{end}_int"] = 0 if is_float else int(bound)
            op[f"{end}_fp"] = encode([bound if is_float else 0], "FP32", "0.90")
        draft.note("CLAMP's bounds were decoded")


def _bounds(op: DraftOperator) -> list[float]:
    """The two bounds of 1.0, with NaN for one that has too few bytes."""
    type = parameter_type(op.input(0))
    return [_bound(op["min_val"], type), _bound(op["max_val"], type)]


@lru_cache(maxsize=1 << 10)
def _bound(data: bytes | None, type: str) -> float:
    return float((decode_numbers(DraftTensor(None, type, (1,), data), "1.0") or (math.nan,))[0])
