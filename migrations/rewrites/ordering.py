"""Operators in an order in which each runs after those that it depends on."""

from collections.abc import Iterator
from functools import cache
from itertools import dropwhile

from tosa_schema.migrations.draft import Draft, DraftBlock, DraftOperator
from tosa_schema.migrations.rewrites.accesses import first_moved, uses_in
from tosa_schema.migrations.rewrites.captures import Captures, captures
from tosa_schema.ordering import dependencies_first
from tosa_schema.text import quoted


def sort_operators(draft: Draft) -> None:
    """Move each operator that comes too late to just before its first user.

    That is the order in which an unsorted graph runs here. If it reads or writes a variable in
    another order than the file lists, other tools may give other results, and it is refused.
    """
    captured = captures(draft, _names_that_calls_need(draft)) if len(draft.blocks) > 1 else {}
    has_variables, uses = bool(draft.variables()), cache(uses_in)
    for block in draft.blocks:
        ordered = _sorted(block, captured)
        if ordered == block.operators:
            continue
        draft.note("the operators of a block were sorted")
        if has_variables and (moved := first_moved(block.operators, ordered, uses)):
            op, variable = moved
            feature = f"a use of the variable {quoted(variable)} whose turn is in doubt"
            draft.refuse(op, feature, "list each operator after those whose results it uses")
        block.operators = ordered


def fix_order_of_accesses(draft: Draft) -> None:
    """Sort a graph with variables, so that no change to a dependency can reorder their uses."""
    if draft.variables():
        sort_operators(draft)


def _names_that_calls_need(draft: Draft) -> set[str]:
    """The names that a call may have to wait for. In an unsorted block, it may move up itself."""
    names: set[str] = set()
    for block in draft.blocks:
        later = list(dropwhile(lambda op: not op.branches, block.operators))
        if later and _sorted(block, {}) != block.operators:
            later = block.operators
        names.update(name for op in later for name in op.outputs)
    return names


def _sorted(block: DraftBlock, captured: Captures) -> list[DraftOperator]:
    last = {name: i for i, op in enumerate(block.operators) for name in op.outputs}
    in_time = (last.get(name, -1) < i for i, op in enumerate(block.operators) for name in op.inputs)
    if not captured and all(in_time):
        return block.operators
    producers = {name: op for op in reversed(block.operators) for name in op.outputs}
    visited: set[DraftBlock] = set()

    def needed(op: DraftOperator) -> Iterator[str]:
        yield from op.inputs
        for branch in op.branches.values():
            if branch and branch not in visited:  # what it captures is in place for later callers
                visited.add(branch)
                yield from captured.get(branch, ())

    def sources(op: DraftOperator) -> Iterator[DraftOperator]:
        for name in needed(op):
            # A variable has a value before it is written, so reading it waits for nothing.
            if name in producers and not block.tensor(name).is_variable:
                yield producers[name]

    return dependencies_first(block.operators, sources)[0]
