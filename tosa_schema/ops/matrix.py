"""MATMUL and MATMUL_T."""

from itertools import zip_longest

from tosa_schema.ops import rules
from tosa_schema.ops.arithmetic import Products
from tosa_schema.ops.declaration import (
    Call,
    Code,
    Operator,
    UnknownError,
    any_of,
    elementwise_scratch,
    rows,
)
from tosa_schema.ops.precision import DotProduct
from tosa_schema.ops.unknown_size import broadcast
from tosa_schema.spec.dtypes import BLOCK_SCALED, FLOATS, FP8
from tosa_schema.spec.tensors import MAX_RANK, Array, Shape
from tosa_schema.text import listed


def _factor_shapes(call: Call) -> tuple[Shape, Shape]:
    """Both shapes as [..., H, C] and [..., C, W], whichever way the operator takes b."""
    a, b = call.shapes["a"], call.shapes["b"]
    if min(len(a), len(b)) < 2:
        raise UnknownError("ranks")
    return a, b if call.node.op == "MATMUL" else (*b[:-2], b[-1], b[-2])


def _batch(call: Call) -> Shape | None:
    """The leading axes, broadcast as in numpy: from the right, and the ranks may differ."""
    a, b = _factor_shapes(call)
    return broadcast(list(zip_longest(a[-3::-1], b[-3::-1], fillvalue=1))[::-1])


def _shape(call: Call) -> Shape:
    if (batch := _batch(call)) is None:
        raise UnknownError("batch")
    a, b = _factor_shapes(call)
    return (*batch, a[-2], b[-1])


def _both(call: Call) -> str:
    return f"a {listed(call.shapes['a'])} and b {listed(call.shapes['b'])}"


@Code(
    "MatmulInputShapeMismatch",
    "The factors differ in C, the axis that is summed over: the last of a, and of b the last "
    "but one in MATMUL and the last in MATMUL_T.",
    "Check which of the two operators fits the layout of b, or TRANSPOSE it.",
).rule(since="1.1")
def _summed_axes_agree(call: Call) -> str | None:
    a, b = _factor_shapes(call)
    return f"{_both(call)} differ in C: {a[-1]} and {b[-2]}" if a[-1] != b[-2] else None


@Code(
    "MatmulBatchShapeMismatch",
    "The factors differ in an axis before their last two, and neither size is 1.",
    "Make the sizes equal, or one of them 1. The axes are paired from the right.",
).rule(since="1.1")
def _batches_broadcast(call: Call) -> str | None:
    return f"the batches of {_both(call)} do not broadcast" if _batch(call) is None else None


@Code(
    "MatmulOutputShapeMismatch",
    "The output is not the broadcast batch axes, then the rows of a and the columns of b.",
    rules.DECLARE_EXPECTED,
).rule(since="1.1")
def _output_is_product(call: Call) -> str | None:
    if (declared := call.shapes["output"]) != (expected := _shape(call)):
        return f"output is declared {listed(declared)}, expected {listed(expected)}"
    return None


def _matmul(call: Call, a: Array, b: Array) -> Array:
    factors = Products(call, a, b, (b.ndim - 2,))
    return factors.finish(factors.left @ factors.right)


_INTEGERS = rows("INT8 INT8 INT32", "INT16 INT16 INT48")
_MATRICES = dict.fromkeys(("a", "b"), (2, MAX_RANK))


def summed_size(call: Call) -> int:
    return call.shapes["a"][-1]


MATMUL = Operator(
    "MATMUL",
    ("a a_zp", "b b_zp", "output acc_type"),
    (
        *_INTEGERS,
        *rows("FP16 FP16 FP16", *(f"{type} {type} FP32" for type in FLOATS)),
        *rows(*(f"{fp8} {fp8} FP16" for fp8 in FP8)),
        *rows(f"{any_of(*FP8)} {any_of(*FP8)} {any_of('FP16', 'FP32')}", since="1.1"),
    ),
    lambda call: (*call.shapes["a"][:2], call.shapes["b"][2]),
    _matmul,
    axes={"a": "N H C", "b": "N C W", "output": "N H W"},
    rules=(*rules.zero_point("a"), *rules.zero_point("b"), _summed_axes_agree, _batches_broadcast),
    size_rules=(_output_is_product,),
    dot_product=DotProduct(summed_size, widens=True),
    chapter="tensor_ops",
    scratch=lambda call: 2 * elementwise_scratch(call),
    changes={"1.1": {"infer": _shape, "axes": {}, "ranks": _MATRICES}},
)
_NOT_FP16 = any_of("BF16", *FP8, *BLOCK_SCALED)
_ANY = any_of(*FLOATS, *FP8, *BLOCK_SCALED)
OPERATORS = (
    MATMUL,
    MATMUL._replace(
        name="MATMUL_T",
        rows=(
            *_INTEGERS,
            *rows("FP16 FP16 FP16", f"{_ANY} {_ANY} FP32"),
            *rows(f"{_NOT_FP16} {any_of('FP16', _NOT_FP16)} BF16", f"FP16 {_NOT_FP16} BF16"),
        ),
        kernel=lambda call, a, b: _matmul(call, a, b.swapaxes(-1, -2)),
        since="1.1",
    ),
)
