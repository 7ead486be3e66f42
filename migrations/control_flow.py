"""Where the branches of COND_IF and WHILE_LOOP live, and what they see of their callers."""

from collections import ChainMap, Counter
from collections.abc import Iterator

from tosa_schema.migrations.draft import Block, Draft, Name, Names, Operator, Region, Tensor
from tosa_schema.migrations.editing import (
    Links,
    drop_unused,
    new_constant,
    new_reshape,
    new_tensor,
    reshape_input,
)
from tosa_schema.text import quoted

ROLES = {"COND_IF": ("then", "else"), "WHILE_LOOP": ("cond", "body")}
_TABLES = {"COND_IF": "CondIf", "WHILE_LOOP": "WhileLoop"}


def _field(op: Operator, role: str) -> str:
    return f"{role}_graph" if f"{role}_graph" in (op.attrs or ()) else f"{role}_branch"


def _find_entry(draft: Draft) -> Block | None:
    regions = [region for region in draft.regions or () if region.blocks] or [Region(None, None)]
    blocks = next((r for r in regions if r.name == "main"), regions[0]).blocks or []
    return next((block for block in blocks if block.name == "main"), blocks[0] if blocks else None)


def _resolve(draft: Draft, version: str) -> Iterator[tuple[Operator, dict[str, Block | None]]]:
    """The blocks that each operator's branch names mean under a version."""
    regions = {r.name or "": r.blocks[0] for r in reversed(draft.regions or ()) if r.blocks}
    if version < "0.70":
        regions = {}
    for region in draft.regions or ():
        nearby = ChainMap({b.name or "": b for b in reversed(region.blocks or ())}, regions)
        for block in region.blocks or ():
            for op in block.operators:
                if op.kind in ROLES and op.has(_TABLES[op.kind]):
                    names = {role: op[_field(op, role)] or "" for role in ROLES[op.kind]}
                    scope = regions if set(names.values()) <= regions.keys() else nearby
                    yield op, {role: scope.get(name) for role, name in names.items()}


def link(draft: Draft) -> None:
    """Tie operators to their branches, so that blocks can move and be renamed."""
    draft.entry = _find_entry(draft)
    for op, branches in _resolve(draft, draft.source):
        op.branches = branches
    depths = {draft.entry: 0}
    for block in _callers_first(draft):
        for branch in _branches(block):
            if branch not in depths:
                branch.caller, depths[branch] = block, depths[block] + 1
                draft.limits.check("nesting", depths[branch], "the depth of control flow")


def check_links(draft: Draft) -> None:
    """After a step, the target must find the same branches as the source did."""
    for op, branches in _resolve(draft, draft.target):
        if branches != op.branches and not op.refused:
            draft.refuse(op, f"branch names that would mean other blocks in {draft.target}")


def _branches(block: Block) -> list[Block]:
    return [branch for op in block.operators for branch in op.branches.values() if branch]


def _callers_first(draft: Draft) -> list[Block]:
    """The blocks that can run, each after one of its callers."""
    order = [draft.entry] if draft.entry else []
    seen = set(order)
    for block in order:
        for branch in _branches(block):
            if branch not in seen:
                seen.add(branch)
                order.append(branch)
    return order


def _point_at_branches(draft: Draft) -> None:
    for op in draft.operators(*ROLES):
        for role, branch in op.branches.items():
            if branch:
                op[_field(op, role)] = branch.name


def _name_apart(blocks: list[Block], reserved: tuple[Name, ...] = ()) -> None:
    names, seen = Names([*reserved, *(block.name for block in blocks)]), set(reserved)
    for block in blocks:
        if block.name in seen or not block.name:
            block.name = names.fresh(block.name or "block")
        seen.add(block.name)


def _set_entry_apart(draft: Draft, entry: Block) -> list[Block]:
    """Name the entry "main" and all other blocks uniquely; return those."""
    places = Counter((r.name, block.name) for r in draft.regions or () for block in r.blocks or ())
    for (_, name), count in places.items():
        if count > 1:
            draft.refuse_fault(f"block {quoted(name)}", "another block has the same name")
    others = [block for block in draft.blocks if block is not entry]
    entry.name = "main"
    _name_apart(others, reserved=("main",))
    _point_at_branches(draft)
    return others


def gather_blocks(draft: Draft) -> None:
    """Make every block one of the region "main"."""
    if draft.entry and len(draft.regions or ()) > 1:
        draft.regions = [Region("main", [draft.entry, *_set_entry_apart(draft, draft.entry)])]
        draft.note("the regions became blocks of one region")


def spread_blocks(draft: Draft) -> None:
    """Give every block a region of its own name."""
    if draft.entry:
        others = _set_entry_apart(draft, draft.entry)
        draft.regions = [Region(block.name, [block]) for block in (draft.entry, *others)]
        if others:
            draft.note("the branches became regions")


def captures(draft: Draft) -> dict[Block, list[str]]:
    """Per block that can run, the names that it or its branches take from outside it."""
    found: dict[Block, list[str]] = {}
    path = [(draft.entry, iter(_branches(draft.entry)))] if draft.entry else []
    while path:
        block, branches = path[-1]
        found.setdefault(block, [])
        if branch := next((branch for branch in branches if branch not in found), None):
            path.append((branch, iter(_branches(branch))))
            continue
        path.pop()
        if block is not draft.entry:
            used = [name for op in block.operators for name in op.inputs]
            used += block.outputs + [
                name for inner in dict.fromkeys(_branches(block)) for name in found[inner]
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


def copy_captured_constants(draft: Draft, *, only_shapes: bool) -> None:
    """Give each branch its own copy of the constants that it takes from its callers."""
    if len(draft.blocks) < 2:
        return
    links = Links(draft)
    copies: dict[tuple[Block, Tensor], str] = {}
    for op in draft.operators():
        for index, name in enumerate(op.inputs):
            tensor = op.block.tensor(name)
            wanted = tensor.type == "SHAPE" or not only_shapes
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
    captured = captures(draft)
    if not any(captured.values()):
        return
    calls = Counter(branch for block in draft.blocks for branch in _branches(block))
    shared = {branch for branch in captured if calls[branch] > 1}
    block_names = Names(block.name for block in draft.blocks)
    pending: list[tuple[Block, int]] = [(draft.entry, 0)] if draft.entry else []
    done, copied = set(), 0
    while pending:
        block, depth = pending.pop()
        draft.limits.check("nesting", depth, "the depth of control flow")
        for op in block.operators:
            branches = {role: branch for role, branch in op.branches.items() if branch}
            wanted = dict.fromkeys(
                name for branch in branches.values() for name in captured[branch]
            )
            names = [name for name in wanted if name in block.declared]
            for role, branch in branches.items():
                if names and branch in shared:  # its other callers keep the old signature
                    copied += len(branch.operators) + len(branch.tensors) + 1
                    draft.limits.check("tables", copied, "the size of the branches to be copied")
                    op.branches[role] = copy = _copy(draft, branch, block, block_names)
                    captured[copy] = captured[branch]
                    shared.update(_branches(copy))
            for name in names:
                _pass(draft, op, name)
            for inner in op.branches.values():
                if inner and inner not in done:
                    done.add(inner)
                    pending.append((inner, depth + 1))
    _drop_blocks(draft, shared - set(_callers_first(draft)))
    _point_at_branches(draft)


def _copy(draft: Draft, source: Block, caller: Block, names: Names) -> Block:
    block = Block(names.fresh(source.name or "block"))
    block.inputs, block.outputs, block.caller = [*source.inputs], [*source.outputs], caller
    block.set_tensors([tensor.copy(tensor.name) for tensor in source.tensors])
    for old in source.operators:
        op = Operator(block, old.kind, old.inputs, old.outputs, old.table)
        op.attrs = None if old.attrs is None else dict(old.attrs)
        op.branches, op.origin, op.refused = dict(old.branches), old.origin, old.refused
        block.operators.append(op)
    for region in draft.regions or ():
        if region.blocks and source in region.blocks:
            region.blocks.append(block)
    return block


def _drop_blocks(draft: Draft, blocks: set[Block]) -> None:
    for region in draft.regions or ():
        region.blocks = region.blocks and [block for block in region.blocks if block not in blocks]


def _pass(draft: Draft, op: Operator, name: str) -> None:
    tensor = op.block.declared[name]
    if tensor.is_variable or tensor.type == "SHAPE":
        what = "variable" if tensor.is_variable else "shape"
        draft.refuse(op, f"a branch that uses the {what} {quoted(name)} of its caller")
        return
    op.inputs.append(name)
    if op.kind == "WHILE_LOOP":
        op.outputs.append(new_tensor(draft, op, "carried", tensor.type, tensor.dims))
    for role, branch in op.branches.items():
        if branch:
            local = tensor.copy(
                inner := draft.names.fresh(name) if name in branch.declared else name
            )
            local.data = None
            branch.declare(local)
            branch.inputs.append(inner)
            if role == "body":
                branch.outputs.append(inner)
    draft.note("a tensor that a branch took from its caller is now passed to it")


def signatures_agree(op: Operator) -> bool:
    """Whether the types that `op` passes and receives are those of its branches."""

    def types(block: Block, names: list[str]) -> list[str]:
        return [block.tensor(name).type for name in names]

    passed = types(op.block, op.inputs[op.kind == "COND_IF" :])
    received = types(op.block, op.outputs)
    return (op.kind == "COND_IF" or passed == received) and all(
        types(branch, branch.inputs) == passed
        and (role == "cond" or types(branch, branch.outputs) == received)
        for role, branch in op.branches.items()
        if branch
    )


def make_conditions_scalar(draft: Draft) -> None:
    """RESHAPE each condition of one element to rank 0."""
    for op in draft.operators(*ROLES):
        test = op.branches.get("cond")
        condition = test.tensor(test.outputs[0]) if test and test.outputs else op.input(0)
        if condition.rank == 0 or condition.size != 1 or condition.type != "BOOL":
            continue
        if op.kind == "COND_IF":
            reshape_input(draft, op, 0, "condition", ())
        elif test and test.outputs:
            inside = Operator(test, op.kind, [], test.outputs)
            inside.origin = op.origin
            scalar = new_tensor(draft, inside, "condition", "BOOL", ())
            test.operators.append(new_reshape(draft, inside, test.outputs[0], scalar))
            test.outputs[0] = scalar
        draft.note("a condition was reshaped to rank 0")


def rename_clashing_tensors(draft: Draft) -> None:
    """Rename the tensors of branches whose names have another type or shape in another block."""
    first: dict[Name, tuple[str, tuple[int, ...]]] = {}
    captured = captures(draft)
    for block in dict.fromkeys([*_callers_first(draft), *draft.blocks]):
        # A name that an inner branch relies on has to stay.
        kept = {name for branch in _branches(block) for name in captured.get(branch, ())}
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
