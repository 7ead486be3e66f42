"""What a part of a graph needs of its variables, which no edge shows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from tosa_schema.ir import Block, Node, NormalizedGraph, Value
from tosa_schema.ir.edit import callees
from tosa_schema.ir.graph import producers
from tosa_schema.ordering import dependencies_first
from tosa_schema.validator.unknown_sizes import variables_of


def _variables(values: Iterable[Value]) -> set[str]:
    return {value.variable for value in values if value.variable is not None}


class VariableUse:
    """Which operators of a block read and write each variable, in their branches too."""

    def __init__(self, block: Block) -> None:
        self._block = block
        self._read: defaultdict[Block, set[str]] = defaultdict(set)
        self._written: defaultdict[Block, set[str]] = defaultdict(set)
        for branch in dependencies_first(callees(block), callees)[0]:
            nodes = branch.nodes
            self._read[branch] = _variables(branch.outputs).union(*map(self._reads, nodes))
            self._written[branch] = _variables(branch.inputs).union(*map(self._writes, nodes))
        self.writers: defaultdict[str, list[Node]] = defaultdict(list)
        for node in block.nodes:
            for variable in self._writes(node):
                self.writers[variable].append(node)

    def _reads(self, node: Node) -> set[str]:
        return _variables(node.inputs).union(*(self._read[b] for b in node.branches.values()))

    def _writes(self, node: Node) -> set[str]:
        return _variables(node.outputs).union(*(self._written[b] for b in node.branches.values()))

    def needed_for_outputs(self, *, with_all_state: bool) -> list[Node]:
        """Every writer of a variable that is read counts: the later ones, for the next run."""

        def needs(item: Node | str) -> Sequence[Node | str]:
            if isinstance(item, str):
                return self.writers[item]
            return [*producers(item.reads()), *self._reads(item)]

        outputs = self._block.outputs
        wanted: list[Node | str] = [*producers(outputs), *_variables(outputs)]
        wanted += self.writers if with_all_state else ()
        return [item for item in dependencies_first(wanted, needs)[0] if isinstance(item, Node)]


def initial_values(graph: NormalizedGraph) -> dict[str, Value]:
    """By variable, the first of its tensors that has data, which a run starts from."""
    return {name: value for name, value in variables_of(graph).items() if value.data}


def restore_initial_values(graph: NormalizedGraph, initial: dict[str, Value]) -> None:
    """The tensor that held a variable's initial value may have been cut away."""
    for block in graph.blocks:
        for value in block.values.values():
            if value.variable is not None and (first := initial.get(value.variable)):
                value.data, value.scale_data = first.data, first.scale_data
