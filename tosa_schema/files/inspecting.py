"""What each graph of one file is, and the versions that it can reach."""

from collections.abc import Iterator
from typing import NamedTuple

from tosa_schema.codec.sizes import too_large, too_large_for
from tosa_schema.codec.walking import interface_names
from tosa_schema.errors import MigrationError, UsageError
from tosa_schema.files.input import Input, Warn
from tosa_schema.files.validating import report_on_file
from tosa_schema.ir import NormalizedGraph, normalize
from tosa_schema.limits import Limits
from tosa_schema.loading import Reading
from tosa_schema.migrations.reach import errors_by_target
from tosa_schema.models import VERSIONS
from tosa_schema.report import Report
from tosa_schema.stand_ins import refuse_stand_ins
from tosa_schema.text import first_of
from tosa_schema.validator.validation import examine


class Inspection(NamedTuple):
    name: str
    reading: Reading
    graph: NormalizedGraph
    report: Report
    reach: dict[str | None, list[str]]
    """The versions, by why `migrate` would write nothing. Those under None can be reached."""


def inspect_file(file: Input, warn: Warn, errors: list[str]) -> Iterator[Inspection]:
    for name, reading in file.read_each(warn, errors, even_in_doubt=True):
        graph = normalize(reading.graph)
        report = examine(graph, file.limits)
        reach = _reach(reading, report.ok, file.limits)
        reading.check_unchanged()
        yield Inspection(name, reading, graph, report_on_file(reading, report), reach)


def _reach(reading: Reading, is_valid: bool, limits: Limits) -> dict[str | None, list[str]]:
    if reading.doubt:
        return {"the file's layout is in doubt; pass --from": list(VERSIONS)}
    try:
        refuse_stand_ins(interface_names(reading.graph), "be a binary")
    except UsageError as error:
        return {str(error): list(VERSIONS)}
    errors = errors_by_target(reading.graph, limits, is_valid=is_valid)
    oversized = too_large_for(reading.graph, VERSIONS) if reading.format == "binary" else ()
    reach: dict[str | None, list[str]] = {}
    for version in VERSIONS:
        why = too_large().feature if version in oversized else _in_brief(errors[version])
        reach.setdefault(why, []).append(version)
    return reach


def _in_brief(error: Exception | None) -> str | None:
    if isinstance(error, MigrationError):
        return first_of([f"{one.where}: {one.feature}" for one in error.obstacles], 1)
    return str(error) if error else None
