"""What the `%names` of a function stand for: tensors, constants, and values of other dialects."""

from collections import ChainMap
from collections.abc import Hashable, Sequence
from typing import NamedTuple, TypeAlias

from tosa_schema.limits import Limits
from tosa_schema.mlir.constants import Constants
from tosa_schema.mlir.elements import element_of, shape_of
from tosa_schema.mlir.read.interface import storable
from tosa_schema.mlir.read.modules import Module
from tosa_schema.mlir.read.program import Routine, Tensor
from tosa_schema.mlir.spellings import Ref, Spelled
from tosa_schema.mlir.syntax import Argument, Elements, Function, Operation, Type
from tosa_schema.stand_ins import Role, StandIn
from tosa_schema.text import counted, quoted


class Foreign(NamedTuple):
    """A value of another dialect. It gets a tensor once TOSA uses it."""

    operator: str
    name: str
    offset: int


Meaning: TypeAlias = Tensor | Foreign | Operation
"""An operation is an `arith.constant`, which is decoded once TOSA uses it."""


class Site(NamedTuple):
    function: Function
    scope: Routine
    names: ChainMap[str, Meaning]
    depth: int = 0
    within: str = ""
    """The operator of another dialect whose region this is."""


class Resolver:
    """Gives each use of a name its tensor, and each misuse a `TextError`."""

    def __init__(self, module: Module, era: frozenset[int], limits: Limits) -> None:
        self.era, self.error = era, module.document.error
        self.stand_ins: list[Tensor] = []
        self.variables: dict[str, Tensor] = {}
        self._literals = Constants(module.split.resources, limits, module.document.literals)
        self._made: dict[Hashable, Tensor] = {}

    def stand_in(self, tensor: Tensor, role: Role, operator: str) -> Tensor:
        tensor.name = StandIn(tensor.spelling or "%", role, storable(operator)).name
        self.stand_ins.append(tensor)
        return tensor

    def define(self, operation: Operation, values: Sequence[Meaning], place: Site) -> None:
        if operation.results:
            self.check_count(operation, len(operation.results), len(values), "result")
        own = place.names.maps[0]
        for name, value in zip(operation.results, values, strict=False):
            if name in own:
                raise self.error(operation.start, f"{name} is defined twice")
            own[name] = value

    def check_count(self, operation: Operation, found: int, expected: int, noun: str) -> None:
        if found != expected:
            reason = f"{operation.name} has {counted(found, noun)}, expected {expected}"
            raise self.error(operation.start, reason)

    def meaning(self, name: str, user: Operation, place: Site) -> Meaning:
        for names in place.names.maps:
            if name in names:
                return names[name]
        if place.within:  # an unknown form binds it, or a later block defines it
            return Foreign(place.within, name, place.function.operation.start)
        reason = f"{name} is not defined"
        if any(_is_lossy(op, user) for op in place.function.operation.walk()):
            reason += (
                ": this release prints tosa.cond_if without its operands. Print the model again "
                "in the generic form, with --mlir-print-op-generic"
            )
        raise self.error(user.start, reason)

    def tensor(self, ref: Ref, user: Operation, place: Site) -> Tensor:
        tensor = self.meaning(ref.name, user, place)
        if isinstance(tensor, Operation):
            tensor = self.constant(tensor, tensor.attributes["value"])
        elif isinstance(tensor, Foreign):
            if (made := self._made.get(key := (tensor, ref.type, ref.shape))) is None:
                # Only the condition of an old `cond_if` is written without a type.
                type, shape = (ref.type, ref.shape) if ref.text else ("BOOL", ())
                made = Tensor("", type, shape, tensor.offset, tensor.name)
                self._made[key] = self.stand_in(made, "from", tensor.operator)
            tensor = made
        if ref.text and (tensor.type != ref.type or tensor.shape != ref.shape):
            raise self.error(user.start, f"{ref.name} is used as {ref.text}, but has another type")
        tensor.is_used = True
        return tensor

    def typed(self, name: str, type: Type, user: Operation, place: Site) -> Tensor:
        ref = Ref(name, type.text, _element(type), shape_of(type))
        return self.tensor(ref, user, place)

    def operands(self, operation: Operation, place: Site) -> list[Tensor]:
        names, types = operation.operands, operation.operand_types
        self.check_count(operation, len(types), len(names), "operand type")
        return [self.typed(n, t, operation, place) for n, t in zip(names, types, strict=True)]

    def argument(self, argument: Argument) -> Tensor:
        if argument.type is None:
            raise self.error(argument.start, f"{argument.name} has no type")
        return declared(argument.name, argument.type, argument.start)

    def constant(self, operation: Operation, literal: object) -> Tensor:
        if tensor := self._made.get(operation):
            return tensor
        assert isinstance(literal, Elements)
        self.check_count(operation, len(operation.result_types), 1, "result")
        name, (type,) = (operation.results or [""])[0], operation.result_types
        tensor = self._made[operation] = declared(name, type, operation.start)
        tensor.array = self._literals.array(literal, type, self.era)
        if tensor.array is None:
            return self.stand_in(tensor, "elided", "constant")
        tensor.constant = operation
        return tensor

    def variable(self, name: str, user: Operation) -> Tensor:
        if name not in self.variables:
            raise self.error(user.start, f"there is no variable {quoted(name)}")
        return self.variables[name]

    def declare(self, operation: Operation, spelled: Spelled) -> None:
        name, ref = spelled.parameters["name"], spelled.parameters["type"]
        if name in self.variables:
            raise self.error(operation.start, f"the variable {quoted(name)} is declared twice")
        tensor = Tensor(storable(name), ref.type, ref.shape, operation.start, is_variable=True)
        self.variables[name] = tensor
        if literal := spelled.parameters.get("initial_value"):
            tensor.array = self._literals.array(literal, None, self.era)
            if tensor.array is None:
                self.stand_in(tensor.like(tensor.shape), "elided", "variable")
            elif _element(literal.type) != ref.type:
                raise self.error(operation.start, "the initial value has another element type")
            else:
                tensor.refine(tensor.array.shape)
                if tensor.shape != tensor.array.shape:
                    raise self.error(operation.start, "the initial value has another shape")


def _element(type: Type) -> str:
    return element_of(type) or "UNKNOWN"


def declared(name: str, type: Type, offset: int) -> Tensor:
    return Tensor(name or "unused", _element(type), shape_of(type), offset, name)


def _is_lossy(operation: Operation, user: Operation) -> bool:
    """Whether it is a `cond_if` around `user`, as the releases print it that drop its operands."""
    is_old = operation.name == "tosa.cond_if" and not operation.operand_types
    return is_old and operation.start < user.start < operation.end
