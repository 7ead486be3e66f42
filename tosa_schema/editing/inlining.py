"""Copying the operators of a branch into its caller."""

from copy import copy

from tosa_schema.ir import Block, Node, Value
from tosa_schema.ir.edit import callees
from tosa_schema.ordering import dependencies_first
from tosa_schema.spec.versions import traits


def can_move(branch: Block, caller: Block) -> bool:
    """Whether the branch's own control flow would still find its blocks and tensors by name."""
    has_regions = traits(branch.graph.version).branch_regions if branch.graph else False
    return not any(
        node.captures or not (in_reach or block.region == caller.region)
        for node in branch.nodes
        for role, block in node.branches.items()
        for in_reach in [has_regions and block.region == node.attributes[role]]
    )


def copy_into_caller(node: Node, branch: Block, operands: list[Value]) -> list[Value]:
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
