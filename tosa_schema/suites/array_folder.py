"""Saving tensors under names that come from a file."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from tosa_schema.codec.writing import write_atomically
from tosa_schema.spec.tensors import Array
from tosa_schema.suites.tensor_files import file_suffixes, npy_files

_LONGEST_NAME = 150


class FileNames:
    """Names for the files of one folder. None leads out of it, and no two meet."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._tried: dict[str, int] = {}

    def new_stem(self, name: str, *suffixes: str) -> str:
        """One that is free with each of the suffixes."""
        plain = re.sub(r"^[.-]|[^A-Za-z0-9_.-]|^$", "_", name[:_LONGEST_NAME])
        key = (plain + suffixes[0]).lower()  # some file systems ignore case
        while True:
            count = self._tried[key] = self._tried.get(key, 0) + 1
            stem = plain if count == 1 else f"{plain}~{count}"
            names = {(stem + suffix).lower() for suffix in suffixes}
            if self._taken.isdisjoint(names):
                self._taken |= names
                return stem

    def new(self, name: str, suffix: str) -> str:
        return self.new_stem(name, suffix) + suffix


class ArrayFolder:
    """Saves arrays under their tensors' names, each in files of its own inside one folder."""

    def __init__(self, folder: Path, spared: Iterable[Path] = ()) -> None:
        """No array takes the place of one of the `spared` files."""
        folder.mkdir(parents=True, exist_ok=True)
        self.place = folder
        self._spared = {os.path.realpath(path).lower() for path in spared}
        self._names = FileNames()
        self.stems: dict[tuple[str, ...], str] = {}

    def save(self, names: tuple[str, ...], array: Array, type: str) -> Path:
        """In the form of today's tools. Returns the file of the values."""
        suffixes = file_suffixes(type)
        while names not in self.stems:
            stem = self._names.new_stem(".".join(names), *suffixes)
            places = (os.path.realpath(self.place / (stem + end)).lower() for end in suffixes)
            if self._spared.isdisjoint(places):
                self.stems[names] = stem
        for suffix, content in npy_files(array, type).items():
            write_atomically(self.place / (self.stems[names] + suffix), [content])
        return self.place / (self.stems[names] + suffixes[0])
