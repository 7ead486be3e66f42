"""Arithmetic that kernels share: range checks, NaN modes and exact sums of products."""

from collections.abc import Callable
from math import prod

import numpy as np

from tosa_schema.errors import UnpredictableError
from tosa_schema.numerics.reals import dequantized
from tosa_schema.ops.declaration import Call, Code, Rule
from tosa_schema.ops.rules import ZERO_POINTS
from tosa_schema.spec.dtypes import ALL_FLOATS, RANGES, dtype_of
from tosa_schema.spec.signatures import Operand
from tosa_schema.spec.tensors import Array

PIECE = 1 << 16
"""The elements that a scan takes at a time, so that it needs little memory for a large tensor."""


def first_index(values: Array, test: Callable[[Array], Array]) -> int | None:
    """The flat index of the first element that passes an elementwise test."""
    flat = values.reshape(-1)
    for start in range(0, flat.size, PIECE):
        with np.errstate(invalid="ignore"):
            passed = test(flat[start : start + PIECE])
        if passed.any():
            return start + int(passed.argmax())
    return None


def outside(values: Array, least: int, greatest: int) -> int | None:
    """A value that is out of range, if there is one."""
    if values.size:
        for value in (int(values.min()), int(values.max())):
            if not least <= value <= greatest:
                return value
    return None


def elements_up_to(code: Code, name: Operand, what: str, greatest: Callable[[Call], int]) -> Rule:
    """Each element of an operand, which messages call `what`, is from 0 to `greatest`."""

    @code.rule()
    def check(call: Call) -> str | None:
        wrong = outside(call.array(name), 0, greatest(call))
        return None if wrong is None else f"{what} is {wrong}, expected 0 to {greatest(call)}"

    return check


def require_fit(values: Array, type: str, what: str = "the result") -> None:
    if (value := outside(values, *RANGES[type])) is not None:
        raise UnpredictableError(f"{what} {value} overflows {type}")


def fitted(values: Array, type: str, what: str = "the result") -> Array:
    """Integers in the dtype of `type`, which the specification REQUIREs to hold them."""
    require_fit(values, type, what)
    return values.astype(dtype_of(type))


def require_no_wrap(left: Array, right: Array, sums: Array, what: str = "the result") -> None:
    """INT64 has no wider type. A sum has wrapped if its sign is that of neither term."""
    unlike = np.asarray(sums ^ left)
    unlike &= sums ^ right
    if unlike.size and unlike.min() < 0:
        raise UnpredictableError(f"{what} overflows INT64")


def require_negatable(values: Array) -> None:
    if outside(values, -RANGES["INT64"][1], RANGES["INT64"][1]) is not None:
        raise UnpredictableError(f"the result {2**63} overflows INT64")


def saturated(values: Array, type: str) -> Array:
    return np.asarray(np.clip(values, *RANGES[type])).astype(dtype_of(type))


def ignores_nan(call: Call) -> bool:
    return call.params.get("nan_mode") == "IGNORE" and call.node.inputs[0].type in ALL_FLOATS


def extremum(call: Call, values: Array, *, largest: bool) -> tuple[np.ufunc, Array]:
    """The ufunc that reduces as `nan_mode` asks, and the values to give it."""
    if ignores_nan(call):
        # C's fmax does not skip a signalling NaN.
        return np.fmax if largest else np.fmin, np.where(np.isnan(values), np.nan, values)
    return np.maximum if largest else np.minimum, values


class Products:
    """Two factors less their zero points, in a type in which BLAS sums their products.

    For integers that type holds every partial sum exactly, in whatever order it is formed.
    """

    def __init__(self, call: Call, left: Array, right: Array, summed: tuple[int, ...]) -> None:
        """`summed` are the axes of `right` that one sum runs over."""
        self.type = call.types["output"]
        self.left, self.right, self.bound = left, right, 0
        if self.type in ALL_FLOATS:
            self.left, self.right = dequantized(left), dequantized(right)
            return
        left_zp, right_zp = (call.params[ZERO_POINTS[n]] for n in call.node.signature.operands[:2])
        self.right = _centred(right, right_zp, np.float32)
        peak = _peak(left, left_zp)
        self.bound = peak * _peak(right, right_zp) * prod(right.shape[axis] for axis in summed)
        if self.bound > 2**24:
            self.bound = peak * int(np.abs(self.right).sum(axis=summed, dtype=np.float64).max())
        wide = (
            np.float32 if self.bound <= 2**24 else np.float64 if self.bound <= 2**53 else np.int64
        )
        self.left, self.right = _centred(left, left_zp, wide), self.right.astype(wide, copy=False)

    def finish(self, sums: Array, bias: Array | None = None, *, bias_first: bool = False) -> Array:
        """The sums, which this may overwrite, in the output's type and with the bias added.

        With `bias_first`, an integer sum need not fit without it.
        """
        dtype = dtype_of(self.type)
        if self.type in ALL_FLOATS:
            if sums.dtype != np.float64:  # a reference in FP64 is not rounded
                sums = sums.astype(dtype, copy=False).astype(np.float32, copy=False)
        elif self.bound + (0 if bias is None else _peak(bias, 0)) <= RANGES[self.type][1]:
            sums = sums.astype(dtype)
        else:
            sums = sums.astype(np.int64)
            if not bias_first:
                require_fit(sums, self.type, "the accumulator")
            return fitted(sums if bias is None else sums + bias, self.type)
        if bias is not None:
            sums += bias
        return sums


def _peak(values: Array, zero_point: int) -> int:
    return max(int(values.max()) - zero_point, zero_point - int(values.min()))


def _centred(values: Array, zero_point: int, dtype: type) -> Array:
    centred: Array = values.astype(dtype)
    if zero_point:
        centred -= zero_point
    return centred
