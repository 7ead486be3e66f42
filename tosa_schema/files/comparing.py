"""Comparing the graphs of two files."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from tosa_schema.compare.differences import diff
from tosa_schema.compare.interface import Difference
from tosa_schema.files.input import Input, Warn, warn_about
from tosa_schema.loading import Partition, Reading, Source
from tosa_schema.text import printable


class GraphPair(NamedTuple):
    """Two graphs that belong together. One is None if its file has no such function."""

    name: str | None
    """Which function or partition they are, if the files are compared in several."""
    first: Reading | None
    second: Reading | None

    def lone(self) -> str:
        """What there is to say if one of them is missing."""
        return f"{self.name} is {'removed' if self.first else 'added'}"


def graph_pairs(first: Input, second: Input, warn: Warn) -> Iterator[GraphPair]:
    """The partition of `first` is also that of `second`, unless that names its own.

    Two texts of MLIR, or two programs, are compared in all their graphs, unless one is chosen.
    """
    this, that = first.open(), second.open()

    def read(file: Input, opened: Source, part: int | str | None) -> Reading:
        return warn_about(opened.read(file.version, part), opened, warn)

    one, other = first.partition, second.partition
    counts = len(this.partitions), len(that.partitions)
    alike = bool(this.mlir) == bool(that.mlir) and (this.mlir or min(counts))
    if not (alike and max(counts) > 1 and one is None and other is None):
        # A program may be compared with a plain file, to which `--partition` does not apply.
        if other is None and that.partitions:
            other = one
        one = None if that.partitions and not this.partitions else one
        yield GraphPair(None, read(first, this, one), read(second, that, other))
        return
    ours, theirs = _by_name(this), _by_name(that)
    for key, either in (ours | theirs).items():
        name = f"@{printable(key[0])}" if this.mlir else f"partition {either.number}"
        a = read(first, this, ours[key].number) if key in ours else None
        b = read(second, that, theirs[key].number) if key in theirs else None
        yield GraphPair(name, a, b)


def _by_name(source: Source) -> dict[tuple[str, int], Partition]:
    """The splits of a text and the partitions of a method repeat a name, so each has its count."""
    seen: Counter[str] = Counter()
    functions = {}
    for function in source.partitions:
        seen[function.method] += 1
        functions[function.method, seen[function.method]] = function
    return functions


def located(found: Difference, a: Reading, b: Reading) -> Difference:
    """A difference with the lines and columns of MLIR text."""
    first, second = found.first and a.locate(found.first), found.second and b.locate(found.second)
    return replace(found, first=first, second=second)


def diff_files(first: Input, second: Input, warn: Warn) -> list[Difference]:
    differences = []
    for pair in graph_pairs(first, second, warn):
        name, a, b = pair
        if a is None or b is None:
            differences.append(Difference(None, None, pair.lone()))
            continue
        for found in diff(a.graph, b.graph, limits=first.limits):
            message = f"{found.message}, in {name}" if name and not a.mlir else found.message
            differences.append(replace(located(found, a, b), message=message))
        a.check_unchanged()
        b.check_unchanged()
    return differences
