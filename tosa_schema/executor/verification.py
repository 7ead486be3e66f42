"""Running two graphs on the same inputs, to show that they mean the same."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from tosa_schema.errors import LimitError, UnpredictableError, UsageError
from tosa_schema.executor.compare import difference
from tosa_schema.executor.execution import CustomKernels, execute, prepare
from tosa_schema.executor.plan import bytes_of
from tosa_schema.executor.sampling import draws, for_trial
from tosa_schema.ir import Block, Node, NormalizedGraph, Value
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.models import Graph
from tosa_schema.report import InvalidGraphError
from tosa_schema.spec.dtypes import ALL_FLOATS, dtype_of
from tosa_schema.spec.tensors import Array
from tosa_schema.spec.versions import between
from tosa_schema.text import counted, quoted

_ROUNDS = 3


@dataclass(frozen=True)
class Verification:
    status: Literal["same", "different", "unverified"]
    """It is "unverified" if nothing that means anything could be compared."""
    message: str
    tensor: str | None = None
    """The first tensor that differs."""

    @property
    def ok(self) -> bool:
        return self.status == "same"

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self.message


def verify(
    a: Graph,
    b: Graph,
    *,
    inputs: Mapping[str, Any] | None = None,
    seed: int = 0,
    custom: CustomKernels | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Verification:
    """Run two graphs of any versions on the same inputs, and compare what they compute.

    `inputs` are in the types of `a`; those left out are drawn from `seed`.
    """
    try:
        first = prepare(a, limits)
    except InvalidGraphError as error:
        return Verification("unverified", f"the first graph is invalid: {error.report.errors[0]}")
    try:
        second = prepare(b, limits)
    except InvalidGraphError as error:
        fault = error.report.errors[0]
        message = f"only the second graph is invalid: {fault}"
        return Verification("different", message, fault.location.tensor)
    for side, these, those in (
        ("input", first.inputs, second.inputs),
        ("output", first.outputs, second.outputs),
    ):
        if (found := _compare_interfaces(side, these, those)) is not None:
            return found
    return _Comparison(first, second, custom, limits).verdict(inputs, seed)


def _alike(a: Value, b: Value) -> bool:
    """From 0.80 flags can stand for unsigned types; a DIM has rank 0 in 0.80, and then rank 1."""
    same_shape = a.shape == b.shape or (a.type == "SHAPE" and a.size == b.size)
    signless = any(between(value.version, since="0.80") for value in (a, b))
    types = [value.type.removeprefix("U") if signless else value.type for value in (a, b)]
    return same_shape and types[0] == types[1]


def _compare_interfaces(
    side: str, these: Sequence[Value], those: Sequence[Value]
) -> Verification | None:
    for a, b in zip(these, those, strict=False):
        if a.name != b.name or not _alike(a, b):
            message = (
                f"the {side} {quoted(a.name)} {a.describe()} of the first graph "
                f"is {quoted(b.name)} {b.describe()} in the second"
            )
            return Verification("different", message, a.name)
    if len(these) == len(those):
        return None
    extra = max(these, those, key=len)[min(len(these), len(those))]
    return Verification(
        "different", f"only one graph has the {side} {quoted(extra.name)}", extra.name
    )


def _twins(first: NormalizedGraph, second: NormalizedGraph) -> dict[str, Value]:
    """The results in the entry blocks that have one name, operator and type, and so one meaning."""
    assert first.entry and second.entry
    twins = {}
    for name, a in first.entry.values.items():
        b = second.entry.values.get(name)
        if b and a.variable is None and _alike(a, b) and _same_work(a.producer, b.producer):
            twins[name] = a
    return twins


def _same_work(a: Node | None, b: Node | None) -> bool:
    """False for constants, and where a rewrite has left a name on a part of the work."""
    if a is None or b is None or a.op != b.op or not a.inputs:
        return False
    these, those = (node.inputs[: len(node.signature.operands)] for node in (a, b))
    return [value.name for value in these] == [value.name for value in those]


class _Trace:
    """One run of one graph, with the results that are to be compared."""

    def __init__(
        self,
        graph: NormalizedGraph,
        inputs: dict[str, Array],
        watched: Mapping[str, Value],
        custom: CustomKernels | None,
        limits: Limits,
    ) -> None:
        self.tensors: dict[str, Array] = {}
        self.state: dict[str, Array] = {}
        self.blocks: set[Block] = set()

        def keep(block: Block, value: Value, array: Array) -> None:
            self.blocks.add(block)
            if block is graph.entry and value.name in watched:
                self.tensors[value.name] = array

        self.tensors.update(execute(graph, inputs, self.state, custom, keep, limits))


class _Comparison:
    def __init__(
        self,
        first: NormalizedGraph,
        second: NormalizedGraph,
        custom: CustomKernels | None,
        limits: Limits,
    ) -> None:
        self.first, self.second, self.custom, self.limits = first, second, custom, limits
        twins = _twins(first, second)
        if 4 * sum(map(bytes_of, twins.values())) > limits.memory_bytes:
            twins = {}  # keeping them for both graphs would take too much
        self.watched = {**twins, **{value.name: value for value in first.outputs}}
        self.variables = {
            value.variable: value
            for block in first.blocks
            for value in block.values.values()
            if value.variable is not None
        }
        self.rounds = 0
        self.blocks: set[Block] = set()
        self.undefined = {value.name for value in first.outputs}
        """The outputs that have not yet held a finite number."""

    def verdict(self, given: Mapping[str, Any] | None, seed: int) -> Verification:
        reason, too_long = "", None
        try:
            for inputs in draws(self.first, seed, given, self.limits):
                try:
                    if (found := self._round(inputs, for_trial(self.limits))) is not None:
                        return found
                except UnpredictableError as error:
                    reason = reason or f"the result is unpredictable on every input tried: {error}"
                except LimitError:
                    too_long = inputs if too_long is None else too_long
                if self.rounds >= _ROUNDS and not self.undefined and not self._unvisited():
                    break
            retry = None if self.rounds else too_long
            if retry is not None and (found := self._round(retry, self.limits)) is not None:
                return found
        except (LimitError, UnpredictableError, _CannotRunError) as error:
            return Verification("unverified", f"nothing could be compared: {error}")
        if not self.rounds:
            return Verification("unverified", f"nothing could be compared: {reason}")
        return self._summary()

    def _unvisited(self) -> list[str]:
        blocks = self.first.blocks
        return [b.name for b in blocks if b.depth and b.nodes and b not in self.blocks]

    def _summary(self) -> Verification:
        if not self.first.outputs and not self.variables:
            return Verification("unverified", "nothing could be compared: there is no output")
        if self.undefined:
            name = quoted(min(self.undefined))
            return Verification("unverified", f"the output {name} never held a finite number")
        compared = counted(len(self.watched) + len(self.variables), "tensor")
        message = f"the same results in {compared}, on {counted(self.rounds, 'set')} of inputs"
        if unvisited := self._unvisited():
            message += f"; no input reached {', '.join(map(quoted, unvisited[:5]))}"
        return Verification("same", message)

    def _trace(self, graph: NormalizedGraph, inputs: dict[str, Array], limits: Limits) -> _Trace:
        try:
            return _Trace(graph, inputs, self.watched, self.custom, limits)
        except UsageError as error:
            raise _CannotRunError(error) from None

    def _round(self, inputs: dict[str, Array], limits: Limits) -> Verification | None:
        want = self._trace(self.first, inputs, limits)
        converted = {
            value.name: inputs[value.name].view(dtype_of(value.type)).reshape(value.shape)
            for value in self.second.inputs
        }
        try:
            got = self._trace(self.second, converted, self.limits)
        except LimitError as error:
            raise _CannotRunError(f"in the second graph only, {error}") from None
        except UnpredictableError as error:
            return Verification("different", f"only the second graph is unpredictable: {error}")
        for name, array in want.tensors.items():
            if problem := difference(got.tensors[name], array, self.watched[name].type):
                return Verification("different", f"tensor {quoted(name)}: {problem}", name)
        for name in {**want.state, **got.state}:
            problem = "only one graph has it"
            if name in want.state and name in got.state:
                problem = difference(got.state[name], want.state[name], self.variables[name].type)
            if problem:
                return Verification("different", f"variable {quoted(name)}: {problem}", name)
        self.rounds += 1
        self.blocks |= want.blocks
        self.undefined = {
            name
            for name in self.undefined
            if self.watched[name].type in ALL_FLOATS and not _any_finite(want.tensors[name])
        }
        return None


class _CannotRunError(Exception):
    """Other inputs would not help, so the verdict is "unverified"."""


def _any_finite(array: Array) -> bool:
    with np.errstate(invalid="ignore"):
        return bool(np.isfinite(array).any())
