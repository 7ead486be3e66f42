"""Running the tests under some paths: by ourselves, on a back end, or from its saved results."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tosa_schema.backends.backend import DEFAULT_TIMEOUT, Backend, Function, open_backend
from tosa_schema.backends.verdicts import verdict_on_backend
from tosa_schema.codec.reading import Format
from tosa_schema.errors import UsageError
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.report import describe
from tosa_schema.suites.descriptor import require_descriptor
from tosa_schema.suites.finding import FoundTest, PathName, as_paths, find_tests, results_folder
from tosa_schema.suites.picking import unmet_need
from tosa_schema.suites.running import JudgedTest, Verdict, require_own_results, verdict_on_files
from tosa_schema.text import shown_path
from tosa_schema.validator.choices import ANY_TARGET, Choice, Names, read_choice


class Settings(NamedTuple):
    results: Path | None
    source: str | None
    allow_outside: bool
    limits: Limits
    backend: Backend | None = None
    target: Choice = ANY_TARGET
    mapped: bool = False


def run_tests(
    paths: PathName | Iterable[PathName],
    *,
    backend: str | Function | None = None,
    format: Format | None = None,
    llvm: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    results: PathName | None = None,
    level: str | None = None,
    profile: Names = None,
    extensions: Names = None,
    version: str | None = None,
    allow_outside: bool = False,
    limits: Limits = DEFAULT_LIMITS,
) -> list[JudgedTest]:
    """Run and judge every test under the paths. A broken test fails, and never raises.

    The outputs of a `backend`, or those saved in the folder `results`, are judged in place of ours.
    A back end is a function like `run`, or a command; `format`, `llvm` and `timeout` are for that.
    `level`, `profile` and `extensions` name a target as for `validate`, and skip what it need not
    run. `version` overrides the graphs' stamps. A test that names a file outside the folder that
    was given fails, unless `allow_outside` is set.
    """
    settings = Settings(
        None if results is None else Path(results),
        version,
        allow_outside,
        limits,
        optional_backend(backend, format, llvm, timeout),
        read_choice(level, profile, extensions),
    )
    return [JudgedTest(t.name, *run_test(settings, t)[:2]) for t in tests_to_run(paths, settings)]


def optional_backend(
    backend: str | Function | None, format: Format | None, llvm: int | None, timeout: float
) -> Backend | None:
    if backend is None and (format or llvm):
        raise UsageError("--format and --llvm go with --backend")
    return None if backend is None else open_backend(backend, format, llvm, timeout)


def tests_to_run(paths: PathName | Iterable[PathName], settings: Settings) -> list[FoundTest]:
    results = settings.results
    if results and settings.backend:
        raise UsageError("pass either --backend or --results")
    if results and not results.is_dir():
        raise UsageError(f"{shown_path(results)} is not a folder of results")
    found = find_tests(as_paths(paths), results, settings.allow_outside)
    return [t._replace(results=results_folder(t, results)) for t in found] if results else found


def run_test(settings: Settings, found: FoundTest) -> Verdict:
    limits = settings.limits
    try:
        test = require_descriptor(found.descriptor, found.suite, limits)
        if settings.results:
            require_own_results(test, found, settings.results)
        reading = test.read_graph(settings.source, limits, mapped=settings.mapped)
        with reading.locating_faults():
            if need := unmet_need(test, reading.graph, settings.target, limits):
                verdict = Verdict("skip", f"beyond the target: {need}", beyond_target=True)
            elif settings.backend:
                verdict = verdict_on_backend(settings.backend, test, reading, found, limits)
            else:
                verdict = verdict_on_files(test, reading.graph, found, limits)
        reading.check_unchanged()
        return verdict
    except Exception as error:  # one test never stops the rest
        return Verdict("fail", describe(error))


def untested(verdicts: list[Verdict], settings: Settings) -> str | None:
    """Why a run without failures shows nothing. Doing no work passes every negative test."""
    if not any(verdict.status == "pass" for verdict in verdicts):
        return "nothing was tested"
    skipped = any(verdict.status == "skip" and not verdict.beyond_target for verdict in verdicts)
    if (settings.results or (settings.backend and skipped)) and not any(
        verdict.accepted for verdict in verdicts
    ):
        return "nothing was tested but negative tests, which a back end passes by doing no work"
    return None
