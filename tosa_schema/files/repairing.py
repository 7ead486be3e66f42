"""The `legalize` commands that a file's verdicts lead to."""

import dataclasses
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tosa_schema.errors import TosaError
from tosa_schema.files.input import STANDARD_INPUT, Input
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.loading import Source
from tosa_schema.report import Report
from tosa_schema.validator.choices import Choice


class Repair(NamedTuple):
    """A command, and how far it gets."""

    command: str
    allow: tuple[str, ...]
    mended: int
    unmended: int
    """Errors only, since a warning is no obstacle."""
    is_complete: bool
    """False if an obstacle would be left, so that the command writes nothing."""


def repair(
    file: Input, target_flags: Sequence[str], reports: Sequence[Report | None], suffix: str
) -> Repair | None:
    """One command for these graphs, if it mends any fault. An unreadable graph has no report."""
    read = [report for report in reports if report is not None]
    fixes = [fault.fix for report in read for fault in report.diagnostics if fault.fix]
    whole = [report.fix for report in read if report.fix]
    if not fixes:
        return None
    words = [
        "tosa-schema",
        "legalize",
        _as_argument(file.path),
        *_reading_flags(file),
        *target_flags,
    ]
    if allow := sorted({name for fix in (*fixes, *whole) for name in fix.allow}):
        words += ["--allow", ",".join(allow)]
    words += ["-o", _as_argument(_output(file, suffix))]
    unmended = sum(not error.fix for report in read for error in report.errors)
    return Repair(
        shlex.join(words), tuple(allow), len(fixes), unmended, all(map(_will_fit, reports))
    )


def text_can_be_edited(
    source: Source, choice: Choice, allow: Sequence[str], limits: Limits
) -> bool:
    """Graphs that `legalize` mends may still have no spelling in their MLIR text."""
    from tosa_schema.files.legalizing import try_text  # slow, and most files are no MLIR

    try:
        try_text(source, choice, allow, limits)
    except (TosaError, MemoryError):
        return False
    return True


def _will_fit(report: Report | None) -> bool:
    if report is None:
        return False
    return bool(report.fix) or (report.ok and all(one.severity != "error" for one in report.waived))


def _reading_flags(file: Input) -> Iterator[str]:
    if file.version:
        yield from ("--from", file.version)
    if file.partition is not None:
        yield from ("--partition", str(file.partition))
    for name, bound in dataclasses.asdict(file.limits).items():
        if bound != getattr(DEFAULT_LIMITS, name):
            yield from ("--limit", f"{name}={bound}")


def _output(file: Input, suffix: str) -> Path:
    if file.path == STANDARD_INPUT:
        return Path(f"legal{suffix}")
    part = f"-{file.partition}" if isinstance(file.partition, int) else ""
    return file.path.with_name(f"{file.path.stem}{part}-legal{suffix}")


def _as_argument(path: Path) -> str:
    """A name that starts with a dash would be taken for a flag."""
    return f"./{path}" if str(path).startswith("-") and path != STANDARD_INPUT else str(path)
