"""A branch with several callers is copied where they need different things of it."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import cache

from tosa_schema.migrations.draft import Draft, DraftBlock, DraftOperator, DraftTensor
from tosa_schema.migrations.rewrites.captures import captures, free_names
from tosa_schema.migrations.rewrites.control_flow import (
    callers_first,
    gather_blocks,
    point_at_branches,
    roots,
)
from tosa_schema.names import FreshNames
from tosa_schema.text import quoted


def separate_branches(draft: Draft) -> None:
    """Copy shared branches until each captured name means like tensors in all calls.

    The changes rely on that. Where the tensors are not one and the same, they are noted as aliases.
    """
    if not (free := free_names(draft)):
        return
    # A name that only the entry declares means the same everywhere.
    inner = {name for block in callers_first(draft)[1:] for name in block.declared}
    if not (doubtful := free & inner):
        return
    captured = captures(draft, doubtful)
    constants: set[DraftTensor] = set()
    first: dict[tuple[DraftBlock, str], DraftTensor] = {}
    visited: set[DraftBlock] = set()
    aliases: dict[tuple[str, Hashable], dict[DraftTensor, None]] = defaultdict(dict)

    @cache
    def meaning(caller: DraftBlock, branch: DraftBlock) -> Hashable:
        if caller not in visited:  # after its own callers, and perhaps a new copy
            visited.add(caller)
            constants.update(_constants(caller))
        keys = []
        for name in captured[branch]:
            tensor = caller.tensor(name)
            keys.append(_likeness(tensor, tensor in constants))
            if not tensor.is_declared:
                continue
            aliases[name, keys[-1]][tensor] = None
            if not _are_declared_alike(tensor, first.setdefault((branch, name), tensor)):
                fault = f"its callers declare {quoted(name)} in different ways"
                draft.refuse_fault(f"block {quoted(branch.name)}", fault)
        return frozenset(enumerate(keys))  # which, unlike a tuple, remembers its hash

    copy_for_each_use(draft, lambda op, _, branch: meaning(op.block, branch))
    draft.aliases = [list(group) for group in aliases.values() if len(group) > 1]


def _are_declared_alike(one: DraftTensor, other: DraftTensor) -> bool:
    variables = {t.variable_name if t.is_variable else None for t in (one, other)}
    same_shape = one.dims == other.dims or one.is_unsized or other.is_unsized
    return one.type == other.type and same_shape and len(variables) == 1


def _constants(block: DraftBlock) -> set[DraftTensor]:
    made = [op for op in block.operators if op.kind in ("CONST", "CONST_SHAPE")]
    return {op.output() for op in made} - set(map(block.tensor, block.inputs))


def _likeness(tensor: DraftTensor, is_constant: bool) -> Hashable:
    """A key that is equal for tensors that all changes treat alike."""
    if not tensor.is_declared:
        return None
    if tensor.is_unsized or (tensor.type == "SHAPE" and not is_constant):
        return tensor  # its size or value is yet to be worked out
    data = tensor.data if is_constant else None
    return tensor.type, tensor.dims, tuple(tensor.extra.items()), is_constant, data


def copy_for_each_use(
    draft: Draft, use: Callable[[DraftOperator, str, DraftBlock], Hashable]
) -> None:
    """Give a branch one copy for each further `use`, which is asked of the branch as it was."""
    fresh_name, created = FreshNames(block.name or "" for block in draft.blocks), 0
    calls = {op: op.branches for block in draft.blocks for op in block.operators if op.branches}
    variants: dict[DraftBlock, dict[Hashable, DraftBlock]] = defaultdict(dict)
    pending, copies = [(block, block, 0) for block in roots(draft)], []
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
                        variant = _copy(draft, branch, fresh_name(branch.name or "block"))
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
