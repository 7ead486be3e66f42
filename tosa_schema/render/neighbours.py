"""The operators around a tensor or an operator."""

from contextlib import suppress

from tosa_schema.errors import UsageError
from tosa_schema.ir import Block, Node, Value
from tosa_schema.ir.lookup import find_block, find_operator, no_such
from tosa_schema.render.outline import Outline, is_constant


def narrowed(outlines: list[Outline], name: str, block: str | None, steps: int) -> list[Outline]:
    """The outlines that have `name`, each narrowed to it and the operators within so many steps.

    The name is a tensor's, an operator's kind, or the number of an operator of the entry block.
    `block` takes the place of the entry block, and is then the only one searched.
    """
    known: list[str] = []
    homes = _homes(outlines, block)
    for outline, home in homes.items():
        outline.chosen = {}
        for each in outline.graph.blocks if block is None else [home]:
            tensor = each.values.get(name)
            centres = {
                node
                for node in each.nodes
                if node.op == name
                or (each is home and str(node.index) == name)
                or tensor in node.outputs
            }
            if centres or tensor:
                near = _within(centres, tensor, steps)
                outline.chosen[each] = {*near, tensor} if tensor else {*near}
            known += [*each.values, *(node.op for node in each.nodes)]
    if found := [outline for outline in homes if outline.chosen]:
        return found
    if name.isdecimal() and len(name) < 20:
        find_operator(home, int(name))  # says how many there are
    raise no_such("tensor or operator", name, known)


def _homes(outlines: list[Outline], block: str | None) -> dict[Outline, Block]:
    """Of several partitions, one that has the block is enough."""
    homes = {}
    for outline in outlines:
        with suppress(UsageError):
            homes[outline] = find_block(outline.graph, block)
    return homes or {outlines[0]: find_block(outlines[0].graph, block)}  # says what is wrong


def _within(centres: set[Node], tensor: Value | None, steps: int) -> set[Node]:
    # Operands lead up and results down, so that a shared constant does not bring in its users.
    above = {value for node in centres for value in node.reads()}
    below = {value for node in centres for value in node.outputs} | ({tensor} if tensor else set())
    before: set[Node] = set()
    after: set[Node] = set()
    for _ in range(steps):
        writers = {n for value in above for n in value.writers if not is_constant(n)} - before
        users = {node for value in below for node in value.users} - after
        if not writers and not users:
            break
        before |= writers
        after |= users
        above = {value for node in writers for value in node.reads()}
        below = {value for node in users for value in node.outputs}
    return centres | before | after
