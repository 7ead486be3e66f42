"""A graph against a target of another version than its own."""

from collections.abc import Iterator
from dataclasses import replace

from tosa_schema.ir import NormalizedGraph
from tosa_schema.ir.read import read_as
from tosa_schema.limits import Limits
from tosa_schema.models import Graph
from tosa_schema.ops.registry import exists
from tosa_schema.ops.tables import attribute_names
from tosa_schema.report import Diagnostic, Location, Report
from tosa_schema.spec.dtypes import DTYPES
from tosa_schema.spec.versions import VERSIONS, between, position, traits
from tosa_schema.validator.choices import Choice
from tosa_schema.validator.later import errors_beyond
from tosa_schema.validator.locating import diagnose, locate, traced_through_users
from tosa_schema.validator.target import VERSION_MISMATCH, Target
from tosa_schema.validator.validation import examine


def examine_for(graph: Graph, own: NormalizedGraph, choice: Choice, limits: Limits) -> Report:
    """The faults of the graph under its own version, and what keeps it from the target."""
    version = choice.version or own.version
    misfits = [] if version == own.version else list(_unreadable(own, version))
    if version == own.version or misfits:
        report = examine(own, limits, Target(own.version, choice))
        return _with(report, traced_through_users(misfits, own))
    # The target reads the file, but under its own rules and profiles.
    report, target = examine(own, limits), Target(version, choice)
    there = examine(read_as(graph, version), limits, target)
    unmet = {found.code for found in target.diagnostics}
    errors = [found for found in there.errors if found.code not in unmet]
    for error in errors_beyond(errors, report.errors):
        message = f"needs {own.version}; in the target's {version}, {error.message}"
        misfits.append(diagnose(VERSION_MISMATCH, error.location, message))
    return _with(report, misfits + [found for found in there.errors if found.code in unmet])


def _with(report: Report, errors: list[Diagnostic]) -> Report:
    return replace(report, diagnostics=(*report.errors, *errors, *report.warnings))


def _unreadable(graph: NormalizedGraph, version: str) -> Iterator[Diagnostic]:
    """What the files of `version` cannot hold."""
    first, last = sorted(map(position, (graph.version, version)))
    if not all(traits(later).only_appends for later in VERSIONS[first + 1 : last + 1]):
        message = f"the graph is TOSA {graph.version}, but the target takes {version}"
        yield diagnose(VERSION_MISMATCH, Location(), message)
    elif not between(graph.version, until=version):
        for location, feature in _appended(graph, version):
            message = f"{feature} needs {graph.version}, but the target takes {version}"
            yield diagnose(VERSION_MISMATCH, location, message)


def _appended(graph: NormalizedGraph, version: str) -> Iterator[tuple[Location, str]]:
    """The types, operators and attributes in use that came after `version`."""
    for block in graph.blocks:
        for value in block.values.values():
            if value.type in DTYPES and not between(version, DTYPES[value.type].since):
                yield locate(block, value.producer, value), value.type
        for node in block.nodes:
            if not exists(node.op, node.version):
                continue
            if not exists(node.op, version):
                yield locate(block, node), node.op
                continue
            added = attribute_names(node.op, node.version) - attribute_names(node.op, version)
            for name in sorted(added):
                if node.parameters.get(name) not in (None, False, "UNKNOWN"):
                    yield locate(block, node), name
