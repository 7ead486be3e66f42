"""`legalize`: the one path from a graph to one that fits a target."""

import warnings
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from tosa_schema.codec.watching import watching_mapped_files
from tosa_schema.errors import UsageError
from tosa_schema.executor.sampling import check_seed
from tosa_schema.legalizing import table
from tosa_schema.legalizing.measuring import OutputChange, largest_change
from tosa_schema.legalizing.refusal import refusal
from tosa_schema.legalizing.search import FitRequest, StepSearch
from tosa_schema.legalizing.step import Step
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.migrating.checks import Migration
from tosa_schema.migrations import MigrationWarning
from tosa_schema.models import Graph
from tosa_schema.report import Location, Report
from tosa_schema.validator.choices import Names, read_choice, words


@dataclass(frozen=True)
class Legalization:
    """A graph that fits its target, and what it took."""

    graph: Graph
    steps: Mapping[str, int]
    """The steps by name, each with the number of places that it changed."""
    notes: Mapping[str, int]
    """The same in words, each with its kind."""
    report: Report
    """What `validate` says of the new graph."""
    migration: Migration | None = None
    """Its notes, warnings and proof, if the version has changed."""
    change: OutputChange | None = None
    """What the allowed steps do to the outputs, if any was taken."""


@watching_mapped_files
def legalize(
    graph: Graph,
    *,
    level: str | None = None,
    profile: Names = None,
    extensions: Names = None,
    allow: Names = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Graph:
    """A graph that is valid for the target, which is given as to `validate`.

    It is migrated if the target names another version. Without a target only faults are mended.
    `allow` names the steps that may change the interface or the results: "int64", "rounding" and
    "widen". Raises `MigrationError` with every obstacle if no steps make the graph fit.
    """
    search = fitted(graph, read_request(level, profile, extensions, allow, limits))
    for warning in search.migration.warnings if search.migration else ():
        warnings.warn(warning, MigrationWarning, stacklevel=3)
    return search.graph


@watching_mapped_files
def legalize_with_notes(
    graph: Graph,
    *,
    level: str | None = None,
    profile: Names = None,
    extensions: Names = None,
    allow: Names = None,
    inputs: Mapping[str, Any] | None = None,
    seed: int = 0,
    limits: Limits = DEFAULT_LIMITS,
) -> Legalization:
    """`legalize`, with its steps. Allowed ones are measured on `inputs`, or on seeded samples."""
    search = fitted(graph, read_request(level, profile, extensions, allow, limits))
    return described(search, inputs or {}, seed)


def read_request(
    level: str | None, profile: Names, extensions: Names, allow: Names, limits: Limits
) -> FitRequest:
    names = [word.lower() for word in words(allow)]
    for name in names:
        if name not in table.ALLOWABLE:
            choices = ", ".join(table.ALLOWABLE)
            raise UsageError(f"{name!r} is no step that can be allowed; choose from {choices}")
    return FitRequest(read_choice(level, profile, extensions), names, limits)


def fitted(
    graph: Graph,
    request: FitRequest,
    locate: Callable[[Location], Location] = lambda location: location,
) -> StepSearch:
    """A search that has arrived."""
    search = StepSearch(graph, request)
    search.run()
    if search.left or not search.is_at_version:
        raise refusal(search, graph, locate)
    return search


def described(search: StepSearch, inputs: Mapping[str, Any], seed: int) -> Legalization:
    check_seed(seed)
    graph, request = search.graph, search.request
    steps, notes = Counter[str](), Counter[str]()
    for step, count in search.counts.items():
        steps[step.name] += count
        notes[f"{_label(step)}: {step.summary}"] += count
    change = None
    if search.baseline is not None:
        change = largest_change(search.baseline, graph, inputs, seed, request.limits)
    report = replace(search.report, unchecked=request.choice.unchecked(graph.VERSION))
    return Legalization(graph, dict(steps), dict(notes), report, search.migration, change)


def _label(step: Step) -> str:
    return {"exact": "proved", "meaning": "mended", "allowed": f"allowed {step.name}"}[step.kind]
