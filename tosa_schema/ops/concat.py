"""CONCAT."""

import numpy as np

from tosa_schema.ops import rules
from tosa_schema.ops.declaration import Call, Code, rows
from tosa_schema.ops.layout import NO_SCALARS, SCALED_ROWS, SHAPE_ROW, moving
from tosa_schema.ops.rules import DECLARE_EXPECTED
from tosa_schema.spec.dtypes import FLOATS, FP8
from tosa_schema.spec.tensors import Shape
from tosa_schema.text import listed


@Code("ConcatNoInputList", "CONCAT has no inputs.", "Give it one input or more.").rule()
def has_inputs(call: Call) -> str | None:
    return None if call.node.inputs else "has no inputs"


@rules.WRONG_INPUT_TYPE.rule()
def one_input_type(call: Call) -> str | None:
    for index, value in enumerate(call.node.inputs):
        if value.type not in ("UNKNOWN", call.types["input"]):
            return f"input {index} is {value.type}, but the first is {call.types['input']}"
    return None


@rules.axis_below_rank.code.rule(spoils=("axis",), since="0.80")
def _axis_below_rank_or_zero(call: Call) -> str | None:
    return rules.axis_below_rank.check(call) if call.params["axis"] else None


@rules.WRONG_RANK.rule(since="0.80", until="0.80")
def _joined_shapes_are_vectors(call: Call) -> str | None:
    if call.types["input"] == "SHAPE" and len(call.shapes["output"]) > 1:
        return f"the output has rank {len(call.shapes['output'])}, expected 1 for SHAPE"
    return None


@Code(
    "ConcatInputRankMismatch",
    "The inputs of CONCAT are not all of one rank.",
    "RESHAPE them to one rank.",
).rule(spoils=("axis",))
def _one_input_rank(call: Call) -> str | None:
    first, *others = call.input_shapes()
    for index, shape in enumerate(others, start=1):
        if len(shape) != len(first):
            return f"input {index} is {listed(shape)}, but the first is {listed(first)}"
    return None


def _joined(call: Call) -> list[Shape]:
    return [shape or (1,) for shape in call.input_shapes()]


@Code(
    "ConcatInputDimMismatch",
    "Two inputs of CONCAT differ in an axis other than the one that is joined.",
    "Check the axis, or PAD or SLICE the inputs to agree.",
).rule()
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


@CONCAT_SUM_MISMATCH.rule()
def _sizes_add_up(call: Call) -> str | None:
    axis, expected, declared = call.params["axis"], _concat_shape(call), call.shapes["output"]
    if axis < len(declared) and declared[axis] != expected[axis]:
        return (
            f"output is declared {listed(declared)}, expected {expected[axis]} in axis {axis}: "
            f"the sum of {listed([shape[axis] for shape in _joined(call)])}"
        )
    return None


OPERATORS = (
    moving(
        "CONCAT",
        lambda call, *inputs: np.concatenate(
            [np.atleast_1d(x) for x in inputs], call.params["axis"]
        ),
    )._replace(
        rows=(
            *rows("BOOL", any_profile=True),
            *rows("INT8", "INT32", "INT64", *FLOATS, *FP8),
            *rows("INT16", extension="EXT-INT16"),
            *SHAPE_ROW,
            *SCALED_ROWS,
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
        level=rules.list_lengths,
        changes={"1.0": NO_SCALARS},
    ),
)
