"""ARGMAX, ARGMIN and the REDUCE operators."""

import numpy as np

from tosa_schema.ops import rules
from tosa_schema.ops.arithmetic import extremum, fitted, ignores_nan, require_no_wrap
from tosa_schema.ops.declaration import Call, Code, Gap, Kernel, Operator, Row, Rule, any_of, rows
from tosa_schema.ops.precision import NO_ERROR, DotProduct, Precision, by_sign_of_zero
from tosa_schema.spec.dtypes import ALL_FLOATS, FLOATS, FP8, INTS
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.text import listed


def _around_axis(call: Call, middle: Shape) -> Shape:
    shape, axis = call.shapes["input"], call.params["axis"]
    return shape[:axis] + middle + shape[axis + 1 :]


@Code(
    "ShapeOfAxisNotOne",
    "The output of a reduction does not have size 1 in the reduced axis.",
    "Keep the axis with size 1, and RESHAPE afterwards to drop it.",
).rule()
def _axis_is_one(call: Call) -> str | None:
    shape, axis = call.shapes["output"], call.params["axis"]
    if axis < len(shape) and shape[axis] != 1:
        return f"output is declared {listed(shape)}, expected size 1 in axis {axis}"
    return None


def _index_shape_rules(prefix: str) -> tuple[Rule, Rule]:
    @Code(
        f"{prefix}OutputRankMismatch",
        "The rank of the output is not one less than that of the input.",
        "Leave the axis out of the output's shape.",
    ).rule()
    def one_axis_fewer(call: Call) -> str | None:
        shape, rank = call.shapes["output"], len(call.shapes["input"])
        if rank and len(shape) != rank - 1:
            return f"output {listed(shape)} has rank {len(shape)}, expected {rank - 1}"
        return None

    summary = "The output's shape is not that of the input without the axis."
    return one_axis_fewer, rules.output_shape(prefix, summary)


def _first_largest(call: Call, values: Array) -> Array:
    return fitted(np.asarray(values.argmax(call.params["axis"])), call.types["output"], "the index")


def _argmax_skipping_nan(call: Call, input: Array) -> Array:
    if input.dtype.kind == "f":
        input = np.where(np.isnan(input), -np.inf, input)
    return _first_largest(call, input)


def _argmax_restarting_at_nan(call: Call, input: Array) -> Array:
    """In 0.80 and 0.90 the search begins again after each NaN, and a final NaN wins."""
    axis, nan = call.params["axis"], np.isnan(input)
    if not nan.any():
        return _first_largest(call, input)
    passed = np.flip(np.logical_or.accumulate(np.flip(nan, axis), axis), axis)
    largest = np.where(passed, -np.inf, input).max(axis, keepdims=True)
    wins = (input == largest) & ~passed
    np.moveaxis(wins, axis, 0)[-1, ...] = True
    return _first_largest(call, wins)


def _argmax(call: Call, input: Array) -> Array:
    if ignores_nan(call):
        reduce, input = extremum(call, input, largest=True)
        input = input == reduce.reduce(input, call.params["axis"], keepdims=True)
    return _first_largest(call, input)


def _argmin(call: Call, input: Array) -> Array:
    """Negation and inversion both reverse the order exactly, and NaN stays NaN."""
    return _argmax(call, -input if call.types["input"] in ALL_FLOATS else ~input)


def _reduced(call: Call, reduce: np.ufunc, values: Array) -> Array:
    return np.asarray(reduce.reduce(values, call.params["axis"], keepdims=True))


def _sum(call: Call, input: Array) -> Array:
    if call.types["input"] in ALL_FLOATS:
        return _reduced(call, np.add, input.astype(np.float64))
    axis = call.params["axis"]
    sums = input.cumsum(axis, np.int64)
    if call.types["output"] == "INT64":
        running, terms = np.moveaxis(sums, axis, 0), np.moveaxis(input, axis, 0)
        require_no_wrap(running[:-1], terms[1:], running[1:], "the running sum")
    return fitted(sums, call.types["output"], "the running sum").take([-1], axis)


def _reduction(name: str, types: tuple[Row, ...], kernel: Kernel) -> Operator:
    return Operator(
        f"REDUCE_{name}",
        ("input output",),
        types,
        lambda call: _around_axis(call, (1,)),
        kernel,
        ranks={"input": rules.UP_TO_4D},
        rules=rules.AXIS_RULES,
        size_rules=(_axis_is_one,),
        reduces=True,
        chapter="reduction",
        changes={"0.80": {"ranks": {"input": rules.NOT_SCALAR}}},
    )


_BOOL, _NUMBERS = rows("BOOL", any_profile=True), rows(*INTS, "INT64", *FLOATS)


def _extremum(name: str, kernel: Kernel) -> Operator:
    return _reduction(name, _NUMBERS, kernel)._replace(
        can_overflow=False, makes_nan=False, exact=True, precision=NO_ERROR
    )


def _axis_size(call: Call) -> int:
    return call.shapes["input"][call.params["axis"]]


def _product_error(call: Call) -> Precision:
    return Precision("REDUCE_PRODUCT", n=_axis_size(call))


_NAN = Gap("nan", "on NaN, which the two versions rank differently")
_BF16_SUM = Gap("bf16", "in its rounding, as BF16 is summed in FP32 only from 0.90", until="0.80")
_ARGMAX = Operator(
    "ARGMAX",
    ("input", "output"),
    (
        *rows("INT8 INT32"),
        *rows("INT16 INT32", extension="EXT-INT16"),
        *rows(*(f"{type} INT32" for type in FLOATS + FP8)),
        *rows(f"{any_of(*INTS, 'INT64', *FLOATS, *FP8)} INT64", since="1.1"),
    ),
    lambda call: _around_axis(call, ()),
    _argmax_skipping_nan,
    ranks={"input": rules.UP_TO_4D},
    rules=rules.AXIS_RULES,
    size_rules=_index_shape_rules("Argmax"),
    can_overflow=False,
    gaps=(_NAN._replace(until="0.70"), _NAN._replace(since="0.80", until="0.90")),
    reduces=True,
    finds_index=True,
    chapter="tensor_ops",
    changes={
        "0.70": {"ranks": {"input": rules.NOT_SCALAR}},
        "0.80": {"kernel": _argmax_restarting_at_nan},
        "1.0": {"kernel": _argmax},
        "1.1": {"latitude": by_sign_of_zero},
    },
)
OPERATORS = (
    _ARGMAX,
    _ARGMAX._replace(
        name="ARGMIN",
        kernel=_argmin,
        latitude=by_sign_of_zero,
        ranks={"input": rules.NOT_SCALAR},
        size_rules=_index_shape_rules("Argmin"),
        extension="EXT-ARGMIN",
        pull_request=83,
        since="1.1",
        changes={},
    ),
    _reduction("ALL", _BOOL, lambda call, x: _reduced(call, np.logical_and, x)),
    _reduction("ANY", _BOOL, lambda call, x: _reduced(call, np.logical_or, x)),
    _extremum("MAX", lambda call, x: _reduced(call, *extremum(call, x, largest=True))),
    _extremum("MIN", lambda call, x: _reduced(call, *extremum(call, x, largest=False))),
    _reduction(
        "PRODUCT", rows(*FLOATS), lambda call, x: _reduced(call, np.multiply, x.astype(np.float64))
    )._replace(
        precision={
            "0.60": _product_error,
            "1.1": lambda call: _product_error(call)._replace(any_order=True),
        }
    ),
    _reduction("SUM", rows("INT32", "INT64", *FLOATS), _sum)._replace(
        dot_product=DotProduct(_axis_size), freedoms=(_BF16_SUM,)
    ),
)
