"""Faults that repeat, gathered so that they can be read."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from tosa_schema.report import Diagnostic
from tosa_schema.text import printable

_REPEATS_SHOWN = 3
_MESSAGES_SHOWN = 10
_OPERATORS_SHOWN = 6


class FaultGroup(NamedTuple):
    """A fault that is shown, and those with its code and fix that it stands for."""

    first: Diagnostic
    others: Sequence[Diagnostic] = ()

    def lines(self) -> Iterator[str]:
        first = self.first
        yield f"{first}{f' [{first.fix}]' if first.fix else ''}"
        if self.others:
            alike = all(other.message == first.message for other in self.others)
            more = f"{len(self.others):,} more {'like it' if alike else 'with this code'}"
            yield f"  and {more}{_by_operator(self.others)} (--all lists them)"
        if first.hint:
            yield f"  hint: {first.hint}"


def grouped(faults: Iterable[Diagnostic], *, show_all: bool) -> list[FaultGroup]:
    """Each fault is in exactly one group."""
    if show_all:
        return list(map(FaultGroup, faults))
    groups: list[FaultGroup] = []
    for kin in gathered(faults, attrgetter("severity", "code", "fix")):
        by_message = gathered(kin, attrgetter("message", "hint"))
        rest = [fault for same in by_message[_MESSAGES_SHOWN - 1 :] for fault in same]
        for same in (*by_message[: _MESSAGES_SHOWN - 1], rest):
            is_many = len(same) > _REPEATS_SHOWN
            groups += [FaultGroup(same[0], same[1:])] if is_many else map(FaultGroup, same)
    return groups


def gathered(
    faults: Iterable[Diagnostic], key: Callable[[Diagnostic], Hashable]
) -> list[list[Diagnostic]]:
    """The faults with equal keys, in the order of the first of each."""
    found = defaultdict(list)
    for fault in faults:
        found[key(fault)].append(fault)
    return list(found.values())


def _by_operator(faults: Sequence[Diagnostic]) -> str:
    counts = Counter(fault.location.operator for fault in faults if fault.location.operator)
    if counts.total() < len(faults):
        return ""
    parts = [f"{count:,} {printable(operator)}" for operator, count in counts.most_common()]
    if len(parts) > _OPERATORS_SHOWN + 1:
        parts[_OPERATORS_SHOWN:] = [f"{len(parts) - _OPERATORS_SHOWN} other kinds of operator"]
    return f": {', '.join(parts)}"
