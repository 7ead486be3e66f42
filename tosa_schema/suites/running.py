"""Running one test, and the verdict on its results."""

import os
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from tosa_schema.errors import InputError, ReadError, UnpredictableError, UsageError
from tosa_schema.executor.execution import execute, prepare, refuse_incomplete
from tosa_schema.ir import NormalizedGraph
from tosa_schema.limits import Limits
from tosa_schema.models import Graph
from tosa_schema.report import InvalidGraphError, Report, describe
from tosa_schema.spec.tensors import Array
from tosa_schema.spec.versions import traits
from tosa_schema.suites.confinement import require_inside
from tosa_schema.suites.descriptor import Descriptor, ExpectedOutput
from tosa_schema.suites.finding import FoundTest
from tosa_schema.suites.judging import Judge, ResultFiles
from tosa_schema.suites.tensor_files import load_inputs, scale_file, stored_file
from tosa_schema.text import printable, quoted, shown_path
from tosa_schema.validator.choices import Choice
from tosa_schema.validator.target import Target
from tosa_schema.validator.validation import examine

NO_FAILURE = "the test expects a failure, but the graph is valid and runs"
BY_RULE_ALONE = "no result is stored, so only its rule was checked, against our own reference"


@dataclass(frozen=True)
class JudgedTest:
    """What became of one test."""

    test: str
    """Its folder."""
    status: Literal["pass", "fail", "skip"]
    reason: str
    """Why it failed or was skipped. For a pass, a remark or nothing."""


class Verdict(NamedTuple):
    status: Literal["pass", "fail", "skip"]
    reason: str
    by_rule_alone: bool = False
    """Whether it passed with the one remark that no result is stored."""
    outputs: int = 0
    """How many outputs were found right."""
    accepted: bool = False
    """Whether it is a valid test that passed."""
    beyond_target: bool = False
    """Whether it was skipped because the target need not pass it."""


class OwnRun(NamedTuple):
    graph: NormalizedGraph
    inputs: dict[str, Array]
    ours: dict[str, Array]


def missing_data(descriptor: Path) -> str:
    folder = printable(shlex.quote(str(descriptor.parent)))
    return (
        "its data is not stored, but generated from meta.data_gen; "
        f"Arm's `tosa_verif_run_tests -t {folder}` makes it"
    )


def prepare_test(
    test: Descriptor,
    loaded: Graph,
    limits: Limits,
    arrays: Callable[[NormalizedGraph], dict[str, Array]],
) -> NormalizedGraph:
    """Unknown sizes come from the `arrays`. But Arm's generator may build a fault from a -1."""
    refuse_incomplete(loaded)
    graph = prepare(loaded, limits, None if test.expected_failure and test.fault else arrays)
    check_level(test, graph, limits)
    return graph


def check_level(test: Descriptor, graph: NormalizedGraph, limits: Limits) -> None:
    """Arm's suites are written for the lowest level, and beyond it a graph is unpredictable."""
    if test.expected_failure and traits(graph.version).levels:
        target = Target(graph.version, Choice(level=0))
        for error in examine(graph, limits, target).errors:
            limit = target.exceeded.get(error)
            raise UnpredictableError(f"{error.location}: {error.message}", limit)


def other_faults(test: Descriptor, fault: Report | InvalidGraphError | UnpredictableError) -> str:
    """A remark if a negative test names a fault and only others were found."""
    fault = fault.report if isinstance(fault, InvalidGraphError) else fault
    if isinstance(fault, Report):
        codes = list(dict.fromkeys(diagnostic.code for diagnostic in fault.errors))
        is_named, found = not test.fault_codes.isdisjoint(codes), ", ".join(codes)
    else:
        is_named, found = fault.code in test.fault_codes, str(fault)
    if is_named or not test.fault:
        return ""
    return f"the test names {printable(test.fault)}, but we found only: {found}"


def run_ours(test: Descriptor, loaded: Graph, found: FoundTest, limits: Limits) -> OwnRun | Verdict:
    """Our run of a test, or the verdict on one that we cannot run. Raises if its graph fails."""
    try:
        graph = prepare_test(test, loaded, limits, lambda it: load_inputs(it, test.inputs, limits))
        if test.lacks_data():
            return Verdict("skip", missing_data(found.descriptor))
        if test.expected_failure and graph.inputs and not test.inputs:
            return Verdict("fail", "the test expects a failure, but the graph is valid")
        inputs = load_inputs(graph, test.inputs, limits)
        return OwnRun(graph, inputs, execute(graph, inputs, None, None, None, limits))
    except UsageError:
        return Verdict("skip", "it has a CUSTOM operator, which only its maker can run")


def require_own_results(test: Descriptor, found: FoundTest, tree: Path) -> None:
    """No link leads a back end's result out of its tree and the suite."""
    if found.results and found.suite:
        theirs = [_result_file(found.results, output.file) for output in test.outputs]
        require_inside([*theirs, *map(scale_file, theirs)], tree.resolve(), found.suite)


def verdict_on_files(test: Descriptor, loaded: Graph, found: FoundTest, limits: Limits) -> Verdict:
    """The verdict on the results that a back end has saved, or else on ours."""
    try:
        own = run_ours(test, loaded, found, limits)
    except (InvalidGraphError, UnpredictableError) as error:
        if not test.expected_failure:
            raise
        return judge_failure(test, error, found.results)
    if isinstance(own, OwnRun):
        return judge(test, *own, limits, found.results)
    if found.results and not test.expected_failure:
        missing = (_missing_result(found.results, output) for output in test.outputs)
        if problem := next(filter(None, missing), None):
            return Verdict("fail", f"{problem}; {own.reason}")
    return own


def judge_failure(
    test: Descriptor, error: InvalidGraphError | UnpredictableError, results: Path | None = None
) -> Verdict:
    """The verdict on a negative test whose graph failed."""
    if results and isinstance(error, InvalidGraphError):
        for output in test.outputs:
            if os.path.lexists(path := _result_file(results, output.file)):
                wrote = f"the back end wrote {shown_path(path)}"
                return Verdict("fail", f"the graph is invalid, but {wrote}")
    return Verdict("pass", other_faults(test, error))


def judge(
    test: Descriptor,
    graph: NormalizedGraph,
    inputs: dict[str, Array],
    ours: dict[str, Array],
    limits: Limits,
    results: Path | Mapping[str, Array] | None = None,
) -> Verdict:
    """The verdict on a test whose graph ran: on `ours`, or on a back end's arrays or folder."""
    if test.expected_failure:
        return Verdict("fail", NO_FAILURE)
    files = ResultFiles(graph, limits)
    try:
        stored, theirs = _read_results(test, files, results)
    except (InputError, ReadError, OSError) as error:
        return Verdict("fail", describe(error))
    judging = Judge(test, graph, inputs, ours, limits)
    if problems := judging.problems(stored, theirs if results else None):
        return Verdict("fail", "; ".join(problems))
    unstored = [one for one in test.outputs if not (results or one.name in stored)]
    unjudged = [quoted(one.name) for one in unstored if not one.precision]
    if unjudged or not test.outputs:
        what = ", ".join(unjudged) or "any output"
        return Verdict("skip", f"there is no expected result and no rule for {what}")
    remarks = [BY_RULE_ALONE, *files.notes] if unstored else files.notes
    by_rule_alone = bool(unstored and not files.notes)
    return Verdict("pass", "; ".join(remarks), by_rule_alone, len(test.outputs), accepted=True)


def _read_results(
    test: Descriptor, files: ResultFiles, results: Path | Mapping[str, Array] | None
) -> tuple[dict[str, Array], dict[str, Array]]:
    """The stored results, and those of the back end."""
    stored, theirs = {}, {}
    for output in test.outputs:
        if (array := files.stored(output)) is not None:
            stored[output.name] = array
        if isinstance(results, Mapping):
            theirs[output.name] = results[output.name]
        elif results:
            if problem := _missing_result(results, output):
                raise InputError(problem)
            path = _result_file(results, output.file)
            theirs[output.name] = files.read(output.name, path)
            if output.stored and path.samefile(output.stored):
                del stored[output.name]  # or it would be compared with itself
    return stored, theirs


def _missing_result(folder: Path, output: ExpectedOutput) -> str | None:
    if os.path.lexists(path := _result_file(folder, output.file)):
        return None
    return f"the result {shown_path(path)} for {quoted(output.name)} is missing"


def _result_file(folder: Path, file: str) -> Path:
    path = Path(file)
    return stored_file(folder / (path.name if path.is_absolute() or ".." in path.parts else path))
