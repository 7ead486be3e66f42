"""A file to read graphs from."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

from tosa_schema.errors import ReadError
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

    def read_each(
        self, warn: Warn, errors: list[str], *, even_in_doubt: bool = False
    ) -> Iterator[tuple[str, Reading]]:
        """Each graph that is meant, with its name. One that cannot be read adds to `errors`."""
        opened = self.open()
        read = opened.read_even_in_doubt if even_in_doubt else opened.read
        for part in self.parts(opened):
            try:
                reading = warn_about(read(self.version, part), opened, warn)
            except ReadError as error:
                errors.append(str(error))
            else:
                yield opened.name_of(reading.partition), reading


def warn_about(reading: Reading, opened: Source, warn: Warn) -> Reading:
    for warning in reading.warnings:
        warn(f"{opened.name_of(reading.partition)}: {warning}")
    return reading
