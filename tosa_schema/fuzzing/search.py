"""Drives Hypothesis: looks for a failing case, and shrinks it."""

from collections.abc import Iterator
from contextlib import contextmanager
from random import Random
from tempfile import TemporaryDirectory

from hypothesis import HealthCheck, Phase, Verbosity, configuration, find, settings
from hypothesis.errors import NoSuchExample
from hypothesis.strategies import SearchStrategy

from tosa_schema.fuzzing.loop import Watcher
from tosa_schema.fuzzing.pruning import pruned
from tosa_schema.fuzzing.subjects import Finding, Subject
from tosa_schema.models import Graph
from tosa_schema.ops.registry import operators
from tosa_schema.spec.stamps import parse_version, release_stamp
from tosa_schema.strategies import documents, graphs

# Where a patch release added fields, the first that has them all.
_FULLEST_STAMPS = {"0.80": "0.80.1"}


class Search:
    def __init__(self, subject: Subject, seed: int, watch: Watcher) -> None:
        self.subject, self.seed, self.watch = subject, seed, watch
        self.cases = 0
        """The number of cases that were generated. The trials of shrinking do not count."""

    def findings(
        self, named: str, examples: int, valid_only: bool
    ) -> Iterator[tuple[Graph, Finding]]:
        """For one version, a shrunk case for each field that changes and each way of failing."""
        version, stamp = parse_version(named)[0], full_stamp(named)
        valid = graphs(version=stamp, ops=[declared.name for declared in operators(version)])
        share = 0 if valid_only else (examples + 1) // 2
        reported: set[str] = set()
        for title, strategy, count, prunes in (
            (f"{version} documents", documents(version=stamp), share, True),
            (f"{version} valid graphs", valid, examples - share, False),
        ):
            while count and (found := self._find(title, strategy, count, reported, prunes)):
                reported.add(found[1].kind)
                yield found

    def _find(
        self,
        title: str,
        strategy: SearchStrategy[Graph],
        count: int,
        reported: set[str],
        prunes: bool,
    ) -> tuple[Graph, Finding] | None:
        pursued: str | None = None

        def fresh(graph: Graph) -> list[Finding]:
            return [finding for finding in self.subject(graph) if finding.kind not in reported]

        def fails(graph: Graph) -> bool:
            nonlocal pursued
            kinds = [finding.kind for finding in fresh(graph)]
            if pursued is None:  # from the first failure on, shrinking keeps to its kind
                self.cases += 1
                pursued = kinds[0] if kinds else None
            advance(pursued is not None)
            return pursued in kinds

        chosen = fixed_settings(count, Phase.generate, Phase.shrink)
        with self.watch(title, count) as advance, temporary_caches():
            try:
                graph = find(strategy, fails, settings=chosen, random=Random(self.seed))
            except NoSuchExample:
                return None
            if prunes:
                graph = pruned(graph, fails)
        return graph, next(finding for finding in fresh(graph) if finding.kind == pursued)


def full_stamp(named: str) -> str:
    """Other tools refuse or rewrite odd stamps."""
    version, spelled = parse_version(named)
    return str(spelled or _FULLEST_STAMPS.get(version) or release_stamp(version))


def fixed_settings(count: int, *phases: Phase) -> settings:
    """Nothing comes from a profile, the machine's speed or an earlier run."""
    return settings(
        settings.get_profile("default"),
        max_examples=count,
        database=None,
        deadline=None,
        derandomize=False,
        phases=phases,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )


@contextmanager
def temporary_caches() -> Iterator[None]:
    """Hypothesis would leave a folder of its own in the working directory."""
    with TemporaryDirectory(prefix="tosa-fuzz-") as folder:
        configuration.set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(None)
