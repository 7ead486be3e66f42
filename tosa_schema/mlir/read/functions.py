"""The functions of a file, and what reading one gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.mlir.syntax import Document, Function, Operation, Position, Split
from tosa_schema.models import Graph
from tosa_schema.report import Location


class Entry(NamedTuple):
    """A function that can be read as a graph."""

    split: Split
    function: Function

    @property
    def name(self) -> str:
        """The function's name, without its `@`. Splits may repeat names."""
        return self.function.name


@dataclass(frozen=True)
class Reading:
    """A function as a graph, and the way back to its text."""

    entry: Entry
    graph: Graph
    releases: frozenset[int]
    """The releases whose spelling every operator has. Empty for a text from between two."""
    foreign: tuple[str, ...]
    """The names of the operators of other dialects, sorted."""
    operations: Mapping[str, Sequence[Operation]]
    """For each block by name, the operation from which each of its operators came."""
    values: Mapping[str, tuple[int, str]]
    """For each tensor by name, the offset at which it is defined and its `%name`, or ""."""

    def position(self, location: Location) -> Position:
        """Where in the text a diagnostic of the graph belongs."""
        raise NotImplementedError


def entries(document: Document) -> list[Entry]:
    """The functions with a body. If any has TOSA operators, also through calls, only those."""
    raise NotImplementedError


def default_entry(found: Sequence[Entry]) -> Entry | None:
    """The only function, the only `main`, or the only public one."""
    raise NotImplementedError


def read_function(
    entry: Entry, *, version: str | None = None, limits: Limits = DEFAULT_LIMITS
) -> Reading:
    """Read a function as a graph of the nearest version that holds it, or of `version`.

    Raises `TextError` at the place of anything that no graph can stand for.
    """
    raise NotImplementedError
