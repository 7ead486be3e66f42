"""Validating each graph of one file."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tosa_schema.errors import NoTosaError, TosaError, UsageError
from tosa_schema.files.finding import Found
from tosa_schema.files.input import Input
from tosa_schema.ir import normalize
from tosa_schema.limits import Limits
from tosa_schema.loading import Partition, Reading, Source
from tosa_schema.report import Report, describe
from tosa_schema.validator import validate
from tosa_schema.validator.unknown_sizes import allowing_open_shapes


class ValidateSettings(NamedTuple):
    source: str | None
    partition: int | str | None
    level: str | None
    profiles: list[str] | None
    extensions: list[str] | None
    ignore: set[str]
    strict: bool
    limits: Limits


class ValidatedFile(NamedTuple):
    path: Path
    ok: bool = False
    version: str | None = None
    report: Report | None = None
    read_warnings: tuple[str, ...] = ()
    error: str | None = None
    name: str = ""
    partition: Partition | None = None
    passed_over: bool = False
    """Whether a folder's file turned out to hold no TOSA."""

    @property
    def status(self) -> str:
        if self.report is None or not self.ok:
            return "unreadable" if self.error else "invalid"
        # With a waived error a graph is still not valid, and does not run.
        return "passing" if any(one.severity == "error" for one in self.report.waived) else "valid"


def validate_file(settings: ValidateSettings, file: Found) -> list[ValidatedFile]:
    """One verdict, or one for each partition or function."""
    input = Input(file.path, settings.source, settings.partition, settings.limits)
    try:
        source = input.open()
        parts = input.parts(source)
    except (TosaError, OSError, MemoryError) as error:
        passed_over = isinstance(error, NoTosaError) and not file.named
        return [ValidatedFile(file.path, error=describe(error), passed_over=passed_over)]
    return [_validate_graph(settings, file.path, source, part) for part in parts]


def report_on_file(reading: Reading, report: Report) -> Report:
    """A graph's report in the terms of its file: MLIR has lines, other dialects, and `?`."""
    if reading.mlir is None:
        return report
    if report.errors or report.waived:
        report = allowing_open_shapes(report, normalize(reading.graph))
    return replace(reading.located(report), unchecked=(*report.unchecked, *reading.mlir.foreign))


def _validate_graph(
    settings: ValidateSettings, path: Path, source: Source, wanted: int | str | None
) -> ValidatedFile:
    partition = None
    try:
        partition = source.choose(wanted)
        reading = source.read(settings.source, wanted)
        report = validate(
            reading.graph,
            level=settings.level,
            profile=settings.profiles,
            extensions=settings.extensions,
            ignore=settings.ignore,
            limits=settings.limits,
        )
        reading.check_unchanged()
    except UsageError:
        raise  # it would be the same for every file
    except (TosaError, OSError, MemoryError) as error:
        return ValidatedFile(path, error=describe(error), partition=partition)
    report = report_on_file(reading, report)
    ok = report.ok and not (settings.strict and (report.warnings or reading.warnings))
    version, name = reading.graph.VERSION, source.name_of(reading.partition)
    return ValidatedFile(path, ok, version, report, reading.warnings, None, name, partition)
