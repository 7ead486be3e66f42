"""What is worked out once for a block, however often it runs."""

from tosa_schema.errors import UnpredictableError
from tosa_schema.ir import Block, Node, Value
from tosa_schema.ir.graph import CONSTANTS
from tosa_schema.ops.call import Call, Known
from tosa_schema.ops.checks import check
from tosa_schema.ops.evaluate import call_of
from tosa_schema.spec.dtypes import ALL_FLOATS, dtype_of
from tosa_schema.spec.tensors import Array
from tosa_schema.validator.propagation import propagate

_BYTES_PER_NUMBER = 48  # of a Python number in a list and a tuple


def bytes_of(value: Value) -> int:
    return value.size * dtype_of(value.type).itemsize


def bytes_to_unpack(value: Value) -> int:
    """The room that reading a value's `data` takes. Packed elements pass through two copies."""
    return bytes_of(value) * (1 if value.bytes_needed() == bytes_of(value) else 3)


def is_own(value: Value) -> bool:
    """Whether its block holds the value. Inputs and captured tensors are the caller's."""
    return not (value.is_input or value.captured) and value.variable is None


class PlannedNode:
    """A node, with its memory needs and the values that are not needed after it."""

    def __init__(self, node: Node, known: Known) -> None:
        self.node = node
        self.call = call_of(node, known)
        self.unbound = self.call.unbound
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
            self.peak_bytes += sum(_BYTES_PER_NUMBER * node.operands[n].size for n in self.unbound)
        elif node.op == "CUSTOM":
            self.peak_bytes *= 2  # the results are copied
        elif node.op in CONSTANTS:
            self.peak_bytes = bytes_to_unpack(node.outputs[0])

    def bind(self, inputs: list[Array]) -> Call:
        """The call with the parameters that only a run knows, held to the operator's rules."""
        call = call_of(self.node, dict(zip(self.node.inputs, inputs, strict=True)))
        for fault in check(call):
            if fault.code.severity == "error":
                raise UnpredictableError(f"{fault.message} ({fault.code.name})", fault.code.name)
        return call


def plan(block: Block) -> list[PlannedNode]:
    known = propagate(block.nodes)
    steps = [PlannedNode(node, known) for node in block.nodes]
    needed_later: set[Value] = set(block.outputs)
    called_later: set[Block] = set()
    for step in reversed(steps):
        used = [*step.node.inputs, *step.node.outputs]
        for branch, captures in step.node.branch_captures.items():
            if branch not in called_later:
                called_later.add(branch)
                used += [outer for _, outer in captures]
        step.releases = [v for v in dict.fromkeys(used) if v not in needed_later and is_own(v)]
        needed_later.update(used)
    return steps
