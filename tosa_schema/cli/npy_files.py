"""`.npy` files, in the conventions of every release of Arm's test suites."""

import io
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tosa_schema.cli.console import shown_path
from tosa_schema.codec.writing import write_atomically
from tosa_schema.errors import InputError
from tosa_schema.ir import NormalizedGraph
from tosa_schema.spec.dtypes import dtype_of

_RAW_TYPES = ("BF16", "FP8E4M3", "FP8E5M2")
_LONGEST_NAME = 150


def load_array(path: Path, type: str, shape: tuple[int, ...]) -> NDArray[Any]:
    """The array in a file, for a tensor. Whether its values fit is for the executor to say."""
    try:
        # Mapping never unpickles, and checks the size that the header claims before allocating.
        array = np.array(np.lib.format.open_memmap(path, mode="r"))
    except OSError:
        raise
    except Exception as error:  # numpy raises many kinds for a damaged header
        raise InputError(f"{shown_path(path)} is not a .npy file of numbers: {error}") from None
    is_bits = array.dtype.kind == "V" or (array.dtype == np.uint8 and type.startswith("FP8"))
    if type in _RAW_TYPES and is_bits and array.itemsize == dtype_of(type).itemsize:
        array = array.view(dtype_of(type))
    if array.size == 1 and shape in ((), (1,)):  # scalars were saved with the shape [1]
        array = array.reshape(shape)
    return array


def load_inputs(graph: NormalizedGraph, files: Mapping[str, Path]) -> dict[str, NDArray[Any]]:
    declared = {value.name: (value.type, value.shape) for value in graph.inputs}
    arrays = {name: load_array(path, *declared.get(name, ("", ()))) for name, path in files.items()}
    for node in graph.entry.nodes if graph.entry else ():
        if node.parameters.get("input_unsigned") and node.inputs and node.inputs[0].name in arrays:
            source = node.inputs[0]
            arrays[source.name] = _as_bits(arrays[source.name], source.type)
    return arrays


def _as_bits(array: NDArray[Any], type: str) -> NDArray[Any]:
    """Unsigned values as the signed type carries them, so that old files serve a migrated graph."""
    if type not in ("INT8", "INT16") or array.dtype.kind not in "iu":
        return array
    signed = dtype_of(type)
    fits = ((array >= 0) & (array.astype(np.uint64) < 256**signed.itemsize)).all()
    return array.astype(signed) if fits else array


class ArrayFolder:
    """Saves arrays under their tensors' names, each in a file of its own inside one folder."""

    def __init__(self, folder: Path, spared: Iterable[Path] = ()) -> None:
        """No array takes the place of one of the `spared` files."""
        folder.mkdir(parents=True, exist_ok=True)
        self.place = folder
        self._spared = {os.path.realpath(path).lower() for path in spared}
        self._taken: dict[str, int] = {}
        self.paths: dict[tuple[str, ...], Path] = {}

    def save(self, names: tuple[str, ...], array: NDArray[Any]) -> Path:
        while names not in self.paths:
            path = self.place / f"{self._stem('.'.join(names))}.npy"
            if os.path.realpath(path).lower() not in self._spared:
                self.paths[names] = path
        if array.dtype.name == "float8_e5m2":  # numpy cannot read back the name it would write
            array = array.view(np.uint8)
        content = io.BytesIO()
        np.save(content, array, allow_pickle=False)
        write_atomically(self.paths[names], [content.getvalue()])
        return self.paths[names]

    def _stem(self, name: str) -> str:
        stem = re.sub(r"^[.-]|[^A-Za-z0-9_.-]|^$", "_", name[:_LONGEST_NAME])
        # Some file systems ignore case. No stem has a tilde, so numbered ones cannot collide.
        count = self._taken[stem.lower()] = self._taken.get(stem.lower(), 0) + 1
        return stem if count == 1 else f"{stem}~{count}"
