"""Runs two whole graphs, to find inputs that carry a difference to an output or a variable."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np

from tosa_schema.compare.cutting import fitted_to
from tosa_schema.compare.interface import Interfaces
from tosa_schema.compare.samples import limits_beside, samples
from tosa_schema.compare.terms import Term
from tosa_schema.errors import LimitError, UnpredictableError, UsageError
from tosa_schema.executor.domains import domains
from tosa_schema.executor.execution import CustomKernels, execute
from tosa_schema.executor.sampling import draws, for_trial
from tosa_schema.ir import Value
from tosa_schema.limits import Limits
from tosa_schema.numerics.tolerance import difference, index_of, unequal
from tosa_schema.spec.tensors import Array
from tosa_schema.text import quoted

_REPEATS = 8
_WORK = 1 << 24  # elements computed by all runs together, beyond the first few runs
_OVERHEAD = 1 << 11  # what one operator costs, in elements
_LEAST_RUNS = 4


class Counterexample(NamedTuple):
    inputs: dict[str, Array]
    state: dict[str, Array]
    message: str
    tensor: str | None


class CounterexampleSearch:
    """Runs both graphs on the same inputs until their results differ."""

    def __init__(
        self, interfaces: Interfaces, custom: CustomKernels | None, limits: Limits
    ) -> None:
        self.first, self.second = interfaces.first, interfaces.second
        self.custom, self.limits = custom, limits
        self.exact = False
        """Whether any bit counts. Otherwise floats may differ as two implementations may."""
        self.variables = interfaces.variables
        self.obstacle: str | None = None
        """Why no run could be compared."""

    def find(
        self, given: Mapping[str, Array], seed: int, witness: Mapping[Term, Array], *, widely: bool
    ) -> Counterexample | None:
        """`witness` shows a difference at the borders of a part, which may be graph inputs."""
        free = [value for value in self.first.inputs if value.name not in given]
        kept = [a for a, b in self.variables if a and b and (a.type, a.shape) == (b.type, b.shape)]
        held = sum(v.size for v in (*free, *kept, *self.first.outputs))
        compared = False
        try:
            limits = limits_beside(self.limits, held, "running the two graphs")
            candidates = self._candidates(free, kept, given, seed, witness, widely)
            runs = self._affordable_runs()
            for inputs, state in candidates:
                try:
                    if found := self._run(inputs, state, limits):
                        return found
                except (UnpredictableError, LimitError) as error:
                    self.obstacle = self.obstacle or str(error)
                else:
                    compared, runs = True, runs - 1
                    if not runs:
                        break
        except (LimitError, UsageError) as error:
            self.obstacle = str(error)
        self.obstacle = None if compared else self.obstacle
        return None

    def _affordable_runs(self) -> int:
        nodes = [node for block in self.first.blocks for node in block.nodes]
        work = sum(_OVERHEAD + sum(value.size for value in node.outputs) for node in nodes)
        return _LEAST_RUNS + _WORK // (work + 1)

    def _candidates(
        self,
        free: list[Value],
        kept: list[Value],
        given: Mapping[str, Array],
        seed: int,
        witness: Mapping[Term, Array],
        widely: bool,
    ) -> Iterator[tuple[dict[str, Array], dict[str, Array]]]:
        ordinary = draws(self.first, seed, given, self.limits)
        first = next(ordinary)
        yield first, {}
        if not widely:
            return
        shown = {t.value.name: array for t, array in witness.items() if t.value in free}
        if shown:
            yield {**first, **shown}, {}
        random = np.random.default_rng(seed)
        for drawn in samples([*free, *kept], domains(self.first), random, _REPEATS):
            inputs = {**first, **{value.name: drawn[value] for value in free}}
            yield inputs, {value.variable or "": drawn[value] for value in kept}
            yield from ((inputs, {}) for inputs in islice(ordinary, 1))

    def _run(
        self, inputs: dict[str, Array], state: dict[str, Array], limits: Limits
    ) -> Counterexample | None:
        pairs = [(a, b) for a, b in self.variables if a and b]
        old = dict(state)
        new = {b.variable or "": state[a.variable] for a, b in pairs if a.variable in state}
        want = execute(self.first, inputs, old, self.custom, None, for_trial(limits))
        converted = {v.name: fitted_to(v, inputs[v.name]) for v in self.second.inputs}
        try:
            got = execute(self.second, converted, new, self.custom, None, for_trial(limits))
        except UnpredictableError as error:
            message = f"only the second graph is unpredictable: {error}"
            return Counterexample(inputs, state, message, None)
        results: list[tuple[str, str, str, Array | None, Array | None]]
        results = [
            ("output", v.name, v.type, got[v.name], want[v.name]) for v in self.first.outputs
        ]
        results += [
            ("variable", either.variable or "", either.type, _held(new, b), _held(old, a))
            for a, b in self.variables
            if (either := a or b)
        ]
        for role, name, type, this, that in results:
            if problem := self._difference(this, that, type):
                return Counterexample(inputs, state, f"the {role} {quoted(name)} {problem}", name)
        return None

    def _difference(self, got: Array | None, want: Array | None, type: str) -> str | None:
        if got is None or want is None:
            return None if got is want else "has a value in only one graph"
        if (got.itemsize, got.size) != (want.itemsize, want.size):
            return "has another type or shape"
        if not (wrong := unequal(got, want)).any():
            return None
        if not self.exact:
            problem = difference(got.reshape(want.shape), want, type)
            return problem and f"is not the same: {problem}"
        at = int(wrong.argmax())
        index = index_of(at, want.shape)
        values = f"{index} is {want.flat[at]!s}, now {got.view(want.dtype).flat[at]!s}"
        return f"differs in {int(wrong.sum()):,} of {wrong.size:,} elements: {values}"


def _held(state: Mapping[str, Array], variable: Value | None) -> Array | None:
    return state.get(variable.variable or "") if variable else None
