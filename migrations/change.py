"""A migration is a chain of steps, and a step a list of changes."""

import inspect
from typing import NamedTuple

from tosa_schema.migrations.draft import Draft


class Change:
    """One difference between adjacent versions. Its docstring is what users read about it.

    `up` and `down` are exact: same outputs, same interface names and order. Where they cannot
    be, they call `draft.refuse` and go on, so that all obstacles are found at once.
    """

    def up(self, draft: Draft, /) -> None:
        """Rewrite a graph of the older version as one of the newer."""

    def down(self, draft: Draft, /) -> None:
        """Rewrite a graph of the newer version as one of the older."""

    def describe(self) -> tuple[str, str]:
        """A title of one line, and a paragraph."""
        title, _, body = inspect.cleandoc(type(self).__doc__ or "").partition("\n\n")
        return title, " ".join(body.split())


class VersionStep(NamedTuple):
    """The changes between adjacent versions. Going down, they run in reverse."""

    older: str
    newer: str
    changes: tuple[Change, ...]
