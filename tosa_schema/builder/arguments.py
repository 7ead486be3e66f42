"""Taking what the caller passes: types, integers, modes and arrays. Nothing wraps or truncates."""

from collections.abc import Iterable, Sequence
from operator import index
from typing import Any, Literal, SupportsIndex, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from tosa_schema.builder.scope import unnamed
from tosa_schema.codec.arrays import with_scales
from tosa_schema.errors import InputError, UsageError
from tosa_schema.executor.inputs import conform
from tosa_schema.ir import Value
from tosa_schema.numerics.reals import quantized
from tosa_schema.spec.dtypes import BLOCK, DTYPES, SCALED
from tosa_schema.spec.signatures import Flag, signature
from tosa_schema.spec.tensors import Array
from tosa_schema.spec.versions import NEWEST
from tosa_schema.text import listed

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
_FLAGS = get_args(Flag)
_PER_AXIS = {"kernel": 1, "stride": 1, "dilation": 1, "pad": 2, "out_pad": 2}
"""How many entries the parameters of a window have for each of its axes."""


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


def parameter(op: str, name: str, given: object) -> object:
    """A window, mode, flag, axis or count as the file has it. Others pass as they are."""
    is_shape = isinstance(given, Value) and name in signature(op, NEWEST).parameters
    if name in _PER_AXIS and not is_shape:
        return per_axis(name, given, _PER_AXIS[name] * (3 if op == "CONV3D" else 2))
    if name in _CHOICES and (name != "acc_type" or given is not None):
        return choice(name, given, _CHOICES[name])
    if name in _FLAGS:
        if not isinstance(given, int | np.integer | np.bool_) or given not in (0, 1):
            raise UsageError(f"{name} is {given!r}, expected True or False")
        return bool(given)
    return integer(name, given) if name in ("axis", "row_count") else given


def own_type(array: Array) -> str | None:
    """The type that the dtype stands for. Python's numbers and numpy's 64 bits stand for none."""
    if "value" in (array.dtype.names or ()):
        element = own_type(array["value"])
        return SCALED.get("MXINT8" if element == "INT8" else element or "")
    return _TYPES_OF_DTYPES.get(array.dtype.name)


def likely_type(array: Array) -> str:
    return own_type(array) or ("FP32" if array.dtype.kind == "f" else "INT32")


def constant(what: str, array: Array, type: str) -> Value:
    """Floats are rounded to the type. Any other change of a number raises `InputError`."""
    tensor = unnamed(type, array.shape)
    if element := DTYPES[type].element:
        if not array.size or not array.ndim or array.shape[-1] % BLOCK:
            raise InputError(
                f"{what} has shape {listed(array.shape)}, but {type} needs a last axis of whole "
                f"blocks of {BLOCK}"
            )
        if array.dtype.names is None:
            numbers = conform(array, unnamed("FP32", array.shape), what)
            if not np.isfinite(numbers).all():
                raise InputError(f"{what} is {type}, which cannot hold NaN or infinity")
            array = with_scales(*quantized(numbers, element), type)
    tensor.set_array(conform(array, tensor, what) if array.size else array)
    return tensor
