"""Comparing the graphs of two files."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from tosa_schema.codec.walking import interface_names
from tosa_schema.compare.differences import diff
from tosa_schema.compare.interface import Difference
from tosa_schema.editing.editor import Editor
from tosa_schema.errors import UsageError
from tosa_schema.files.input import Input, Warn, warn_about
from tosa_schema.ir import normalize
from tosa_schema.ir.write import write
from tosa_schema.loading import Partition, Reading, Source
from tosa_schema.stand_ins import stand_in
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


class FilePair:
    """The partition of `first` is also that of `second`, unless that names its own.

    Two texts of MLIR, or two programs, are compared in all their graphs, unless one is chosen.
    """

    def __init__(self, first: Input, second: Input, warn: Warn) -> None:
        self.first, self.second, self.warn = first, second, warn
        self.this, self.that = first.open(), second.open()
        self.is_whole = first.partition is None and second.partition is None

    def graphs(self) -> Iterator[GraphPair]:
        this, that = self.this, self.that
        counts = len(this.partitions), len(that.partitions)
        if self.is_whole and bool(this.mlir) == bool(that.mlir) and min(counts) and max(counts) > 1:
            yield from self._all_graphs()
            return
        one, other = self.first.partition, self.second.partition
        # A program may be compared with a plain file, to which `--partition` does not apply.
        if other is None and that.partitions:
            other = one
        one = None if that.partitions and not this.partitions else one
        a = self._read(self.first, this, one)
        yield GraphPair(None, a, _named_like(a, self._read(self.second, that, other)))

    def changed_other_functions(self) -> list[str]:
        """The functions of MLIR without a TOSA operator whose text is not the same in both."""
        if not (self.is_whole and self.this.mlir and self.that.mlir):
            return []
        ours, theirs = (set(text.other_functions()) for text in (self.this.mlir, self.that.mlir))
        return sorted({f"@{printable(name)}" for name, _ in ours ^ theirs})

    def are_other_programs(self) -> bool:
        """Whether two whole programs may differ outside their TOSA, which alone can be read."""
        ours, theirs = self.this.program, self.that.program
        return self.is_whole and ours is not None and theirs is not None and ours != theirs

    def _all_graphs(self) -> Iterator[GraphPair]:
        ours, theirs = _by_name(self.this), _by_name(self.that)
        for key, either in (ours | theirs).items():
            name = f"@{printable(key[0])}" if self.this.mlir else f"partition {either.number}"
            a = self._read(self.first, self.this, ours[key].number) if key in ours else None
            b = self._read(self.second, self.that, theirs[key].number) if key in theirs else None
            yield GraphPair(name, a, _named_like(a, b) if a and b else b)

    def _read(self, file: Input, opened: Source, part: int | str | None) -> Reading:
        return warn_about(opened.read(file.version, part), opened, self.warn)


def _named_like(model: Reading, reading: Reading) -> Reading:
    """MLIR passes its arguments and results by position, so a new name for one is no change."""
    if not (model.mlir or reading.mlir):
        return reading
    if list(interface_names(model.graph)) == list(interface_names(reading.graph)):
        return reading
    first, editor = normalize(model.graph), Editor(reading.graph)
    second = editor.graph
    ours, theirs = ({v.name for v in (*graph.inputs, *graph.outputs)} for graph in (first, second))
    for these, those in (first.inputs, second.inputs), (first.outputs, second.outputs):
        for a, b in zip(these, those, strict=True) if len(these) == len(those) else ():
            if a.name in theirs or b.name in ours or stand_in(a.name) or stand_in(b.name):
                continue
            with suppress(UsageError):  # a branch has the name, which then counts as changed
                if b.block and (inner := b.block.values.get(a.name)):
                    editor.rename(inner, second.fresh(a.name))
                editor.rename(b, a.name)
    return reading._replace(graph=write(second))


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
    files, differences = FilePair(first, second, warn), []
    for pair in files.graphs():
        name, a, b = pair
        if a is None or b is None:
            differences.append(Difference(None, None, pair.lone()))
            continue
        for found in diff(a.graph, b.graph, limits=first.limits):
            message = f"{found.message}, in {name}" if name and not a.mlir else found.message
            differences.append(replace(located(found, a, b), message=message))
        a.check_unchanged()
        b.check_unchanged()
    for name in files.changed_other_functions():
        differences.append(
            Difference(None, None, f"{name}, which has no TOSA operator, is changed")
        )
    return differences
