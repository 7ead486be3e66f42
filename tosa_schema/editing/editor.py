"""The editor: changes to names, constants, parameters, operators and the interface."""

from collections.abc import Callable, Sequence
from typing import TypeAlias, get_args

from numpy.typing import ArrayLike

from tosa_schema.builder import arguments
from tosa_schema.builder.arguments import UNSIGNED, Integers
from tosa_schema.editing.cleanup import clean_up, delete
from tosa_schema.editing.inlining import Inliner
from tosa_schema.editing.insertion import NodeSet
from tosa_schema.editing.variables import VariableInserter
from tosa_schema.errors import UsageError
from tosa_schema.executor.inputs import as_array
from tosa_schema.ir import Block, Node, Value, normalize
from tosa_schema.ir.attributes import element_type
from tosa_schema.ir.graph import producers
from tosa_schema.ir.lookup import find_block, no_such
from tosa_schema.ir.write import write
from tosa_schema.models import Graph
from tosa_schema.ops.unknown_size import UNKNOWN_IN_FILE
from tosa_schema.spec.signatures import Element
from tosa_schema.text import counted, quoted
from tosa_schema.validator import validate
from tosa_schema.validator.unknown_sizes import INVALID_DIMENSION

Pass: TypeAlias = Callable[[Node, "Editor"], Value | Sequence[Value] | None]
"""Returns the values that replace an operator's results, or None to leave it alone."""


class Editor(Inliner, VariableInserter):
    """Changes a copy of a graph, valid or not. Each operator is a method, as in the `Builder`.

    Its values and nodes are those of `graph`, which is what `normalize` returns.
    """

    def __init__(self, graph: Graph) -> None:
        super().__init__(normalize(graph))
        self._source = graph
        self._suspects: set[Node] = set()
        """The operators that an edit may have left unused."""

    def value(self, name: str, block: str | None = None) -> Value:
        """The tensor of this name in the main graph, or in the block that diagnostics call so."""
        values = find_block(self.graph, block).values
        if name not in values:
            raise no_such("tensor", name, values)
        return values[name]

    def nodes(self, op: str | None = None) -> list[Node]:
        """The operators of all blocks, or those of one kind, such as "CONV2D"."""
        found = (node for block in self.graph.blocks for node in block.nodes)
        return [node for node in found if op is None or node.op == op.upper()]

    def input(self, name: str, type: str, shape: Integers) -> Value:
        """Add an input of the graph. A size of -1 is unknown."""
        self._require_main("input")
        sizes = arguments.integers("the shape", shape)
        known = [1 if size == UNKNOWN_IN_FILE else size for size in sizes]
        type = self._declared("the input", type, known).type
        self._require_free(name)
        entry = find_block(self.graph, None)
        value = entry.declare(Value(str(name), type, sizes, version=self.graph.version))
        value.is_input = True
        entry.inputs += (value,)
        return value

    def output(self, name: str, value: Value) -> None:
        """Add an output of the graph. The value gets the name; an input or output is copied."""
        self._require_main("output")
        entry = find_block(self.graph, None)
        value = self._local(value, entry)
        if value.name != name or value in entry.outputs:
            self._require_free(name)
            value = self._renamable(value)
            self.rename(value, name)
        entry.outputs += (value,)

    def remove_input(self, value: Value) -> None:
        """Remove an input of the graph that nothing needs any more."""
        entry = self._block_of(value)
        if value not in self.graph.inputs:
            raise UsageError(f"{value!r} is no input of the graph")
        clean_up(self.graph, self._suspects)
        if _is_used(value):
            raise UsageError(f"{value!r} is still in use; replace it first")
        entry.inputs = tuple(other for other in entry.inputs if other is not value)
        if value.producer:  # old writers give an input a CONST
            delete(value.producer, self._suspects)
        entry.duplicates = [name for name in entry.duplicates if name != value.name]
        entry.values.pop(value.name).block = None

    def remove_output(self, value: Value) -> None:
        """Remove an output of the graph, and the operators that only it needs."""
        entry = self._block_of(value)
        if value not in self.graph.outputs:
            raise UsageError(f"{value!r} is no output of the graph")
        entry.outputs = tuple(other for other in entry.outputs if other is not value)
        self._suspects.update(producers([value]))

    def rename(self, value: Value, name: str) -> None:
        """Give a tensor a name that its block lacks, also in the branches that read it."""
        if value in self._unplaced:
            self._give_name(value, name)
        elif (block := self._block_of(value)) and name != value.name:
            self._require_free(name, block)
            self.graph.fresh.reserve(name)
            _set_name(value, str(name))

    def set_constant(self, value: Value, values: ArrayLike, type: str | None = None) -> None:
        """Give a constant new values, converted as by `const`. Its type stays unless given."""
        if value not in self._unplaced:
            self._block_of(value)
        if not value.constant:
            raise UsageError(f"{value!r} is no constant; use replace(value, const(...))")
        type = value.type if type is None else arguments.tensor_type(type)
        if type == "UNKNOWN":
            raise UsageError(f"{value!r} has no type; pass one")
        new = self._constant(quoted(value.name), as_array("the constant", values), type)
        value.type = type
        value.set_array(new.array())

    def set_parameter(self, node: Node, name: str, given: object) -> None:
        """Set a parameter by its name in 1.0, whether it is an attribute or an operand here."""
        block = self._block_of(node)
        if name not in node.operands or name not in node.signature.parameters:
            node.parameters[name] = _attribute(node, name, given)
            return
        old = node.operands[name]
        if not isinstance(given, Value):
            array = as_array(name, given)
            array = array.ravel() if array.ndim else array.repeat(max(old.size, 1))
            # As in a call, the zero point of an unsigned side counts from 0.
            is_unsigned = node.parameters.get(name.removesuffix("_zp") + "_unsigned")
            type = UNSIGNED.get(old.type, old.type) if is_unsigned else old.type
            given = self._value(self._constant(name, array, type))
            given.type = old.type
        node.replace_input(node.signature.inputs.index(name), self._local(given, block))
        self._suspects.update(producers([old]))

    def set_input(self, node: Node, index: int, value: Value) -> None:
        """Give one operator another operand. What is then unused goes."""
        block = self._block_of(node)
        if not 0 <= index < len(node.inputs):
            raise UsageError(f"this {node.op} has {counted(len(node.inputs), 'input')}")
        self._suspects.update(producers([node.inputs[index]]))
        node.replace_input(index, self._local(value, block))

    def replace(self, old: Value, new: Value) -> None:
        """Make all that reads `old` read `new`, but for the new operators that lead to `new`.

        An output keeps its name. Operators that are then unused go.
        """
        block = self._block_of(old)
        if old is new:
            return
        new = self._local(new, block)
        if old.variable is not None or new.variable is not None:
            raise UsageError("a variable's value changes; use the result of an operator on it")
        if is_output := old in block.outputs:
            new = self._renamable(new)
        sources = self._take_new_sources(new)
        old.replace_all_uses_with(new, but={*sources, *producers([new])})
        location = old.producer.location if old.producer else None
        for node in sources:
            node.location = node.location or location
        if is_output and not (old.is_input or old.captured):
            name = old.name
            _set_name(old, self.graph.fresh(name))
            _set_name(new, name)
        self._suspects.update(producers([old]))

    def remove(self, node: Node) -> None:
        """Remove an operator. What reads its result gets its first input, which must be alike."""
        self._block_of(node)
        used = [value for value in node.outputs if value.variable is None and _is_used(value)]
        if used:
            alike = [v for v in node.inputs[:1] if v.describe() == used[0].describe()]
            if len(node.outputs) > 1 or not alike:
                raise UsageError(f"{used[0]!r} of this {node.op} is still in use; replace it first")
            with self.before(node):
                is_variable = alike[0].variable is not None
                self.replace(used[0], self._copy_of(alike[0]) if is_variable else alike[0])
        delete(node, self._suspects)

    def rewrite(self, *passes: Pass) -> dict[str, int]:
        """Offer each operator to the passes in turn, and count by name what each replaced.

        New operators are not offered. A pass that changes an operator in place returns its outputs.
        """
        names = [getattr(apply, "__name__", type(apply).__name__) for apply in passes]
        counts = dict.fromkeys(names, 0)
        earlier, self._new = self._new, {}
        for node in self.nodes():
            for name, apply in zip(names, passes, strict=True):
                if node.block is None or node.block.graph is None:
                    break
                with self.before(node):
                    results = apply(node, self)
                    if results is not None:
                        counts[name] += 1
                        if self._replace_results(node, results, name):
                            break
        self._suspects.update(self._new)  # what a pass built and did not return
        self._new = earlier
        clean_up(self.graph, self._suspects)
        return counts

    def restart(self, graph: Graph) -> None:
        """Go on with another graph, such as what a function of whole graphs made of `build()`."""
        self._require_main("restart")
        Editor.__init__(self, graph)

    def build(self, *, verify: bool = True) -> Graph:
        """The edited graph, with the version and stamp that it had. Editing can go on.

        Raises `InvalidGraphError` if it has a kind of fault that the original lacked, unless
        `verify` is off.
        """
        self._require_main("build")
        clean_up(self.graph, self._suspects)
        graph = write(self.graph)
        if verify and (report := validate(graph)).errors:
            known = {error.code for error in validate(self._source).errors}
            if any(UNKNOWN_IN_FILE in value.shape for value in self.graph.inputs):
                known.add(INVALID_DIMENSION.name)
            if any(error.code not in known for error in report.errors):
                report.raise_for_errors()
        return graph

    def _replace_results(self, node: Node, results: Value | Sequence[Value], by: str) -> bool:
        """Returns whether the operator has given way."""
        values = [results] if isinstance(results, Value) else arguments.listed_items(by, results)
        if len(values) != len(node.outputs):
            given, wanted = counted(len(values), "value"), counted(len(node.outputs), "result")
            raise UsageError(f"{by} returned {given} for a {node.op} with {wanted}")
        if values and tuple(values) == node.outputs:
            return False
        block = self._block_of(node)
        for old, new in zip(node.outputs, values, strict=True):
            if old.variable is None or old is new:
                self.replace(old, new)
            else:
                store = Node("IDENTITY", node.version, [self._local(new, block)], [old], {})
                store.location = node.location
                block.insert_before(node, store)
        if not any(value.variable is None and _is_used(value) for value in node.outputs):
            delete(node, self._suspects)
        return True

    def _take_new_sources(self, value: Value) -> NodeSet:
        """The new operators that lead to a value. They count as new no longer."""
        found: NodeSet = {}
        pending = producers([value])
        for node in pending:
            if node in self._new:
                found[node] = self._new.pop(node)
                pending += producers(node.inputs)
        return found

    def _renamable(self, value: Value) -> Value:
        """The value, or a copy if its name is part of an interface."""
        is_fixed = value.is_input or value.captured or value.variable is not None
        return self._copy_of(value) if is_fixed or value in self._block_of(value).outputs else value


def _is_used(value: Value) -> bool:
    return bool(value.users) or (value.block is not None and value in value.block.outputs)


def _set_name(value: Value, name: str) -> None:
    """A branch captures a tensor by its name, so the name changes there too."""
    if value.captured:
        raise UsageError(f"{value!r} belongs to the calling block; rename it there")
    group: list[tuple[Block | None, Value]] = [(value.block, value)]
    for block, member in group:
        for branch, inner in member.capturers().items():
            if any(caller.block is not block for caller in branch.callers):
                raise UsageError(f"{value!r} is read by a branch that other blocks call too")
            if name in branch.values:
                raise UsageError(f"the name {quoted(name)} is taken in {quoted(branch.name)}")
            group.append((branch, inner))
    for block, member in group:
        assert block is not None
        block.duplicates = [name if other == member.name else other for other in block.duplicates]
        block.values[name] = block.values.pop(member.name)
        member.name = name


def _attribute(node: Node, name: str, given: object) -> object:
    """What the caller gave for an attribute, checked and converted as in a call."""
    if name not in node.attributes and name not in node.undecodable:
        known = ", ".join(node.parameters) or "none"
        raise UsageError(f"{node.op} has no parameter {name!r} in {node.version}; it has {known}")
    if isinstance(given, Value):
        if (items := given.items()) is None:
            raise UsageError(f"in {node.version}, the {name} of {node.op} must be a constant")
        given = items[0] if len(items) == 1 else items
    old = node.attributes.get(name)
    if name in get_args(Element):
        type = element_type(node.inputs, node.outputs)
        numbers = arguments.constant(name, as_array(name, given).ravel(), type).items() or ()
        if len(numbers) != 1:
            raise UsageError(f"{name} has {counted(len(numbers), 'value')}, expected 1")
        return numbers[0]
    if isinstance(old, tuple):
        array = as_array(name, given)
        return arguments.per_axis(name, array.ravel() if array.ndim else given, len(old) or 1)
    if isinstance(old, int) and not isinstance(old, bool):
        return arguments.integer(name, given)
    return arguments.parameter(node.op, name, given)
