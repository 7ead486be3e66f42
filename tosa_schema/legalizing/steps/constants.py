"""Work that no input has a say in: constants, conditions, and results that nothing reads."""

from collections.abc import Iterable

from tosa_schema.editing.editor import Editor
from tosa_schema.errors import MigrationError, Obstacle
from tosa_schema.ir import Block, Node, Value
from tosa_schema.ir.edit import callees
from tosa_schema.ir.graph import producers
from tosa_schema.legalizing.goal import Goal
from tosa_schema.legalizing.step import Step
from tosa_schema.limits import Limits
from tosa_schema.ops.bounds import Bounds, bytes_to_bound, result_bounds
from tosa_schema.ops.checks import check
from tosa_schema.ops.evaluate import call_of
from tosa_schema.ops.registry import operator
from tosa_schema.ordering import dependencies_first
from tosa_schema.spec.tensors import Array
from tosa_schema.validator.locating import locate
from tosa_schema.validator.target import TARGET_CODES

_CODES = tuple(TARGET_CODES)


def _is_pure(node: Node) -> bool:
    """Whether it only gives results."""
    has_state = any(value.variable is not None for value in (*node.inputs, *node.outputs))
    return bool(node.outputs) and not (has_state or node.branches or node.op == "CUSTOM")


class _Constants:
    """The tensors of a block that constants alone decide. They are worked out on demand."""

    def __init__(self, block: Block, limits: Limits) -> None:
        self.block, self.limits = block, limits
        self.nodes: dict[Node, None] = {}
        """The operators that give them, in order."""
        self._bounds: dict[Value, Bounds] = {}
        self._tried: set[Node] = set()
        self._held = 0
        for node in block.nodes:
            is_plain = not any(value.block_shape for value in (*node.inputs, *node.outputs))
            if node.inputs and len(node.outputs) == 1 and is_plain and _is_pure(node):
                is_sized = node.outputs[0].has_shape and -1 not in node.outputs[0].shape
                if is_sized and all(x.constant or x.producer in self.nodes for x in node.inputs):
                    self.nodes[node] = None

    def array(self, value: Value) -> Array | None:
        def untried(values: Iterable[Value]) -> list[Node]:
            return [n for n in producers(values) if n in self.nodes and n not in self._tried]

        for node in dependencies_first(untried([value]), lambda node: untried(node.inputs))[0]:
            self._tried.add(node)
            self._work_out(node)
        return bounds.only if (bounds := self._bounds_of(value)) else None

    def _bounds_of(self, value: Value) -> Bounds | None:
        array = value.array() if value.constant else None
        return self._bounds.get(value) if array is None else Bounds.of(array)

    def _work_out(self, node: Node) -> None:
        given = {x: bounds for x in node.inputs if (bounds := self._bounds_of(x))}
        if len(given) < len(set(node.inputs)):
            return
        call = call_of(node, {x: ends.low for x, ends in given.items() if ends.only is not None})
        if node.unbound() and check(call):  # the validator has not seen those parameters
            return
        needed = self._held + bytes_to_bound(call)
        self.limits.check("memory_bytes", needed, f"folding {locate(self.block, node)}")
        if bounds := result_bounds(call, [given[x] for x in call.data_inputs]):
            self._bounds[node.outputs[0]] = bounds
            self._held += 2 * bounds.low.nbytes


def _can_hold(value: Value, goal: Goal) -> bool:
    """Whether the target has a constant of this type and rank."""
    rank = goal.limit("MAX_RANK")
    return (rank is None or len(value.shape) <= rank) and any(
        all(map(goal.has, filter(None, (row.profile, *row.extensions))))
        for row in operator("CONST", goal.version).rows
        if row.types == (value.type,)
    )


def _is_lacking(node: Node, goal: Goal) -> bool:
    """Whether the target lacks the operator, or cannot take one of its tensors."""
    values = [value for value in (*node.inputs, *node.outputs) if value.type != "SHAPE"]
    if node.version != goal.version:
        return not all(_can_hold(value, goal) for value in values)
    return bool(goal.codes(node)) or any(map(goal.codes, values))


def _fold(editor: Editor, goal: Goal) -> int:
    results, obstacles = dict[Node, Array](), []
    for block in editor.graph.blocks:
        constants = _Constants(block, goal.limits)
        for node in constants.nodes:
            result = node.outputs[0]
            if result.type != "SHAPE" and _is_lacking(node, goal) and _can_hold(result, goal):
                if (array := constants.array(result)) is None:
                    obstacles.append(_obstacle(block, node))
                else:
                    results[node] = array
    if obstacles and not results:
        raise MigrationError("some constants have no single value", obstacles)

    def fold(node: Node, e: Editor) -> Value | None:
        return e.const(results[node], node.outputs[0].type) if node in results else None

    return sum(editor.rewrite(fold).values())


def _obstacle(block: Block, node: Node) -> Obstacle:
    return Obstacle(
        str(locate(block, node, node.outputs[0])),
        "constants alone decide it, but the specification does not fix its result to the bit",
        "put the value that you want in a constant",
    )


def _inline(editor: Editor, goal: Goal) -> int:
    taken = {}
    for block in editor.graph.blocks:
        choices = [node for node in block.nodes if node.op == "COND_IF"]
        constants = _Constants(block, goal.limits)
        for node in choices:
            is_wanted = goal.codes(node) or _is_too_deep(node, goal)
            if is_wanted and (condition := constants.array(node.inputs[0])) is not None:
                taken[node] = "then_graph" if condition.item() else "else_graph"
    size = sum(len(node.branches[role].nodes) for node, role in taken.items())
    goal.limits.check("tables", size, "the graph, with its branches inlined,")

    def inline(node: Node, e: Editor) -> tuple[Value, ...] | None:
        return e.inline(node, taken[node]) if node in taken else None

    return sum(editor.rewrite(inline).values())


def _is_too_deep(node: Node, goal: Goal) -> bool:
    """Whether it leads to a block beyond the level's nesting."""
    deepest = goal.limit("MAX_NESTING")
    blocks, _ = dependencies_first(node.branches.values(), callees)
    return deepest is not None and any(block.depth > deepest for block in blocks)


def _drop_unused(editor: Editor, goal: Goal) -> int:
    count = 0
    for block in editor.graph.blocks:
        unused, outputs = dict[Node, None](), set(block.outputs)
        for node in reversed(block.nodes):
            is_interface = any(value in outputs or value.is_input for value in node.outputs)
            is_read = any(user not in unused for value in node.outputs for user in value.users)
            if _is_pure(node) and not (is_interface or is_read):
                unused[node] = None
        if any(_is_lacking(node, goal) for node in unused):
            count += len(unused)
            for node in unused:
                editor.remove(node)
    return count


INLINED_CONDITIONS = Step(
    "conditions",
    "exact",
    "a COND_IF on a constant gave way to the branch that it takes",
    ("ExtensionRequired", "LevelExceeded", "ProfileRequired"),
    _inline,
)
FOLDED_CONSTANTS = Step(
    "constants", "exact", "an operator on constants that the target lacks was folded", _CODES, _fold
)
UNUSED_OPERATORS = Step(
    "unused", "exact", "an operator whose result nothing reads was dropped", _CODES, _drop_unused
)
