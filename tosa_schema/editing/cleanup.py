"""Putting an edited graph in order, and dropping what the edits have left unused."""

from tosa_schema.errors import UsageError
from tosa_schema.ir import Block, Node, NormalizedGraph
from tosa_schema.ir.graph import producers
from tosa_schema.text import quoted


def clean_up(graph: NormalizedGraph, suspects: set[Node]) -> None:
    """Sort each block. Then remove the unused `suspects`, and whatever only they used."""
    values = (value for block in graph.blocks for value in block.values.values())
    has_state = any(value.variable is not None for value in values)
    for block in graph.blocks:
        _sort(block, has_state=has_state)
        outputs = set(block.outputs)
        for node in reversed(block.nodes):
            if node not in suspects or _has_effect(node):
                continue
            if not any(value.users or value in outputs for value in node.outputs):
                delete(node, suspects)
    suspects.clear()
    graph.set_regions([[b for b in region if b.graph] for region in graph.regions])


def delete(node: Node, suspects: set[Node]) -> None:
    """Remove an operator with its results, and disown the branches that only it called."""
    block = node.block
    assert block is not None
    suspects.update(producers(node.reads()))
    block.remove(node)
    for value in node.outputs:
        if value.block and not (value.producer or value.is_input or value.variable is not None):
            value.block = None
            block.values.pop(value.name, None)
            block.duplicates = [name for name in block.duplicates if name != value.name]
    branches = list(node.branches.values())
    for branch in branches:
        if branch.graph and not branch.callers and branch is not branch.graph.entry:
            branch.graph = None
            branches += [called for inner in branch.nodes for called in inner.branches.values()]
            branch.nodes = ()


def _has_effect(node: Node) -> bool:
    """Whether it, or an operator in its branches, does more than give results."""
    nodes, seen = [node], set[Block]()
    for item in nodes:
        if item.op == "CUSTOM" or any(value.variable is not None for value in item.outputs):
            return True
        for branch in set(item.branches.values()) - seen:
            seen.add(branch)
            nodes += branch.nodes
    return False


def _sort(block: Block, *, has_state: bool) -> None:
    """Raises, and keeps the order, if sorting finds a new cycle or reorders variables."""

    def accesses() -> list[Node]:
        return [
            node
            for node in (block.nodes if has_state else ())
            if node.branches or any(v.variable is not None for v in node.inputs + node.outputs)
        ]

    nodes, cycles, before = tuple(block.nodes), block.cycles, accesses()
    block.sort()
    if block.cycles and not cycles:
        fault = f"make a {block.cycles[0].op} depend on its own result"
    elif accesses() != before:
        fault = "reorder the accesses to variables; insert them under `with editor.before(node)`"
    else:
        return
    block.nodes, block.cycles = nodes, cycles
    raise UsageError(f"in the block {quoted(block.name)}, the edits {fault}")
