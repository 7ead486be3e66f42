"""A graph with its inputs and right outputs, and saving that as a test in Arm's layout."""

import hashlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tosa_schema.backends.layout import files_beside, graph_pieces
from tosa_schema.codec.own_files import OwnFiles
from tosa_schema.codec.reading import Format
from tosa_schema.codec.suffixes import check_output_folder
from tosa_schema.codec.writing import SUFFIXES, dumps
from tosa_schema.errors import TosaError
from tosa_schema.executor.execution import execute, prepare, refuse_incomplete
from tosa_schema.executor.inputs import take_inputs
from tosa_schema.ir import Block, NormalizedGraph, Value
from tosa_schema.ir.edit import replace_with_constants
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.models import Graph
from tosa_schema.spec.dtypes import dtype_of
from tosa_schema.spec.tensors import Array
from tosa_schema.suites.descriptor import read_descriptor
from tosa_schema.suites.finding import DESCRIPTOR


class Case(NamedTuple):
    """A fair test: the graph is valid, and defined on the inputs."""

    graph: Graph
    prepared: NormalizedGraph
    """The graph as it ran, with every size known."""
    inputs: dict[str, Array]
    outputs: dict[str, Array] | None
    """None if it has a CUSTOM operator, whose results only its maker knows."""

    def names(self) -> set[str]:
        """Those of all its tensors."""
        return {name for block in self.prepared.blocks for name in block.values}

    def digest(self) -> bytes:
        digest = hashlib.sha256(dumps(self.graph))
        for array in self.inputs.values():
            digest.update(array.tobytes())
        return digest.digest()

    def tensors(self, names: Collection[str], limits: Limits) -> dict[str, Array]:
        """The values that tensors of the main block have. Only those that are named are kept."""
        found = {name: self.inputs[name] for name in names if name in self.inputs}

        def keep(block: Block, value: Value, array: Array) -> None:
            if block is self.prepared.entry and value.name in names:
                found[value.name] = array

        if len(found) < len(names):
            execute(self.prepared, self.inputs, None, None, keep, limits)
        return found


def make_case(graph: Graph, inputs: Mapping[str, Any], limits: Limits = DEFAULT_LIMITS) -> Case:
    """Raises as `run` does."""
    refuse_incomplete(graph)
    prepared = prepare(graph, limits, lambda _: inputs)
    arrays = take_inputs(prepared, inputs)
    custom = [node for block in prepared.blocks for node in block.nodes if node.op == "CUSTOM"]
    for node in custom:  # so that what follows it still has values to be cut at
        size = sum(value.size * dtype_of(value.type).itemsize for value in node.outputs)
        limits.check("memory_bytes", size, "holding the results of a CUSTOM operator")
        replace_with_constants(node, [np.zeros(v.shape, dtype_of(v.type)) for v in node.outputs])
    outputs = execute(prepared, arrays, None, None, None, limits)
    return Case(graph, prepared, arrays, None if custom else outputs)


class CaseFolder:
    """A folder that holds one whole test at every moment, whichever was saved last."""

    def __init__(
        self,
        place: Path,
        force: bool = False,
        format: Format | None = None,
        llvm: int | None = None,
    ) -> None:
        """The graph is saved as a binary, and also in any other `format` that a back end takes."""
        check_output_folder(place)
        self.place, self._format, self._llvm = place, format or "binary", llvm
        self._files, self._drafts = OwnFiles(place, force), 0
        for name in (DESCRIPTOR, *(f"test{SUFFIXES[f]}" for f in ("binary", self._format))):
            self._files.check(name)
        self._saved = {path.name for path in place.glob("draft*")}  # left by a run that was stopped
        with suppress(TosaError):  # an earlier test's data must not be sent off with this one
            if earlier := read_descriptor(place / DESCRIPTOR, None, DEFAULT_LIMITS):
                graphs = (earlier.graph.with_suffix(suffix) for suffix in SUFFIXES.values())
                self._saved |= {p.name for p in (*earlier.files(), *graphs) if p.parent == place}

    def save_draft(self, case: Case) -> None:
        """Save under new names, so that the last test is whole until the descriptor changes."""
        self._drafts += 1
        self._write(case, f"draft{self._drafts}-")

    def save(self, case: Case) -> None:
        self._write(case, "")

    def _write(self, case: Case, prefix: str) -> None:
        formats: tuple[Format, ...] = ("binary", self._format)
        names = {format: f"{prefix}test{SUFFIXES[format]}" for format in formats}
        files = {
            name: b"".join(graph_pieces(case.graph, format, self._llvm))
            for format, name in names.items()
        }
        expected = case.outputs or {}
        files.update(files_beside(case.prepared, names["binary"], case.inputs, expected, prefix))
        for name in files:
            self._files.check(name)
        try:
            for name, content in files.items():
                self._files.write(name, content)
            for name in self._saved - files.keys():
                self._files.remove(name)
            self._saved = set(files)
        finally:
            self._files.record()
