"""Operators that rearrange elements: CONCAT, PAD, RESHAPE, REVERSE, SLICE, TILE and TRANSPOSE."""

from collections.abc import Iterator
from math import prod
from typing import Any

import numpy as np

from tosa_schema.ops import rules
from tosa_schema.ops.declaration import Call, Code, Kernel, Operator, UnknownError, rows, rule
from tosa_schema.ops.rules import DECLARE_EXPECTED, NOT_SCALAR, UP_TO_4D
from tosa_schema.spec.dtypes import FLOATS, FP8, INTS
from tosa_schema.spec.tensors import MAX_RANK, Array, Shape
from tosa_schema.text import listed


def _rank(call: Call) -> int:
    return call.ranks["input"]


@rule(Code("ConcatNoInputList", "CONCAT has no inputs.", "Give it one input or more."))
def has_inputs(call: Call) -> str | None:
    return None if call.node.inputs else "has no inputs"


@rule(rules.WRONG_INPUT_TYPE)
def one_input_type(call: Call) -> str | None:
    for index, value in enumerate(call.node.inputs):
        if value.type not in ("UNKNOWN", call.types["input"]):
            return f"input {index} is {value.type}, but the first is {call.types['input']}"
    return None


@rule(rules.axis_below_rank.code, spoils="axis", since="0.80")
def _axis_below_rank_or_zero(call: Call) -> str | None:
    return rules.axis_below_rank.check(call) if call.params["axis"] else None


@rule(rules.WRONG_RANK, since="0.80", until="0.80")
def _joined_shapes_are_vectors(call: Call) -> str | None:
    if call.types["input"] == "SHAPE" and call.ranks["output"] > 1:
        return f"the output has rank {call.ranks['output']}, expected 1 for SHAPE"
    return None


@rule(
    Code(
        "ConcatInputRankMismatch",
        "The inputs of CONCAT are not all of one rank.",
        "RESHAPE them to one rank.",
    ),
    spoils="axis",
)
def _one_input_rank(call: Call) -> str | None:
    first, *others = call.input_shapes()
    for index, shape in enumerate(others, start=1):
        if len(shape) != len(first):
            return f"input {index} is {listed(shape)}, but the first is {listed(first)}"
    return None


def _joined(call: Call) -> list[Shape]:
    return [shape or (1,) for shape in call.input_shapes()]


@rule(
    Code(
        "ConcatInputDimMismatch",
        "Two inputs of CONCAT differ in an axis other than the one that is joined.",
        "Check the axis, or PAD or SLICE the inputs to agree.",
    )
)
def _other_axes_agree(call: Call) -> str | None:
    axis, (first, *others) = call.params["axis"], _joined(call)
    for index, shape in enumerate(others, start=1):
        if shape[:axis] != first[:axis] or shape[axis + 1 :] != first[axis + 1 :]:
            return (
                f"input {index} is {listed(shape)} and the first is {listed(first)}, "
                f"but only axis {axis} may differ"
            )
    return None


def _concat_shape(call: Call) -> Shape:
    axis, shapes = call.params["axis"], _joined(call)
    return (*shapes[0][:axis], sum(shape[axis] for shape in shapes), *shapes[0][axis + 1 :])


CONCAT_SUM_MISMATCH = Code(
    "ConcatShapeSumMismatch",
    "The sizes of the inputs along the axis do not add up to that of the output.",
    DECLARE_EXPECTED,
)


@rule(CONCAT_SUM_MISMATCH)
def _sizes_add_up(call: Call) -> str | None:
    axis, expected, declared = call.params["axis"], _concat_shape(call), call.shapes["output"]
    if axis < len(declared) and declared[axis] != expected[axis]:
        return (
            f"output is declared {listed(declared)}, expected {expected[axis]} in axis {axis}: "
            f"the sum of {listed([shape[axis] for shape in _joined(call)])}"
        )
    return None


def list_lengths(call: Call) -> Iterator[tuple[str, str, int]]:
    node = call.node
    longest = max(len(node.inputs) - len(node.signature.inputs), len(node.outputs))
    yield "MAX_TENSOR_LIST_SIZE", "the list of tensors", longest


def _pad_amounts(call: Call) -> list[tuple[int, int, int]]:
    padding = call.params["padding"]
    return list(zip(padding[::2], call.shapes["input"], padding[1::2], strict=True))


def _pad(call: Call, input: Array) -> Array:
    result = np.full(call.shapes["output"], np.array(call.params["pad_const"]).astype(input.dtype))
    result[tuple(slice(before, before + size) for before, size, _ in _pad_amounts(call))] = input
    return result


@rule(
    Code(
        "ReshapeOutputSizeMultiInference",
        "The new shape holds -1 more than once.",
        "Write the sizes out.",
    ),
    spoils="shape",
    until="0.80",
)
def _one_size_inferred(call: Call) -> str | None:
    shape = call.params["shape"]
    return f"new_shape {listed(shape)} holds -1 more than once" if shape.count(-1) > 1 else None


@rule(
    Code(
        "ReshapeOutputSizeNonInteger",
        "The new shape holds a -1, and its other sizes do not divide the number of elements.",
        "Correct the other sizes.",
    ),
    spoils="shape",
    until="0.80",
)
def _inferred_size_is_whole(call: Call) -> str | None:
    shape, count = _stated_shape(call), prod(call.shapes["input"])
    if shape.count(-1) == 1 and (0 in shape or count % prod(shape)):
        return f"no size in place of -1 gives {listed(shape)} the input's {count} elements"
    return None


@rule(
    Code(
        "ReshapeSizeInferred",
        "The new shape holds a -1, which the 0.80 specification dropped and its tools still take.",
        "Write the size out.",
        "warning",
    ),
    since="0.80",
    until="0.80",
)
def _no_size_inferred(call: Call) -> str | None:
    shape = call.params["shape"]
    return f"new_shape {listed(shape)} holds a -1" if -1 in shape else None


@rule(
    Code(
        "TensorSizeInputOutputMismatch",
        "The input and the declared output hold different numbers of elements.",
        "Declare an output with as many elements as the input.",
    )
)
def _same_element_count(call: Call) -> str | None:
    source, result = call.shapes["input"], call.shapes["output"]
    if prod(source) != prod(result) and -1 not in result:
        return (
            f"the input {listed(source)} has {prod(source)} elements, "
            f"but the output {listed(result)} has {prod(result)}"
        )
    return None


def _stated_shape(call: Call) -> Shape:
    shape: Shape = call.params["shape"]
    if len(shape) > MAX_RANK:
        raise UnknownError("shape")
    return shape


def _shape_with_inferred_size(call: Call) -> Shape:
    shape: Shape = call.params["shape"]
    if -1 not in shape or len(shape) > MAX_RANK:
        return shape
    missing = prod(call.shapes["input"]) // -prod(shape)
    return tuple(missing if size == -1 else size for size in shape)


@rule(rules.WRONG_PARAMETER_LENGTH, since="0.90")
def _one_size_per_output_axis(call: Call) -> str | None:
    if call.length("shape") != call.ranks["output"]:
        return f"shape has {call.length('shape')} values, expected {call.ranks['output']}"
    return None


@rule(
    Code(
        "InputSizeStartLengthMismatch",
        "The start or size of SLICE does not have one entry per axis of the input.",
        "Give both an entry for every axis.",
    ),
    spoils="start size",
)
def _one_entry_per_axis(call: Call) -> str | None:
    for name in ("start", "size"):
        if call.length(name) != _rank(call):
            return f"{name} has {call.length(name)} values, but the input has rank {_rank(call)}"
    return None


@rule(
    Code(
        "StartSizeOutsideBounds",
        "A slice reaches past the end of the input.",
        "Keep start plus size within the input; PAD the input if it must be larger.",
    )
)
def _slice_within_input(call: Call) -> str | None:
    entries = zip(call.params["start"], call.params["size"], call.shapes["input"], strict=False)
    for axis, (start, size, limit) in enumerate(entries):
        if start + size > limit:
            return f"axis {axis}: start {start} + size {size} exceeds the input's size {limit}"
    return None


def _slice(call: Call, input: Array) -> Array:
    entries = zip(call.params["start"], call.params["size"], strict=True)
    return input[tuple(slice(start, start + size) for start, size in entries)].copy()


def _tiled_shape(call: Call) -> Shape:
    return tuple(a * b for a, b in zip(call.shapes["input"], call.params["multiples"], strict=True))


@rule(
    Code(
        "IndexOutsideBounds",
        "An entry of perms is negative, or not below the rank of the input.",
        "List each axis of the input once, counting from 0.",
    ),
    spoils="perms",
)
def _perms_name_axes(call: Call) -> str | None:
    perms = call.node.parameters.get("perms", ())
    if any(not 0 <= axis < _rank(call) for axis in perms):
        return f"perms is {listed(perms)}, but the input has rank {_rank(call)}"
    return None


@rule(
    Code("IndexUsedTwice", "An axis occurs twice in perms.", "List each axis of the input once."),
    spoils="perms",
)
def _perms_differ(call: Call) -> str | None:
    perms = call.node.parameters.get("perms", ())
    return f"perms {listed(perms)} names an axis twice" if len(set(perms)) < len(perms) else None


def _mismatch(name: str, summary: str) -> Code:
    return Code(f"{name}OutputShapeMismatch", summary, DECLARE_EXPECTED)


_BOOL = rows("BOOL", any_profile=True)
_ROWS = _BOOL + rows(*INTS, *FLOATS, *FP8)
_SHAPE_ROW = rows("SHAPE", since="0.80", until="0.80")
_NO_SCALARS = {"ranks": {"input": NOT_SCALAR}}


def _layout(name: str, kernel: Kernel, shapes: str = "", **fields: Any) -> Operator:
    """`shapes` are the parameters that became SHAPE operands."""
    operator = Operator(
        name,
        ("input output",),
        _ROWS,
        kernel=kernel,
        fixed_types=dict.fromkeys(shapes.split(), ("SHAPE",)),
        moves_data=True,
        scratch=rules.no_scratch,
    )
    return operator._replace(**fields)


OPERATORS = (
    _layout(
        "CONCAT",
        lambda call, *inputs: np.concatenate(
            [np.atleast_1d(x) for x in inputs], call.params["axis"]
        ),
        rows=(
            *_BOOL,
            *rows("INT8", "INT32", *FLOATS, *FP8),
            *rows("INT16", extension="EXT-INT16"),
            *_SHAPE_ROW,
        ),
        infer=_concat_shape,
        rules=(
            has_inputs,
            one_input_type,
            rules.axis_not_negative,
            rules.axis_below_rank.during(until="0.70"),
            _axis_below_rank_or_zero,
            _one_input_rank,
            _joined_shapes_are_vectors,
        ),
        size_rules=(_other_axes_agree, _sizes_add_up),
        level=list_lengths,
        changes={"1.0": _NO_SCALARS},
    ),
    _layout(
        "PAD",
        _pad,
        "padding",
        columns=("input output pad_const",),
        infer=lambda call: tuple(map(sum, _pad_amounts(call))),
        lengths={"padding": lambda call: 2 * _rank(call)},
        rules=(
            rules.at_least(rules.PAD_SMALLER_ZERO, "padding", 0),
            rules.fits_type("pad_const", lambda call: call.types["input"]),
        ),
        size_rules=(
            rules.ranks_match,
            rules.output_sizes(
                _mismatch("Pad", "An output size is not the input's plus the two paddings."),
                working=lambda call, a: "pad {} + input {} + pad {}".format(*_pad_amounts(call)[a]),
            ),
        ),
        changes={"0.60": _NO_SCALARS},
    ),
    _layout(
        "RESHAPE",
        lambda call, input: input.reshape(call.shapes["output"]),
        "shape",
        infer=_shape_with_inferred_size,
        rules=(_one_size_inferred, _inferred_size_is_whole),
        size_rules=(_same_element_count, _no_size_inferred, _one_size_per_output_axis),
        changes={"0.90": {"infer": lambda call: call.params["shape"]}},
    ),
    _layout(
        "REVERSE",
        lambda call, input: np.flip(input, call.params["axis"]),
        rows=_ROWS + _SHAPE_ROW,
        infer=rules.same_shape,
        ranks={"input": UP_TO_4D},
        rules=rules.AXIS_RULES,
        changes={"0.60": _NO_SCALARS},
    ),
    _layout(
        "SLICE",
        _slice,
        "start size",
        infer=lambda call: call.params["size"],
        ranks={"input": UP_TO_4D},
        rules=(
            _one_entry_per_axis,
            rules.at_least(
                Code("StartSmallerZero", "A start is negative.", "Add the axis's size to it."),
                "start",
                0,
            ),
            rules.at_least(
                Code(
                    "SizeSmallerEqualZero",
                    "A size of SLICE is 0 or negative. -1 has no special meaning.",
                    "Write the number of elements to take.",
                ),
                "size",
                1,
            ),
        ),
        size_rules=(
            rules.ranks_match,
            _slice_within_input,
            rules.output_sizes(_mismatch("Size", "The output's shape is not the size of SLICE.")),
        ),
        changes={"0.60": _NO_SCALARS},
    ),
    _layout(
        "TILE",
        lambda call, input: np.tile(input, call.params["multiples"]),
        "multiples",
        infer=_tiled_shape,
        ranks={"input": UP_TO_4D},
        lengths={"multiples": _rank},
        size_rules=(
            rules.ranks_match,
            rules.output_sizes(
                _mismatch("TileMultiples", "An output size is not the input's times the multiple."),
                working=lambda call, axis: (
                    f"input {call.shapes['input'][axis]} * {call.params['multiples'][axis]}"
                ),
            ),
        ),
        scratch=lambda call: 4 * prod(call.shapes["output"]),
        changes={"0.60": _NO_SCALARS},
    ),
    _layout(
        "TRANSPOSE",
        lambda call, input: input.transpose(call.params["perms"]),
        infer=lambda call: tuple(call.shapes["input"][axis] for axis in call.params["perms"]),
        lengths={"perms": _rank},
        rules=(_perms_name_axes, _perms_differ),
        size_rules=(
            rules.ranks_match,
            _same_element_count,
            rules.output_sizes(
                _mismatch("TransposePerms", "Output axis i does not have the size of perms[i].")
            ),
        ),
        changes={"0.60": _NO_SCALARS},
    ),
)
