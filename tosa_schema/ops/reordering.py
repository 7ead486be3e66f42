"""RESHAPE, REVERSE and TRANSPOSE, which give every element a new place."""

from math import prod

import numpy as np

from tosa_schema.numerics.samples import Domain
from tosa_schema.ops import rules
from tosa_schema.ops.canonical import stated_by_output
from tosa_schema.ops.declaration import Call, Code
from tosa_schema.ops.layout import BLOCKS_SPLIT, NO_SCALARS, ROWS, SHAPE_ROW, input_rank, moving
from tosa_schema.ops.rules import NOT_SCALAR, UP_TO_4D
from tosa_schema.spec.dtypes import BLOCK_SCALED
from tosa_schema.spec.tensors import MAX_RANK, Shape, resolve_shape
from tosa_schema.spec.versions import between
from tosa_schema.text import listed


@Code(
    "ReshapeOutputSizeMultiInference",
    "The new shape holds -1 more than once.",
    "Write the sizes out.",
).rule(spoils=("shape",), until="0.80")
def _one_size_inferred(call: Call) -> str | None:
    shape = call.params["shape"]
    return f"new_shape {listed(shape)} holds -1 more than once" if shape.count(-1) > 1 else None


@Code(
    "ReshapeOutputSizeNonInteger",
    "The new shape holds a -1, and its other sizes do not divide the number of elements.",
    "Correct the other sizes.",
).rule(spoils=("shape",), until="0.80")
def _inferred_size_is_whole(call: Call) -> str | None:
    shape, count = call.params["shape"], prod(call.shapes["input"])
    if len(shape) <= MAX_RANK and shape.count(-1) == 1 and resolve_shape(shape, count) is None:
        return f"no size in place of -1 gives {listed(shape)} the input's {count} elements"
    return None


@Code(
    "ReshapeSizeInferred",
    "The new shape holds a -1, which the 0.80 specification dropped and its tools still take.",
    "Write the size out.",
    "warning",
).rule(since="0.80", until="0.80")
def _no_size_inferred(call: Call) -> str | None:
    shape = call.params["shape"]
    return f"new_shape {listed(shape)} holds a -1" if -1 in shape else None


@Code(
    "TensorSizeInputOutputMismatch",
    "The input and the declared output hold different numbers of elements.",
    "Declare an output with as many elements as the input.",
).rule()
def _same_element_count(call: Call) -> str | None:
    source, result = call.shapes["input"], call.shapes["output"]
    if prod(source) != prod(result) and -1 not in result:
        return (
            f"the input {listed(source)} has {prod(source)} elements, "
            f"but the output {listed(result)} has {prod(result)}"
        )
    return None


def _shape_with_inferred_size(call: Call) -> Shape:
    shape = call.params["shape"]
    if -1 not in shape or len(shape) > MAX_RANK:
        return shape
    return resolve_shape(shape, prod(call.shapes["input"])) or shape


def _is_scalar_by_one(call: Call) -> bool:
    """The tools of 0.90 abort on an empty operand, so there [1] stands for rank 0 too."""
    is_scalar = between(call.node.version, until="0.90") and call.shapes.get("output") == ()
    return is_scalar and call.length("shape") == 1 and call.params.get("shape", (1,)) == (1,)


def _operand_shape(call: Call) -> Shape:
    return () if _is_scalar_by_one(call) else call.params["shape"]


@rules.WRONG_PARAMETER_LENGTH.rule(since="0.90", until="1.0")
def _one_size_per_output_axis(call: Call) -> str | None:
    if call.length("shape") != len(call.shapes["output"]) and not _is_scalar_by_one(call):
        return f"shape has {call.length('shape')} values, expected {len(call.shapes['output'])}"
    return None


@Code(
    "ReshapeNewShapeOutputMismatch",
    "The shape operand of a RESHAPE is not the declared shape of its output.",
    "Make the two agree, in length and in every size.",
).rule(since="1.1")
def _shape_is_that_of_output(call: Call) -> str | None:
    declared = call.shapes["output"]
    if call.length("shape") != len(declared):
        return f"shape has {call.length('shape')} values, but the output is {listed(declared)}"
    if call.params["shape"] != declared:
        return f"shape is {listed(call.params['shape'])}, but the output is {listed(declared)}"
    return None


def _stated_perms(call: Call) -> Shape:
    """Its entries are judged even if their number is wrong, which strikes it from `call.params`."""
    return tuple(call.parameters.get("perms", ()))


@Code(
    "IndexOutsideBounds",
    "An entry of perms is negative, or not below the rank of the input.",
    "List each axis of the input once, counting from 0.",
).rule(spoils=("perms",))
def _perms_name_axes(call: Call) -> str | None:
    perms = _stated_perms(call)
    if any(not 0 <= axis < input_rank(call) for axis in perms):
        return f"perms is {listed(perms)}, but the input has rank {input_rank(call)}"
    return None


@Code("IndexUsedTwice", "An axis occurs twice in perms.", "List each axis of the input once.").rule(
    spoils=("perms",)
)
def _perms_differ(call: Call) -> str | None:
    perms = _stated_perms(call)
    return f"perms {listed(perms)} names an axis twice" if len(set(perms)) < len(perms) else None


@BLOCKS_SPLIT.rule(since="1.1")
def _blocks_stay_last(call: Call) -> str | None:
    perms = call.params["perms"]
    if call.types["input"] in BLOCK_SCALED and perms and perms[-1] != len(perms) - 1:
        return f"perms is {listed(perms)}, but the last axis holds the blocks and cannot move"
    return None


RESHAPE = moving(
    "RESHAPE", lambda call, input: input.reshape(call.shapes["output"]), "shape"
)._replace(
    infer=_shape_with_inferred_size,
    rules=(_one_size_inferred, _inferred_size_is_whole),
    size_rules=(
        _same_element_count,
        _no_size_inferred,
        _one_size_per_output_axis,
        _shape_is_that_of_output,
    ),
    domains={"shape": lambda call: Domain(exactly=call.shapes["output"])},
    canonicalize=stated_by_output("shape"),
    changes={"0.90": {"infer": _operand_shape}},
)
OPERATORS = (
    RESHAPE,
    moving("REVERSE", lambda call, input: np.flip(input, call.params["axis"]))._replace(
        rows=ROWS + SHAPE_ROW,
        infer=rules.same_shape,
        ranks={"input": UP_TO_4D},
        rules=rules.AXIS_RULES,
        changes={"0.60": NO_SCALARS},
    ),
    moving("TRANSPOSE", lambda call, input: input.transpose(call.params["perms"]))._replace(
        infer=lambda call: tuple(call.shapes["input"][axis] for axis in call.params["perms"]),
        ranks={"input": NOT_SCALAR},
        lengths={"perms": input_rank},
        rules=(_perms_name_axes, _perms_differ),
        size_rules=(
            rules.ranks_match,
            _same_element_count,
            _blocks_stay_last,
            rules.output_shape(
                "TransposePerms", "Output axis i does not have the size of perms[i]."
            ),
        ),
    ),
)
