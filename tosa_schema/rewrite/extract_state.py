"""What a part of a graph needs of its variables, which no edge shows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from tosa_schema.ir import Block, Node, Value
from tosa_schema.ir.edit import callees
from tosa_schema.ir.graph import producers
from tosa_schema.ordering import dependencies_first


def _variables(values: Iterable[Value]) -> set[str]:
    return {value.variable for value in values if value.variable is not None}


def _writers(block: Block) -> defaultdict[str, list[Node]]:
    """The operators of a block that write each variable, in their branches too."""
    written: defaultdict[Block, set[str]] = defaultdict(set)

    def writes(node: Node) -> set[str]:
        return _variables(node.outputs).union(*(written[b] for b in node.branches.values()))

    for branch in dependencies_first(callees(block), callees)[0]:
        written[branch] = _variables(branch.inputs).union(*map(writes, branch.nodes))
    writers = defaultdict(list)
    for node in block.nodes:
        for variable in writes(node):
            writers[variable].append(node)
    return writers


def needed_for_outputs(block: Block, *, with_all_state: bool) -> list[Node]:
    """Every writer of a variable that is read counts: the later ones, for the next run."""
    writers = _writers(block)

    def needs(item: Node | Block | str) -> Sequence[Node | Block | str]:
        if isinstance(item, str):
            return writers[item]
        if isinstance(item, Node):
            return [*producers(item.reads()), *_variables(item.inputs), *item.branches.values()]
        read = [*item.outputs, *(value for node in item.nodes for value in node.inputs)]
        return [*_variables(read), *callees(item)]

    wanted: list[Node | Block | str] = [*producers(block.outputs), *_variables(block.outputs)]
    wanted += writers if with_all_state else ()
    return [item for item in dependencies_first(wanted, needs)[0] if isinstance(item, Node)]
