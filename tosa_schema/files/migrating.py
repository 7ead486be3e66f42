"""Migrating one file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from tosa_schema.codec.sizes import too_large, too_large_for
from tosa_schema.compare.verification import Verification
from tosa_schema.errors import MigrationError, ReadError, TosaError, UsageError
from tosa_schema.files.input import STANDARD_INPUT, Input
from tosa_schema.files.placing import Job
from tosa_schema.ir import normalize
from tosa_schema.limits import Limits
from tosa_schema.loading import Reading
from tosa_schema.migrating.checks import first_faults, migrate_with_notes
from tosa_schema.migrations.rewrites.stamps import is_early_1_x
from tosa_schema.migrations.route import refusal
from tosa_schema.models import Graph
from tosa_schema.report import FINDING_ERRORS, describe
from tosa_schema.spec.stamps import parse_version, release_stamp
from tosa_schema.suites.tensor_files import load_inputs
from tosa_schema.text import counted, shown_path
from tosa_schema.validator import validate


class MigrateSettings(NamedTuple):
    to: str
    source: str | None
    partition: int | None
    verify: bool
    plain_operators: bool
    inputs: dict[str, Path]
    seed: int
    strict: bool
    limits: Limits


@dataclass
class MigratedFile:
    """What became of one file. It holds no graph, so that a worker can send it."""

    name: str
    status: Literal["migrated", "current", "refused", "failed"] = "migrated"
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    route: str = ""
    """The old version, the new one, and where the file went."""
    verification: Verification | None = None
    notes: Mapping[str, int] = field(default_factory=dict)


def migrate_file(settings: MigrateSettings, job: Job) -> MigratedFile:
    """A file that cannot be migrated is left alone, and raises nothing."""
    name = "standard input" if job.path == STANDARD_INPUT else shown_path(job.path)
    result, reading = MigratedFile(name), None
    try:
        opened = Input(job.path, settings.source, settings.partition, settings.limits).open()
        reading = opened.read(settings.source, settings.partition)
        if job.skip_if_current and _is_current(reading.graph, settings.to):
            result.status = "current"
        else:
            _migrate(reading, settings, job, result)
    except (TosaError, OSError, MemoryError) as error:
        if isinstance(error, OSError) and error.filename is None:
            raise  # standard output has failed
        names_a_file = isinstance(error, (OSError, ReadError if reading else TosaError))
        result.error = describe(error) if names_a_file else f"{name}: {describe(error)}"
        result.status = "refused" if isinstance(error, FINDING_ERRORS) else "failed"
    return result


def _is_current(graph: Graph, to: str) -> bool:
    (version, stamp), own = parse_version(to), graph.version.stamp
    is_settled = own == release_stamp(version) or not is_early_1_x(own)
    return version == graph.VERSION and stamp in (None, own) and is_settled


def _migrate(reading: Reading, settings: MigrateSettings, job: Job, result: MigratedFile) -> None:
    old, (version, _) = reading.graph, parse_version(settings.to)
    if job.conflict:
        raise UsageError(job.conflict)
    job.output.check(reading)
    if job.output.format_of(reading) == "binary" and too_large_for(old, [version]):
        raise refusal(f"cannot migrate from {old.VERSION} to {version}", [too_large()])
    result.warnings += reading.warnings
    if settings.strict and (faults := validate(old, limits=settings.limits).diagnostics):
        heading = f"the graph has {counted(len(faults), 'fault')}"
        result.warnings.append(heading + first_faults(faults))
    if settings.strict and result.warnings:
        raise MigrationError("refused because of --strict; nothing was written")
    migration = migrate_with_notes(
        old,
        settings.to,
        verify=settings.verify,
        plain_operators=settings.plain_operators,
        inputs=load_inputs(normalize(old), settings.inputs) if settings.inputs else None,
        seed=settings.seed,
        limits=settings.limits,
    )
    job.output.write_graph(migration.graph, reading)
    result.route = f"{_origin(reading)} -> {migration.graph.version.stamp}, written to {job.output}"
    result.verification, result.notes = migration.verification, migration.notes
    if (before := migration.before) is not None and before.ok and (faults := before.warnings):
        heading = f"the graph has {counted(len(faults), 'warning')}"
        result.warnings.append(heading + first_faults(faults))
    result.warnings += migration.warnings
    if added := migration.new_extensions:
        result.warnings.append(f"in {version} the graph needs {', '.join(added)}")


def _origin(reading: Reading) -> str:
    version, stamp = reading.graph.VERSION, reading.graph.version.stamp
    if not reading.stamped:
        return f"{version} ({reading.evidence})"
    return version if stamp.version == version else f"{version} (stamped {stamp})"
