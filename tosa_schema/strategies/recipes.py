"""The operators that are not ordinary, and what is known of those that are.

Operands and parameters are drawn so that modest inputs break no REQUIRE.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from hypothesis import strategies as st

from tosa_schema.builder import Value
from tosa_schema.builder.arguments import UNSIGNED, RoundingMode
from tosa_schema.ir.attributes import unstorable
from tosa_schema.ops.data import VARIABLE_TYPES
from tosa_schema.ops.registry import operator
from tosa_schema.ops.tables import parameter_names
from tosa_schema.spec.dtypes import ALL_FLOATS, BLOCK, DTYPES, RANGES
from tosa_schema.spec.versions import between, traits
from tosa_schema.strategies.drawing import (
    MODEST,
    Drawing,
    Item,
    grain,
    is_wide,
    limits_of,
    magnitude,
)
from tosa_schema.strategies.ordinary import (
    KEEPS,
    RECIPES,
    SAFE,
    Recipe,
    Results,
    Types,
    call,
    has_blocks,
    ordinary,
    recipe,
)
from tosa_schema.strategies.wire import TEXTS


def _never(item: Item, types: Types) -> bool:
    return False


def _powers_of_two(item: Item, types: Types) -> bool:
    return all(size.bit_count() == 1 for size in item.shape[1:])


def _dot_product(bound: float, x: Value) -> float:
    return math.prod(x.shape) * (2 * magnitude(x.type)) ** 2 + MODEST


_BRANCHING = SAFE._replace(rows_like="SLICE", bound=lambda bound, x: max(bound, magnitude(x.type)))
_WEIGHTED = Recipe(weight=4, bound=_dot_product)

_NEAR = SAFE._replace(bound=lambda bound, x: max((2 * bound, 32, *x.shape)))
"""For operators that give no more than twice an operand, a count of bits or an index."""

# Most of these would be drawn without an entry too. With it they join more other operators.
_ORDINARY = {
    """ARGMAX BITWISE_AND BITWISE_NOT BITWISE_OR BITWISE_XOR CEIL CLZ COS DIM EQUAL ERF FLOOR
    GREATER GREATER_EQUAL MAXIMUM MINIMUM REDUCE_MAX REDUCE_MIN REVERSE SELECT SIGMOID SIN
    TANH""": _NEAR._replace(make=partial(ordinary, modest=False)),
    "ABS ADD NEGATE REDUCE_SUM SUB": Recipe(bound=lambda bound, x: bound * max((2, *x.shape))),
    "CAST_FROM_BLOCK_SCALED": SAFE,
    "CAST_TO_BLOCK_SCALED": SAFE._replace(takes=lambda item, types: item.bound < math.inf),
    "FFT2D RFFT2D": KEEPS._replace(takes=_powers_of_two, sizes=(1, 2, 4, 8)),
}
RECIPES.update({op: known for ops, known in _ORDINARY.items() for op in ops.split()})


@recipe("CLAMP", KEEPS._replace(weight=2))
def _clamp(d: Drawing, op: str, x: Value, types: Types) -> Results:
    bounds = sorted([d.number(x.type), d.number(x.type)])
    open_side = d.integer(0, 7)
    return call(d, op, types, x, *(None if open_side == 6 + end else bounds[end] for end in (0, 1)))


@recipe("TABLE", SAFE._replace(weight=2, bound=lambda bound, x: 2**22))
def _table(d: Drawing, op: str, x: Value, types: Types) -> Results:
    if x.type == "INT8":
        return d.b.table(x, d.array("INT8", [256], *RANGES["INT8"]))
    return d.b.table(x, d.array("INT16", [513], -(2**14), 2**14 - 1))  # each step must fit INT16


def _is_castable(item: Item, types: Types) -> bool:
    return item.bound < math.inf or types["output"] in ALL_FLOATS


@recipe("CAST", KEEPS._replace(takes=_is_castable))
def _cast(d: Drawing, op: str, x: Value, types: Types) -> Results:
    source, result = DTYPES[x.type], DTYPES[types["output"]]
    is_float = result.kind == "float"
    if is_float != (source.kind == "float") or (is_float and not result.has_infinity):
        d.bound = math.inf  # the number may be beyond the type
    unsigned = source.kind == "signed" and "input_unsigned" in parameter_names(op, d.version)
    if unsigned := unsigned and d.flag():
        d.bound = math.inf
    return d.b.cast(x, result.name, input_unsigned=unsigned)


@recipe("RESCALE", SAFE._replace(weight=6))
def _rescale(d: Drawing, op: str, x: Value, types: Types) -> Results:
    sides = {"input": x.type, "output": types["output"]}
    unsigned = None
    if traits(d.version).sign_flags and set(sides.values()) <= UNSIGNED.keys() and d.flag():
        unsigned = d.choose(list(sides))
        sides[unsigned] = UNSIGNED[sides[unsigned]]
    input_zp, output_zp = (
        d.choose((0, 32768)) if type == "UINT16" else d.number(type) if "INT8" in type else 0
        for type in sides.values()
    )
    scale32 = x.type != "INT48" and not d.flag()
    per_channel = bool(x.shape) and d.flag()
    count, scale_bits = [x.shape[-1] if per_channel else 1], 31 if scale32 else 15
    bits = (int(d.bound).bit_length() if is_wide(x.type) else DTYPES[x.type].bits) + 1
    # The least shift at which the value may be scaled, and one that brings it into the output.
    least = bits if scale32 else max(2, bits - 15)
    fitting = min(62, max(least, bits + scale_bits - DTYPES[types["output"]].bits))
    modes: list[RoundingMode] = ["SINGLE_ROUND", "DOUBLE_ROUND"] if scale32 else ["SINGLE_ROUND"]
    if not unstorable(op, {"rounding_mode": "INEXACT_ROUND"}, x.type, d.version):
        modes.append("INEXACT_ROUND")
    return d.b.rescale(
        x,
        types["output"],
        d.array("INT32", count, 0, 2**scale_bits - 1),
        d.array("INT8", count, *d.choose([(max(least, fitting - 3), fitting), (least, 62)])),
        input_zp=input_zp,
        output_zp=output_zp,
        scale32=scale32,
        rounding_mode=d.choose(modes),
        per_channel=per_channel,
        input_unsigned=unsigned == "input",
        output_unsigned=unsigned == "output",
    )


@recipe("MUL", SAFE._replace(weight=2, bound=lambda bound, x: bound * bound))
def _mul(d: Drawing, op: str, x: Value, types: Types) -> Results:
    other, shift = d.operand(x.type, d.broadcast_shape(x.shape), modest=True), 0
    if x.type == "INT32" and d.flag():
        shift = d.integer(max(1, int(d.bound**2).bit_length() - 30), 63)
    return d.b.mul(x, other, shift=shift)


@recipe("INTDIV", Recipe(bound=KEEPS.bound))
@recipe("POW", Recipe(takes=_never))  # only an input is sure to be positive
@recipe("ARITHMETIC_RIGHT_SHIFT", KEEPS)
@recipe("LOGICAL_LEFT_SHIFT LOGICAL_RIGHT_SHIFT", SAFE)
def _restricted(d: Drawing, op: str, x: Value, types: Types) -> Results:
    """The second operand is a divisor, an exponent or the amount of a shift."""
    ranges = {"INTDIV": [(1, 100), (-100, -1)], "POW": [(-2, 2)]}
    limits = d.choose(ranges.get(op, [(0, DTYPES[x.type].bits - 1)]))
    return call(d, op, types, x, d.own_operand(x.type, d.broadcast_shape(x.shape), *limits))


def _window(d: Drawing, size: int, *, is_pool: bool) -> tuple[int, int, int, int, int]:
    """A kernel size, dilation, two paddings and a stride that divides the distance to travel."""
    kernel, dilation = d.integer(1, 3), 1 if is_pool else d.integer(1, 2)
    reach = (kernel - 1) * dilation + 1
    before = d.integer(0, kernel - 1 if is_pool else 2)
    least = max(0, reach - size - before)
    after = d.integer(least, kernel - 1 if is_pool else least + 2)
    span = size + before + after - reach
    return kernel, dilation, before, after, d.choose([n for n in (1, 2, 3) if span % n == 0])


def _windows(d: Drawing, x: Value, *, is_pool: bool) -> dict[str, Sequence[int]]:
    axes = [_window(d, size, is_pool=is_pool) for size in x.shape[1:-1]]
    kernel, dilation, *_, stride = zip(*axes, strict=True)
    pad = [amount for axis in axes for amount in axis[2:4]]
    return {"kernel": kernel, "pad": pad, "stride": stride} | (
        {} if is_pool else {"dilation": dilation}
    )


@recipe("AVG_POOL2D AVG_POOL2D_ADAPTIVE MAX_POOL2D MAX_POOL2D_ADAPTIVE", KEEPS._replace(weight=2))
def _pool(d: Drawing, op: str, x: Value, types: Types) -> Results:
    return call(d, op, types, x, **_windows(d, x, is_pool=True))


def _transposed_windows(d: Drawing, x: Value) -> dict[str, Sequence[int]]:
    kernel, stride, out_pad = d.integers(2, 1, 3), d.integers(2, 1, 2), []
    for size, k, step in zip(x.shape[1:3], kernel, stride, strict=True):
        before = d.integer(1 - k, 2)
        out_pad += [before, d.integer(max(1 - k, 1 - (size - 1) * step - k - before), 2)]
    return {"kernel": kernel, "stride": stride, "out_pad": out_pad}


@recipe("CONV2D_BLOCK_SCALED", _WEIGHTED._replace(weight=1))
@recipe("CONV2D CONV3D DEPTHWISE_CONV2D TRANSPOSE_CONV2D FULLY_CONNECTED", _WEIGHTED)
def _convolution(d: Drawing, op: str, x: Value, types: Types) -> Results:
    geometry: dict[str, Sequence[int]] = {}
    if op != "FULLY_CONNECTED":
        transposed = op == "TRANSPOSE_CONV2D"
        geometry = _transposed_windows(d, x) if transposed else _windows(d, x, is_pool=False)
    kernel, channels = geometry.pop("kernel", ()), d.integer(1, 3)
    shape = (channels, *kernel, x.shape[-1])
    if op == "DEPTHWISE_CONV2D":
        shape, channels = (*kernel, x.shape[-1], channels), channels * x.shape[-1]
    weight = d.operand(types["weight"], shape)
    length = 1 if between(d.version, since="0.80") and d.flag() else channels
    bias = d.operand(types["bias"], [length], modest=True)
    return call(d, op, types, x, weight, bias, **geometry)


@recipe("MATMUL MATMUL_T", Recipe(bound=_dot_product))
def _matmul(d: Drawing, op: str, x: Value, types: Types) -> Results:
    if operator(op, d.version).axes:
        return ordinary(d, op, x, types)
    batch = d.broadcast_shape(x.shape[:-2])
    batch = d.choose([batch, batch[1:], (2, *batch)[-4:]])
    matrix = (x.shape[-1], d.integer(1, 4))
    other = d.operand(types["b"], (*batch, *(matrix if op == "MATMUL" else matrix[::-1])))
    return call(d, op, types, x, other)


@recipe("MATMUL_T_BLOCK_SCALED", Recipe(bound=_dot_product))
def _matmul_with_scales(d: Drawing, op: str, x: Value, types: Types) -> Results:
    shape = (d.choose((x.shape[0], 1)), d.integer(1, 4), x.shape[2])
    return call(d, op, types, x, d.operand(x.type, shape))


@recipe("RESIZE", SAFE._replace(weight=3, bound=lambda bound, x: 16 * bound))
def _resize(d: Drawing, op: str, x: Value, types: Types) -> Results:
    scale, offset, border = [], [], []
    for size in x.shape[1:3]:
        n = d.integer(1, 4)
        start = d.integer(-n, n - 1)
        end = d.integer(max(-n, start - (size - 1) * n), n - 1)
        span = (size - 1) * n - start + end
        scale += [n, d.choose([step for step in (1, 2, 3, 4) if span % step == 0])]
        offset.append(start)
        border.append(end)
    return call(d, op, types, x, scale, offset=offset, border=border)


@recipe("CONCAT", KEEPS)
def _concat(d: Drawing, op: str, x: Value, types: Types) -> Results:
    axis, values = d.integer(0, len(x.shape) - 1), [x]
    for _ in range(d.integer(0, 2)):
        least = grain(x.type, x.shape, axis)
        size = d.choose((x.shape[axis], least, 2 * least))
        values.append(d.operand(x.type, (*x.shape[:axis], size, *x.shape[axis + 1 :])))
    return d.b.concat(values, axis)


def _in_two_axes(d: Drawing, x: Value, idle: int, greatest: int, per_axis: int = 1) -> list[int]:
    """Growth in every axis of a high rank would make the tensor huge."""
    amounts = [idle] * (per_axis * len(x.shape))
    for _ in range(2 * per_axis):
        amounts[d.integer(0, len(amounts) - 1)] = d.integer(idle, greatest)
    return amounts


@recipe("PAD", KEEPS)
def _pad(d: Drawing, op: str, x: Value, types: Types) -> Results:
    d.bound = max(d.bound, magnitude(x.type))
    return d.b.pad(x, _in_two_axes(d, x, 0, 2, per_axis=2), d.number(x.type))


@recipe("TILE", KEEPS)
def _tile(d: Drawing, op: str, x: Value, types: Types) -> Results:
    return d.b.tile(x, _in_two_axes(d, x, 1, 3))


@recipe("RESHAPE RESHAPE_BLOCK_SCALED", KEEPS)
def _reshape(d: Drawing, op: str, x: Value, types: Types) -> Results:
    block = BLOCK if has_blocks(types) else 1
    rest, shape = math.prod(x.shape) // block, []
    for _ in range(d.integer(0, 4)):
        shape.append(d.choose([size for size in range(1, rest + 1) if rest % size == 0]))
        rest //= shape[-1]
    if rest * block > 1 or not d.flag():
        shape.append(rest * block)
    return call(d, op, types, x, shape)


@recipe("SLICE", KEEPS)
def _slice(d: Drawing, op: str, x: Value, types: Types) -> Results:
    grains = np.array([grain(x.type, x.shape, axis) for axis in range(len(x.shape))])
    counts = (x.shape // grains).tolist()
    start = [d.integer(0, count - 1) for count in counts]
    sizes = [d.integer(1, count - first) for count, first in zip(counts, start, strict=True)]
    return d.b.slice(x, start * grains, sizes * grains)


@recipe("TRANSPOSE", KEEPS)
def _transpose(d: Drawing, op: str, x: Value, types: Types) -> Results:
    rank = len(x.shape)
    free = rank - has_blocks(types)
    return d.b.transpose(x, [*d.draw(st.permutations(range(free))), *range(free, rank)])


@recipe("GATHER ROW_GATHER ROW_GATHER_BLOCK_SCALED", KEEPS)
def _gather(d: Drawing, op: str, x: Value, types: Types) -> Results:
    batch, rows, _ = x.shape
    count = 1 if op == "GATHER" else d.integer(1, rows)
    indices = d.own_operand(types["indices"], (batch, d.integer(1, 4)), 0, rows - count)
    return call(d, op, types, x, indices, *([] if op == "GATHER" else [count]))


@recipe("SCATTER", KEEPS)
def _scatter(d: Drawing, op: str, x: Value, types: Types) -> Results:
    batch, rows, channels = x.shape
    count = d.integer(1, min(rows, 4))
    if d.flag():
        random = np.random.default_rng(d.integer(0, 2**16))
        indices = d.b.const(
            [random.permutation(rows)[:count] for _ in range(batch)], types["indices"]
        )
    else:
        indices = d.input(types["indices"], (batch, count))
    return d.b.scatter(x, indices, d.operand(x.type, (batch, count, channels)))


@recipe("CONST", KEEPS._replace(takes=_never))
@recipe("CONST_SHAPE", KEEPS)
def _constant(d: Drawing, op: str, x: Value, types: Types) -> Results:
    # Where a shape cannot be an output, it needs an operator that takes it.
    return x if op == "CONST" or x.type == "SHAPE" else _reshape(d, "RESHAPE", x, types)


@recipe("CUSTOM", KEEPS._replace(rows_like="SLICE"))
def _custom(d: Drawing, op: str, x: Value, types: Types) -> Results:
    if not parameter_names(op, d.version):
        return d.b.custom([x], [(x.type, x.shape)])
    names = {"operator_name": d.draw(TEXTS), "domain_name": d.draw(TEXTS)}
    data = d.draw(st.binary(max_size=8))
    return d.b.custom([x], [(x.type, x.shape)], implementation_attrs=data, **names)


@recipe("VARIABLE", KEEPS._replace(rows_like="VARIABLE_READ"))
@recipe("IDENTITY VARIABLE_READ VARIABLE_WRITE", KEEPS)
def _copy(d: Drawing, op: str, x: Value, types: Types) -> Results:
    """IDENTITY is also how a variable is read and written without the operators of 1.0."""
    may_be_state = traits(d.version).variables and x.type in VARIABLE_TYPES
    if op == "IDENTITY" and not (may_be_state and d.flag()):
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
    for mix in (d.b.bitwise_xor, d.b.logical_xor, d.b.add) if choice == 3 else ():
        if any(row.types[0] == x.type for row in operator(mix.__name__.upper(), d.version).rows):
            return mix(x, outer)
    return _either(d, d.b.const(d.flag()), x, depth + 1) if choice == 4 else x


def _either(d: Drawing, condition: Value, x: Value, depth: int) -> Value:
    def branch(passed: Value) -> Value:
        return _transform(d, passed, x, depth)

    return d.b.cond_if(condition, branch, branch, [x])[0]


@recipe("COND_IF", _BRANCHING._replace(other_types=("BOOL",)))
def _cond_if(d: Drawing, op: str, x: Value, types: Types) -> Results:
    return _either(d, d.operand("BOOL", ()), x, 1)


@recipe("WHILE_LOOP", _BRANCHING._replace(other_types=("BOOL", "INT32")))
def _while_loop(d: Drawing, op: str, x: Value, types: Types) -> Results:
    rounds = d.integer(0, 3)
    return d.b.while_loop(
        lambda count, carried: d.b.greater(rounds, count),
        lambda count, carried: (d.b.add(count, 1), _transform(d, carried, x, 1)),
        [0, x],
    )[1]
