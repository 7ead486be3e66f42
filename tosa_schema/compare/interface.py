"""Which inputs, outputs and variables of two graphs belong together, and how those differ."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple, TypeAlias, TypeVar

from tosa_schema.compare.contents import describe_change, digest
from tosa_schema.compare.lowering import EFFECTS, Naming, Rules, lower
from tosa_schema.compare.meaning import declaration_of, form_of
from tosa_schema.compare.terms import Flow, Keys, Term
from tosa_schema.ir import NormalizedGraph, Value
from tosa_schema.limits import Limits
from tosa_schema.report import Location
from tosa_schema.spec.versions import traits
from tosa_schema.text import quoted
from tosa_schema.validator.locating import locate

_T = TypeVar("_T")
_Pairs: TypeAlias = list[tuple[_T | None, _T | None]]


@dataclass(frozen=True)
class Difference:
    """One thing that differs between two graphs."""

    first: Location | None
    second: Location | None
    """Where it is in each graph. None if that graph has nothing in its place."""
    message: str

    def __str__(self) -> str:
        places = dict.fromkeys(str(place) for place in (self.first, self.second) if place)
        return f"{' -> '.join(places)}: {self.message}" if places else self.message


class Flows(NamedTuple):
    first: Flow
    second: Flow
    roots: list[tuple[Term, Term]]
    """What must agree: the outputs, and the state at the end."""
    keys: Keys
    rules: Rules


class Interfaces:
    def __init__(self, first: NormalizedGraph, second: NormalizedGraph) -> None:
        self.first, self.second = first, second
        self.inputs = _pair_places(first.inputs, second.inputs)
        self.outputs = _pair_places(first.outputs, second.outputs)
        self.variables = _pair_variables(first, second)

    def flows(self, rules: Rules, limits: Limits) -> Flows:
        keys = Keys()
        first = lower(self.first, self._naming(0), keys, rules, limits)
        second = lower(self.second, self._naming(1), keys, rules, limits)
        roots = [
            (first.outputs[a], second.outputs[b])
            for a, b in self.outputs
            if a is not None and b is not None
        ]
        labels = [label for label in first.state if label in second.state]
        labels.sort(key=lambda label: label == EFFECTS)
        roots += [(first.state[n], second.state[n]) for n in labels]
        return Flows(first, second, roots, keys, rules)

    def _naming(self, side: int) -> Naming:
        inputs = {pair[side]: str(number) for number, pair in enumerate(self.inputs)}
        variables = {
            variable.variable: (f"variable {number}", variable)
            for number, pair in enumerate(self.variables)
            if (variable := pair[side]) and variable.variable is not None
        }
        count = len((self.first, self.second)[side].inputs)
        return Naming([inputs[place] for place in range(count)], variables)

    def differences(self, *, output_forms: bool) -> Iterator[Difference]:
        """How the inputs and outputs differ. An output's form may just follow from others."""
        yield from self._ends("input", self.first.inputs, self.second.inputs, self.inputs, True)
        outputs = self.first.outputs, self.second.outputs
        yield from self._ends("output", *outputs, self.outputs, output_forms)

    def _ends(
        self,
        side: str,
        these: Sequence[Value],
        those: Sequence[Value],
        pairs: _Pairs[int],
        forms: bool,
    ) -> Iterator[Difference]:
        shared = [(a, b) for a, b in pairs if a is not None and b is not None]
        moved = next(
            (a for (a, b), c in zip(shared, sorted(b for _, b in shared), strict=True) if b != c),
            None,
        )
        for a, b in pairs:
            here = None if a is None else locate(self.first.entry, value=these[a])
            there = None if b is None else locate(self.second.entry, value=those[b])
            if a is None or b is None:
                which, value = ("second", those[b or 0]) if a is None else ("first", these[a])
                message = f"only the {which} graph has the {side} {_declared(value)}"
                yield Difference(here, there, message)
            elif these[a].name != those[b].name or (forms and not _alike(these[a], those[b])):
                message = f"the {side} {_declared(these[a])} is now {_declared(those[b])}"
                yield Difference(here, there, message)
            elif a == moved:
                message = f"the {side}s are in another order: {quoted(these[a].name)}"
                yield Difference(here, there, f"{message} is number {a}, now {b}")

    def variable_differences(self) -> Iterator[Difference]:
        for a, b in self.variables:
            here, there = (locate(v.block, value=v) if v else None for v in (a, b))
            if a and b:
                if change := _variable_change(a, b):
                    yield Difference(here, there, change)
            elif only := a or b:
                which, name = "first" if a else "second", quoted(only.variable)
                yield Difference(here, there, f"only the {which} graph has the variable {name}")


def _declared(value: Value) -> str:
    return f"{quoted(value.name)} {declaration_of(value)}"


def _alike(a: Value, b: Value) -> bool:
    """Only where RESCALE has flags can a signed type stand for an unsigned one."""
    flags = traits(a.version).sign_flags or traits(b.version).sign_flags
    return form_of(a) == form_of(b) and (flags or a.type == b.type)


def _variable_change(a: Value, b: Value) -> str | None:
    name = f"the variable {quoted(a.variable)}"
    if not _alike(a, b):
        return f"{name} is {declaration_of(a)}, now {declaration_of(b)}"
    if bool(a.data) != bool(b.data):
        return f"{name} has an initial value only in the {'first' if a.data else 'second'} graph"
    if a.data and digest(a) != digest(b):
        return f"the initial value of {name} {describe_change(a, b)}"
    return None


def declared_variables(graph: NormalizedGraph) -> list[Value]:
    """The first declaration of each variable, or the first that has an initial value."""
    found: dict[str, Value] = {}
    for value in (value for block in graph.blocks for value in block.values.values()):
        name = value.variable
        if name is not None and (name not in found or (value.data and not found[name].data)):
            found[name] = value
    return list(found.values())


def _pair_places(these: Sequence[Value], those: Sequence[Value]) -> _Pairs[int]:
    """The positions of values that have one name, and of the rest in their order."""
    pairs = pair_up([*enumerate(these)], [*enumerate(those)], lambda it: it[1].name, lambda it: "")
    return [(a[0] if a else None, b[0] if b else None) for a, b in pairs]


def _pair_variables(first: NormalizedGraph, second: NormalizedGraph) -> _Pairs[Value]:
    """A variable that has no name of its own, as in 0.80.0, may be any other."""
    found: _Pairs[Value] = []
    labels = attrgetter("variable"), attrgetter("name"), form_of
    for a, b in pair_up(declared_variables(first), declared_variables(second), *labels):
        renamed = len({v.variable for v in (a, b) if v and v.variable != v.name}) > 1
        found += [(a, None), (None, b)] if renamed else [(a, b)]
    return found


def pair_up(
    these: Sequence[_T], those: Sequence[_T], *labels: Callable[[_T], Hashable]
) -> _Pairs[_T]:
    """The items that agree in the first label, then those left that agree in the next."""
    partners: dict[_T, _T] = {}
    left = dict.fromkeys(those)
    for label in labels:
        waiting: dict[Hashable, list[_T]] = {}
        for b in reversed(left):
            waiting.setdefault(label(b), []).append(b)
        for a in these:
            if a not in partners and (candidates := waiting.get(label(a))):
                partners[a] = candidates.pop()
                del left[partners[a]]
    return [*((a, partners.get(a)) for a in these), *((None, b) for b in left)]
