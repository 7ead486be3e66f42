"""The bound for a network, which the specification lacks: a multiple of the honest error.

That error is measured. The graph runs:

- in FP64, which gives the reference;
- in its own precision, as `run` does;
- with errors that add up: subnormal operands flushed, and results cut off where the version allows;
- up to 16 times with each result moved at random, by up to three times its rounding error.
  Functions such as EXP move by what the specification allows them in FP32.

The runs stop once the result passes, so a right one usually takes two. These pass:

- A float within 2.5 times that element's worst error in those runs. That error counts as at least
  the tensor's median one, and half a unit in the last place. A subnormal result may also be zero.
- All elements together, with a root mean square error of twice the random runs' rounding, or 1.5
  times another run's error. The two worst elements are left out.
- An integer made from floats that is as far off as in some run. Behind a sum of such integers, it
  is judged as a float.
- A truth value, an index, NaN or an infinity that some run gives.
- Where only some runs are finite, as near a pole, anything further from zero than one of those.
- Of what only integer arithmetic or moving data gives, the same value. Unsigned types are compared
  by their bits.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cache

import numpy as np

from tosa_schema.errors import UnpredictableError
from tosa_schema.ir import Node, NormalizedGraph, Value
from tosa_schema.limits import Limits
from tosa_schema.numerics.reals import may_flush, numbers_of, ulp
from tosa_schema.numerics.tolerance import first_difference
from tosa_schema.ops.registry import declaration
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, RANGES
from tosa_schema.spec.tensors import Array
from tosa_schema.suites.reference import Reference, Rounding
from tosa_schema.suites.rounding import RandomRounding, cut_off

_RANDOM_RUNS = 16
_MULTIPLE = 2.5  # of an element's worst error in any run
_MEAN_MULTIPLE = 1.5  # of a run's root mean square error
_MEAN_SHARE = 2 / 3  # instead, of that of a run which exaggerates threefold
_BY_CHANCE = 2  # so many of the worst elements are left out of the mean
_SLACK = 0.25  # one element at half its bound


class NetworkBound:
    """Holds the outputs of one run of a graph to the errors that other roundings give."""

    def __init__(
        self,
        graph: NormalizedGraph,
        inputs: Mapping[str, Array],
        ours: Mapping[str, Array],
        limits: Limits,
        joined: Callable[[Mapping[str, Array]], Mapping[str, Array]],
    ) -> None:
        """`joined` puts together the outputs that are judged as one."""
        self._graph, self._inputs, self._limits, self._joined = graph, inputs, limits, joined
        self._ours = joined(ours)
        self._roundings = [RandomRounding(seed, limits) for seed in range(_RANDOM_RUNS)]
        self._run = cache(self._outputs)

    def problem(self, output: Value, got: Array) -> str | None:
        """How a result of the right shape is further off than rounding explains, if it is."""
        got, ours = _numbers(got), _numbers(self._ours[output.name])
        if _same(got, ours).all():
            return None
        exact = _numbers((self._run(None) or self._ours)[output.name])
        spread = _Spread(got, exact, ours, output, self._graph)
        # More runs widen the bound, so a right result seldom needs them all.
        for rounding in (self._roundings[0], cut_off, *self._roundings[1:]):
            if not spread.problem():
                return None
            if outputs := self._run(rounding):
                spread.add(_numbers(outputs[output.name]), exaggerated=rounding is not cut_off)
        return spread.problem()

    def _outputs(self, rounding: Rounding | None) -> Mapping[str, Array] | None:
        """None if this rounding leads where the graph is undefined, as to an index out of range."""
        flush = rounding is cut_off
        try:
            run = Reference(self._graph, self._inputs, self._limits, flush=flush, rounding=rounding)
        except UnpredictableError:
            return None
        return self._joined(run.outputs)


class _Spread:
    """How far the honest runs of one output are from the exact one, and how far a result is."""

    def __init__(
        self, got: Array, exact: Array, ours: Array, output: Value, graph: NormalizedGraph
    ) -> None:
        self._got, self._type = got, output.type
        self._exact = np.where(np.isfinite(exact) & np.isfinite(ours), exact, ours)
        self._is_choice, self._is_smeared = _is_choice(output), output in _smeared(graph)
        self._errors: list[Array] = []
        self._worst = np.zeros(got.shape)
        self._seen = _same(got, exact)
        """Where the result is that of some run."""
        self._breaks_down = ~np.isfinite(exact)
        """Where some run has no finite result."""
        self._passed = np.zeros(got.shape, bool)
        """Where the result lies beyond some run's, as seen from zero."""
        self._rounds = output.type in ALL_FLOATS and any(map(_rounds, _nodes(graph)))
        least = DTYPES[output.type].least_normal if self._rounds and may_flush(output.type) else 0
        self._flushed = (got == 0) & (np.abs(exact) < least) if least else np.False_
        self.add(ours, exaggerated=False)

    def add(self, run: Array, *, exaggerated: bool) -> None:
        error = self._error(run)
        is_smooth = self._type in ALL_FLOATS and not self._is_smeared
        self._errors.append(error * (_MEAN_SHARE if exaggerated and is_smooth else _MEAN_MULTIPLE))
        self._worst = np.maximum(self._worst, error)
        self._seen |= _same(self._got, run)
        self._breaks_down |= ~np.isfinite(run)
        self._passed |= np.isfinite(run) & (run != 0) & (np.divide(self._got, run) >= 1)

    def _error(self, values: Array) -> Array:
        error = np.abs(np.subtract(values, self._exact, dtype=np.float64))
        return np.where(np.isfinite(error), error, 0.0)

    def _bound(self) -> Array:
        """An element's own error can be small by chance, so it gets at least the usual one."""
        if self._is_choice:
            return np.zeros_like(self._worst)
        usual = self._worst[(self._worst if self._is_smeared else self._exact) != 0]
        error = np.maximum(self._worst, np.median(usual) if usual.size else 0.0)
        if self._rounds:
            error = np.maximum(error, ulp(self._exact, DTYPES[self._type]) / 2)
        return error * (_MULTIPLE if self._is_smeared or self._type not in RANGES else 1)

    def problem(self) -> str | None:
        got, exact, bound = self._got, self._exact, self._bound()
        error = self._error(got)
        near = np.isfinite(got) & np.isfinite(exact) & (error <= bound) & (bound > 0)
        # Near a pole or an overflow, all lies between a run that is finite and one that is not.
        free = self._flushed | (self._breaks_down & self._passed)
        if (wrong := np.asarray(~(self._seen | near | free))).any():
            at, found = int(wrong.argmax()), first_difference(wrong, got, exact)
            if not (bound.flat[at] and error.flat[at]):
                return found
            sizes = f"the error is {error.flat[at]:.6g}, the bound {bound.flat[at]:.6g}"
            return f"{found}: {sizes} (network)"
        return self._on_average(np.where(free, 0.0, error), bound)

    def _on_average(self, error: Array, bound: Array) -> str | None:
        """Small errors in many elements, such as those of a wrong scale."""
        unit = np.where(bound > 0, bound, np.inf)
        allowed = max(float(((run / unit) ** 2).sum()) for run in self._errors) + _SLACK
        total = float(np.sort((error / unit) ** 2, None)[:-_BY_CHANCE].sum())
        if total <= allowed:
            return None
        worst = np.asarray(error / unit == (error / unit).max())
        return (
            f"the mean error is {(total / allowed) ** 0.5:.3g} times the bound (network); "
            f"at worst, {first_difference(worst, self._got, self._exact)}"
        )


def _numbers(array: Array) -> Array:
    return numbers_of(np.asarray(array))


def _same(a: Array, b: Array) -> Array:
    return np.asarray((a == b) | (np.isnan(a) & np.isnan(b)))


def _nodes(graph: NormalizedGraph) -> Iterator[Node]:
    return (node for block in graph.blocks for node in block.nodes)


def _rounds(node: Node) -> bool:
    operator = declaration(node.op)
    computes = operator.kernel and not (operator.exact or operator.moves_data)
    return bool(computes and any(value.type not in RANGES for value in node.outputs))


def _is_choice(value: Value) -> bool:
    """Whether a value is a truth value or an index, to which nothing else is near."""
    while (node := value.producer) and node.inputs and value.type != "BOOL":
        operator = declaration(node.op)
        if not (operator.moves_data or (operator.is_cast and node.inputs[0].type in RANGES)):
            return operator.finds_index
        value = node.inputs[1 if node.op == "SELECT" else 0]
    return value.type == "BOOL"


def _smeared(graph: NormalizedGraph) -> set[Value]:
    """The values behind a sum over results that rounding can move by a whole step.

    Each back end takes other steps, and so has its errors in other elements than our runs.
    """
    stepped: set[Value] = set()
    smeared: set[Value] = set()
    for node in _nodes(graph):
        sums = declaration(node.op).dot_product or node.branches
        if not smeared.isdisjoint(node.inputs) or (sums and not stepped.isdisjoint(node.inputs)):
            smeared.update(node.outputs)
        if _steps(node) or not stepped.isdisjoint(node.inputs):
            stepped.update(node.outputs)
    return smeared


def _steps(node: Node) -> bool:
    if declaration(node.op).jumps or node.parameters.get("rounding_mode") == "INEXACT_ROUND":
        return True
    takes_floats = any(value.type in ALL_FLOATS for value in node.inputs)
    return takes_floats and any(value.type in RANGES for value in node.outputs)
