"""Rules and pieces of declarations that several families of operators share."""

from collections.abc import Callable, Iterator

from tosa_schema.ops.declaration import Call, Code, Rule, UnknownError
from tosa_schema.spec.dtypes import RANGES
from tosa_schema.spec.signatures import Element, Integer, Operand, Vector
from tosa_schema.spec.tensors import MAX_RANK, Shape
from tosa_schema.text import listed

Working = Callable[[Call, int], str]
"""Spells out the arithmetic behind the output's size in one axis."""

NOT_SCALAR = (1, MAX_RANK)
UP_TO_4D = (1, 4)
DECLARE_EXPECTED = "Declare the expected shape, or correct the parameters that lead to it."

WRONG_INPUT_TYPE = Code(
    "WrongInputType",
    "An input has a type that the operator does not take, or that does not go with the first.",
    "CAST or RESCALE the input to a type that the operator takes.",
)
WRONG_OUTPUT_TYPE = Code(
    "WrongOutputType",
    "The operator does not give this output type for the type of its input.",
    "Declare the type that the operator gives, and CAST or RESCALE the result.",
)
WRONG_RANK = Code(
    "WrongRank",
    "An operand or output has a rank that the operator does not take in this version.",
    "RESHAPE it to the expected rank. Later versions lift some of the limits of 4.",
)
WRONG_PARAMETER_LENGTH = Code(
    "WrongParameterLength",
    "A vector attribute, or an operand that holds a parameter, has the wrong number of values.",
    "Give it exactly the expected number of values.",
)
PARAMETER_OUT_OF_RANGE = Code(
    "ParameterOutOfRange",
    "A zero point, pad value, table entry or multiplier does not fit the type it is used as.",
    "Use a value that the type can hold.",
)
OUTPUT_SHAPE_MISMATCH = Code(
    "OutputShapeMismatch",
    "The declared output shape is not the one that the operator gives.",
    DECLARE_EXPECTED,
)
PAD_SMALLER_ZERO = Code(
    "PadSmallerZero", "A padding amount is negative.", "To crop a tensor, use SLICE."
)
PAD_LARGER_EQUAL_KERNEL = Code(
    "PadLargerEqualKernel",
    "A pool's padding reaches its kernel size, or an out_pad entry removes a whole kernel.",
    "Keep the amount below the kernel size, and do the rest with PAD or SLICE.",
)
ZERO_POINTS: dict[Operand, Integer] = {
    "a": "a_zp",
    "b": "b_zp",
    "input": "input_zp",
    "output": "output_zp",
    "weight": "weight_zp",
}
_ZERO_POINT_CODES = {
    side: Code(
        f"{side.title()}ZeroPointNotZero",
        f"The {side} has a zero point other than 0, which only 8-bit integers may have.",
        "Set the zero point to 0, and apply the offset with SUB or ADD.",
    )
    for side in ("input", "weight", "output")
}


def same_shape(call: Call) -> Shape:
    return call.shapes["input"]


def no_scratch(call: Call) -> int:
    return 0


def list_lengths(call: Call) -> Iterator[tuple[str, str, int]]:
    node = call.node
    longest = max(len(node.inputs) - len(node.signature.inputs), len(node.outputs))
    yield "MAX_TENSOR_LIST_SIZE", "the list of tensors", longest


def at_least(code: Code, name: Vector, least: int) -> Rule:
    """No entry of a vector parameter is below `least`."""

    @code.rule(spoils=(name,))
    def check(call: Call) -> str | None:
        if min(call.params[name], default=least) < least:
            return f"{name} is {listed(call.params[name])}; each entry must be {least} or more"
        return None

    return check


stride_positive = at_least(
    Code("StrideSmallerOne", "A stride is 0 or negative.", "Use 1 to visit every position."),
    "stride",
    1,
)


def fits_type(name: Element | Integer | Vector, type_of: Callable[[Call], str]) -> Rule:
    """An integer attribute, which the file holds in a wider field, fits its type."""

    @PARAMETER_OUT_OF_RANGE.rule(until="0.90")
    def check(call: Call) -> str | None:
        type, value = type_of(call), call.params[name]
        entries = value if isinstance(value, tuple) else (value,)
        if type in RANGES and entries:
            least, greatest = RANGES[type]
            for entry in (min(entries), max(entries)):
                if not least <= entry <= greatest:
                    return f"{name} holds {entry}, but {type} holds {least} to {greatest}"
        return None

    return check


def zero_point_code(operand: Operand) -> Code:
    return _ZERO_POINT_CODES.get(operand, _ZERO_POINT_CODES["input"])


def zero_point(operand: Operand) -> tuple[Rule, Rule]:
    name = ZERO_POINTS[operand]

    @zero_point_code(operand).rule()
    def only_for_int8(call: Call) -> str | None:
        if call.params[name] != 0 and call.types[operand] != "INT8":
            return f"{name} is {call.params[name]}, expected 0 for {call.types[operand]}"
        return None

    def type_of(call: Call) -> str:
        if call.types[operand] != "INT8":
            raise UnknownError(name)  # the rule above covers it
        return "INT8"

    return only_for_int8, fits_type(name, type_of)


@Code(
    "AxisSmallerZero",
    "The axis is negative. TOSA never counts from the end.",
    "Add the input's rank to the axis.",
).rule(spoils=("axis",))
def axis_not_negative(call: Call) -> str | None:
    return f"axis is {call.params['axis']}, expected 0 or more" if call.params["axis"] < 0 else None


@Code(
    "AxisLargerRank",
    "The axis is not below the rank of the input.",
    "Name an axis that the input has; the first is 0.",
).rule(spoils=("axis",))
def axis_below_rank(call: Call) -> str | None:
    axis, rank = call.params["axis"], len(call.shapes["input"])
    return f"axis is {axis}, but the input has rank {rank}" if axis >= rank else None


AXIS_RULES = (axis_not_negative, axis_below_rank)


@Code(
    "RankMismatch",
    "An input differs in rank from the output. Broadcasting adds no axes.",
    "RESHAPE the input to the output's rank, with sizes of 1 in the new axes.",
).rule()
def ranks_match(call: Call) -> str | None:
    output = call.shapes["output"]
    for name in call.node.signature.operands:
        if len(shape := call.shapes[name]) != len(output):
            return (
                f"{name} {listed(shape)} has rank {len(shape)}, "
                f"but the output {listed(output)} has rank {len(output)}"
            )
    return None


def output_sizes(code: Code, axes: slice = slice(None), working: Working | None = None) -> Rule:
    """The outputs have their inferred sizes in `axes`."""

    @code.rule()
    def check(call: Call) -> str | None:
        expected = call.output_shapes()[0]
        for name in call.node.signature.outputs:
            if name == "output_scale":
                continue
            declared = call.shapes[name]
            if len(declared) == len(expected) and declared[axes] != expected[axes]:
                axis = next(a for a in range(len(expected))[axes] if declared[a] != expected[a])
                how = f"; axis {axis}: {working(call, axis)} = {expected[axis]}" if working else ""
                call.working = call.working or how
                return f"{name} is declared {listed(declared)}, expected {listed(expected)}{how}"
        return None

    return check


def output_shape(
    prefix: str, summary: str, axes: slice = slice(None), working: Working | None = None
) -> Rule:
    """The rule of `output_sizes`, under a code of the operator's own."""
    code = Code(f"{prefix}OutputShapeMismatch", summary, DECLARE_EXPECTED)
    return output_sizes(code, axes, working)


batch_kept = output_sizes(
    Code("BatchMismatch", "The output differs from the input in axis 0.", DECLARE_EXPECTED),
    slice(0, 1),
)
channels_kept = output_sizes(
    Code(
        "ChannelMismatch",
        "The output's last axis is not the number of channels that the operator gives.",
        DECLARE_EXPECTED,
    ),
    slice(-1, None),
)


def kept_axis(code: Code, axis: int) -> Rule:
    """The output has the input's size in one axis, whatever the parameters are."""

    @code.rule()
    def check(call: Call) -> str | None:
        source, result = call.shapes["input"], call.shapes["output"]
        if source[axis] != result[axis]:
            return f"output is declared {listed(result)}, expected {source[axis]} in axis {axis}"
        return None

    return check
