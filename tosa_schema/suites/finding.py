"""Finding the tests under some paths."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

from tosa_schema.errors import UsageError
from tosa_schema.suites.confinement import suite_folder, suite_of
from tosa_schema.text import printable

DESCRIPTOR = "desc.json"
PathName: TypeAlias = str | os.PathLike[str]


class FoundTest(NamedTuple):
    descriptor: Path
    name: str
    """Its folder, or a descriptor that has a name of its own."""
    relative: Path
    """Its place in a tree of the same shape: below the folder that holds all the given paths."""
    suite: Path | None
    """The folder that its files must lie in, if any."""


def as_paths(given: PathName | Iterable[PathName]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else [Path(p) for p in given]


def find_tests(paths: list[Path], avoided: Path | None, allow_outside: bool) -> list[FoundTest]:
    """Each test once, in order. The search stays out of the `avoided` folder."""
    for path in paths:
        path.stat()  # a mistyped path must not shrink a run in silence
    seen = {os.path.realpath(avoided)} if avoided else set()
    roots = [os.path.normpath(suite_folder(path).absolute()) for path in paths]
    common = os.path.commonpath(roots) if roots else ""
    found: dict[str, FoundTest] = {}
    for path, root in zip(paths, roots, strict=True):
        top = Path(root).relative_to(common)
        suite = None if allow_outside else suite_of(path)
        if path.is_dir():
            tests = [
                FoundTest(path / below / DESCRIPTOR, str(path / below), top / below, suite)
                for below in _test_folders(path, seen)
            ]
        elif path.name == DESCRIPTOR:
            tests = [FoundTest(path, str(path.parent), top, suite)]
        else:
            tests = [FoundTest(path, str(path), top / path.stem, suite)]
        for test in tests:
            found.setdefault(str(test.relative), test)
    if not found:
        raise UsageError(f"found no {DESCRIPTOR} in {printable(', '.join(map(str, paths)))}")
    return list(found.values())


def _test_folders(top: Path, seen: set[str]) -> Iterator[str]:
    closed: list[OSError] = []
    for folder, subfolders, names in os.walk(top, onerror=closed.append, followlinks=True):
        # Links may lead in a circle.
        is_new = (place := os.path.realpath(folder)) not in seen or folder == str(top)
        seen.add(place)
        subfolders[:] = sorted(name for name in subfolders if is_new and not name.startswith("."))
        if is_new and DESCRIPTOR in names:
            yield os.path.relpath(folder, top)
    # A folder that cannot be listed counts as a test, which fails.
    yield from (os.path.relpath(error.filename, top) for error in closed)
