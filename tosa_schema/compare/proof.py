"""Matches two valid graphs, tests the parts that do not match, and notes all that is left open."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from tosa_schema.compare.alignment import Alignment, Part
from tosa_schema.compare.definedness import Accounts
from tosa_schema.compare.differences import describe
from tosa_schema.compare.interface import Difference, Flows
from tosa_schema.compare.known_differences import is_rewritten
from tosa_schema.compare.local_tests import LocalTest, PartResult
from tosa_schema.compare.terms import Term, ancestors
from tosa_schema.compare.version_gaps import Gap, gaps_between
from tosa_schema.limits import Limits

_MOST_DOUBTS = 8  # past these, the verdict is clear and more tests would only take time
_REPEATS, _THOROUGH_PARTS = 4, 16  # the first parts get more samples, if their inputs are small


class Doubt(NamedTuple):
    place: Difference
    finding: PartResult


class Proof:
    def __init__(self, flows: Flows, versions: tuple[str, str], seed: int, limits: Limits) -> None:
        self.flows, self.versions, self.limits = flows, versions, limits
        self.seed = seed
        self.gaps = gaps_between(*versions)
        self.accounts = Accounts(flows.first, flows.second)
        self.twins: dict[Term, Term] = {}
        self.doubts: list[Doubt] = []
        """Where the graphs differ, or could not be shown to agree. The earliest comes first."""
        self.exhausted: Counter[str] = Counter()
        """The parts that agree on every input, by their description."""
        self.sampled: Counter[str] = Counter()
        self.left_out: dict[str, Gap] = {}
        """By operator, the inputs on which the versions do not agree."""
        self.bit_exact = True
        """Whether no rewritten part has been seen to round in another way."""
        if any(a.key != b.key for a, b in flows.roots) or self.accounts.new_risk():
            self._test_parts()
        if self.gaps and not self.doubts:
            self._test_gaps()

    def _test_parts(self) -> None:
        roots = self.flows.roots
        sides = (ancestors(ends) for ends in ([a for a, _ in roots], [b for _, b in roots]))
        alignment = Alignment(*sides, runnable=True)
        alignment.align(roots)
        self._note_partners(alignment)
        if self.accounts.new_risk():
            self._align_unused(alignment)
        for part in sorted(alignment.parts, key=lambda part: part.first.height):
            if len(self.doubts) == _MOST_DOUBTS:
                self.bit_exact = False
                break
            self._test(part)
        if not self.doubts and (term := self.accounts.new_risk()):
            message = "only the second graph does this here, and it can be unpredictable"
            place = Difference(None, term.location(), message)
            self.doubts.append(Doubt(place, PartResult("differs")))

    def _align_unused(self, alignment: Alignment) -> None:
        """No output leads to unused results, so their names have to pair them."""
        by_scope = {
            scope: {(t.value.name, t.form): t for t in scope.terms}
            for scope in self.flows.first.scopes
        }
        for term, scopes in self.accounts.new_terms():
            twins = (by_scope[scope].get((term.value.name, term.form)) for scope in scopes)
            if twin := next(filter(None, twins), None):
                done = len(alignment.matched), len(alignment.parts)
                alignment.align([(twin, term)])
                self._note_partners(alignment, *done)

    def _note_partners(self, alignment: Alignment, matched: int = 0, parts: int = 0) -> None:
        """Each part is tested later, so it can be taken as equal here."""
        for a, b in alignment.matched[matched:]:
            self.accounts.pair(a, b)
            self.twins[b] = a
        for part in alignment.parts[parts:]:
            self.accounts.pair(part.first, part.second)
            fixed = ancestors(x for term in part.those for x in term.operands if x.fixed)
            for term in (*part.those, *fixed):
                if part.these and part.first.kind == "operator":
                    self.accounts.excuse(part.first, term)
                else:  # the first side cannot fail, and the test holds the second to that
                    self.accounts.harmless.add(term.key)

    def _gaps_at(self, terms: list[Term]) -> dict[str, Gap]:
        return {t.op: gap for t in terms if (gap := self.gaps.get(t.op)) and gap.can_show(t)}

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
        gaps = self._gaps_at(test.second.operators)
        finding = self._run(test, ordinary=bool(gaps))
        self.left_out.update(gaps)
        if is_rewritten(test.first, test.second) and finding.verdict not in ("proved", "exact"):
            self.bit_exact = False
        if finding.verdict in ("differs", "untested"):
            self.doubts.append(Doubt(place, finding))
        else:
            sides = (test.first.operators, test.second.operators)
            names = (" + ".join(term.op for term in side) or "no operator" for side in sides)
            tally = self.exhausted if finding.verdict == "proved" else self.sampled
            tally[" as ".join(names)] += 1

    def _test_gaps(self) -> None:
        """Operators that match, but not under both versions: run each kind on common ground."""
        suspects = [term for term in self.flows.second.terms() if term.op in self.gaps]
        if not suspects:
            return
        by_key = {term.key: term for term in self.flows.first.terms()}
        tried = set()
        for b in suspects:
            if not (gaps := self._gaps_at([b])):
                continue
            self.left_out.update(gaps)
            kind = (b.head, *(x.key if x.fixed else x.form for x in b.operands))
            if kind in tried or not (a := by_key.get(b.key) or self.twins.get(b)):
                continue
            tried.add(kind)
            borders = [(x, y) for x, y in zip(a.operands, b.operands, strict=True) if not x.fixed]
            part = Part(a, b, [a], [b], borders, None)
            finding = self._run(LocalTest(part, self.versions, self.limits), ordinary=True)
            if finding.verdict == "differs":
                place = Difference(a.location(), b.location(), "the two versions disagree on it")
                self.doubts.append(Doubt(place, finding))
            elif finding.verdict != "untested":
                self.sampled[f"{b.op} under both versions"] += 1
