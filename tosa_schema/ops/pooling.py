"""AVG_POOL2D and MAX_POOL2D, and their ADAPTIVE forms, whose window is given by operands."""

from collections.abc import Iterator
from math import prod
from typing import Any

import numpy as np

from tosa_schema.ir import Value
from tosa_schema.ops import rules, windows
from tosa_schema.ops.arithmetic import extremum, require_fit, saturated
from tosa_schema.ops.declaration import Call, Code, Gap, Operator, rows
from tosa_schema.ops.precision import NO_ERROR, DotProduct
from tosa_schema.ops.windows import Travel
from tosa_schema.spec.dtypes import ALL_FLOATS, FLOATS, FP8, RANGES
from tosa_schema.spec.signatures import Integer
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.text import listed


def _spans(call: Call) -> list[Travel]:
    pad, kernel, stride = call.params["pad"], call.params["kernel"], call.params["stride"]
    formula = "input {} + pad {} + {} - kernel {}".format
    return [
        Travel(size + before + after - k, step, formula(size, before, after, k))
        for size, before, after, k, step in zip(
            call.shapes["input"][1:3], pad[::2], pad[1::2], kernel, stride, strict=True
        )
    ]


def _shape(call: Call) -> Shape:
    batch, _, _, channels = call.shapes["input"]
    return (batch, *[span.size() for span in _spans(call)], channels)


@rules.PAD_LARGER_EQUAL_KERNEL.rule(spoils=("pad",))
def _pad_below_kernel(call: Call) -> str | None:
    pad, kernel = call.params["pad"], call.params["kernel"]
    if any(amount >= kernel[index // 2] for index, amount in enumerate(pad)):
        return f"pad is {listed(pad)}; each amount must be below the kernel {listed(kernel)}"
    return None


@Code(
    "IgnoredAttribute",
    "MAX_POOL2D has zero points or an accumulator type, which mean nothing there.",
    "Leave these fields at their defaults.",
    "warning",
).rule(until="0.90")
def _no_average_fields(call: Call) -> str | None:
    names: tuple[Integer, ...] = ("input_zp", "output_zp")
    found = [f"{name} {call.params[name]}" for name in names if call.params[name]]
    if call.params.get("acc_type") in ("INT8", "INT16"):  # no pool accumulates in these
        found.append(f"accum_dtype {call.params['acc_type']}")
    return f"ignoring {', '.join(found)}" if found else None


def _level(call: Call) -> Iterator[tuple[str, str, int]]:
    # The padding is below the kernel, so it needs no check of its own.
    yield "MAX_KERNEL", "the kernel", max(call.params["kernel"])
    yield "MAX_STRIDE", "the stride", max(call.params["stride"])


def _pool(call: Call, reduce: np.ufunc, values: Array) -> tuple[Array, Array]:
    """Reduce each window, one axis after the other. Also gives the windows' element counts."""
    counts = []
    for axis in (1, 2):
        size, stride = values.shape[axis], call.params["stride"][axis - 1]
        starts = np.arange(call.shapes["output"][axis], dtype=np.int64) * stride
        starts -= call.params["pad"][2 * axis - 2]
        kernel = call.params["kernel"][axis - 1]
        ends = starts + np.where(starts > 0, min(kernel, size), kernel)  # a shape has 64 bits
        edges = np.clip(np.stack([starts, ends], 1), 0, size)
        counts.append(edges[:, 1] - edges[:, 0])
        # reduceat reduces from each edge to the next, and an edge must be the index of something.
        extended = np.concatenate([values, values.take([0], axis)], axis)
        reduced = reduce.reduceat(extended, edges.ravel(), axis)
        values = reduced[:, ::2] if axis == 1 else reduced[:, :, ::2]
    return values.copy(), np.outer(*counts)[:, :, None]


def _average(call: Call, input: Array) -> Array:
    type = call.types["input"]
    if type in ALL_FLOATS:
        sums, counts = _pool(call, np.add, input.astype(np.float64))
        return np.divide(sums + 0.0, counts)  # the sum starts at +0, so it is never -0
    sums, counts = _pool(call, np.add, input.astype(np.int64) - call.params["input_zp"])
    require_fit(sums, "INT32", "the accumulator")
    bits = np.frexp(counts - 1)[1].astype(np.int64)
    multiplier, shift = (np.int64(2**30 + 1) << bits) // counts, 30 + bits
    averages = (sums * multiplier + (np.int64(1) << (shift - 1))) >> shift
    return saturated(averages + call.params["output_zp"], type)


def _maximum(call: Call, input: Array) -> Array:
    return _pool(call, *extremum(call, input, largest=True))[0]


_RULES = (
    rules.at_least(
        Code("KernelSmallerOne", "A kernel size is 0 or negative.", "Use a size of 1 or more."),
        "kernel",
        1,
    ),
    rules.stride_positive,
    rules.at_least(rules.PAD_SMALLER_ZERO, "pad", 0),
    _pad_below_kernel,
)
_NON_INTEGER = Code(
    "PoolingOutputShapeNonInteger",
    "The stride does not divide the distance that the window travels. TOSA does not round.",
    "Adjust the padding at the end of the axis, or SLICE the remainder off the input.",
    is_remainder=True,
)
_SHAPE_MISMATCH = Code(
    "PoolingOutputShapeMismatch",
    "The output's height or width does not follow from input, kernel, padding and stride.",
    rules.DECLARE_EXPECTED,
)


def _canonicalize_average(parameters: dict[str, Any], source: Value, result: Value) -> None:
    if source.type in RANGES and parameters.get("acc_type") == "INT32":  # 0.41 does not name it
        del parameters["acc_type"]


def _canonicalize_maximum(parameters: dict[str, Any], source: Value, result: Value) -> None:
    for name in ("acc_type", "input_zp", "output_zp"):  # of the table it shared with AVG_POOL2D
        parameters.pop(name, None)


_DIVISOR = Gap(
    "large_window",
    "in its rounding, as the divisor has the accumulator's type only from 1.1",
    until="1.0",
)
_POOL = Operator(
    "",
    ("input output",),
    infer=_shape,
    axes={"input": "N IH IW C", "output": "N OH OW C"},
    lengths={"kernel": 2, "stride": 2, "pad": 4},
    size_rules=(
        *windows.size_rules(_NON_INTEGER, _SHAPE_MISMATCH, _spans),
        rules.batch_kept,
        rules.channels_kept,
    ),
    level=_level,
    chapter="tensor_ops",
)
MAX_POOL2D = _POOL._replace(
    name="MAX_POOL2D",
    rows=rows("INT8") + rows("INT16", extension="EXT-INT16") + rows(*FLOATS, *FP8),
    kernel=_maximum,
    scratch=windows.scratch_by_axis,
    rules=(*_RULES, _no_average_fields),
    can_overflow=False,
    exact=True,
    precision=NO_ERROR,
    canonicalize=_canonicalize_maximum,
)
AVG_POOL2D = _POOL._replace(
    name="AVG_POOL2D",
    columns=("input output input_zp output_zp", "acc_type"),
    rows=(
        *rows("INT8 INT32"),
        *rows("INT16 INT32", extension="EXT-INT16"),
        *rows("FP16 FP16", *(f"{t} FP32" for t in FLOATS), *(f"{t} FP16" for t in FP8)),
    ),
    kernel=_average,
    dot_product=DotProduct(lambda call: prod(call.params["kernel"]), averages=True),
    freedoms=(_DIVISOR,),
    canonicalize=_canonicalize_average,
    scratch=lambda call: 2 * windows.scratch_by_axis(call),
    rules=(*_RULES, *rules.zero_point("input"), *rules.zero_point("output")),
)


def _adaptive(pool: Operator) -> Operator:
    return pool._replace(
        name=f"{pool.name}_ADAPTIVE",
        fixed_types={"kernel": ("SHAPE",), "stride": ("SHAPE",), "pad": ("SHAPE",)},
        since="1.1",
    )


OPERATORS = (AVG_POOL2D, MAX_POOL2D, _adaptive(AVG_POOL2D), _adaptive(MAX_POOL2D))
