"""Elementwise operators that broadcast: arithmetic, logic, shifts, comparisons and SELECT."""

from collections.abc import Callable

import numpy as np

from tosa_schema.numerics.samples import Domain
from tosa_schema.ops import rules
from tosa_schema.ops.arithmetic import (
    elements_up_to,
    first_index,
    fitted,
    ignores_nan,
    require_negatable,
    require_no_wrap,
)
from tosa_schema.ops.declaration import (
    Call,
    Code,
    Gap,
    Kernel,
    Operator,
    Row,
    Rule,
    UnknownError,
    elementwise_scratch,
    rows,
)
from tosa_schema.ops.precision import (
    ABS_ERROR,
    HALF_ULP,
    NO_ERROR,
    Precision,
    Precisions,
    by_sign_of_zero,
    ulps,
)
from tosa_schema.ops.unary import positive
from tosa_schema.ops.unknown_size import broadcast
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, FLOATS, INTS
from tosa_schema.spec.signatures import Operand
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.spec.versions import between
from tosa_schema.text import listed

DIMENSION_MISMATCH = Code(
    "DimensionMismatch",
    "An input's size is neither 1 nor the output's, or from 0.70 the output exceeds every input. "
    "The operators on shapes never broadcast.",
    "Declare the broadcast shape of the inputs; TILE makes a tensor larger.",
)
_SHIFT_OUT_OF_RANGE = Code(
    "ShiftOutOfRange",
    "A constant shift amount is outside its range, which makes the result unpredictable.",
    "Keep the shift within the range in the message.",
    "warning",
)


def _broadcast(shapes: list[Shape]) -> Shape | None:
    if len(set(map(len, shapes))) > 1:
        raise UnknownError("ranks")
    return broadcast(zip(*shapes, strict=True))


def _shape(call: Call) -> Shape:
    if (shape := _broadcast(call.input_shapes())) is None:
        raise UnknownError("sizes")
    return shape


@Code(
    "BroadcastShapesMismatch",
    "Two inputs differ in the size of an axis, and neither size is 1.",
    "Make the sizes equal, or one of them 1.",
).rule()
def _inputs_broadcast(call: Call) -> str | None:
    if _broadcast(shapes := call.input_shapes()) is None:
        return f"the inputs {' and '.join(map(listed, shapes))} do not broadcast"
    return None


@DIMENSION_MISMATCH.rule(until="0.60")
def _inputs_stretch_to_output(call: Call) -> str | None:
    least, declared = _shape(call), call.shapes["output"]
    if len(least) == len(declared) and _broadcast([least, declared]) != declared:
        return f"output is declared {listed(declared)}, but the inputs give {listed(least)}"
    return None


@rules.WRONG_RANK.rule(since="0.80", until="0.80")
def _shapes_are_scalars(call: Call) -> str | None:
    if call.types["input1"] == "SHAPE" and call.shapes["output"]:
        return f"the output has rank {len(call.shapes['output'])}, expected 0 for SHAPE"
    return None


def _greatest_shift(call: Call) -> int:
    return DTYPES[call.types["input1"]].bits - 1


_below_width = elements_up_to(_SHIFT_OUT_OF_RANGE, "input2", "a shift", _greatest_shift)
_below_32 = elements_up_to(_SHIFT_OUT_OF_RANGE, "input2", "a shift", lambda call: 31)
_LOGICAL_SHIFT = (_below_32.during(until="0.90"), _below_width.during("1.0"))


@_SHIFT_OUT_OF_RANGE.rule()
def _product_shift_in_range(call: Call) -> str | None:
    shift, type = call.params["shift"], call.types["input1"]
    if not 0 <= shift <= (63 if type == "INT32" else 0):
        return f"shift is {shift}, expected {'0 to 63' if type == 'INT32' else 0} for {type}"
    return None


@Code(
    "MulShiftNotZero",
    "MUL has a shift, but its inputs are not INT32. From 0.70 this is ShiftOutOfRange.",
    "Set the shift to 0, and shift the result with ARITHMETIC_RIGHT_SHIFT.",
).rule(until="0.60")
def _shift_only_for_int32(call: Call) -> str | None:
    if call.params["shift"] > 0 and call.types["input1"] != "INT32":
        return f"shift is {call.params['shift']}, expected 0 for {call.types['input1']}"
    return None


@Code(
    "DivisionByZero",
    "A constant divisor holds 0, which makes the result unpredictable.",
    "Replace the zeros, and SELECT the result that you want there.",
    "warning",
).rule()
def divisor_not_zero(call: Call) -> str | None:
    return None if call.array("input2").all() else "a divisor is 0"


_POW_UNDEFINED = Code(
    "PowOperandOutOfRange",
    "POW has a negative base, NaN, infinity, or 0 to a power of 0 or less: unpredictable in 1.0.",
    "Use MUL for small whole powers, or take ABS of the base first.",
    "warning",
)


def _pow_operand(name: Operand, role: str, least: float) -> Rule:
    @_POW_UNDEFINED.rule(since="1.0")
    def check(call: Call) -> str | None:
        values = call.array(name)
        at = first_index(values, lambda x: ~(np.isfinite(x) & (x.astype(np.float32) >= least)))
        return None if at is None else f"{role} is {np.float32(values.flat[at])}"

    return check


@_POW_UNDEFINED.rule(since="1.0")
def _zero_to_positive_power(call: Call) -> str | None:
    base, exponent = call.array("input1"), call.array("input2")
    if (
        first_index(exponent, lambda x: x <= 0) is None
        or first_index(base, lambda x: x == 0) is None
    ):
        return None
    with np.errstate(invalid="ignore"):
        zero, not_positive = base == 0, exponent <= 0
    # Reducing the broadcast axes first keeps this within the size of the operands.
    zero = zero.any(tuple(a for a, n in enumerate(not_positive.shape) if n == 1), keepdims=True)
    stretched = tuple(axis for axis, size in enumerate(np.shape(zero)) if size == 1)
    if (zero & not_positive.any(stretched, keepdims=True)).any():
        return "0 is raised to a power of 0 or less"
    return None


def _power(call: Call, base: Array, exponent: Array) -> Array:
    """As in IEEE 754, but for the cases in which the specification demands NaN."""
    x, y = base.astype(np.float64), exponent.astype(np.float64)
    no_number = np.isnan(x) | np.isnan(y) | ((x < 0) & (y > np.floor(y)))
    if between(call.node.version, until="0.80"):  # up to 0.50, any value would do
        no_number |= (x == 0) & (y == 0)
    # NumPy takes a square root for the exponent 0.5, which would keep the sign of -0.
    size = np.power(np.abs(x), y)
    return np.where(no_number, np.nan, np.where(y % 2 == 1, np.copysign(size, x), size))


def exactly(operation: Callable[[Array, Array], Array]) -> Callable[[Call, Array, Array], Array]:
    """A kernel that REQUIREs an integer result to fit its type."""

    def kernel(call: Call, a: Array, b: Array) -> Array:
        type = call.types["output"]
        if type in ALL_FLOATS:
            return operation(a, b)
        wide = object if DTYPES[type].bits == 64 else np.int64
        return fitted(np.asarray(operation(a.astype(wide), b.astype(wide)), wide), type)

    return kernel


def divide_towards_zero(a: Array, b: Array) -> Array:
    return np.asarray(abs(a) // abs(b) * (1 - 2 * ((a < 0) != (b < 0))))


def _add(call: Call, a: Array, b: Array) -> Array:
    if call.types["output"] != "INT64":
        return exactly(np.add)(call, a, b)
    require_no_wrap(a, b, sums := np.add(a, b))
    return sums


def _subtract(call: Call, a: Array, b: Array) -> Array:
    if call.types["output"] != "INT64":
        return exactly(np.subtract)(call, a, b)
    require_no_wrap(differences := np.subtract(a, b), b, a)
    return differences


def _divide(call: Call, a: Array, b: Array) -> Array:
    if call.types["output"] != "INT64":
        return exactly(divide_towards_zero)(call, a, b)
    require_negatable(np.where(b == -1, a, 0))
    floors, rests = np.divmod(a, b)
    return np.asarray(floors + ((rests != 0) & (floors < 0)))


def _multiply(call: Call, a: Array, b: Array) -> Array:
    type, shift = call.types["output"], call.params["shift"]
    if type == "INT64":
        return np.asarray(np.multiply(a, b))  # keeps the low 64 bits
    if type != "INT32":
        return exactly(np.multiply)(call, a, b)
    if shift == 0:
        return np.multiply(a, b, dtype=np.int32)  # keeps the low 32 bits
    # Rounding in two steps cannot overflow 64 bits, even with a shift of 63.
    halves = np.multiply(a, b, dtype=np.int64) >> (shift - 1)
    return fitted(np.asarray((halves + 1) >> 1), type)


def _arithmetic_right_shift(call: Call, a: Array, b: Array) -> Array:
    if not call.params["round"]:
        return np.asarray(a >> b)
    # The last bit that is shifted out, or none if the shift is 0.
    last = np.asarray(a >> np.maximum(b - 1, 0))
    last &= b > 0
    last += a >> b
    return last


def _logical_shift(shift: np.ufunc) -> Kernel:
    def kernel(call: Call, a: Array, b: Array) -> Array:
        bits = a.view(f"u{a.itemsize}")
        return np.asarray(shift(bits, b, dtype=np.uint64, casting="unsafe")).astype(a.dtype)

    return kernel


def _choose(keeps_first: np.ufunc) -> Kernel:
    def kernel(call: Call, a: Array, b: Array) -> Array:
        return np.where(keeps_first(a, b) | np.isnan(b if ignores_nan(call) else a), a, b)

    return kernel


def _plain(operation: np.ufunc) -> Kernel:
    return lambda call, a, b: operation(a, b)


def _binary(name: str, types: tuple[Row, ...], kernel: Kernel) -> Operator:
    return Operator(
        name,
        ("input1 input2", "output") if len(types[0].types) > 1 else ("input1 input2 output",),
        types,
        _shape,
        kernel,
        size_rules=(
            rules.ranks_match,
            _inputs_broadcast,
            _inputs_stretch_to_output,
            rules.output_sizes(DIMENSION_MISMATCH).during(since="0.70"),
        ),
        stretches=True,
        elementwise=True,
        chapter="ewise_binary",
        changes={"0.70": {"stretches": False}},
    )


def _extremum(name: str, keeps_first: np.ufunc) -> Operator:
    return _binary(name, _ORDERED, _choose(keeps_first))._replace(
        can_overflow=False,
        makes_nan=False,
        exact=True,
        monotone=True,
        precision=NO_ERROR,
        commutes="integers",
    )


def _bitwise(name: str, operation: np.ufunc) -> Operator:
    return _binary(name, _BITS, _plain(operation))._replace(can_overflow=False, commutes="always")


def _logical(name: str, operation: np.ufunc) -> Operator:
    return _binary(name, _BOOL, _plain(operation))._replace(commutes="always")


def _comparison(name: str, operation: np.ufunc) -> Operator:
    plain = _binary(name, _COMPARED, _plain(operation))
    return plain._replace(
        chapter="comparison", changes={**plain.changes, "1.1": {"latitude": by_sign_of_zero}}
    )


def _shift_amounts(call: Call) -> Domain:
    return Domain(0, _greatest_shift(call))


def _shift(name: str, shift: np.ufunc) -> Operator:
    gap = Gap(
        "wide_shift",
        "by the width of the type or more, undefined from 1.0",
        since="1.0",
        undefined=True,
    )
    return _binary(name, _SHIFTED, _logical_shift(shift))._replace(
        requires=_LOGICAL_SHIFT,
        domains={"input2": _shift_amounts},
        gaps=(gap,),
        model_may_not_wrap=True,
    )


def not_zero(call: Call) -> Domain:
    return Domain(not_zero=True)


ZERO_TO_ZERO = Gap(
    "zero_to_zero",
    "with 0 to the power 0, which is NaN up to 0.80 and 1 in 0.90",
    until="0.80",
    last="0.90",
)
_POWER_DOMAIN = Gap(
    "power_domain",
    "with a negative base, NaN, infinity or 0 to a power of 0 or less, undefined from 1.0",
    since="1.0",
    undefined=True,
)
_ROUNDED: Precisions = {
    **HALF_ULP,
    "1.1": lambda call: ulps(1 if call.types["output"] == "BF16" else 0.5),
}
_BOOL = rows("BOOL", any_profile=True)
_INDICES = rows("INT32", "INT64", any_profile=True) + rows("SHAPE", until="0.80")
_ORDERED = rows("INT32", "INT64", *FLOATS)
_COMPARED = rows(*(f"{type} BOOL" for type in ("INT32", "INT64", *FLOATS)))
_BITS = rows(*INTS, "INT64")
_SHIFTED = rows(*INTS, "INT64", any_profile=True)
_SCALAR_SHAPES = (_shapes_are_scalars,)
OPERATORS = (
    _binary("ADD", _INDICES + rows(*FLOATS), _add)._replace(
        rules=_SCALAR_SHAPES, precision=_ROUNDED, commutes="always", monotone=True
    ),
    _binary("SUB", _INDICES + rows(*FLOATS), _subtract)._replace(
        rules=_SCALAR_SHAPES, precision=_ROUNDED, monotone=True
    ),
    _binary(
        "MUL",
        (
            *rows("INT8 INT32", "INT16 INT32"),
            *rows("INT32 INT32", "INT64 INT64", any_profile=True),
            *rows(*(f"{type} {type}" for type in FLOATS)),
            *rows("SHAPE SHAPE", until="0.80"),
        ),
        _multiply,
    )._replace(
        fixed_types={"shift": ("INT8",)},
        rules=(_shift_only_for_int32, _shapes_are_scalars),
        requires=(_product_shift_in_range,),
        commutes="always",
        monotone=True,
        precision=_ROUNDED,
        domains={"shift": lambda call: Domain(0, 31 if call.types["input1"] == "INT32" else 0)},
    ),
    _binary("INTDIV", _INDICES, _divide)._replace(
        rules=_SCALAR_SHAPES,
        requires=(divisor_not_zero,),
        domains={"input2": not_zero},
        scratch=lambda call: 2 * elementwise_scratch(call),
    ),
    _binary("POW", rows(*FLOATS), _power)._replace(
        scratch=lambda call: 3 * elementwise_scratch(call),
        requires=(
            _pow_operand("input1", "a base", 0),
            _pow_operand("input2", "an exponent", -np.inf),
            _zero_to_positive_power,
        ),
        precision={"0.60": ulps(5), "0.90": ABS_ERROR, "1.0": Precision("PRECOMPUTED")},
        error_growth=(
            lambda x, y: 1 + np.abs(np.log(np.abs(x)) * y),
            lambda x, y: 7.5 * np.abs(np.log(np.abs(x)) * y),
        ),
        domains={"input1": positive},
        gaps=(ZERO_TO_ZERO, _POWER_DOMAIN),
    ),
    _extremum("MAXIMUM", np.greater_equal),
    _extremum("MINIMUM", np.less),
    _binary("ARITHMETIC_RIGHT_SHIFT", _BITS, _arithmetic_right_shift)._replace(
        requires=(_below_width,),
        domains={"input2": _shift_amounts},
        flag_profiles={"round": "PRO-INT"},
    ),
    _shift("LOGICAL_LEFT_SHIFT", np.left_shift),
    _shift("LOGICAL_RIGHT_SHIFT", np.right_shift),
    _bitwise("BITWISE_AND", np.bitwise_and),
    _bitwise("BITWISE_OR", np.bitwise_or),
    _bitwise("BITWISE_XOR", np.bitwise_xor),
    _logical("LOGICAL_AND", np.logical_and),
    _logical("LOGICAL_OR", np.logical_or),
    _logical("LOGICAL_XOR", np.logical_xor),
    _comparison("EQUAL", np.equal)._replace(commutes="always"),
    _comparison("GREATER", np.greater)._replace(monotone=True),
    _comparison("GREATER_EQUAL", np.greater_equal)._replace(monotone=True),
    _binary(
        "SELECT",
        _BOOL + rows(*INTS, "INT64", *FLOATS),
        lambda call, condition, a, b: np.where(condition, a, b),
    )._replace(
        columns=("input2 input3 output",),
        fixed_types={"input1": ("BOOL",)},
        moves_data=True,
        makes_nan=False,
        chapter="ewise_ternary",
        scratch=rules.no_scratch,
    ),
)
