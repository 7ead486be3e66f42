"""The text that takes the place of one operation: new constants, and then its operators."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tosa_schema.errors import MigrationError, Obstacle
from tosa_schema.migrating.splice.literals import Literals
from tosa_schema.migrating.splice.scopes import Scopes
from tosa_schema.mlir.elements import element_of, shape_of, type_text
from tosa_schema.mlir.literals import literal
from tosa_schema.mlir.printing import Form, operator_text
from tosa_schema.mlir.spellings import Ref, Spelled, encode
from tosa_schema.mlir.syntax import Type
from tosa_schema.spec.tensors import Array


def ref_of(name: str, type: Type) -> Ref:
    return Ref(name, type.text, element_of(type) or "UNKNOWN", shape_of(type))


def obstructed(feature: str, remedy: str) -> MigrationError:
    """An error with an obstacle, whose place is filled in by who catches it."""
    return MigrationError(feature, [Obstacle("", feature, remedy)])


class SplitState(NamedTuple):
    """What all blocks of a split share."""

    llvm: int
    scopes: Scopes
    literals: Literals
    fresh: Callable[[str], str]


class Statements:
    """Collects the new statements of one block. Equal constants in one role are written once."""

    def __init__(self, state: SplitState) -> None:
        self._state = state
        self._constants: dict[tuple[str, str, tuple[int, ...], bytes], Ref] = {}
        self._lines: list[str] = []
        self.form: Form = "generic"
        self.frames: dict[tuple[object, ...], tuple[str, str]] = {}
        """For operators that are written alike, the text before and after what differs."""

    def add(self, line: str) -> None:
        self._lines.append(line)

    def take(self) -> Sequence[str]:
        lines, self._lines = self._lines, []
        return lines

    def value(self, operand: Ref) -> Array | None:
        found = self._state.scopes.find(operand.name)
        return self._state.literals.array(found.constant) if found and found.constant else None

    def constant(self, name: str, type: str, array: Array) -> Ref:
        key = (name, type, array.shape, array.tobytes())
        if (ref := self._constants.get(key)) is None:
            llvm = self._state.llvm
            ref = Ref(self._state.fresh(name), type_text(type, array.shape), type, array.shape)
            op = "CONST_SHAPE" if type == "SHAPE" else "CONST"
            written = encode(
                Spelled(op, (), (ref,), {"values": literal(array, type)}), llvm, self, ""
            )
            self.add(f"{ref.name} = {operator_text(written, llvm, self.form)}")
            self._constants[key] = ref
        return ref
