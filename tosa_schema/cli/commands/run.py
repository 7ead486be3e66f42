"""`tosa-schema run`."""

import sys
from functools import cache
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from tosa_schema.cli import options
from tosa_schema.cli.console import FINDINGS, log, say, shown_path
from tosa_schema.errors import InputError, UnpredictableError
from tosa_schema.executor import random_inputs
from tosa_schema.executor.execution import execute, prepare
from tosa_schema.executor.inputs import take_inputs
from tosa_schema.ir import Block, NormalizedGraph, Value
from tosa_schema.limits import Limits
from tosa_schema.numerics.reals import numbers_of
from tosa_schema.report import InvalidGraphError
from tosa_schema.suites.array_folder import ArrayFolder
from tosa_schema.suites.confinement import suite_of
from tosa_schema.suites.descriptor import Descriptor, read_descriptor
from tosa_schema.suites.judging import Judge, ResultFiles
from tosa_schema.suites.running import (
    BY_RULE_ALONE,
    NO_FAILURE,
    missing_data,
    other_faults,
    prepare_test,
)
from tosa_schema.suites.tensor_files import load_inputs, scale_file
from tosa_schema.text import counted, quoted

_Arrays = dict[str, NDArray[Any]]
_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@options.file
@options.inputs
@click.option("--random", is_flag=True, help="Draw the inputs that are not given.")
@options.seed
@click.option("-o", "--output", type=_FOLDER, metavar="DIR", help="Save the outputs as .npy files.")
@click.option("--dump", type=_FOLDER, metavar="DIR", help="Save every tensor as a .npy file.")
@click.option("--force", is_flag=True, help="Also replace files that no earlier run wrote.")
@options.allow_outside
@options.source
@options.partition
@options.limits
def run(
    file: Path,
    inputs: dict[str, Path],
    random: bool,
    seed: int,
    output: Path | None,
    dump: Path | None,
    force: bool,
    allow_outside: bool,
    source: str | None,
    partition: int | None,
    limits: Limits,
) -> None:
    """Execute a graph, or a test that a desc.json of Arm's suites describes."""
    suite = None if allow_outside else suite_of(file)
    test = None if str(file) == "-" else read_descriptor(file, suite, limits)
    if test:
        reading = test.read_graph(source, limits, partition, mapped=True)
        for warning in reading.warnings:
            log(f"warning: {shown_path(test.graph)}: {warning}")
    else:
        reading = options.read_and_warn(file, source, limits, partition)
    files = {**(test.inputs if test else {}), **inputs}
    spared = [
        *files.values(),
        *filter(Path.exists, map(scale_file, files.values())),
        *(test.files() if test else ()),
    ]
    folder, dump_folder = _folders(output, dump, spared, force)

    def arrays_for(graph: NormalizedGraph) -> _Arrays:
        given = load_inputs(graph, files, limits)
        return (
            random_inputs(reading.graph, seed=seed, given=given, limits=limits) if random else given
        )

    try:
        if test is None:
            graph = prepare(reading.graph, limits, arrays_for)
        else:
            graph = prepare_test(test, reading.graph, limits, arrays_for)
            if test.awaits_data() and not (inputs or random):
                raise InputError(missing_data(file))
        arrays = arrays_for(graph)
        _reserve(graph, folder, dump_folder)
        results = _execute(graph, arrays, dump_folder, limits)
    except (InvalidGraphError, UnpredictableError) as error:
        if not (test and test.expected_failure):
            raise
        say(f"PASS: it fails, as expected: {error}")
        if remark := other_faults(test, error):
            log(f"warning: {remark}")
        return
    except InputError as error:
        advice = "" if test or inputs or random else "\nPass --input NAME=FILE.npy, or --random."
        raise InputError(f"{error}{advice}") from None
    reading.check_unchanged()
    declared = {value.name: value for value in graph.outputs}
    for name, array in results.items():
        type = declared[name].type
        saved = f" -> {shown_path(folder.save((name,), array, type))}" if folder else ""
        say(f"{quoted(name)} {declared[name].describe()}: {_range(numbers_of(array))}{saved}")
    if test and not _judge(test, graph, arrays, results, limits):
        sys.exit(FINDINGS)


def _folders(
    output: Path | None, dump: Path | None, spared: list[Path], force: bool
) -> tuple[ArrayFolder | None, ArrayFolder | None]:
    """One object for each place, also where -o and --dump name the same."""
    context = click.get_current_context()
    folder_at = cache(lambda place: context.with_resource(ArrayFolder(place, spared, force)))
    if output and dump and output.resolve() == dump.resolve():
        dump = output
    return folder_at(output) if output else None, folder_at(dump) if dump else None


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
    graph: NormalizedGraph, inputs: _Arrays, folder: ArrayFolder | None, limits: Limits
) -> _Arrays:
    if folder is None:
        return execute(graph, inputs, None, None, None, limits)

    def save(block: Block, value: Value, array: NDArray[Any]) -> None:
        folder.save(_dumped_as(graph, block, value), array, value.type)

    try:
        results = execute(graph, inputs, None, None, save, limits)
        for value, array in zip(graph.inputs, take_inputs(graph, inputs).values(), strict=True):
            folder.save((value.name,), array, value.type)
        return results
    finally:
        log(f"saved {counted(len(folder.saved), 'tensor')} in {shown_path(folder.place)}")


def _range(array: NDArray[Any]) -> str:
    if array.dtype.kind in "iub":
        return f"{array.min()} to {array.max()}" if array.size else "empty"
    numbers = array[~np.isnan(array)]
    parts = [f"{numbers.min():g} to {numbers.max():g}"] if numbers.size else []
    if numbers.size < array.size:
        parts.append(f"{array.size - numbers.size:,} NaN")
    return ", ".join(parts)


def _judge(
    test: Descriptor, graph: NormalizedGraph, inputs: _Arrays, results: _Arrays, limits: Limits
) -> bool:
    if test.expected_failure:
        say(f"FAIL: {NO_FAILURE}")
        return False
    files = ResultFiles(graph, limits, any_dtype=True)
    judged = [output for output in test.outputs if output.stored or output.precision]
    stored = {one.name: array for one in judged if (array := files.stored(one)) is not None}
    problems = Judge(test, graph, inputs, results, limits).problems(stored)
    for note in files.notes:
        log(f"warning: {note}")
    for problem in problems:
        say(f"FAIL: {problem}")
    if not judged:
        log("the descriptor names no expected result, so nothing was compared")
    elif not problems:
        if not stored:
            log(f"note: {BY_RULE_ALONE}")
        say(f"PASS: {counted(len(judged), 'output')} as expected")
    return not problems
