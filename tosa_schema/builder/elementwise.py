"""The builder's methods for operators that work element by element."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from tosa_schema.builder import arguments
from tosa_schema.builder.arguments import SIGNED, NanMode, Operand, RoundingMode
from tosa_schema.builder.recorder import Recorder
from tosa_schema.ir import Value
from tosa_schema.spec.dtypes import RANGES


class ElementwiseOperators(Recorder):
    def add(self, a: Operand, b: Operand) -> Value:
        """`a + b`."""
        return self._apply("ADD", a, b)

    def sub(self, a: Operand, b: Operand) -> Value:
        """`a - b`."""
        return self._apply("SUB", a, b)

    def intdiv(self, a: Operand, b: Operand) -> Value:
        """`a / b` on INT32, rounded towards zero."""
        return self._apply("INTDIV", a, b)

    def pow(self, a: Operand, b: Operand) -> Value:
        """`a` to the power of `b`."""
        return self._apply("POW", a, b)

    def bitwise_and(self, a: Operand, b: Operand) -> Value:
        """`a & b`."""
        return self._apply("BITWISE_AND", a, b)

    def bitwise_or(self, a: Operand, b: Operand) -> Value:
        """`a | b`."""
        return self._apply("BITWISE_OR", a, b)

    def bitwise_xor(self, a: Operand, b: Operand) -> Value:
        """`a ^ b`."""
        return self._apply("BITWISE_XOR", a, b)

    def logical_and(self, a: Operand, b: Operand) -> Value:
        """True where both are."""
        return self._apply("LOGICAL_AND", a, b)

    def logical_or(self, a: Operand, b: Operand) -> Value:
        """True where either is."""
        return self._apply("LOGICAL_OR", a, b)

    def logical_xor(self, a: Operand, b: Operand) -> Value:
        """True where exactly one is."""
        return self._apply("LOGICAL_XOR", a, b)

    def logical_left_shift(self, a: Operand, b: Operand) -> Value:
        """`a << b`, dropping the bits that leave the type."""
        return self._apply("LOGICAL_LEFT_SHIFT", a, b)

    def logical_right_shift(self, a: Operand, b: Operand) -> Value:
        """`a >> b`, filling with zeros."""
        return self._apply("LOGICAL_RIGHT_SHIFT", a, b)

    def equal(self, a: Operand, b: Operand) -> Value:
        """`a == b`."""
        return self._apply("EQUAL", a, b)

    def greater(self, a: Operand, b: Operand) -> Value:
        """`a > b`."""
        return self._apply("GREATER", a, b)

    def greater_equal(self, a: Operand, b: Operand) -> Value:
        """`a >= b`."""
        return self._apply("GREATER_EQUAL", a, b)

    def abs(self, x: Operand) -> Value:
        """The absolute value."""
        return self._apply("ABS", x)

    def bitwise_not(self, x: Operand) -> Value:
        """`~x`."""
        return self._apply("BITWISE_NOT", x)

    def ceil(self, x: Operand) -> Value:
        """Round up."""
        return self._apply("CEIL", x)

    def clz(self, x: Operand) -> Value:
        """The number of leading zero bits."""
        return self._apply("CLZ", x)

    def cos(self, x: Operand) -> Value:
        """The cosine. Needs 1.0."""
        return self._apply("COS", x)

    def erf(self, x: Operand) -> Value:
        """The error function. Needs 0.80 or later."""
        return self._apply("ERF", x)

    def exp(self, x: Operand) -> Value:
        """e to the power of `x`."""
        return self._apply("EXP", x)

    def floor(self, x: Operand) -> Value:
        """Round down."""
        return self._apply("FLOOR", x)

    def identity(self, x: Operand) -> Value:
        """A copy."""
        return self._apply("IDENTITY", x)

    def log(self, x: Operand) -> Value:
        """The natural logarithm."""
        return self._apply("LOG", x)

    def logical_not(self, x: Operand) -> Value:
        """True where `x` is false."""
        return self._apply("LOGICAL_NOT", x)

    def reciprocal(self, x: Operand) -> Value:
        """`1 / x`."""
        return self._apply("RECIPROCAL", x)

    def rsqrt(self, x: Operand) -> Value:
        """`1 / sqrt(x)`."""
        return self._apply("RSQRT", x)

    def sigmoid(self, x: Operand) -> Value:
        """`1 / (1 + exp(-x))`."""
        return self._apply("SIGMOID", x)

    def sin(self, x: Operand) -> Value:
        """The sine. Needs 1.0."""
        return self._apply("SIN", x)

    def tanh(self, x: Operand) -> Value:
        """The hyperbolic tangent."""
        return self._apply("TANH", x)

    def mul(self, a: Operand, b: Operand, *, shift: Operand = 0) -> Value:
        """`a * b`. Integers give INT32; a product of INT32s is rounded by `shift` bits."""
        return self._apply("MUL", a, b, shift=shift)

    def arithmetic_right_shift(self, a: Operand, b: Operand, *, round: bool = False) -> Value:
        """`a >> b`, keeping the sign."""
        return self._apply("ARITHMETIC_RIGHT_SHIFT", a, b, round=round)

    def maximum(self, a: Operand, b: Operand, *, nan_mode: NanMode = "PROPAGATE") -> Value:
        """The larger of the two."""
        return self._apply("MAXIMUM", a, b, nan_mode=nan_mode)

    def minimum(self, a: Operand, b: Operand, *, nan_mode: NanMode = "PROPAGATE") -> Value:
        """The smaller of the two."""
        return self._apply("MINIMUM", a, b, nan_mode=nan_mode)

    def select(self, condition: Operand, a: Operand, b: Operand) -> Value:
        """`a` where the condition holds, `b` elsewhere."""
        return self._apply("SELECT", condition, a, b)

    def negate(self, x: Operand, *, input_zp: Operand = 0, output_zp: Operand = 0) -> Value:
        """`-x`."""
        return self._apply("NEGATE", x, input_zp=input_zp, output_zp=output_zp)

    def clamp(
        self,
        x: Operand,
        min_val: ArrayLike | None = None,
        max_val: ArrayLike | None = None,
        *,
        nan_mode: NanMode = "PROPAGATE",
    ) -> Value:
        """Keep `x` within bounds. A side without one is left open."""
        least, greatest = RANGES.get(self._type_and_shape(x)[0], (-math.inf, math.inf))
        return self._apply(
            "CLAMP",
            x,
            min_val=least if min_val is None else min_val,
            max_val=greatest if max_val is None else max_val,
            nan_mode=nan_mode,
        )

    def table(self, x: Operand, table: Operand) -> Value:
        """Look INT8 up in 256 entries, or interpolate INT16 between 513."""
        return self._apply("TABLE", x, table=table)

    def cast(self, x: Operand, out_type: str, *, input_unsigned: bool = False) -> Value:
        """Convert to another type. With `input_unsigned`, an integer's bits count from 0."""
        out_type = arguments.tensor_type(out_type)
        return self._apply("CAST", x, out_type=out_type, input_unsigned=input_unsigned)

    def rescale(
        self,
        x: Operand,
        out_type: str,
        multiplier: Operand,
        shift: Operand,
        *,
        input_zp: Operand = 0,
        output_zp: Operand = 0,
        scale32: bool | None = None,
        rounding_mode: RoundingMode = "SINGLE_ROUND",
        per_channel: bool | None = None,
        input_unsigned: bool = False,
        output_unsigned: bool = False,
    ) -> Value:
        """`(x - input_zp) * multiplier >> shift`, plus `output_zp`, saturated to `out_type`.

        `scale32` is on unless `x` is INT48, and `per_channel` if there are several multipliers or
        shifts. A side is unsigned if its type is UINT8 or UINT16, or by its flag; its zero point
        then counts from 0.
        """
        in_type, out_type = self._type_and_shape(x)[0], arguments.tensor_type(out_type)
        count = max(math.prod(self._type_and_shape(given)[1]) for given in (multiplier, shift))
        return self._apply(
            "RESCALE",
            x,
            out_type=out_type,
            multiplier=_for_each_channel(multiplier, count),
            shift=_for_each_channel(shift, count),
            input_zp=input_zp,
            output_zp=output_zp,
            scale32=in_type != "INT48" if scale32 is None else scale32,
            rounding_mode=rounding_mode,
            per_channel=count > 1 if per_channel is None else per_channel,
            input_unsigned=input_unsigned or in_type in SIGNED,
            output_unsigned=output_unsigned or out_type in SIGNED,
        )


def _for_each_channel(given: Operand, count: int) -> Operand | Sequence[Operand]:
    return given if isinstance(given, Value) or np.ndim(given) else [given] * count
