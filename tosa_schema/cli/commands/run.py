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
from tosa_schema.cli.descriptor import Descriptor, read_descriptor
from tosa_schema.cli.npy_files import ArrayFolder, load_array, load_inputs
from tosa_schema.errors import InputError, UnpredictableError
from tosa_schema.executor import random_inputs
from tosa_schema.executor.compare import difference
from tosa_schema.executor.execution import execute, prepare
from tosa_schema.ir import Block, NormalizedGraph, Value
from tosa_schema.limits import Limits
from tosa_schema.report import InvalidGraphError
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
@options.source
@options.limits
def run(
    file: Path,
    inputs: dict[str, Path],
    random: bool,
    seed: int,
    output: Path | None,
    dump: Path | None,
    source: str | None,
    limits: Limits,
) -> None:
    """Execute a graph, or a test that a desc.json of Arm's suites describes."""
    test = read_descriptor(file, limits)
    reading = options.read_and_warn(test.graph if test else file, source, limits)
    if test and test.version and not (source or reading.stamped):
        reading = options.read_and_warn(test.graph, test.version, limits)
    files = {**(test.inputs if test else {}), **inputs}
    spared = [*files.values(), *(test.expected.values() if test else ())]
    # One object for each place, also where -o and --dump name the same.
    folder_at = cache(lambda place: ArrayFolder(place, spared))
    if output and dump and output.resolve() == dump.resolve():
        dump = output
    try:
        graph = prepare(reading.graph, limits)
        arrays = load_inputs(graph, files)
        if random:
            arrays = random_inputs(reading.graph, seed=seed, given=arrays, limits=limits)
        results = _execute(graph, arrays, folder_at(dump) if dump else None, limits)
    except (InvalidGraphError, UnpredictableError) as error:
        if not (test and test.expected_failure):
            raise
        say(f"PASS: it fails, as expected: {error}")
        return
    except InputError as error:
        advice = "" if test or inputs or random else "\nPass --input NAME=FILE.npy, or --random."
        raise InputError(f"{error}{advice}") from None
    declared = {value.name: value for value in graph.outputs}
    folder = folder_at(output) if output else None
    for name, array in results.items():
        saved = f" -> {shown_path(folder.save((name,), array))}" if folder else ""
        say(f"{quoted(name)} {declared[name].describe()}: {_range(array)}{saved}")
    if test and not _judge(test, graph, results):
        sys.exit(FINDINGS)


def _execute(
    graph: NormalizedGraph, inputs: _Arrays, folder: ArrayFolder | None, limits: Limits
) -> _Arrays:
    if folder is None:
        return execute(graph, inputs, None, None, None, limits)

    def save(block: Block, value: Value, array: NDArray[Any]) -> None:
        in_entry = graph.entry and block.name == graph.entry.name
        folder.save((value.name,) if in_entry else (block.name, value.name), array)

    try:
        results = execute(graph, inputs, None, None, save, limits)
        for name, array in inputs.items():
            folder.save((name,), array)
        return results
    finally:
        log(f"saved {counted(len(folder.paths), 'tensor')} in {shown_path(folder.place)}")


def _range(array: NDArray[Any]) -> str:
    if array.dtype.kind in "iub":
        return f"{array.min()} to {array.max()}" if array.size else "empty"
    with np.errstate(invalid="ignore"):
        wide = array.astype(np.float32)
    numbers = wide[~np.isnan(wide)]
    parts = [f"{numbers.min():g} to {numbers.max():g}"] if numbers.size else []
    if numbers.size < wide.size:
        parts.append(f"{wide.size - numbers.size:,} NaN")
    return ", ".join(parts)


def _judge(test: Descriptor, graph: NormalizedGraph, results: _Arrays) -> bool:
    if test.expected_failure:
        say("FAIL: the test expects a failure, but the graph is valid and runs")
        return False
    declared, passed = {value.name: value for value in graph.outputs}, True
    for name, path in test.expected.items():
        if name not in results:
            raise InputError(
                f"the descriptor names the output {quoted(name)}, which the graph lacks"
            )
        value = declared[name]
        expected = load_array(path, value.type, value.shape)
        if expected.dtype.kind not in "biuf" and expected.dtype != results[name].dtype:
            raise InputError(f"{shown_path(path)} does not hold {value.type} values")
        if expected.dtype.kind in "iu" and results[name].dtype.kind in "iu":
            low_bits = expected.astype(results[name].dtype)
            if _may_have_stray_bits(graph) and (low_bits != expected).any():
                log(f"warning: {shown_path(path)} exceeds {value.type}; its low bits are compared")
                expected = low_bits
        if problem := difference(results[name], expected, value.type):
            say(f"FAIL: {quoted(name)}: {problem}")
            passed = False
    if not test.expected:
        log("the descriptor names no expected result, so nothing was compared")
    elif passed:
        say(f"PASS: {counted(len(test.expected), 'output')} as expected")
    return passed


def _may_have_stray_bits(graph: NormalizedGraph) -> bool:
    """Older models save these results in 32 bits and unwrapped; 1.0 keeps unsigned ones signed."""
    return any(
        node.op in ("CAST", "LOGICAL_LEFT_SHIFT", "LOGICAL_RIGHT_SHIFT")
        or node.parameters.get("output_unsigned")
        for block in graph.blocks
        for node in block.nodes
    )
