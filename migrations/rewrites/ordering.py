"""Operators in an order in which each runs after those that it depends on."""

from collections.abc import Iterator
from itertools import dropwhile

from tosa_schema.migrations.draft import Draft, DraftBlock, DraftOperator
from tosa_schema.migrations.rewrites.captures import Captures, captures


def sort_operators(draft: Draft) -> None:
    """Move each operator that comes too late to just before its first user.

    That is the order in which an unsorted graph runs, which matters where it has variables.
    """
    captured = captures(draft, _written_after_calls(draft)) if len(draft.blocks) > 1 else {}
    has_variables = bool(draft.variables())
    for block in draft.blocks:
        if _is_plainly_sorted(block, captured):
            continue
        ordered = _sorted(block, captured)
        if ordered == block.operators:
            continue
        draft.note("the operators of a block were sorted")
        if has_variables and _accesses(ordered) != _accesses(block.operators):
            draft.caution("sorting moved an operator that uses a variable ahead of another")
        block.operators = ordered


def _written_after_calls(draft: Draft) -> set[str]:
    """The names that a call may have to wait for."""
    return {
        name
        for block in draft.blocks
        for op in dropwhile(lambda op: not op.branches, block.operators)
        for name in op.outputs
    }


def _is_plainly_sorted(block: DraftBlock, captured: Captures) -> bool:
    read: set[str] = set()
    for op in block.operators:
        if op.branches and any(branch and captured.get(branch) for branch in op.branches.values()):
            return False
        read.update(op.inputs)
        if not read.isdisjoint(op.outputs):
            return False
    return True


def _accesses(operators: list[DraftOperator]) -> list[DraftOperator]:
    return [op for op in operators if op.branches or any(t.is_variable for t in op.operands())]


def _sorted(block: DraftBlock, captured: Captures) -> list[DraftOperator]:
    producers = {name: op for op in reversed(block.operators) for name in op.outputs}
    awaited: set[DraftBlock] = set()

    def sources(op: DraftOperator) -> Iterator[DraftOperator]:
        # What a branch captures is in place for its later callers.
        branches = [b for b in op.branches.values() if b and b not in awaited]
        awaited.update(branches)
        for name in (*op.inputs, *(name for b in branches for name in captured.get(b, ()))):
            # A variable has a value before it is written, so reading it waits for nothing.
            if name in producers and not block.tensor(name).is_variable:
                yield producers[name]

    ordered: list[DraftOperator] = []
    seen: set[DraftOperator] = set()
    waiting: list[DraftOperator] = []
    searches = [iter(block.operators)]
    while searches:
        if source := next((op for op in searches[-1] if op not in seen), None):
            seen.add(source)
            waiting.append(source)
            searches.append(sources(source))
        else:
            searches.pop()
            ordered += waiting[-1:]
            del waiting[-1:]
    return ordered
