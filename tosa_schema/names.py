"""Names for what is added to a graph."""

from collections import Counter
from collections.abc import Iterable


class FreshNames:
    """Hands out each name once: a stem, or else the stem with the next free number."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)
        self._numbers: Counter[str] = Counter()

    def reserve(self, name: str) -> None:
        self._taken.add(name)

    def __call__(self, stem: str) -> str:
        name = stem
        while name in self._taken:
            self._numbers[stem] += 1
            name = f"{stem}_{self._numbers[stem]}"
        self._taken.add(name)
        return name
