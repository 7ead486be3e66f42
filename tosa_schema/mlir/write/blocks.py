"""The operators of a block as lines of text. Each branch is written in the place of its call."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, TypeAlias

from tosa_schema.errors import MigrationError, Obstacle
from tosa_schema.ir import Block, Node, Value
from tosa_schema.ir.graph import BRANCHES, CONSTANTS
from tosa_schema.limits import Limits
from tosa_schema.mlir.elements import first_release, type_text
from tosa_schema.mlir.literals import elided_literal, literal
from tosa_schema.mlir.printing import Body, operator_text
from tosa_schema.mlir.spellings import Ref, Spelled, Written, encode
from tosa_schema.mlir.syntax import value_name
from tosa_schema.mlir.write.locations import location_text
from tosa_schema.mlir.write.reach import lacks
from tosa_schema.names import FreshNames
from tosa_schema.spec.releases import describe, span
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.stand_ins import stand_in
from tosa_schema.validator.locating import locate

INDENT = "  "
_LONGEST_NAME = 40
_COPIES = ("IDENTITY", "VARIABLE_READ", "VARIABLE_WRITE")

Line: TypeAlias = str | tuple[Ref, Node | None, Array | None]
"""A constant waits as a tuple until it is known whether an operator reads it."""


class ModuleState:
    """What the blocks of one module share."""

    def __init__(self, release: int, limits: Limits, taken: Collection[str] = ()) -> None:
        self.release, self.limits = release, limits
        self.obstacles: dict[Obstacle, None] = {}
        self.constants: dict[str, Value] = {}
        self.used: set[str] = set()
        """The names that are operands. A constant that went into an attribute is left out."""
        self._fresh = FreshNames(taken)
        self._numbers = set(taken)
        self._operators = self._bytes = 0

    def ref(self, hint: str, type: str, shape: Shape | None) -> Ref:
        """A new value, whose name resembles `hint`."""
        name = value_name(hint[-_LONGEST_NAME:])
        if name[1].isdigit():  # such a name takes no suffix
            if name in self._numbers:
                name = f"%_{name[1:]}"
            self._numbers.add(name)
        return Ref(self._fresh(name), type_text(type, shape), type, shape)

    def count(self, line: str) -> None:
        """Shared branches are written once for each call, which can multiply them."""
        self._operators += 1
        self._bytes += len(line)
        self.limits.check("tables", self._operators, "the number of operators to write")
        self.limits.check("memory_bytes", self._bytes, "the text to write")


class BlockWriter:
    """One block, for one call of it."""

    def __init__(self, module: ModuleState, block: Block, indent: str) -> None:
        self._module, self._block, self._new_line = module, block, f"\n{indent}"
        self._refs: dict[Value, Ref] = {}
        self._lines: list[Line] = []
        self._made: dict[tuple[str, Shape, bytes], Ref] = {}

    def declare(self, variable: Value) -> None:
        """Write the declaration of a variable."""
        type = self._new(variable)._replace(name="")
        parameters: dict[str, Any] = {"name": variable.variable, "type": type}
        if (initial := variable.array()) is not None:
            parameters["initial_value"] = literal(initial, variable.type)
        self._emit(Spelled("VARIABLE", (), (), parameters), value=variable)

    def take_arguments(self) -> dict[Value, Ref]:
        """The inputs. One that stands for elided weights is a constant again."""
        arguments = {}
        for value in self._block.inputs:
            if (mark := stand_in(value.name)) and not self._block.depth:
                ref = self._refs[value] = self._new(value, mark.stem)
                values = elided_literal(ref.text, self._module.release)
                self._emit(Spelled("CONST", (), (ref,), {"values": values}), value=value)
            else:
                arguments[value] = self._new(value)
                self._store(value, arguments[value])
        return arguments

    def write_operators(self) -> tuple[Ref, ...]:
        """Write all operators, and return the outputs."""
        for node in self._block.nodes:
            if node.op in CONSTANTS:
                self._define(node)
            elif node.op in _COPIES and _has_variable(node):
                source, result = node.inputs[0], node.outputs[0]
                self._store(result, self._load(source, node, result), node)
            elif node.op != "VARIABLE":
                self._operator(node)
        outputs = tuple(map(self._load, self._block.outputs))
        self._module.used.update(ref.name for ref in outputs)
        return outputs

    def pieces(self) -> Iterator[str]:
        """The text, of which each line begins with its line end."""
        for line in self._lines:
            if isinstance(line, str):
                yield line
            elif line[0].name in self._module.used:
                yield self._constant_line(*line)

    def value(self, operand: Ref) -> Array | None:
        """The elements of an operand, or None if it is no constant."""
        constant = self._module.constants.get(operand.name)
        return constant.array() if constant else None

    def constant(self, name: str, type: str, array: Array) -> Ref:
        """A constant for a parameter that the release takes as an operand."""
        if (key := (type, array.shape, array.tobytes())) not in self._made:
            self._made[key] = self._module.ref(name, type, array.shape)
            self._lines.append((self._made[key], None, array))
        return self._made[key]

    def _new(self, value: Value, hint: str | None = None) -> Ref:
        since = first_release(value.type) or 0
        if self._module.release < since and value.type != "SHAPE":
            where = str(locate(value.block, value=value))
            obstacle = Obstacle(where, f"the type {value.type}", f"needs {describe(span(since))}")
            self._module.obstacles[obstacle] = None
        shape = value.shape if value.has_shape else None
        return self._module.ref(value.name if hint is None else hint, value.type, shape)

    def _define(self, node: Node) -> None:
        value = node.outputs[0]
        if value.constant:
            ref = self._refs[value] = self._new(value)
            self._module.constants[ref.name] = value
            self._lines.append((ref, node, value.array()))
        elif (array := value.array()) is not None:  # it sets a variable on each run
            self._store(value, self.constant(value.name, value.type, array), node)

    def _constant_line(self, ref: Ref, node: Node | None, array: Array | None) -> str:
        assert array is not None
        op = "CONST_SHAPE" if ref.type == "SHAPE" else "CONST"
        return self._line(Spelled(op, (), (ref,), {"values": literal(array, ref.type)}), node)

    def _load(self, value: Value, node: Node | None = None, into: Value | None = None) -> Ref:
        if value.variable is None:
            return self._refs[value]
        ref = self._new(into or value)
        self._emit(Spelled("VARIABLE_READ", (), (ref,), {"name": value.variable}), node, value)
        return ref

    def _store(self, value: Value, ref: Ref, node: Node | None = None) -> None:
        if value.variable is None:
            self._refs[value] = ref
        else:
            self._emit(Spelled("VARIABLE_WRITE", (ref,), (), {"name": value.variable}), node, value)

    def _operator(self, node: Node) -> None:
        module, signature = self._module, node.signature
        inputs = [self._load(value, node) for value in node.inputs]
        count = len(signature.operands) if signature.parameters else len(inputs)
        parameters = node.attributes.copy()
        parameters.update(zip(signature.parameters, inputs[count:], strict=True))
        bodies = [self._branch(node, role) for role in BRANCHES.get(node.op, ())]
        for role in node.branches:
            del parameters[role]
        if node.op == "RESHAPE" and node.outputs[0].has_shape and not node.outputs[0].shape:
            parameters["shape"] = ()  # 0.90 has [1] there
        results = tuple(map(self._new, node.outputs))
        for lack in lacks(node, module.release):
            module.obstacles[Obstacle(str(locate(self._block, node)), *lack)] = None
        self._emit(Spelled(node.op, tuple(inputs[:count]), results, parameters), node, None, bodies)
        for value, ref in zip(node.outputs, results, strict=True):
            self._store(value, ref, node)

    def _branch(self, node: Node, role: str) -> Body:
        branch = node.branches[role]
        writer = BlockWriter(self._module, branch, self._new_line[1:] + INDENT)
        captures = node.branch_captures.get(branch, ())
        writer._refs = {i: self._refs[outer] for i, outer in captures if outer.variable is None}
        arguments = writer.take_arguments()
        writer._emit(Spelled("YIELD", writer.write_operators(), (), {}))
        return Body(list(arguments.values()), "".join([*writer.pieces(), self._new_line]))

    def _emit(
        self,
        spelled: Spelled,
        node: Node | None = None,
        value: Value | None = None,
        bodies: Sequence[Body] = (),
    ) -> None:
        self._lines.append(self._line(spelled, node, value, bodies))

    def _line(
        self,
        spelled: Spelled,
        node: Node | None,
        value: Value | None = None,
        bodies: Sequence[Body] = (),
    ) -> str:
        module = self._module
        try:
            written = encode(spelled, module.release, self, "")
        except MigrationError as error:
            where = str(locate(value.block if value else self._block, node, value))
            module.obstacles.update({o._replace(where=where): None for o in error.obstacles})
            return ""
        module.used.update(ref.name for ref in written.operands)
        results = ", ".join(ref.name for ref in spelled.results) + " = " * bool(spelled.results)
        line = f"{self._new_line}{results}{self._printed(written, node, bodies)}"
        module.count(line)
        return line

    def _printed(self, written: Written, node: Node | None, bodies: Sequence[Body]) -> str:
        text = operator_text(written, self._module.release, bodies=bodies, new_line=self._new_line)
        return f"{text} {location_text(node.location)}" if node and node.location else text


def _has_variable(node: Node) -> bool:
    return any(value.variable is not None for value in (*node.inputs, *node.outputs))
