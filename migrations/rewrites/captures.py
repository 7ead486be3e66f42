"""What branches see of their callers, which from 0.60 to 0.90 is every tensor."""

from collections.abc import Container

from tosa_schema.migrations.draft import Draft, DraftBlock, DraftOperator, Name
from tosa_schema.migrations.rewrites.control_flow import branches_of, callers_first, roots
from tosa_schema.ordering import dependencies_first
from tosa_schema.text import quoted

Captures = dict[DraftBlock, list[str]]


def _own_names(block: DraftBlock) -> set[str]:
    written = (name for op in block.operators for name in op.outputs)
    return {*(name for name in block.declared if name is not None), *block.inputs, *written}


def _used_names(block: DraftBlock) -> list[str]:
    """In the order in which a call waits for them."""
    return block.outputs + [name for op in block.operators for name in op.inputs]


def free_names(draft: Draft) -> set[str]:
    """The names that some branch uses without having them."""
    if len(draft.blocks) < 2:
        return set()
    branches = callers_first(draft)[len(roots(draft)) :]
    return {name for block in branches for name in set(_used_names(block)) - _own_names(block)}


def captures(draft: Draft, among: Container[Name] | None = None) -> Captures:
    """Per block, the names that it or its branches take from outside it.

    All lists together can be as long as callers times captures, so ask only `among` the names that
    matter.
    """
    found: Captures = {}
    tops = dict.fromkeys(roots(draft))
    for block in dependencies_first(tops, branches_of)[0]:
        found[block] = []
        if block not in tops:
            used = [name for name in _used_names(block) if among is None or name in among]
            used += [name for inner in branches_of(block) for name in found.get(inner, ())]
            own = _own_names(block)
            found[block] = [name for name in dict.fromkeys(used) if name not in own]
    return found


def refuse_captures(draft: Draft) -> None:
    """For a source version in which a branch cannot see its caller, and a target where it can."""
    for block, names in captures(draft).items():
        for name in names:
            if block.tensor(name).is_declared:
                place = f"block {quoted(block.name)}"
                draft.refuse_fault(place, f"{quoted(name)} is declared only in a caller")


def captured_by(op: DraftOperator, captured: Captures) -> tuple[str, ...]:
    """The tensors that the branches of an operator take from its block or beyond."""
    names = (name for branch in op.branches.values() if branch for name in captured.get(branch, ()))
    return tuple(name for name in dict.fromkeys(names) if op.block.tensor(name).is_declared)


def rename_clashing_tensors(draft: Draft) -> None:
    """Rename the tensors of branches whose names have another type or shape in another block."""
    if len(draft.blocks) < 2:
        return
    first: dict[Name, tuple[str, tuple[int, ...]]] = {}
    clashing: dict[DraftBlock, list[str]] = {}
    for block in dict.fromkeys([*callers_first(draft), *draft.blocks]):
        clashing[block] = [
            name
            for name, tensor in block.declared.items()
            if first.setdefault(name, (tensor.type, tensor.dims)) != (tensor.type, tensor.dims)
            and name
            and not tensor.is_variable
        ]
    captured = captures(draft, {name for names in clashing.values() for name in names})
    for block, names in clashing.items():
        # A name that an inner branch relies on has to stay.
        kept = {name for branch in branches_of(block) for name in captured.get(branch, ())}
        if renamed := {n: draft.fresh_name(f"{n}@{block.name}") for n in names if n not in kept}:
            block.rename(renamed)
            draft.note("a branch's tensors were renamed, as another block declares them otherwise")


def restore_clashing_tensors(draft: Draft) -> None:
    """Undo `rename_clashing_tensors`, where no branch sees the tensors of another block."""
    for block in draft.blocks:
        suffix = f"@{block.name}"
        marked = [name for name in block.declared if name and name.endswith(suffix)]
        if marked and block is not draft.entry:
            used = {name for op in block.operators for name in op.inputs + op.outputs}
            used.update(block.inputs, block.outputs, filter(None, block.declared))
            plain = {name: name.removesuffix(suffix) for name in marked}
            block.rename({name: old for name, old in plain.items() if old and old not in used})
