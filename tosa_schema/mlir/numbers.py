"""The numbers of MLIR text, as tokens and as raw bytes, to arrays and back."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tosa_schema.errors import ReadError
from tosa_schema.mlir.elements import element_named, element_text
from tosa_schema.mlir.syntax import Number
from tosa_schema.numerics.reals import bits_of
from tosa_schema.spec.dtypes import DTYPES, DType, dtype_of
from tosa_schema.spec.tensors import Array
from tosa_schema.text import quoted

_INTEGER_TYPE = re.compile(r"(i|si|ui)([1-9]\d?)")
_INTEGER = re.compile(r"\s*+(-?)\s*+(?:0x([0-9a-fA-F]{1,40})|([0-9]{1,40}))\s*")
_DECIMAL = re.compile(r"\s*+(-?)\s*+([0-9]++\.[0-9]*+(?:[eE][-+]?[0-9]+)?)\s*")
_PATTERN = re.compile(r",\s*+(0x[0-9a-fA-F]{1,40})\s*+(?![^,])")
# Lists that numpy can be trusted with. It would also take `nan`, and cut off at a fault.
_LIST = r"\s*+{0}(?:, {0}|\s*+,\s*+{0})*+\s*+"
_INTEGERS = re.compile(_LIST.format(r"-?[0-9]{1,18}+"), re.ASCII)
_DECIMALS = re.compile(_LIST.format(r"-?[0-9]++\.[0-9]*+(?:[eE][-+]?[0-9]++)?+"), re.ASCII)
_TRUTH = {"true": 1, "false": 0}
_ALIKE = {"index": "i64", "mxi8": "i8", "!tosa.mxint8": "i8"}


class LiteralError(ReadError):
    """A number or a list of them is malformed. Whoever knows the place adds it."""


class Storage(NamedTuple):
    """How MLIR keeps the numbers of one type, which TOSA need not have."""

    text: str
    kind: str
    """`f` for a float; `i`, `si` or `ui` for an integer that is signless, signed or unsigned."""
    bits: int
    dtype: np.dtype[Any]

    @property
    def size(self) -> int:
        """The bytes of an element in a hex string."""
        return (self.bits + 7) // 8


@lru_cache(128)
def storage_of(text: str) -> Storage:
    """Describe a type such as `i8`, `index` or `bf16`."""
    text = _ALIKE.get(text, text)
    if (match := _INTEGER_TYPE.fullmatch(text)) and (bits := int(match[2])) <= 64:
        size = next(size for size in (1, 2, 4, 8) if bits <= 8 * size)
        dtype = np.dtype("bool" if bits == 1 else f"{'u' if match[1] == 'ui' else 'i'}{size}")
        return Storage(text, match[1], bits, dtype)
    if text == "f64":
        return Storage(text, "f", 64, np.dtype(np.float64))
    if name := element_named(text):
        return Storage(text, "f", DTYPES[name].bits, dtype_of(name))
    raise LiteralError(f"TOSA has no constants of the type {quoted(text)}")


def from_bits(codes: Array, storage: Storage) -> Array:
    """The elements whose bits are the low ones of unsigned integers of the dtype's size."""
    if spare := 8 * codes.itemsize - storage.bits:
        codes = codes << spare
        codes = (codes.view(storage.dtype) if storage.dtype.kind == "i" else codes) >> spare
    return codes.view(storage.dtype)


def from_bytes(raw: Array, storage: Storage) -> Array:
    """The elements that little-endian bytes hold, each in `storage.size` of them."""
    width = storage.dtype.itemsize
    if storage.size < width:
        raw = np.pad(raw.reshape(-1, storage.size), ((0, 0), (0, width - storage.size))).ravel()
    return from_bits(raw.view(f"<u{width}"), storage)


def to_bytes(array: Array, storage: Storage) -> Array:
    """The bytes of a hex string. The bits above a narrow element are zero."""
    raw = np.ascontiguousarray(array).reshape(-1, 1).view(np.uint8)[:, : storage.size]
    return np.ascontiguousarray(raw & (1 << storage.bits) - 1 if storage.bits < 8 else raw)


def from_list(text: str, storage: Storage) -> Array:
    """The numbers of a text in which commas separate them."""
    return _floats(text, storage) if storage.kind == "f" else _integers(text, storage)


def _malformed(token: str, storage: Storage) -> LiteralError:
    hint = "; a float needs a point" if storage.kind == "f" and _INTEGER.fullmatch(token) else ""
    return LiteralError(f"{quoted(token.strip()[:40])} is no value of {storage.text}{hint}")


def _integer(token: str, storage: Storage) -> int:
    if storage.bits == 1 and (truth := _TRUTH.get(token.strip())) is not None:
        return truth
    if not (match := _INTEGER.fullmatch(token)):
        raise _malformed(token, storage)
    magnitude = int(match[2], 16) if match[2] else int(match[3])
    return -magnitude if match[1] else magnitude


def _integers(text: str, storage: Storage) -> Array:
    span = 1 << storage.bits
    if _INTEGERS.fullmatch(text):
        numbers = np.fromstring(text, np.int64, sep=",")
    else:
        numbers = np.array([_integer(token, storage) for token in text.split(",")], object)
    if int(numbers[at := numbers.argmin()]) < (0 if storage.kind == "ui" else -span // 2):
        raise _malformed(text.split(",")[at], storage)
    if int(numbers[at := numbers.argmax()]) >= (span // 2 if storage.kind == "si" else span):
        raise _malformed(text.split(",")[at], storage)
    codes = numbers % span if numbers.dtype.hasobject else numbers
    return from_bits(codes.astype(f"u{storage.dtype.itemsize}"), storage)


def _decimal(token: str, storage: Storage) -> float:
    if not (match := _DECIMAL.fullmatch(token)):
        raise _malformed(token, storage)
    return float(match[1] + match[2])


def _floats(text: str, storage: Storage) -> Array:
    """Decimals are rounded. A hex number gives the bits."""
    pieces = _PATTERN.split(f",{text}") if "x" in text else [text]
    between, patterns = pieces[::2], pieces[1::2]
    if patterns:
        text = ",1.".join(between)[1:]
    if _DECIMALS.fullmatch(text):
        numbers = np.fromstring(text, np.float64, sep=",")
    else:
        numbers = np.array([_decimal(token, storage) for token in text.split(",")])
    array, index = rounded(numbers, storage), -1
    for before, pattern in zip(between, patterns, strict=False):
        if (code := int(pattern, 16)) >> storage.bits:
            raise _malformed(pattern, storage)
        index += before.count(",") + 1
        bits_of(array)[index] = code
    return array


@np.errstate(all="ignore")
def rounded(numbers: Array, storage: Storage) -> Array:
    """FP64 numbers as the nearest floats of a type, with ties to even, as LLVM rounds them."""
    row = DTYPES.get(element_named(storage.text) or "")
    if row and not row.in_numpy:  # `ml_dtypes` would round twice, by way of FP32
        numbers = _nearest(numbers, row)
    return numbers.astype(storage.dtype)


def _nearest(numbers: Array, row: DType) -> Array:
    exponent = np.maximum(np.frexp(numbers)[1] - 1, row.min_exponent)
    step = np.ldexp(row.epsilon, exponent)
    nearest: Array = np.rint(numbers / step) * step
    if row.least > 0:
        nearest = np.where(nearest == 0, row.least, nearest)
    beyond = np.inf if row.has_infinity else np.nan if row.has_nan else row.greatest
    return np.where(np.abs(nearest) > row.greatest, np.copysign(beyond, numbers), nearest)


def to_tokens(array: Array, storage: Storage) -> list[str]:
    """A token for each element, which reads back with the same bits."""
    flat = array.ravel()
    if storage.bits == 1:
        return ["true" if truth else "false" for truth in flat.tolist()]
    if storage.kind != "f":
        return list(map(str, flat.tolist()))
    with np.errstate(invalid="ignore"):
        numbers = flat.astype(np.float64)
    tokens = [f"{number:.6e}" for number in numbers.tolist()]
    short = rounded(np.array(tokens, np.float64), storage)
    for index in np.flatnonzero(bits_of(short) != bits_of(flat)):
        tokens[index] = f"{numbers[index]:.{16 if storage.bits == 64 else 8}e}"
    for index in np.flatnonzero(~np.isfinite(numbers)):
        tokens[index] = f"0x{bits_of(flat)[index]:0{2 * storage.size}X}"
    return tokens


def scalar(number: Number, default: str | None = None) -> Array:
    """An attribute's number as a read-only array of rank 0, wrapped or rounded to its type.

    A number without a type is of `default`, such as the `i32` of an `array<i32: ...>`, or else
    of `i64` or `f64`. Raises `LiteralError`.
    """
    type = number.type.name if number.type else default or ("f64" if "." in number.text else "i64")
    return _scalar(number.text, type)


@lru_cache(4096)
def _scalar(text: str, type: str) -> Array:
    array = from_list(text, storage_of(type)).reshape(())
    array.flags.writeable = False
    return array


def number_of(number: Number, default: str | None = None) -> Any:
    """The same as `scalar`, as a Python bool, int or float."""
    return scalar(number, default).item()


@np.errstate(invalid="ignore")
def scalar_text(value: Any, element: str) -> str:
    """`-128 : i8` or `0xFF800000 : f32`, for a number or an array of one that the type holds."""
    storage = storage_of(element_text(element))
    (token,) = to_tokens(np.asarray(value).astype(storage.dtype), storage)
    return token if storage.bits == 1 else f"{token} : {storage.text}"
