"""The state of a reduction: the best case so far, and whether another fails as the first did."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeAlias

from tosa_schema.backends.backend import Backend
from tosa_schema.backends.cases import Case, make_case
from tosa_schema.backends.process import Failure
from tosa_schema.backends.reducing.symptoms import same_ending, same_failure
from tosa_schema.errors import MigrationError, TosaError, UsageError
from tosa_schema.executor.sampling import for_trial
from tosa_schema.limits import Limits
from tosa_schema.models import Graph
from tosa_schema.spec.tensors import Array
from tosa_schema.suites.judging import output_problems

Candidate: TypeAlias = tuple[Graph, Mapping[str, Array]]


class Symptom(NamedTuple):
    """A back end gave no result, or these wrong ones."""

    failure: Failure | None
    outputs: dict[str, Array]
    problems: list[str]

    def __str__(self) -> str:
        if self.failure:
            return f"the back end {self.failure}"
        return "; ".join(self.problems)


class Reducer:
    def __init__(
        self,
        backend: Backend,
        case: Case,
        match: re.Pattern[str] | None,
        limits: Limits,
        on_best: Callable[["Reducer"], None],
    ) -> None:
        """Runs the back end, and raises `UsageError` unless it fails."""
        self._backend, self._match, self._on_best, self.limits = backend, match, on_best, limits
        self.best, self.runs = case, 0
        self.block: str | None = None
        """The branch of the first graph that the best case is now cut from."""
        self.other_failures = 0
        if (symptom := self._run(case)) is None:
            raise UsageError("the back end does not fail on this graph and these inputs")
        if match and not match.search(symptom.failure.output if symptom.failure else ""):
            raise UsageError(f"--match is not in what the back end printed: {symptom}")
        self._first = self.symptom = symptom
        self._names = case.names()
        self._rejected: set[bytes] = set()
        self._accepted = b""

    def fair(self, make: Callable[[], Candidate]) -> Case | None:
        """The case, unless the edit cannot be made or leaves the graph invalid or undefined."""
        try:
            graph, inputs = make()
            # Other values can make a loop endless.
            is_same = all(array is self.best.inputs.get(name) for name, array in inputs.items())
            return make_case(graph, inputs, self.limits if is_same else for_trial(self.limits))
        except TosaError:
            return None

    def attempt(self, make: Callable[[], Candidate]) -> bool:
        return self.offer(self.fair(make))

    def offer(self, case: Case | None) -> bool:
        """Take a case as the best if it fails in the same way. None is run twice."""
        if case is None or (digest := case.digest()) in self._rejected:
            return False
        if digest == self._accepted:
            return True
        if (symptom := self.reproduce(case)) is None:
            self._rejected.add(digest)
            return False
        self.best, self.symptom, self._accepted = case, symptom, digest
        self._on_best(self)
        return True

    def reproduce(self, case: Case) -> Symptom | None:
        """How the back end fails on a case, if that is as on the first."""
        try:
            symptom = self._run(case)
        except MigrationError:  # the back end's format cannot hold it
            return None
        if symptom and not self._is_same(symptom, case):
            self.other_failures += 1
            return None
        return symptom

    @property
    def never_differed(self) -> bool:
        return not self._rejected

    def _run(self, case: Case) -> Symptom | None:
        outputs, failure = self._backend.run(case.graph, case.inputs, self.limits)
        self.runs += 1
        if failure:
            return Symptom(failure, {}, [])
        if outputs is None or case.outputs is None:
            return None
        problems = output_problems(case.prepared, case.inputs, case.outputs, outputs, self.limits)
        return Symptom(None, outputs, problems) if problems else None

    def _is_same(self, symptom: Symptom, case: Case) -> bool:
        first, second = self._first.failure, symptom.failure
        if first is None or second is None:
            had_shapes = _has_shapes(self.symptom, self.best)
            return first is second and _has_shapes(symptom, case) == had_shapes
        if self._match:
            return same_ending(first, second) and bool(self._match.search(second.output))
        return same_failure(first, second, self._names | case.names())


def least(high: int, fails: Callable[[int], bool], *, is_small: bool = False) -> None:
    """Search for the least count from 1 on that `fails`, as `high` does.

    Where it `is_small` as a rule, doubling gets there sooner than halving.
    """
    low = 0
    while high - low > 1:
        middle = (low + high) // 2
        count = min(max(2 * low, 1), middle) if is_small else middle
        low, high = (low, count) if fails(count) else (count, high)


def _has_shapes(symptom: Symptom, case: Case) -> bool:
    """A wrong shape is another failure than a wrong value."""
    right = case.outputs or {}
    return all(array.shape == right[name].shape for name, array in symptom.outputs.items())
