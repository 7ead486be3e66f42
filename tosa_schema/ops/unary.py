"""Elementwise operators with one data input: activations, functions and TABLE."""

import math
from collections.abc import Callable

import numpy as np

from tosa_schema.numerics.samples import Domain
from tosa_schema.ops import rules
from tosa_schema.ops.arithmetic import fitted, require_fit, require_negatable, saturated
from tosa_schema.ops.declaration import Call, Kernel, Operator, Row, UnknownError, rows
from tosa_schema.ops.precision import ABS_ERROR, HALF_ULP, NO_ERROR, Precision, Precisions, ulps
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, FLOATS, INTS
from tosa_schema.spec.tensors import Array
from tosa_schema.spec.versions import OLDEST


def _erf(x: Array) -> Array:
    """The error function, which numpy lacks."""
    return np.fromiter(map(math.erf, x.flat), np.float64, x.size).reshape(x.shape)


def _negate(call: Call, input: Array) -> Array:
    type = call.types["input"]
    if type in ALL_FLOATS:
        return -input
    if type == "INT64":  # which has no zero points
        require_negatable(input)
        return -input
    negated = call.params["input_zp"] + call.params["output_zp"] - input.astype(np.int64)
    require_fit(np.asarray(negated), "INT32")
    return saturated(negated, type)


def _absolute(call: Call, input: Array) -> Array:
    if input.dtype.kind == "f":
        return np.abs(input)
    require_negatable(input)
    return fitted(np.asarray(np.abs(input.astype(np.int64))), call.types["output"])


def _leading_zeros(call: Call, input: Array) -> Array:
    rest, count = input.view(f"u{input.itemsize}").copy(), np.full_like(input, 8 * input.itemsize)
    step = 4 * input.itemsize
    while step:  # a binary search for the highest bit
        is_higher = rest >> step != 0
        rest[is_higher] >>= step
        count[is_higher] -= step
        step //= 2
    return np.asarray(count - (rest != 0))


def _table_length(call: Call) -> int:
    if call.types["input"] not in ("INT8", "INT16"):
        raise UnknownError("table")
    return 256 if call.types["input"] == "INT8" else 513


def _look_up(call: Call, input: Array) -> Array:
    values = input.astype(np.int32)
    if call.types["input"] == "INT8":
        return np.array(call.params["table"], np.int8)[values + 128]
    table, index = np.array(call.params["table"], np.int32), (values + 32768) >> 7
    slope = np.asarray(table[index + 1] - table[index])
    require_fit(slope, "INT16", "the step between table entries")
    return np.asarray((table[index] << 7) + slope * (values & 127), np.int32)


def unary(name: str, types: tuple[Row, ...], kernel: Kernel) -> Operator:
    return Operator(
        name,
        ("input output",),
        types,
        rules.same_shape,
        kernel,
        elementwise=True,
        chapter="ewise_unary",
    )


def _function(name: str, function: Callable[[Array], Array], precision: Precisions) -> Operator:
    """A function of floats, worked out in FP64 so that only the final rounding shows."""
    plain = unary(name, rows(*FLOATS), lambda call, x: function(x.astype(np.float64)))
    return plain._replace(precision=precision, tabled_since=OLDEST)


def _exp_error(call: Call) -> Precision:
    return ABS_ERROR._replace(base_bound=3 if call.types["output"] == "FP32" else 1)


def _tanh_error(call: Call) -> Precision:
    return _AT_LEAST_HALF._replace(base_bound=4 * _exp_error(call).base_bound)


def _sine_error(call: Call) -> Precision:
    least = math.pi * 2.0 ** DTYPES[call.types["output"]].min_exponent
    return _COSINE._replace(base_bound=2, max_compare=least)


def positive(call: Call) -> Domain:
    return Domain(least=2**-4)


_AT_LEAST_HALF = ABS_ERROR._replace(lower_bound=0.5)
_COSINE = ABS_ERROR._replace(base_bound=1, normal_divisor=2, bound_as_magnitude=True)
OPERATORS = (
    _function("ERF", _erf, {"0.60": ulps(5)})._replace(
        since="0.80", tabled_since=None, chapter="activation_funcs"
    ),
    _function(
        "SIGMOID", lambda x: 1 / (1 + np.exp(-x)), {"0.60": ulps(5), "0.90": ABS_ERROR}
    )._replace(
        error_growth=(lambda x: 2 * (1 + np.abs(x)),),
        tabled_since="1.0",
        chapter="activation_funcs",
    ),
    _function(
        "TANH", np.tanh, {"0.60": ulps(5), "0.90": _AT_LEAST_HALF, "1.0": _tanh_error}
    )._replace(
        error_growth=(lambda x: 4 * (1 + np.abs(x)), lambda x: 8 * np.abs(x)),
        tabled_since="1.0",
        chapter="activation_funcs",
    ),
    _function("CEIL", np.ceil, HALF_ULP)._replace(exact=True, monotone=True, jumps=True),
    _function("COS", np.cos, {"1.0": _COSINE})._replace(
        error_growth=(lambda x: 1 + np.abs(x),), since="1.0"
    ),
    _function("EXP", np.exp, {"0.60": ulps(5), "0.90": ABS_ERROR, "1.0": _exp_error})._replace(
        error_growth=(lambda x: 1 + np.abs(x), lambda x: 2 * np.abs(x))
    ),
    _function("FLOOR", np.floor, HALF_ULP)._replace(exact=True, monotone=True, jumps=True),
    _function("LOG", np.log, {"0.60": ulps(5), "1.0": _AT_LEAST_HALF})._replace(
        error_growth=(lambda x: np.full_like(x, 5),), domains={"input": positive}
    ),
    _function("RECIPROCAL", np.reciprocal, {"0.60": ulps(1)})._replace(monotone=True),
    _function("RSQRT", lambda x: 1 / np.sqrt(x), {"0.60": ulps(1), "0.90": ulps(2)})._replace(
        monotone=True, domains={"input": positive}, model_errs_until="0.80"
    ),
    _function("SIN", np.sin, {"1.0": _sine_error})._replace(error_growth=(np.abs,), since="1.0"),
    unary("ABS", rows("INT32", "INT64", *FLOATS), _absolute)._replace(
        exact=True, monotone=True, makes_nan=False, precision=NO_ERROR, tabled_since=OLDEST
    ),
    unary("BITWISE_NOT", rows(*INTS, "INT64"), lambda call, x: ~x)._replace(can_overflow=False),
    unary("CLZ", rows("INT32", "INT64"), _leading_zeros)._replace(can_overflow=False),
    unary("LOGICAL_NOT", rows("BOOL", any_profile=True), lambda call, x: ~x),
    unary("NEGATE", rows(*INTS, "INT64", *FLOATS), _negate)._replace(
        columns=("input output input_zp output_zp",),
        rules=(*rules.zero_point("input"), *rules.zero_point("output")),
        exact=True,
        monotone=True,
        makes_nan=False,
        precision=NO_ERROR,
        tabled_since=OLDEST,
    ),
    unary(
        "TABLE", rows("INT8 INT8") + rows("INT16 INT32", extension="EXT-INT16"), _look_up
    )._replace(
        columns=("input table", "output"),
        lengths={"table": _table_length},
        rules=(rules.fits_type("table", lambda call: call.types["input"]),),
        domains={"table": lambda call: Domain(-(2**14), 2**14 - 1)},
        chapter="ewise_binary",
    ),
)
