"""The interpreter: binds arrays to operands, calls kernels, and keeps a run within its limits."""

from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from tosa_schema.codec.walking import interface_names
from tosa_schema.codec.watching import watching_mapped_files
from tosa_schema.errors import InputError, LimitError, UnpredictableError, UsageError
from tosa_schema.executor.inputs import conform, read_only, take_inputs
from tosa_schema.executor.plan import PlannedNode, bytes_of, bytes_to_unpack, is_own, plan
from tosa_schema.executor.preparing import prepare as prepare
from tosa_schema.ir import Block, Node, NormalizedGraph, Value
from tosa_schema.ir.graph import BRANCHES
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.models import Graph
from tosa_schema.ops.evaluate import evaluate
from tosa_schema.spec.dtypes import ALL_FLOATS, dtype_of
from tosa_schema.spec.tensors import Array
from tosa_schema.stand_ins import refuse_stand_ins
from tosa_schema.text import counted, quoted
from tosa_schema.validator.locating import locate
from tosa_schema.validator.unknown_sizes import variables_of

CustomKernels: TypeAlias = Mapping[str, Callable[[list[Array], bytes], Any]]
Observer: TypeAlias = Callable[[Block, Value, Array], object]
Compute: TypeAlias = Callable[[PlannedNode, list[Array]], list[Array]]
_Frame: TypeAlias = dict[Value, Array]

_FREE_REPEATS = 100  # in each iteration, so that a loop whose body shares branches runs to its end


def compute_step(step: PlannedNode, inputs: list[Array]) -> list[Array]:
    """The results of a node that has a kernel, each in the dtype of its type."""
    node, call = step.node, step.bind(inputs) if step.unbound else step.call
    data = inputs[: len(call.data_inputs)]
    if step.widens:
        data = [
            array.astype(np.float32, copy=False) if value.type in ALL_FLOATS else array
            for array, value in zip(data, node.inputs, strict=False)
        ]
    results = []
    for value, array in zip(node.outputs, evaluate(call, data), strict=True):
        if value.type in ALL_FLOATS:
            array = array.astype(dtype_of(value.type), copy=False)
        if call.operator.stretches and array.shape != value.shape:
            array = np.broadcast_to(array, value.shape)
        results.append(array)
    return results


@watching_mapped_files
def run(
    graph: Graph,
    inputs: Mapping[str, Any],
    *,
    state: MutableMapping[str, Any] | None = None,
    custom: CustomKernels | None = None,
    on_tensor: Callable[[str, str, Array], object] | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> dict[str, Array]:
    """Validate a graph and execute it. The outputs come by name, in the graph's order.

    `state` keeps the variables from one call to the next. `custom` has a function for each CUSTOM
    operator name, from the list of inputs and the attribute bytes to the outputs. `on_tensor` is
    called with the block's name, the tensor's name and the array of every operator result.
    A graph with unknown sizes takes them from the arrays.
    """
    refuse_incomplete(graph)
    observer: Observer | None = None
    if on_tensor is not None:
        observer = lambda block, value, array: on_tensor(block.name, value.name, array)  # noqa: E731
    prepared = prepare(graph, limits, lambda _: inputs, state)
    return execute(prepared, inputs, state, custom, observer, limits)


def refuse_incomplete(graph: Graph) -> None:
    """A graph with stand-ins runs only for a comparison: its results are not the function's."""
    refuse_stand_ins(interface_names(graph), "be run")


def execute(
    graph: NormalizedGraph,
    inputs: Mapping[str, Any],
    state: MutableMapping[str, Any] | None,
    custom: CustomKernels | None,
    on_tensor: Observer | None,
    limits: Limits,
    compute: Compute = compute_step,
) -> dict[str, Array]:
    """`run` for a graph that `prepare` has passed."""
    assert graph.entry
    machine = _Machine(graph, custom or {}, on_tensor, limits, compute)
    try:
        machine.hold(sum(map(bytes_of, graph.inputs)), "holding the inputs")
        arrays = list(take_inputs(graph, inputs).values())
        machine.take_state(graph, state or {})
        with np.errstate(all="ignore"):
            results = machine.run_block(graph.entry, arrays, {})
        # Copies, so that no result shares memory with an input, a constant or another result.
        kept = {} if state is None else machine.variables
        copies = 2 * sum(map(bytes_of, set(graph.outputs))) + _bytes_in(kept.values())
        machine.reserve(copies, "returning the outputs")
        named = dict(zip((value.name for value in graph.outputs), results, strict=True))
        outputs = {name: np.array(array, order="C") for name, array in named.items()}
        kept = {name: np.array(array) for name, array in kept.items()}
    except RecursionError:
        raise LimitError("control flow is nested deeper than Python's stack allows") from None
    except MemoryError:
        raise LimitError("the machine has too little memory for this run") from None
    if state is not None:
        state.update(kept)
    return outputs


def _bytes_in(arrays: Iterable[Array]) -> int:
    return sum(array.nbytes for array in arrays)


class _Machine:
    """The state of one run."""

    def __init__(
        self,
        graph: NormalizedGraph,
        custom: CustomKernels,
        on_tensor: Observer | None,
        limits: Limits,
        compute: Compute,
    ) -> None:
        self.custom, self.on_tensor, self.limits, self.compute = custom, on_tensor, limits, compute
        self.plans: dict[Block, list[PlannedNode]] = {}
        self.variables: dict[str, Array] = {}
        self.held = 0
        self.iterations = 0
        self.calls_in_graph = sum(bool(n.branches) for block in graph.blocks for n in block.nodes)
        self.repeats = -self.calls_in_graph
        """How much more often control flow has run than the graph and its iterations explain."""

    def take_state(self, graph: NormalizedGraph, state: Mapping[str, Any]) -> None:
        for name, value in variables_of(graph).items():
            if name in state:
                self.hold(bytes_of(value), f"holding the variable {quoted(name)}")
                self.variables[name] = conform(state[name], value, f"state {quoted(name)}")
            elif value.data:
                self.reserve(bytes_to_unpack(value), f"holding the variable {quoted(name)}")
                if (initial := value.array()) is not None:
                    self._store({}, value, initial)

    def hold(self, count: int, what: str) -> None:
        self.reserve(count, what)
        self.held += count

    def reserve(self, count: int, what: str) -> None:
        needed = self.held + count
        shown = f"{needed:,}" if needed < 2**64 else "over 2^64"
        self.limits.check("memory_bytes", needed, f"{what}, with up to {shown} bytes,")

    def run_block(self, block: Block, inputs: Sequence[Array], captured: _Frame) -> list[Array]:
        if block not in self.plans:
            self.plans[block] = plan(block)
        frame: _Frame = {}
        for value, array in (*captured.items(), *zip(block.inputs, inputs, strict=True)):
            self._store(frame, value, array)
        for step in self.plans[block]:
            if self.held + step.peak_bytes > self.limits.memory_bytes:
                self.reserve(step.peak_bytes, str(locate(block, step.node)))
            self._keep(self._results(block, step, frame), block, frame)
            for value in step.releases:
                self.held -= frame.pop(value).nbytes
        outputs = [self._load(frame, value, block) for value in block.outputs]
        self.held -= _bytes_in(array for value, array in frame.items() if is_own(value))
        return outputs

    def _keep(self, results: list[tuple[Value, Array]], block: Block, frame: _Frame) -> None:
        for value, array in results:
            self._store(frame, value, array)
            if self.on_tensor:
                self.on_tensor(block, value, read_only(array))

    def _store(self, frame: _Frame, value: Value, array: Array) -> None:
        if value.variable is None:
            frame[value] = array
            self.held += array.nbytes if is_own(value) else 0
        else:
            self.held += 0 if value.variable in self.variables else array.nbytes
            self.variables[value.variable] = array

    def _load(self, frame: _Frame, value: Value, block: Block, user: Node | None = None) -> Array:
        if value.variable is None:
            return frame[value]
        if value.variable not in self.variables:
            raise UnpredictableError(
                f"{locate(block, user, value)}: the variable is read before it has a value"
            )
        return self.variables[value.variable]

    def _results(self, block: Block, step: PlannedNode, frame: _Frame) -> list[tuple[Value, Array]]:
        node = step.node
        inputs = [self._load(frame, value, block, node) for value in node.inputs]
        if step.call.operator.kernel:
            try:
                results = self.compute(step, inputs)
            except UnpredictableError as error:
                where = locate(block, node, *node.outputs[:1])
                raise UnpredictableError(f"{where}: {error}", error.code, where.tensor) from None
        elif node.op in BRANCHES:
            results = self._control_flow(block, node, inputs, frame)
        elif node.op == "CUSTOM":
            results = self._custom(block, node, inputs)
        elif node.op != "VARIABLE" and (constant := node.outputs[0].array()) is not None:
            results = [constant]
        else:
            return []  # a declaration, or a CONST whose data came as an input
        return list(zip(node.outputs, results, strict=True))

    def _control_flow(
        self, block: Block, node: Node, inputs: list[Array], frame: _Frame
    ) -> list[Array]:
        def captured(branch: Block) -> _Frame:
            pairs = node.branch_captures.get(branch, ())
            return {inner: frame[outer] for inner, outer in pairs if outer.variable is None}

        # Only branches that share their callees run control flow twice in one iteration, and
        # those can take exponential time without a single iteration.
        self.repeats += 1
        self._count(self.repeats, "the number of repeated branches", block, node)
        first, second = (node.branches[role] for role in BRANCHES[node.op])
        if node.op == "COND_IF":
            chosen = first if inputs[0].item() else second
            return self.run_block(chosen, inputs[1:], captured(chosen))
        carried = 0
        while self.run_block(first, inputs, captured(first))[0].item():
            self.iterations += 1
            self.repeats -= self.calls_in_graph + _FREE_REPEATS
            self._count(self.iterations, "the number of iterations", block, node)
            inputs = self.run_block(second, inputs, captured(second))
            if not carried:
                self.held += (carried := _bytes_in(inputs))
        self.held -= carried
        return inputs

    def _count(self, count: int, what: str, block: Block, node: Node) -> None:
        if count > self.limits.loop_iterations:
            self.limits.check("loop_iterations", count, f"{locate(block, node)}: {what}")

    def _custom(self, block: Block, node: Node, inputs: list[Array]) -> list[Array]:
        name, where = node.parameters.get("operator_name", ""), locate(block, node)
        if name not in self.custom:
            raise UsageError(
                f"{where}: there is no kernel for {quoted(name)}; "
                f"pass one in Python, as custom={{{quoted(name)}: function}}"
            )
        attributes = bytes(node.parameters.get("implementation_attrs", b""))
        returned = self.custom[name]([read_only(array) for array in inputs], attributes)
        results = list(returned) if isinstance(returned, list | tuple) else [returned]
        if len(results) != len(node.outputs):
            raise InputError(
                f"{where}: the kernel {quoted(name)} returned {counted(len(results), 'array')}, "
                f"expected {len(node.outputs)}"
            )
        # Copies, as the kernel may reuse its buffers.
        return [
            conform(result, value, f"{where}: the result {quoted(value.name)}").copy()
            for result, value in zip(results, node.outputs, strict=True)
        ]
