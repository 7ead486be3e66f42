"""Running the graph or the test in one file, on inputs from files."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from tosa_schema.errors import InputError, UnpredictableError
from tosa_schema.executor import random_inputs
from tosa_schema.executor.execution import execute, prepare, refuse_incomplete
from tosa_schema.executor.inputs import take_inputs
from tosa_schema.files.input import STANDARD_INPUT, Input, Warn
from tosa_schema.ir import Block, NormalizedGraph, Value
from tosa_schema.limits import Limits
from tosa_schema.loading import Reading
from tosa_schema.report import InvalidGraphError
from tosa_schema.spec.tensors import Array
from tosa_schema.suites.array_folder import ArrayFolder
from tosa_schema.suites.confinement import suite_of
from tosa_schema.suites.descriptor import Descriptor, read_descriptor
from tosa_schema.suites.expecting import judge_expected, load_expected
from tosa_schema.suites.running import (
    OwnRun,
    Verdict,
    judge,
    judge_failure,
    missing_data,
    prepare_test,
)
from tosa_schema.suites.tensor_files import load_inputs, scale_file
from tosa_schema.text import counted, shown_path

_Arrays = dict[str, Array]


class RunSettings(NamedTuple):
    inputs: dict[str, Path]
    expect: dict[str, Path]
    random: bool
    seed: int
    output: Path | None
    dump: Path | None
    force: bool
    allow_outside: bool


class Result(NamedTuple):
    value: Value
    array: Array
    saved_as: Path | None


class Run(NamedTuple):
    results: list[Result]
    verdict: Verdict | None
    """None unless the file is a test or outputs are expected."""
    failure: str | None = None
    """How the graph failed, in a test that expects it to."""


def run_file(file: Input, settings: RunSettings, warn: Warn, tell: Warn) -> Run:
    """Run a graph or a test. `tell` hears how many tensors were dumped, also if it fails."""
    limits, gives_inputs = file.limits, bool(settings.inputs or settings.random)
    test, reading = read_graph_or_test(file, settings.allow_outside, warn)
    refuse_incomplete(reading.graph)
    files = {**(test.inputs if test else {}), **settings.inputs}
    expected = load_expected(reading.graph, settings.expect, limits)
    spared = [*files.values(), *settings.expect.values()]

    def arrays_for(graph: NormalizedGraph) -> _Arrays:
        given = load_inputs(graph, files, limits)
        if settings.random:
            return random_inputs(reading.graph, seed=settings.seed, given=given, limits=limits)
        return given

    with reading.locating_faults(), _folders(settings, spared, test) as (folder, dump):
        try:
            if test is None:
                graph = prepare(reading.graph, limits, arrays_for)
            else:
                graph = prepare_test(test, reading.graph, limits, arrays_for)
                if test.lacks_data() and not gives_inputs:
                    raise InputError(missing_data(file.path))
            inputs = arrays_for(graph)
            _reserve(graph, folder, dump)
            arrays = _execute(graph, inputs, dump, limits, tell)
        except (InvalidGraphError, UnpredictableError) as error:
            if expected or not (test and test.expected_failure):
                raise
            return Run([], judge_failure(test, error), str(error))
        except InputError as error:
            advice = "" if test or gives_inputs else "\nPass --input NAME=FILE.npy, or --random."
            raise InputError(f"{error}{advice}") from None
        reading.check_unchanged()
        results = []
        for value in dict.fromkeys(graph.outputs):
            array = arrays[value.name]
            path = folder.save((value.name,), array, value.type) if folder else None
            results.append(Result(value, array, path))
    if expected:
        return Run(results, judge_expected(expected, test, OwnRun(graph, inputs, arrays), limits))
    return Run(results, test and judge(test, graph, inputs, arrays, limits))


def read_graph_or_test(
    file: Input, allow_outside: bool, warn: Warn
) -> tuple[Descriptor | None, Reading]:
    suite = None if allow_outside else suite_of(file.path)
    test = None if file.path == STANDARD_INPUT else read_descriptor(file.path, suite, file.limits)
    if test is None:
        return None, file.read(warn)
    reading = test.read_graph(file.version, file.limits, file.partition, mapped=True)
    for warning in reading.warnings:
        warn(f"{shown_path(test.graph)}: {warning}")
    return test, reading


@contextmanager
def _folders(
    settings: RunSettings, inputs: list[Path], test: Descriptor | None
) -> Iterator[list[ArrayFolder | None]]:
    """The folders for the outputs and for the dump: one object, if they are one place."""
    spared = [*inputs, *filter(Path.exists, map(scale_file, inputs))]
    spared += test.files() if test else ()
    places, opened = (settings.output, settings.dump), dict[Path, ArrayFolder]()
    with ExitStack() as stack:
        for place in places:
            if place and place.resolve() not in opened:
                folder = ArrayFolder(place, spared, settings.force)
                opened[place.resolve()] = stack.enter_context(folder)
        yield [opened[place.resolve()] if place else None for place in places]


def _reserve(graph: NormalizedGraph, output: ArrayFolder | None, dump: ArrayFolder | None) -> None:
    """Refuse before the first file is written."""
    if dump:
        for block in graph.blocks:
            for value in (value for node in block.nodes for value in node.outputs):
                dump.reserve(_dumped_as(graph, block, value), value.type)
        for value in graph.inputs:
            dump.reserve((value.name,), value.type)
    if output:
        for value in graph.outputs:
            output.reserve((value.name,), value.type)


def _dumped_as(graph: NormalizedGraph, block: Block, value: Value) -> tuple[str, ...]:
    in_entry = graph.entry and block.name == graph.entry.name
    return (value.name,) if in_entry else (block.name, value.name)


def _execute(
    graph: NormalizedGraph, inputs: _Arrays, folder: ArrayFolder | None, limits: Limits, tell: Warn
) -> _Arrays:
    if folder is None:
        return execute(graph, inputs, None, None, None, limits)

    def save(block: Block, value: Value, array: Array) -> None:
        folder.save(_dumped_as(graph, block, value), array, value.type)

    try:
        results = execute(graph, inputs, None, None, save, limits)
        for value, array in zip(graph.inputs, take_inputs(graph, inputs).values(), strict=True):
            folder.save((value.name,), array, value.type)
        return results
    finally:
        tell(f"saved {counted(len(folder.saved), 'tensor')} in {shown_path(folder.place)}")
