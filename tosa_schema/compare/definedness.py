"""Whether the second graph does anything that can fail where the first does not.

Equal outputs are not enough: an operator whose result is never used can still overflow, and a
division that has left its branch now also runs when the divisor is 0.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from tosa_schema.compare.terms import BlockWork, Flow, Term
from tosa_schema.compare.version_gaps import open_gaps
from tosa_schema.ops.declaration import Call, UnknownError
from tosa_schema.ops.evaluate import call_of
from tosa_schema.ordering import dependencies_first
from tosa_schema.spec.dtypes import ALL_FLOATS

_Together: TypeAlias = tuple[tuple[BlockWork, ...], tuple[BlockWork, ...]]
"""Scopes of the two graphs that run under the same conditions."""


def _can_fail(term: Term) -> bool:
    if term.kind != "operator" or term.node is None:
        return term.op != "COND_IF"
    if term.is_assertion:
        return True
    call = call_of(term.node)
    if term.node.unbound() or not _parameters_meet_requires(call):
        return True
    harmless = term.form[0] in ALL_FLOATS or term.form[0] == "BOOL"
    return term.declaration.can_overflow and not (harmless or call.operator.moves_data)


def _parameters_meet_requires(call: Call) -> bool:
    """Whether every REQUIRE is known to hold without a look at the data."""
    try:
        return not any(rule.check(call) for rule in call.operator.requires) and not call.read_data
    except UnknownError:
        return False


class Definedness:
    """Finds work of the second graph that can fail, and that the first does not do."""

    def __init__(self, first: Flow, second: Flow) -> None:
        self.first, self.second = first, second
        self.equals: dict[int, set[int]] = defaultdict(set)
        self.covered_by: dict[int, set[int]] = defaultdict(set)
        """The second's term does not fail where the first has worked out one of these."""
        self.harmless: set[int] = set()

    def pair(self, a: Term, b: Term) -> None:
        self.equals[b.key].add(a.key)
        self.covered_by[b.key].add(a.key)

    def new_risk(self) -> Term | None:
        """Something that can fail, and that the first graph does not do in the same place."""
        unset = self._new_unset_read()
        return unset or next((term for term, _ in self.new_terms() if _can_fail(term)), None)

    def risk_under_rules(self, covers: Mapping[Term, Sequence[Sequence[Term]]]) -> Term | None:
        """`new_risk` for restated flows, in which a version's gaps count as failures too."""

        def work(scopes: Sequence[BlockWork]) -> set[tuple[int, bool]]:
            terms = [term for scope in scopes for term in scope.terms]
            return {(t.key, is_open) for t in terms for is_open in (False, bool(open_gaps(t)))}

        def excuses(term: Term) -> list[Term]:
            return [other for group in covers.get(term, ()) for other in group]

        always = work(self.first.scopes[:1])
        for these, those in self._scopes():
            done, safe = work(these), set[Term]()
            terms = [term for scope in those for term in scope.terms]
            for term in dependencies_first(terms, excuses)[0]:
                task = term.key, bool(open_gaps(term))
                covered = any(map(safe.issuperset, covers.get(term, ())))
                if task in done or task in always or covered or not (task[1] or _can_fail(term)):
                    safe.add(term)
            if risk := next((term for term in terms if term not in safe), None):
                return risk
        return self._new_unset_read()

    def _new_unset_read(self) -> Term | None:
        for these, those in self._scopes():
            read = {term.key for scope in these for term in scope.unset_reads}
            for scope in those:
                for term in scope.unset_reads:
                    written = term.kind in ("constant", "operator")
                    if not written and read.isdisjoint(self._equal_keys(term.key)):
                        return term
        return None

    def new_terms(self) -> Iterator[tuple[Term, Sequence[BlockWork]]]:
        """What only the second graph works out, last first, with the first's scopes there."""
        always = {term.key for term in self.first.scopes[0].terms}
        for these, those in self._scopes():
            done = {term.key for scope in these for term in scope.terms}
            for term in (term for scope in those for term in reversed(scope.terms)):
                if term.key not in done and term.key not in self.harmless:
                    keys = (term.key, *self.covered_by.get(term.key, ()))
                    if done.isdisjoint(keys) and always.isdisjoint(keys):
                        yield term, these

    def _equal_keys(self, key: int) -> set[int]:
        return {key, *self.equals.get(key, ())}

    def _scopes(self) -> Iterator[_Together]:
        pending: list[_Together] = [((self.first.scopes[0],), (self.second.scopes[0],))]
        seen = set(pending)
        while pending:
            yield (together := pending.pop())
            known, branches = map(_by_guard, together)
            for (key, role), those in branches.items():
                guards = self._equal_keys(key)
                these = tuple(scope for guard in guards for scope in known.get((guard, role), ()))
                if (together := (these, tuple(those))) not in seen:
                    seen.add(together)
                    pending.append(together)


def _by_guard(scopes: Sequence[BlockWork]) -> dict[tuple[int, str], dict[BlockWork, None]]:
    found: dict[tuple[int, str], dict[BlockWork, None]] = {}
    for scope in scopes:
        for guard, role, branch in scope.branches:
            found.setdefault((guard.key, role), {})[branch] = None
    return found
