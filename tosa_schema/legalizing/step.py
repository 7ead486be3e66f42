"""The record of one step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from tosa_schema.editing.editor import Editor
from tosa_schema.ir import Node, Value
from tosa_schema.legalizing.goal import Goal

Kind: TypeAlias = Literal["exact", "meaning", "allowed"]
Apply: TypeAlias = Callable[[Editor, Goal], int]
"""Edits a graph, and returns in how many places. With 0, it must have changed nothing."""


@dataclass(frozen=True)
class Step:
    name: str
    """For an allowed step, what `--allow` takes."""
    kind: Kind
    """An exact step is proved. One of kind "meaning" mends a fault that has one meaning.
    An allowed one changes the interface or the results, and is taken only by name."""
    summary: str
    """What the report says, before the count."""
    codes: tuple[str, ...]
    """The step is tried only on a graph that has an error or a warning with one of these codes."""
    apply: Apply


def each_operator(rewrite: Callable[[Node, Editor, Goal], Value | Sequence[Value] | None]) -> Apply:
    """Offer each operator to a pass of the `Editor` that also takes the goal."""

    def apply(editor: Editor, goal: Goal) -> int:
        return sum(editor.rewrite(lambda node, e: rewrite(node, e, goal)).values())

    return apply
