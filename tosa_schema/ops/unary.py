"""Elementwise operators with one data input: activations, functions, TABLE and CAST."""

import math
from collections.abc import Callable
from functools import cache
from itertools import permutations, product
from typing import Any

import numpy as np

from tosa_schema.ops import rules
from tosa_schema.ops.declaration import (
    Call,
    Code,
    Kernel,
    Operator,
    Row,
    UnknownError,
    elementwise_scratch,
    rows,
    rule,
)
from tosa_schema.ops.numerics import fitted, ignores_nan, require_fit, saturated
from tosa_schema.spec.dtypes import ALL_FLOATS, FLOATS, FP8, INTS, RANGES, dtype_of
from tosa_schema.spec.tensors import Array

_LARGEST = {"FP16": 65504.0, "BF16": float.fromhex("0x1.fep127")}
_ERF_STEPS, _ERF_END = 512, 6


@rule(
    Code("MaxSmallerMin", "The upper bound of CLAMP is below the lower.", "Swap the two bounds."),
)
def _bounds_in_order(call: Call) -> str | None:
    least, greatest = call.params["min_val"], call.params["max_val"]
    return f"the upper bound {greatest} is below the lower {least}" if greatest < least else None


_BOUND_IS_NAN = Code(
    "ClampBoundNaN", "A bound of CLAMP is NaN.", "Use an infinity for a side that has no bound."
)


@rule(_BOUND_IS_NAN, since="1.0")
def _bounds_are_numbers(call: Call) -> str | None:
    least, greatest = call.params["min_val"], call.params["max_val"]
    if math.isnan(least) or math.isnan(greatest):
        return f"the bounds are {least} and {greatest}"
    return None


_bounds_are_predictable = rule(
    Code(
        "ClampBoundUnpredictable",
        "A bound of CLAMP is NaN, which before 1.0 is no error but leaves the result undefined.",
        _BOUND_IS_NAN.mend,
        "warning",
    ),
    until="0.90",
)(_bounds_are_numbers.check)


@rule(
    Code(
        "ClampBoundOutOfRange",
        "A bound of CLAMP is beyond the tensor's type. It is saturated, or rounded to infinity.",
        "Write a bound that the type can hold.",
        "warning",
    ),
    until="0.90",
)
def _bounds_fit(call: Call) -> str | None:
    type = call.types["input"]
    largest = _LARGEST.get(type, math.inf)
    least, greatest = RANGES.get(type, (-largest, largest))
    for bound in (call.params["min_val"], call.params["max_val"]):
        if math.isfinite(bound) and not least <= bound <= greatest:
            return f"the bound {bound} is beyond the range of {type}"
    return None


def _clamp(call: Call, input: Array) -> Any:
    bounds = np.array([call.params["min_val"], call.params["max_val"]])
    type = call.types["input"]
    least, greatest = bounds.astype(np.float32) if type in ALL_FLOATS else saturated(bounds, type)
    if ignores_nan(call):
        input = np.where(np.isnan(input), least, input)
    return np.clip(input, least, greatest)


@cache
def _erf_table() -> Array:
    return np.array([math.erf(step / _ERF_STEPS) for step in range(_ERF_END * _ERF_STEPS + 1)])


def _erf(x: Array) -> Any:
    """numpy has none, so: the nearest tabulated point and three terms of the Taylor series."""
    size = np.minimum(np.abs(x), _ERF_END)
    step = np.rint(np.nan_to_num(size) * _ERF_STEPS).astype(np.intp)
    point = step / _ERF_STEPS
    d = size - point
    slope = 2 / math.sqrt(math.pi) * np.exp(-point * point)
    rest = slope * d * (1 - point * d + (2 * point * point - 1) / 3 * d * d)
    return np.copysign(_erf_table()[step] + rest, x)


def _negate(call: Call, input: Array) -> Any:
    type = call.types["input"]
    if type in ALL_FLOATS:
        return -input
    negated = call.params["input_zp"] + call.params["output_zp"] - input.astype(np.int64)
    require_fit(np.asarray(negated), "INT32")
    return saturated(negated, type)


def _absolute(call: Call, input: Array) -> Any:
    if input.dtype.kind == "f":
        return np.abs(input)
    return fitted(np.asarray(np.abs(input.astype(np.int64))), "INT32")


def _leading_zeros(call: Call, input: Array) -> Any:
    return (32 - np.frexp(input.view(np.uint32).astype(np.float64))[1]).astype(np.int32)


def _table_length(call: Call) -> int:
    if call.types["input"] not in ("INT8", "INT16"):
        raise UnknownError("table")
    return 256 if call.types["input"] == "INT8" else 513


def _look_up(call: Call, input: Array) -> Any:
    values = input.astype(np.int32)
    if call.types["input"] == "INT8":
        return np.array(call.params["table"], np.int8)[values + 128]
    table, index = np.array(call.params["table"], np.int32), (values + 32768) >> 7
    slope = np.asarray(table[index + 1] - table[index])
    require_fit(slope, "INT16", "the step between table entries")
    return ((table[index] << 7) + slope * (values & 127)).astype(np.int32)


def _cast(call: Call, input: Array) -> Any:
    source, target = call.types["input"], call.types["output"]
    if target not in ALL_FLOATS:
        if source not in ALL_FLOATS:
            return input.astype(dtype_of(target))
        # The specification leaves NaN open; 0 is what Arm's processors give.
        return saturated(np.nan_to_num(np.rint(input.astype(np.float64))), target)
    if (source, target) == ("INT32", "BF16"):
        # Rounding to FP32 first could land on a tie; a sticky bit keeps it on the right side.
        large = (input >= 2**24) | (input <= -(2**24))
        input = np.where(large & (input & 0xFF != 0), input & ~0xFF | 0x100, input)
    return input.astype(np.float32)


def _unary(name: str, types: tuple[Row, ...], kernel: Kernel, **fields: Any) -> Operator:
    return Operator(name, ("input output",), types, rules.same_shape, kernel)._replace(**fields)


def _function(name: str, function: Callable[[Array], Any], **fields: Any) -> Operator:
    """A function of floats, worked out in FP64 so that only the final rounding shows."""
    return _unary(name, rows(*FLOATS), lambda call, x: function(x.astype(np.float64)), **fields)


def _both_ways(these: tuple[str, ...], those: tuple[str, ...]) -> list[str]:
    return [text for a, b in product(these, those) for text in (f"{a} {b}", f"{b} {a}")]


OPERATORS = (
    _unary(
        "CLAMP",
        rows("INT8") + rows("INT16", extension="EXT-INT16") + rows(*FLOATS),
        _clamp,
        rules=(_bounds_in_order, _bounds_are_numbers, _bounds_fit),
        requires=(_bounds_are_predictable,),
    ),
    _function("ERF", _erf, since="0.80", scratch=lambda call: 3 * elementwise_scratch(call)),
    _function("SIGMOID", lambda x: 1 / (1 + np.exp(-x))),
    _function("TANH", np.tanh),
    _function("CEIL", np.ceil),
    _function("COS", np.cos, since="1.0"),
    _function("EXP", np.exp),
    _function("FLOOR", np.floor),
    _function("LOG", np.log),
    _function("RECIPROCAL", np.reciprocal),
    _function("RSQRT", lambda x: 1 / np.sqrt(x)),
    _function("SIN", np.sin, since="1.0"),
    _unary("ABS", rows("INT32", *FLOATS), _absolute),
    _unary("BITWISE_NOT", rows(*INTS), lambda call, x: ~x),
    _unary("CLZ", rows("INT32"), _leading_zeros),
    _unary("LOGICAL_NOT", rows("BOOL", any_profile=True), lambda call, x: ~x),
    _unary(
        "NEGATE",
        rows(*INTS, *FLOATS),
        _negate,
        columns=("input output input_zp output_zp",),
        rules=(*rules.zero_point("input"), *rules.zero_point("output")),
    ),
    _unary(
        "TABLE",
        rows("INT8 INT8") + rows("INT16 INT32", extension="EXT-INT16"),
        _look_up,
        columns=("input table", "output"),
        lengths={"table": _table_length},
        rules=(rules.fits_type("table", lambda call: call.types["input"]),),
    ),
    _unary(
        "CAST",
        (
            *rows(*(f"{a} {b}" for a, b in permutations(("BOOL", *INTS), 2))),
            *rows(*_both_ways(INTS, FLOATS), *_both_ways(FLOATS, FP8)),
            *rows(*_both_ways(("FP32",), ("FP16", "BF16")), since="0.50"),
        ),
        _cast,
        columns=("input", "output"),
    ),
)
