"""Saving tensors under names that come from a file."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from tosa_schema.codec.own_files import OwnFiles
from tosa_schema.codec.suffixes import check_output_folder
from tosa_schema.spec.tensors import Array
from tosa_schema.suites.tensor_files import file_suffixes, npy_files

_LONGEST_NAME = 150


class FileNames:
    """Names for the files of one folder. None leads out of it, and no two meet."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._tried: dict[str, int] = {}

    def new_stem(self, name: str, *suffixes: str) -> str:
        """A stem that is free with each of the suffixes."""
        plain = re.sub(r"^[.-]|[^A-Za-z0-9_.-]|^$", "_", name[:_LONGEST_NAME])
        key = (plain + suffixes[0]).lower()  # some file systems ignore case
        while True:
            count = self._tried[key] = self._tried.get(key, 0) + 1
            stem = plain if count == 1 else f"{plain}~{count}"
            names = {(stem + suffix).lower() for suffix in suffixes}
            if self._taken.isdisjoint(names):
                self._taken |= names
                return stem


class ArrayFolder:
    """Saves arrays under their tensors' names, each in files of its own inside one folder."""

    def __init__(self, folder: Path, spared: Iterable[Path] = (), force: bool = False) -> None:
        """Only `force` replaces the user's files, and nothing one of the `spared`."""
        check_output_folder(folder)
        self.place = folder
        self.saved: set[tuple[str, ...]] = set()
        self._files = OwnFiles(folder, force)
        self._spared = {os.path.realpath(path).lower() for path in spared}
        self._names = FileNames()
        self._stems: dict[tuple[str, ...], str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._files.record()

    def reserve(self, names: tuple[str, ...], type: str) -> str:
        """The stem of a tensor's files. Refuses if they would replace the user's."""
        suffixes = file_suffixes(type)
        while names not in self._stems:
            stem = self._names.new_stem(".".join(names), *suffixes)
            places = (os.path.realpath(self.place / (stem + end)).lower() for end in suffixes)
            if self._spared.isdisjoint(places):
                self._stems[names] = stem
        for suffix in suffixes:
            self._files.check(self._stems[names] + suffix)
        return self._stems[names]

    def save(self, names: tuple[str, ...], array: Array, type: str) -> Path:
        """Save in the form of today's tools. Returns the file of the values."""
        stem = self.reserve(names, type)
        for suffix, content in npy_files(array, type).items():
            self._files.write(stem + suffix, content)
        self.saved.add(names)
        return self.place / f"{stem}.npy"
