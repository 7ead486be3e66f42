"""The files of tensors, `.npy` and `.json`, in the conventions of every release of Arm's suites."""

import io
import json
import os
from collections.abc import Mapping
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tosa_schema.codec.arrays import block_scales, byte_count, pack, unpack, with_scales
from tosa_schema.codec.reading import naming_the_file, read_bytes
from tosa_schema.errors import InputError
from tosa_schema.ir import NormalizedGraph
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.spec.dtypes import BLOCK, DTYPES, SCALE_TYPE, dtype_of
from tosa_schema.spec.stamps import Stamp
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.spec.versions import NEWEST
from tosa_schema.text import listed, printable, shown_path

MODEL_SUFFIXES = (".tosa_tools.runner.tosa_refmodel_sut_run", ".runner.tosa_refmodel_sut_run")
"""What Arm's runner adds to the stems of the reference model's results."""

_SCALES = "_scale"
_JSON_GROWTH = 20  # the bytes in memory for a byte of JSON numbers, at worst


class _Convention(NamedTuple):
    """How the reference models from one release on save a tensor."""

    since: tuple[int, int, int]
    dtypes: dict[str, str]
    """The types that are not saved in their dtype in memory. One of equal width holds the bits."""
    scalar: Shape


_WIDE_16 = {"INT16": "int32", "UINT16": "int32"}
_WIDE_8 = {"INT4": "int32", "INT8": "int32", "UINT8": "int32"}
_CONVENTIONS = (
    _Convention((0, 0, 0), {**_WIDE_8, **_WIDE_16, "BF16": "float32"}, (1,)),
    _Convention((0, 80, 1), {"BF16": "float32"}, ()),
    _Convention((0, 90, 0), {**_WIDE_16, "BF16": "float32"}, (1,)),
    _Convention((1, 0, 0), {"FP8E5M2": "uint8", "MXINT8": "uint8"}, ()),
)


def saved_dtypes(type: str) -> set[np.dtype[Any]]:
    """What `load_array` gives for a file of this type from any release."""
    widened = {np.dtype(row.dtypes[type]) for row in _CONVENTIONS if type in row.dtypes}
    return {dtype_of(type), *widened}


def _element(type: str) -> str | None:
    """The type of the values, if the type is block-scaled."""
    return DTYPES[type].element if type in DTYPES else None


def _is_packed(type: str) -> bool:
    return type in DTYPES and DTYPES[type].kind == "float" and DTYPES[type].bits < 8


def _packed_shape(shape: Shape, type: str) -> Shape:
    return (*shape[:-1], byte_count(type, shape[-1], NEWEST)) if shape else ()


def file_suffixes(type: str) -> tuple[str, ...]:
    """What follows the stem in the files of a tensor: its values, and any scales."""
    return (".npy", f"{_SCALES}.npy") if _element(type) else (".npy",)


def npy_files(array: Array, type: str, stamp: Stamp | None = None) -> dict[str, bytes]:
    """By suffix, the files of an array in the dtype of its type, for a release or today's tools."""
    parts = [(array, type)]
    if element := _element(type):
        parts = [(array["value"], element), (block_scales(array), SCALE_TYPE)]
    convention = next(row for row in reversed(_CONVENTIONS) if not stamp or stamp[:3] >= row.since)
    contents = (_npy_bytes(*part, convention) for part in parts)
    return dict(zip(file_suffixes(type), contents, strict=True))


def _npy_bytes(array: Array, type: str, convention: _Convention) -> bytes:
    saved = np.dtype(convention.dtypes.get(type, array.dtype))
    if _is_packed(type):  # one stream of bits, even where a row ends within a byte
        shape = _packed_shape(array.shape, type)
        stream = pack(array, type, NEWEST).ljust(prod(shape), b"\0")
        array = np.frombuffer(stream, np.uint8).reshape(shape)
    else:
        array = array.view(saved) if saved.itemsize == array.itemsize else array.astype(saved)
    content = io.BytesIO()
    np.save(content, np.array(array, order="C").reshape(array.shape or convention.scalar))
    return content.getvalue()


def scale_file(path: Path) -> Path:
    """Where the scales are, if a file has the values of a block-scaled tensor."""
    added = next((suffix for suffix in MODEL_SUFFIXES if path.stem.endswith(suffix)), "")
    name = f"{path.stem.removesuffix(added)}{_SCALES}{added}{path.suffix}"
    return stored_file(path.parent / name)


def stored_file(path: Path) -> Path:
    """A published suite has `.json` files where its descriptors say `.npy`."""
    if path.suffix != ".npy" or os.path.lexists(path):
        return path
    published = path.with_suffix(".json")
    return published if os.path.lexists(published) else path


def load_array(path: Path, type: str, shape: Shape, limits: Limits = DEFAULT_LIMITS) -> Array:
    """The array in a file, for a tensor. Whether its values fit is for the caller to say."""
    if not (element := _element(type)):
        return _load_plain(path, type, shape, limits)
    values, scales = _load_plain(path, element, shape, limits), scale_file(path)
    blocks = (*values.shape[:-1], values.shape[-1] // BLOCK if values.shape else 0)
    if values.dtype != dtype_of(element) or not values.shape or values.shape[-1] % BLOCK:
        found = f"{values.dtype} {listed(values.shape)}"
        raise InputError(f"{shown_path(path)} does not hold blocks of {element}, but {found}")
    if not os.path.lexists(scales):
        raise InputError(f"{shown_path(scales)}, with the scales of a {type}, is missing")
    factors = _load_plain(scales, SCALE_TYPE, blocks, limits)
    if (factors.dtype, factors.shape) != (dtype_of(SCALE_TYPE), blocks):
        raise InputError(
            f"{shown_path(scales)} holds {factors.dtype} {listed(factors.shape)}, "
            f"expected {SCALE_TYPE} {listed(blocks)}"
        )
    return with_scales(values, factors, type)


def _load_plain(path: Path, type: str, shape: Shape, limits: Limits) -> Array:
    is_json = path.suffix == ".json"
    try:
        if path.exists() and not path.is_file():  # a pipe would never end
            raise ValueError("it is not a regular file")
        with naming_the_file(path):
            size = path.stat().st_size * (_JSON_GROWTH if is_json else 1)
            limits.check("memory_bytes", size, f"reading it, with up to {size:,} bytes,")
            content = read_bytes(path, limits)
        array = _from_json(content) if is_json else _from_npy(content)
    except ValueError as error:
        kind = ".npy file, nor a tensor as Arm's JSON" if is_json else ".npy file of numbers"
        raise InputError(f"{shown_path(path)} is not a {kind}: {error}") from None
    if _is_packed(type) and array.dtype == np.uint8:
        array = _unpacked(array, type, shape, path)
    elif array.dtype.type in (np.void, np.uint8) and type in DTYPES:
        is_bits = not DTYPES[type].in_numpy or type == "MXINT8"
        if is_bits and array.itemsize == dtype_of(type).itemsize:
            array = array.view(dtype_of(type))
    if array.shape in ((), (1,)) and shape in ((), (1,)):  # scalars were saved with the shape [1]
        array = array.reshape(shape)
    return array


def _unpacked(array: Array, type: str, declared: Shape, path: Path) -> Array:
    if array.size == 1 and not declared:
        return unpack(array.tobytes(), type, 1, NEWEST).reshape(())
    # The declared length tells how much of the last byte is used. It may be unknown.
    length = declared[-1] if declared else -1
    if length < 0 and array.shape:
        length = array.shape[-1] * 8 // DTYPES[type].bits
    shape = (*array.shape[:-1], max(length, 1))
    if array.shape != (expected := _packed_shape(shape, type)):
        raise InputError(
            f"{shown_path(path)} has the shape {listed(array.shape)}, but "
            f"{type} {listed(shape)} is packed into {listed(expected)} bytes"
        )
    return unpack(array.tobytes(), type, prod(shape), NEWEST).reshape(shape)


def _from_npy(content: bytes) -> Array:
    file, format = io.BytesIO(content), np.lib.format
    try:
        is_first = format.read_magic(file) == (1, 0)
        read_header = format.read_array_header_1_0 if is_first else format.read_array_header_2_0
        shape, by_columns, dtype = read_header(file)
    except Exception as error:  # numpy raises many kinds for a damaged header
        raise ValueError(error) from None
    if dtype.kind not in "biufV" or dtype.names or dtype.shape:
        raise ValueError(f"it holds {dtype}")
    if min(shape, default=0) < 0 or not 0 <= prod(shape) <= len(content):
        raise ValueError("it is shorter than its shape")
    array = np.frombuffer(content, dtype, prod(shape), file.tell())
    array = array.reshape(shape, order="F" if by_columns else "C")
    return array if dtype.isnative else array.astype(dtype.newbyteorder("="))


def _from_json(content: bytes) -> Array:
    try:
        document = json.loads(content)
    except RecursionError:
        raise ValueError("its brackets are nested too deeply") from None
    if not (isinstance(document, dict) and {"type", "data"} <= document.keys()):
        raise ValueError('expected "type" and "data"')
    name, numbers = document["type"], np.array(document["data"])
    if known := next((row for row in DTYPES.values() if row.numpy == name), None):
        dtype = dtype_of(known.name)
    elif name in ("uint32", "uint64", "float64"):
        dtype = np.dtype(name)
    else:
        raise ValueError(f"its type is {printable(str(name)[:40])}")
    if numbers.dtype.kind not in "biuf":
        raise ValueError("its data is not all numbers")
    with np.errstate(all="ignore"):
        array = numbers.astype(dtype)
    # Floats may be rounded, but the small ones would turn NaN and overflow into plain numbers.
    if (dtype.kind in "biu" or dtype.itemsize == 1) and not np.array_equal(
        array.astype(numbers.dtype), numbers, equal_nan=True
    ):
        raise ValueError(f"its data does not fit {name}")
    return array


def load_inputs(
    graph: NormalizedGraph, files: Mapping[str, Path], limits: Limits = DEFAULT_LIMITS
) -> dict[str, Array]:
    declared = {value.name: (value.type, value.shape) for value in graph.inputs}
    arrays, held = {}, 0
    for name, path in files.items():
        arrays[name] = load_array(path, *declared.get(name, ("", ())), limits)
        held += arrays[name].nbytes
        limits.check("memory_bytes", held, f"holding the inputs, of {held:,} bytes,")
    for node in graph.entry.nodes if graph.entry else ():
        if node.parameters.get("input_unsigned") and node.inputs and node.inputs[0].name in arrays:
            source = node.inputs[0]
            arrays[source.name] = as_bits(arrays[source.name], source.type)
    return arrays


def as_bits(array: Array, type: str) -> Array:
    """Unsigned values as a signed type carries them, and the reverse, if all of them fit."""
    if type not in DTYPES or {array.dtype.kind, dtype_of(type).kind} - {"i", "u"}:
        return array
    own = dtype_of(type)
    other_sign = np.dtype(f"{'u' if own.kind == 'i' else 'i'}{own.itemsize}")
    return array.astype(own) if (array.astype(other_sign) == array).all() else array
