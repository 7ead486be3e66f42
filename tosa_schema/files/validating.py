"""Validating each graph of one file."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tosa_schema.errors import NoTosaError, TosaError, UsageError
from tosa_schema.files.finding import Found
from tosa_schema.files.input import Input
from tosa_schema.files.repairing import Repair, repair, text_can_be_edited
from tosa_schema.ir import normalize
from tosa_schema.legalizing.marking import with_fixes
from tosa_schema.limits import Limits
from tosa_schema.loading import Partition, Reading, Source
from tosa_schema.report import Report, describe
from tosa_schema.validator import validate
from tosa_schema.validator.choices import Choice, read_choice
from tosa_schema.validator.unknown_sizes import allowing_open_shapes


class ValidateSettings(NamedTuple):
    source: str | None
    partition: int | str | None
    level: str | None
    profiles: list[str] | None
    extensions: list[str] | None
    ignore: set[str]
    strict: bool
    fixes: bool
    limits: Limits

    @property
    def choice(self) -> Choice:
        return read_choice(self.level, self.profiles, self.extensions)

    @property
    def target_flags(self) -> list[str]:
        """The target, as the command line spells it."""
        given = {
            "--profile": ",".join(self.profiles or ()),
            "--extension": self.extensions is not None and (",".join(self.extensions) or "none"),
            "--level": self.level,
        }
        return [word for flag, value in given.items() if value for word in (flag, value)]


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
    repair: Repair | None = None
    """The functions of MLIR text share one."""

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
    verdicts = [_validate_graph(settings, file.path, source, part) for part in parts]
    if source.mlir and settings.source is None and settings.partition is None:
        return _with_one_repair(verdicts, settings, input, source)
    suffix = ".mlir" if source.mlir else ".tosa" if source.text is None else ".json"
    flags = settings.target_flags
    return [
        one._replace(repair=repair(input._replace(partition=part), flags, [one.report], suffix))
        for one, part in zip(verdicts, parts, strict=True)
    ]


def _with_one_repair(
    verdicts: list[ValidatedFile], settings: ValidateSettings, input: Input, source: Source
) -> list[ValidatedFile]:
    """`legalize` edits all functions of MLIR text at once."""
    found = repair(input, settings.target_flags, [one.report for one in verdicts], ".mlir")
    if found and found.is_complete:
        is_complete = text_can_be_edited(source, settings.choice, found.allow, settings.limits)
        found = found._replace(is_complete=is_complete)
    return [one._replace(repair=found) for one in verdicts]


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
        if settings.fixes and report_on_file(reading, report).diagnostics:
            choice, is_text = settings.choice, reading.mlir is not None
            report = with_fixes(report, reading.graph, choice, settings.limits, open_shapes=is_text)
        reading.check_unchanged()
    except UsageError:
        raise  # it would be the same for every file
    except (TosaError, OSError, MemoryError) as error:
        return ValidatedFile(path, error=describe(error), partition=partition)
    report = report_on_file(reading, report)
    ok = report.ok and not (settings.strict and (report.warnings or reading.warnings))
    version, name = reading.graph.VERSION, source.name_of(reading.partition)
    return ValidatedFile(path, ok, version, report, reading.warnings, None, name, partition)
