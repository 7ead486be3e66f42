"""What branches see of their callers, which from 0.60 to 0.90 is every tensor."""

from tosa_schema.migrations.draft import Draft, DraftBlock, DraftOperator, DraftTensor, Name, Names
from tosa_schema.migrations.editing import Links, drop_unused, new_constant, new_tensor, undeclare
from tosa_schema.migrations.rewrites.control_flow import (
    branches_of,
    callers_first,
    gather_blocks,
    point_at_branches,
)
from tosa_schema.text import quoted


def captures(draft: Draft) -> dict[DraftBlock, list[str]]:
    """Per block that can run, the names that it or its branches take from outside it."""
    found: dict[DraftBlock, list[str]] = {}
    path = [(draft.entry, iter(branches_of(draft.entry)))] if draft.entry else []
    while path:
        block, branches = path[-1]
        found.setdefault(block, [])
        if branch := next((branch for branch in branches if branch not in found), None):
            path.append((branch, iter(branches_of(branch))))
            continue
        path.pop()
        if block is not draft.entry:
            used = [name for op in block.operators for name in op.inputs]
            used += block.outputs + [
                name for inner in dict.fromkeys(branches_of(block)) for name in found[inner]
            ]
            own = {*block.declared, *block.inputs}.union(*(op.outputs for op in block.operators))
            found[block] = [name for name in dict.fromkeys(used) if name not in own]
    return found


def refuse_captures(draft: Draft) -> None:
    """For a source version in which a branch cannot see its caller, and a target where it can."""
    for block, names in captures(draft).items():
        for name in names:
            if block.tensor(name).is_declared:
                place = f"block {quoted(block.name)}"
                draft.refuse_fault(place, f"{quoted(name)} is declared only in a caller")


def captured_by(op: DraftOperator, captured: dict[DraftBlock, list[str]]) -> tuple[str, ...]:
    """The tensors that the branches of an operator take from its block or beyond."""
    names = (name for branch in op.branches.values() if branch for name in captured.get(branch, ()))
    return tuple(name for name in dict.fromkeys(names) if op.block.tensor(name).is_declared)


def separate_branches(draft: Draft) -> None:
    """Copy shared branches until each captures the same tensors in all its calls.

    A captured name then means one tensor, which the changes rely on.
    """
    captured = captures(draft)
    if not (draft.entry and any(captured.values())):
        return
    names, created = Names(block.name for block in draft.blocks), 0
    variants: dict[DraftBlock, dict[object, DraftBlock]] = {draft.entry: {None: draft.entry}}
    pending, copies = [(draft.entry, 0)], []
    for block, depth in pending:
        draft.limits.check("nesting", depth, "the depth of control flow")
        for op in block.operators:
            taken = captured_by(op, captured)
            for role, branch in op.branches.items():
                use = _use(op, role, taken)
                if branch and use not in (known := variants.setdefault(branch, {})):
                    variant = branch
                    if known:
                        created += len(branch.operators) + len(branch.tensors) + 1
                        draft.limits.check("tables", created, "the size of the copied branches")
                        variant = _copy(draft, branch, names.fresh(branch.name or "block"))
                        copies.append(variant)
                        captured[variant] = captured[branch]
                    known[use], variant.caller = variant, block
                    pending.append((variant, depth + 1))
    if copies:
        for block, _ in pending:
            _call_variants(block, captured, variants)
        gather_blocks(draft)
        for region in draft.regions or ():
            region.blocks = [*(region.blocks or ()), *copies]
        point_at_branches(draft)


def _use(op: DraftOperator, role: str, taken: tuple[str, ...]) -> object:
    return (op.block, taken, role == "body") if taken else None


def _call_variants(
    block: DraftBlock,
    captured: dict[DraftBlock, list[str]],
    variants: dict[DraftBlock, dict[object, DraftBlock]],
) -> None:
    for op in block.operators:
        taken = captured_by(op, captured)
        op.branches = {
            role: branch and variants[branch][_use(op, role, taken)]
            for role, branch in op.branches.items()
        }


def _copy(draft: Draft, source: DraftBlock, name: str) -> DraftBlock:
    draft.reserve(sum(len(tensor.data or b"") for tensor in source.tensors))
    draft.note("a branch that captures tensors was copied for another caller")
    block = DraftBlock(name)
    block.inputs, block.outputs = [*source.inputs], [*source.outputs]
    block.set_tensors([tensor.copy(tensor.name) for tensor in source.tensors])
    for old in source.operators:
        op = DraftOperator(block, old.kind, old.inputs, old.outputs, old.table)
        op.attrs = None if old.attrs is None else dict(old.attrs)
        op.branches, op.origin, op.refused = dict(old.branches), old.origin, old.refused
        block.operators.append(op)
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
    separate_branches(draft)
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
    if served:
        _undeclare_idle_variables(draft)


def _undeclare_idle_variables(draft: Draft) -> None:
    """Arm's model refuses a declaration that only served to be captured."""
    links = Links(draft)
    variables = {tensor for tensor in draft.tensors() if tensor.is_variable}
    busy = variables & {*links.users, *links.producers, *links.inputs, *links.outputs}
    names = {tensor.name for tensor in busy}
    undeclare(draft, {tensor for tensor in variables - busy if tensor.name in names})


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
    first: dict[Name, tuple[str, tuple[int, ...]]] = {}
    captured = captures(draft)
    for block in dict.fromkeys([*callers_first(draft), *draft.blocks]):
        # A name that an inner branch relies on has to stay.
        kept = {name for branch in branches_of(block) for name in captured.get(branch, ())}
        names = {
            name: draft.names.fresh(f"{name}@{block.name}")
            for name, tensor in block.declared.items()
            if first.setdefault(name, (tensor.type, tensor.dims)) != (tensor.type, tensor.dims)
            and name
            and name not in kept
            and not tensor.is_variable
        }
        if names:
            block.rename(names)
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
