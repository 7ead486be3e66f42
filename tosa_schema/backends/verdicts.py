"""The verdict on a back end that is given one graph or one test."""

from collections.abc import Callable, Mapping
from functools import partial
from math import prod
from os.path import lexists
from typing import NamedTuple, TypeAlias

import numpy as np

from tosa_schema.backends.backend import Backend, Outcome
from tosa_schema.backends.process import Failure
from tosa_schema.errors import MigrationError, UnpredictableError
from tosa_schema.executor.execution import execute, prepare
from tosa_schema.executor.inputs import take_inputs
from tosa_schema.ir import NormalizedGraph, normalize
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.loading import Reading
from tosa_schema.models import Graph
from tosa_schema.report import InvalidGraphError
from tosa_schema.spec.dtypes import DTYPES, dtype_of
from tosa_schema.spec.tensors import Array
from tosa_schema.suites.descriptor import Descriptor, ExpectedOutput
from tosa_schema.suites.finding import FoundTest
from tosa_schema.suites.judging import output_problems
from tosa_schema.suites.running import OwnRun, Verdict, judge, prepare_test, run_ours
from tosa_schema.suites.tensor_files import load_inputs

_Run: TypeAlias = Callable[[dict[str, Array]], Outcome]


class Attempt(NamedTuple):
    """What a back end made of a valid graph."""

    ours: dict[str, Array]
    theirs: dict[str, Array] | None
    """None after a failure, and from a back end that only compiles."""
    failure: Failure | None
    problems: list[str]
    """What the judge found wrong with its outputs."""

    @property
    def ok(self) -> bool:
        return not (self.failure or self.problems)

    @property
    def reason(self) -> str:
        return f"the back end {self.failure}" if self.failure else "; ".join(self.problems)


def try_graph(
    backend: Backend, graph: Graph, inputs: Mapping[str, Array], limits: Limits = DEFAULT_LIMITS
) -> Attempt:
    """Raises as `run` does if the graph is invalid, or unpredictable on these inputs."""
    prepared = prepare(graph, limits, lambda _: inputs)
    taken = take_inputs(prepared, inputs)
    ours = execute(prepared, taken, None, None, None, limits)
    theirs, failure = backend.run(graph, taken, limits)
    problems = [] if theirs is None else output_problems(prepared, taken, ours, theirs, limits)
    return Attempt(ours, theirs, failure, problems)


def verdict_on_backend(
    backend: Backend, test: Descriptor, reading: Reading, found: FoundTest, limits: Limits
) -> Verdict:
    graph, is_binary = reading.graph, reading.format == "binary" and not reading.partition
    run = partial(backend.run, graph, limits=limits, binary=test.graph if is_binary else None)
    try:
        if not (backend.takes_inputs or test.expected_failure):
            return _compiled(run, test, graph, limits)
        try:
            own = run_ours(test, graph, found, limits)
        except (InvalidGraphError, UnpredictableError) as fault:
            if not test.expected_failure:
                raise
            return _refused(run, _inputs_or_zeros(test, normalize(graph), limits), fault)
        return own if isinstance(own, Verdict) else _computed(run, test, own, limits)
    except MigrationError as error:
        obstacles = "; ".join(map(str, error.obstacles)) or error
        return Verdict("skip", f"the back end's format cannot hold it: {obstacles}")


def _compiled(run: _Run, test: Descriptor, graph: Graph, limits: Limits) -> Verdict:
    """A compiler must take a valid graph, and needs no data for that."""
    prepare_test(test, graph, limits, lambda it: load_inputs(it, test.inputs, limits))
    if failure := run({}).failure:
        return Verdict("fail", f"the back end {failure}")
    return Verdict("pass", "", accepted=True)


def _computed(run: _Run, test: Descriptor, own: OwnRun, limits: Limits) -> Verdict:
    if test.expected_failure:
        return judge(test, *own, limits)
    outputs, failure = run(take_inputs(own.graph, own.inputs))
    if failure or outputs is None:
        return Verdict("fail", f"the back end {failure or 'returned no outputs'}")
    listed = {output.name for output in test.outputs}
    unlisted = (ExpectedOutput(name, "", None, None) for name in outputs if name not in listed)
    test = test._replace(outputs=(*test.outputs, *unlisted))
    return judge(test, *own, limits, outputs)


def _inputs_or_zeros(test: Descriptor, graph: NormalizedGraph, limits: Limits) -> dict[str, Array]:
    """A negative test may store no inputs, and a refusal for lack of them would show nothing."""
    stored = {name: path for name, path in test.inputs.items() if lexists(path)}
    inputs, held = load_inputs(graph, stored, limits), 0
    for value in graph.inputs:
        if value.name not in inputs and value.type in DTYPES:
            shape, dtype = [1 if size < 0 else size for size in value.shape], dtype_of(value.type)
            held += prod(shape) * dtype.itemsize
            limits.check("memory_bytes", held, f"making inputs, of {held:,} bytes,")
            inputs[value.name] = np.zeros(shape, dtype)
    return inputs


def _refused(
    run: _Run, inputs: dict[str, Array], fault: InvalidGraphError | UnpredictableError
) -> Verdict:
    """Only an orderly refusal passes a negative test."""
    try:
        failure = run(inputs).failure
    except InvalidGraphError:
        return Verdict("skip", "an invalid graph cannot be written as MLIR")
    if failure and failure.kind == "refusal":
        return Verdict("pass", "")
    if failure and failure.kind != "no output":
        return Verdict("fail", f"the test expects a refusal, but the back end {failure}")
    if isinstance(fault, UnpredictableError):
        return Verdict("skip", f"the back end took it, as it may: {fault}")
    codes = ", ".join(dict.fromkeys(error.code for error in fault.report.errors))
    return Verdict("fail", f"the graph is invalid ({codes}), but the back end did not refuse it")
