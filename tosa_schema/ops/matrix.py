"""MATMUL."""

from tosa_schema.ops import rules
from tosa_schema.ops.declaration import Call, Operator, elementwise_scratch, rows
from tosa_schema.ops.numerics import Products
from tosa_schema.spec.dtypes import FP8
from tosa_schema.spec.tensors import Array


def _matmul(call: Call, a: Array, b: Array) -> Array:
    factors = Products(call, a, b, (1,))
    return factors.finish(factors.left @ factors.right)


OPERATORS = (
    Operator(
        "MATMUL",
        ("a b a_zp b_zp", "output acc_type"),
        (
            *rows("INT8 INT32", "INT16 INT48", "FP16 FP16", "FP16 FP32", "BF16 FP32", "FP32 FP32"),
            *rows(*(f"{fp8} FP16" for fp8 in FP8)),
        ),
        lambda call: (*call.shapes["a"][:2], call.shapes["b"][2]),
        _matmul,
        axes={"a": "N H C", "b": "N C W", "output": "N H W"},
        rules=(*rules.zero_point("a"), *rules.zero_point("b")),
        scratch=lambda call: 2 * elementwise_scratch(call),
    ),
)
