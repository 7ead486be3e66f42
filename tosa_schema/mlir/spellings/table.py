"""The name of each operator in each release, and where that release keeps its parameters.

Parameters stand in the order of the operands, and of the clauses. The data operands before them
are those of `spec/signatures.py`. A few old parameters have no place in 1.0: see `meanings.py`.
"""

from functools import cache
from typing import Literal, NamedTuple, TypeAlias

from tosa_schema.spec.releases import FIRST, LAST, span

Kind: TypeAlias = Literal[
    "bytes", "double_round", "elements", "enum", "flag", "list", "number", "operand",
    "quantization", "string", "symbol", "type",
]  # fmt: skip

REQUIRED, LEFT_OUT = "required", "left out"
"""In place of a default: a text without the parameter is at fault; or it says nothing of it."""
QUANTIZATION = "quantization_info"
INPUT, SECOND, OUTPUT, MULTIPLIER = "input", "second", "output", "multiplier"
"""In place of a type: that of an operand or of the result; that which `scale32` asks for."""
ENUMS = {
    "block_size": ("BLOCK_SIZE_1", "BLOCK_SIZE_32"),
    "nan_mode": ("PROPAGATE", "IGNORE"),
    "resize_mode": ("NEAREST_NEIGHBOR", "BILINEAR"),
    "rounding_mode": ("SINGLE_ROUND", "DOUBLE_ROUND", "INEXACT_ROUND"),
}


class Place(NamedTuple):
    """Where some releases keep a parameter."""

    kind: Kind
    releases: frozenset[int]
    type: str = ""
    """MLIR's type of a number, ours of an operand, or the name of an enum or a struct."""
    key: str = ""
    """The attribute's name, if it is not the parameter's."""
    optional: bool = False
    rank: int = 1
    """Of an operand."""


class Parameter(NamedTuple):
    """A parameter by its name in 1.0, with its places."""

    name: str
    places: tuple[Place, ...]
    default: object = REQUIRED
    """What a text without it means."""


class Spelling(NamedTuple):
    """One way to write an operator."""

    op: str
    name: str
    releases: frozenset[int]
    parameters: tuple[Parameter, ...]
    marker: str
    """The attribute that tells it from the next row of the same name."""


def _at(kind: Kind, type: str = "", since: int = FIRST, until: int = LAST, key: str = "") -> Place:
    return Place(kind, span(since, until), type, key)


def _optional(place: Place) -> Place:
    return place._replace(optional=True)


def _parameter(name: str, *places: Place, default: object = REQUIRED) -> Parameter:
    return Parameter(name, tuple(at._replace(key=at.key or name) for at in places), default)


def _each(names: str, *places: Place, default: object = REQUIRED) -> tuple[Parameter, ...]:
    return tuple(_parameter(name, *places, default=default) for name in names.split())


def _shapes(names: str, since: int = FIRST) -> tuple[Parameter, ...]:
    """Lists that became operands in the release `since`."""
    return _each(names, _at("list", "i64", until=since - 1), _at("operand", "SHAPE", since))


def _unreleased(key: str = "") -> Place:
    """For some weeks between 20 and 21, zero points were attributes of their own."""
    return Place("number", frozenset(), "i32", key)


def _zero_point(name: str, type: str, struct: str, *others: Place) -> Parameter:
    old = _optional(_at("quantization", f"tosa.{struct}_quant", until=20))
    return _parameter(name, old, _unreleased(), *others, _at("operand", type, 21), default=0)


def _accumulator(since: int) -> Parameter:
    return _parameter("acc_type", _at("type", since=since), default=LEFT_OUT)


_FLAG, _LIST = _at("flag"), _at("list", "i64")
_AXIS = _parameter("axis", _at("number", "i64", until=17), _at("number", "i32", 18))
_BLOCK_SIZE = _parameter("block_size", _at("enum", "block_size"))
_LOCAL_BOUND = _parameter("local_bound", _optional(_at("flag", since=18)), default=False)
_NAN_MODE = _parameter("nan_mode", _optional(_at("enum", "nan_mode", 20)), default="PROPAGATE")
_MODE = _parameter("mode", _at("enum", "resize_mode"))
_ROUNDING = _parameter(
    "rounding_mode",
    _at("double_round", until=20, key="double_round"),
    _at("enum", "rounding_mode", 21),
)
_ROW_COUNT = _parameter("row_count", _at("operand", "INT32"))
_VALUES = _parameter("values", _at("elements", until=20, key="value"), _at("elements", since=21))
_WINDOW = _each("kernel stride pad", _LIST)
_CONVOLUTION = (_zero_point("input_zp", INPUT, "conv"), _zero_point("weight_zp", SECOND, "conv"))
_MATMUL = (_zero_point("a_zp", INPUT, "matmul"), _zero_point("b_zp", SECOND, "matmul"))
_UNARY = (
    _zero_point("input_zp", INPUT, "unary", _unreleased("input1_zp")),
    _zero_point("output_zp", OUTPUT, "unary"),
)
_CUSTOM = (
    _parameter("operator_name", _at("string", until=17, key="identifier"), _at("string", since=18)),
    _parameter(
        "domain_name", _at("string", "", 16, 17, "config"), _at("string", since=18), default=""
    ),
    _parameter("implementation_attrs", _at("bytes", since=16), default=b""),
)
_MUL_SHIFT = _parameter(
    "shift",
    _at("number", "i32", until=17),
    _at("number", "i8", 18, 19),
    _optional(_at("operand", "INT8", 20, 20)),
    _at("operand", "INT8", 21),
    default=0,
)
_PAD = (
    _parameter(
        "padding",
        _at("operand", "INT32", until=19)._replace(rank=2),
        _at("operand", "INT64", until=19)._replace(rank=2),
        _at("operand", "SHAPE", 20),
    ),
    _parameter(
        "pad_const",
        _optional(_at("operand", INPUT, 14, 20))._replace(rank=0),
        _at("operand", INPUT, 21),
        _optional(_at("quantization", "tosa.pad_quant", until=20, key="input_zp")),
        _unreleased("input_zp"),
        default=0,
    ),
)
_PERMS = _parameter(
    "perms",
    _at("operand", "INT32", until=20),
    _at("operand", "INT64", until=19),
    _at("list", "i32", 21),
)
_RESCALE = (
    _parameter("multiplier", _at("list", "i32", until=20), _at("operand", MULTIPLIER, 21)),
    _parameter(
        "shift", _at("list", "i32", until=17), _at("list", "i8", 18, 20), _at("operand", "INT8", 21)
    ),
    _parameter("input_zp", _at("number", "i32", until=20), _at("operand", INPUT, 21)),
    _parameter("output_zp", _at("number", "i32", until=20), _at("operand", OUTPUT, 21)),
    _parameter("scale32", _FLAG),
    _ROUNDING,
    _parameter("per_channel", _FLAG),
    *_each(
        "input_unsigned output_unsigned",
        _optional(_at("flag", "", 20, 20)),
        _at("flag", since=21),
        default=False,
    ),
)
_RESHAPE = _parameter(
    "shape", _at("list", "i64", until=20, key="new_shape"), _at("operand", "SHAPE", 21)
)
_STRIDED_RESIZE = (
    *_each("output_size stride offset", _LIST),
    _parameter("shift", _at("number", "i32")),
    *_each("stride_fp offset_fp", _at("list", "f32")),
    _MODE,
)
_TRANSPOSED = (
    *_each("out_pad stride", _LIST),
    _parameter("dilation", _at("list", "i64", until=14), default=LEFT_OUT),
    _parameter("output_shape", _at("list", "i64", until=20, key="out_shape"), default=LEFT_OUT),
)
_BOUNDS = (*_each("min_int max_int", _at("number", "i64")), *_each("min_fp max_fp", _at("number")))
_VARIABLE_NAME = _parameter("name", _at("symbol"))
_VARIABLE = (
    _parameter("name", _at("symbol", until=21), _at("symbol", since=22, key="sym_name")),
    _parameter("var_shape", _at("elements", since=21), default=LEFT_OUT),
    _parameter("type", _at("type")),
    _parameter("initial_value", _optional(_at("elements")), default=LEFT_OUT),
)


def _rows(
    names: str,
    *parameters: Parameter,
    since: int = FIRST,
    until: int = LAST,
    op: str = "",
    marker: str = "",
) -> list[Spelling]:
    releases = span(since, until)
    return [
        Spelling(op or name.upper().replace(".", "_"), f"tosa.{name}", releases, parameters, marker)
        for name in names.split()
    ]


ROWS = (
    *_rows(
        """abs add bitwise_and bitwise_not bitwise_or bitwise_xor ceil clz cond_if equal exp floor
        gather greater greater_equal identity log logical_and logical_left_shift logical_not
        logical_or logical_right_shift logical_xor pow reciprocal rsqrt scatter select sigmoid sub
        tanh while_loop yield"""
    ),
    *_rows("apply_scale", _ROUNDING),
    *_rows("argmax reduce_max reduce_min", _AXIS, _NAN_MODE),
    *_rows("arithmetic_right_shift", _parameter("round", _FLAG)),
    *_rows("avg_pool2d", *_UNARY, *_WINDOW, _accumulator(17)),
    *_rows("cast", _parameter("input_unsigned", _optional(_at("flag", since=24)), default=False)),
    *_rows("clamp", *_BOUNDS, _NAN_MODE, until=20, marker="min_int"),
    *_rows("clamp", *_each("min_val max_val", _at("number")), _NAN_MODE, since=21),
    *_rows("concat reduce_all reduce_any reduce_sum reverse", _AXIS),
    *_rows("const", _VALUES),
    *_rows("const_shape", _VALUES, since=20),
    *_rows(
        "conv2d conv3d depthwise_conv2d",
        *_CONVOLUTION,
        *_each("pad stride dilation", _LIST),
        _accumulator(20),
        _LOCAL_BOUND,
    ),
    *_rows("cos sin", since=19),
    *_rows("custom", *_CUSTOM),
    *_rows("div", op="INTDIV", until=18),
    *_rows("int_div", op="INTDIV", since=19, until=20),
    *_rows("intdiv", since=21),
    *_rows("erf", since=17),
    *_rows("fft2d", _parameter("inverse", _FLAG), _LOCAL_BOUND, since=17),
    *_rows("fully_connected", *_CONVOLUTION, until=20),
    *_rows("matmul", *_MATMUL),
    *_rows("max_pool2d", *_WINDOW, _NAN_MODE),
    *_rows("maximum minimum", _NAN_MODE),
    *_rows("mul", _MUL_SHIFT),
    *_rows("negate", *_UNARY),
    *_rows("pad", *_PAD),
    *_rows("reduce_prod", _AXIS, op="REDUCE_PRODUCT", until=20),
    *_rows("reduce_product", _AXIS, since=21),
    *_rows("reluN", *_BOUNDS[1::2], op="CLAMP", until=15),
    *_rows("rescale", *_RESCALE),
    *_rows("reshape", _RESHAPE),
    *_rows("resize", *_STRIDED_RESIZE, until=15, marker="output_size"),
    *_rows("resize", *_shapes("scale offset border", 21), _MODE, since=16),
    *_rows("rfft2d", _LOCAL_BOUND, since=16),
    *_rows("slice", *_shapes("start size", 21)),
    *_rows("table", _parameter("table", _at("operand", INPUT))),
    *_rows("tile", *_shapes("multiples", 20)),
    *_rows("transpose", _PERMS),
    *_rows("transpose_conv2d", *_CONVOLUTION, *_TRANSPOSED, _accumulator(20), _LOCAL_BOUND),
    *_rows("variable", *_VARIABLE, since=18),
    *_rows("variable.read variable.write", _VARIABLE_NAME, since=18, until=20),
    *_rows("variable_read variable_write", _VARIABLE_NAME, since=21),
    # The draft of 1.1
    *_rows(
        """add_shape concat_shape div_ceil_shape div_floor_shape exp2_shape log2_ceil_shape
        log2_floor_shape max_shape min_shape mod_shape mul_shape sub_shape""",
        since=22,
    ),
    *_rows("argmin", _AXIS, _NAN_MODE, since=24),
    *_rows(
        "assert_equal_shape",
        *_shapes("shape1 shape2"),
        _parameter("allow_broadcast", _FLAG),
        since=23,
    ),
    *_rows(
        "avg_pool2d_adaptive", *_UNARY, *_shapes("kernel stride pad"), _accumulator(23), since=23
    ),
    *_rows(
        "cast_from_block_scaled cast_to_block_scaled matmul_t_block_scaled", _BLOCK_SIZE, since=22
    ),
    *_rows("conv2d_block_scaled", *_shapes("pad stride dilation"), _BLOCK_SIZE, since=23),
    *_rows("dim", _AXIS, since=22),
    *_rows("matmul_t", *_MATMUL, since=24),
    *_rows("max_pool2d_adaptive", *_shapes("kernel stride pad"), _NAN_MODE, since=23),
    *_rows("reshape_block_scaled", *_shapes("shape"), _BLOCK_SIZE, since=23),
    *_rows("row_gather", _ROW_COUNT, since=24),
    *_rows("row_gather_block_scaled", _ROW_COUNT, _BLOCK_SIZE, since=23),
    *_rows("slice_shape", *_each("start size", _at("operand", "INT32")), since=22),
)

BY_NAME: dict[str, list[Spelling]] = {}
for _row in ROWS:
    BY_NAME.setdefault(_row.name, []).append(_row)


@cache
def row_for(op: str, release: int) -> Spelling | None:
    """How a release writes an operator, if it has it."""
    return next((row for row in ROWS if row.op == op and release in row.releases), None)


def releases_of(op: str) -> frozenset[int]:
    """The releases that have an operator."""
    return frozenset(release for row in ROWS if row.op == op for release in row.releases)
