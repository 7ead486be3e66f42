"""Plants small faults in the proof and the migrations, one at a time, and runs the tests.

The tests first run once as they are, to find those that reach each mutant. Then a forked process
switches one mutant on and runs those tests, quickest first, until one fails or takes far too long.
A mutant in code that runs on import gets a new process and all tests, first those that run a
function of its file. No file is changed. It needs `fork`.

The seed picks a uniform sample of all mutants, outside the files that only `diff` uses. One is
killed if a test fails, or takes 5 seconds more than five times its processor time, and passes
without it. It is `undecided` if tests are left when its seconds are over. Those count as missed, as
do the ones that have `survived` or are `unreached`, also if they mean the same as the source. The
exit status is 1 if fewer than 90% are killed.
"""

import argparse
import functools
import gc
import multiprocessing
import os
import resource
import signal
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate
from pathlib import Path

import pytest

from tools.mutants import Mutant, draw, mutants_of, plant

_DIFF = ("differences.py", "hidden_differences.py")
SOURCES = [
    *(path for path in Path("tosa_schema/compare").rglob("*.py") if path.name not in _DIFF),
    Path("migrations"),
]
TESTS = ["tests/compare", "tests/migrations", "tests/properties/test_comparing.py"]
GOAL = 0.9
_PYTEST = ["--capture=sys", "--assert=plain", "-p", "no:terminal", "-p", "no:cacheprovider"]
_MEMORY = 4 << 30
_FORK, _SPAWN = map(multiprocessing.get_context, ("fork", "spawn"))
_IMPORT = ""
"""Stands for the test that is running while none is."""


class Trial:
    """A pytest plugin that runs some tests with one mutant, and exits with 1 if one fails."""

    def __init__(self, mutant: Mutant | None, seconds: dict[str, float]) -> None:
        self.mutant, self.seconds, self.at = mutant, seconds, _SPAWN.RawValue("i", -1)

    def in_new_process(self) -> None:
        self._limit(60)
        plant([self.mutant], lambda name: True)
        files = dict.fromkeys(test.partition("::")[0] for test in self.seconds)
        os._exit(pytest.main([*_PYTEST, *files], plugins=[self]))

    def in_fork(self, survey: "Survey") -> None:
        survey.switched_on = self.mutant and self.mutant.name
        survey.session.config.pluginmanager.register(self)
        self._run(survey.session)

    def _limit(self, seconds: float) -> None:
        # Processor time, so that a busy machine kills no mutant. The signal ends the process.
        signal.setitimer(signal.ITIMER_PROF, 5 + 5 * seconds)
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))

    def pytest_runtestloop(self, session: pytest.Session) -> None:
        if session.testsfailed:  # on import
            os._exit(1)
        self._run(session)

    def _run(self, session: pytest.Session) -> None:
        items = {item.nodeid: item for item in session.items}
        for index, (test, seconds) in enumerate(self.seconds.items()):
            self.at.value = index
            self._limit(seconds)
            if item := items.get(test):
                item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        os._exit(0)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo) -> None:
        if call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            os._exit(1)


class Survey:
    """A pytest plugin that finds the tests that reach each mutant, and then tries the mutants."""

    current: "Survey"
    """How forked workers find it."""

    def __init__(self, mutants: list[Mutant], jobs: int, patience: float) -> None:
        self.mutants, self.jobs, self.patience = mutants, jobs, patience
        self.switched_on: str | None = None
        self.running = _IMPORT
        self.reached_by: dict[str, set[str]] = defaultdict(set)
        self.seconds: dict[str, float] = {}
        self.failed: set[str] = set()
        self.killed: int | None = None

    def is_on(self, name: str) -> bool:
        if self.running not in self.reached_by[name]:
            frame = sys._getframe(1)
            while frame and frame.f_code.co_name != "exec_module":  # a test may import lazily
                frame = frame.f_back
            self.reached_by[name] |= {self.running, _IMPORT} if frame else {self.running}
        return name == self.switched_on

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not report.passed:
            self.failed.add(report.nodeid)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            print(report.longreprtext, file=sys.__stderr__)

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed or not session.items:
            return True
        self.session, Survey.current = session, self
        caches = _caches({mutant.path for mutant in self.mutants})
        gc.freeze()  # or each fork would copy all memory
        for item in session.items:
            self.running, start = item.nodeid, time.process_time()
            item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
            self.seconds[item.nodeid] = time.process_time() - start
            for cache in caches:  # which would hide the code behind it from the next test
                cache.cache_clear()
        gc.freeze()
        print(f"{len(self.seconds)} tests take {sum(self.seconds.values()):.0f} s", flush=True)
        for test in sorted(self.failed):
            print(f"left out, as it does not pass: {test}", flush=True)
        self.killed = 0
        with ProcessPoolExecutor(self.jobs, _FORK) as pool:
            for mutant, killer in zip(self.mutants, pool.map(_killer, self.mutants), strict=True):
                self.killed += killer is not None
                self._print(mutant, killer)
        return True

    def _print(self, mutant: Mutant, killer: str | None) -> None:
        fate = "survived" if self.reached_by[mutant.name] else "unreached"
        if len(self.tests_for(mutant)) < len(self._candidates(mutant)):
            fate = "undecided"
        place = f"{os.path.relpath(mutant.path)}:{mutant.line}:{mutant.column}"
        words = f"{mutant.name} {place}: {mutant.change}"
        print(f"killed {words}  by {killer}" if killer else f"{fate} {words}", flush=True)

    def _candidates(self, mutant: Mutant) -> list[str]:
        """The tests that could notice, likeliest first."""
        tests, near = self.reached_by[mutant.name], self.reached_by[str(mutant.path)]
        tests = set(self.seconds) if _IMPORT in tests else tests
        return sorted(tests - self.failed, key=lambda test: (test not in near, self.seconds[test]))

    def tests_for(self, mutant: Mutant) -> dict[str, float]:
        tests = self._candidates(mutant)
        starts = accumulate(map(self.seconds.get, tests), initial=0)
        return {
            t: self.seconds[t] for t, at in zip(tests, starts, strict=False) if at < self.patience
        }

    def first_failure(self, mutant: Mutant | None, tests: dict[str, float]) -> str | None:
        trial = Trial(mutant, tests)
        if mutant and _IMPORT in self.reached_by[mutant.name]:
            process = _SPAWN.Process(target=trial.in_new_process)
        else:
            process = _FORK.Process(target=trial.in_fork, args=(self,))
        process.start()
        process.join()
        return [*tests, "the import"][trial.at.value] if process.exitcode else None


def _caches(paths: set[Path]) -> list:
    """The cached functions of these files."""
    kind = type(functools.cache(int))
    cached = [found for found in gc.get_objects() if type(found) is kind]
    codes = [(cache, getattr(cache.__wrapped__, "__code__", None)) for cache in cached]
    return [cache for cache, code in codes if code and Path(code.co_filename).resolve() in paths]


def _killer(mutant: Mutant) -> str | None:
    """A test that fails with the mutant, and passes in a like process without."""
    survey = Survey.current
    while test := survey.first_failure(mutant, tests := survey.tests_for(mutant)):
        if test not in tests or not survey.first_failure(None, {test: tests[test]}):
            return test
        survey.failed.add(test)
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=300, help="mutants to draw")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=15, help="of tests for each mutant")
    parser.add_argument("--sources", type=Path, nargs="+", default=SOURCES)
    parser.add_argument("--tests", nargs="+", default=TESTS)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="mutants of an earlier run")
    options = parser.parse_args()
    mutants = mutants_of(options.sources)
    if unknown := set(options.only or ()) - {mutant.name for mutant in mutants}:
        parser.error(f"the source has no mutant {', '.join(sorted(unknown))}")
    chosen = [mutant for mutant in mutants if not options.only or mutant.name in options.only]
    survey = Survey(draw(chosen, options.count, options.seed), options.jobs, options.seconds)
    plant(survey.mutants, survey.is_on)
    pytest.main([*_PYTEST, *options.tests], plugins=[survey])
    if survey.killed is None:
        parser.error("the tests could not be collected")
    print(f"{survey.killed} of {len(survey.mutants)} killed, drawn from {len(mutants)}")
    return survey.killed < GOAL * len(survey.mutants)


if __name__ == "__main__":
    sys.exit(main())
