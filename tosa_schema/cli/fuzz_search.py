"""Drives Hypothesis for `fuzz`: looks for a failing case, and shrinks it."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from random import Random

from hypothesis import HealthCheck, Phase, Verbosity, configuration, find, settings
from hypothesis.errors import NoSuchExample
from hypothesis.strategies import SearchStrategy

from tosa_schema.cli.console import log
from tosa_schema.cli.fuzz_pruning import pruned
from tosa_schema.cli.fuzz_subjects import Finding, Subject
from tosa_schema.models import Graph
from tosa_schema.ops.registry import operators
from tosa_schema.spec.stamps import parse_version
from tosa_schema.strategies import documents, graphs


class Search:
    def __init__(self, subject: Subject, ignored: Sequence[str], seed: int, scratch: Path) -> None:
        self.subject, self.ignored, self.seed, self.scratch = subject, ignored, seed, scratch
        self.cases = 0
        """Those that were generated. The trials of shrinking do not count."""

    def findings(
        self, stamp: str, examples: int, valid_only: bool
    ) -> Iterator[tuple[Graph, Finding]]:
        """A shrunk case for each field that changes and each way in which the subject fails."""
        version = parse_version(stamp)[0]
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
            found = self.subject.findings(graph)
            return [f for f in found if f.kind not in reported and not f.is_among(self.ignored)]

        def fails(graph: Graph) -> bool:
            nonlocal pursued
            kinds = [finding.kind for finding in fresh(graph)]
            if pursued is None:  # from the first failure on, shrinking keeps to its kind
                self.cases += 1
                pursued = kinds[0] if kinds else None
            advance(pursued is not None)
            return pursued in kinds

        # Nothing comes from a profile, the machine's speed or an earlier run.
        chosen = settings(
            settings.get_profile("default"),
            max_examples=count,
            database=None,
            deadline=None,
            derandomize=False,
            phases=(Phase.generate, Phase.shrink),
            suppress_health_check=list(HealthCheck),
            verbosity=Verbosity.quiet,
        )
        with _progress(title, count) as advance, _caches_in(self.scratch):
            try:
                graph = find(strategy, fails, settings=chosen, random=Random(self.seed))
            except NoSuchExample:
                return None
            if prunes:
                graph = pruned(graph, fails)
        return graph, next(finding for finding in fresh(graph) if finding.kind == pursued)


@contextmanager
def _caches_in(folder: Path) -> Iterator[None]:
    """Hypothesis would leave a folder of its own in the working directory."""
    configuration.set_hypothesis_home_dir(folder / "hypothesis")
    try:
        yield
    finally:
        configuration.set_hypothesis_home_dir(None)


@contextmanager
def _progress(title: str, count: int) -> Iterator[Callable[[bool], None]]:
    """A bar on a terminal, and elsewhere a line for each stage. It is told of each case."""
    if not sys.stderr.isatty():
        log(f"{title}: trying up to {count:,}")
        announced = False

        def announce(shrinking: bool) -> None:
            nonlocal announced
            if shrinking and not announced:
                announced = True
                log(f"{title}: shrinking a failure")

        yield announce
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        search = progress.add_task(title, total=count)
        shrink = progress.add_task("shrinking", total=None, visible=False)
        yield lambda shrinking: progress.update(
            shrink if shrinking else search, advance=1, visible=True
        )
