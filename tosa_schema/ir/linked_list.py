"""A sequence with insertion and removal in constant time."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TypeVar, overload

Item = TypeVar("Item", bound=Hashable)


class LinkedList(Sequence[Item]):
    """Distinct items in a ring, in which None stands before the first and after the last.

    A loop sees the items as they were when it began, so its body may change the list.
    """

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._snapshot: tuple[Item, ...] | None = tuple(items)

    @cached_property
    def _next(self) -> dict[Item | None, Item | None]:
        """Linked on first use, as most lists are only read."""
        return dict(pairwise((None, *self._items(), None)))

    @cached_property
    def _previous(self) -> dict[Item | None, Item | None]:
        return {after: before for before, after in pairwise((None, *self._items(), None))}

    def before(self, item: Item | None) -> Item | None:
        return self._previous[item]

    def link(self, previous: Item | None, item: Item) -> None:
        following = self._next[previous]
        self._next[previous] = self._previous[following] = item
        self._previous[item], self._next[item] = previous, following
        self._snapshot = None

    def unlink(self, item: Item) -> None:
        previous, following = self._previous.pop(item), self._next.pop(item)
        self._next[previous], self._previous[following] = following, previous
        self._snapshot = None

    def _items(self) -> tuple[Item, ...]:
        if self._snapshot is None:
            items: list[Item] = []
            item = None
            while (item := self._next[item]) is not None:
                items.append(item)
            self._snapshot = tuple(items)
        return self._snapshot

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Item, ...]: ...
    def __getitem__(self, index: int | slice) -> Item | tuple[Item, ...]:
        end = self._next[None] if index == 0 else self._previous[None] if index == -1 else None
        return self._items()[index] if end is None else end

    def __len__(self) -> int:
        return len(self._next) - 1 if self._snapshot is None else len(self._snapshot)

    def __contains__(self, item: object) -> bool:
        return item is not None and item in self._next

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items())

    def __reversed__(self) -> Iterator[Item]:
        return reversed(self._items())

    def __repr__(self) -> str:
        return repr(self._items())
