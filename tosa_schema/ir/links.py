"""Who reads and writes each value of a block."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tosa_schema.ir.graph import Block, Node, Value


class Links:
    """An index of a block's nodes. Dictionaries with no values serve as ordered sets."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.uses: defaultdict[Value, dict[tuple[Node, int], None]] = defaultdict(dict)
        self.writers: defaultdict[Value, dict[Node, None]] = defaultdict(dict)
        self.captures: defaultdict[Value, dict[Block, Value]] = defaultdict(dict)
        """By branch and not by caller, so that their numbers add and do not multiply."""
        self._branches: set[Block] = set()
        for node in nodes:
            self.add(node)

    def add(self, node: Node) -> None:
        for index, value in enumerate(node.inputs):
            self.uses[value][node, index] = None
        for value in node.outputs:
            self.writers[value][node] = None
        for branch, pairs in node.branch_captures.items():
            if branch not in self._branches:
                self._branches.add(branch)
                for inner, outer in pairs:
                    self.captures[outer][branch] = inner

    def remove(self, node: Node) -> None:
        for index, value in enumerate(node.inputs):
            del self.uses[value][node, index]
        for value in node.outputs:
            self.writers[value].pop(node, None)
