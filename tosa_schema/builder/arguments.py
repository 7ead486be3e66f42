"""Taking what the caller passes: types, integers, modes and arrays. Nothing wraps or truncates."""

from collections.abc import Iterable, Sequence
from operator import index
from typing import Any, Literal, SupportsIndex, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from tosa_schema import ir
from tosa_schema.builder.scope import Value, unnamed
from tosa_schema.errors import UsageError
from tosa_schema.executor.inputs import conform
from tosa_schema.spec.dtypes import DTYPES
from tosa_schema.spec.tensors import Array

Operand: TypeAlias = Value | ArrayLike
"""A value, or the numbers of a constant."""
Integers: TypeAlias = Sequence[SupportsIndex] | Array
PerAxis: TypeAlias = SupportsIndex | Integers
"""An integer for each axis or side, or one for them all."""
NanMode: TypeAlias = Literal["PROPAGATE", "IGNORE"]
ResizeMode: TypeAlias = Literal["NEAREST", "BILINEAR"]
RoundingMode: TypeAlias = Literal["SINGLE_ROUND", "DOUBLE_ROUND", "INEXACT_ROUND"]

TENSOR_TYPES = tuple(name for name, row in DTYPES.items() if row.kind != "shape")
SIGNED = {name: f"INT{row.bits}" for name, row in DTYPES.items() if row.kind == "unsigned"}
"""For each unsigned type, the signed one that holds its bits."""
UNSIGNED = {signed: unsigned for unsigned, signed in SIGNED.items()}
# Plain numbers come as 64 bits, so those stand for no type. The others here share int8 with INT8.
_TYPES_OF_DTYPES = {
    row.numpy: name
    for name, row in DTYPES.items()
    if row.numpy != "int64" and not row.element and name not in ("INT4", "MXINT8")
}
_CHOICES = {
    "nan_mode": get_args(NanMode),
    "mode": get_args(ResizeMode),
    "rounding_mode": get_args(RoundingMode),
    "acc_type": TENSOR_TYPES,
}
_FLAGS = (
    "input_unsigned", "inverse", "local_bound", "output_unsigned", "per_channel", "round", "scale32"
)  # fmt: skip


def choice(name: str, given: object, choices: Sequence[str]) -> str:
    if not isinstance(given, str) or given.upper() not in choices:
        raise UsageError(f"{name} is {given!r}; choose from {', '.join(choices)}")
    return given.upper()


def tensor_type(given: object) -> str:
    return choice("the type", given, TENSOR_TYPES)


def text(name: str, given: object) -> str:
    if not isinstance(given, str) or any("\ud800" <= char <= "\udfff" for char in given):
        raise UsageError(f"{name} is {given!r}, expected text that UTF-8 can hold")
    return str(given)


def integer(name: str, given: Any) -> int:
    try:
        return index(given)
    except TypeError:
        raise UsageError(f"{name} holds {given!r}, expected an integer") from None


def listed_items(name: str, given: object) -> list[Any]:
    if not isinstance(given, Iterable) or getattr(given, "ndim", 1) == 0:
        raise UsageError(f"{name} is {given!r}, expected a list")
    return list(given)


def integers(name: str, given: object) -> tuple[int, ...]:
    return tuple(integer(name, item) for item in listed_items(name, given))


def per_axis(name: str, given: object, count: int) -> tuple[int, ...]:
    if isinstance(given, Iterable) and getattr(given, "ndim", 1) != 0:
        return integers(name, given)
    return (integer(name, given),) * count


def attribute(name: str, given: object) -> object:
    """A mode, flag or axis as the file has it. Other parameters pass as they are."""
    if name in _CHOICES and (name != "acc_type" or given is not None):
        return choice(name, given, _CHOICES[name])
    if name in _FLAGS:
        if not isinstance(given, int | np.integer | np.bool_) or given not in (0, 1):
            raise UsageError(f"{name} is {given!r}, expected True or False")
        return bool(given)
    return integer(name, given) if name == "axis" else given


def own_type(array: Array) -> str | None:
    """The type that the dtype stands for. Python's numbers and numpy's 64 bits stand for none."""
    return _TYPES_OF_DTYPES.get(array.dtype.name)


def likely_type(array: Array) -> str:
    return own_type(array) or ("FP32" if array.dtype.kind == "f" else "INT32")


def constant(what: str, array: Array, type: str) -> ir.Value:
    """Floats are rounded to the type. Any other change of a number raises `InputError`."""
    tensor = unnamed(type, array.shape)
    tensor.set_array(conform(array, tensor, what) if array.size else array)
    return tensor
