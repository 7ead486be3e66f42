"""What 1.0 changed about CLAMP."""

import math

from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import (
    FILE_FLOATS,
    decode_numbers,
    encode,
    parameter_type,
    take_float,
)
from tosa_schema.spec.dtypes import RANGES


class EncodeClampBounds(Change):
    """CLAMP's bounds are stored in the type of the tensor.

    Up, integer bounds saturate and float bounds round, neither of which changes a result. A NaN
    bound is refused.
    """

    def up(self, draft: Draft) -> None:
        for op in draft.operators("CLAMP"):
            type = parameter_type(op.input(0))
            floats = [take_float(draft, op, field) for field in ("min_fp", "max_fp")]
            bounds = given = [op.take("min_int"), op.take("max_int")]
            if type in FILE_FLOATS:
                bounds = given = floats
            else:
                bounds = [min(max(bound, RANGES[type][0]), RANGES[type][1]) for bound in given]
            op["min_val"], op["max_val"] = (encode([bound], type, "1.0") for bound in bounds)
            low, high = self._bounds(op) or given
            if math.isnan(low) or math.isnan(high):
                draft.refuse(op, "a NaN bound")
            elif given[1] < given[0] and high == low:
                draft.refuse_fault(op, f"an upper bound of {given[1]} below the lower, {given[0]}")
            draft.note("CLAMP's bounds were encoded in the tensor's type")

    def down(self, draft: Draft) -> None:
        for op in draft.operators("CLAMP"):
            bounds = self._bounds(op)
            if bounds is None or any(map(math.isnan, bounds)):
                draft.refuse_fault(op, "a bound that is NaN or has too few bytes")
                continue
            is_float = parameter_type(op.input(0)) in FILE_FLOATS
            for end, bound in zip(("min", "max"), bounds, strict=True):
                op.take(f"{end}_val")
                op[f"{end}_int"] = 0 if is_float else int(bound)
                op[f"{end}_fp"] = encode([bound if is_float else 0], "FP32", "0.90")
            draft.note("CLAMP's bounds were decoded")

    def _bounds(self, op: DraftOperator) -> list[float] | None:
        type = parameter_type(op.input(0))
        tensors = (DraftTensor(None, type, (1,), op[field]) for field in ("min_val", "max_val"))
        ends = (decode_numbers(tensor, "1.0") for tensor in tensors)
        bounds = [float(end[0]) for end in ends if end is not None]
        return bounds if len(bounds) == 2 else None
