"""Fuzzing a back end: it must take valid graphs, and give the right results."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from tosa_schema.backends.backend import Backend
from tosa_schema.backends.cases import Case, CaseFolder, make_case
from tosa_schema.backends.process import Failure
from tosa_schema.backends.reducing.driver import reduce_case
from tosa_schema.backends.reducing.operators import computing
from tosa_schema.backends.reducing.symptoms import same_failure
from tosa_schema.backends.verdicts import Attempt, try_graph
from tosa_schema.codec.placing import OutputExistsError
from tosa_schema.codec.reading import Format
from tosa_schema.errors import MigrationError, UsageError
from tosa_schema.executor import random_inputs
from tosa_schema.fuzzing.loop import Discovery, SavedCase, Watcher
from tosa_schema.ir import normalize
from tosa_schema.limits import DEFAULT_LIMITS
from tosa_schema.models import Graph
from tosa_schema.spec.tensors import Array

_PATIENCE = 500
"""After so many graphs in a row that the back end's format cannot hold, the search ends."""


class _Fault(NamedTuple):
    """What tells one finding from another."""

    operators: frozenset[tuple[str, str]]
    """Each with its types if the result is wrong. A failure has its message instead."""
    failure: Failure | None
    names: frozenset[str]

    def explains(self, other: "_Fault") -> bool:
        if not self.operators <= other.operators:
            return False
        if self.failure is None or other.failure is None:
            return self.failure is other.failure
        return same_failure(self.failure, other.failure, self.names | other.names)


@dataclass
class BackendFuzzer:
    backend: Backend
    format: Format | None
    llvm: int | None
    draw: Callable[[str], Iterator[tuple[Graph, dict[str, Array]]]]
    """Gives the cases of a version."""
    watch: Watcher
    cases: int = 0
    failed: int = 0
    """The cases that failed, also in a way that was reported before."""
    _known: list[_Fault] = field(default_factory=list)

    def replayed(self, saved: SavedCase) -> Iterator[Discovery]:
        graph, stored = saved
        case = make_case(graph, random_inputs(graph, given=stored))
        if not (attempt := self._counted(case)).ok:
            yield self._found(case, attempt.reason)

    def searched(self, version: str, examples: int) -> Iterator[Discovery]:
        self._known, before, passed_over = [], self.cases, 0
        drawn = self.draw(version)
        with self.watch(f"{version} valid graphs", examples) as advance:
            while self.cases - before < examples and passed_over < _PATIENCE:
                if (given := next(drawn, None)) is None:
                    break
                try:
                    attempt = self._counted(case := make_case(*given))
                except MigrationError:
                    passed_over += 1
                    continue
                passed_over = 0
                advance(False)
                # A message can be told at once. Of a wrong result, only shrinking finds the cause.
                if not (attempt.ok or (attempt.failure and self._is_known(case, attempt))):
                    advance(True)
                    yield from self._shrunk(case, attempt)
        if self.cases == before:
            raise UsageError(f"no graph of {version} was found that fits the flags")

    def _counted(self, case: Case) -> Attempt:
        attempt = self._try(case)
        self.cases += 1
        self.failed += not attempt.ok
        return attempt

    def _try(self, case: Case) -> Attempt:
        return try_graph(self.backend, case.graph, case.inputs, DEFAULT_LIMITS)

    def _is_known(self, case: Case, attempt: Attempt) -> bool:
        fault = _fault(case, attempt)
        return any(known.explains(fault) for known in self._known)

    def _shrunk(self, case: Case, attempt: Attempt) -> Iterator[Discovery]:
        remark = "\n  it did not fail so each time, and is not shrunk"
        try:
            reduction = reduce_case(self.backend, case)
        except UsageError:
            pass
        else:
            smallest = make_case(reduction.graph, reduction.inputs)
            if not (again := self._try(smallest)).ok:
                case, attempt, remark = smallest, again, ""
        if not self._is_known(case, attempt):
            self._known.append(_fault(case, attempt))
            yield self._found(case, attempt.reason + remark)

    def _found(self, case: Case, reason: str) -> Discovery:
        operators = ", ".join(f"{op} ({types})" for op, types in _operators(case))
        return Discovery(case.graph.VERSION, f"{operators}: {reason}", partial(self._save, case))

    def _save(self, case: Case, folder: Path) -> Path:
        """The name follows from the content, and none of the user's files is replaced."""
        op, digest = _operators(case)[-1][0].lower(), case.digest().hex()[:8]
        stem = f"fuzz-{case.graph.VERSION}-{op}-{digest}"
        for number in count(1):
            place = folder / (stem if number == 1 else f"{stem}~{number}")
            try:
                CaseFolder(place, False, self.format, self.llvm).save(case)
            except OutputExistsError:  # the user has edited the case
                continue
            break
        return place


def _operators(case: Case) -> list[tuple[str, str]]:
    """Each operator with its types. Constants count only where there is nothing else."""
    blocks = normalize(case.graph).blocks
    nodes = [node for block in blocks for node in computing(block)]
    found = []
    for node in nodes or [node for block in blocks for node in block.nodes]:
        types = dict.fromkeys(value.type for value in (*node.inputs[:1], *node.outputs[:1]))
        found.append((node.op, " to ".join(types)))
    return list(dict.fromkeys(found)) or [("EMPTY", "no operator")]


def _fault(case: Case, attempt: Attempt) -> _Fault:
    operators = ((op, "" if attempt.failure else types) for op, types in _operators(case))
    return _Fault(frozenset(operators), attempt.failure, frozenset(case.names()))
