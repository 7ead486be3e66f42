"""`tosa.apply_scale`, which the dialect has and the specification lacks, as operators of TOSA."""

from typing import Any

import numpy as np

from tosa_schema.mlir.read.program import Statement, Tensor
from tosa_schema.spec.dtypes import INTS


def _splat(tensor: Tensor) -> tuple[int, ...]:
    """The one integer that fills a constant, if one does."""
    array = tensor.array if tensor.constant and tensor.type in INTS else None
    is_splat = array is not None and array.size and array.min() == array.max()
    return (int(array.min()),) if array is not None and is_splat else ()


def apply_scale(step: Statement) -> list[Statement]:
    """A RESCALE if all elements share a constant scale, and else arithmetic on INT64."""
    (value, multiplier, shift), (result,) = step.inputs, step.outputs
    if not (_splat(multiplier) and _splat(shift)):
        return _in_64_bits(step)
    parameters: dict[str, Any] = {
        **dict.fromkeys(("per_channel", "input_unsigned", "output_unsigned"), False),
        "multiplier": _splat(multiplier),
        "shift": _splat(shift),
        "input_zp": 0,
        "output_zp": 0,
        "scale32": multiplier.type == "INT32",
        **step.parameters,
    }
    return [step.then("RESCALE", [value], result, **parameters)]


def _in_64_bits(step: Statement) -> list[Statement]:
    (result,), steps = step.outputs, []
    shape = step.inputs[0].shape

    def apply(op: str, *inputs: Tensor | int, type: str = "INT64", **parameters: Any) -> Tensor:
        ones = np.ones((1,) * len(shape or ()), np.int64)
        tensors = [
            step.constant("number", "INT64", np.asarray(x * ones)) if isinstance(x, int) else x
            for x in inputs
        ]
        steps.append(step.then(op, tensors, output := result.like(shape, type), **parameters))
        return output

    words = [x if x.type == "INT32" else apply("CAST", x, type="INT32") for x in step.inputs]
    value, multiplier, shift = (apply("CAST", word) for word in words)
    half = apply("LOGICAL_LEFT_SHIFT", 1, apply("SUB", shift, 1))
    if step.parameters["rounding_mode"] == "DOUBLE_ROUND":
        extra = apply("SELECT", apply("GREATER", 0, value, type="BOOL"), -(2**30), 2**30)
        extra = apply("SELECT", apply("GREATER", shift, 31, type="BOOL"), extra, 0)
        half = apply("ADD", half, extra)
    total = apply("ADD", apply("MUL", value, multiplier, shift=0), half)
    scaled = apply("ARITHMETIC_RIGHT_SHIFT", total, shift, round=False)
    return [*steps, step.then("CAST", [scaled], result)]
