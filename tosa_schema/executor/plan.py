"""What is worked out once for a block, however often it runs."""

from tosa_schema.errors import UnpredictableError
from tosa_schema.ir import Block, Node, Value
from tosa_schema.ir.graph import rebindable
from tosa_schema.ops.checks import check
from tosa_schema.ops.declaration import Call
from tosa_schema.ops.registry import operator
from tosa_schema.spec.dtypes import ALL_FLOATS, dtype_of
from tosa_schema.spec.tensors import Array


def bytes_of(value: Value) -> int:
    return value.size * dtype_of(value.type).itemsize


class PlannedNode:
    """A node, with its memory needs and the values that are not needed after it."""

    __slots__ = ("call", "node", "peak_bytes", "releases", "unbound", "widens")

    def __init__(self, node: Node) -> None:
        self.node = node
        self.call = Call(operator(node.op, node.version), node)
        self.unbound = node.unbound()
        self.releases: list[Value] = []
        declaration = self.call.operator
        self.widens = not declaration.moves_data and any(
            value.type in ALL_FLOATS and value.type != "FP32" for value in node.inputs
        )
        """Whether narrow floats become FP32 for the kernel."""
        self.peak_bytes = sum(map(bytes_of, node.outputs))
        if declaration.kernel:
            self.peak_bytes += declaration.scratch(self.call)
            self.peak_bytes += sum(4 * value.size for value in node.inputs) if self.widens else 0

    def bind(self, inputs: list[Array]) -> Call:
        """The call with the parameters that only a run knows, held to the operator's rules."""
        node = rebindable(self.node)
        for name in self.unbound:
            node.bind(name, tuple(inputs[node.signature.inputs.index(name)].ravel().tolist()))
        call = Call(self.call.operator, node)
        for fault in check(call):
            if fault.code.severity == "error":
                raise UnpredictableError(f"{fault.message} ({fault.code.name})")
        return call


def plan(block: Block) -> list[PlannedNode]:
    steps = [PlannedNode(node) for node in block.nodes]
    last_use: dict[Value, PlannedNode] = {}
    for step in steps:
        node = step.node
        for value in (*node.inputs, *node.outputs, *(outer for _, outer in node.captures)):
            last_use[value] = step
    kept = set(block.outputs)
    for value, step in last_use.items():
        if value not in kept and value.variable is None:
            step.releases.append(value)
    return steps
