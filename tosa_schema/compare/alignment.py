"""Finds the parts in which two graphs differ, going from their outputs towards their inputs.

Two terms are paired where they ought to be equal. If their keys agree, they are. If they do the
same work, their operands are paired next. Otherwise a part begins, and grows on both sides until
its borders look alike; those are paired next. Looks only guide the search: every pair is itself
matched or becomes a part, so a wrong guess can give a needless part, but never hides one.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple, TypeAlias

from tosa_schema.compare.terms import Keys, Term
from tosa_schema.compare.version_gaps import SEARCHES

Pair: TypeAlias = tuple[Term, Term]

_LONGEST = 128  # operators on one side of a part
_AREA = 256  # the product of the two sides
_OF_KNOWN_WORK = 4  # the cost of taking an operator for which the other graph has a counterpart
_WEAK = 1000  # added where nothing says that the borders belong together


class Part(NamedTuple):
    """Two terms that ought to be equal, with the operators that make them from the borders."""

    first: Term
    second: Term
    these: Sequence[Term]
    those: Sequence[Term]
    """The operators, last first. Both lists are empty where a user reads another value."""
    borders: Sequence[Pair]
    user: Pair | None
    """The pair that has the two terms as operands."""


class _Cut(NamedTuple):
    taken: tuple[Term, ...]
    border: tuple[Term, ...]
    cost: int
    marks: set[Hashable]
    """Two borders can be sure of each other only if they share one of these."""


class _Side:
    """What the search needs to know of one graph."""

    def __init__(self, terms: Iterable[Term], work: Callable[[Term], int]) -> None:
        terms = list(terms)
        self.keys = {term.key for term in terms}
        self.names = {(term.value.name, term.form) for term in terms if not term.fixed}
        self.works = Counter(map(work, terms))
        self.paired: set[Term] = set()


class Alignment:
    """The pairing of two graphs' terms. With `runnable`, each part can be run alone."""

    def __init__(self, these: Iterable[Term], those: Iterable[Term], *, runnable: bool) -> None:
        self.runnable = runnable
        self.numbers = Keys()
        self.looks: dict[tuple[Term, int], int] = {}
        self.first, self.second = _Side(these, self._work), _Side(those, self._work)
        self.parts: list[Part] = []
        self.matched: list[Pair] = []
        """The pairs that do the same work on operands that were paired in turn."""
        self.seen: set[tuple[int, int]] = set()

    def align(self, roots: Iterable[Pair]) -> None:
        pending: list[tuple[int, int, Pair, Pair | None]] = []
        order = count()

        def push(pairs: Iterable[Pair], user: Pair | None) -> None:
            for a, b in pairs:
                if a.key != b.key:
                    heappush(pending, (-a.height - b.height, next(order), (a, b), user))

        push(roots, None)
        while pending:
            _, _, (a, b), user = heappop(pending)
            # Each pair that goes further has a new term in it, which keeps the time linear.
            taken = a in self.first.paired and b in self.second.paired
            if taken and (a.key, b.key) in self.seen:
                continue
            self.seen.add((a.key, b.key))
            self.first.paired.add(a)
            self.second.paired.add(b)
            if taken or (a.key in self.second.keys and b.key in self.first.keys):
                self.parts.append(Part(a, b, (), (), (), user))
            elif part := self._part(a, b, user):
                self.parts.append(part)
                push(part.borders, (a, b))
            else:
                self.matched.append((a, b))
                push(zip(a.operands, b.operands, strict=True), (a, b))

    def whole_parts(self) -> Iterator[Part]:
        """The parts, each with the operators that lead only to it and have no counterpart."""
        these = {*self.first.paired, *(term for part in self.parts for term in part.these)}
        those = {*self.second.paired, *(term for part in self.parts for term in part.those)}
        for part in self.parts:
            yield part._replace(
                these=_with_side_branches(part.these, these, self.second),
                those=_with_side_branches(part.those, those, self.first),
            )

    def _part(self, a: Term, b: Term, user: Pair | None) -> Part | None:
        """The part that ends in two terms, or None if they do the same work."""
        if not self._same_work(a, b):
            if self.runnable:
                return self._search(a, b, user)
            if not _same_operator(a, b):
                return _without_changed_start(self._search(a, b, user))
            both_new = (
                self._work(a) not in self.second.works and self._work(b) not in self.first.works
            )
            if (
                not both_new
                and (part := self._search(a, b, user))
                and not (part.these and part.those)
            ):
                return part
            pairs = list(zip(a.operands, b.operands, strict=True))
            borders = [(x, y) for x, y in pairs if not x.kind == y.kind == "constant"]
            changed = a.head != b.head or not _exact(set(pairs) - set(borders)) or not pairs
            return Part(a, b, [a], [b], borders, user) if changed else None
        if a.key in self.second.keys or b.key in self.first.keys:
            # The other graph has this very value: the operator may have been repeated.
            part = self._search(a, b, user)
            if not (part.these and part.those) and (part.borders and _exact(part.borders)):
                return part
        if a.kind == "operator" and len(a.operands) > 1:
            these, those = ([self._look(x, 3) for x in term.operands] for term in (a, b))
            if these != those and sorted(these) == sorted(those):
                borders, _ = self._pair_borders(_open(a.operands), _open(b.operands), True)
                return Part(a, b, [a], [b], borders, user)
        return None

    def _same_work(self, a: Term, b: Term) -> bool:
        if _search_alike(a, b):
            return True
        if a.head != b.head or not a.operands or len(a.operands) != len(b.operands):
            return False
        if self.runnable:
            forms = [[x.form for x in (term, *term.operands)] for term in (a, b)]
            if forms[0] != forms[1] or a.kind == "opaque":
                return forms[0] == forms[1]
        return self._work(a) == self._work(b)

    def _work(self, term: Term) -> int:
        return self._look(term, 1)

    def _look(self, term: Term, depth: int) -> int:
        """A number for the last `depth` operators before a term, with their constants."""
        if term.kind == "constant":
            return self.numbers[term.key]
        if not depth:
            return -1
        if (term, depth) not in self.looks:
            operands = [self._look(operand, depth - 1) for operand in term.operands]
            self.looks[term, depth] = self.numbers[term.head, *operands]
        return self.looks[term, depth]

    def _search(self, a: Term, b: Term, user: Pair | None) -> Part:
        """The cheapest part, by the operators that it takes and the likeness of its borders."""
        best, least = Part(a, b, (), (), (), user), float("inf")
        growing = self._cuts(b, self.second, self.first)
        others: list[_Cut] = []
        for this in self._cuts(a, self.first, self.second):
            if this.cost >= least:
                break
            for size in range(_AREA // max(len(this.taken), 1)):
                if size == len(others):
                    if (grown := next(growing, None)) is None:
                        break
                    others.append(grown)
                that = others[size]
                cost = max(this.cost, that.cost) + min(this.cost, that.cost) / 10
                if cost >= least:
                    break
                both = bool(this.taken and that.taken)
                promising = (both and cost + _WEAK < least) or this.marks & that.marks
                if promising and (this.taken or that.taken):
                    borders, doubt = self._pair_borders(this.border, that.border, both)
                    if cost + doubt < least:
                        best = Part(a, b, this.taken, that.taken, borders, user)
                        least = cost + doubt
        return best

    def _cuts(self, root: Term, own: _Side, other: _Side) -> Iterator[_Cut]:
        """Ever larger parts that end in `root`. What the other graph lacks is taken first."""
        yield _Cut((), (root,), 0, self._marks([root]))
        taken: list[Term] = []
        border, cost = {root: 0}, 0

        def is_known(term: Term) -> bool:
            return own.works[self._work(term)] <= other.works[self._work(term)]

        def reluctance(term: Term) -> tuple[bool, bool, int]:
            named = self.runnable and (term.value.name, term.form) in other.names
            return named or term.key in other.keys, is_known(term), border[term]

        while len(taken) < _LONGEST and (candidates := list(filter(self._can_take, border))):
            term = min(candidates, key=reluctance)
            depth = border.pop(term) + 1
            taken.append(term)
            cost += _OF_KNOWN_WORK if is_known(term) else 1
            border.update({x: depth for x in _open(term.operands) if x not in taken})
            yield _Cut(tuple(taken), tuple(border), cost, self._marks(border))
            if len(border) > _LONGEST:
                break

    def _marks(self, border: Collection[Term]) -> set[Hashable]:
        marks = {mark for term in border for mark in (self._work(term), self._hint(term))}
        return marks or {None}

    def _hint(self, term: Term) -> Hashable:
        """What may pair two terms that do different work, as where two parts adjoin."""
        if self.runnable:  # a migration keeps the names of the values that it keeps
            return term.value.name
        is_new = (
            self._work(term) not in self.first.works or self._work(term) not in self.second.works
        )
        return term.form if is_new else term

    def _is_elsewhere(self, a: Term, b: Term) -> bool:
        """Whether a name says that one of the two has another counterpart, however like they look.

        A rewrite may begin with the operator that precedes it, as with NEGATE before ARGMIN.
        """
        if not self.runnable or a.key == b.key or a.value.name == b.value.name:
            return False
        here, there = (a.value.name, a.form), (b.value.name, b.form)
        return here in self.second.names or there in self.first.names

    def _can_take(self, term: Term) -> bool:
        return term.kind != "free" and not (self.runnable and term.kind == "opaque")

    def _pair_borders(
        self, these: Sequence[Term], those: Sequence[Term], both_grown: bool
    ) -> tuple[list[Pair], float]:
        """The terms that seem to belong together, and the doubt about that."""
        likenesses: list[tuple[float, Callable[[Term], Hashable]]] = [
            (0, lambda term: term.key),
            (0.2, lambda term: self._look(term, 3)),
            (0.3, lambda term: self._look(term, 2)),
            (0.4, self._work),
        ]
        if both_grown:
            likenesses.append((0.5 if self.runnable else 1.2, self._hint))
            likenesses.append((_WEAK, lambda term: term.form))
            likenesses.append((_WEAK + 4, lambda term: None))
        pairs: list[Pair] = []
        doubts: list[float] = []
        left, right = ({term.key: term for term in side} for side in (these, those))
        for doubt, label in likenesses:
            waiting: dict[Hashable, list[Term]] = {}
            for b in reversed(right.values()):
                waiting.setdefault((label(b), self.runnable and b.form), []).append(b)
            for a in list(left.values()):
                if candidates := waiting.get((label(a), self.runnable and a.form)):
                    b = candidates.pop()
                    del left[a.key], right[b.key]
                    pairs.append((a, b))
                    unlike = 0.15 * (a.height != b.height) + 2.5 * (a.form != b.form)
                    doubts.append(doubt + unlike + _OF_KNOWN_WORK * self._is_elsewhere(a, b))
            if not (left and right):
                break
        if not pairs:
            return pairs, (3 * _WEAK if both_grown else float("inf")) if left or right else 0
        if self.runnable:
            return pairs, max(doubts) + 2 * _WEAK * bool(left or right)
        # One sure pair is enough: an operator that was added may bring operands of its own.
        unsure = len(left) + len(right) + sum(doubt >= _WEAK for doubt in doubts)
        return pairs, min(doubts) + min(unsure, 4) / 2


def _with_side_branches(taken: Sequence[Term], placed: set[Term], other: _Side) -> list[Term]:
    terms = list(taken)
    for term in terms:
        for operand in _open(term.operands):
            if operand.node and operand not in placed and operand.key not in other.keys:
                placed.add(operand)
                terms.append(operand)
    return sorted(terms, key=lambda term: -term.height)


def _without_changed_start(part: Part) -> Part:
    """An operator that was changed and has others added behind it, or removed, is two things."""
    if min(len(part.these), len(part.those)) != 1:
        return part
    a, b = part.these[-1], part.those[-1]
    if not _same_operator(a, b) or a.form != b.form:
        return part
    return part._replace(these=part.these[:-1], those=part.those[:-1], borders=[(a, b)])


def _search_alike(a: Term, b: Term) -> bool:
    """Whether two searches differ only in that one graph shows that their operand has no NaN."""
    if a.op != b.op or a.op not in SEARCHES or a.form != b.form:
        return False
    alike = [x.form for x in a.operands] == [x.form for x in b.operands]
    differences = dict(a.parameters.items() ^ b.parameters.items())
    has_mode = ["nan_mode" in term.parameters for term in (a, b)]
    return alike and differences.keys() == {"nan_mode"} and not all(has_mode)


def _open(operands: Iterable[Term]) -> list[Term]:
    """What constants decide is never a border: it belongs to the part that uses it."""
    return [term for term in operands if not term.fixed]


def _exact(pairs: Iterable[Pair]) -> bool:
    return all(a.key == b.key for a, b in pairs)


def _same_operator(a: Term, b: Term) -> bool:
    return a.kind == b.kind != "free" and a.op == b.op and len(a.operands) == len(b.operands)
