"""Comparing the graphs of two files."""

from collections import Counter
from dataclasses import replace

from tosa_schema.compare.differences import diff
from tosa_schema.compare.interface import Difference
from tosa_schema.files.input import Input, Warn, warn_about
from tosa_schema.loading import Partition, Source
from tosa_schema.text import printable


def diff_files(first: Input, second: Input, warn: Warn) -> list[Difference]:
    """The partition of `first` is also that of `second`, unless that names its own.

    Two texts of MLIR are compared in all their functions, unless one is chosen.
    """
    this, that = first.open(), second.open()

    def between(one: int | str | None, other: int | str | None) -> list[Difference]:
        a = warn_about(this.read(first.version, one), this, warn)
        b = warn_about(that.read(second.version, other), that, warn)
        found = diff(a.graph, b.graph, limits=first.limits)
        a.check_unchanged()
        b.check_unchanged()
        return [
            replace(d, first=d.first and a.locate(d.first), second=d.second and b.locate(d.second))
            for d in found
        ]

    one, other = first.partition, second.partition
    several = max(len(this.partitions), len(that.partitions)) > 1
    if not (this.mlir and that.mlir and several and one is None and other is None):
        # A program may be compared with a plain file, to which `--partition` does not apply.
        if other is None and that.partitions:
            other = one
        return between(None if that.partitions and not this.partitions else one, other)
    ours, theirs = _by_name(this), _by_name(that)
    differences = []
    for key in ours | theirs:
        if key in ours and key in theirs:
            differences += between(ours[key].number, theirs[key].number)
        else:
            change = "removed" if key in ours else "added"
            differences.append(Difference(None, None, f"@{printable(key[0])} is {change}"))
    return differences


def _by_name(source: Source) -> dict[tuple[str, int], Partition]:
    """The splits of a text may repeat a name, so each has its count."""
    seen: Counter[str] = Counter()
    functions = {}
    for function in source.partitions:
        seen[function.method] += 1
        functions[function.method, seen[function.method]] = function
    return functions
