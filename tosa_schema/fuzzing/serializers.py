"""Fuzzing a serializer: documents and valid graphs must come back as they were."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from tosa_schema.fuzzing.loop import Discovery, SavedCase
from tosa_schema.fuzzing.subjects import Finding, Subject, save_case
from tosa_schema.models import Graph

if TYPE_CHECKING:  # a replay needs no Hypothesis
    from tosa_schema.fuzzing.search import Search


@dataclass
class SerializerFuzzer:
    subject: Subject
    valid_only: bool
    new_search: "Callable[[], Search]"
    cases: int = 0

    def replayed(self, saved: SavedCase) -> Iterator[Discovery]:
        self.cases += 1
        return (_found(saved.graph, finding) for finding in self.subject(saved.graph))

    def searched(self, version: str, examples: int) -> Iterator[Discovery]:
        search, before = self.new_search(), self.cases
        for graph, finding in search.findings(version, examples, self.valid_only):
            self.cases = before + search.cases
            yield _found(graph, finding)
        self.cases = before + search.cases


def _found(graph: Graph, finding: Finding) -> Discovery:
    return Discovery(graph.VERSION, finding.message, partial(save_case, graph, finding))
