"""Choosing what each output of a test is held to, and reading the results to be judged."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from tosa_schema.codec.arrays import with_scales
from tosa_schema.errors import InputError
from tosa_schema.ir import NormalizedGraph, Value
from tosa_schema.limits import Limits
from tosa_schema.numerics.tolerance import difference
from tosa_schema.ops.precision import EXACT, Precision
from tosa_schema.ops.registry import declaration
from tosa_schema.spec.dtypes import ALL_FLOATS, RANGES, SCALED, dtype_of
from tosa_schema.spec.tensors import Array
from tosa_schema.spec.versions import between
from tosa_schema.suites.checks import Standard, scale_outputs
from tosa_schema.suites.descriptor import Descriptor, ExpectedOutput, of_outputs
from tosa_schema.suites.network_bound import NetworkBound
from tosa_schema.suites.precision_rules import leeway, specified
from tosa_schema.suites.reference import Reference, is_network
from tosa_schema.suites.tensor_files import as_bits, load_array, saved_dtypes
from tosa_schema.text import listed, printable, quoted, shown_path


class ResultFiles:
    """Reads the files that hold a graph's outputs."""

    def __init__(self, graph: NormalizedGraph, limits: Limits) -> None:
        self._limits = limits
        self._declared = {value.name: value for value in graph.outputs}
        nodes = [node for block in graph.blocks for node in block.nodes]
        self._unsigned = any(node.parameters.get("output_unsigned") for node in nodes)
        self._unwrapped = any(declaration(node.op).model_may_not_wrap for node in nodes)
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
        """An output's array, in the dtype of its type unless an integer does not fit that."""
        value, shown = self.declared(name), shown_path(path)
        array, dtype = load_array(path, value.type, value.shape, self._limits), dtype_of(value.type)
        if self._unsigned or dtype.kind == "u":
            array = as_bits(array, value.type)
        if array.dtype not in saved_dtypes(value.type):
            raise InputError(f"{shown} does not hold {value.type} values, but {array.dtype}")
        if array.dtype == dtype:
            return array
        with np.errstate(all="ignore"):
            narrow = array.astype(dtype)
        if np.array_equal(narrow.astype(array.dtype), array, equal_nan=True):
            return narrow
        if value.type in RANGES and stored and self._unwrapped:
            self.notes.append(
                f"{printable(path.name)} exceeds {value.type}; its low bits are compared"
            )
            return narrow
        if value.type in RANGES:
            return array
        if stored or value.type in self._unrounded:
            return narrow
        raise InputError(f"{shown} does not hold {value.type} values, but finer ones")


def _model_errs(standard: Standard, version: str) -> bool:
    last = standard.step.call.operator.model_errs_until if standard.step else None
    return last is not None and between(version, until=last)


def _says_nothing(standard: Standard) -> bool:
    """Whether a rule that the test did not ask for would pass all zeros for a real result."""
    if standard.given or standard.type not in ALL_FLOATS:
        return False
    is_real = np.isfinite(standard.exact) & (standard.exact != 0)
    return bool(is_real.any()) and not standard.problem(np.where(is_real, 0.0, standard.exact))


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
        self._outputs, named = test.outputs, {output.name for output in test.outputs}
        self._scales = dict(pair for pair in scale_outputs(graph).items() if named.issuperset(pair))
        self._origin = test.origin or graph.version
        self._declared = {value.name: value for value in graph.outputs}
        self._references: dict[bool, Reference] = {}
        self._network = NetworkBound(graph, inputs, ours, limits, self._joined)
        self._is_exact = not any(
            node.parameters.get("rounding_mode") == "INEXACT_ROUND"
            or any(value.type not in RANGES for value in (*node.inputs, *node.outputs))
            for block in graph.blocks
            for node in block.nodes
        )

    def problems(
        self, stored: Mapping[str, Array], theirs: Mapping[str, Array] | None = None
    ) -> list[str]:
        """What is wrong with the stored results or with a back end's, which are ours by default."""
        names = [output.name for output in self._outputs]
        if theirs is not None and (missing := [name for name in names if name not in theirs]):
            return [f"{quoted(name)}: the result is missing" for name in missing]
        given = {"the result": theirs or {}, "the stored result": stored}
        found = [
            f"{quoted(name)}: the shape of {what} is {listed(array.shape)}, "
            f"expected {listed(self._ours[name].shape)}"
            for what, arrays in given.items()
            for name, array in arrays.items()
            if array.shape != self._ours[name].shape
        ]
        if found:
            return found
        stored, got = self._joined(stored), self._joined({**self._ours, **(theirs or {})})
        for output in self._outputs:
            name = output.name
            if name in self._scales.values():
                continue
            if name in stored or output.precision or theirs:
                with np.errstate(all="ignore"):
                    problem = self._compare(output, got[name], stored.get(name), bool(theirs))
                found += [f"{quoted(name)}: {problem}"] if problem else []
        return found

    def _joined(self, arrays: Mapping[str, Array]) -> dict[str, Array]:
        """Values and scales that are two outputs can only be judged as one."""
        joined = dict(arrays)
        for name, scales in self._scales.items():
            if name in arrays or scales in arrays:
                parts = (arrays.get(part, self._ours[part]) for part in (name, scales))
                joined[name] = with_scales(next(parts), next(parts), self._type(name))
        return joined

    def _type(self, name: str) -> str:
        type = self._declared[name].type
        return SCALED[type] if name in self._scales else type

    def _difference(self, name: str, got: Array, want: Array | None = None) -> str | None:
        want = self._joined(self._ours)[name] if want is None else want
        return difference(got, want, self._type(name))

    def _compare(
        self, output: ExpectedOutput, got: Array, stored: Array | None, is_theirs: bool
    ) -> str | None:
        name, rule, version = output.name, output.precision, self._graph.version
        if self._is_exact and rule in (None, EXACT):
            return self._difference(name, got, stored)
        # A stored result is one more implementation's: near the reference, and not it.
        if stored is not None:
            found = self._breach(name, stored, rule, version)
            if found and not self._was_expected(name, stored, rule):
                file = f" {printable(output.stored.name)}" if output.stored else ""
                return f"{found}, in the stored result{file}"
            if is_theirs and got.tobytes() == stored.tobytes():
                return None
        return self._breach(name, got, rule, version)

    def _was_expected(self, name: str, stored: Array, rule: Precision | None) -> bool:
        """Whether a stored result is as good as the model of its own version made them."""
        rule = rule if self._origin == self._graph.version else None
        standard = self._standard(name, rule, self._origin)
        if standard is None or _model_errs(standard, self._origin):
            return not self._as_network(name, stored)
        cut_off = standard.type in leeway(self._origin).truncated
        found = standard.problem(standard.untruncated(stored) if cut_off else stored)
        return not (found or (_says_nothing(standard) and self._as_network(name, stored)))

    def _as_network(self, name: str, got: Array) -> str | None:
        return self._network.problem(self._declared[name], got)

    def _breach(self, name: str, got: Array, rule: Precision | None, version: str) -> str | None:
        standard = self._standard(name, rule, version)
        if standard is None:
            return self._as_network(name, got)
        found = standard.problem(got)
        if found and leeway(version).flushed_inputs:
            flushed = self._standard(name, rule, version, flush=True)
            return found if flushed is None or flushed.problem(got) else None
        if found or not _says_nothing(standard):
            return found
        return self._as_network(name, np.where(standard.explained(got), self._ours[name], got))

    def _standard(
        self, name: str, rule: Precision | None, version: str, *, flush: bool = False
    ) -> Standard | None:
        """What an output is held to. None where only the bound for networks applies."""
        if (rule in (None, EXACT) and self._is_exact) or (rule is None and is_network(self._graph)):
            return None
        if flush not in self._references:
            self._references[flush] = Reference(
                self._graph, self._inputs, self._limits, flush=flush
            )
        reference, given = self._references[flush], rule is not None
        step = reference.maker(self._declared[name])
        if rule is None and reference.operators <= 1:
            rule = specified(step, version) if step else None if reference.operators else EXACT
        if rule is None:
            return None
        exact = self._joined(reference.outputs)[name]
        return Standard(rule, exact, self._type(name), step, version, given, self._limits)


def output_problems(
    graph: NormalizedGraph,
    inputs: Mapping[str, Array],
    ours: Mapping[str, Array],
    theirs: Mapping[str, Array],
    limits: Limits,
) -> list[str]:
    """What is wrong with the outputs in `theirs`, where no test says what they are held to."""
    outputs = tuple(ExpectedOutput(name, "", None, None) for name in theirs)
    return Judge(of_outputs(outputs), graph, inputs, ours, limits).problems({}, theirs)
