"""The operators of a static graph whose constants may have been made for the old sizes.

A converter writes a mean as a sum times 1/49, and the last row as a SLICE from 6. The file does not
say which of its numbers came from a size, so any that could have is reported.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tosa_schema.ir import Node, Value
from tosa_schema.ops.declaration import Call
from tosa_schema.text import listed


class _Change(NamedTuple):
    """One axis of one input, whose size is not the one in the file."""

    old: Node
    call: Call
    """The operator on its new inputs."""
    input: int
    axis: int

    @property
    def is_own_axis(self) -> bool:
        return self.axis == self.call.params.get("axis")

    @property
    def from_end(self) -> int:
        """The axis as a negative index, by which operands of unequal ranks line up."""
        return self.axis - len(self.call.node.inputs[self.input].shape)

    def size_in(self, value: Value) -> int:
        return value.shape[self.from_end] if len(value.shape) >= -self.from_end else 1

    @property
    def axis_name(self) -> str:
        """The axis's name in the operator's declaration, such as N or IH."""
        declared = self.call.operator.axes.get(self.old.signature.inputs[self.input], "")
        return declared.split()[self.axis] if declared else ""


def built_in_size(old: Node, call: Call) -> str | None:
    """Why a sound operator may compute something else on its new inputs."""
    reason_for = _REASONS.get(old.op.removesuffix("_BLOCK_SCALED").removesuffix("_ADAPTIVE"))
    if reason_for is None and "input2" not in old.operands:
        return None
    for index, (was, now) in enumerate(zip(old.inputs, call.node.inputs, strict=True)):
        for axis in _changed_axes(was, now):
            if reason := (reason_for or _broadcast)(_Change(old, call, index, axis)):
                sizes = f"was {listed(was.shape)} and is now {listed(now.shape)}"
                return f"an input {sizes}; in axis {axis}, {reason}"
    return None


def _changed_axes(was: Value, now: Value) -> Iterator[int]:
    """The axes whose size is new, and those that the file left unknown."""
    for axis, size in enumerate(now.shape if now.type != "SHAPE" else ()):
        if was.shape[axis : axis + 1] != (size,):
            yield axis


_SUMMED = "a constant that scales the result, as for a mean, would still be that of the old size"


def _reduction(change: _Change) -> str | None:
    return _SUMMED if change.is_own_axis else None


def _fourier(change: _Change) -> str | None:
    return _SUMMED if change.axis else None


def _broadcast(change: _Change) -> str | None:
    node = change.call.node
    if change.size_in(node.inputs[change.input]) == 1 < change.size_in(node.outputs[0]):
        return "it would now be broadcast to the size of another operand"
    return None


def _matmul(change: _Change) -> str | None:
    if change.from_end < -2:
        return _broadcast(change)
    # Both operands have the summed axis, and it is the last of the first.
    return _SUMMED if (change.input, change.from_end) == (0, -1) else None


def _convolution(change: _Change) -> str | None:
    if change.axis_name in ("IC", "KD", "KH", "KW"):
        return _SUMMED
    if change.axis_name in ("ID", "IH", "IW") and not change.input:
        was, result = change.old.inputs[0], change.old.outputs[0]
        if change.size_in(result) <= 1 != change.size_in(was):
            return "the kernel covered it whole, and no longer would"
    return None


def _image(what: str) -> Callable[[_Change], str | None]:
    reason = f"the {what} may have been chosen for the old size"
    return lambda change: reason if change.axis in (1, 2) else None


def _pad(change: _Change) -> str | None:
    amounts: Sequence[int] = change.call.params.get("padding", ())
    if not amounts or any(amounts[2 * change.axis : 2 * change.axis + 2]):
        return "the padding may have been chosen for the old size"
    return None


def _tile(change: _Change) -> str | None:
    if tuple(change.call.params.get("multiples", ()))[change.axis : change.axis + 1] != (1,):
        return "the multiples may have been chosen for the old size"
    return None


def _concat(change: _Change) -> str | None:
    if not change.is_own_axis:
        return None
    if change.size_in(change.old.outputs[0]) == change.size_in(change.call.node.outputs[0]):
        return "the parts would move, but later operators would look for them in their old places"
    if any(value.constant for value in change.old.inputs):
        return "a constant part may have been made for the old size"
    return None


def _indexed(change: _Change) -> str | None:
    return "the indices may count from the old end" if change.axis_name == "K" else None


def _rescale(change: _Change) -> str | None:
    if change.call.params.get("per_channel") and change.from_end == -1:
        return "the scales are those of the old channels"
    return None


_REASONS: dict[str, Callable[[_Change], str | None]] = {
    **dict.fromkeys(("REDUCE_SUM", "REDUCE_PRODUCT"), _reduction),
    **dict.fromkeys(("FFT2D", "RFFT2D"), _fourier),
    **dict.fromkeys(("MATMUL", "MATMUL_T"), _matmul),
    **dict.fromkeys(("CONV2D", "CONV3D", "DEPTHWISE_CONV2D"), _convolution),
    **dict.fromkeys(("TRANSPOSE_CONV2D", "FULLY_CONNECTED"), _convolution),
    **dict.fromkeys(("AVG_POOL2D", "MAX_POOL2D"), _image("kernel and stride")),
    **dict.fromkeys(("GATHER", "ROW_GATHER", "SCATTER"), _indexed),
    "CONCAT": _concat,
    "PAD": _pad,
    "RESCALE": _rescale,
    "RESHAPE": lambda change: "the new shape would still be the one made for the old size",
    "RESIZE": _image("scale"),
    "SLICE": lambda change: "the start and size would still be those made for the old size",
    "TILE": _tile,
}
