"""The values that an operation can see, and which constants among them are still needed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from tosa_schema.mlir.syntax import Operation, Type


@dataclass(slots=True, eq=False)
class Definition:
    """A value of the text."""

    type: Type | None
    constant: Operation | None = None
    is_used: bool = False
    """Whether the new text reads it."""
    was_used: bool = False
    """Whether the old text read it in a place where the new one does not."""


class Scopes:
    """Follows a walk through the text, in its order."""

    def __init__(self) -> None:
        self._visible: dict[str, Definition | None] = {}
        self._hidden: list[tuple[str, Definition | None]] = []
        self._used_early: set[str] = set()

    def find(self, name: str) -> Definition | None:
        return self._visible.get(name)

    def define(self, name: str, type: Type | None, constant: Operation | None = None) -> Definition:
        self._hidden.append((name, self._visible.get(name)))
        found = self._visible[name] = Definition(type, constant, name in self._used_early)
        return found

    def use(self, names: Iterable[str]) -> None:
        for name in names:
            if found := self._visible.get(name):
                found.is_used = True
            else:  # blocks that branch may stand in any order
                self._used_early.add(name)

    def release(self, names: Iterable[str]) -> None:
        for name in names:
            if found := self._visible.get(name):
                found.was_used = True

    @contextmanager
    def region(self) -> Iterator[None]:
        """Forget at the end what is defined within."""
        start = len(self._hidden)
        yield
        self._visible.update(reversed(self._hidden[start:]))
        del self._hidden[start:]
