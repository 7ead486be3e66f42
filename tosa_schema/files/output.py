"""A file to write a result to."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self

from tosa_schema import migrating
from tosa_schema.codec.placing import OutputExistsError, would_overwrite, write_atomically
from tosa_schema.codec.reading import Format, Reading
from tosa_schema.codec.writing import encode, format_for
from tosa_schema.errors import UsageError
from tosa_schema.limits import Limits
from tosa_schema.models import Graph
from tosa_schema.text import shown_path


class Output(NamedTuple):
    path: Path | None
    """None is standard output."""
    overwrite: bool
    format: Format | None = None
    suffix_format: Format | None = None
    """What the extension asks for, if the user chose the name and no format."""
    llvm: int | None = None
    """The release that the user asked for."""

    @classmethod
    def for_graph(cls, name: str, overwrite: bool, format: Format | None, llvm: int | None) -> Self:
        """To name a release is to ask for MLIR."""
        path = None if name == "-" else Path(name)
        by_suffix = None if format else format_for(Path(name))
        if llvm and (format or by_suffix or "mlir") != "mlir":
            raise UsageError("--llvm is for MLIR; name the output .mlir, or give --format mlir")
        return cls(path, overwrite, "mlir" if llvm else format, by_suffix, llvm)

    def __str__(self) -> str:
        return shown_path(self.path or "standard output")

    def format_of(self, reading: Reading) -> Format:
        """The format in which a graph that comes from this reading is written."""
        is_alike = (self.suffix_format, reading.format) == ("flatc", "json")  # both end in .json
        return self.format or (None if is_alike else self.suffix_format) or reading.format

    def check(self, reading: Reading | None = None) -> None:
        """Refuse before the work is done."""
        if self.path and not self.overwrite and would_overwrite(self.path):
            raise OutputExistsError(self.path)
        is_binary = reading and self.format_of(reading) == "binary"
        if self.path is None and is_binary and sys.stdout.isatty():
            raise UsageError(
                "a binary would garble the terminal; redirect it, or pass --format flatc"
            )

    def write_graph(self, graph: Graph, reading: Reading, limits: Limits) -> tuple[str, ...]:
        """Write a graph that was made from this reading, in its style. Returns any warnings."""
        format = self.format_of(reading)
        text = migrating.to_mlir(graph, self.llvm, limits=limits) if format == "mlir" else None
        reading.check_unchanged()
        self.write([text.data] if text else encode(graph, format, reading.style))
        return text.warnings if text else ()

    def write(self, pieces: Iterable[bytes]) -> None:
        if self.path is None:
            sys.stdout.buffer.writelines(pieces)
            sys.stdout.buffer.flush()
        else:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.path, pieces, exclusive=not self.overwrite)
