"""What is shown of a graph, in which order, and where each fault belongs."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from tosa_schema.ir import Block, Node, NormalizedGraph, Value, normalize
from tosa_schema.ir.graph import CONSTANTS
from tosa_schema.limits import Limits
from tosa_schema.models import Graph
from tosa_schema.render import constants
from tosa_schema.report import Diagnostic, Report
from tosa_schema.text import counted
from tosa_schema.validator.validation import examine

Place = Node | Value | Block | None
"""None is the graph as a whole."""


class Outline:
    def __init__(self, graph: NormalizedGraph, report: Report, title: str | None = None) -> None:
        self.graph, self.report, self.title = graph, report, title
        self.faults = _faults_by_place(graph, report)
        self.chosen: dict[Block, set[Node | Value]] | None = None
        """If only a neighbourhood is shown, its operators and the tensors that were named."""

    def heading(self) -> str:
        report = self.report
        parts = [f"{'valid' if report.ok else 'invalid'} TOSA {self.graph.version}"]
        kinds = {"error": report.errors, "warning": report.warnings}
        parts += [counted(len(found), kind) for kind, found in kinds.items() if found]
        return (f"{self.title}: " if self.title else "") + ", ".join(parts)

    def blocks(self) -> list[Block]:
        """Callers before their branches."""
        blocks = self.graph.blocks if self.chosen is None else self.chosen
        return sorted(blocks, key=lambda block: (block is not self.graph.entry, block.depth))

    def view(self, block: Block) -> "BlockView":
        return BlockView(block, self.faults, None if self.chosen is None else self.chosen[block])


def outline_of(
    graph: Graph,
    limits: Limits,
    title: str | None = None,
    adapted: Callable[[Report], Report] = lambda report: report,
) -> Outline:
    """`adapted` may put the report in the terms of the file."""
    normalized = normalize(graph)
    return Outline(normalized, adapted(examine(normalized, limits)), title)


class BlockView:
    """The part of one block that is shown."""

    def __init__(
        self, block: Block, faults: dict[Place, list[Diagnostic]], chosen: set[Node | Value] | None
    ) -> None:
        self.block = block
        constant_nodes = {node.outputs[0]: node for node in block.nodes if is_constant(node)}
        outputs = set(block.outputs)
        self.attached = {
            value: node
            for value, node in constant_nodes.items()
            if value.uses
            and not (value in outputs or value.capturers())
            and not (node in faults or value in faults or value.producer is not node)
            and not (chosen and node in chosen)
        }
        """The sound constants that only serve as operands, and so are shown with their users."""
        left_out = set(self.attached.values())
        self.all_operators = [node for node in block.nodes if node not in left_out]
        self.operators = self.all_operators
        if chosen is not None:
            wanted = chosen | set(_constants_of(chosen, constant_nodes))
            self.operators = [node for node in self.all_operators if node in wanted]
        # Beside a fault, the name and type of each operand may matter.
        spelt_out = {value for node in self.operators if node in faults for value in node.inputs}
        self.inline = {v for v in self.attached if v not in spelt_out and constants.is_small(v)}
        """The attached constants that need no line of their own."""
        near = {value for node in self.operators for value in (*node.reads(), *node.outputs)}
        self._shown = None if chosen is None else near | chosen
        self.inputs = list(filter(self._is_shown, block.inputs))
        self.outputs = list(filter(self._is_shown, block.outputs))

    def _is_shown(self, value: Value) -> bool:
        return self._shown is None or value in self._shown

    def declarations(self) -> Iterator[tuple[str, Value]]:
        """The variables, and the tensors that are neither inputs nor results, with their kinds."""
        for _, value in sorted(self.block.values.items()):
            if not self._is_shown(value):
                continue
            if value.variable is not None:
                yield "variable", value
            elif not (value.is_input or value.producer):
                yield "captured" if value.captured else "tensor", value


def _constants_of(chosen: set[Node | Value], constant_nodes: dict[Value, Node]) -> list[Node]:
    operands = (value for node in chosen if isinstance(node, Node) for value in node.inputs)
    return [constant_nodes[value] for value in operands if value in constant_nodes]


def is_constant(node: Node) -> bool:
    """Whether it is a CONST that does nothing but hold a value."""
    is_plain = node.op in CONSTANTS and not node.inputs and len(node.outputs) == 1
    return is_plain and node.outputs[0].constant


def _faults_by_place(graph: NormalizedGraph, report: Report) -> dict[Place, list[Diagnostic]]:
    if not report.diagnostics:
        return {}
    # Blocks may share a name, so all that a location says is matched. The first block wins.
    places: dict[tuple[object, ...], Place] = {}
    for block in reversed(graph.blocks):
        title = block.region, block.name
        places[*title, None, None, None] = block
        for value in block.values.values():
            places[*title, None, None, value.name] = value
        for node in block.nodes:
            for name in (None, *(value.name for value in (*node.inputs, *node.outputs))):
                places[*title, node.index, node.op, name] = node
    faults: defaultdict[Place, list[Diagnostic]] = defaultdict(list)
    for fault in report.diagnostics:
        at = fault.location
        key = at.region, at.block, at.operator_index, at.operator
        faults[places.get((*key, at.tensor)) or places.get((*key, None))].append(fault)
    return dict(faults)
