"""What `diff` reports although the keys of the outputs do not show it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from tosa_schema.compare.alignment import Pair
from tosa_schema.compare.definedness import Definedness
from tosa_schema.compare.interface import Difference, Flows, Interfaces
from tosa_schema.compare.meaning import declaration_of, form_of
from tosa_schema.compare.restating import Restating
from tosa_schema.compare.terms import Term
from tosa_schema.compare.version_gaps import separates
from tosa_schema.limits import Limits
from tosa_schema.report import Diagnostic, Location
from tosa_schema.text import quoted
from tosa_schema.validator.validation import examine

_SIDES = ("first", "second")


def is_call(term: Term) -> bool:
    """Whether a term is the work of a CUSTOM operator, as opposed to one of its results."""
    return term.kind == "opaque" and term.op == "CUSTOM" and not term.value.name


class HiddenDifferences:
    """`matched` are the terms that do the same work on operands that differ."""

    def __init__(
        self, interfaces: Interfaces, flows: Flows, matched: Sequence[Pair], limits: Limits
    ) -> None:
        self.interfaces, self.flows, self.limits = interfaces, flows, limits
        self.versions = interfaces.first.version, interfaces.second.version
        self.pairs = [*_with_equal_keys(flows), *matched]
        graphs = interfaces.first, interfaces.second
        self.errors = [examine(graph, limits).errors for graph in graphs]

    def in_operators(self) -> Iterator[Difference]:
        """The differences between operators that seem alike."""
        yield from self._gaps()
        yield from self._custom_types()
        yield from self._faults()

    def elsewhere(self) -> Iterator[Difference]:
        """What else keeps two graphs apart. It could merely follow from any other difference."""
        yield from self._other_faults()
        if not any(self.errors):
            yield from self._custom_order()
            yield from self._risks()

    def _gaps(self) -> list[Difference]:
        old, new = self.versions
        found = [
            Difference(a.location(), b.location(), f"{old} and {new} differ on {b.op} {gap.inputs}")
            for a, b in (self.pairs if old != new and not any(self.errors) else ())
            for gap in b.declaration.gaps
            if separates(gap, [a], b, (old, new))
        ]
        if not found:
            return []
        first, second, roots, keys, rules = self.flows
        restating = Restating(keys, rules.implied(), self.versions, self.limits)
        return found if restating.proof(first, second, roots) is None else []

    def _custom_types(self) -> Iterator[Difference]:
        """Keys take an unsigned type for the signed one, but a kernel gets the type as it is."""
        for a, b in self.pairs:
            if is_call(a) and a.node and b.node:
                ends = ((*node.inputs, *node.outputs) for node in (a.node, b.node))
                for x, y in zip(*ends, strict=False):
                    if form_of(x) == form_of(y) and (x.type, x.shape) != (y.type, y.shape):
                        change = f"{quoted(x.name)} is {declaration_of(x)}, now {declaration_of(y)}"
                        yield Difference(a.location(), b.location(), change)

    def _faults(self) -> Iterator[Difference]:
        """Errors of only one of two operators with alike operands, as in an idle parameter."""
        by_operator = [_by_operator(errors) for errors in self.errors]
        for a, b in self.pairs if any(self.errors) else ():
            if [x.form for x in (a, *a.operands)] != [y.form for y in (b, *b.operands)]:
                continue
            places = a.location(), b.location()
            errors = [by_operator[side][_operator_at(places[side])] for side in (0, 1)]
            for side in (0, 1):
                if errors[side] and not errors[1 - side]:
                    yield Difference(*places, _only_in(side, errors[side][0]))

    def _other_faults(self) -> Iterator[Difference]:
        if all(self.errors) and len(set(self.versions)) > 1:
            return  # versions have their own codes for one fault
        counts = [Counter(error.code for error in errors) for errors in self.errors]
        for side in (0, 1):
            surplus = counts[side] - counts[1 - side]
            for error in {e.code: e for e in self.errors[side][::-1] if e.code in surplus}.values():
                yield _on(side, error.location, _only_in(side, error))

    def _custom_order(self) -> Iterator[Difference]:
        these, those = ([t for t in flow.terms() if is_call(t)] for flow in self.flows[:2])
        if not (these or those):
            return
        ordered = self.interfaces.flows(self.flows.rules._replace(effects=True), self.limits)
        if any(a.key != b.key for a, b in ordered.roots):
            moved = (pair for pair in zip(these, those, strict=False) if pair[0].key != pair[1].key)
            a, b = next(moved, (None, None))
            message = "the CUSTOM operators run in another order, number or branch"
            yield Difference(a.location() if a else None, b.location() if b else None, message)

    def _risks(self) -> Iterator[Difference]:
        flows = self.flows.first, self.flows.second
        for side in (0, 1):
            risk = Definedness(flows[1 - side], flows[side]).new_risk()
            if risk and not is_call(risk):
                message = f"only the {_SIDES[side]} graph does this here, and it can fail"
                yield _on(side, risk.location(), message)


def _with_equal_keys(flows: Flows) -> Iterator[Pair]:
    """The operators that both graphs have. Repeated ones go together in their order."""
    by_key = defaultdict(list)
    for a in reversed(list(flows.first.terms())):
        by_key[a.key].append(a)
    for b in flows.second.terms():
        if these := by_key.get(b.key):
            yield these.pop() if len(these) > 1 else these[0], b


def _operator_at(place: Location) -> tuple[object, ...]:
    return place.region, place.block, place.operator_index


def _by_operator(errors: Sequence[Diagnostic]) -> dict[tuple[object, ...], list[Diagnostic]]:
    found = defaultdict(list)
    for error in errors:
        if error.location.operator_index is not None:
            found[_operator_at(error.location)].append(error)
    return found


def _only_in(side: int, error: Diagnostic) -> str:
    return f"only the {_SIDES[side]} graph has the error {error.code}: {error.message}"


def _on(side: int, place: Location, message: str) -> Difference:
    return Difference(None, place, message) if side else Difference(place, None, message)
