"""`tosa-schema migrate`: the work on one file."""

from pathlib import Path
from typing import NamedTuple

from tosa_schema.cli.console import CLEAN, FINDINGS, describe, exit_code_for, shown_path
from tosa_schema.cli.options import open_argument
from tosa_schema.cli.output_file import check_output, output_format, write_output
from tosa_schema.codec.reading import Format
from tosa_schema.codec.sizes import too_large, too_large_for
from tosa_schema.codec.writing import encode
from tosa_schema.errors import MigrationError, ReadError, TosaError, UsageError
from tosa_schema.ir import NormalizedGraph, normalize
from tosa_schema.limits import Limits
from tosa_schema.loading import Reading
from tosa_schema.migrations.rewrites.stamps import is_early_1_x
from tosa_schema.migrations.route import Migration, migrate_with_notes, refusal
from tosa_schema.models import Graph
from tosa_schema.spec.stamps import parse_version, release_stamp
from tosa_schema.text import counted
from tosa_schema.validator import Diagnostic, Report
from tosa_schema.validator.validation import examine

STANDARD_INPUT = Path("-")
_FAULTS_SHOWN = 3


class Settings(NamedTuple):
    to: str
    source: str | None
    partition: int | None
    format: Format | None
    overwrite: bool
    verify: bool
    inputs: dict[str, Path]
    seed: int
    strict: bool
    limits: Limits


class Job(NamedTuple):
    path: Path
    target: Path | None
    """None is standard output."""
    format_by_suffix: Format | None
    skip_if_current: bool
    conflict: str | None
    """Why the target is not this file's to write."""


class Outcome:
    def __init__(self, path: Path) -> None:
        self.name = "standard input" if path == STANDARD_INPUT else shown_path(path)
        self.status = "migrated"
        self.code = CLEAN
        self.summary: list[str] = []
        self.changes: list[str] = []
        self.problems: list[str] = []

    def warn(self, text: str) -> None:
        self.problems.append(f"warning: {self.name}: {text}")


class _Examined(NamedTuple):
    """A graph is normalized and validated once, for the checks and for --verify."""

    graph: NormalizedGraph
    report: Report


def _examined(graph: Graph, limits: Limits) -> _Examined:
    normalized = normalize(graph)
    return _Examined(normalized, examine(normalized, limits))


def migrate_file(settings: Settings, job: Job) -> Outcome:
    outcome = Outcome(job.path)
    try:
        _migrate(settings, job, outcome)
    except (TosaError, OSError, MemoryError) as error:
        if isinstance(error, OSError) and error.filename is None:
            raise  # standard output has failed
        text = describe(error)
        named = isinstance(error, OSError | ReadError) or text.startswith(outcome.name)
        outcome.problems.append(f"error: {text}" if named else f"error: {outcome.name}: {text}")
        outcome.code = exit_code_for(error)
        outcome.status = "refused" if outcome.code == FINDINGS else "failed"
        outcome.changes = []
    return outcome


def _migrate(settings: Settings, job: Job, outcome: Outcome) -> None:
    reading = open_argument(job.path, settings.limits).read(settings.source, settings.partition)
    if reading.doubt:
        raise ReadError(f"{outcome.name}: {reading.doubt}; nothing was written")
    old = reading.graph
    version, stamp = parse_version(settings.to)
    own = old.version.stamp
    is_settled = own == release_stamp(version) or not is_early_1_x(own)
    is_current = version == old.VERSION and stamp in (None, own) and is_settled
    if job.skip_if_current and is_current:
        outcome.status = f"already at {version}"
        return
    if job.conflict:
        raise UsageError(job.conflict)
    format = settings.format or output_format(job.format_by_suffix, reading)
    check_output(job.target, settings.overwrite, is_binary=format == "binary")
    if format == "binary" and too_large_for(old, [version]):
        raise refusal(f"cannot migrate from {old.VERSION} to {version}", [too_large()])
    before = _examined(old, settings.limits)
    _check_input(settings, reading, before.report, outcome)
    migration = migrate_with_notes(old, settings.to, settings.limits)
    after = _examined(migration.graph, settings.limits)
    _check_result(before, after, migration, outcome)
    outcome.changes = [
        f"  {note} ({count:,})" if count > 1 else f"  {note}"
        for note, count in migration.notes.items()
    ]
    proof = _verify(settings, before, after, outcome) if settings.verify else []
    reading.check_unchanged()
    write_output(job.target, encode(migration.graph, format, reading.style), settings.overwrite)
    origin = old.VERSION if reading.stamped else f"{old.VERSION} ({reading.evidence})"
    if reading.stamped and own.version != old.VERSION:
        origin += f" (stamped {own})"
    place = shown_path(job.target or "standard output")
    outcome.summary = [
        f"{outcome.name}: {origin} -> {migration.graph.version.stamp}, written to {place}",
        *proof,
    ]


def _listed(diagnostics: tuple[Diagnostic, ...]) -> str:
    lines = [f"\n  {diagnostic}" for diagnostic in diagnostics[:_FAULTS_SHOWN]]
    if len(diagnostics) > _FAULTS_SHOWN:
        lines.append(f"\n  and {len(diagnostics) - _FAULTS_SHOWN} more, which `validate` lists")
    return "".join(lines)


def _check_input(settings: Settings, reading: Reading, report: Report, outcome: Outcome) -> None:
    for warning in reading.warnings:
        outcome.warn(warning)
    if report.errors:
        outcome.warn(f"the graph is not valid {reading.graph.VERSION}{_listed(report.errors)}")
    elif report.warnings:
        outcome.warn(
            f"the graph has {counted(len(report.warnings), 'warning')}{_listed(report.warnings)}"
        )
    if settings.strict and outcome.problems:
        raise MigrationError("refused because of --strict; nothing was written")


def _check_result(old: _Examined, new: _Examined, migration: Migration, outcome: Outcome) -> None:
    before, after, version = old.report, new.report, new.graph.version
    if before.ok and not after.ok:
        raise MigrationError(
            f"the valid {old.graph.version} graph came out invalid in {version}. That is a bug in "
            f"tosa-schema, so nothing was written{_listed(after.errors)}"
        )
    if after.ok and not before.ok:
        outcome.warn(f"the new graph is valid {version}: its faults were those of the old version")
    for caution in migration.cautions:
        outcome.warn(caution)
    if added := [name for name in after.needs.extensions if name not in before.needs.extensions]:
        outcome.warn(f"in {version} the graph needs {', '.join(added)}")


def _verify(settings: Settings, old: _Examined, new: _Examined, outcome: Outcome) -> list[str]:
    from tosa_schema.compare.verification import verify_normalized

    inputs = {}
    if settings.inputs:
        from tosa_schema.suites.tensor_files import load_inputs

        inputs = load_inputs(old.graph, settings.inputs)
    result = verify_normalized(
        old.graph,
        new.graph,
        old.report,
        new.report,
        inputs=inputs,
        seed=settings.seed,
        limits=settings.limits,
    )
    if result.ok:
        return [f"  verified: {'proved' if result.proved else 'tested'} ({result.message})"]
    if result.status == "different" or settings.strict:
        raise MigrationError(f"{result.message}; nothing was written")
    outcome.warn(f"--verify proved nothing: {result.message}")
    outcome.status, outcome.code = "migrated without proof", FINDINGS
    return []
