"""Which variables a branch can touch, so that a call costs nothing for the others."""

from collections.abc import Iterable

from tosa_schema.ir import Block, Node
from tosa_schema.ordering import dependencies_first


class VariableUses:
    def __init__(self, names: Iterable[str]) -> None:
        self._all = set(names)
        self._by_block: dict[Block, set[str]] = {}

    def in_branches(self, node: Node) -> set[str]:
        """The names that the node's branches read or write, however deeply."""
        for block in dependencies_first(node.branches.values(), self._unseen_callees)[0]:
            if block not in self._by_block:
                self._by_block[block] = self._in_block(block)
        return {name for branch in node.branches.values() for name in self._by_block[branch]}

    def _unseen_callees(self, block: Block) -> list[Block]:
        nodes = () if block in self._by_block else block.nodes
        return [branch for node in nodes for branch in node.branches.values()]

    def _in_block(self, block: Block) -> set[str]:
        used = (value for node in block.nodes for value in (*node.inputs, *node.outputs))
        values = (*block.inputs, *used, *block.outputs)
        names = {value.variable for value in values if value.variable is not None}
        for branch in self._unseen_callees(block):
            names |= self._by_block.get(branch, self._all)  # unknown if it leads back here
        return names
