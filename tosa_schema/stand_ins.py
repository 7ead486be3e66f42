"""Inputs and outputs that stand for what a graph lacks: other dialects, and elided weights.

The mark is part of the tensor's name, so it survives every migration and edit.
"""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias, cast

from tosa_schema.errors import UsageError
from tosa_schema.text import printable

Role: TypeAlias = Literal["from", "to", "beside", "elided"]
"""An operator gives the tensor, takes it, or touches no tensor; or a constant lacks its data."""

_MARKED = re.compile(r"(.*) <(from|to|beside|elided) ([^\s<>]+)>(?:_\d+)?", re.DOTALL)


class StandIn(NamedTuple):
    """The parts of a marked name, such as `%3 <from linalg.generic>`."""

    stem: str
    role: Role
    operator: str

    @property
    def name(self) -> str:
        """The name of the tensor."""
        operator = re.sub(r"[\s<>]", "_", self.operator) or "_"
        return f"{self.stem} <{self.role} {operator}>"


def stand_in(name: str) -> StandIn | None:
    """What a tensor's name says that it stands for, if anything."""
    found = _MARKED.fullmatch(name) if ">" in name else None
    return StandIn(found[1], cast("Role", found[2]), found[3]) if found else None


def refuse_stand_ins(names: Iterable[str], action: str) -> None:
    """Raise `UsageError` if any of a graph's inputs and outputs is a stand-in.

    `action` completes "the graph cannot", as "be run" does.
    """
    found = [mark for mark in map(stand_in, names) if mark]
    reasons = []
    if operators := sorted({mark.operator for mark in found if mark.role != "elided"}):
        reasons.append(f"it has operators that are not TOSA: {printable(', '.join(operators))}")
    if any(mark.role == "elided" for mark in found):
        reasons.append("its weights were elided when the MLIR was printed")
    if reasons:
        raise UsageError(f"the graph cannot {action}, as {', and '.join(reasons)}")
