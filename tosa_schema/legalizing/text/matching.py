"""Which operations of a function's text still hold in an edited graph."""

from collections import defaultdict
from collections.abc import Hashable

from tosa_schema.ir import Block, Node, Value, normalize
from tosa_schema.mlir.read import FunctionGraph
from tosa_schema.mlir.syntax import Operation
from tosa_schema.models import Graph


class Matching:
    """Pairs the operators of the two main blocks by the names of their results."""

    def __init__(self, function: FunctionGraph, edited: Graph) -> None:
        old, new = normalize(function.graph).entry, normalize(edited).entry
        assert old and new
        self.old, self.new = old, new
        self.nodes: dict[Operation, list[Node]] = defaultdict(list)
        """The old operators that each operation was read as."""
        for node in old.nodes:
            self.nodes[function.operations[old.name][node.index]].append(node)
        self.successors = {
            v: new.values[v.name] for v in old.values.values() if v.name in new.values
        }
        """For each old value, the new one that is read in its place."""
        self.successors.update(zip(old.outputs, new.outputs, strict=True))
        self.twins: dict[Node, Node] = {}
        """For each operator of an operation that stays, the new one that does the same."""
        self.removed: list[Operation] = []
        self._unnamable: set[Value] = set()
        by_name = {_name(node): node for node in new.nodes}
        for operation, nodes in self.nodes.items():
            self._pair(operation, {node: by_name.get(_name(node)) for node in nodes})

    def _pair(self, operation: Operation, candidates: dict[Node, Node | None]) -> None:
        pairs = {a: b for a, b in candidates.items() if b and _outline(a) == _outline(b)}
        for old, new in pairs.items():
            self.successors.update(zip(old.inputs, new.inputs, strict=True))
        if len(pairs) == len(candidates) and all(self._holds(old, pairs) for old in pairs):
            self.twins |= pairs
            return
        self.removed.append(operation)
        if len(operation.results) > 1:  # `%0#1` cannot be defined alone
            self._unnamable.update(value for node in candidates for value in node.outputs)

    def _holds(self, old: Node, pairs: dict[Node, Node]) -> bool:
        """Whether its operands can keep their spelling. Those made by the operation have none."""
        return all(
            value not in self._unnamable and (value.producer not in pairs or value.name == now.name)
            for value, now in zip(old.inputs, pairs[old].inputs, strict=True)
        )


def _name(node: Node) -> Hashable:
    """The writes of one variable have the same result, so they differ only in what they read."""
    stores = any(value.variable is not None for value in node.outputs)
    return tuple(value.name for value in (*node.outputs, *(node.inputs if stores else ())))


def _outline(node: Node) -> object:
    """All of an operator but where its operands come from."""
    attributes = {name: repr(v) for name, v in node.attributes.items() if name not in node.branches}
    return (
        node.op,
        attributes,
        [value.describe() for value in node.inputs],
        [(value.name, value.describe(), value.data, value.scale_data) for value in node.outputs],
        [_contents(branch) for branch in node.branches.values()],
    )


def _contents(block: Block) -> object:
    nodes = [(_outline(node), [value.name for value in node.inputs]) for node in block.nodes]
    return nodes, [(value.name, value.describe()) for value in (*block.inputs, *block.outputs)]
