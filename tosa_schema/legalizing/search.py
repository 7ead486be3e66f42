"""Taking steps, and migrating, until no step is left that helps."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from tosa_schema.compare.verifying import verify
from tosa_schema.editing.editor import Editor
from tosa_schema.errors import MigrationError, Obstacle, ReadError, TosaError
from tosa_schema.legalizing import table
from tosa_schema.legalizing.goal import Goal
from tosa_schema.legalizing.step import Step
from tosa_schema.limits import Limits
from tosa_schema.migrating.checks import Migration, migrate_with_notes
from tosa_schema.models import Graph
from tosa_schema.report import Diagnostic
from tosa_schema.validator import target
from tosa_schema.validator.choices import Choice
from tosa_schema.validator.target_version import examine_for
from tosa_schema.validator.unknown_sizes import allowing_open_shapes

_MOST_STEPS = 300
"""Each level of nested control flow may take a step of its own, and no level has more than 256."""


class FitRequest(NamedTuple):
    choice: Choice
    allow: Collection[str]
    limits: Limits
    open_shapes: bool = False
    """For MLIR, where unknown sizes are no fault."""


class StepSearch:
    """A graph on its way to the target. Unknown sizes count as no error here."""

    def __init__(self, graph: Graph, request: FitRequest) -> None:
        self.request = request
        self.counts: Counter[Step] = Counter()
        self.baseline: Graph | None = None
        """The graph before the first allowed step."""
        self.migration: Migration | None = None
        self.migration_obstacles: tuple[Obstacle, ...] = ()
        self.failures: dict[Step, tuple[Obstacle, ...]] = {}
        """The steps that were given up, each with the reasons."""
        self._look_at(graph)

    @property
    def is_at_version(self) -> bool:
        """No migration takes unknown sizes to 1.0. MLIR needs none, as it states no version."""
        return self._is_migrated or (
            self.request.open_shapes
            and all(error.code != target.VERSION_MISMATCH.name for error in self.errors)
        )

    @property
    def _is_migrated(self) -> bool:
        return self.request.choice.version in (None, self.graph.VERSION)

    @property
    def left(self) -> tuple[Diagnostic, ...]:
        """The errors that keep the graph from being written."""
        return self.errors if self.request.open_shapes else self.report.errors

    @property
    def fits(self) -> bool:
        return self.is_at_version and not self.errors

    def run(self) -> None:
        """Faults go first, since only the migration of a valid graph can be verified."""
        self._take_steps("meaning")
        self._migrate()
        self._take_steps("meaning", "exact", "allowed")

    def _look_at(self, graph: Graph) -> None:
        choice, limits = self.request.choice, self.request.limits
        self.graph, self._editor = graph, Editor(graph)
        self.report = examine_for(graph, self._editor.graph, choice, limits)
        """With the errors for unknown sizes, which `errors` lacks."""
        self.errors: tuple[Diagnostic, ...] = (
            self.report.errors and allowing_open_shapes(self.report, self._editor.graph).errors
        )
        self._goal = Goal(self._editor.graph, choice, self.errors, limits)

    def _migrate(self) -> None:
        if self._is_migrated:
            return
        try:
            self.migration = migrate_with_notes(
                self.graph, self._goal.version, limits=self.request.limits
            )
        except MigrationError as error:
            self.migration_obstacles = _obstacles(error, "the migration")
        else:
            self.migration_obstacles = ()
            self._look_at(self.migration.graph)

    def _take_steps(self, *kinds: str) -> None:
        for _ in range(_MOST_STEPS):
            if not any(self._take(step) for step in self._candidates(kinds)):
                return
            if self.migration_obstacles:
                self._migrate()

    def _candidates(self, kinds: Collection[str]) -> list[Step]:
        codes = {error.code for error in self.errors}
        if self.migration_obstacles:
            codes.add(target.VERSION_MISMATCH.name)
        found = codes | {warning.code for warning in self.report.warnings}
        return [
            step
            for step in table.STEPS
            if step.kind in kinds and found.intersection(step.codes) and step not in self.failures
            if step.kind != "exact"
            or codes <= target.TARGET_CODES  # a proof starts from a valid graph
            if step.kind != "allowed" or step.name in self.request.allow
        ]

    def _take(self, step: Step) -> bool:
        """Returns whether the graph has changed."""
        before = self.graph
        try:
            if not (count := step.apply(self._editor, self._goal)):
                return False
            after = self._editor.build(verify=False)
            if step.kind == "exact":
                _prove(before, after, self.request.limits)
        except ReadError:
            raise  # a mapped file has changed
        except TosaError as error:
            self.failures[step] = _obstacles(error, f"the step {step.name}")
            self._look_at(before)
            return False
        if step.kind == "allowed" and self.baseline is None:
            self.baseline = before
        self.counts[step] += count
        self._look_at(after)
        return True


def _prove(before: Graph, after: Graph, limits: Limits) -> None:
    if not (proof := verify(before, after, limits=limits)).proved:
        raise MigrationError(f"its result was not proved the same: {proof}")


def _obstacles(error: TosaError, where: str) -> tuple[Obstacle, ...]:
    if isinstance(error, MigrationError) and error.obstacles:
        return error.obstacles
    return (Obstacle(where, str(error), "so it was not taken"),)
