"""For each operator, how to draw the rest of a valid call once its first operand is chosen.

Operands and parameters are also drawn so that modest inputs break no REQUIRE.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from hypothesis import strategies as st

from tosa_schema.builder import Value
from tosa_schema.migrations.unsigned import UNSIGNED
from tosa_schema.spec.dtypes import ALL_FLOATS, INTS, RANGES
from tosa_schema.strategies.drawing import (
    MODEST,
    Drawing,
    Item,
    limits_of,
    magnitude,
)
from tosa_schema.strategies.wire import TEXTS

Types: TypeAlias = Mapping[str, str]
"""One row of an operator, by the names of its operands."""
Make: TypeAlias = Callable[[Drawing, str, Value, Types], Any]
"""Returns the operator's result or results."""


class Recipe(NamedTuple):
    make: Make
    takes: Callable[[Item, Types], bool] = lambda item, types: True
    """Whether an earlier result can be the first operand, besides having a fit type and rank."""
    sizes: Sequence[int] = (1, 2, 3, 4, 5)
    """For the axes of a new first operand."""
    weight: int = 1
    """Operators with many parameters, which few results fit, are tried more often."""


RECIPES: dict[str, Recipe] = {}


def _recipe(ops: str, **fields: Any) -> Callable[[Make], Make]:
    def register(make: Make) -> Make:
        RECIPES.update(dict.fromkeys(ops.split(), Recipe(make, **fields)))
        return make

    return register


def _call(d: Drawing, op: str, *operands: Any, **parameters: Any) -> Any:
    return getattr(d.b, op.lower())(*operands, **parameters)


def _has_headroom(item: Item, types: Types) -> bool:
    return item.type != "INT32" or item.bound * max((2, *item.shape)) < 2**30


def _never(item: Item, types: Types) -> bool:
    return False


def _may_fill(d: Drawing, type: str) -> None:
    """The results can be anything in their type."""
    d.bound = max(d.bound, magnitude(type))


def _bits(type: str) -> int:
    return int(type.removeprefix("U").removeprefix("INT"))


@_recipe("CEIL FLOOR SIGMOID TANH ERF SIN COS LOGICAL_NOT CLZ BITWISE_NOT")
@_recipe("ABS", takes=_has_headroom)
def _unary(d: Drawing, op: str, x: Value, types: Types) -> Any:
    d.bound += 32 * (op in ("CLZ", "BITWISE_NOT"))
    return _call(d, op, x)


@_recipe("EXP LOG RECIPROCAL RSQRT")
def _partial_function(d: Drawing, op: str, x: Value, types: Types) -> Any:
    d.bound = math.inf
    return _call(d, op, x)


@_recipe("NEGATE", takes=_has_headroom)
def _negate(d: Drawing, op: str, x: Value, types: Types) -> Any:
    return d.b.negate(x, input_zp=d.zero_point(x.type), output_zp=d.zero_point(x.type))


@_recipe("CLAMP", weight=2)
def _clamp(d: Drawing, op: str, x: Value, types: Types) -> Any:
    bounds = sorted([d.number(x.type), d.number(x.type)])
    open_side = d.integer(0, 7)
    least, greatest = (None if open_side == 6 + side else bounds[side] for side in (0, 1))
    return d.b.clamp(x, least, greatest, nan_mode=d.nan_mode())


@_recipe("TABLE", weight=2)
def _table(d: Drawing, op: str, x: Value, types: Types) -> Any:
    d.bound = 2**22
    if x.type == "INT8":
        return d.b.table(x, d.array("INT8", [256], *RANGES["INT8"]))
    return d.b.table(x, d.array("INT16", [513], -(2**14), 2**14 - 1))  # each step must fit INT16


@_recipe("CAST", takes=lambda item, types: item.bound < math.inf or types["output"] in ALL_FLOATS)
def _cast(d: Drawing, op: str, x: Value, types: Types) -> Any:
    if types["output"] == "FP8E4M3" or (x.type in INTS and types["output"] in ALL_FLOATS):
        d.bound = math.inf  # the number may be beyond the type
    elif x.type in ALL_FLOATS and types["output"] in INTS:
        d.bound = magnitude(types["output"])
    return d.b.cast(x, types["output"])


@_recipe("RESCALE", weight=6)
def _rescale(d: Drawing, op: str, x: Value, types: Types) -> Any:
    sides = {"input": x.type, "output": types["output"]}
    parameters: dict[str, Any] = {}
    if d.since("0.80") and set(sides.values()) <= UNSIGNED.keys() and d.flag():
        side = d.choose(list(sides))
        parameters[f"{side}_unsigned"], sides[side] = True, UNSIGNED[sides[side]]
    for side, type in sides.items():
        if type == "UINT16":
            parameters[f"{side}_zp"] = d.choose((0, 32768))
        elif _bits(type) == 8:
            parameters[f"{side}_zp"] = d.number(type)
    scale32 = x.type != "INT48" and not d.flag()
    per_channel = bool(x.shape) and d.flag()
    count = [x.shape[-1] if per_channel else 1]
    bits = _bits(x.type) + 1 if _bits(x.type) <= 16 else int(d.bound).bit_length() + 1
    # The least shift at which the value may be scaled, and one that brings it into the output.
    least = bits if scale32 else max(2, bits - 15)
    fitting = min(62, max(least, bits + (31 if scale32 else 15) - _bits(types["output"])))
    modes = ["SINGLE_ROUND", *["DOUBLE_ROUND"] * scale32, *["INEXACT_ROUND"] * d.since("1.0")]
    parameters["rounding_mode"] = d.choose(modes)
    d.bound = magnitude(types["output"])
    return d.b.rescale(
        x,
        types["output"],
        d.array("INT32", count, 0, 2 ** (31 if scale32 else 15) - 1),
        d.array("INT8", count, *d.choose([(max(least, fitting - 3), fitting), (least, 62)])),
        scale32=scale32,
        per_channel=per_channel,
        **parameters,
    )


def _other(d: Drawing, x: Value, *, modest: bool = False) -> Value:
    return d.operand(x.type, d.broadcast_shape(x.shape), modest=modest)


@_recipe("LOGICAL_AND LOGICAL_OR LOGICAL_XOR EQUAL GREATER GREATER_EQUAL")
@_recipe("BITWISE_AND BITWISE_OR BITWISE_XOR")
def _binary(d: Drawing, op: str, x: Value, types: Types) -> Any:
    _may_fill(d, x.type)
    other = _other(d, x)
    return _call(d, op, other, x) if d.flag() else _call(d, op, x, other)


@_recipe("ADD SUB", takes=_has_headroom)
def _sum(d: Drawing, op: str, x: Value, types: Types) -> Any:
    other = _other(d, x, modest=True)
    d.bound *= 2
    return _call(d, op, x, other)


@_recipe("MAXIMUM MINIMUM")
def _extremum(d: Drawing, op: str, x: Value, types: Types) -> Any:
    return _call(d, op, x, _other(d, x), nan_mode=d.nan_mode())


@_recipe("MUL", weight=2)
def _mul(d: Drawing, op: str, x: Value, types: Types) -> Any:
    other, shift = _other(d, x, modest=True), 0
    d.bound *= d.bound
    if x.type == "INT32" and d.flag():
        shift = d.integer(max(1, int(d.bound).bit_length() - 30), 63)
    return d.b.mul(x, other, shift=shift)


@_recipe("INTDIV", takes=_has_headroom)
def _intdiv(d: Drawing, op: str, x: Value, types: Types) -> Any:
    divisors = d.choose([(1, 100), (-100, -1)])
    return d.b.intdiv(x, d.own_operand(x.type, d.broadcast_shape(x.shape), *divisors))


@_recipe("POW", takes=_never)  # only an input is sure to be positive
def _pow(d: Drawing, op: str, x: Value, types: Types) -> Any:
    d.bound = math.inf
    return d.b.pow(x, d.own_operand(x.type, d.broadcast_shape(x.shape), -2, 2))


@_recipe("ARITHMETIC_RIGHT_SHIFT LOGICAL_LEFT_SHIFT LOGICAL_RIGHT_SHIFT")
def _shift(d: Drawing, op: str, x: Value, types: Types) -> Any:
    amounts = d.own_operand(x.type, d.broadcast_shape(x.shape), 0, _bits(x.type) - 1)
    if op == "ARITHMETIC_RIGHT_SHIFT":
        return d.b.arithmetic_right_shift(x, amounts, round=d.flag())
    _may_fill(d, x.type)
    return _call(d, op, x, amounts)


@_recipe("SELECT")
def _select(d: Drawing, op: str, x: Value, types: Types) -> Any:
    return d.b.select(d.operand("BOOL", d.broadcast_shape(x.shape)), x, _other(d, x))


@_recipe("REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PRODUCT ARGMAX REVERSE DIM")
@_recipe("REDUCE_SUM", takes=_has_headroom)
def _along_axis(d: Drawing, op: str, x: Value, types: Types) -> Any:
    axis = d.integer(0, len(x.shape) - 1)
    modes = {"nan_mode": d.nan_mode()} if op in ("REDUCE_MAX", "REDUCE_MIN", "ARGMAX") else {}
    bounds = {"REDUCE_SUM": d.bound * x.shape[axis], "REDUCE_PRODUCT": math.inf}
    d.bound = x.shape[axis] if op == "ARGMAX" else bounds.get(op, d.bound)
    return _call(d, op, x, axis, **modes)


def _window(d: Drawing, size: int, *, is_pool: bool) -> tuple[int, int, int, int, int]:
    """A kernel size, dilation, two paddings and a stride that divides the distance to travel."""
    kernel, dilation = d.integer(1, 3), 1 if is_pool else d.integer(1, 2)
    reach = (kernel - 1) * dilation + 1
    before = d.integer(0, kernel - 1 if is_pool else 2)
    least = max(0, reach - size - before)
    after = d.integer(least, kernel - 1 if is_pool else least + 2)
    span = size + before + after - reach
    return kernel, dilation, before, after, d.choose([n for n in (1, 2, 3) if span % n == 0])


def _windows(d: Drawing, x: Value, *, is_pool: bool) -> dict[str, Any]:
    axes = [_window(d, size, is_pool=is_pool) for size in x.shape[1:-1]]
    kernel, dilation, *_, stride = zip(*axes, strict=True)
    pad = [amount for axis in axes for amount in axis[2:4]]
    return {"kernel": kernel, "pad": pad, "stride": stride} | (
        {} if is_pool else {"dilation": dilation}
    )


@_recipe("AVG_POOL2D", weight=2)
def _avg_pool(d: Drawing, op: str, x: Value, types: Types) -> Any:
    zero_points = {"input_zp": d.zero_point(x.type), "output_zp": d.zero_point(x.type)}
    window = _windows(d, x, is_pool=True)
    return _call(d, op, x, acc_type=types["acc_type"], **zero_points, **window)


@_recipe("MAX_POOL2D", weight=2)
def _max_pool(d: Drawing, op: str, x: Value, types: Types) -> Any:
    return d.b.max_pool2d(x, nan_mode=d.nan_mode(), **_windows(d, x, is_pool=True))


def _transposed_windows(d: Drawing, x: Value) -> dict[str, Any]:
    kernel, stride, out_pad = d.integers(2, 1, 3), d.integers(2, 1, 2), []
    for size, k, step in zip(x.shape[1:3], kernel, stride, strict=True):
        before = d.integer(1 - k, 2)
        out_pad += [before, d.integer(max(1 - k, 1 - (size - 1) * step - k - before), 2)]
    return {"kernel": kernel, "stride": stride, "out_pad": out_pad}


def _accumulate(d: Drawing, x: Value, terms: int) -> None:
    if x.type in INTS:
        d.bound = terms * 2 * magnitude(x.type) * 2 * magnitude(x.type) + MODEST


@_recipe("CONV2D CONV3D DEPTHWISE_CONV2D TRANSPOSE_CONV2D FULLY_CONNECTED", weight=4)
def _convolution(d: Drawing, op: str, x: Value, types: Types) -> Any:
    parameters: dict[str, Any] = {"kernel": ()}
    if op != "FULLY_CONNECTED":
        transposed = op == "TRANSPOSE_CONV2D"
        parameters = _transposed_windows(d, x) if transposed else _windows(d, x, is_pool=False)
        parameters |= {"acc_type": types["acc_type"], "local_bound": d.local_bound()}
    kernel, channels = parameters.pop("kernel"), d.integer(1, 3)
    shape = (channels, *kernel, x.shape[-1])
    if op == "DEPTHWISE_CONV2D":
        shape, channels = (*kernel, x.shape[-1], channels), channels * x.shape[-1]
    weight = d.operand(types["weight"], shape)
    length = 1 if d.since("0.80") and d.flag() else channels
    bias = d.operand(types["bias"], [length], modest=True)
    _accumulate(d, x, math.prod(kernel) * x.shape[-1])
    parameters |= {"input_zp": d.zero_point(x.type), "weight_zp": d.zero_point(weight.type)}
    return _call(d, op, x, weight, bias, out_type=types["output"], **parameters)


@_recipe("MATMUL")
def _matmul(d: Drawing, op: str, x: Value, types: Types) -> Any:
    other = d.operand(x.type, (x.shape[0], x.shape[2], d.integer(1, 4)))
    _accumulate(d, x, x.shape[2])
    a_zp, b_zp = d.zero_point(x.type), d.zero_point(x.type)
    return d.b.matmul(x, other, a_zp=a_zp, b_zp=b_zp, out_type=types["output"])


@_recipe(
    "FFT2D RFFT2D",
    takes=lambda item, types: all(size.bit_count() == 1 for size in item.shape[1:]),
    sizes=(1, 2, 4, 8),
)
def _fourier(d: Drawing, op: str, x: Value, types: Types) -> Any:
    if op == "RFFT2D":
        return d.b.rfft2d(x, local_bound=d.local_bound())
    return d.b.fft2d(x, d.operand(x.type, x.shape), inverse=d.flag(), local_bound=d.local_bound())


@_recipe("RESIZE", weight=3)
def _resize(d: Drawing, op: str, x: Value, types: Types) -> Any:
    scale, offset, border = [], [], []
    for size in x.shape[1:3]:
        n = d.integer(1, 4)
        start = d.integer(-n, n - 1)
        end = d.integer(max(-n, start - (size - 1) * n), n - 1)
        span = (size - 1) * n - start + end
        scale += [n, d.choose([step for step in (1, 2, 3, 4) if span % step == 0])]
        offset.append(start)
        border.append(end)
    d.bound *= 16
    return _call(d, op, x, scale, offset=offset, border=border, mode=types["mode"])


@_recipe("CONCAT")
def _concat(d: Drawing, op: str, x: Value, types: Types) -> Any:
    axis, values = d.integer(0, len(x.shape) - 1), [x]
    for _ in range(d.integer(0, 2)):
        size = d.choose((x.shape[axis], 1, 2))
        values.append(d.operand(x.type, (*x.shape[:axis], size, *x.shape[axis + 1 :])))
    return d.b.concat(values, axis)


def _in_two_axes(d: Drawing, x: Value, idle: int, greatest: int, per_axis: int = 1) -> list[int]:
    """Growth in every axis of a high rank would make the tensor huge."""
    amounts = [idle] * (per_axis * len(x.shape))
    for _ in range(2 * per_axis):
        amounts[d.integer(0, len(amounts) - 1)] = d.integer(idle, greatest)
    return amounts


@_recipe("PAD")
def _pad(d: Drawing, op: str, x: Value, types: Types) -> Any:
    _may_fill(d, x.type)
    return d.b.pad(x, _in_two_axes(d, x, 0, 2, per_axis=2), d.number(x.type))


@_recipe("TILE")
def _tile(d: Drawing, op: str, x: Value, types: Types) -> Any:
    return d.b.tile(x, _in_two_axes(d, x, 1, 3))


@_recipe("RESHAPE")
def _reshape(d: Drawing, op: str, x: Value, types: Types) -> Any:
    rest, shape = math.prod(x.shape), []
    for _ in range(d.integer(0, 4)):
        shape.append(d.choose([size for size in range(1, rest + 1) if rest % size == 0]))
        rest //= shape[-1]
    return d.b.reshape(x, [*shape, rest] if rest > 1 or not d.flag() else shape)


@_recipe("SLICE")
def _slice(d: Drawing, op: str, x: Value, types: Types) -> Any:
    start = [d.integer(0, size - 1) for size in x.shape]
    sizes = [d.integer(1, size - first) for size, first in zip(x.shape, start, strict=True)]
    return d.b.slice(x, start, sizes)


@_recipe("TRANSPOSE")
def _transpose(d: Drawing, op: str, x: Value, types: Types) -> Any:
    return d.b.transpose(x, d.draw(st.permutations(range(len(x.shape)))))


@_recipe("GATHER")
def _gather(d: Drawing, op: str, x: Value, types: Types) -> Any:
    batch, rows, _ = x.shape
    return d.b.gather(x, d.own_operand("INT32", (batch, d.integer(1, 4)), 0, rows - 1))


@_recipe("SCATTER")
def _scatter(d: Drawing, op: str, x: Value, types: Types) -> Any:
    batch, rows, channels = x.shape
    count = d.integer(1, min(rows, 4))
    if d.flag():
        random = np.random.default_rng(d.integer(0, 2**16))
        indices = d.b.const([random.permutation(rows)[:count] for _ in range(batch)])
    else:
        indices = d.input("INT32", (batch, count))
    return d.b.scatter(x, indices, d.operand(x.type, (batch, count, channels)))


@_recipe("CONST", takes=_never)
def _const(d: Drawing, op: str, x: Value, types: Types) -> Any:
    return x


@_recipe("CONST_SHAPE")
def _const_shape(d: Drawing, op: str, x: Value, types: Types) -> Any:
    # Only 0.90 has a use for a shape without an operator that takes it.
    return x if x.type == "SHAPE" else _reshape(d, op, x, types)


@_recipe("ADD_SHAPE SUB_SHAPE MUL_SHAPE DIV_SHAPE CONCAT_SHAPE", takes=lambda i, _: i.bound < 2**40)
def _shape_arithmetic(d: Drawing, op: str, x: Value, types: Types) -> Any:
    other = d.integers(x.shape[0], 1, 8)
    d.bound *= 9
    return d.b.concat_shape([x, other]) if op == "CONCAT_SHAPE" else _call(d, op, x, other)


@_recipe("CUSTOM")
def _custom(d: Drawing, op: str, x: Value, types: Types) -> Any:
    fields: dict[str, Any] = {}
    if d.since("0.60"):
        fields = {"operator_name": d.draw(TEXTS), "domain_name": d.draw(TEXTS)}
        fields["implementation_attrs"] = d.draw(st.binary(max_size=8))
    return d.b.custom([x], [(x.type, x.shape)], **fields)


@_recipe("IDENTITY VARIABLE VARIABLE_READ VARIABLE_WRITE")
def _copy(d: Drawing, op: str, x: Value, types: Types) -> Any:
    """IDENTITY is also how a variable is read and written without the operators of 1.0."""
    if op == "IDENTITY" and not (d.since("0.80") and x.type in ("INT8", "FP32") and d.flag()):
        return d.b.identity(x)
    initial = d.array(x.type, x.shape, *limits_of(x.type))
    state = d.b.variable(d.name("state"), x.type, x.shape, initial, operators=op != "IDENTITY")
    previous = d.b.variable_read(state)
    d.b.variable_write(state, x)
    return previous


def _transform(d: Drawing, x: Value, outer: Value, depth: int) -> Value:
    """Inside a branch: another value of the type and shape of `x`."""
    choice = d.integer(0, 4 if depth < 2 else 3)
    if choice == 1:
        return outer
    if choice == 2:
        return d.constant(x.type, x.shape, *limits_of(x.type))
    if choice == 3 and not x.type.startswith("FP8"):
        mix = d.b.bitwise_xor if x.type in INTS else d.b.add
        return d.b.logical_xor(x, outer) if x.type == "BOOL" else mix(x, outer)
    return _either(d, d.b.const(d.flag()), x, depth + 1) if choice == 4 else x


def _either(d: Drawing, condition: Value, x: Value, depth: int) -> Value:
    def branch(passed: Value) -> Value:
        return _transform(d, passed, x, depth)

    return d.b.cond_if(condition, branch, branch, [x])[0]


@_recipe("COND_IF")
def _cond_if(d: Drawing, op: str, x: Value, types: Types) -> Any:
    _may_fill(d, x.type)
    return _either(d, d.operand("BOOL", ()), x, 1)


@_recipe("WHILE_LOOP")
def _while_loop(d: Drawing, op: str, x: Value, types: Types) -> Any:
    _may_fill(d, x.type)
    rounds = d.integer(0, 3)
    return d.b.while_loop(
        lambda count, carried: d.b.greater(rounds, count),
        lambda count, carried: (d.b.add(count, 1), _transform(d, carried, x, 1)),
        [0, x],
    )[1]
