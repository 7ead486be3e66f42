"""From the operations of a function to steps: names are resolved, and calls inlined.

The regions of other dialects are flattened into the function. What those dialects give to TOSA
becomes a stand-in input, and what they take from it a stand-in output.
"""

from collections import ChainMap
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from tosa_schema.limits import Limits
from tosa_schema.mlir.constants import Constants
from tosa_schema.mlir.elements import element_of, shape_of
from tosa_schema.mlir.read.interface import input_names, output_names, storable
from tosa_schema.mlir.read.modules import APPLY_SCALE, Module, is_constant, is_tosa
from tosa_schema.mlir.read.program import CAST, Scope, Step, Tensor
from tosa_schema.mlir.spellings import Ref, Spelled
from tosa_schema.mlir.syntax import Argument, Elements, Function, Operation, Region, Type
from tosa_schema.spec.dtypes import INTS
from tosa_schema.stand_ins import Role, StandIn, stand_in
from tosa_schema.text import counted, quoted

_DEEPEST = 128  # calls and regions together, within Python's stack whatever the limit says
_TERMINATORS = ("func.return", "tosa.yield")


class _Foreign(NamedTuple):
    """A value of another dialect. It gets a tensor once TOSA uses it."""

    operator: str
    name: str
    offset: int


_Meaning: TypeAlias = Tensor | _Foreign | Operation
"""An operation is an `arith.constant`, which is decoded once TOSA uses it."""


class _Place(NamedTuple):
    function: Function
    scope: Scope
    names: ChainMap[str, _Meaning]
    depth: int = 0
    within: str = ""
    """The operator of another dialect whose region this is."""


class Walker:
    """Reads one function into `main`."""

    def __init__(self, module: Module, era: frozenset[int], limits: Limits) -> None:
        self.module, self.era, self.limits = module, era, limits
        self.error = module.document.error
        self.main = Scope()
        self.variables: dict[str, Tensor] = {}
        self.foreign: set[str] = set()
        self.functions: dict[Function, None] = {}
        """Those that were entered, as an ordered set."""
        self._literals = Constants(module.split.resources, limits)
        self._made: dict[_Foreign | Operation, Tensor] = {}
        self._taken: dict[Tensor, str] = {}
        self._calls: list[Function] = []

    def read(self, function: Function) -> None:
        assert function.body
        size = self.module.contents_of(function).size
        self.limits.check("tables", size, "the function with its calls inlined")
        for operation in self.module.variables(function):
            self._declare(operation, self.module.spelled(operation))
        arguments = list(map(self._argument, function.arguments))
        for tensor, name in zip(arguments, input_names(function), strict=True):
            tensor.name = name or tensor.spelling[1:]
        place = _Place(function, self.main, ChainMap({t.spelling: t for t in arguments}))
        self._calls, self.functions = [function], {function: None}
        if len(function.body.blocks) > 1:
            self.foreign.add("cf.br")
            self._flatten(function.body, place._replace(within="cf.br"), first=1)
        else:
            last = self._block(function.body.blocks[0].operations, place, function.operation)
            self._return(last, place, arguments)
        self._add_stand_ins(arguments)

    def _return(self, last: Operation, place: _Place, arguments: Sequence[Tensor]) -> None:
        names, named = output_names(place.function), {*arguments}
        self._check_count(last, len(last.operands), len(names), "result")
        for index, (operand, name) in enumerate(zip(last.operands, names, strict=True)):
            if isinstance(self._meaning(operand, last, place), _Foreign):
                continue
            tensor = self._typed(operand, place.function.result_types[index], last, place)
            if (tensor in named or stand_in(tensor.name)) and tensor.name != name:
                source, tensor = tensor, tensor.like(tensor.shape)
                self.main.steps.append(Step("IDENTITY", (source,), (tensor,), {}, last))
            tensor.name = name or f"output{index}"
            named.add(tensor)
            self.main.outputs.append(tensor)

    def _add_stand_ins(self, arguments: Sequence[Tensor]) -> None:
        main = self.main
        main.inputs[:0] = [t for t in arguments if t.is_used or not self.foreign]
        interface = {*main.inputs, *main.outputs, *arguments}
        for tensor, operator in self._taken.items():
            if tensor not in interface and tensor.type != "SHAPE":
                tensor.name, tensor.is_used = StandIn(tensor.spelling, "to", operator).name, True
                main.outputs.append(tensor)
        marks = filter(None, (stand_in(t.name) for t in main.inputs + main.outputs))
        if self.foreign and all(mark.role == "elided" for mark in marks):
            start = self._calls[0].operation.start
            self._stand_in(Tensor("", "BOOL", (), start), "beside", min(self.foreign))

    def _stand_in(self, tensor: Tensor, role: Role, operator: str) -> Tensor:
        tensor.name = StandIn(tensor.spelling or "%", role, storable(operator)).name
        self.main.inputs.append(tensor)
        return tensor

    def _block(self, operations: Sequence[Operation], place: _Place, owner: Operation) -> Operation:
        """Read all but the terminator, which is returned."""
        self.limits.check("nesting", place.depth, "the depth of calls and control flow")
        if place.depth > _DEEPEST:
            raise self.error(owner.start, f"calls and regions nest more than {_DEEPEST} deep")
        if not operations or operations[-1].kind not in _TERMINATORS:
            raise self.error(owner.start, f"{owner.name} does not end in a return or a yield")
        for operation in operations[:-1]:
            self._operation(operation, place)
        return operations[-1]

    def _operation(self, operation: Operation, place: _Place) -> None:
        if operation.kind in _TERMINATORS and not place.within:
            raise self.error(operation.start, f"{operation.name} must end its block")
        if is_tosa(operation) and operation.name != "tosa.yield":
            self._tosa(operation, place)
        elif operation.kind == "func.call":
            self._call(operation, place)
        elif is_constant(operation) and len(operation.result_types) == 1:
            self._define(operation, [operation], place)
        elif operation.name == CAST and len(operation.operands) == len(operation.result_types) == 1:
            self._cast(operation, place)
        elif operation.kind != "func.func":
            self._other(operation, place, place.within if operation.kind in _TERMINATORS else "")

    def _tosa(self, operation: Operation, place: _Place) -> None:
        spelled = self.module.spelled(operation)
        if spelled.op in ("CONST", "CONST_SHAPE"):
            tensor = self._constant(operation, spelled.parameters["values"])
            if tensor.constant:
                place.scope.steps.append(Step(spelled.op, (), (tensor,), {}, operation))
            self._define(operation, [tensor], place)
        elif spelled.op == "VARIABLE":
            self._declare(operation, spelled)
        elif operation.name == APPLY_SCALE:
            self._apply_scale(operation, spelled, place)
        elif operation.regions and (
            held := self.module.contents(operation, place.function).foreign
        ):
            self._other(operation, place, min(held))
        else:
            self._step(operation, spelled, place)

    def _apply_scale(self, operation: Operation, spelled: Spelled, place: _Place) -> None:
        """With one constant multiplier and shift it is a RESCALE. Any other no graph has."""
        scaling = [_splat(self._meaning(n, operation, place)) for n in operation.operands[1:]]
        types = [ref.type for ref in (*spelled.operands, *spelled.results)]
        if None in scaling or types != ["INT32", "INT32", "INT8", "INT32"]:
            self._other(operation, place)
            return
        for ref in spelled.operands[1:]:
            self._tensor(ref, operation, place)
        parameters = {
            **dict.fromkeys(("per_channel", "input_unsigned", "output_unsigned"), False),
            "multiplier": scaling[:1],
            "shift": scaling[1:],
            "scale32": True,
            "input_zp": 0,
            "output_zp": 0,
            **spelled.parameters,
        }
        rescale = Spelled("RESCALE", spelled.operands[:1], spelled.results, parameters)
        self._step(operation, rescale, place)

    def _step(self, operation: Operation, spelled: Spelled, place: _Place) -> None:
        op, names = spelled.op, [*operation.results, *[""] * len(spelled.results)]
        inputs = [self._tensor(ref, operation, place) for ref in spelled.operands]
        parameters = {
            name: self._tensor(value, operation, place) if type(value) is Ref else value
            for name, value in spelled.parameters.items()
        }
        results = outputs = [
            Tensor(name or "unused", ref.type, ref.shape, operation.start, name)
            for name, ref in zip(names, spelled.results, strict=False)
        ]
        if op in ("VARIABLE_READ", "VARIABLE_WRITE"):
            # Arm's reference model runs a variable only behind IDENTITY.
            if (variable := self.variables.get(name := parameters.pop("name"))) is None:
                raise self.error(operation.start, f"there is no variable {quoted(name)}")
            inputs, outputs = (
                ([variable], outputs) if op == "VARIABLE_READ" else (inputs, [variable])
            )
            op = "IDENTITY"
        branches = [self._branch(region, operation, place) for region in operation.regions]
        place.scope.steps.append(Step(op, inputs, outputs, parameters, operation, branches))
        self._define(operation, results, place)

    def _branch(self, region: Region, owner: Operation, place: _Place) -> Scope:
        if len(region.blocks) > 1:
            raise self.error(owner.start, f"a region of {owner.name} has more than one block")
        scope = Scope(list(map(self._argument, region.blocks[0].arguments)))
        names = place.names.new_child({tensor.spelling: tensor for tensor in scope.inputs})
        inner = _Place(place.function, scope, names, place.depth + 1)
        last = self._block(region.blocks[0].operations, inner, owner)
        scope.outputs = self._operands(last, inner)
        return scope

    def _call(self, call: Operation, place: _Place) -> None:
        callee = self.module.callee(call, place.function)
        if callee is None or self.module.functions[callee].foreign:
            held = self.module.contents(call, place.function).foreign
            self.foreign |= held
            self._other(call, place, min(held))
            return
        if callee in self._calls:
            raise self.error(call.start, f"{quoted(callee.name)} calls itself, which TOSA cannot")
        assert callee.body
        self._check_count(call, len(call.operands), len(callee.arguments), "argument")
        pairs = zip(callee.arguments, call.operands, strict=True)
        names = {own.name: self._meaning(given, call, place) for own, given in pairs}
        inner = _Place(callee, place.scope, ChainMap(names), place.depth + 1)
        self._calls.append(callee)
        self.functions[callee] = None
        last = self._block(callee.body.blocks[0].operations, inner, callee.operation)
        self._calls.pop()
        self._check_count(call, len(call.result_types), len(last.operands), "result")
        self._define(call, [self._meaning(name, last, inner) for name in last.operands], place)

    def _cast(self, operation: Operation, place: _Place) -> None:
        name = (operation.results or [""])[0]
        meaning = self._meaning(operation.operands[0], operation, place)
        if isinstance(meaning, _Foreign):
            self._define(operation, [_Foreign(meaning.operator, name, operation.start)], place)
            return
        result = _declared(name, operation.result_types[0], operation.start)
        inputs = self._operands(operation, place)
        place.scope.steps.append(Step(CAST, inputs, (result,), {}, operation))
        self._define(operation, [result], place)

    def _other(self, operation: Operation, place: _Place, blame: str = "") -> None:
        """An operation that no graph has. `blame` is the operator that makes it so, if another."""
        operator = blame or operation.kind
        self.foreign.add(operator)
        for name in operation.operands:
            if isinstance(meaning := place.names.get(name), Tensor):
                self._taken.setdefault(meaning, storable(operator))
        for region in operation.regions:
            inner = place._replace(names=place.names.new_child(), within=operator)
            self._flatten(region, inner._replace(depth=place.depth + 1))
        start = operation.start
        self._define(operation, [_Foreign(operator, n, start) for n in operation.results], place)

    def _flatten(self, region: Region, place: _Place, first: int = 0) -> None:
        if place.depth > _DEEPEST:
            raise self.error(region.span.start, f"regions nest more than {_DEEPEST} deep")
        for block in region.blocks[first:]:
            for argument in block.arguments:
                place.names[argument.name] = _Foreign(place.within, argument.name, argument.start)
        for block in region.blocks:
            for operation in block.operations:
                self._operation(operation, place)

    def _define(self, operation: Operation, values: Sequence[_Meaning], place: _Place) -> None:
        if operation.results:
            self._check_count(operation, len(operation.results), len(values), "result")
        own = place.names.maps[0]
        for name, value in zip(operation.results, values, strict=False):
            if name in own:
                raise self.error(operation.start, f"{name} is defined twice")
            own[name] = value

    def _check_count(self, operation: Operation, found: int, expected: int, noun: str) -> None:
        if found != expected:
            reason = f"{operation.name} has {counted(found, noun)}, expected {expected}"
            raise self.error(operation.start, reason)

    def _meaning(self, name: str, user: Operation, place: _Place) -> _Meaning:
        for names in place.names.maps:
            if name in names:
                return names[name]
        if place.within:  # an unknown form binds it, or a later block defines it
            return _Foreign(place.within, name, place.function.operation.start)
        reason = f"{name} is not defined"
        if any(_is_lossy(op, user) for op in place.function.operation.walk()):
            reason += (
                ": this release prints tosa.cond_if without its operands. Print the model again "
                "in the generic form, with --mlir-print-op-generic"
            )
        raise self.error(user.start, reason)

    def _tensor(self, ref: Ref, user: Operation, place: _Place) -> Tensor:
        tensor = self._meaning(ref.name, user, place)
        if isinstance(tensor, Operation):
            tensor = self._constant(tensor, tensor.attributes["value"])
        elif isinstance(tensor, _Foreign):
            if (made := self._made.get(tensor)) is None:
                made = Tensor("", ref.type, ref.shape, tensor.offset, tensor.name)
                self._made[tensor] = self._stand_in(made, "from", tensor.operator)
            tensor = made
        if tensor.type != ref.type or tensor.shape != ref.shape:
            raise self.error(user.start, f"{ref.name} is used as {ref.text}, but has another type")
        tensor.is_used = True
        return tensor

    def _typed(self, name: str, type: Type, user: Operation, place: _Place) -> Tensor:
        ref = Ref(name, type.text, _element(type), shape_of(type))
        return self._tensor(ref, user, place)

    def _operands(self, operation: Operation, place: _Place) -> list[Tensor]:
        names, types = operation.operands, operation.operand_types
        self._check_count(operation, len(types), len(names), "operand type")
        return [self._typed(n, t, operation, place) for n, t in zip(names, types, strict=True)]

    def _argument(self, argument: Argument) -> Tensor:
        if argument.type is None:
            raise self.error(argument.start, f"{argument.name} has no type")
        return _declared(argument.name, argument.type, argument.start)

    def _constant(self, operation: Operation, literal: object) -> Tensor:
        if tensor := self._made.get(operation):
            return tensor
        assert isinstance(literal, Elements)
        self._check_count(operation, len(operation.result_types), 1, "result")
        name, (type,) = (operation.results or [""])[0], operation.result_types
        tensor = self._made[operation] = _declared(name, type, operation.start)
        tensor.array = self._literals.array(literal, type, self.era)
        if tensor.array is None:
            return self._stand_in(tensor, "elided", "constant")
        tensor.constant = operation
        return tensor

    def _declare(self, operation: Operation, spelled: Spelled) -> None:
        name, ref = spelled.parameters["name"], spelled.parameters["type"]
        if name in self.variables:
            raise self.error(operation.start, f"the variable {quoted(name)} is declared twice")
        tensor = Tensor(storable(name), ref.type, ref.shape, operation.start, is_variable=True)
        self.variables[name] = tensor
        if literal := spelled.parameters.get("initial_value"):
            tensor.array = self._literals.array(literal, None, self.era)
            if tensor.array is None:
                self._stand_in(tensor.like(tensor.shape), "elided", "variable")
            elif _element(literal.type) != ref.type:
                raise self.error(operation.start, "the initial value has another element type")
            else:
                tensor.refine(tensor.array.shape)
                if tensor.shape != tensor.array.shape:
                    raise self.error(operation.start, "the initial value has another shape")


def _element(type: Type) -> str:
    return element_of(type) or "UNKNOWN"


def _declared(name: str, type: Type, offset: int) -> Tensor:
    return Tensor(name or "unused", _element(type), shape_of(type), offset, name)


def _splat(meaning: _Meaning) -> int | None:
    """The integer that fills a `tosa.const`, if one does."""
    is_integer = isinstance(meaning, Tensor) and meaning.type in INTS
    array = meaning.array if isinstance(meaning, Tensor) and is_integer else None
    if array is None or not array.size or array.min() != array.max():
        return None
    return int(array.min())


def _is_lossy(operation: Operation, user: Operation) -> bool:
    """Whether it is a `cond_if` around `user`, as the releases print it that drop its operands."""
    is_old = operation.name == "tosa.cond_if" and not operation.operand_types
    return is_old and operation.start < user.start < operation.end
