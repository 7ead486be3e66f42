"""The editor's methods for variables. Each block that uses one has a declaration of its own."""

from numpy.typing import ArrayLike

from tosa_schema.builder.arguments import Integers
from tosa_schema.editing.insertion import Inserter
from tosa_schema.errors import UsageError
from tosa_schema.ir import Node, Value
from tosa_schema.ir.lookup import find_block
from tosa_schema.ops.data import VARIABLE_TYPES
from tosa_schema.ops.registry import exists
from tosa_schema.spec.versions import traits
from tosa_schema.text import quoted


class VariableInserter(Inserter):
    def variable(
        self,
        name: str,
        type: str,
        shape: Integers,
        initial: ArrayLike | None = None,
        *,
        operators: bool = False,
    ) -> Value:
        """Add a variable, as in the `Builder`."""
        self._require_main("variable")
        version, entry = self.graph.version, find_block(self.graph, None)
        if not traits(version).variables:
            raise UsageError(f"{version} has no variables")
        self._require_free(name)
        variable = self._new_variable(type, shape, initial)
        variable.name = variable.variable = str(name)
        array, variable.version = variable.array(), version
        variable.set_array(array)
        variable.constant, variable.names_variable = False, traits(version).own_tables
        if operators and exists("VARIABLE", version):
            entry.insert_after(None, Node("VARIABLE", version, (), (variable,), {}))
        return entry.declare(variable)

    def variable_read(self, variable: Value) -> Value:
        """The value that a variable has at this place."""
        source = self._declaration(variable)
        result = self._block_of(source).add_value("read", source.type, source.shape)
        self._new[self._access("VARIABLE_READ", variable, source, result)] = None
        return result

    def variable_write(self, variable: Value, value: Value) -> None:
        """Give a variable a new value at this place."""
        target = self._declaration(variable)
        source = self._local(value, self._block_of(target))
        if source.describe() != target.describe():
            raise UsageError(f"{variable!r} cannot hold {value!r}")
        self._access("VARIABLE_WRITE", variable, source, target)

    def remove_variable(self, *variables: Value) -> None:
        """Remove variables that no operator names any more, from all blocks."""
        for variable in variables:
            self._require_variable(variable)
        names = {variable.variable for variable in variables}
        found = [v for b in self.graph.blocks for v in b.values.values() if v.variable in names]
        for value in found:
            is_end = value.is_input or value in self._block_of(value).outputs
            if is_end or value.users or value.writers:
                raise UsageError(f"the variable {quoted(value.variable)} is still in use")
        for value in found:
            self._block_of(value).values.pop(value.name).block = None

    def _require_variable(self, value: Value) -> None:
        self._block_of(value)
        if value.variable is None:
            raise UsageError(f"{value!r} is not a variable; declare one with variable()")

    def _declaration(self, variable: Value) -> Value:
        """The variable in the block that new operators go to."""
        self._require_main("a variable's access")
        self._require_variable(variable)
        block = self._destination([variable])
        known = block.values.get(variable.name)
        if known and known.variable == variable.variable:
            return known
        name = self.graph.fresh(variable.name) if known else variable.name
        value = Value(name, variable.type, variable.shape, None, variable.version)
        value.variable, value.names_variable = variable.variable, variable.names_variable
        return block.declare(value)

    def _access(self, op: str, variable: Value, source: Value, result: Value) -> Node:
        """Without a VARIABLE operator, or for a type that `op` lacks, the access is an IDENTITY."""
        is_declared = variable.producer is not None and variable.producer.op == "VARIABLE"
        op = op if is_declared and variable.type in VARIABLE_TYPES else "IDENTITY"
        node = Node(op, self.graph.version, [source], [result], {})
        block = self._block_of(source)
        if self._anchor:
            node.location = self._anchor.location
            block.insert_before(self._anchor, node)
        else:
            block.append(node)
        return node
