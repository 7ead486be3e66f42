"""Faults as workflow commands, which GitHub Actions shows beside the source line."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from tosa_schema.cli.grouping import gathered, grouped
from tosa_schema.report import Diagnostic

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotation(severity: str, message: str, **properties: object) -> str:
    """One line, in which no text of a file can end this command or start another."""
    listed = ",".join(
        f"{name}={str(value).translate(_IN_PROPERTY)}"
        for name, value in properties.items()
        if value is not None
    )
    return f"::{severity}{listed and ' '}{listed}::{message.translate(_IN_MESSAGE)}"


def fault_annotations(
    faults: Iterable[Diagnostic], path: Path, name: str, *, show_all: bool
) -> Iterator[str]:
    """Faults are grouped line by line, so that each faulty line gets its own."""
    for here in gathered(faults, lambda fault: _place(fault, path)[:2]):
        for group in grouped(here, show_all=show_all):
            fault = group.first
            file, line, column = _place(fault, path)
            message = f"{name}: " + "\n".join(group.lines())  # the log shows no properties
            yield annotation(
                fault.severity, message, file=file, line=line, col=column, title=fault.code
            )


def in_workspace(path: Path) -> str:
    """GitHub finds a file by its path from the root of the repository."""
    here = Path.cwd()
    return (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()


def _place(fault: Diagnostic, path: Path) -> tuple[str, int | None, int | None]:
    """The line of MLIR text, or else that of the model, or else the whole file."""
    at = fault.location
    if at.line is None and at.source_file is not None:
        return in_workspace(Path(at.source_file)), at.source_line, None
    return in_workspace(path), at.line, at.column
