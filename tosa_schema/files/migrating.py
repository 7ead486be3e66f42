"""Migrating one file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from tosa_schema import migrating
from tosa_schema.codec.reading import naming_the_file
from tosa_schema.codec.sizes import too_large, too_large_for
from tosa_schema.codec.walking import interface_names
from tosa_schema.compare.verification import Verification
from tosa_schema.errors import MigrationError, ReadError, TosaError, UsageError
from tosa_schema.files.input import STANDARD_INPUT, Input
from tosa_schema.files.placing import Job
from tosa_schema.files.validating import report_on_file
from tosa_schema.ir import normalize
from tosa_schema.limits import Limits
from tosa_schema.loading import Reading, Source, opened_content
from tosa_schema.migrating.checks import first_faults, migrate_with_notes
from tosa_schema.migrations import DEFAULT_TARGET
from tosa_schema.migrations.route import refusal
from tosa_schema.models import Graph
from tosa_schema.report import FINDING_ERRORS, describe
from tosa_schema.spec.releases import (
    DEFAULT_RELEASE,
    describe as describe_releases,
    holds,
    release_traits,
    releases_with,
)
from tosa_schema.spec.stamps import parse_version, release_stamp
from tosa_schema.spec.versions import VERSIONS
from tosa_schema.stand_ins import refuse_stand_ins
from tosa_schema.suites.tensor_files import load_inputs
from tosa_schema.text import counted, shown_path
from tosa_schema.validator import validate


class MigrateSettings(NamedTuple):
    to: str | None
    llvm: int | None
    """Each is None unless the user gave it."""
    source: str | None
    partition: int | str | None
    verify: bool
    plain_operators: bool
    inputs: dict[str, Path]
    seed: int
    strict: bool
    limits: Limits

    @property
    def version(self) -> str:
        return self.to or DEFAULT_TARGET

    @property
    def release(self) -> int:
        return self.llvm or DEFAULT_RELEASE


@dataclass
class MigratedFile:
    """What became of one file. It holds no graph, so that a worker can send it."""

    name: str
    status: Literal["migrated", "current", "refused", "failed"] = "migrated"
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    route: str = ""
    """The old version, the new one, and where the file went; or what a current file is at."""
    verifications: Sequence[tuple[str, Verification]] = ()
    """For MLIR text one for each function that changed, with its name. Else one without."""
    notes: Mapping[str, int] = field(default_factory=dict)


def migrate_file(settings: MigrateSettings, job: Job) -> MigratedFile:
    """A file that cannot be migrated is left alone, and raises nothing."""
    name = "standard input" if job.path == STANDARD_INPUT else shown_path(job.path)
    result = MigratedFile(name)
    try:
        opened = Input(job.path, settings.source, settings.partition, settings.limits).open()
        format = job.output.format or job.output.suffix_format
        if opened.mlir and format in (None, "mlir") and settings.partition is None:
            with naming_the_file(name):
                _edit_text(opened, settings, job, result)
            return result
        reading = opened.read(settings.source, settings.partition)
        if opened.mlir:
            result.name = opened.name_of(reading.partition)
        skips = job.only_version_changes and not job.named and not opened.mlir
        if skips and _is_current(reading.graph, settings.version):
            result.status, result.route = "current", parse_version(settings.version)[0]
        else:
            _migrate(reading, settings, job, result)
    except (TosaError, OSError, MemoryError) as error:
        if isinstance(error, OSError) and error.filename is None:
            raise  # standard output has failed
        message = describe(error)
        names_a_file = isinstance(error, OSError | ReadError) or message.startswith(name)
        result.error = message if names_a_file else f"{name}: {message}"
        result.status = "refused" if isinstance(error, FINDING_ERRORS) else "failed"
    return result


def _edit_text(opened: Source, settings: MigrateSettings, job: Job, result: MigratedFile) -> None:
    """MLIR text to MLIR text, in all its functions."""
    assert opened.mlir and opened.mlir.data is not None
    old, target = opened.mlir.data, f"LLVM {settings.release}"
    _check_flags_for_mlir(settings)
    if settings.source:
        raise UsageError("--from is not for editing MLIR text, whose spelling tells its release")
    edited = migrating.migrate_mlir(
        old,
        settings.release,
        verify=settings.verify,
        seed=settings.seed,
        limits=settings.limits,
        decoded=opened.mlir.text,
    )
    result.warnings += edited.warnings
    if settings.to:  # `data` is a copy of the text
        _check_version(edited.data, settings)
    _check_strict(settings, result)
    if not edited.changed and job.only_version_changes and (job.in_place or not job.named):
        result.status, result.route = "current", target
        return
    if job.conflict:
        raise UsageError(job.conflict)
    job.output.write(edited.pieces())
    origin = describe_releases(edited.releases) if edited.releases else "a mix of releases"
    place = "in place" if job.in_place else f"to {job.output}"
    result.route = f"{origin} -> {target}, written {place}"
    result.verifications, result.notes = edited.verifications, edited.notes


def _check_flags_for_mlir(settings: MigrateSettings) -> None:
    if settings.inputs:
        raise UsageError("--input is not for an output of MLIR")
    if settings.to:
        version, held = parse_version(settings.to)[0], release_traits(settings.release)
        if not holds(settings.release, version):
            raise UsageError(
                f"MLIR is written for a release of LLVM, and {settings.release} has TOSA "
                f"{held.version}, not {version}; give --llvm in place of --to"
            )


def _check_version(text: bytes, settings: MigrateSettings) -> None:
    """A release may also hold the draft after the version that `--to` asked for."""
    if settings.to and release_traits(settings.release).holds_draft:
        version, written = parse_version(settings.to)[0], opened_content(text, settings.limits)
        found = {written.read(None, part.number).graph.VERSION for part in written.partitions}
        if VERSIONS[-1] in found - {version}:
            last = max(releases_with("holds_draft", False))
            raise UsageError(f"the graph needs {VERSIONS[-1]}; for {version}, give --llvm {last}")


def _check_strict(settings: MigrateSettings, result: MigratedFile) -> None:
    if settings.strict and result.warnings:
        raise MigrationError("refused because of --strict; nothing was written")


def _is_current(graph: Graph, to: str) -> bool:
    (version, stamp), own = parse_version(to), graph.version.stamp
    is_settled = own == release_stamp(version) or not own.is_early_1_x
    return version == graph.VERSION and stamp in (None, own) and is_settled


def _migrate(reading: Reading, settings: MigrateSettings, job: Job, result: MigratedFile) -> None:
    format = job.output.format_of(reading)
    if job.conflict:
        raise UsageError(job.conflict)
    if job.in_place and reading.mlir:
        raise UsageError("one graph would replace the whole text; give -o in place of --in-place")
    if settings.llvm and job.named and format != "mlir":
        raise UsageError("--llvm is for MLIR, which this file is not; give -o, not --in-place")
    job.output.check(reading)
    result.warnings += reading.warnings
    if settings.strict:
        report = validate(reading.graph, limits=settings.limits)
        report = report_on_file(reading, report) if format == "mlir" else reading.located(report)
        if faults := report.diagnostics:
            heading = f"the graph has {counted(len(faults), 'fault')}"
            result.warnings.append(heading + first_faults(faults))
    _check_strict(settings, result)
    (_write_mlir if format == "mlir" else _write_graph)(reading, settings, job, result)


def _write_mlir(
    reading: Reading, settings: MigrateSettings, job: Job, result: MigratedFile
) -> None:
    _check_flags_for_mlir(settings)
    text = migrating.to_mlir(
        reading.graph,
        settings.release,
        verify=settings.verify,
        plain_operators=settings.plain_operators,
        seed=settings.seed,
        limits=settings.limits,
    )
    _check_version(text.data, settings)
    reading.check_unchanged()
    job.output.write([text.data])
    result.route = f"{_origin(reading)} -> LLVM {settings.release}, written to {job.output}"
    result.verifications = [] if text.verification is None else [("", text.verification)]
    result.notes = text.notes
    result.warnings += text.warnings


def _write_graph(
    reading: Reading, settings: MigrateSettings, job: Job, result: MigratedFile
) -> None:
    old, (version, _) = reading.graph, parse_version(settings.version)
    refuse_stand_ins(interface_names(old), "be written as a binary or as JSON")
    if job.output.format_of(reading) == "binary" and too_large_for(old, [version]):
        raise refusal(f"cannot migrate from {old.VERSION} to {version}", [too_large()])
    migration = migrate_with_notes(
        old,
        settings.version,
        verify=settings.verify,
        plain_operators=settings.plain_operators,
        inputs=load_inputs(normalize(old), settings.inputs) if settings.inputs else None,
        seed=settings.seed,
        limits=settings.limits,
    )
    job.output.write_graph(migration.graph, reading, settings.limits)
    result.route = f"{_origin(reading)} -> {migration.graph.version.stamp}, written to {job.output}"
    check, result.notes = migration.verification, migration.notes
    result.verifications = [] if check is None else [("", check)]
    if (
        (before := migration.before) is not None
        and before.ok
        and (faults := reading.located(before).warnings)
    ):
        heading = f"the graph has {counted(len(faults), 'warning')}"
        result.warnings.append(heading + first_faults(faults))
    result.warnings += [
        reading.located_in(w, before) if before is not None else w for w in migration.warnings
    ]
    if added := migration.new_extensions:
        result.warnings.append(f"in {version} the graph needs {', '.join(added)}")


def _origin(reading: Reading) -> str:
    version, stamp = reading.graph.VERSION, reading.graph.version.stamp
    if reading.mlir:
        return f"{version} (MLIR text)"
    if not reading.stamped:
        return f"{version} ({reading.evidence})"
    return version if stamp.version == version else f"{version} (stamped {stamp})"
