"""Matches two valid graphs, tests the parts that do not match, and notes all that is left open."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tosa_schema.compare.alignment import Alignment, Part
from tosa_schema.compare.definedness import Definedness
from tosa_schema.compare.differences import describe, is_replacement
from tosa_schema.compare.interface import Difference, Flows
from tosa_schema.compare.known_differences import is_rewritten
from tosa_schema.compare.local_tests import LocalTest, PartResult
from tosa_schema.compare.restating import Restating
from tosa_schema.compare.rules.rule import ProofRule
from tosa_schema.compare.rules.table import BY_OPERATOR, MOVES_ALONE
from tosa_schema.compare.rules.worked_out import Wanted, wanted_for
from tosa_schema.compare.terms import BlockWork, Flow, Term, ancestors
from tosa_schema.compare.version_gaps import SEARCHES, can_show, operands_that_show, separates
from tosa_schema.limits import Limits
from tosa_schema.ops.declaration import Gap

_MOST_DOUBTS = 8  # past these, the verdict is clear and more tests would only take time
_MOST_NAMED = 12
_REPEATS, _THOROUGH_PARTS = 4, 16  # the first parts get more samples, if their inputs are small


class Doubt(NamedTuple):
    place: Difference
    finding: PartResult
    is_replacement: bool = False
    """Whether the sides have other operators, so that `place` does not say how they differ."""


def _named(operators: list[Term]) -> str:
    if len(operators) > _MOST_NAMED:
        return f"{len(operators)} operators"
    return " + ".join(term.op for term in operators) or "no operator"


def proof_by_rules(flows: Flows, versions: tuple[str, str], limits: Limits) -> list[str] | None:
    """The names of the rules by which two whole graphs agree, or None."""

    def attempt(wanted: Wanted, rules: Mapping[str, Sequence[ProofRule]]) -> list[str] | None:
        restating = Restating(flows.keys, flows.rules.implied(), versions, limits, rules)
        restating.memories[Wanted] = wanted
        return restating.proof(flows.first, flows.second, flows.roots)

    names = attempt(Wanted(), BY_OPERATOR)
    if names is None and _ranks(flows.first) != _ranks(flows.second):
        names = attempt(Wanted(), MOVES_ALONE)
    if names is None and (wanted := wanted_for(flows.first, flows.second)).values:
        names = attempt(wanted, BY_OPERATOR)
    return names


def _ranks(flow: Flow) -> set[int]:
    return {len(term.value.shape) for term in flow.terms() if term.op != "RESHAPE"}


class Proof:
    """A proof for two graphs. `plain_operators` leaves out inputs on which versions differ."""

    def __init__(
        self,
        flows: Flows,
        versions: tuple[str, str],
        seed: int,
        limits: Limits,
        *,
        plain_operators: bool = False,
    ) -> None:
        self.flows, self.versions, self.limits = flows, versions, limits
        self.seed, self.plain_operators = seed, plain_operators
        self.definedness = Definedness(flows.first, flows.second)
        self.counterparts: dict[int, list[Term]] = defaultdict(list)
        """By a key of the second graph, the terms that it was matched or tested with."""
        self.doubts: list[Doubt] = []
        """Where the graphs differ, or could not be shown to agree. The earliest comes first."""
        self.exhausted: Counter[str] = Counter()
        """The parts that agree on every input, by their description."""
        self.sampled: Counter[str] = Counter()
        self.left_out: dict[str, Gap] = {}
        """By operator, the inputs on which the versions do not agree."""
        self.bit_exact = True
        """Whether no rewritten part has been seen to round in another way."""
        self.rules: dict[str, None] = {}
        """The names of the rules that the proof needed, as an ordered set."""
        self.restated: set[Term] = set()
        """The operators of the second graph in the parts that rules have proved."""
        matches = all(a.key == b.key for a, b in flows.roots) and not self.definedness.new_risk()
        if matches:
            self._check_gaps()
            if self.doubts and self._follows_from_rules():
                self.doubts.clear()
        elif not self._follows_from_rules():
            self._test_parts()
            if not self.doubts:
                self._check_gaps()

    def _restating(self) -> Restating:
        return Restating(self.flows.keys, self.flows.rules.implied(), self.versions, self.limits)

    def _accept(self, rules: list[str] | None) -> bool:
        self.rules |= dict.fromkeys(rules or ())
        return rules is not None

    def _follows_from_rules(self) -> bool:
        """Whether the keys agree once both graphs are restated."""
        if self.plain_operators:  # then the keys leave out what the rules depend on
            return False
        return self._accept(proof_by_rules(self.flows, self.versions, self.limits))

    def _part_follows_from_rules(self, test: LocalTest) -> bool:
        """The same for one part, so that rules and tests can share a proof."""
        restating, flows = self._restating(), []
        for side, names in zip((test.first, test.second), test.names, strict=True):
            for border in side.borders:
                restating.assume(border, names[border.key])
            flows.append(Flow([], {}, [BlockWork(side.operators)]))
        roots = [(test.first.root, test.second.root)]
        return self._accept(restating.proof(flows[0], flows[1], roots))

    def _test_parts(self) -> None:
        roots = self.flows.roots
        sides = (ancestors(ends) for ends in ([a for a, _ in roots], [b for _, b in roots]))
        alignment = Alignment(*sides, runnable=True)
        alignment.align(roots)
        self._note_partners(alignment)
        if self.definedness.new_risk():
            self._align_unused(alignment)
        for part in sorted(alignment.parts, key=lambda part: part.first.height):
            if len(self.doubts) == _MOST_DOUBTS:
                self.bit_exact = False
                break
            self._test(part)
        if not self.doubts and (term := self.definedness.new_risk()):
            message = "only the second graph does this here, and it can be unpredictable"
            place = Difference(None, term.location(), message)
            self.doubts.append(Doubt(place, PartResult("differs")))

    def _align_unused(self, alignment: Alignment) -> None:
        """No output leads to unused results, so their names have to pair them."""
        by_scope = {
            scope: {(t.value.name, t.form): t for t in scope.terms}
            for scope in self.flows.first.scopes
        }
        for term, scopes in self.definedness.new_terms():
            counterparts = (by_scope[scope].get((term.value.name, term.form)) for scope in scopes)
            if counterpart := next(filter(None, counterparts), None):
                done = len(alignment.matched), len(alignment.parts)
                alignment.align([(counterpart, term)])
                self._note_partners(alignment, *done)

    def _note_partners(self, alignment: Alignment, matched: int = 0, parts: int = 0) -> None:
        """Each part is tested later, so it can be taken as equal here."""
        for a, b in alignment.matched[matched:]:
            self.definedness.pair(a, b)
            self.counterparts[b.key].append(a)
        for part in alignment.parts[parts:]:
            self.definedness.pair(part.first, part.second)
            fixed = ancestors(x for term in part.those for x in term.operands if x.fixed)
            for term in (*part.those, *fixed):
                self.counterparts[term.key] += part.these
                if part.these and part.first.kind == "operator":
                    self.definedness.covered_by[term.key].add(part.first.key)
                else:  # the first side cannot fail, and the test holds the second to that
                    self.definedness.harmless.add(term.key)

    def _needs_ordinary_inputs(self, term: Term) -> bool:
        """Whether a part with this term is tested on ordinary inputs only."""
        gaps = term.declaration.freedoms + term.declaration.gaps * self.plain_operators
        return any(gap.lies_between(*self.versions) and can_show(gap, term) for gap in gaps)

    def _run(self, test: LocalTest, *, ordinary: bool) -> PartResult:
        count = self.sampled.total() + self.exhausted.total()
        repeats = _REPEATS if count < _THOROUGH_PARTS else 1
        return test.run(np.random.default_rng([self.seed, count]), repeats, ordinary=ordinary)

    def _test(self, part: Part) -> None:
        place = describe(part)
        a, b = part.first, part.second
        if not (part.these or part.those) or a.form != b.form or a.is_assertion:
            self.doubts.append(Doubt(place, PartResult("differs")))
            return
        test = LocalTest(part, self.versions, self.limits)
        if self._part_follows_from_rules(test):
            self.restated.update(test.second.operators)
            return
        finding = self._run(
            test, ordinary=any(map(self._needs_ordinary_inputs, test.second.operators))
        )
        if is_rewritten(test.first, test.second) and finding.verdict not in ("proved", "exact"):
            self.bit_exact = False
        if finding.verdict in ("differs", "untested"):
            self.doubts.append(Doubt(place, finding, is_replacement(part)))
        else:
            sides = (test.first.operators, test.second.operators)
            tally = self.exhausted if finding.verdict == "proved" else self.sampled
            tally[" as ".join(map(_named, sides))] += 1

    def _check_gaps(self) -> None:
        """Find the operators that match or passed their test, but have another definition now."""
        suspects = [term for term in self.flows.second.terms() if term.declaration.gaps]
        if not (suspects := [term for term in suspects if term not in self.restated]):
            return
        by_key = defaultdict(list)
        for term in self.flows.first.terms():
            if term.declaration.gaps:
                by_key[term.key].append(term)
        for b, gap in ((term, gap) for term in suspects for gap in term.declaration.gaps):
            these = by_key[b.key] + self.counterparts[b.key]
            unranked = self.plain_operators and b.op in SEARCHES and can_show(gap, b)
            if not (unranked or separates(gap, these, b, self.versions)):
                continue
            if not self.plain_operators:
                self.doubts.append(self._doubt_at(gap, these, b))
                return
            self.left_out[b.op] = gap

    def _doubt_at(self, gap: Gap, these: list[Term], b: Term) -> Doubt:
        """The doubt that a gap raises, with inputs that show it if a test finds some."""
        a = next((a for a in these if a.head == b.head and a.form == b.form), None)
        here = a.location() if a else None
        place = Difference(here, b.location(), f"it can be run {gap.inputs}")
        if a is None:
            return Doubt(place, PartResult("differs"))
        borders = [(x, y) for x, y in zip(a.operands, b.operands, strict=True) if not x.fixed]
        test = LocalTest(Part(a, b, [a], [b], borders, None), self.versions, self.limits)
        witness = operands_that_show(gap, a) or self._run(test, ordinary=False).witness
        return Doubt(place, PartResult("differs", witness=witness))
