"""Finding the tests under some paths."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

from tosa_schema.errors import UsageError
from tosa_schema.suites.confinement import suite_folder, suite_of
from tosa_schema.text import printable

DESCRIPTOR = "desc.json"
_TAGGED = re.compile(r"desc_.+\.json")  # ExecuTorch dumps one for each partition
PathName: TypeAlias = str | os.PathLike[str]


class FoundTest(NamedTuple):
    descriptor: Path
    name: str
    """Its folder, or a descriptor that has a name of its own."""
    relative: Path
    """Its place in a tree of the same shape: below the folder that holds all the given paths."""
    suite: Path | None
    """The folder that its files must lie in, if any."""
    results: Path | None = None
    """The folder in which a back end has saved its outputs."""


def as_paths(given: PathName | Iterable[PathName]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else [Path(p) for p in given]


def find_tests(paths: list[Path], avoided: Path | None, allow_outside: bool) -> list[FoundTest]:
    """Each test once, in order. The search stays out of the `avoided` folder."""
    for path in paths:
        path.stat()  # a mistyped path must not shrink a run in silence
    seen = {os.path.realpath(avoided)} if avoided else set()
    roots = [os.path.normpath(suite_folder(path).absolute()) for path in paths]
    common = os.path.commonpath(roots) if roots else ""
    found: dict[tuple[str, str], FoundTest] = {}
    for path, root in zip(paths, roots, strict=True):
        top = Path(root).relative_to(common)
        suite = None if allow_outside else suite_of(path)
        files = _descriptors(path, seen) if path.is_dir() else [(os.curdir, path.name)]
        for below, name in files:
            file = suite_folder(path) / below / name
            if name == DESCRIPTOR:
                test = FoundTest(file, str(file.parent), top / below, suite)
            else:
                test = FoundTest(file, str(file), top / below / file.stem, suite)
            found.setdefault((str(test.relative), name), test)
    if not found:
        raise UsageError(f"found no {DESCRIPTOR} in {printable(', '.join(map(str, paths)))}")
    return list(found.values())


def _descriptors(top: Path, seen: set[str]) -> Iterator[tuple[str, str]]:
    """The folder of each, relative to `top`, and its name."""
    closed: list[OSError] = []
    for folder, subfolders, names in os.walk(top, onerror=closed.append, followlinks=True):
        # Links may lead in a circle.
        is_new = (place := os.path.realpath(folder)) not in seen or folder == str(top)
        seen.add(place)
        subfolders[:] = sorted(name for name in subfolders if is_new and not name.startswith("."))
        for name in sorted(names) if is_new else ():
            if name == DESCRIPTOR or _TAGGED.fullmatch(name):
                yield os.path.relpath(folder, top), name
    # A folder that cannot be listed counts as a test, which fails.
    yield from ((os.path.relpath(error.filename, top), DESCRIPTOR) for error in closed)


def results_folder(test: FoundTest, tree: Path) -> Path:
    """A test's folder in a tree of results, whose top may stand for any folder above the test.

    So of the ends of the test's path, the one that leads deepest into the tree is taken.
    """
    own = Path(os.path.normpath(test.descriptor.parent.absolute()))
    named = test.relative if test.descriptor.name == DESCRIPTOR else test.relative.parent
    ends = [own.parts[start:] for start in range(1, len(own.parts) - len(named.parts) + 1)]
    if named.parts and os.path.isdir(tree / named):  # noqa: PTH112
        # The suite may itself lie in the tree, and its files are not the back end's.
        real = os.path.realpath(own)
        ends = [end for end in ends if os.path.realpath(tree.joinpath(*end)) != real]
    depths = {end: _depth(tree, end) for end in ends}
    best = max(depths, key=depths.__getitem__, default=())
    return tree.joinpath(*best) if depths.get(best) else tree / named


def _depth(tree: Path, parts: tuple[str, ...]) -> int:
    return sum(map(os.path.isdir, (tree.joinpath(*parts[: n + 1]) for n in range(len(parts)))))
