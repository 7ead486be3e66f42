"""Operators in an order in which each runs after those that it depends on."""

from collections.abc import Iterator

from tosa_schema.migrations.draft import Draft, DraftBlock, DraftOperator
from tosa_schema.migrations.rewrites.captures import captured_by, captures


def sort_operators(draft: Draft) -> None:
    """Move each operator that comes too late to just before its first user.

    That is the order in which an unsorted graph runs, which matters where it has variables.
    """
    captured = captures(draft)
    has_variables = any(tensor.is_variable for tensor in draft.tensors())
    for block in draft.blocks:
        ordered = _sorted(block, captured)
        if ordered == block.operators:
            continue
        draft.note("the operators of a block were sorted")
        if has_variables and _accesses(ordered) != _accesses(block.operators):
            draft.caution("sorting moved an operator that uses a variable ahead of another")
        block.operators = ordered


def _accesses(operators: list[DraftOperator]) -> list[DraftOperator]:
    return [op for op in operators if op.branches or any(t.is_variable for t in op.operands())]


def _sorted(block: DraftBlock, captured: dict[DraftBlock, list[str]]) -> list[DraftOperator]:
    producers = {name: op for op in reversed(block.operators) for name in op.outputs}

    def sources(op: DraftOperator) -> Iterator[DraftOperator]:
        for name in (*op.inputs, *(captured_by(op, captured) if op.branches else ())):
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
