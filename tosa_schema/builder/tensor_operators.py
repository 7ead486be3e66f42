"""The builder's methods for convolutions, pools, products, reductions and data layout."""

from collections.abc import Sequence
from math import prod
from typing import SupportsIndex

import numpy as np

from tosa_schema.builder import arguments
from tosa_schema.builder.arguments import Integers, NanMode, Operand, PerAxis, ResizeMode
from tosa_schema.builder.recorder import Recorder
from tosa_schema.builder.scope import unnamed
from tosa_schema.ir import Value
from tosa_schema.ops.unknown_size import UNKNOWN_IN_FILE
from tosa_schema.spec.tensors import resolve_shape


class TensorOperators(Recorder):
    def conv2d(
        self,
        x: Operand,
        weight: Operand,
        bias: Operand | None = None,
        *,
        stride: PerAxis = 1,
        pad: PerAxis = 0,
        dilation: PerAxis = 1,
        input_zp: Operand = 0,
        weight_zp: Operand = 0,
        acc_type: str | None = None,
        out_type: str | None = None,
        local_bound: bool = False,
    ) -> Value:
        """Convolve [N,H,W,IC] with [OC,KH,KW,IC]. `pad` is top, bottom, left, right."""
        return self._apply(
            "CONV2D", x, weight, self._bias(weight, bias),
            stride=stride, pad=pad, dilation=dilation, input_zp=input_zp, weight_zp=weight_zp,
            acc_type=acc_type, out_type=out_type, local_bound=local_bound,
        )  # fmt: skip

    def conv3d(
        self,
        x: Operand,
        weight: Operand,
        bias: Operand | None = None,
        *,
        stride: PerAxis = 1,
        pad: PerAxis = 0,
        dilation: PerAxis = 1,
        input_zp: Operand = 0,
        weight_zp: Operand = 0,
        acc_type: str | None = None,
        out_type: str | None = None,
        local_bound: bool = False,
    ) -> Value:
        """Convolve [N,D,H,W,IC] with [OC,KD,KH,KW,IC]. `pad` begins with the depth."""
        return self._apply(
            "CONV3D", x, weight, self._bias(weight, bias),
            stride=stride, pad=pad, dilation=dilation, input_zp=input_zp, weight_zp=weight_zp,
            acc_type=acc_type, out_type=out_type, local_bound=local_bound,
        )  # fmt: skip

    def depthwise_conv2d(
        self,
        x: Operand,
        weight: Operand,
        bias: Operand | None = None,
        *,
        stride: PerAxis = 1,
        pad: PerAxis = 0,
        dilation: PerAxis = 1,
        input_zp: Operand = 0,
        weight_zp: Operand = 0,
        acc_type: str | None = None,
        out_type: str | None = None,
        local_bound: bool = False,
    ) -> Value:
        """Convolve each channel of [N,H,W,C] with its M filters in [KH,KW,C,M]."""
        return self._apply(
            "DEPTHWISE_CONV2D", x, weight, self._bias(weight, bias, depthwise=True),
            stride=stride, pad=pad, dilation=dilation, input_zp=input_zp, weight_zp=weight_zp,
            acc_type=acc_type, out_type=out_type, local_bound=local_bound,
        )  # fmt: skip

    def reduce_all(self, x: Operand, axis: SupportsIndex) -> Value:
        """Whether all along the axis are true, which keeps a size of 1."""
        return self._apply("REDUCE_ALL", x, axis=axis)

    def reduce_any(self, x: Operand, axis: SupportsIndex) -> Value:
        """Whether any along the axis is true, which keeps a size of 1."""
        return self._apply("REDUCE_ANY", x, axis=axis)

    def reduce_product(self, x: Operand, axis: SupportsIndex) -> Value:
        """The product along the axis, which keeps a size of 1."""
        return self._apply("REDUCE_PRODUCT", x, axis=axis)

    def reduce_sum(self, x: Operand, axis: SupportsIndex) -> Value:
        """The sum along the axis, which keeps a size of 1."""
        return self._apply("REDUCE_SUM", x, axis=axis)

    def reduce_max(
        self, x: Operand, axis: SupportsIndex, *, nan_mode: NanMode = "PROPAGATE"
    ) -> Value:
        """The largest along the axis, which keeps a size of 1."""
        return self._apply("REDUCE_MAX", x, axis=axis, nan_mode=nan_mode)

    def reduce_min(
        self, x: Operand, axis: SupportsIndex, *, nan_mode: NanMode = "PROPAGATE"
    ) -> Value:
        """The smallest along the axis, which keeps a size of 1."""
        return self._apply("REDUCE_MIN", x, axis=axis, nan_mode=nan_mode)

    def argmax(
        self,
        x: Operand,
        axis: SupportsIndex,
        *,
        nan_mode: NanMode = "PROPAGATE",
        out_type: str | None = None,
    ) -> Value:
        """The index of the first largest along the axis, which goes."""
        return self._apply("ARGMAX", x, axis=axis, nan_mode=nan_mode, out_type=out_type)

    def argmin(
        self,
        x: Operand,
        axis: SupportsIndex,
        *,
        nan_mode: NanMode = "PROPAGATE",
        out_type: str | None = None,
    ) -> Value:
        """The index of the first smallest along the axis, which goes."""
        return self._apply("ARGMIN", x, axis=axis, nan_mode=nan_mode, out_type=out_type)

    def transpose_conv2d(
        self,
        x: Operand,
        weight: Operand,
        bias: Operand | None = None,
        *,
        stride: PerAxis = 1,
        out_pad: PerAxis = 0,
        input_zp: Operand = 0,
        weight_zp: Operand = 0,
        acc_type: str | None = None,
        out_type: str | None = None,
        local_bound: bool = False,
    ) -> Value:
        """Spread [N,H,W,IC] through [OC,KH,KW,IC]. `out_pad` adds to the size, or crops."""
        return self._apply(
            "TRANSPOSE_CONV2D", x, weight, self._bias(weight, bias),
            stride=stride, out_pad=out_pad, input_zp=input_zp, weight_zp=weight_zp,
            acc_type=acc_type, out_type=out_type, local_bound=local_bound,
        )  # fmt: skip

    def fully_connected(
        self,
        x: Operand,
        weight: Operand,
        bias: Operand | None = None,
        *,
        input_zp: Operand = 0,
        weight_zp: Operand = 0,
        out_type: str | None = None,
    ) -> Value:
        """Multiply [N,IC] by [OC,IC]. In 1.0 this is a CONV2D between RESHAPEs."""
        return self._apply(
            "FULLY_CONNECTED", x, weight, self._bias(weight, bias),
            input_zp=input_zp, weight_zp=weight_zp, out_type=out_type,
        )  # fmt: skip

    def _bias(self, weight: Operand, bias: Operand | None, *, depthwise: bool = False) -> Operand:
        """The given bias, or a zero for each output channel."""
        if bias is not None:
            return bias
        shape = self._type_and_shape(weight)[1]
        return np.zeros(prod(shape[2:4] if depthwise else shape[:1]), np.int64)

    def matmul(
        self,
        a: Operand,
        b: Operand,
        *,
        a_zp: Operand = 0,
        b_zp: Operand = 0,
        out_type: str | None = None,
    ) -> Value:
        """Multiply [N,H,C] by [N,C,W]. 1.1 takes any batch axes, and broadcasts them."""
        return self._apply("MATMUL", a, b, a_zp=a_zp, b_zp=b_zp, out_type=out_type)

    def matmul_t(
        self,
        a: Operand,
        b: Operand,
        *,
        a_zp: Operand = 0,
        b_zp: Operand = 0,
        out_type: str | None = None,
    ) -> Value:
        """Multiply [...,H,C] by the transpose of [...,W,C]. The batch axes broadcast."""
        return self._apply("MATMUL_T", a, b, a_zp=a_zp, b_zp=b_zp, out_type=out_type)

    def avg_pool2d(
        self,
        x: Operand,
        kernel: PerAxis,
        *,
        stride: PerAxis = 1,
        pad: PerAxis = 0,
        input_zp: Operand = 0,
        output_zp: Operand = 0,
        acc_type: str | None = None,
    ) -> Value:
        """The mean of each window of [N,H,W,C]. Padding does not count."""
        return self._apply(
            "AVG_POOL2D", x, kernel=kernel, stride=stride, pad=pad,
            input_zp=input_zp, output_zp=output_zp, acc_type=acc_type,
        )  # fmt: skip

    def max_pool2d(
        self,
        x: Operand,
        kernel: PerAxis,
        *,
        stride: PerAxis = 1,
        pad: PerAxis = 0,
        nan_mode: NanMode = "PROPAGATE",
    ) -> Value:
        """The largest in each window of [N,H,W,C]."""
        return self._apply(
            "MAX_POOL2D", x, kernel=kernel, stride=stride, pad=pad, nan_mode=nan_mode
        )

    def avg_pool2d_adaptive(
        self,
        x: Operand,
        kernel: PerAxis | Value,
        *,
        stride: PerAxis | Value = 1,
        pad: PerAxis | Value = 0,
        input_zp: Operand = 0,
        output_zp: Operand = 0,
        acc_type: str | None = None,
    ) -> Value:
        """`avg_pool2d` with a window that shapes give."""
        return self._apply(
            "AVG_POOL2D_ADAPTIVE", x, kernel=kernel, stride=stride, pad=pad,
            input_zp=input_zp, output_zp=output_zp, acc_type=acc_type,
        )  # fmt: skip

    def max_pool2d_adaptive(
        self,
        x: Operand,
        kernel: PerAxis | Value,
        *,
        stride: PerAxis | Value = 1,
        pad: PerAxis | Value = 0,
        nan_mode: NanMode = "PROPAGATE",
    ) -> Value:
        """`max_pool2d` with a window that shapes give."""
        return self._apply(
            "MAX_POOL2D_ADAPTIVE", x, kernel=kernel, stride=stride, pad=pad, nan_mode=nan_mode
        )

    def fft2d(
        self, real: Operand, imag: Operand, *, inverse: bool = False, local_bound: bool = False
    ) -> tuple[Value, Value]:
        """The real and imaginary parts of the transform of [N,H,W]. Needs 0.60 or later."""
        flags = {"inverse": inverse, "local_bound": local_bound}
        real, imag = self._apply_all("FFT2D", [real, imag], flags, [unnamed(), unnamed()])
        return real, imag

    def rfft2d(self, x: Operand, *, local_bound: bool = False) -> tuple[Value, Value]:
        """`fft2d` of real values, with half the width plus 1."""
        flags = {"local_bound": local_bound}
        real, imag = self._apply_all("RFFT2D", [x], flags, [unnamed(), unnamed()])
        return real, imag

    def resize(
        self,
        x: Operand,
        scale: Integers | Value,
        *,
        offset: Integers | Value = (0, 0),
        border: Integers | Value = (0, 0),
        mode: ResizeMode = "NEAREST",
    ) -> Value:
        """Resample [N,H,W,C]. `scale` is the numerator and denominator of y, then of x."""
        return self._apply("RESIZE", x, scale=scale, offset=offset, border=border, mode=mode)

    def concat(self, values: Sequence[Operand], axis: SupportsIndex) -> Value:
        """Join tensors along an axis."""
        return self._apply("CONCAT", *arguments.listed_items("values", values), axis=axis)

    def pad(
        self, x: Operand, padding: Integers | Sequence[Integers] | Value, pad_const: Operand = 0
    ) -> Value:
        """`padding` is the amounts before and after each axis, flat or in pairs."""
        return self._apply("PAD", x, padding=padding, pad_const=pad_const)

    def reshape(self, x: Operand, shape: Integers | Value) -> Value:
        """One size may be -1; it is worked out here, so that every version takes it."""
        return self._apply("RESHAPE", x, shape=self._new_shape(x, shape))

    def _new_shape(self, x: Operand, shape: Integers | Value) -> Integers | Value:
        if isinstance(shape, Value):
            return shape
        sizes, source = arguments.integers("shape", shape), self._type_and_shape(x)[1]
        return sizes if UNKNOWN_IN_FILE in source else resolve_shape(sizes, prod(source)) or sizes

    def reverse(self, x: Operand, axis: SupportsIndex) -> Value:
        """Flip an axis."""
        return self._apply("REVERSE", x, axis=axis)

    def slice(self, x: Operand, start: Integers | Value, size: Integers | Value) -> Value:
        """In each axis, `size` elements from `start` on."""
        return self._apply("SLICE", x, start=start, size=size)

    def tile(self, x: Operand, multiples: Integers | Value) -> Value:
        """Repeat the tensor in each axis."""
        return self._apply("TILE", x, multiples=multiples)

    def transpose(self, x: Operand, perms: Integers) -> Value:
        """Axis i of the result is axis `perms[i]` of `x`."""
        return self._apply("TRANSPOSE", x, perms=arguments.integers("perms", perms))

    def gather(self, values: Operand, indices: Operand) -> Value:
        """The rows of [N,K,C] that [N,W] names."""
        return self._apply("GATHER", values, indices)

    def row_gather(self, values: Operand, indices: Operand, row_count: SupportsIndex) -> Value:
        """`row_count` successive rows of [N,K,C] from each that [N,W] names."""
        return self._apply("ROW_GATHER", values, indices, row_count=row_count)

    def scatter(self, values: Operand, indices: Operand, updates: Operand) -> Value:
        """[N,K,C] with the rows that [N,W] names replaced by those of [N,W,C]."""
        return self._apply("SCATTER", values, indices, updates)
