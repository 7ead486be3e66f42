"""The loop of `fuzz`, alike for serializers and back ends, and for new cases and saved ones."""

import importlib.util
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Protocol, TypeAlias

from tosa_schema.codec.suffixes import check_output_folder
from tosa_schema.errors import UsageError
from tosa_schema.models import Graph
from tosa_schema.spec.tensors import Array

Watcher: TypeAlias = Callable[[str, int], AbstractContextManager[Callable[[bool], None]]]
"""Takes a stage's title and size. What it gives is told of each trial, and whether it shrinks."""


class SavedCase(NamedTuple):
    graph: Graph
    inputs: dict[str, Array]


class Discovery(NamedTuple):
    version: str
    message: str
    save: Callable[[Path], Path]
    """Puts the case into a folder, and returns its path there."""


class Fuzzer(Protocol):
    @property
    def cases(self) -> int:
        """How many were tried so far. The trials of shrinking do not count."""

    def replayed(self, saved: SavedCase) -> Iterator[Discovery]:
        """What goes wrong on a saved case."""

    def searched(self, version: str, examples: int) -> Iterator[Discovery]:
        """A shrunk case for each way of failing."""


def findings(
    fuzzer: Fuzzer,
    replay: SavedCase | None,
    versions: Sequence[str],
    examples: int,
    keep_going: bool,
    folder: Path,
) -> Iterator[tuple[Discovery, Path | None]]:
    """Each finding, and where it was saved if it is new."""
    if replay is not None:
        yield from ((found, None) for found in fuzzer.replayed(replay))
        return
    if importlib.util.find_spec("hypothesis") is None:
        raise UsageError(
            "fuzz needs Hypothesis; in a checkout of tosa-schema, run: pip install '.[fuzz]'"
        )
    check_output_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    every = (f for version in dict.fromkeys(versions) for f in fuzzer.searched(version, examples))
    for found in islice(every, None if keep_going else 1):
        yield found, found.save(folder)
