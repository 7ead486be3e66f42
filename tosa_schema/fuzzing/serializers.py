"""Fuzzing a serializer: documents and valid graphs must come back as they were."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tosa_schema.files.input import Input, Warn
from tosa_schema.fuzzing.loop import Found, Watcher
from tosa_schema.fuzzing.subjects import Finding, Subject, save_case
from tosa_schema.limits import DEFAULT_LIMITS
from tosa_schema.models import Graph


@dataclass
class SerializerFuzzer:
    subject: Subject
    valid_only: bool
    seed: int
    watch: Watcher
    warn: Warn
    cases: int = 0

    def replayed(self, path: Path) -> Iterator[Found]:
        graph = Input(path, None, None, DEFAULT_LIMITS).read(self.warn).graph
        self.cases += 1
        return (_found(graph, finding) for finding in self.subject(graph))

    def searched(self, version: str, examples: int) -> Iterator[Found]:
        from tosa_schema.fuzzing.search import Search

        search, before = Search(self.subject, self.seed, self.watch), self.cases
        for graph, finding in search.findings(version, examples, self.valid_only):
            self.cases = before + search.cases
            yield _found(graph, finding)
        self.cases = before + search.cases


def _found(graph: Graph, finding: Finding) -> Found:
    return Found(graph.VERSION, finding.message, partial(save_case, graph, finding))
