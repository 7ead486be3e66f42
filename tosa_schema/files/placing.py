"""Where each migrated file goes."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tosa_schema.codec.reading import Format
from tosa_schema.codec.suffixes import check_output_folder
from tosa_schema.codec.writing import SUFFIXES
from tosa_schema.errors import UsageError
from tosa_schema.files.finding import Found, Kind, are_several, find_graphs
from tosa_schema.files.input import STANDARD_INPUT
from tosa_schema.files.output import Output
from tosa_schema.migrations import DEFAULT_TARGET
from tosa_schema.spec.releases import DEFAULT_RELEASE
from tosa_schema.spec.stamps import parse_version
from tosa_schema.text import shown_path


class Job(NamedTuple):
    path: Path
    output: Output
    named: bool
    """Whether the user named this very file."""
    in_place: bool
    only_version_changes: bool
    """Whether a file that has the target's version already would gain nothing."""
    conflict: str | None
    """Why the output is not this file's to write."""


class Placing(NamedTuple):
    output: str | None
    """A file, a folder, or "-". None is beside each input, or in its place."""
    in_place: bool
    force: bool
    format: Format | None
    to: str | None
    llvm: int | None
    partition: int | str | None

    def plan(self, paths: tuple[Path, ...]) -> tuple[list[Job], int]:
        """A job for each graph under the paths, and the number of other files."""
        many = are_several(paths)
        self._check(paths, many)
        found, others = find_graphs(paths, self._kinds(), self.output)
        outputs = [self._output(item, many) for item in found]
        # A labelled file that a folder holds is the output of an earlier run.
        inputs = [item.path for item in found if item.named or self.output is not None]
        only_version_changes = self.output is None and self.format is None
        conflicts = _conflicts(found, outputs, inputs)
        jobs = [
            Job(item.path, output, item.named, self.in_place, only_version_changes, conflict)
            for item, output, conflict in zip(found, outputs, conflicts, strict=True)
        ]
        return jobs, others

    def _kinds(self) -> list[Kind]:
        """A version is a target for TOSA's own files, and a release of LLVM for MLIR."""
        converts = self.format is not None
        kinds: list[Kind] = ["graphs"] if converts or self.to or not self.llvm else []
        return [*kinds, "mlir"] if converts or self.llvm or not self.to else kinds

    def _check(self, paths: tuple[Path, ...], many: bool) -> None:
        output = self.output
        if self.in_place and output is not None:
            raise UsageError("--in-place and -o exclude each other")
        if self.llvm and self.format not in (None, "mlir"):
            raise UsageError(f"--llvm is for MLIR, and does not go with --format {self.format}")
        if STANDARD_INPUT in paths and (many or self.in_place):
            raise UsageError("standard input cannot go with other files, or with --in-place")
        if STANDARD_INPUT in paths and self._names_folder():
            raise UsageError("for standard input, -o must be a file")
        if many and output is not None:
            if output == "-" or Path(output).is_file():
                raise UsageError("for several files, -o must be a folder")
            if not self._names_folder():
                check_output_folder(Path(output))

    def _names_folder(self) -> bool:
        name = self.output
        if name is None or name == "-":
            return False
        return name.endswith(("/", os.sep)) or Path(name).is_dir()

    def _output(self, item: Found, many: bool) -> Output:
        if self.in_place:
            return Output(item.path, True, self.format)
        if self.output is not None and not (many or self._names_folder()):
            return Output.for_graph(self.output, self.force, self.format, self.llvm)
        format = "mlir" if self.llvm and item.named else self.format
        path = None if item.path == STANDARD_INPUT else self._derived_path(item, format)
        return Output(path, self.force, format)

    def _derived_path(self, item: Found, format: Format | None) -> Path:
        """In a folder a file keeps its name, for the `desc.json` that names it."""
        name, suffix = item.path.name, item.path.suffix
        suffix = suffix if suffix[1:2].isalpha() else ""  # "model-0.80" has none
        stem = name.removesuffix(suffix)
        if self.partition is not None:
            stem += "-" + re.sub(r"[^\w.-]", "_", f"partition{self.partition}")
        if format or suffix in (".pte", ".bpte"):  # a partition becomes a file of its own
            suffix = SUFFIXES[format or "binary"]
        if self.output is not None:
            target = Path(self.output, item.relative.parent, stem + suffix)
            if os.path.realpath(target) != os.path.realpath(item.path):
                return target
        version, stamp = parse_version(self.to or DEFAULT_TARGET)
        label = f"llvm{self.llvm or DEFAULT_RELEASE}" if suffix.lower() == ".mlir" else None
        return item.path.parent / f"{stem}-{label or stamp or version}{suffix}"


def _conflicts(
    found: list[Found], outputs: list[Output], inputs: list[Path]
) -> Iterator[str | None]:
    """Even with `force`, no output may replace another output or another input."""
    readers = {os.path.realpath(path): path for path in inputs}
    writers: dict[str, Path] = {}
    for item, output in zip(found, outputs, strict=True):
        place = os.path.realpath(output.path or "")
        if (first := writers.setdefault(place, item.path)) != item.path:
            yield f"{output} is also the output for {shown_path(first)}"
        elif readers.get(place, item.path) != item.path:
            yield f"{output} is one of the inputs"
        else:
            yield None
