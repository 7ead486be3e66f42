"""A file to read graphs from."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeAlias

from tosa_schema.limits import Limits
from tosa_schema.loading import Reading, Source, open_input

STANDARD_INPUT = Path("-")
Warn: TypeAlias = Callable[[str], object]


class Input(NamedTuple):
    """A file, and how to read it.

    A large binary is mapped, so call `check_unchanged` on a reading before giving a result.
    """

    path: Path
    version: str | None
    """Overrides the stamp."""
    partition: int | str | None
    limits: Limits

    def open(self) -> Source:
        return open_input(self.path, self.limits, mapped=True, stdin=True)

    def parts(self, opened: Source) -> list[int | str | None]:
        """The number or name of each graph that is meant: all, unless one was chosen."""
        if self.partition is None and opened.partitions:
            return [partition.number for partition in opened.partitions]
        return [self.partition]

    def read(self, warn: Warn) -> Reading:
        """The one graph that is meant."""
        opened = self.open()
        return warn_about(opened.read(self.version, self.partition), opened, warn)

    def read_each(self, warn: Warn) -> list[Reading]:
        opened = self.open()
        return [warn_about(opened.read(self.version, n), opened, warn) for n in self.parts(opened)]


def warn_about(reading: Reading, opened: Source, warn: Warn) -> Reading:
    for warning in reading.warnings:
        warn(f"{opened.name_of(reading.partition)}: {warning}")
    return reading
