"""What a migration is made of."""

import inspect
from typing import NamedTuple

from tosa_schema.migrations.draft import Draft


class Change:
    """One difference between adjacent versions. Its docstring is what users read about it.

    `up` and `down` are exact: same outputs, same interface names and order. Where they cannot
    be, they call `draft.refuse` and go on, so that all obstacles are found at once.
    """

    def __init_subclass__(cls) -> None:
        if not cls.__doc__:
            raise TypeError(f"{cls.__name__} needs a docstring")

    def up(self, draft: Draft) -> None:
        """Rewrite a graph of the older version as one of the newer."""

    def down(self, draft: Draft) -> None:
        """Rewrite a graph of the newer version as one of the older."""

    def depart(self, draft: Draft) -> None:
        """Undo `arrive`, in a graph that starts from the newer version."""

    def has_final_work(self, draft: Draft) -> bool:
        """Whether `arrive` has anything to do."""
        return False

    def arrive(self, draft: Draft) -> None:
        """Suit a graph that stays in the newer version to that release's own tools."""

    def describe(self) -> tuple[str, str]:
        """A title of one line, and a paragraph."""
        title, _, body = inspect.cleandoc(type(self).__doc__ or "").partition("\n\n")
        return title, " ".join(body.split())


class Step(NamedTuple):
    """The changes between adjacent versions. Going down, they run in reverse."""

    older: str
    newer: str
    changes: tuple[Change, ...]

    def run(self, draft: Draft, *, up: bool) -> None:
        draft.source, draft.target = (self.older, self.newer) if up else (self.newer, self.older)
        draft.going_up = up
        for change in self.changes if up else reversed(self.changes):
            (change.up if up else change.down)(draft)
            draft.settle()
