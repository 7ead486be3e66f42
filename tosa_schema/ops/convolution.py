"""CONV2D, CONV3D, DEPTHWISE_CONV2D, TRANSPOSE_CONV2D and FULLY_CONNECTED.

The kernels add up one product of whole tensors for each position in the weights. Padding is never
materialised: each position reads only the part of the input that it reaches.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

import numpy as np

from tosa_schema.ops import rules, windows
from tosa_schema.ops.arithmetic import Products
from tosa_schema.ops.canonical import stated_by_output
from tosa_schema.ops.declaration import Call, Code, Gap, Operator, any_of, rows
from tosa_schema.ops.precision import DotProduct
from tosa_schema.ops.windows import Travel
from tosa_schema.spec.dtypes import BLOCK_SCALED, FLOATS, FP8
from tosa_schema.spec.signatures import Vector
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.spec.versions import between
from tosa_schema.text import listed

Tap = tuple[tuple[int, ...], tuple[slice, ...], tuple[slice, ...]]
"""A position in the weights, the outputs that it adds to, and the inputs that it reads."""

_SHAPE_MISMATCH = Code(
    "ConvOutputShapeMismatch",
    "A spatial size of the output does not follow from input, kernel, padding and stride.",
    rules.DECLARE_EXPECTED,
)
_NON_INTEGER = Code(
    "ConvOutputShapeNonInteger",
    "The stride does not divide the distance that the kernel travels. TOSA does not round.",
    "Reduce the padding at the end of the axis by the remainder, or SLICE it off the input.",
    is_remainder=True,
)
_dilation_positive = rules.at_least(
    Code("DilationSmallerOne", "A dilation is 0 or negative.", "Use 1 for no dilation."),
    "dilation",
    1,
)


def _is_depthwise(call: Call) -> bool:
    return not call.operator.axes["weight"].startswith("OC")


def _is_transposed(call: Call) -> bool:
    return "out_pad" in call.operator.lengths


def _kernel_size(call: Call) -> Shape:
    weight = call.shapes["weight"]
    return weight[:2] if _is_depthwise(call) else weight[1:-1]


def _channels(call: Call) -> int:
    weight = call.shapes["weight"]
    return weight[2] * weight[3] if _is_depthwise(call) else weight[0]


def _geometry(call: Call, pad: Vector) -> Iterator[tuple[int, int, int, int, int]]:
    """Per spatial axis: input size, kernel size, the two paddings and the stride."""
    sizes, amounts = call.shapes["input"][1:-1], call.params[pad]
    stride = call.params["stride"]
    return zip(sizes, _kernel_size(call), amounts[::2], amounts[1::2], stride, strict=True)


def _spans(call: Call) -> list[Travel]:
    formula = "input {} - 1 + pad {} + {} - (kernel {} - 1) * dilation {}".format
    return [
        Travel(size - 1 + before + after - (k - 1) * d, stride, formula(size, before, after, k, d))
        for (size, k, before, after, stride), d in zip(
            _geometry(call, "pad"), call.params["dilation"], strict=True
        )
    ]


def _shape(call: Call) -> Shape:
    return (call.shapes["input"][0], *[span.size() for span in _spans(call)], _channels(call))


def _transposed_shape(call: Call) -> Shape:
    sizes = [
        (size - 1) * stride + before + after + kernel
        for size, kernel, before, after, stride in _geometry(call, "out_pad")
    ]
    return (call.shapes["input"][0], *sizes, _channels(call))


def _transposed_working(call: Call, axis: int) -> str:
    size, kernel, before, after, stride = list(_geometry(call, "out_pad"))[axis - 1]
    return f"(input {size} - 1) * stride {stride} + out_pad {before} + {after} + kernel {kernel}"


@Code(
    "ConvBiasShapeMismatch",
    "The bias has neither one value per output channel nor, from 0.80, a single value.",
    "Give the bias one value per output channel.",
).rule()
def _bias_length(call: Call) -> str | None:
    (length,), channels = call.shapes["bias"], _channels(call)
    or_one = between(call.node.version, "0.80")
    if length == channels or (or_one and length == 1):
        return None
    return f"the bias has {length} values, expected {channels}{' or 1' if or_one else ''}"


@rules.PAD_LARGER_EQUAL_KERNEL.rule(spoils=("out_pad",))
def _out_pad_within_kernel(call: Call) -> str | None:
    out_pad, kernel = call.params["out_pad"], _kernel_size(call)
    if any(amount <= -kernel[index // 2] for index, amount in enumerate(out_pad)):
        return f"out_pad is {listed(out_pad)}; each must be above minus the kernel {listed(kernel)}"
    return None


@_SHAPE_MISMATCH.rule(until="0.90")
def _output_shape_attribute(call: Call) -> str | None:
    stated, declared = call.params["output_shape"], call.shapes["output"]
    if stated != declared:
        return f"output_shape is {listed(stated)}, but the output is declared {listed(declared)}"
    return None


def _level(call: Call) -> Iterator[tuple[str, str, int]]:
    kernel = _kernel_size(call)
    dilation = call.params.get("dilation", (1,) * len(kernel))
    yield "MAX_KERNEL", "the dilated kernel", max(map(int.__mul__, kernel, dilation))
    yield "MAX_STRIDE", "the stride", max(call.params["stride"])
    padding = call.params["out_pad" if _is_transposed(call) else "pad"]
    yield "MAX_KERNEL", "the padding", max(padding)


def _axis_taps(
    kernel: int, dense: int, strided: int, start: int, stride: int, dilation: int
) -> Iterator[tuple[int, slice, slice]]:
    """For each weight k, the i < dense and j < strided with j = start + k*dilation + i*stride."""
    for k in range(kernel):
        shift = start + k * dilation
        first, last = max(0, -(shift // stride)), min(dense - 1, (strided - 1 - shift) // stride)
        if first <= last:
            reached = slice(first * stride + shift, last * stride + shift + 1, stride)
            yield k, slice(first, last + 1), reached


def _taps(call: Call) -> Iterator[Tap]:
    source, result = call.shapes["input"][1:-1], call.shapes["output"][1:-1]
    transposed = _is_transposed(call)
    layout: tuple[Sequence[int], ...]
    if transposed:
        layout = (source, result, call.params["out_pad"][::2], call.params["stride"], (1, 1))
    else:
        starts = [-amount for amount in call.params["pad"][::2]]
        layout = (result, source, starts, call.params["stride"], call.params["dilation"])
    per_axis = [_axis_taps(*axis) for axis in zip(_kernel_size(call), *layout, strict=True)]
    for combination in product(*per_axis):
        position, dense, strided = zip(*combination, strict=True)
        written, read = (strided, dense) if transposed else (dense, strided)
        yield position, (slice(None), *written), (slice(None), *read)


def convolve(call: Call, input: Array, weight: Array, bias: Array) -> Array:
    factors = Products(call, input, weight, tuple(range(1, weight.ndim)))
    shape, sums = call.shapes["output"], None
    weights = np.moveaxis(factors.right, 0, -1)
    for position, written, read in _taps(call):
        window = factors.left[read]
        term = window.reshape(-1, window.shape[-1]) @ weights[position]
        term = term.reshape(*window.shape[:-1], -1)
        if sums is None and term.shape == shape:
            sums = term
            continue
        sums = np.zeros(shape, term.dtype) if sums is None else sums
        sums[written] += term
    sums = np.zeros(shape, factors.left.dtype) if sums is None else sums
    bias_first = _is_transposed(call) and not _SUM_WITHOUT_BIAS.covers(call.node.version)
    return factors.finish(sums, bias, bias_first=bias_first)


def _depthwise(call: Call, input: Array, weight: Array, bias: Array) -> Array:
    factors = Products(call, input, weight, (0, 1))
    multiplier = weight.shape[3]
    source = np.repeat(factors.left, multiplier, axis=3) if multiplier > 1 else factors.left
    weights = factors.right.reshape(*weight.shape[:2], -1)
    sums = np.zeros(call.shapes["output"], source.dtype)
    for position, written, read in _taps(call):
        sums[written] += source[read] * weights[position]
    return factors.finish(sums, bias)


def _fully_connected(call: Call, input: Array, weight: Array, bias: Array) -> Array:
    factors = Products(call, input, weight, (1,))
    return factors.finish(factors.left @ factors.right.T, bias)


def _scratch(call: Call) -> int:
    input, weight = prod(call.shapes["input"]), prod(call.shapes["weight"])
    repeats = call.shapes["weight"][3] if _is_depthwise(call) else 1
    return 16 * (input * repeats + weight) + 24 * prod(call.shapes["output"])


_COLUMNS = ("input input_zp", "weight weight_zp", "output bias", "acc_type")
_ROWS = (
    *rows("INT8 INT8 INT32 INT32", "INT8 INT4 INT32 INT32", "INT16 INT8 INT48 INT48"),
    *rows("FP16 FP16 FP16 FP16", "FP32 FP32 FP32 FP32"),
    *rows("FP16 FP16 FP32 FP32", "BF16 BF16 FP32 FP32", until="0.90"),
    *rows("FP16 FP16 FP16 FP32", "BF16 BF16 BF16 FP32", since="1.0"),
    *rows(*(f"{fp8} {fp8} FP16 FP16" for fp8 in FP8)),
)


def _mixed(output: str, accumulators: str, *others: str) -> str:
    factor = any_of(*others, *FP8, *BLOCK_SCALED)
    return f"{factor} {factor} {output} {accumulators}"


_MIXED_ROWS = rows(
    _mixed("FP16", any_of("FP32", "FP16"), "FP16"),
    _mixed("BF16", any_of("FP32", "BF16"), "BF16"),
    _mixed("FP32", "FP32", *FLOATS),
    since="1.1",
)
_ZERO_POINTS = (*rules.zero_point("input"), *rules.zero_point("weight"))
_RULES = (*_ZERO_POINTS, _bias_length)
WINDOW_RULES = (
    _bias_length,
    rules.at_least(rules.PAD_SMALLER_ZERO, "pad", 0),
    rules.stride_positive,
    _dilation_positive,
)
_ENDS = (rules.batch_kept, rules.channels_kept)


def _axes(input: str, weight: str, output: str) -> dict[str, str]:
    return {"input": input, "weight": weight, "bias": "BC", "output": output}


def filter_size(call: Call) -> int:
    return prod(call.shapes["weight"][1:])


_FILTERED = DotProduct(filter_size, widens=True, bounded_operands=1, filter_axes=(1, 2, 3))
_BIAS_ORDER = Gap(
    "float_bias",
    "in its rounding, as the bias is added first up to 0.90 and last from 1.0",
    until="0.90",
)
_SUM_WITHOUT_BIAS = Gap(
    "large_sum",
    "with a sum that overflows without its bias, which is added last from 1.0",
    since="1.0",
    undefined=True,
)
CONV2D = Operator(
    "CONV2D",
    _COLUMNS,
    _ROWS + _MIXED_ROWS,
    _shape,
    convolve,
    axes=_axes("N IH IW IC", "OC KH KW IC", "N OH OW OC"),
    lengths={"pad": 4, "stride": 2, "dilation": 2},
    rules=(*_ZERO_POINTS, *WINDOW_RULES),
    size_rules=(*windows.size_rules(_NON_INTEGER, _SHAPE_MISMATCH, _spans), *_ENDS),
    level=_level,
    dot_product=_FILTERED,
    chapter="tensor_ops",
    scratch=_scratch,
)
OPERATORS = (
    CONV2D,
    CONV2D._replace(
        name="CONV3D",
        dot_product=_FILTERED._replace(filter_axes=(1, 2, 3, 4)),
        axes=_axes("N ID IH IW IC", "OC KD KH KW IC", "N OD OH OW OC"),
        lengths={"pad": 6, "stride": 3, "dilation": 3},
    ),
    CONV2D._replace(
        name="DEPTHWISE_CONV2D",
        rows=_ROWS + rows(*(f"{fp8} {fp8} FP32 FP32" for fp8 in FP8), since="1.1"),
        kernel=_depthwise,
        dot_product=_FILTERED._replace(
            terms=lambda call: prod(call.shapes["weight"][:2]), filter_axes=(0, 1)
        ),
        axes=_axes("N IH IW C", "KH KW C M", "N OH OW C*M"),
    ),
    CONV2D._replace(
        name="TRANSPOSE_CONV2D",
        infer=_transposed_shape,
        gaps=(_SUM_WITHOUT_BIAS,),
        freedoms=(_BIAS_ORDER,),
        canonicalize=stated_by_output("output_shape"),
        lengths={"out_pad": 4, "stride": 2, "output_shape": 4},
        rules=(*_RULES, _out_pad_within_kernel, rules.stride_positive),
        size_rules=(
            rules.output_sizes(_SHAPE_MISMATCH, slice(1, -1), _transposed_working),
            _output_shape_attribute,
            *_ENDS,
        ),
        changes={"1.0": {"lengths": {"out_pad": 4, "stride": 2}}},
    ),
    Operator(
        "FULLY_CONNECTED",
        _COLUMNS,
        _ROWS,
        lambda call: (call.shapes["input"][0], _channels(call)),
        _fully_connected,
        axes=_axes("N IC", "OC IC", "N OC"),
        rules=_RULES,
        size_rules=_ENDS,
        dot_product=DotProduct(filter_size),
        chapter="tensor_ops",
        scratch=_scratch,
        until="0.90",
    ),
)
