"""The builder: a new graph, with its inputs, outputs and variables."""

from numpy.typing import ArrayLike

from tosa_schema.builder import arguments
from tosa_schema.builder.arguments import Integers, Operand
from tosa_schema.builder.assembly import assemble
from tosa_schema.builder.checking import Request, judging_versions
from tosa_schema.builder.control_flow import Operators
from tosa_schema.builder.scope import Handle, alias, unnamed
from tosa_schema.errors import UsageError
from tosa_schema.ir import Node, Value
from tosa_schema.models import Graph
from tosa_schema.ops.registry import operator
from tosa_schema.text import quoted
from tosa_schema.validator import validate


class Builder(Operators):
    """Describes a graph once, for any version. Each operator is a method of its name.

    A call that breaks a rule raises `InvalidGraphError`, and leaves the builder as it was.
    """

    def __init__(self) -> None:
        super().__init__()
        self._main = self._open[0]
        self._names: dict[str, Value] = {}
        self._tensors: dict[Value, Value] = {}
        """The recorded value behind each handle."""

    def input(self, name: str, type: str, shape: Integers) -> Value:
        """Add an input of the graph."""
        self._require_main("input")
        tensor = self._declared("the input", type, shape)
        self._give_name(tensor, name)
        self._main.own.add(tensor)
        self._main.inputs += (tensor,)
        return self._value(tensor)

    def output(self, name: str, value: Value) -> None:
        """Add an output of the graph. A value that has another name already is copied."""
        self._require_main("output")
        if not isinstance(value, Value):
            raise UsageError(f"the output is a {type(value).__name__}, expected a Value")
        reads: list[Node] = []
        tensor = self._tensor(value, reads)
        if not tensor.name or tensor.name != name or tensor in self._main.outputs:
            self._require_free(name)
            if tensor.constant:
                tensor = alias(tensor)
            elif tensor.name:
                reads.append(self._copy(tensor))
                tensor = reads[-1].outputs[0]
            self._give_name(tensor, name)
        self._record(*reads)
        self._main.outputs += (tensor,)

    def build(self, version: str = "1.0", *, plain_operators: bool = False) -> Graph:
        """The graph as a valid one of a version, or of a stamp such as "0.80.1".

        Raises `MigrationError`, which lists every obstacle, if the version cannot hold it. The
        builder stays as it is, so it can be extended and built again. `plain_operators` writes
        a lone ARGMAX or DIM also where that has another meaning than in the call.
        """
        self._require_main("build")
        if not self._main.outputs and not any(t.variable for t in self._names.values()):
            raise UsageError("the graph has no output; add one with output(name, value)")
        graph = assemble(self._main, self._names, version, plain_operators=plain_operators)
        validate(graph).raise_for_errors()
        return graph

    def variable(
        self,
        name: str,
        type: str,
        shape: Integers,
        initial: ArrayLike | None = None,
        *,
        operators: bool = False,
    ) -> Value:
        """State that outlives a run. As an operand, it gives the value that it has at that call.

        `initial` is an array of the shape, or one number for all elements. Needs 0.80 or later.
        Access is by IDENTITY, the only form that Arm's reference model runs. With `operators`,
        1.0 gets VARIABLE, VARIABLE_READ and VARIABLE_WRITE.
        """
        self._require_main("variable")
        tensor = self._new_variable(type, shape, initial)
        self._give_name(tensor, name)
        tensor.variable = tensor.name
        declaration = Node("VARIABLE", judging_versions("VARIABLE")[0], (), (tensor,), {})
        tensor.producer = declaration if operators else None
        self._record(declaration)
        return self._value(tensor)

    def variable_read(self, variable: Value) -> Value:
        """The value that a variable has now."""
        source = self._variable(variable)
        return self._submit(Request(_access("VARIABLE_READ", source), [source], {}, [unnamed()]))[0]

    def variable_write(self, variable: Value, value: Operand) -> None:
        """Give a variable a new value."""
        target = self._variable(variable)
        if not isinstance(value, Value):
            value = self.const(value, target.type)
        self._apply_all(_access("VARIABLE_WRITE", target), [value], {}, [target])

    def _variable(self, value: Value) -> Value:
        if not isinstance(value, Value) or self._owned(value).variable is None:
            raise UsageError(f"{value!r} is not a variable; declare one with variable()")
        return self._owned(value)

    def _require_free(self, name: str) -> None:
        if not arguments.text("the name", name):
            raise UsageError("the name is empty")
        if name in self._names:
            raise UsageError(f"the name {quoted(name)} is taken")

    def _give_name(self, tensor: Value, name: str) -> None:
        self._require_free(name)
        tensor.name = str(name)
        self._names[tensor.name] = tensor

    def _value(self, tensor: Value) -> Value:
        self._tensors[handle := alias(tensor, Handle)] = tensor
        return handle

    def _owned(self, value: Value) -> Value:
        if value not in self._tensors:
            raise UsageError(f"{value!r} belongs to another Builder")
        if not any(scope.sees(self._tensors[value]) for scope in self._open):
            raise UsageError(f"{value!r} belongs to a branch that has ended; return it from there")
        return self._tensors[value]


def _access(op: str, variable: Value) -> str:
    """There are operators for some types of variable. The others stay behind IDENTITY."""
    rows = operator(op, variable.producer.version).rows if variable.producer else ()
    return op if any(row.types[0] == variable.type for row in rows) else "IDENTITY"
