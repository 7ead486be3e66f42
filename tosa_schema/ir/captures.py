"""Making a branch capture another tensor. It captures by name, which all its callers share."""

from __future__ import annotations

from collections.abc import Collection
from copy import copy
from typing import TYPE_CHECKING

from tosa_schema.errors import UsageError
from tosa_schema.text import quoted

if TYPE_CHECKING:
    from tosa_schema.ir.graph import Block, Node, Value


def branches_to_change(old: Value, name: str, but: Collection[Node] = ()) -> dict[Block, Value]:
    """The capturers of `old`, but for those of some callers.

    Raises `UsageError` if one of them, or a branch within it, cannot capture `name` instead.
    """
    found = {}
    for branch, inner in old.capturers().items():
        changing = [node.block is old.block and node not in but for node in branch.callers]
        if not any(changing):
            continue
        start = f"the branch {quoted(branch.name)} reads {quoted(old.name)}, and "
        if not all(changing):
            raise UsageError(start + "has other callers that must go on reading it")
        if name in branch.values and not branch.values[name].captured:
            raise UsageError(start + f"has a {quoted(name)} of its own")
        branches_to_change(inner, name)
        found[branch] = inner
    return found


def recapture(branch: Block, inner: Value, old: Value, new: Value) -> None:
    """Make a branch, in which `inner` stands for `old`, capture `new` instead."""
    assert old.block
    replacement = branch.values.get(new.name) or copy(inner)
    replacement.name = new.name
    replacement.capture(new)
    inner.replace_all_uses_with(replacement)
    del branch.values[inner.name]
    pairs = next(iter(branch.callers)).branch_captures[branch]
    pairs[:] = [*(pair for pair in pairs if pair[1] not in (old, new)), (replacement, new)]
    del old.block.links.captures[old][branch]
    old.block.links.captures[new][branch] = replacement
