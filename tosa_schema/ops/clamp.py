"""CLAMP."""

import math

import numpy as np

from tosa_schema.ops.arithmetic import ignores_nan, saturated
from tosa_schema.ops.canonical import in_own_type
from tosa_schema.ops.declaration import Call, Code, rows
from tosa_schema.ops.precision import NO_ERROR
from tosa_schema.ops.unary import unary
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, FLOATS
from tosa_schema.spec.tensors import Array


@Code(
    "MaxSmallerMin", "The upper bound of CLAMP is below the lower.", "Swap the two bounds."
).rule()
def _bounds_in_order(call: Call) -> str | None:
    least, greatest = call.params["min_val"], call.params["max_val"]
    return f"the upper bound {greatest} is below the lower {least}" if greatest < least else None


_BOUND_IS_NAN = Code(
    "ClampBoundNaN", "A bound of CLAMP is NaN.", "Use an infinity for a side that has no bound."
)


@_BOUND_IS_NAN.rule(since="1.0")
def _bounds_are_numbers(call: Call) -> str | None:
    least, greatest = call.params["min_val"], call.params["max_val"]
    if math.isnan(least) or math.isnan(greatest):
        return f"the bounds are {least} and {greatest}"
    return None


_bounds_are_predictable = Code(
    "ClampBoundUnpredictable",
    "A bound of CLAMP is NaN, which before 1.0 is no error but leaves the result undefined.",
    _BOUND_IS_NAN.mend,
    "warning",
).rule(until="0.90")(_bounds_are_numbers.check)


@Code(
    "ClampBoundOutOfRange",
    "A bound of CLAMP is beyond the tensor's type. It is saturated, or rounded to infinity.",
    "Write a bound that the type can hold.",
    "warning",
).rule(until="0.90")
def _bounds_fit(call: Call) -> str | None:
    type = call.types["input"]
    least, greatest = DTYPES[type].least, DTYPES[type].greatest
    for bound in (call.params["min_val"], call.params["max_val"]):
        if math.isfinite(bound) and not least <= bound <= greatest:
            return f"the bound {bound} is beyond the range of {type}"
    return None


def _clamp(call: Call, input: Array) -> Array:
    bounds = np.array([call.params["min_val"], call.params["max_val"]])
    type = call.types["input"]
    least, greatest = bounds.astype(np.float32) if type in ALL_FLOATS else saturated(bounds, type)
    if ignores_nan(call):
        input = np.where(np.isnan(input), least, input)
    result = np.asarray(np.clip(input, least, greatest))
    if type in ALL_FLOATS and not (least and greatest):  # numpy 1 gives a zero the bound's sign
        np.copyto(result, input, where=(input == 0) & (result == 0))
    return result


OPERATORS = (
    unary(
        "CLAMP", rows("INT8") + rows("INT16", extension="EXT-INT16") + rows(*FLOATS), _clamp
    )._replace(
        rules=(_bounds_in_order, _bounds_are_numbers, _bounds_fit),
        requires=(_bounds_are_predictable,),
        can_overflow=False,
        exact=True,
        monotone=True,
        precision=NO_ERROR,
        canonicalize=in_own_type("min_val", "max_val"),
        chapter="activation_funcs",
    ),
)
