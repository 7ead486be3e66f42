"""Choosing what each output of a test is held to, and reading the results to be judged."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from tosa_schema.errors import InputError
from tosa_schema.executor.compare import difference
from tosa_schema.ir import NormalizedGraph, Value
from tosa_schema.limits import Limits
from tosa_schema.spec.dtypes import ALL_FLOATS, RANGES, dtype_of
from tosa_schema.spec.tensors import Array
from tosa_schema.suites.checks import Standard
from tosa_schema.suites.compliance import Precision
from tosa_schema.suites.descriptor import Descriptor, ExpectedOutput
from tosa_schema.suites.precision_rules import EXACT, leeway, specified
from tosa_schema.suites.reference import Reference, is_network
from tosa_schema.suites.tensor_files import as_bits, load_array, saved_dtypes
from tosa_schema.text import listed, printable, quoted

# Older models save the results of these in 32 bits, without wrapping them.
_UNWRAPPED = ("CAST", "LOGICAL_LEFT_SHIFT", "LOGICAL_RIGHT_SHIFT")


class ResultFiles:
    """Reads the files that hold a graph's outputs."""

    def __init__(self, graph: NormalizedGraph, limits: Limits, *, any_dtype: bool = False) -> None:
        """`any_dtype` takes numbers of a dtype that no release saves the type in."""
        self._limits, self._any_dtype = limits, any_dtype
        self._declared = {value.name: value for value in graph.outputs}
        nodes = [node for block in graph.blocks for node in block.nodes]
        self._unsigned = any(node.parameters.get("output_unsigned") for node in nodes)
        self._unwrapped = any(node.op in _UNWRAPPED for node in nodes)
        self._unrounded = leeway(graph.version).truncated
        self.notes: list[str] = []

    def declared(self, name: str) -> Value:
        if name not in self._declared:
            raise InputError(
                f"the descriptor names the output {quoted(name)}, which the graph lacks"
            )
        return self._declared[name]

    def stored(self, output: ExpectedOutput) -> Array | None:
        self.declared(output.name)
        return self.read(output.name, output.stored, stored=True) if output.stored else None

    def read(self, name: str, path: Path, *, stored: bool = False) -> Array:
        """In the dtype of the output's type, unless an integer does not fit it."""
        value, shown = self.declared(name), printable(str(path))
        array, dtype = load_array(path, value.type, value.shape, self._limits), dtype_of(value.type)
        if self._unsigned or dtype.kind == "u":
            array = as_bits(array, value.type)
        if array.dtype not in saved_dtypes(value.type):
            if not (self._any_dtype and array.dtype.kind in "biuf"):
                raise InputError(f"{shown} does not hold {value.type} values, but {array.dtype}")
            return array
        if array.dtype == dtype:
            return array
        with np.errstate(all="ignore"):
            narrow = array.astype(dtype)
        if np.array_equal(narrow.astype(array.dtype), array, equal_nan=True):
            return narrow
        if value.type in RANGES and stored and self._unwrapped:
            self.notes.append(f"{shown} exceeds {value.type}; its low bits are compared")
            return narrow
        if value.type in RANGES:
            return array
        if stored or value.type in self._unrounded:
            return narrow
        raise InputError(f"{shown} does not hold {value.type} values, but finer ones")


class Judge:
    """Judges the outputs of one valid graph on inputs for which it is predictable."""

    def __init__(
        self,
        test: Descriptor,
        graph: NormalizedGraph,
        inputs: Mapping[str, Array],
        ours: Mapping[str, Array],
        limits: Limits,
    ) -> None:
        self._graph, self._inputs, self._ours, self._limits = graph, inputs, ours, limits
        self._origin = test.origin or graph.version
        self._declared = {value.name: value for value in graph.outputs}
        self._references: dict[bool, Reference] = {}
        self._is_exact = not any(
            node.parameters.get("rounding_mode") == "INEXACT_ROUND"
            or any(value.type in ALL_FLOATS for value in (*node.inputs, *node.outputs))
            for block in graph.blocks
            for node in block.nodes
        )

    def problem(
        self, output: ExpectedOutput, stored: Array | None, theirs: Array | None = None
    ) -> str | None:
        """What is wrong with the stored result or with a back end's, which is ours by default."""
        value, ours = self._declared[output.name], self._ours[output.name]
        got = ours if theirs is None else theirs
        for what, array in (("the result", got), ("the stored result", stored)):
            if array is not None and array.shape != ours.shape:
                shapes = f"{listed(array.shape)}, expected {listed(ours.shape)}"
                return f"{quoted(output.name)}: the shape of {what} is {shapes}"
        with np.errstate(all="ignore"):
            found = self._compare(output, value, got, stored)
        return found and f"{quoted(output.name)}: {found}"

    def _compare(
        self, output: ExpectedOutput, value: Value, got: Array, stored: Array | None
    ) -> str | None:
        rule, version, ours = output.precision, self._graph.version, self._ours[output.name]
        if self._standard(value, rule, version) is None:
            return difference(got, ours if stored is None else stored, value.type)
        # A stored result is one more implementation's: near the reference, and not it.
        if stored is not None and output.stored:
            found = self._breach(value, stored, rule, version)
            if found and not self._was_expected(value, stored, rule):
                return f"{found}, in the stored result {printable(output.stored.name)}"
            if got is not ours and got.tobytes() == stored.tobytes():
                return None
        return self._breach(value, got, rule, version)

    def _was_expected(self, value: Value, stored: Array, rule: Precision | None) -> bool:
        """Whether a stored result is as good as the model of its own version made them."""
        model = leeway(self._origin)
        rule = rule if self._origin == self._graph.version else None
        standard = self._standard(value, rule, self._origin)
        if standard is None or (standard.step and standard.step.node.op in model.imprecise):
            return not difference(stored, self._ours[value.name], value.type)
        cut_off = value.type in model.truncated
        return not standard.problem(standard.untruncated(stored) if cut_off else stored)

    def _breach(self, value: Value, got: Array, rule: Precision | None, version: str) -> str | None:
        standard = self._standard(value, rule, version)
        if standard is None:
            return difference(got, self._ours[value.name], value.type)
        found = standard.problem(got)
        if found and leeway(version).flushed_inputs:
            flushed = self._standard(value, rule, version, flush=True)
            return found if flushed is None or flushed.problem(got) else None
        return found

    def _standard(
        self, value: Value, rule: Precision | None, version: str, *, flush: bool = False
    ) -> Standard | None:
        """None where only the bound for networks applies, which for integers is equality."""
        if rule in (None, EXACT) and self._is_exact:
            return None
        if rule is None and is_network(self._graph):
            return None
        if flush not in self._references:
            self._references[flush] = Reference(
                self._graph, self._inputs, self._limits, flush=flush
            )
        reference, given = self._references[flush], rule is not None
        step = reference.maker(value)
        if rule is None and reference.operators <= 1:
            rule = specified(step, version) if step else None if reference.operators else EXACT
        if rule is None:
            return None
        exact = reference.outputs[value.name]
        return Standard(rule, exact, value.type, step, version, given, self._limits)
