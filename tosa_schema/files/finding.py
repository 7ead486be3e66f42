"""Finding the graphs under some paths."""

import json
import os
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from tosa_schema.codec.binary_reader import is_binary
from tosa_schema.errors import UsageError

_TEXT_SUFFIXES = ("", ".json", ".json5", ".jsonc", ".txt")
_GRAPH_KEY = r"""\b(?:_m(?:aj|in)or|operators|tensors)["']?\s*:\s*[\[\d]"""
_ROOT_KEY = r"""\b(?:version["']?\s*:\s*\{|(?:blocks|regions)["']?\s*:\s*\[)"""
_TOSA_DIALECT = r"\btosa[.\0]"  # in text, or in bytecode
_HEAD_BYTES = 1 << 20

Kind: TypeAlias = Literal["graphs", "mlir", "programs"]
"""What to take from a folder: TOSA's binaries and JSON, MLIR, or ExecuTorch programs."""


class Found(NamedTuple):
    path: Path
    relative: Path
    """The path below the folder that was given, or the bare name of a file that was."""
    named: bool
    """Whether the user named this very file."""


def are_several(paths: Sequence[Path]) -> bool:
    return len(paths) > 1 or paths[0].is_dir()


def find_graphs(
    paths: Iterable[Path], kinds: Collection[Kind], output: str | None = None
) -> tuple[list[Found], int]:
    """The files to work on, and the number of other files that were passed over.

    The search stays out of the `output` folder, where an earlier run may have left its results.
    A hidden or linked folder counts as one other file.
    """
    avoided = output and Path(os.path.realpath(output))
    found: dict[Path, Found] = {}
    others = 0
    for given in paths:
        if not given.is_dir():
            found.setdefault(given, Found(given, Path(given.name), named=True))
            continue
        inside = given.resolve()  # the walk follows no further links
        for folder, subfolders, names in os.walk(given, onerror=_reraise):
            here, below = Path(folder), Path(folder).relative_to(given)
            visible = sorted(name for name in subfolders if _is_entered(here / name))
            others += len(subfolders) - len(visible)
            subfolders[:] = [name for name in visible if inside / below / name != avoided]
            for name in sorted(names):
                if _may_be_graph(path := here / name, kinds):
                    found.setdefault(path, Found(path, below / name, named=False))
                else:
                    others += 1
    if not found:
        places = ", ".join(map(str, paths))
        hint = "" if "programs" in kinds else "; a .pte file is read only if it is named"
        hint += "" if "mlir" in kinds else ", and with --to a .mlir file only if --llvm is given"
        what = "TOSA file" + ("" if "graphs" in kinds else " in MLIR")
        raise UsageError(f"found no {what} in {places}{hint * ('graphs' in kinds)}")
    return _told_apart(list(found.values())), others


def sift(paths: Sequence[Path], kinds: Collection[Kind]) -> tuple[list[Found], int]:
    """As `find_graphs`, but a named file is taken only if that of a folder would be."""
    kept = [path for path in paths if path.is_dir() or _may_be_graph(path, kinds)]
    found, others = find_graphs(kept, kinds) if kept else ([], 0)
    return [one._replace(named=False) for one in found], others + len(paths) - len(kept)


def _told_apart(found: list[Found]) -> list[Found]:
    """As in `suite/*/test.json`, names may repeat. Then the folders that differ belong to them."""
    if len({item.relative for item in found}) == len(found):
        return found
    common = os.path.commonpath([item.path.parent.resolve() for item in found])
    return [
        item._replace(relative=item.path.parent.resolve().relative_to(common) / item.path.name)
        for item in found
    ]


def _reraise(error: OSError) -> None:
    raise error


def _is_entered(folder: Path) -> bool:
    return not folder.name.startswith(".") and not folder.is_symlink()


def _may_be_graph(path: Path, kinds: Collection[Kind]) -> bool:
    """A graph that is damaged or cannot be opened has to pass, so that it is reported."""
    name = path.name
    suffix = name[name.rfind(".") :].lower() if "." in name else ""
    kind = "mlir" if suffix == ".mlir" else "graphs"
    if name.startswith(".") or suffix == ".npy" or kind not in kinds:
        return False
    is_meant = suffix == ".tosa" or ("programs" in kinds and suffix in (".pte", ".bpte"))
    try:
        if not path.is_file() or is_meant:
            return is_meant and not path.is_fifo()
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES if suffix in (*_TEXT_SUFFIXES, ".mlir") else 8)
    except OSError:
        return is_meant or suffix in (".json", ".mlir")
    text = head.decode(json.detect_encoding(head), "replace")
    if kind == "mlir":  # weights may fill the whole head
        return len(head) == _HEAD_BYTES or bool(re.search(_TOSA_DIALECT, text))
    return is_binary(head) or bool(re.search(_ROOT_KEY, text) and re.search(_GRAPH_KEY, text))
