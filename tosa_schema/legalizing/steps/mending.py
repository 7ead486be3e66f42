"""What the steps share that work on faulty graphs."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import TypeAlias

from tosa_schema.editing.editor import Editor
from tosa_schema.errors import MigrationError, UsageError
from tosa_schema.ir import Node, Value
from tosa_schema.legalizing.goal import Goal
from tosa_schema.report import InvalidGraphError

_Pass: TypeAlias = Callable[[Node, Editor, Goal], Value | Sequence[Value] | None]

LACKING = ("ExtensionRequired", "ProfileRequired", "VersionMismatch")
"""The codes for something that the target lacks."""
_NO_DOUBT = frozenset({*LACKING, "LevelExceeded", "InvalidDimension", "UnrankedTensor"})
"""These leave no doubt about what an operator computes."""


def faults_of(item: Node | Value, goal: Goal) -> set[str]:
    """The codes of its errors, but for those of the target and of unknown sizes."""
    return goal.codes(item) - _NO_DOUBT


def has_only(node: Node, goal: Goal, *codes: str) -> bool:
    """Whether it has one of these faults, and no other that a rewrite could hide."""
    found = faults_of(node, goal)
    return bool(found) and found.issubset(codes)


def where_possible(rewrite: _Pass) -> _Pass:
    """Leave an operator alone if the graph's version cannot hold what the pass builds for it.

    The pass must build all that it needs before it changes anything.
    """

    @wraps(rewrite)
    def attempt(node: Node, e: Editor, goal: Goal) -> Value | Sequence[Value] | None:
        try:
            return rewrite(node, e, goal)
        except (InvalidGraphError, MigrationError, UsageError):
            return None

    return attempt
