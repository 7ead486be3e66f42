"""`reduce`: its steps in turn until none gains, and the account of what is left."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any, TypeAlias

import numpy as np

from tosa_schema.backends.backend import DEFAULT_TIMEOUT, Backend, Function, open_backend
from tosa_schema.backends.cases import Case, CaseFolder, make_case
from tosa_schema.backends.reducing import operators
from tosa_schema.backends.reducing.reducer import Candidate, Reducer
from tosa_schema.backends.reducing.shapes import shrink_shapes
from tosa_schema.backends.reducing.values import kept_values, plain_values, without_unused
from tosa_schema.builder import Builder
from tosa_schema.codec.reading import Format
from tosa_schema.codec.watching import watching_mapped_files
from tosa_schema.errors import UsageError
from tosa_schema.executor import random_inputs
from tosa_schema.ir import Node, NormalizedGraph, Value, normalize
from tosa_schema.ir.lookup import block_title, find_block
from tosa_schema.ir.write import write
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.models import Graph
from tosa_schema.report import Location
from tosa_schema.rewrite.extract import extract
from tosa_schema.spec.tensors import Array
from tosa_schema.suites.finding import PathName
from tosa_schema.text import counted
from tosa_schema.validator.locating import locate
from tosa_schema.validator.unknown_sizes import is_open

Progress: TypeAlias = Callable[[str], object]

_CUTS = (operators.cut_tail, operators.cut_head, operators.cut_between, operators.enter_branch)
_SIMPLIFICATIONS = (operators.drop_outputs, shrink_shapes, plain_values)


@dataclass(frozen=True)
class Reduction:
    """The smallest test that was found."""

    graph: Graph
    inputs: dict[str, Array]
    outputs: dict[str, Array] | None
    """The right results. None if a CUSTOM operator is left."""
    reason: str
    """How the back end fails on it: what it printed, or the first wrong element."""
    operators: tuple[Location, ...]
    """Where those that are left stand in the graph that was given."""
    kept: tuple[str, ...]
    """The tensors and parameters whose values the failure needs."""
    is_general: bool
    """Whether it fails so on an unrelated graph too, which acquits the operators."""
    runs: int
    other_failures: int
    """The runs that failed in another way."""


@watching_mapped_files
def reduce(
    graph: Graph,
    backend: str | Function,
    inputs: Mapping[str, Any] | None = None,
    *,
    output: PathName | None = None,
    force: bool = False,
    match: str | None = None,
    format: Format | None = None,
    llvm: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    seed: int = 0,
    progress: Progress | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Reduction:
    """Shrink a valid graph while a back end crashes, refuses or is wrong in the same way.

    Inputs that are not given are drawn from `seed`. The folder `output` holds the best test so far.
    `match` is a regular expression for what the back end prints when the failure is the same.
    `progress` is called with a line for each gain. Raises `UsageError` if the back end is right.
    """
    opened = open_backend(backend, format, llvm, timeout)
    try:
        pattern = None if match is None else re.compile(match)
    except re.error as error:
        raise UsageError(f"--match is no regular expression: {error}") from None
    folder = None if output is None else CaseFolder(Path(output), force, format, llvm)
    case = make_case(graph, random_inputs(graph, seed=seed, given=inputs, limits=limits), limits)
    return reduce_case(opened, case, folder, match=pattern, progress=progress, limits=limits)


def reduce_case(
    backend: Backend,
    case: Case,
    folder: CaseFolder | None = None,
    *,
    match: re.Pattern[str] | None = None,
    progress: Progress | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Reduction:
    def on_best(reducer: Reducer) -> None:
        if folder:
            folder.save_draft(reducer.best)
        if progress:
            progress(f"run {reducer.runs}: {_size(reducer.best)}")

    reducer = Reducer(backend, case, match, limits, on_best)
    public = without_unused(normalize(extract(case.graph)))
    if not reducer.attempt(lambda: (public, case.inputs)):
        raise UsageError(
            f"{reducer.symptom}\nBut it did not fail so on a copy without source paths and unused "
            "tensors. If only its message varies, pass --match with the part that does not"
        )
    if any(map(is_open, normalize(public).inputs)):
        reducer.attempt(lambda: (write(reducer.best.prepared), case.inputs))
    # A simpler case may need fewer operators, and the reverse.
    while _repeat(reducer, _CUTS) | _repeat(reducer, _SIMPLIFICATIONS):
        pass
    best = reducer.best
    if folder:
        folder.save(best)
    left = _origins(normalize(best.graph), normalize(case.graph), reducer.block)
    is_general = reducer.never_differed and _fails_on_another(reducer, left)
    return Reduction(
        best.graph,
        best.inputs,
        best.outputs,
        str(reducer.symptom),
        left,
        kept_values(best),
        is_general,
        reducer.runs,
        reducer.other_failures,
    )


def _fails_on_another(reducer: Reducer, left: tuple[Location, ...]) -> bool:
    """A wrong flag or version fails on any graph, and the last operator would get the blame."""

    def unrelated() -> Candidate:
        b = Builder()
        x = b.input("x", "INT32", [1])
        b.output("y", b.clz(x) if any(at.operator == "ABS" for at in left) else b.abs(x))
        return b.build(reducer.best.graph.VERSION), {"x": np.ones(1, np.int32)}

    case = reducer.fair(unrelated)
    return bool(case and reducer.reproduce(case))


def _repeat(reducer: Reducer, steps: tuple[Callable[[Reducer], None], ...]) -> bool:
    """Take the steps until they gain nothing, and return whether they gained at all."""
    first, last = reducer.best, None
    while last is not reducer.best:
        last = reducer.best
        for step in steps:
            step(reducer)
    return reducer.best is not first


def _size(case: Case) -> str:
    blocks = normalize(case.graph).blocks
    count = sum(len(operators.computing(block)) for block in blocks)
    values = [v for block in case.prepared.blocks for v in block.values.values()]
    elements = sum(value.size for value in values if value.is_input or value.constant)
    own = f"{counted(len(kept_values(case)), 'tensor')} not plain"
    return f"{counted(count, 'operator')}, {counted(elements, 'element')} of data, {own}"


def _origins(
    part: NormalizedGraph, whole: NormalizedGraph, home: str | None
) -> tuple[Location, ...]:
    """Tensors keep their names through every step."""
    found = []
    for block in part.blocks:
        source = block
        with suppress(UsageError):  # a branch that was copied for other sizes
            source = find_block(whole, home if block is part.entry else block_title(block))
        nodes = defaultdict(list)
        for node in operators.computing(source):
            nodes[node.op, _names(node.outputs)].append(node)
        for node in operators.computing(block):
            # Results do not tell apart the operators that have none, or write one variable.
            alike = nodes[node.op, _names(node.outputs)] or [node]
            alike.remove(origin := max(alike, key=partial(_likeness, node)))
            at = locate(source, origin, *origin.outputs[:1])
            file = at.source_file and PureWindowsPath(at.source_file).name
            found.append(replace(at, source_file=file))
    return tuple(found)


def _names(values: Sequence[Value]) -> tuple[str, ...]:
    return tuple(value.name for value in values)


def _likeness(node: Node, other: Node) -> tuple[bool, int]:
    shared = (node.parameters.get(name) == given for name, given in other.parameters.items())
    return _names(node.inputs) == _names(other.inputs), sum(shared)
