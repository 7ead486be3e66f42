"""The six operators that keep the scales of blocks in tensors of their own.

Later drafts of 1.1 have only block-scaled tensors, which the plain operators take.
"""

from collections.abc import Iterator
from typing import cast, get_args

from tosa_schema.numerics.reals import quantized, scaled
from tosa_schema.ops import convolution, indexing, reordering, rules
from tosa_schema.ops.declaration import Call, Code, Operator, Row, any_of, elementwise_scratch, rows
from tosa_schema.ops.matrix import summed_size
from tosa_schema.ops.precision import DotProduct, Precision
from tosa_schema.spec.dtypes import BLOCK, FLOATS, FP8, INTS, SCALE_TYPE, SCALED
from tosa_schema.spec.signatures import Operand, Scale, Slot, signature
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.text import listed

_SINCE = "1.1"
_OWNERS = {scale: cast("Operand", scale.removesuffix("_scale")) for scale in get_args(Scale)}


def _pairs(call: Call, names: tuple[Slot, ...]) -> Iterator[tuple[str, Shape, Shape]]:
    """For the scales among `names`: the name of their values, and both shapes if they are known."""
    for name in names:
        if name in _OWNERS and name in call.shapes and _OWNERS[name] in call.shapes:
            yield _OWNERS[name], call.shapes[_OWNERS[name]], call.shapes[name]


def _described(name: str, values: Shape, scales: Shape) -> str:
    return f"{name} is {listed(values)} and {name}_scale is {listed(scales)}"


@rules.ranks_match.code.rule()
def _scales_of_one_rank(call: Call) -> str | None:
    for name, values, scales in _pairs(call, call.node.signature.operands):
        if len(values) != len(scales):
            return f"{_described(name, values, scales)}, expected one rank"
    return None


@Code(
    "InputDimensionMismatch",
    "Values and their scales differ in an axis before the last.",
    f"Give the scales the shape of the values, with the last axis divided by {BLOCK}.",
).rule()
def _scales_of_one_shape(call: Call) -> str | None:
    for name, values, scales in _pairs(call, call.node.signature.operands):
        if len(values) == len(scales) and values[:-1] != scales[:-1]:
            return f"{_described(name, values, scales)}; only the last axis may differ"
    return None


@Code(
    "WrongBlockSizeDimension",
    f"The last axis of values that have scales is not {BLOCK} times that of the scales.",
    f"PAD the last axis to a multiple of {BLOCK}, and give each {BLOCK} values one scale.",
).rule()
def _whole_blocks(call: Call) -> str | None:
    names = call.node.signature
    for name, values, scales in _pairs(call, names.operands + names.outputs):
        if not values or (scales and values[-1] != BLOCK * scales[-1]):
            return f"{_described(name, values, scales)}, expected a scale for each {BLOCK} values"
    if "output_scale" in names.outputs and names.operands == ("input",):
        # Here the input alone can tell, before any output has a shape.
        shape = call.shapes["input"]
        if shape and shape[-1] % BLOCK:
            return f"input is {listed(shape)}, expected a multiple of {BLOCK} in the last axis"
    return None


@Code(
    "MatmulTBlockScaledBroadcastShapeMismatch",
    "The batch size of b is neither that of a nor 1.",
    "TILE a and its scales if it is a that is to be repeated.",
).rule()
def _batch_of_b(call: Call) -> str | None:
    a, b = call.shapes["a"][0], call.shapes["b"][0]
    return None if b in (a, 1) else f"the batch size of b is {b}, expected {a} or 1"


def _matmul(call: Call, a: Array, a_scale: Array, b: Array, b_scale: Array) -> Array:
    type = call.types["a"]
    return scaled(a, a_scale, type) @ scaled(b, b_scale, type).swapaxes(1, 2)


def _convolve(
    call: Call, input: Array, input_scale: Array, weight: Array, weight_scale: Array, bias: Array
) -> Array:
    type = call.types["input"]
    factors = scaled(input, input_scale, type), scaled(weight, weight_scale, type)
    return convolution.convolve(call, *factors, bias)


def _reshape(call: Call, *inputs: Array) -> tuple[Array, ...]:
    return tuple(x.reshape(y.shape) for x, y in zip(inputs, call.node.outputs, strict=True))


def _gather_rows(call: Call, *operands: Array) -> tuple[Array, ...]:
    return tuple(indexing.gather_rows(call, values, operands[-1]) for values in operands[:-1])


def _form_of(
    plain: Operator, name: str, columns: tuple[str, ...], types: tuple[Row, ...]
) -> Operator:
    """`plain` with scales beside its operands, and a last column for the block size."""
    scales = sorted(signature(name, _SINCE).names().intersection(_OWNERS))
    return plain._replace(
        name=name,
        columns=(*columns, "block_size"),
        rows=types,
        fixed_types={**plain.fixed_types, **dict.fromkeys(scales, (SCALE_TYPE,))},
        rules=(*plain.rules, _scales_of_one_rank, _scales_of_one_shape, _whole_blocks),
        withdrawn=f"{plain.name} on block-scaled tensors",
        since=_SINCE,
        makes_nan=True,  # a scale can be NaN
    )


_MX, _WIDE = any_of(*SCALED), any_of("FP32", "BF16")
_CAST = Operator(
    "CAST",
    infer=rules.same_shape,
    ranks={"input": rules.NOT_SCALAR},
    converts=True,
    chapter="type_conversion",
)
_INTEGERS, _FLOATS = any_of(*INTS), any_of(*FLOATS, *FP8)
OPERATORS = (
    _form_of(
        _CAST._replace(kernel=lambda call, input: quantized(input, call.types["output"])),
        "CAST_TO_BLOCK_SCALED",
        ("input", "output"),
        rows(f"{_WIDE} {_MX} BLOCK_SIZE_32"),
    ),
    _form_of(
        _CAST._replace(kernel=lambda call, x, scales: scaled(x, scales, call.types["input"])),
        "CAST_FROM_BLOCK_SCALED",
        ("input", "output"),
        rows(f"{_MX} {_WIDE} BLOCK_SIZE_32"),
    )._replace(precision={"1.0": Precision("FROM_BLOCK")}),
    _form_of(
        Operator(
            "MATMUL_T",
            infer=lambda call: (*call.shapes["a"][:2], call.shapes["b"][1]),
            kernel=_matmul,
            axes={"a": "N H C", "b": "D W C", "output": "N H W"},
            rules=(_batch_of_b,),
            dot_product=DotProduct(summed_size),
            chapter="tensor_ops",
            scratch=lambda call: 2 * elementwise_scratch(call),
        ),
        "MATMUL_T_BLOCK_SCALED",
        ("a b", "output"),
        rows(f"{_MX} FP32 BLOCK_SIZE_32"),
    ),
    _form_of(
        convolution.CONV2D._replace(
            kernel=_convolve,
            dot_product=DotProduct(convolution.filter_size),
            fixed_types={"pad": ("SHAPE",), "stride": ("SHAPE",), "dilation": ("SHAPE",)},
            rules=convolution.WINDOW_RULES,
            scratch=lambda call: 2 * convolution.CONV2D.scratch(call),
            extension="EXT-MXFP-CONV",
        ),
        "CONV2D_BLOCK_SCALED",
        ("input weight", "output bias"),
        rows(f"{any_of(*(type for type in SCALED if type != 'MXINT8'))} FP32 BLOCK_SIZE_32"),
    ),
    _form_of(
        reordering.RESHAPE._replace(kernel=_reshape, domains={}, canonicalize=None),
        "RESHAPE_BLOCK_SCALED",
        ("input output",),
        (
            *rows("BOOL BLOCK_SIZE_1", any_profile=True),
            *rows(f"{any_of(_INTEGERS, 'INT64', _FLOATS)} BLOCK_SIZE_1", f"{_MX} BLOCK_SIZE_32"),
        ),
    ),
    _form_of(
        indexing.ROW_GATHER._replace(kernel=_gather_rows),
        "ROW_GATHER_BLOCK_SCALED",
        ("values output", "indices"),
        (
            *rows(f"{any_of(_INTEGERS, 'BOOL')} {indexing.INDICES} BLOCK_SIZE_1", any_profile=True),
            *rows("INT64 INT64 BLOCK_SIZE_1", f"{_FLOATS} {indexing.INDICES} BLOCK_SIZE_1"),
            *rows(f"{_MX} {indexing.INDICES} BLOCK_SIZE_32"),
        ),
    )._replace(withdrawn="GATHER on block-scaled tensors"),
)
