"""Runs two whole graphs, to find inputs that carry a difference to an output or a variable.

They run on the values that showed it in the part, on samples with random variables, on masks of 0
and 1, and by bisection towards a jump in the results. A large graph gets fewer runs. If the second
has more sums in FP16, MATMUL and REDUCE_SUM are also run as their pseudocode has it, rounding after
every term.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from tosa_schema.compare.boundaries import halfway
from tosa_schema.compare.cutting import fitted_to
from tosa_schema.compare.interface import Interfaces
from tosa_schema.compare.margin import clear_difference
from tosa_schema.compare.narrow_sums import compute_term_by_term, count_narrow_sums
from tosa_schema.compare.samples import limits_beside, mixtures, samples
from tosa_schema.compare.terms import Term
from tosa_schema.errors import LimitError, UnpredictableError, UsageError
from tosa_schema.executor.domains import domains
from tosa_schema.executor.execution import Compute, CustomKernels, compute_step, execute
from tosa_schema.executor.sampling import draws, for_trial
from tosa_schema.ir import Value
from tosa_schema.limits import Limits
from tosa_schema.numerics.samples import ANY
from tosa_schema.numerics.tolerance import index_of, unequal
from tosa_schema.spec.tensors import Array
from tosa_schema.text import quoted

_REPEATS = 8
_WORK = 1 << 24  # elements computed by all runs together, beyond the first few runs
_OVERHEAD = 1 << 11  # what one operator costs, in elements
_LEAST_RUNS = 4
_MIXTURES, _BISECTIONS = 100, 8
_LONG_RUNS, _FEW_ITERATIONS = 4, 20
_TERM_BY_TERM = "if sums in FP16 round after every term, as they may (`run` adds up in FP32)"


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
        self._results: dict[str, Array] = {}
        """Those of the first graph in the latest run that had any."""

    @cached_property
    def narrows(self) -> bool:
        """Whether the second graph has more sums in FP16 than the first."""
        old, new = (
            count_narrow_sums(node for block in graph.blocks for node in block.nodes)
            for graph in (self.first, self.second)
        )
        return new > old

    def find(
        self, given: Mapping[str, Array], seed: int, witness: Mapping[Term, Array], *, widely: bool
    ) -> Counterexample | None:
        """`witness` shows a difference at the borders of a part, which may be graph inputs."""
        free = [value for value in self.first.inputs if value.name not in given]
        kept = [a for a, b in self.variables if a and b and (a.type, a.shape) == (b.type, b.shape)]
        held = sum(v.size for v in (*free, *kept, *self.first.outputs))
        compared, cut_short = False, 0
        try:
            limits = limits_beside(self.limits, held, "running the two graphs")
            candidates = self._candidates(free, kept, given, seed, witness, widely)
            runs = self._affordable_runs()
            for inputs, state in candidates:
                try:
                    if found := self._trial(inputs, state, limits):
                        return found
                except (UnpredictableError, LimitError) as error:
                    self.obstacle = self.obstacle or str(error)
                    cut_short += isinstance(error, LimitError)
                    if cut_short == _LONG_RUNS:  # a loop may be endless on hundreds of candidates
                        few = min(limits.loop_iterations, _FEW_ITERATIONS)
                        limits = replace(limits, loop_iterations=few)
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
        if shown := _shown_by(witness, free):
            yield {**first, **shown}, {}
        random, demands = np.random.default_rng(seed), domains(self.first)
        mixed = mixtures(free, demands, first, random)
        # In turn, since a large graph can afford only the first few.
        for drawn in samples([*free, *kept], demands, random, _REPEATS):
            inputs = {**first, **{value.name: drawn[value] for value in free}}
            yield inputs, {value.variable or "": drawn[value] for value in kept}
            yield from ((inputs, {}) for inputs in chain(islice(ordinary, 1), islice(mixed, 1)))
        yield from ((inputs, {}) for inputs in islice(mixed, _MIXTURES))
        movable = [v.name for v in free if demands.get(v, ANY) == ANY and not v.block_shape]
        for near, far in islice(zip(mixed, mixed, strict=False), _BISECTIONS * bool(movable)):
            yield from ((inputs, {}) for inputs in self._towards_a_jump(near, far, movable))

    def _towards_a_jump(
        self, near: dict[str, Array], far: dict[str, Array], movable: list[str]
    ) -> Iterator[dict[str, Array]]:
        """Bisects for a place where the first graph's results change. The caller runs each step."""
        yield near
        start = self._results
        yield far
        if not self._results_differ_from(start):
            return
        for _ in range(8 * max(near[name].itemsize for name in movable)):
            yield (middle := near | {name: halfway(near[name], far[name]) for name in movable})
            near, far = (near, middle) if self._results_differ_from(start) else (middle, far)

    def _results_differ_from(self, others: Mapping[str, Array]) -> bool:
        return any(unequal(self._results[name], array).any() for name, array in others.items())

    def _trial(
        self, inputs: dict[str, Array], state: dict[str, Array], limits: Limits
    ) -> Counterexample | None:
        if (found := self._run(inputs, state, limits, compute_step)) or not self.narrows:
            return found
        if not (found := self._run(inputs, state, limits, compute_term_by_term)):
            return None
        return found._replace(message=f"{_TERM_BY_TERM}, {found.message}")

    def _run(
        self, inputs: dict[str, Array], state: dict[str, Array], limits: Limits, compute: Compute
    ) -> Counterexample | None:
        pairs = [(a, b) for a, b in self.variables if a and b]
        old = dict(state)
        new = {b.variable or "": state[a.variable] for a, b in pairs if a.variable in state}
        limits = for_trial(limits)
        want = self._results = execute(self.first, inputs, old, self.custom, None, limits, compute)
        converted = {v.name: fitted_to(v, inputs[v.name]) for v in self.second.inputs}
        try:
            got = execute(self.second, converted, new, self.custom, None, limits, compute)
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
            problem = clear_difference(got.reshape(want.shape), want, type)
            return problem and f"is not the same: {problem}"
        at = int(wrong.argmax())
        index = index_of(at, want.shape)
        values = f"{index} is {want.flat[at]!s}, now {got.view(want.dtype).flat[at]!s}"
        return f"differs in {int(wrong.sum()):,} of {wrong.size:,} elements: {values}"


def _shown_by(witness: Mapping[Term, Array], free: list[Value]) -> dict[str, Array]:
    """The witness's array for each input that is one of its terms, or is only moved into one."""
    shown = {}
    for term, array in witness.items():
        source = term
        while len(source.operands) == 1 and source.declaration.moves_data:
            source = source.operands[0]
        if source.value in free and source.value.type == term.value.type:
            shown[source.value.name] = np.resize(array, source.value.shape)
    return shown


def _held(state: Mapping[str, Array], variable: Value | None) -> Array | None:
    return state.get(variable.variable or "") if variable else None
