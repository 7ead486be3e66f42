"""Copying the operators of a branch into its caller."""

from collections.abc import Sequence
from copy import copy

from tosa_schema.editing.insertion import Inserter
from tosa_schema.errors import UsageError
from tosa_schema.ir import Block, Node, Value
from tosa_schema.ir.edit import callees
from tosa_schema.ordering import dependencies_first
from tosa_schema.spec.versions import traits


class Inliner(Inserter):
    def inline(self, node: Node, branch: str) -> tuple[Value, ...] | None:
        """Copy the "then_graph" or "else_graph" of a COND_IF in front of it, and give its results.

        None if control flow within the branch finds its blocks or tensors only from there.
        """
        if node.op != "COND_IF" or branch not in node.branches:
            raise UsageError(f"this {node.op} is no COND_IF with a branch {branch!r}")
        if not _can_move(node.branches[branch], self._block_of(node)):
            return None

        def settled(values: Sequence[Value]) -> list[Value]:
            return [v if v.variable is None else self._copy_of(v) for v in values]

        with self.before(node):
            results = _copy_into_caller(node, node.branches[branch], settled(node.inputs[1:]))
            return tuple(settled(results))


def _can_move(branch: Block, caller: Block) -> bool:
    """Whether the branch's own control flow would still find its blocks and tensors by name."""

    def is_in_reach(node: Node, role: str) -> bool:
        region = node.branches[role].region
        is_region = traits(node.version).branch_regions and region == node.attributes[role]
        return not node.captures and (is_region or region == caller.region)

    return all(is_in_reach(node, role) for node in branch.nodes for role in node.branches)


def _copy_into_caller(node: Node, branch: Block, operands: list[Value]) -> list[Value]:
    """Put a copy of the branch's work in front of the node, and return its outputs."""
    caller = node.block
    assert caller and caller.graph
    values = dict(zip(branch.inputs, operands, strict=True))
    values.update(node.branch_captures.get(branch, ()))
    values |= _variables_in_caller(node, caller)
    for inner in branch.nodes:
        for value in inner.outputs:
            if value not in values:
                values[value] = _declared_copy(value, caller)
        new = inner.copy([values[v] for v in inner.inputs], [values[v] for v in inner.outputs])
        new.location = new.location or node.location
        caller.insert_before(node, new)
    return [values[value] for value in branch.outputs]


def _declared_copy(value: Value, block: Block) -> Value:
    assert block.graph
    new = copy(value)
    new.block = new.producer = None
    new.name = block.graph.fresh(value.name)
    return block.declare(new)


def _variables_in_caller(node: Node, caller: Block) -> dict[Value, Value]:
    """The caller declares the variables of both branches, so that the graph's state is kept."""
    blocks, _ = dependencies_first(node.branches.values(), callees)
    inner = [v for block in blocks for v in block.values.values() if v.variable is not None]
    known = {value.variable: value for value in caller.values.values()} if inner else {}
    for value in inner:
        if value.variable not in known:
            known[value.variable] = _declared_copy(value, caller)
        elif value.data:
            known[value.variable].data = value.data
    return {value: known[value.variable] for value in inner}
