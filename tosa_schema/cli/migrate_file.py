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
from tosa_schema.ir import normalize
from tosa_schema.limits import Limits
from tosa_schema.migrating.checks import Migration, checked_migration, first_faults
from tosa_schema.migrations.rewrites.stamps import is_early_1_x
from tosa_schema.migrations.route import refusal
from tosa_schema.models import Graph
from tosa_schema.spec.stamps import parse_version, release_stamp
from tosa_schema.spec.tensors import Array
from tosa_schema.text import counted
from tosa_schema.validator import validate

STANDARD_INPUT = Path("-")


class Settings(NamedTuple):
    to: str
    source: str | None
    partition: int | None
    format: Format | None
    overwrite: bool
    verify: bool
    plain_operators: bool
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
    return outcome


def _migrate(settings: Settings, job: Job, outcome: Outcome) -> None:
    reading = open_argument(job.path, settings.limits).read(settings.source, settings.partition)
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
    for warning in reading.warnings:
        outcome.warn(warning)
    if settings.strict:
        _check_strictly(old, settings.limits, outcome)
    migration = checked_migration(
        old,
        settings.to,
        verify=settings.verify,
        plain_operators=settings.plain_operators,
        inputs=_load_inputs(old, settings.inputs),
        seed=settings.seed,
        limits=settings.limits,
    )
    reading.check_unchanged()
    write_output(job.target, encode(migration.graph, format, reading.style), settings.overwrite)
    origin = old.VERSION if reading.stamped else f"{old.VERSION} ({reading.evidence})"
    if reading.stamped and own.version != old.VERSION:
        origin += f" (stamped {own})"
    place = shown_path(job.target or "standard output")
    stamp = migration.graph.version.stamp
    outcome.summary = [f"{outcome.name}: {origin} -> {stamp}, written to {place}"]
    _tell(migration, outcome)


def _check_strictly(graph: Graph, limits: Limits, outcome: Outcome) -> None:
    if faults := validate(graph, limits=limits).diagnostics:
        outcome.warn(f"the graph has {counted(len(faults), 'fault')}{first_faults(faults)}")
    if outcome.problems:
        raise MigrationError("refused because of --strict; nothing was written")


def _tell(migration: Migration, outcome: Outcome) -> None:
    before, after = migration.before, migration.after
    if before is not None and before.ok and (faults := before.warnings):
        outcome.warn(f"the graph has {counted(len(faults), 'warning')}{first_faults(faults)}")
    for warning in migration.warnings:
        outcome.warn(warning)
    if before is not None and after is not None:
        added = [name for name in after.needs.extensions if name not in before.needs.extensions]
        if added:
            outcome.warn(f"in {migration.graph.VERSION} the graph needs {', '.join(added)}")
    if (result := migration.verification) is not None:
        outcome.summary.append(f"  verified: {'proved' if result.proved else 'tested'} ({result})")
    outcome.changes = [
        f"  {note} ({count:,})" if count > 1 else f"  {note}"
        for note, count in migration.notes.items()
    ]


def _load_inputs(graph: Graph, files: dict[str, Path]) -> dict[str, Array]:
    if not files:
        return {}
    from tosa_schema.suites.tensor_files import load_inputs

    return load_inputs(normalize(graph), files)
