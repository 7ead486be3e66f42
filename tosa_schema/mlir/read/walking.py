"""From the operations of a function to steps: names are resolved, and calls inlined.

The regions of other dialects are flattened into the function. What those dialects give to TOSA
becomes a stand-in input, and what they take from it a stand-in output.
"""

from collections import ChainMap
from collections.abc import Sequence

from tosa_schema.limits import Limits
from tosa_schema.mlir.read.interface import input_names, output_names, storable
from tosa_schema.mlir.read.loose import is_tosa
from tosa_schema.mlir.read.modules import Module, has_no_graph, is_constant
from tosa_schema.mlir.read.program import CAST, Routine, Statement, Tensor
from tosa_schema.mlir.read.resolving import Foreign, Resolver, Site, declared
from tosa_schema.mlir.spellings import Ref, Spelled
from tosa_schema.mlir.syntax import Function, Operation, Region
from tosa_schema.stand_ins import StandIn, stand_in
from tosa_schema.text import quoted

_DEEPEST = 100  # calls and regions together, within Python's stack whatever the limit says
_TERMINATORS = ("func.return", "tosa.yield")


class Walker:
    """Reads one function into `main`."""

    def __init__(self, module: Module, era: frozenset[int], limits: Limits) -> None:
        self.module, self.limits = module, limits
        self.error = module.document.error
        self.main = Routine()
        self.foreign: set[str] = set()
        self.functions: dict[Function, None] = {}
        """Those that were entered, as an ordered set."""
        self.resolver = Resolver(module, era, limits)
        self._taken: dict[Tensor, str] = {}
        self._calls: list[Function] = []

    def read(self, function: Function) -> None:
        assert function.body
        size = self.module.contents_of(function).size
        self.limits.check("tables", size, "the function with its calls inlined")
        for operation in self.module.variables(function):
            self.resolver.declare(operation, self.module.spelled(operation))
        arguments = list(map(self.resolver.argument, function.arguments))
        for tensor, name in zip(arguments, input_names(function), strict=True):
            tensor.name = name or tensor.spelling[1:]
        place = Site(function, self.main, ChainMap({t.spelling: t for t in arguments}))
        self._calls, self.functions = [function], {function: None}
        if len(function.body.blocks) > 1:
            self.foreign.add("cf.br")
            self._flatten(function.body, place._replace(within="cf.br"), first=1)
        else:
            last = self._block(function.body.blocks[0].operations, place, function.operation)
            self._return(last, place, arguments)
        self._add_stand_ins(arguments)

    def _return(self, last: Operation, place: Site, arguments: Sequence[Tensor]) -> None:
        names, given, named = output_names(place.function), {*arguments}, {*arguments}
        self.resolver.check_count(last, len(last.operands), len(names), "result")
        for index, (operand, name) in enumerate(zip(last.operands, names, strict=True)):
            meaning = self.resolver.meaning(operand, last, place)
            if self.foreign and (not isinstance(meaning, Tensor) or meaning in given):
                continue
            tensor = self.resolver.typed(operand, place.function.result_types[index], last, place)
            if (tensor in named or stand_in(tensor.name)) and tensor.name != name:
                source, tensor = tensor, tensor.like(tensor.shape)
                self.main.steps.append(Statement("IDENTITY", (source,), (tensor,), {}, last))
            tensor.name = name or f"output{index}"
            named.add(tensor)
            self.main.outputs.append(tensor)

    def _add_stand_ins(self, arguments: Sequence[Tensor]) -> None:
        main, stand_ins = self.main, self.resolver.stand_ins
        interface = {*arguments, *stand_ins, *main.outputs}
        for tensor, operator in self._taken.items():
            if tensor not in interface and tensor.type != "SHAPE":
                tensor.name, tensor.is_used = StandIn(tensor.spelling, "to", operator).name, True
                main.outputs.append(tensor)
        marks = filter(None, (stand_in(t.name) for t in stand_ins + main.outputs))
        if self.foreign and all(mark.role == "elided" for mark in marks):
            start = self._calls[0].operation.start
            self.resolver.stand_in(Tensor("", "BOOL", (), start), "beside", min(self.foreign))
        main.inputs = [t for t in arguments if t.is_used or not self.foreign] + stand_ins

    def _block(self, operations: Sequence[Operation], place: Site, owner: Operation) -> Operation:
        """Read all but the terminator, which is returned."""
        self.limits.check("nesting", place.depth, "the depth of calls and control flow")
        if place.depth > _DEEPEST:
            raise self.error(owner.start, f"calls and regions nest more than {_DEEPEST} deep")
        if not operations or operations[-1].kind not in _TERMINATORS:
            raise self.error(owner.start, f"{owner.name} does not end in a return or a yield")
        for operation in operations[:-1]:
            self._operation(operation, place)
        return operations[-1]

    def _operation(self, operation: Operation, place: Site) -> None:
        if operation.kind in _TERMINATORS and not place.within:
            raise self.error(operation.start, f"{operation.name} must end its block")
        if is_tosa(operation) and operation.name != "tosa.yield":
            self._tosa(operation, place)
        elif operation.kind == "func.call":
            self._call(operation, place)
        elif is_constant(operation) and len(operation.result_types) == 1:
            self.resolver.define(operation, [operation], place)
        elif operation.name == CAST and len(operation.operands) == len(operation.result_types) == 1:
            self._cast(operation, place)
        elif operation.kind != "func.func":
            self._other(operation, place, place.within if operation.kind in _TERMINATORS else "")

    def _tosa(self, operation: Operation, place: Site) -> None:
        spelled = self.module.spelled(operation)
        if spelled.op in ("CONST", "CONST_SHAPE"):
            tensor = self.resolver.constant(operation, spelled.parameters["values"])
            if tensor.constant:
                place.scope.steps.append(Statement(spelled.op, (), (tensor,), {}, operation))
            self.resolver.define(operation, [tensor], place)
        elif spelled.op == "VARIABLE":
            self.resolver.declare(operation, spelled)
        elif has_no_graph(operation):
            self._other(operation, place)
        elif held := operation.regions and self.module.contents(operation, place.function).foreign:
            self._other(operation, place, min(held))
        else:
            self._step(operation, spelled, place)

    def _step(self, operation: Operation, spelled: Spelled, place: Site) -> None:
        op, names = spelled.op, [*operation.results, *[""] * len(spelled.results)]
        inputs = [self.resolver.tensor(ref, operation, place) for ref in spelled.operands]
        parameters = {
            name: self.resolver.tensor(value, operation, place) if type(value) is Ref else value
            for name, value in spelled.parameters.items()
        }
        results = outputs = [
            Tensor(name or "unused", ref.type, ref.shape, operation.start, name)
            for name, ref in zip(names, spelled.results, strict=False)
        ]
        if op in ("VARIABLE_READ", "VARIABLE_WRITE"):
            # Arm's reference model runs a variable only behind IDENTITY.
            variable = [self.resolver.variable(spelled.parameters["name"], operation)]
            inputs, outputs = (variable, outputs) if op == "VARIABLE_READ" else (inputs, variable)
            op, parameters = "IDENTITY", {}
        branches = [self._branch(region, operation, place) for region in operation.regions]
        place.scope.steps.append(Statement(op, inputs, outputs, parameters, operation, branches))
        self.resolver.define(operation, results, place)

    def _branch(self, region: Region, owner: Operation, place: Site) -> Routine:
        if len(region.blocks) > 1:
            raise self.error(owner.start, f"a region of {owner.name} has more than one block")
        scope = Routine(list(map(self.resolver.argument, region.blocks[0].arguments)))
        names = place.names.new_child({tensor.spelling: tensor for tensor in scope.inputs})
        inner = Site(place.function, scope, names, place.depth + 1)
        last = self._block(region.blocks[0].operations, inner, owner)
        scope.outputs = self.resolver.operands(last, inner)
        return scope

    def _call(self, call: Operation, place: Site) -> None:
        callee = self.module.callee(call, place.function)
        if callee is None or self.module.functions[callee].foreign:
            held = self.module.contents(call, place.function).foreign
            self.foreign |= held
            self._other(call, place, min(held))
            return
        if callee in self._calls:
            raise self.error(call.start, f"{quoted(callee.name)} calls itself, which TOSA cannot")
        assert callee.body
        self.resolver.check_count(call, len(call.operands), len(callee.arguments), "argument")
        pairs = zip(callee.arguments, call.operands, strict=True)
        names = {own.name: self.resolver.meaning(given, call, place) for own, given in pairs}
        inner = Site(callee, place.scope, ChainMap(names), place.depth + 1)
        self._calls.append(callee)
        self.functions[callee] = None
        last = self._block(callee.body.blocks[0].operations, inner, callee.operation)
        self._calls.pop()
        self.resolver.check_count(call, len(call.result_types), len(last.operands), "result")
        self.resolver.define(
            call, [self.resolver.meaning(name, last, inner) for name in last.operands], place
        )

    def _cast(self, operation: Operation, place: Site) -> None:
        name = (operation.results or [""])[0]
        meaning = self.resolver.meaning(operation.operands[0], operation, place)
        if isinstance(meaning, Foreign):
            self.resolver.define(
                operation, [Foreign(meaning.operator, name, operation.start)], place
            )
            return
        result = declared(name, operation.result_types[0], operation.start)
        inputs = self.resolver.operands(operation, place)
        place.scope.steps.append(Statement(CAST, inputs, (result,), {}, operation))
        self.resolver.define(operation, [result], place)

    def _other(self, operation: Operation, place: Site, blame: str = "") -> None:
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
        self.resolver.define(
            operation, [Foreign(operator, n, start) for n in operation.results], place
        )

    def _flatten(self, region: Region, place: Site, first: int = 0) -> None:
        if place.depth > _DEEPEST:
            raise self.error(region.span.start, f"regions nest more than {_DEEPEST} deep")
        for block in region.blocks[first:]:
            for argument in block.arguments:
                place.names[argument.name] = Foreign(place.within, argument.name, argument.start)
        for block in region.blocks:
            for operation in block.operations:
                self._operation(operation, place)
