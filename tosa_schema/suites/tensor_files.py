"""The files of tensors, `.npy` and `.json`, in the conventions of every release of Arm's suites."""

import io
import json
import os
import re
from collections.abc import Iterable, Mapping
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tosa_schema.codec.reading import naming_the_file, read_bytes
from tosa_schema.codec.writing import write_atomically
from tosa_schema.errors import InputError
from tosa_schema.ir import NormalizedGraph
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.spec.dtypes import DTYPES, dtype_of
from tosa_schema.spec.stamps import Stamp
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.text import printable

_LONGEST_NAME = 150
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
    _Convention((1, 0, 0), {"FP8E5M2": "uint8"}, ()),
)


def saved_dtypes(type: str) -> set[np.dtype[Any]]:
    """What `load_array` gives for a file of this type from any release."""
    widened = {np.dtype(row.dtypes[type]) for row in _CONVENTIONS if type in row.dtypes}
    return {dtype_of(type), *widened}


def npy_bytes(array: Array, type: str, stamp: Stamp) -> bytes:
    """The file that the release with this stamp has for an array in the dtype of its type."""
    convention = next(row for row in reversed(_CONVENTIONS) if stamp[:3] >= row.since)
    saved = np.dtype(convention.dtypes.get(type, array.dtype))
    array = array.view(saved) if saved.itemsize == array.itemsize else array.astype(saved)
    content = io.BytesIO()
    np.save(content, np.array(array, order="C").reshape(array.shape or convention.scalar))
    return content.getvalue()


def stored_file(path: Path) -> Path:
    """A published suite has `.json` files where its descriptors say `.npy`."""
    if path.suffix != ".npy" or os.path.lexists(path):
        return path
    published = path.with_suffix(".json")
    return published if os.path.lexists(published) else path


def load_array(path: Path, type: str, shape: Shape, limits: Limits = DEFAULT_LIMITS) -> Array:
    """The array in a file, for a tensor. Whether its values fit is for the caller to say."""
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
        raise InputError(f"{printable(str(path))} is not a {kind}: {error}") from None
    is_bits = array.dtype.type in (np.void, np.uint8) and type in DTYPES
    if is_bits and not DTYPES[type].in_numpy and array.itemsize == dtype_of(type).itemsize:
        array = array.view(dtype_of(type))
    if array.shape in ((), (1,)) and shape in ((), (1,)):  # scalars were saved with the shape [1]
        array = array.reshape(shape)
    return array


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
    if dtype.kind in "biu" and (array != numbers).any():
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
    twin = np.dtype(f"{'u' if own.kind == 'i' else 'i'}{own.itemsize}")
    return array.astype(own) if (array.astype(twin) == array).all() else array


class FileNames:
    """Names for the files of one folder. None leads out of it, and no two meet."""

    def __init__(self) -> None:
        self._taken: dict[str, int] = {}

    def new(self, name: str, suffix: str) -> str:
        stem = re.sub(r"^[.-]|[^A-Za-z0-9_.-]|^$", "_", name[:_LONGEST_NAME])
        # Some file systems ignore case. No stem has a tilde, so numbered ones cannot collide.
        key = (stem + suffix).lower()
        count = self._taken[key] = self._taken.get(key, 0) + 1
        return stem + suffix if count == 1 else f"{stem}~{count}{suffix}"


class ArrayFolder:
    """Saves arrays under their tensors' names, each in a file of its own inside one folder."""

    def __init__(self, folder: Path, spared: Iterable[Path] = ()) -> None:
        """No array takes the place of one of the `spared` files."""
        folder.mkdir(parents=True, exist_ok=True)
        self.place = folder
        self._spared = {os.path.realpath(path).lower() for path in spared}
        self._names = FileNames()
        self.paths: dict[tuple[str, ...], Path] = {}

    def save(self, names: tuple[str, ...], array: Array) -> Path:
        while names not in self.paths:
            path = self.place / self._names.new(".".join(names), ".npy")
            if os.path.realpath(path).lower() not in self._spared:
                self.paths[names] = path
        if array.dtype.str == "<f1":  # numpy cannot read back the name that it would write
            array = array.view(np.uint8)
        content = io.BytesIO()
        np.save(content, array, allow_pickle=False)
        write_atomically(self.paths[names], [content.getvalue()])
        return self.paths[names]
