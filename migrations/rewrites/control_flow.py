"""Where the branches of COND_IF and WHILE_LOOP live."""

from collections import ChainMap, Counter
from collections.abc import Iterator

from tosa_schema.migrations.draft import (
    Draft,
    DraftBlock,
    DraftOperator,
    DraftRegion,
    DraftTensor,
    Name,
)
from tosa_schema.migrations.emitter import Emitter
from tosa_schema.migrations.expressions import reshape
from tosa_schema.migrations.rewrites.attribute_tables import own_table
from tosa_schema.migrations.rewrites.variables import keeping_initial_values
from tosa_schema.names import FreshNames
from tosa_schema.spec.versions import traits
from tosa_schema.text import quoted

ROLES = {"COND_IF": ("then", "else"), "WHILE_LOOP": ("cond", "body")}


def _field(op: DraftOperator, role: str) -> str:
    return f"{role}_graph" if f"{role}_graph" in (op.attrs or ()) else f"{role}_branch"


def _find_entry(draft: Draft) -> DraftBlock | None:
    regions = [region for region in draft.regions or () if region.blocks] or [
        DraftRegion(None, None)
    ]
    blocks = next((r for r in regions if r.name == "main"), regions[0]).blocks or []
    return next((block for block in blocks if block.name == "main"), blocks[0] if blocks else None)


def _resolve(
    draft: Draft, version: str
) -> Iterator[tuple[DraftOperator, dict[str, DraftBlock | None]]]:
    """The blocks that each operator's branch names mean under a version."""
    regions = {r.name or "": r.blocks[0] for r in reversed(draft.regions or ()) if r.blocks}
    if not traits(version).branch_regions:
        regions = {}
    for region in draft.regions or ():
        nearby = ChainMap({b.name or "": b for b in reversed(region.blocks or ())}, regions)
        for block in region.blocks or ():
            for op in block.operators:
                if op.kind in ROLES and op.has(own_table(op.kind)):
                    names = {role: op[_field(op, role)] or "" for role in ROLES[op.kind]}
                    scope = regions if set(names.values()) <= regions.keys() else nearby
                    yield op, {role: scope.get(name) for role, name in names.items()}


def link(draft: Draft) -> None:
    """Tie operators to their branches, so that blocks can move and be renamed."""
    draft.entry = _find_entry(draft)
    for op, branches in _resolve(draft, draft.source):
        op.branches = branches
    depths = dict.fromkeys(roots(draft), 0)
    for block in callers_first(draft):
        for branch in branches_of(block):
            if branch not in depths:
                branch.caller, depths[branch] = block, depths[block] + 1
                draft.limits.check("nesting", depths[branch], "the depth of control flow")


def check_links(draft: Draft) -> None:
    """After a step, the target must find the same branches as the source did."""
    for op, branches in _resolve(draft, draft.target):
        if branches != op.branches and not op.refused:
            draft.refuse(op, f"branch names that would mean other blocks in {draft.target}")


def branches_of(block: DraftBlock) -> list[DraftBlock]:
    calls = [op for op in block.operators if op.branches]
    return list(dict.fromkeys(b for op in calls for b in op.branches.values() if b))


def roots(draft: Draft) -> list[DraftBlock]:
    """The entry, and the blocks that nothing calls: those never run, but must stay valid."""
    if len(blocks := draft.blocks) < 2 or not draft.entry:
        return blocks
    called = {draft.entry, *(branch for block in blocks for branch in branches_of(block))}
    return [draft.entry, *(block for block in blocks if block not in called)]


def callers_first(draft: Draft) -> list[DraftBlock]:
    """The roots and all that they call, each after one of its callers."""
    order = roots(draft)
    seen = set(order)
    for block in order:
        for branch in branches_of(block):
            if branch not in seen:
                seen.add(branch)
                order.append(branch)
    return order


def point_at_branches(draft: Draft) -> None:
    for op in draft.operators(*ROLES):
        for role, branch in op.branches.items():
            if branch:
                op[_field(op, role)] = branch.name


def _set_entry_apart(draft: Draft, entry: DraftBlock) -> list[DraftBlock]:
    """Name the entry "main" and all other blocks uniquely; return those."""
    for region, count in Counter(r.name or "" for r in draft.regions or () if r.blocks).items():
        if count > 1:
            draft.refuse_fault(f"region {quoted(region)}", "another region has the same name")
    places = Counter((r.name, block.name) for r in draft.regions or () for block in r.blocks or ())
    for (_, name), count in places.items():
        if count > 1:
            draft.refuse_fault(f"block {quoted(name)}", "another block has the same name")
    others = [block for block in draft.blocks if block is not entry]
    entry.name = "main"
    fresh_name = FreshNames(block.name or "" for block in draft.blocks)
    seen: set[Name] = {"main"}
    for block in others:
        if block.name in seen or not block.name:
            block.name = fresh_name(block.name or "block")
        seen.add(block.name)
    point_at_branches(draft)
    return others


def gather_blocks(draft: Draft) -> None:
    """Make every block one of the region "main"."""
    if draft.entry and len(draft.regions or ()) > 1:
        others = _set_entry_apart(draft, draft.entry)
        with keeping_initial_values(draft):
            draft.regions = [DraftRegion("main", [draft.entry, *others])]
        draft.note("the regions became blocks of one region")


def spread_blocks(draft: Draft) -> None:
    """Give every block a region of its own name."""
    if draft.entry:
        others = _set_entry_apart(draft, draft.entry)
        with keeping_initial_values(draft):
            draft.regions = [DraftRegion(block.name, [block]) for block in (draft.entry, *others)]
        if others:
            draft.note("the branches became regions")


def handovers(op: DraftOperator) -> Iterator[tuple[DraftTensor, DraftTensor]]:
    """The pairs of tensors that stand for one value, in `op`'s block and in its branches."""
    passed = [op.block.tensor(name) for name in op.inputs[op.kind == "COND_IF" :]]
    received = [op.block.tensor(name) for name in op.outputs]
    if op.kind == "WHILE_LOOP":
        yield from zip(passed, received, strict=False)
    for role, branch in op.branches.items():
        if branch:
            yield from zip(passed, map(branch.tensor, branch.inputs), strict=False)
            if role != "cond":
                yield from zip(received, map(branch.tensor, branch.outputs), strict=False)


def is_wrapped_condition(tensor: DraftTensor) -> bool:
    """Whether it may have one element without being of rank 0."""
    return tensor.is_unranked or (tensor.rank > 0 and set(tensor.dims) <= {1, -1})


def make_conditions_scalar(draft: Draft) -> None:
    """RESHAPE each condition of one element to rank 0."""
    for op in draft.operators(*ROLES):
        test = op.branches.get("cond")
        condition = test.tensor(test.outputs[0]) if test and test.outputs else op.input(0)
        if not is_wrapped_condition(condition) or condition.type != "BOOL":
            continue
        if op.kind == "COND_IF":
            Emitter(draft, op).feed(0, reshape(condition, (), "condition"))
        elif test and test.outputs:
            inside = DraftOperator(test, op.origin, op.kind, [], test.outputs[:1])
            test.outputs[0] = Emitter(draft, inside).declare("condition", "BOOL", ())
            inside.outputs = test.outputs[:1]
            test.operators.append(inside)
            Emitter(draft, inside).replace(reshape(condition, ()))
        draft.note("a condition was reshaped to rank 0")
