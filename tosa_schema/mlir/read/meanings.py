"""Steps that compute what a release meant, where a version of TOSA would not take it as written."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tosa_schema.mlir.read.apply_scale import apply_scale
from tosa_schema.mlir.read.program import Statement, Tensor
from tosa_schema.ops.fitting import BROADCASTING, STRIDED, equal_ranks, exact_stride
from tosa_schema.ops.registry import exists
from tosa_schema.ops.tables import attribute_names
from tosa_schema.ops.unknown_size import UNKNOWN_IN_FILE
from tosa_schema.spec.dtypes import ALL_FLOATS, FLOATS, dtype_of
from tosa_schema.spec.releases import release_traits, releases_with
from tosa_schema.spec.tensors import Shape, resolve_shape
from tosa_schema.spec.versions import LATEST, between

SKIPS_NAN_UNTIL = "0.70"
"""The last version whose ARGMAX skips NaN, as that of every release before `nan_mode` worked."""


def is_old(era: frozenset[int]) -> bool:
    """Whether all of these releases follow a version before 1.0."""
    return not between(release_traits(max(era)).version, LATEST)


Guards: TypeAlias = Callable[[Statement], list[Statement]]
"""Gives the steps that keep an old operator's meaning in 1.0, or the step itself."""


class Setting(NamedTuple):
    """What the text is meant for, and what it is read as."""

    era: frozenset[int]
    version: str
    needed: set[str]
    """Gets the traits of releases on which the text turns out to rely."""
    guards: Guards | None

    def allows(self, trait: str) -> bool:
        if allowed := not self.era.isdisjoint(releases_with(trait)):
            self.needed.add(trait)
        return allowed


def restated(step: Statement, context: Setting) -> Sequence[Statement]:
    """Steps that do a step's work. A fault is left as it is, for the validator to name."""
    rewrite = _REWRITES.get(step.op)
    if rewrite is None or len(step.outputs) != 1 or not step.inputs:
        return (step,)
    shapes = [tensor.shape for tensor in step.inputs if tensor.shape is not None]
    is_ranked = len(shapes) == len(step.inputs)
    steps = rewrite(step, shapes if is_ranked else [], context) or [step]
    if context.guards and is_old(context.era) and between(context.version, LATEST):
        return [*steps[:-1], *context.guards(steps[-1])]
    return steps


def _vector(value: Any) -> tuple[int, ...]:
    """The entries of a parameter; none if they are not known."""
    if not isinstance(value, Tensor):
        return tuple(value or ())
    is_known = value.constant and value.type == "SHAPE"
    return tuple(value.array.ravel().tolist()) if is_known and value.array is not None else ()


def _with(step: Statement, **parameters: Any) -> Statement:
    return step._replace(parameters={**step.parameters, **parameters})


def _reshaped(tensor: Tensor, shape: Shape, step: Statement, steps: list[Statement]) -> Tensor:
    """A constant is declared anew, so that it stays one."""
    if shape == tensor.shape:
        return tensor
    if tensor.constant and tensor.array is not None and prod(shape) == tensor.array.size:
        return step.constant(tensor.spelling, tensor.type, tensor.array.reshape(shape))
    steps.append(step.then("RESHAPE", [tensor], result := tensor.like(shape), shape=shape))
    return result


def _equal_ranks(step: Statement, shapes: list[Shape], context: Setting) -> list[Statement]:
    if len(set(map(len, shapes))) < 2 or not context.allows("unequal_ranks"):
        return []
    steps: list[Statement] = []
    pairs = zip(step.inputs, equal_ranks(shapes), strict=True)
    inputs = [_reshaped(tensor, shape, step, steps) for tensor, shape in pairs]
    return [*steps, step._replace(inputs=inputs)]


def _exact_stride(step: Statement, shapes: list[Shape], context: Setting) -> list[Statement]:
    trimmed = exact_stride(step.op, shapes, step.parameters)
    if trimmed is None or not context.allows("inexact_strides"):
        return []
    step, (source, *others) = _with(step, pad=trimmed.pad), step.inputs
    if trimmed.input == source.shape:
        return [step]
    part, start = source.like(trimmed.input), (0,) * len(trimmed.input)
    cut = step.then("SLICE", [source], part, start=start, size=trimmed.input)
    return [cut, step._replace(inputs=[part, *others])]


def _reshape(step: Statement, shapes: list[Shape], _: Setting) -> list[Statement]:
    stated = _vector(step.parameters.get("shape"))
    if not (stated and UNKNOWN_IN_FILE in stated and step.inputs[0].is_static):
        return []
    return [_with(step, shape=resolve_shape(stated, prod(shapes[0])) or stated)]


def _transposed(step: Statement, _: list[Shape], __: Setting) -> list[Statement]:
    """An old one states its result's shape, which is then not worked out from `out_pad`."""
    if (shape := step.parameters.get("output_shape")) and max(shape) > 0:
        step.outputs[0].refine(shape)
    return []


def _slice(step: Statement, shapes: list[Shape], _: Setting) -> list[Statement]:
    start, stated = _vector(step.parameters.get("start")), _vector(step.parameters.get("size"))
    if not (shapes and start and stated and len(start) == len(stated) == len(shapes[0])):
        return []
    size = tuple(
        max(whole - first, UNKNOWN_IN_FILE) if size == UNKNOWN_IN_FILE else size
        for first, size, whole in zip(start, stated, shapes[0], strict=True)
    )
    return [] if size == stated else [_with(step, size=size)]


def _pad(step: Statement, _: list[Shape], context: Setting) -> list[Statement]:
    fill = step.parameters.get("pad_const")
    if not isinstance(fill, Tensor) or fill.shape != () or not is_old(context.era):
        return []
    steps: list[Statement] = []
    last = _with(step, pad_const=_reshaped(fill, (1,), step, steps))
    return [*steps, last]


def _argmax(step: Statement, _: list[Shape], context: Setting) -> list[Statement]:
    source = step.inputs[0]
    if source.type not in ALL_FLOATS or not is_old(context.era):
        return []
    # IGNORE differs only where NaN meets nothing but -inf, so it serves where a SELECT cannot.
    can_select = context.guards and source.type in FLOATS and source.shape is not None
    if "nan_mode" in attribute_names("ARGMAX", context.version) and not can_select:
        return [_with(step, nan_mode="IGNORE")]
    step = _with(step, nan_mode="PROPAGATE")
    if between(context.version, until=SKIPS_NAN_UNTIL) or source.shape is None:
        return [step]
    least = np.full((1,) * len(source.shape), -np.inf, dtype_of(source.type))
    is_number, numbers = source.like(source.shape, "BOOL"), source.like(source.shape)
    return [
        step.then("EQUAL", [source, source], is_number),
        step.then(
            "SELECT", [is_number, source, step.constant("least", source.type, least)], numbers
        ),
        step._replace(inputs=[numbers, *step.inputs[1:]]),
    ]


def _fully_connected(step: Statement, shapes: list[Shape], context: Setting) -> list[Statement]:
    """Releases had it beside SIN and INT64, which no version does."""
    if exists(step.op, context.version) or [len(shape) for shape in shapes] != [2, 2, 1]:
        return []
    steps: list[Statement] = []
    source, weight = (
        _reshaped(tensor, (shape[0], 1, 1, shape[1]), step, steps)
        for tensor, shape in zip(step.inputs[:2], shapes, strict=False)
    )
    rows, channels, (result,) = shapes[0][0], shapes[1][0], step.outputs
    image = result.like((rows, 1, 1, channels))
    geometry = {"pad": (0, 0, 0, 0), "stride": (1, 1), "dilation": (1, 1), "local_bound": False}
    inputs, parameters = [source, weight, step.inputs[2]], {**step.parameters, **geometry}
    return [
        *steps,
        step.then("CONV2D", inputs, image, **parameters),
        step.then("RESHAPE", [image], result, shape=(rows, channels)),
    ]


_REWRITES: dict[str, Callable[[Statement, list[Shape], Setting], list[Statement]]] = {
    **dict.fromkeys(BROADCASTING, _equal_ranks),
    **dict.fromkeys(STRIDED, _exact_stride),
    "APPLY_SCALE": lambda step, *_: apply_scale(step),
    "ARGMAX": _argmax,
    "FULLY_CONNECTED": _fully_connected,
    "PAD": _pad,
    "RESHAPE": _reshape,
    "SLICE": _slice,
    "TRANSPOSE_CONV2D": _transposed,
}
