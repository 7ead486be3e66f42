"""TABLE, pools and RESIZE on INT16, as a GATHER and arithmetic in INT32. They need all sizes."""

import numpy as np

from tosa_schema.editing.editor import Editor
from tosa_schema.ir import Node, Value
from tosa_schema.limits import Limits
from tosa_schema.spec.dtypes import RANGES
from tosa_schema.spec.tensors import Array

_BYTES_PER_INDEX = 32  # of the arrays from which the constant is made


def table(node: Node, e: Editor, limits: Limits) -> Value | None:
    """The upper 9 bits choose an entry, and the lower 7 say how far to go towards the next."""
    x, entries = node.inputs[0], np.array(node.parameters["table"], np.int32)
    slopes, (least, greatest) = np.diff(entries), RANGES["INT16"]
    if slopes.min() < least or slopes.max() > greatest:  # the TABLE is unpredictable there
        return None
    wide = e.cast(x, "INT32")
    index = e.add(e.arithmetic_right_shift(e.reshape(wide, [1, x.size]), 7), 256)
    fraction = e.bitwise_and(e.reshape(wide, [1, x.size, 1]), 127)
    base, slope = (e.gather(rows.reshape(1, -1, 1), index) for rows in (entries[:-1] << 7, slopes))
    return e.reshape(e.add(base, e.mul(slope, fraction)), x.shape)


def resize(node: Node, e: Editor, limits: Limits) -> Value | None:
    if node.parameters["mode"] != "NEAREST":
        return None
    x, y = node.inputs[0], node.outputs[0]
    _require_room(y, 1, limits)
    rows, columns = (_nearest(node, axis) for axis in (0, 1))
    return e.reshape(_pixels(x, rows[:, None] * x.shape[2] + columns, e), y.shape)


def max_pool(node: Node, e: Editor, limits: Limits) -> Value:
    """In the place of padding, a window has one of its own pixels again."""
    x, y = node.inputs[0], node.outputs[0]
    places, _ = _windows(node, limits)
    windows = e.reshape(_pixels(x, places, e), [x.shape[0], *places.shape, x.shape[3]])
    return e.reshape(e.reduce_max(windows, 2), y.shape)


def average_pool(node: Node, e: Editor, limits: Limits) -> Value:
    """Each window has its own count, so the windows become the channels of a RESCALE."""
    x, y = node.inputs[0], node.outputs[0]
    places, inside = _windows(node, limits)
    pixels = _pixels(e.cast(x, "INT32"), places, e)
    windows = e.reshape(pixels, [x.shape[0], *places.shape, x.shape[3]])
    sums = e.reduce_sum(e.select(inside[None, :, :, None], windows, 0), 2)
    counts = inside.sum(axis=1).tolist()
    bits = [(count - 1).bit_length() for count in counts]
    multipliers = [((2**30 + 1) << k) // count for k, count in zip(bits, counts, strict=True)]
    shifts, swap = [30 + k for k in bits], [0, 3, 2, 1]
    averages = e.rescale(e.transpose(sums, swap), "INT16", multipliers, shifts)
    return e.reshape(e.transpose(averages, swap), y.shape)


def _pixels(x: Value, places: Array, e: Editor) -> Value:
    """The pixels at these places of each flattened image."""
    batches, height, width, channels = x.shape
    indices = np.tile(places.reshape(1, -1).astype(np.int32), (batches, 1))
    return e.gather(e.reshape(x, [batches, height * width, channels]), indices)


def _require_room(y: Value, window: int, limits: Limits) -> None:
    amount = y.size // y.shape[3] * window * _BYTES_PER_INDEX
    limits.check("memory_bytes", amount, "the index of a GATHER")


def _nearest(node: Node, axis: int) -> Array:
    numerator, denominator = node.parameters["scale"][2 * axis : 2 * axis + 2]
    size, count = node.inputs[0].shape[1 + axis], node.outputs[0].shape[1 + axis]
    positions = np.arange(count) * denominator + node.parameters["offset"][axis]
    return np.asarray(np.clip((2 * positions + numerator) // (2 * numerator), 0, size - 1))


def _windows(node: Node, limits: Limits) -> tuple[Array, Array]:
    """For each window, the places of its pixels, and which of them are no padding."""
    (_, height, width, _), y = node.inputs[0].shape, node.outputs[0]
    kernel, stride, pad = (node.parameters[name] for name in ("kernel", "stride", "pad"))
    _require_room(y, kernel[0] * kernel[1], limits)
    oy, ox, ky, kx = np.indices((*y.shape[1:3], *kernel), sparse=True)
    rows, columns = oy * stride[0] - pad[0] + ky, ox * stride[1] - pad[2] + kx
    near_rows, near_columns = np.clip(rows, 0, height - 1), np.clip(columns, 0, width - 1)
    places = near_rows * width + near_columns
    inside = (rows == near_rows) & (columns == near_columns)
    shape = -1, kernel[0] * kernel[1]
    return places.reshape(shape), inside.reshape(shape)
