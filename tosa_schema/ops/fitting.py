"""The arithmetic that gives TOSA's form to operands of unequal rank and to inexact strides."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tosa_schema.ops.registry import declarations
from tosa_schema.ops.unknown_size import UNKNOWN_IN_FILE
from tosa_schema.spec.signatures import signature
from tosa_schema.spec.tensors import Shape
from tosa_schema.spec.versions import NEWEST

BROADCASTING = frozenset(
    name
    for name, operator in declarations().items()
    if operator.elementwise and "input2" in signature(name, NEWEST).operands
)
_KERNEL_AXES = {"CONV2D": slice(1, 3), "CONV3D": slice(1, 4), "DEPTHWISE_CONV2D": slice(0, 2)}
STRIDED = frozenset({*_KERNEL_AXES, "AVG_POOL2D", "MAX_POOL2D"})
"""The operators whose stride must divide the distance that their window travels."""


def equal_ranks(shapes: Sequence[Shape]) -> list[Shape]:
    """The shapes with ones in front, up to the highest rank, as numpy broadcasts them."""
    rank = max(map(len, shapes), default=0)
    return [(1,) * (rank - len(shape)) + shape for shape in shapes]


class Trimmed(NamedTuple):
    """An operator's `pad`, and the leading part of its input, that its windows reach."""

    pad: tuple[int, ...]
    input: Shape


def exact_stride(op: str, shapes: Sequence[Shape], parameters: Mapping[str, Any]) -> Trimmed | None:
    """What leaves no remainder, for one of `STRIDED` whose output size is rounded down.

    `shapes` are those of its operands. The end padding is lowered first, and then the input cut.
    None if there is no remainder, or if the operator has another fault.
    """
    if len(shapes) <= (op in _KERNEL_AXES) or set(parameters.get("stride", ())) == {1}:
        return None
    kernel = shapes[1][_KERNEL_AXES[op]] if op in _KERNEL_AXES else parameters.get("kernel", ())
    stride, dilation = parameters.get("stride", ()), parameters.get("dilation", (1,) * len(kernel))
    sizes, pad = list(shapes[0]), list(parameters.get("pad", ()))
    lengths = {len(kernel), len(stride), len(dilation), len(sizes) - 2, len(pad) / 2}
    if len(lengths) > 1 or min((*kernel, *stride, *dilation), default=0) < 1 or min(pad) < 0:
        return None
    for axis, size in enumerate(sizes[1:-1]):
        before, after = pad[2 * axis : 2 * axis + 2]
        span = size - 1 + before + after - (kernel[axis] - 1) * dilation[axis]
        remainder = span % stride[axis]
        if size != UNKNOWN_IN_FILE and span >= 0 and remainder < size + after:
            pad[2 * axis + 1] = max(after - remainder, 0)
            sizes[axis + 1] -= max(remainder - after, 0)
    trimmed = Trimmed(tuple(pad), tuple(sizes))
    return None if trimmed == (tuple(parameters["pad"]), shapes[0]) else trimmed
