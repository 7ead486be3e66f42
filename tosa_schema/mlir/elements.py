"""MLIR's types as our element types and shapes, and back."""

import re
from functools import lru_cache
from typing import NamedTuple

from tosa_schema.mlir.syntax import Type
from tosa_schema.spec.dtypes import BLOCK_SHAPE, DTYPES, SCALE_TYPE, SCALED
from tosa_schema.spec.tensors import Shape


class _Spelling(NamedTuple):
    text: str
    since: int
    """The first release whose TOSA operators take the type."""


_SPELLINGS = {
    "BOOL": _Spelling("i1", 13),
    "INT4": _Spelling("i4", 17),
    "INT8": _Spelling("i8", 13),
    "UINT8": _Spelling("ui8", 14),
    "INT16": _Spelling("i16", 13),
    "UINT16": _Spelling("ui16", 16),
    "INT32": _Spelling("i32", 13),
    "INT48": _Spelling("i48", 13),
    "INT64": _Spelling("i64", 13),
    "FP16": _Spelling("f16", 13),
    "BF16": _Spelling("bf16", 13),
    "FP32": _Spelling("f32", 13),
    "FP8E4M3": _Spelling("f8E4M3FN", 19),
    "FP8E5M2": _Spelling("f8E5M2", 19),
    "FP6E2M3": _Spelling("f6E2M3FN", 20),
    "FP6E3M2": _Spelling("f6E3M2FN", 20),
    "FP4E2M1": _Spelling("f4E2M1FN", 20),
    "FP8UE8M0": _Spelling("f8E8M0FNU", 20),
    "MXINT8": _Spelling("!tosa.mxint8", 22),
}
_NAMES = {spelling.text: name for name, spelling in _SPELLINGS.items()} | {"mxi8": "MXINT8"}
_SCALING = f"{BLOCK_SHAPE}:{_SPELLINGS[SCALE_TYPE].text}"
_SPELLINGS |= {
    name: _Spelling(f"!tosa.block_scaled<{_SCALING}:{_SPELLINGS[element].text}>", 24)
    for element, name in SCALED.items()
}
_SPELLINGS["SHAPE"] = _Spelling("index", 20)

_QUANTIZED = ("!quant.uniform", "!quant.any")
_STORAGE = re.compile(r"\s*(u|ui|i|si)(\d{1,2})\b")
_RANK = re.compile(r"\s*(\d{1,9})\s*")


def _scalar(type: Type) -> Type:
    return type.element or type


def is_quantized(type: Type) -> bool:
    """Whether a type, or the element type of a tensor, is of the `quant` dialect."""
    return _scalar(type).name in _QUANTIZED


def storage_text(type: Type) -> str:
    """MLIR's name for what a type or its elements hold: `ui8` for `!quant.uniform<u8:...>`."""
    scalar = _scalar(type)
    if scalar.name in _QUANTIZED and (match := _STORAGE.match(scalar.body)):
        return f"{'ui' if match[1][0] == 'u' else 'i'}{match[2]}"
    return scalar.name


def element_named(text: str) -> str | None:
    """Our name for a plain type such as `i8`, or None if TOSA lacks it."""
    return _NAMES.get(text)


def element_of(type: Type) -> str | None:
    """Our name for a scalar type, or for the elements of a tensor or a `!tosa.shape`.

    Of a quantized type only the storage counts. None if TOSA lacks the type, as it does `f64`,
    `index`, `si8` and `memref<2xf32>`.
    """
    scalar = _scalar(type)
    if scalar.name == "!tosa.block_scaled":
        return _block_scaled(scalar.body.partition(",")[0])
    return "SHAPE" if type.name == "!tosa.shape" else _NAMES.get(storage_text(scalar))


@lru_cache(64)
def _block_scaled(body: str) -> str | None:
    scaling, _, element = "".join(body.split()).rpartition(":")
    return SCALED.get(_NAMES.get(element, "")) if scaling == _SCALING else None


def shape_of(type: Type) -> Shape | None:
    """The sizes, with -1 for an unknown one; None without a rank. A scalar has the shape `()`."""
    if type.name == "tensor":
        if type.shape is None:
            return None
        return tuple([-1 if size is None else size for size in type.shape])
    if type.name == "!tosa.shape":
        return (int(match[1]),) if (match := _RANK.fullmatch(type.body)) else None
    return ()


def first_release(element: str) -> int | None:
    """The first LLVM release whose TOSA has an element type. None for UNKNOWN."""
    return _SPELLINGS[element].since if element in _SPELLINGS else None


def element_text(element: str) -> str:
    """MLIR's spelling of an element type, which every release from `first_release` on reads."""
    return _SPELLINGS[element].text


def tensor_text(element: str, shape: Shape | None) -> str:
    """`tensor<?x3xf32>` and the like. For SHAPE it is the tensor of `index` in a `const_shape`."""
    sizes = ["*"] if shape is None else ["?" if size < 0 else str(size) for size in shape]
    return f"tensor<{'x'.join([*sizes, element_text(element)])}>"


@lru_cache(4096)
def type_text(element: str, shape: Shape | None) -> str:
    """The type of a value: a tensor, or for SHAPE a `!tosa.shape`, whose size must be known."""
    if DTYPES[element].kind == "shape" and shape is not None:
        return f"!tosa.shape<{shape[0] if shape else 1}>"
    return tensor_text(element, shape)
