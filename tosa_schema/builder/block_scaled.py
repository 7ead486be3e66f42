"""The builder's methods for the six operators of 1.1 that keep scales in tensors of their own."""

from typing import SupportsIndex

from tosa_schema.builder import arguments
from tosa_schema.builder.arguments import Integers, Operand, PerAxis
from tosa_schema.builder.scope import unnamed
from tosa_schema.builder.tensor_operators import TensorOperators
from tosa_schema.ir import Value

_BLOCKS = "BLOCK_SIZE_32"


class BlockScaledOperators(TensorOperators):
    """Later drafts drop these. The plain operators take block-scaled tensors instead."""

    def cast_to_block_scaled(self, x: Operand, out_type: str) -> tuple[Value, Value]:
        """Values of `out_type`, and a scale for each 32 of them along the last axis."""
        outputs = [unnamed(arguments.tensor_type(out_type)), unnamed()]
        values, scales = self._apply_all(
            "CAST_TO_BLOCK_SCALED", [x], {"block_size": _BLOCKS}, outputs
        )
        return values, scales

    def cast_from_block_scaled(self, x: Operand, scales: Operand, out_type: str = "FP32") -> Value:
        """Each value times the scale of its block."""
        return self._apply(
            "CAST_FROM_BLOCK_SCALED", x, scales, out_type=out_type, block_size=_BLOCKS
        )

    def matmul_t_block_scaled(
        self, a: Operand, a_scales: Operand, b: Operand, b_scales: Operand
    ) -> Value:
        """Multiply [N,H,C] by the transpose of [N,W,C] or [1,W,C], to FP32."""
        return self._apply("MATMUL_T_BLOCK_SCALED", a, a_scales, b, b_scales, block_size=_BLOCKS)

    def conv2d_block_scaled(
        self,
        x: Operand,
        scales: Operand,
        weight: Operand,
        weight_scales: Operand,
        bias: Operand | None = None,
        *,
        stride: PerAxis | Value = 1,
        pad: PerAxis | Value = 0,
        dilation: PerAxis | Value = 1,
    ) -> Value:
        """`conv2d` on values with scales, to FP32."""
        return self._apply(
            "CONV2D_BLOCK_SCALED", x, scales, weight, weight_scales, self._bias(weight, bias),
            stride=stride, pad=pad, dilation=dilation, block_size=_BLOCKS,
        )  # fmt: skip

    def reshape_block_scaled(
        self, x: Operand, scales: Operand | None, shape: Integers | Value
    ) -> tuple[Value, ...]:
        """The reshaped values and scales; without scales, the values alone."""
        return self._moved("RESHAPE_BLOCK_SCALED", x, scales, shape=self._new_shape(x, shape))

    def row_gather_block_scaled(
        self, values: Operand, scales: Operand | None, indices: Operand, row_count: SupportsIndex
    ) -> tuple[Value, ...]:
        """`row_gather` of the values and of the scales; without scales, of the values alone."""
        return self._moved("ROW_GATHER_BLOCK_SCALED", values, scales, indices, row_count=row_count)

    def _moved(
        self, op: str, x: Operand, scales: Operand | None, *others: Operand, **parameters: object
    ) -> tuple[Value, ...]:
        data = [x] if scales is None else [x, scales]
        parameters["block_size"] = "BLOCK_SIZE_1" if scales is None else _BLOCKS
        return self._apply_all(op, [*data, *others], parameters, [unnamed() for _ in data])
