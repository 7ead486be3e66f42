"""Keeping a test to the files of its suite. A descriptor may come from anyone."""

import os
from collections.abc import Iterable
from pathlib import Path

from tosa_schema.errors import ReadError
from tosa_schema.text import shown_path

# Arm's framework tests have a descriptor in each of these, and share the data in the folder above.
_FRAMEWORK_FOLDERS = ("flatbuffer-tf", "flatbuffer-tflite")


def suite_folder(path: Path) -> Path:
    """The folder that a given path stands for."""
    return path if path.is_dir() else path.parent


def suite_of(path: Path) -> Path:
    """The folder that the tests under a given path may read."""
    folder = _real(suite_folder(path))
    is_part = folder.name in _FRAMEWORK_FOLDERS and (folder.parent / "test.json").is_file()
    return folder.parent if is_part else folder


def require_inside(files: Iterable[Path], *folders: Path) -> None:
    """Each file lies in one of the folders, which are resolved, wherever its links lead."""
    for file in files:
        if not any(map(_real(file).is_relative_to, folders)):
            raise ReadError(
                f"{shown_path(file)} leads outside {shown_path(folders[0])}; if you trust "
                "the test, pass --allow-outside, or allow_outside=True in Python"
            )


def _real(path: Path) -> Path:
    # Unless it is strict, realpath passes over a link that it cannot read.
    return Path(os.path.realpath(path, strict=os.path.exists(path)))  # noqa: PTH110
