"""Which inputs, outputs and variables of two graphs belong together, and how those differ."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from tosa_schema.compare.contents import describe_change, digest
from tosa_schema.compare.lowering import EFFECTS, Naming, Rules, Variable, lower
from tosa_schema.compare.meaning import declaration_of, form_of
from tosa_schema.compare.terms import Flow, Keys, Term
from tosa_schema.ir import NormalizedGraph, Value
from tosa_schema.limits import Limits
from tosa_schema.report import Location
from tosa_schema.spec.versions import traits
from tosa_schema.text import quoted
from tosa_schema.validator.locating import locate

_Places: TypeAlias = list[tuple[int | None, int | None]]


@dataclass(frozen=True)
class Difference:
    """One thing that differs between two graphs."""

    first: Location | None
    second: Location | None
    """Where it is in each graph. None if that graph has nothing in its place."""
    message: str

    def __str__(self) -> str:
        places = dict.fromkeys(str(place) for place in (self.first, self.second) if place)
        return f"{' -> '.join(places)}: {self.message}"


class Flows(NamedTuple):
    first: Flow
    second: Flow
    roots: list[tuple[Term, Term]]
    """What must agree: the outputs, and the state at the end."""


class Interfaces:
    def __init__(self, first: NormalizedGraph, second: NormalizedGraph) -> None:
        self.first, self.second = first, second
        self.inputs = pair_up(first.inputs, second.inputs)
        self.outputs = pair_up(first.outputs, second.outputs)
        these, those = _variables(first), _variables(second)
        self.variables = [
            (None if a is None else these[a], None if b is None else those[b])
            for a, b in _pair_variables([v.value for v in these], [v.value for v in those])
        ]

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
        return Flows(first, second, roots + [(first.state[n], second.state[n]) for n in labels])

    def _naming(self, side: int) -> Naming:
        inputs = {pair[side]: str(number) for number, pair in enumerate(self.inputs)}
        variables = {
            variable.value.variable: (f"variable {number}", variable)
            for number, pair in enumerate(self.variables)
            if (variable := pair[side]) and variable.value.variable is not None
        }
        count = len((self.first, self.second)[side].inputs)
        return Naming([inputs[place] for place in range(count)], variables)

    def differences(self, *, output_forms: bool) -> Iterator[Difference]:
        """In the inputs and outputs. The form of an output follows from what is before it."""
        yield from self._ends("input", self.first.inputs, self.second.inputs, self.inputs, True)
        outputs = self.first.outputs, self.second.outputs
        yield from self._ends("output", *outputs, self.outputs, output_forms)

    def _ends(
        self, side: str, these: Sequence[Value], those: Sequence[Value], pairs: _Places, forms: bool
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
            here, there = (v and locate(v.block, value=v.value) for v in (a, b))
            if a and b:
                if change := _variable_change(a.value, b.value):
                    yield Difference(here, there, change)
            elif only := a or b:
                which, name = "first" if a else "second", quoted(only.value.variable)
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


def _variables(graph: NormalizedGraph) -> list[Variable]:
    found: dict[str, Variable] = {}
    for block in graph.blocks:
        for value in block.values.values():
            if (name := value.variable) is not None and (
                name not in found or (value.data and not found[name].value.data)
            ):
                found[name] = Variable(block, value)
    return list(found.values())


def pair_up(these: Sequence[Value], those: Sequence[Value]) -> _Places:
    """By name, and the rest in their order."""
    return _paired(these, those, lambda value: value.name, lambda value: "")


def _pair_variables(these: Sequence[Value], those: Sequence[Value]) -> _Places:
    """A variable that has no name of its own, as in 0.80.0, may be any other."""
    pairs = _paired(
        these,
        those,
        lambda value: value.variable or "",
        lambda value: value.name,
        lambda value: str(form_of(value)),
    )
    found: _Places = []
    for a, b in pairs:
        both = [] if a is None or b is None else [these[a], those[b]]
        renamed = len({value.variable for value in both if value.variable != value.name}) > 1
        found += [(a, None), (None, b)] if renamed else [(a, b)]
    return found


def _paired(
    these: Sequence[Value], those: Sequence[Value], *labels: Callable[[Value], str]
) -> _Places:
    """The places of values that agree in the first label, then of those left in the next."""
    partners: dict[int, int] = {}
    left = dict(enumerate(those))
    for label in labels:
        waiting: dict[str, list[int]] = {}
        for place, value in reversed(left.items()):
            waiting.setdefault(label(value), []).append(place)
        for place, value in enumerate(these):
            if place not in partners and (candidates := waiting.get(label(value))):
                partners[place] = candidates.pop()
                del left[partners[place]]
    return [*((a, partners.get(a)) for a in range(len(these))), *((None, b) for b in left)]
