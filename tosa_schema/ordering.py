"""A topological sort."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Item = TypeVar("Item", bound=Hashable)


def dependencies_first(
    items: Iterable[Item], needs: Callable[[Item], Iterable[Item]]
) -> tuple[list[Item], list[tuple[Item, Item]]]:
    """The items, each after those it needs, and the edges that were cut to break cycles.

    Items that are in order already stay as they are. No recursion: chains can be very long.
    """
    ordered: list[Item] = []
    cut: list[tuple[Item, Item]] = []
    finished: dict[Item, bool] = {}
    for root in items:
        if root in finished:
            continue
        finished[root] = False
        stack = [(root, iter(needs(root)))]
        while stack:
            item, pending = stack[-1]
            for needed in pending:
                if needed not in finished:
                    finished[needed] = False
                    stack.append((needed, iter(needs(needed))))
                    break
                if not finished[needed]:
                    cut.append((item, needed))
            else:
                stack.pop()
                finished[item] = True
                ordered.append(item)
    return ordered, cut
