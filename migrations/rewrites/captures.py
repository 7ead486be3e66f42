"""What branches see of their callers, which from 0.60 to 0.90 is every tensor."""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable
from functools import cache, partial

from tosa_schema.migrations.draft import (
    Draft,
    DraftBlock,
    DraftOperator,
    DraftTensor,
    Name,
    NamePool,
)
from tosa_schema.migrations.editing import Links, drop_unused, new_constant, new_tensor
from tosa_schema.migrations.rewrites.control_flow import (
    branches_of,
    callers_first,
    gather_blocks,
    point_at_branches,
)
from tosa_schema.migrations.rewrites.variables import (
    keeping_initial_values,
    undeclare_idle_variables,
)
from tosa_schema.text import quoted

Captures = dict[DraftBlock, list[str]]


def _own_names(block: DraftBlock) -> set[str]:
    written = (name for op in block.operators for name in op.outputs)
    return {*(name for name in block.declared if name is not None), *block.inputs, *written}


def _used_names(block: DraftBlock) -> list[str]:
    return [name for op in block.operators for name in op.inputs] + block.outputs


def free_names(draft: Draft) -> set[str]:
    """The names that some branch uses without having them."""
    if len(draft.blocks) < 2:
        return set()
    branches = callers_first(draft)[1:]
    return {name for block in branches for name in set(_used_names(block)) - _own_names(block)}


def captures(draft: Draft, among: Container[Name] | None = None) -> Captures:
    """Per block that can run, the names that it or its branches take from outside it.

    All lists together can be as long as callers times captures, so ask only `among` the names that
    matter.
    """
    found: Captures = {}
    path = [(draft.entry, iter(branches_of(draft.entry)))] if draft.entry else []
    while path:
        block, branches = path[-1]
        found.setdefault(block, [])
        if branch := next((branch for branch in branches if branch not in found), None):
            path.append((branch, iter(branches_of(branch))))
            continue
        path.pop()
        if block is not draft.entry:
            used = [name for name in _used_names(block) if among is None or name in among]
            used += [name for inner in branches_of(block) for name in found[inner]]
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


def separate_branches(draft: Draft) -> None:
    """Copy shared branches until each captured name means like tensors in all calls.

    The changes rely on that. Where the tensors are not one and the same, they are noted as twins.
    """
    if not (free := free_names(draft)):
        return
    # A name that only the entry declares means the same everywhere.
    inner = {name for block in callers_first(draft)[1:] for name in block.declared}
    if not (doubtful := free & inner):
        return
    captured = captures(draft, doubtful)
    constants: set[DraftTensor] = set()
    visited: set[DraftBlock] = set()
    twins: dict[tuple[str, Hashable], dict[DraftTensor, None]] = defaultdict(dict)

    @cache
    def meaning(caller: DraftBlock, branch: DraftBlock) -> Hashable:
        if caller not in visited:  # after its own callers, and perhaps a new copy
            visited.add(caller)
            constants.update(_constants(caller))
        keys = []
        for name in captured[branch]:
            tensor = caller.tensor(name)
            keys.append(_likeness(tensor, tensor in constants))
            if tensor.is_declared:
                twins[name, keys[-1]][tensor] = None
        return frozenset(enumerate(keys))  # which, unlike a tuple, remembers its hash

    _specialize(draft, lambda op, _, branch: meaning(op.block, branch))
    draft.twins = [list(group) for group in twins.values() if len(group) > 1]


def _constants(block: DraftBlock) -> set[DraftTensor]:
    made = [op for op in block.operators if op.kind in ("CONST", "CONST_SHAPE")]
    return {op.output() for op in made} - set(map(block.tensor, block.inputs))


def _likeness(tensor: DraftTensor, is_constant: bool) -> Hashable:
    """A key that is equal for tensors that all changes treat alike."""
    if not tensor.is_declared:
        return None
    if -1 in tensor.dims or (tensor.type == "SHAPE" and not is_constant):
        return tensor  # its size or value is yet to be worked out
    data = tensor.data if is_constant else None
    return tensor.type, tensor.dims, tuple(tensor.extra.items()), is_constant, data


def _specialize(draft: Draft, use: Callable[[DraftOperator, str, DraftBlock], Hashable]) -> None:
    """Give a branch one copy for each further `use`, which is asked of the branch as it was."""
    if not draft.entry:
        return
    names, created = NamePool(block.name for block in draft.blocks), 0
    calls = {op: op.branches for block in draft.blocks for op in block.operators if op.branches}
    variants: dict[DraftBlock, dict[Hashable, DraftBlock]] = defaultdict(dict)
    pending, copies = [(draft.entry, draft.entry, 0)], []
    for block, original, depth in pending:
        draft.limits.check("nesting", depth, "the depth of control flow")
        for op, original_op in zip(block.operators, original.operators, strict=True):
            if original_op not in calls:
                continue
            op.branches = calls[original_op]
            chosen = dict(op.branches)
            for role, branch in op.branches.items():
                if not branch or branch is draft.entry:
                    continue
                if (key := use(op, role, branch)) not in (known := variants[branch]):
                    variant = branch
                    if known:
                        created += len(branch.operators) + len(branch.tensors) + 1
                        draft.limits.check("tables", created, "the size of the copied branches")
                        variant = _copy(draft, branch, names.fresh(branch.name or "block"))
                        copies.append(variant)
                    known[key], variant.caller = variant, block
                    pending.append((variant, branch, depth + 1))
                chosen[role] = known[key]
            op.branches = chosen
    if copies:
        gather_blocks(draft)
        for region in draft.regions or ():
            region.blocks = [*(region.blocks or ()), *copies]
        point_at_branches(draft)


def _copy(draft: Draft, source: DraftBlock, name: str) -> DraftBlock:
    draft.reserve(sum(len(tensor.data or b"") for tensor in source.tensors))
    draft.note("a branch that captures tensors was copied for another caller")
    block = DraftBlock(name)
    block.inputs, block.outputs = [*source.inputs], [*source.outputs]
    block.set_tensors([tensor.copy(tensor.name) for tensor in source.tensors])
    block.operators = [op.copy(block) for op in source.operators]
    return block


def copy_captured_constants(draft: Draft, *types: str) -> None:
    """Give each branch its own copy of the constants, of these types or all, that it captures."""
    if len(draft.blocks) < 2:
        return
    links = Links(draft)
    copies: dict[tuple[DraftBlock, DraftTensor], str] = {}
    for op in draft.operators():
        for index, name in enumerate(op.inputs):
            tensor = op.block.tensor(name)
            wanted = tensor.type in types or not types
            if name in op.block.declared or not (wanted and links.is_constant(tensor)):
                continue
            if (op.block, tensor) not in copies:
                draft.reserve(len(data := tensor.data or b""))
                copies[op.block, tensor] = new_constant(
                    draft, op, name, tensor.type, tensor.dims, data
                )
                draft.note("a constant that a branch took from its caller was copied into it")
            op.inputs[index] = copies[op.block, tensor]
    drop_unused(draft, [tensor for _, tensor in copies])


def pass_captures(draft: Draft) -> None:
    """Hand each branch, as inputs, the tensors that it takes from its callers."""
    if not free_names(draft):
        return
    _specialize(draft, partial(_interface, captures(draft)))
    draft.twins = []
    with keeping_initial_values(draft):
        _extend_calls(draft)
        undeclare_idle_variables(draft)


def _extend_calls(draft: Draft) -> None:
    captured = captures(draft)
    served: set[DraftBlock] = set()
    for block in callers_first(draft):
        for op in block.operators:
            if not (tensors := [block.tensor(name) for name in captured_by(op, captured)]):
                continue
            for tensor in tensors:
                _pass(draft, op, tensor)
            for role, branch in op.branches.items():
                if branch and branch not in served:
                    served.add(branch)
                    for tensor in tensors:
                        _receive(draft, branch, tensor, hand_on=role == "body")


def _interface(captured: Captures, op: DraftOperator, role: str, _: DraftBlock) -> Hashable:
    """What a call adds to a branch: all that either branch captures, as outputs too in a body."""
    tensors = map(op.block.tensor, captured_by(op, captured))
    added = tuple((t.name, t.type, t.dims, *t.extra.values()) for t in tensors)
    return (added, role == "body") if added else None


def _pass(draft: Draft, op: DraftOperator, tensor: DraftTensor) -> None:
    if tensor.type == "SHAPE":
        draft.refuse(op, f"a branch that uses the shape {quoted(tensor.name)} of its caller")
    elif not tensor.is_variable:
        op.inputs.append(tensor.name or "")
        if op.kind == "WHILE_LOOP":
            op.outputs.append(new_tensor(draft, op, "carried", tensor.type, tensor.dims))
        draft.note("a tensor that a branch took from its caller is now passed to it")


def _receive(draft: Draft, branch: DraftBlock, tensor: DraftTensor, *, hand_on: bool) -> None:
    name = tensor.name or ""
    if tensor.is_variable:  # the same variable wherever it is declared
        if name not in branch.declared:
            draft.reserve(len(tensor.data or b""))
            branch.declare(tensor.copy(name))
        return
    local = tensor.copy(name := draft.names.fresh(name) if name in branch.declared else name)
    local.data = None
    branch.declare(local)
    branch.inputs.append(name)
    if hand_on:
        branch.outputs.append(name)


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
        if renamed := {n: draft.names.fresh(f"{n}@{block.name}") for n in names if n not in kept}:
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
