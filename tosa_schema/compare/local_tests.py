"""Runs the two sides of a part on their own.

A part that compares also gets its constants and their neighbours as inputs.
"""

from __future__ import annotations  # or they would import numpy.random

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import Literal, NamedTuple

import numpy as np

from tosa_schema.compare.accuracy import Tolerance, is_determined
from tosa_schema.compare.alignment import Part
from tosa_schema.compare.boundaries import probes
from tosa_schema.compare.cutting import Cutout, result_of
from tosa_schema.compare.known_differences import is_rewritten, known_difference
from tosa_schema.compare.samples import BYTES_PER_ELEMENT, limits_beside, samples
from tosa_schema.compare.terms import Term
from tosa_schema.errors import LimitError, UnpredictableError
from tosa_schema.executor.domains import domains
from tosa_schema.ir import NormalizedGraph, Value
from tosa_schema.limits import Limits
from tosa_schema.numerics.reals import numbers_of
from tosa_schema.numerics.samples import ANY, Domain, is_narrow, special_values, telling_values
from tosa_schema.numerics.tolerance import unequal
from tosa_schema.spec.dtypes import ALL_FLOATS, RANGES
from tosa_schema.spec.tensors import Array, Shape

_MOST_TRIED = 1 << 22  # elements, when every input is tried
_PROBED, _MOST_PROBED = 1 << 10, 1 << 16  # elements in each step of the search for boundaries
_LEAST_ROUNDS = 2
_MOST_LANDMARKS, _LARGEST_SEARCHED = 32, 1 << 16
_EXPONENTS = (2.0, 3.0, -2.0, -3.0)  # even and odd, which decides the sign of a power


class PartResult(NamedTuple):
    verdict: Literal["proved", "exact", "close", "differs", "untested"]
    """Samples gave the same bits if it is "exact", and agreed within rounding if "close"."""
    reason: str = ""
    witness: Mapping[Term, Array] = {}
    """Values for the borders of the first side on which the two differ."""


class LocalTest:
    def __init__(self, part: Part, versions: tuple[str, str], limits: Limits) -> None:
        self.first = Cutout(part.first, part.these, versions[0])
        self.second = Cutout(part.second, part.those, versions[1])
        self.limits = limits
        # A border without a partner is an input of its own.
        self.names = (
            {term.key: f"first {term.key}" for term in self.first.borders},
            {term.key: f"second {term.key}" for term in self.second.borders},
        )
        self.names[1].update({b.key: self.names[0][a.key] for a, b in part.borders if not a.fixed})

    def run(self, random: np.random.Generator, repeats: int, *, ordinary: bool) -> PartResult:
        """Test the part. With `ordinary`, only on the inputs about which all versions agree."""
        try:
            finding = None if ordinary else self._try_in_one_batch()
            finding = finding or self._sample(random, repeats, ordinary)
            if finding.verdict in ("exact", "close") and not ordinary:
                finding = self._search_boundaries(random, repeats) or finding
            if finding.verdict == "proved" and not all(map(is_determined, self._operators())):
                finding = PartResult("exact")
            settled = finding.verdict == "proved" and is_rewritten(self.first, self.second)
            if finding.verdict != "differs" and not settled:
                reason = known_difference(self.first, self.second, self.limits)
                finding = PartResult("differs", reason) if reason else finding
        except LimitError as error:
            return PartResult("untested", str(error))
        return finding

    def _operators(self) -> list[Term]:
        return self.first.operators + self.second.operators

    def _graphs(self, batch: Shape | None = None) -> tuple[NormalizedGraph, NormalizedGraph]:
        return self.first.graph(self.names[0], batch), self.second.graph(self.names[1], batch)

    def _witness(self, arrays: Mapping[str, Array]) -> dict[Term, Array]:
        return {term: arrays[self.names[0][term.key]] for term in self.first.borders}

    def _places(self) -> Shape | None:
        """The shape over which an elementwise part's constants vary. None for any other part."""
        operators = self._operators()
        if any(not t.declaration.elementwise or (t.node and t.node.unbound()) for t in operators):
            return None
        if any(term.value.block_shape for term in self.first.terms + self.second.terms):
            return None
        shapes = [t.value.shape for side in (self.first, self.second) for t in side.constants()]
        shapes += [t.value.shape[-1:] for t in operators if "per_channel" in t.parameters]
        return np.broadcast_shapes((1,) * len(self.first.root.value.shape), *shapes)

    def _input_types(self) -> dict[str, str]:
        sides = zip(self.names[::-1], (self.second, self.first), strict=True)
        return {names[term.key]: term.value.type for names, side in sides for term in side.borders}

    def _try_in_one_batch(self) -> PartResult | None:
        """An elementwise part gets each combination of values in each place of its constants.

        For narrow types those are all that there are. None if samples still have to decide.
        """
        if (places := self._places()) is None:
            return None
        types = self._input_types()
        affordable = min(_MOST_TRIED, self.limits.memory_bytes // (4 * BYTES_PER_ELEMENT))
        # Two inputs of 16 bits have too many combinations, but their extremes still make ties.
        for choose, landmarks in product((telling_values, special_values), (self._landmarks(), ())):
            choices = [choose(type, landmarks) for type in types.values()]
            batch = (prod(map(len, choices)), *places)
            if prod(batch) <= affordable:
                break
        if not types or prod(batch) > affordable:
            return None
        columns = [grid.ravel() for grid in np.meshgrid(*choices)]
        arrays = {
            name: np.broadcast_to(column.reshape(-1, *(1,) * len(places)), batch)
            for name, column in zip(types, columns, strict=True)
        }
        limits = limits_beside(self.limits, prod(batch), "testing it")
        try:
            want, got = (result_of(graph, arrays, limits) for graph in self._graphs(batch))
        except UnpredictableError:
            return None
        want, got = np.broadcast_to(want, batch), np.broadcast_to(got, batch)
        if not (wrong := self._tolerance().exceeded(got, want, None)).any():
            if choose is not telling_values or not all(map(is_narrow, types.values())):
                return None
            return PartResult("close" if unequal(got, want).any() else "proved")
        at = int(wrong.argmax())
        found = {
            name: column[at // prod(places)] for name, column in zip(types, columns, strict=True)
        }
        witness = {t: np.full(t.value.shape, x) for t, x in self._witness(found).items()}
        return PartResult("differs", _disagreement(got, want, at), witness)

    def _search_boundaries(self, random: np.random.Generator, repeats: int) -> PartResult | None:
        """A difference of an elementwise part, on far more values than its tensors may hold."""
        if (places := self._places()) is None or not self._input_types():
            return None
        batch = (max(2, repeats * _PROBED // max(prod(places), 1)), *places)
        affordable = min(_MOST_PROBED, self.limits.memory_bytes // (4 * BYTES_PER_ELEMENT))
        if not 0 < prod(batch) <= affordable:
            return None
        limits, tolerance = limits_beside(self.limits, prod(batch), "testing it"), self._tolerance()
        for inputs, want, got in probes(self._graphs(batch), random, limits):
            if (wrong := unequal(got, want)).any():
                wrong = tolerance.exceeded(got, want, None)
            if wrong.any():
                at = int(wrong.argmax())
                found = {name: array.flat[at] for name, array in inputs.items()}
                witness = {t: np.full(t.value.shape, x) for t, x in self._witness(found).items()}
                return PartResult("differs", _disagreement(got, want, at), witness)
        return None

    def _landmarks(self) -> list[float]:
        """The numbers in the constants of a part that compares: it may single those out."""
        sides = (self.first, self.second)
        if not any(_compares(term) for side in sides for term in side.operators):
            return []
        numbers: dict[float, None] = dict.fromkeys(_EXPONENTS if self._is_one_pow() else ())
        values = (term.value for side in sides for term in side.constants())
        for value in sorted(values, key=lambda value: value.size):
            plain = value.type in RANGES or value.type in ALL_FLOATS
            if plain and value.size <= _LARGEST_SEARCHED and (array := value.array()) is not None:
                numbers |= dict.fromkeys(numbers_of(array).ravel().tolist())
        return list(numbers)[:_MOST_LANDMARKS]

    def _tolerance(self) -> Tolerance:
        return Tolerance(self.first.operators, self.second.operators, self.first.root.form[0])

    def _sample(self, random: np.random.Generator, repeats: int, ordinary: bool) -> PartResult:
        first, second = self._graphs()
        inputs = {value.name: value for value in (*second.inputs, *first.inputs)}
        held = sum(value.size for value in (*inputs.values(), *first.outputs))
        limits = limits_beside(self.limits, held, "testing it")
        demands = _demands(first, second, inputs) if ordinary else domains(first)
        tolerance, rounds, exact = self._tolerance(), 0, True
        values, marks = list(inputs.values()), self._landmarks()
        for drawn in samples(values, demands, random, repeats, ordinary=ordinary, landmarks=marks):
            arrays = {value.name: array for value, array in drawn.items()}
            try:
                want = result_of(first, arrays, limits)
            except UnpredictableError:
                continue
            try:
                got = result_of(second, arrays, limits)
            except UnpredictableError as error:
                reason = f"only the second is unpredictable: {error}"
                return PartResult("differs", reason, self._witness(arrays))
            if unequal(got, want).any():
                exact = False
                magnitude = self._magnitude(arrays, limits) if tolerance.has_sums else None
                if (wrong := tolerance.exceeded(got, want, magnitude)).any():
                    reason = _disagreement(got, want, int(wrong.argmax()))
                    return PartResult("differs", reason, self._witness(arrays))
            elif not inputs:
                return PartResult("exact" if ordinary else "proved")
            rounds += self._is_one_pow() or _tells_something(list(arrays.values()), want)
        if rounds < (_LEAST_ROUNDS if inputs else 1):
            return PartResult("untested", "it is unpredictable or not finite on the inputs tried")
        return PartResult("exact" if exact else "close")

    def _is_one_pow(self) -> bool:
        """Whether a side is a lone POW, whose NaNs and infinities a form has to put in too."""
        sides = (self.first, self.second)
        return any([t.op for t in side.operators if not t.fixed] == ["POW"] for side in sides)

    def _magnitude(self, arrays: Mapping[str, Array], limits: Limits) -> Array | None:
        """The first side's result if no terms of a sum cancel."""
        graph = self.first.graph(self.names[0])
        for value in (value for node in graph.blocks[0].nodes for value in node.outputs):
            if value.type not in RANGES and (array := value.array()) is not None:
                limits.check("memory_bytes", 3 * array.nbytes, "testing it")
                value.set_array(_absolute(array))
        sizes = {n: a if a.dtype.kind in "biu" else _absolute(a) for n, a in arrays.items()}
        try:
            return result_of(graph, sizes, limits)
        except UnpredictableError:
            return None


def _compares(term: Term) -> bool:
    """Whether it makes a truth value of each pair of numbers."""
    numbers = [operand for operand in term.operands if operand.form[0] != "BOOL"]
    return term.form[0] == "BOOL" and len(numbers) == 2 and term.declaration.elementwise


def _demands(
    first: NormalizedGraph, second: NormalizedGraph, inputs: Mapping[str, Value]
) -> dict[Value, Domain]:
    """What the operators of both sides demand of the inputs."""
    demands = domains(first)
    for value, domain in domains(second).items():
        if value.is_input:
            demands[inputs[value.name]] = demands.get(inputs[value.name], ANY).meet(domain)
    return demands


def _absolute(array: Array) -> Array:
    if not array.dtype.names:
        return np.abs(array)
    result = array.copy()
    result["value"] = np.abs(array["value"])
    return result


def _tells_something(inputs: Sequence[Array], result: Array) -> bool:
    """Any two parts agree on zeros, and any two results without a finite number look alike."""
    lively = not inputs or any(numbers_of(array).any() for array in inputs)
    return lively and bool(np.isfinite(numbers_of(result)).any())


def _disagreement(got: Array, want: Array, at: int) -> str:
    return f"run on its own, it gives {want.flat[at]!s}, now {got.flat[at]!s}"
