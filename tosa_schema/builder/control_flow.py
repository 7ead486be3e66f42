"""The methods for CUSTOM and control flow, which complete those of the operators."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from tosa_schema.builder import arguments
from tosa_schema.builder.arguments import Integers, Operand
from tosa_schema.builder.block_scaled import BlockScaledOperators
from tosa_schema.builder.checking import Request
from tosa_schema.builder.elementwise import ElementwiseOperators
from tosa_schema.builder.recorder import UNCOPYABLE
from tosa_schema.builder.scope import Scope, alias, blank, unnamed
from tosa_schema.builder.shapes import ShapeOperators
from tosa_schema.errors import UsageError
from tosa_schema.ir import Node, Value

Branch: TypeAlias = Callable[..., Value | Sequence[Value]]
"""Takes a value for each input of its operator, and describes the branch on the same builder."""


class Operators(ElementwiseOperators, BlockScaledOperators, ShapeOperators):
    def custom(
        self,
        inputs: Sequence[Operand],
        outputs: Sequence[tuple[str, Integers]],
        *,
        operator_name: str = "",
        domain_name: str = "",
        implementation_attrs: bytes = b"",
    ) -> tuple[Value, ...]:
        """An operator of the backend's own. `outputs` has the type and shape of each result.

        The names and attributes need 0.60 or later.
        """
        pairs = arguments.listed_items("outputs", outputs)
        if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
            raise UsageError(f"outputs is {outputs!r}, expected a list of (type, shape)")
        if not isinstance(implementation_attrs, bytes | bytearray | memoryview):
            raise UsageError(f"implementation_attrs is {implementation_attrs!r}, expected bytes")
        attributes = {
            "operator_name": arguments.text("operator_name", operator_name),
            "domain_name": arguments.text("domain_name", domain_name),
            "implementation_attrs": bytes(implementation_attrs),
        }
        results = [self._declared("the output", *pair) for pair in pairs]
        return self._apply_all("CUSTOM", self._passed("inputs", inputs), attributes, results)

    def cond_if(
        self, condition: Operand, then: Branch, otherwise: Branch, inputs: Sequence[Operand] = ()
    ) -> tuple[Value, ...]:
        """The results of one of two branches. They may also use any value from outside."""
        reads: list[Node] = []
        test = self._condition(self._passed("the condition", [condition])[0], reads)
        passed = [self._tensor(value, reads) for value in self._passed("inputs", inputs)]
        branches = {
            "then_graph": self._branch(then, passed),
            "else_graph": self._branch(otherwise, passed),
        }
        operands = [test, *passed, *_capture(branches)]
        results = [blank(tensor) for tensor in branches["then_graph"].outputs]
        return self._submit(Request("COND_IF", operands, {}, results, branches), reads)

    def while_loop(
        self, condition: Callable[..., Value], body: Branch, inputs: Sequence[Operand]
    ) -> tuple[Value, ...]:
        """Apply `body` to the inputs while `condition` holds of them; return their last values."""
        reads: list[Node] = []
        passed = [self._tensor(value, reads) for value in self._passed("inputs", inputs)]
        branches = {
            "cond_graph": self._branch(condition, passed, is_test=True),
            "body_graph": self._branch(body, passed),
        }
        captured = _capture(branches)
        for tensor in captured:  # each iteration hands them on to the next
            self._return(branches["body_graph"], tensor)
        results = [blank(tensor) for tensor in passed + captured]
        request = Request("WHILE_LOOP", passed + captured, {}, results, branches)
        return self._submit(request, reads)[: len(passed)]

    def _passed(self, what: str, operands: object) -> list[Value]:
        items = arguments.listed_items(what, operands)
        values = [item if isinstance(item, Value) else self.const(item) for item in items]
        if any(value.type == "SHAPE" for value in values):
            raise UsageError(f"a shape cannot be among {what}; a branch can use it directly")
        return values

    def _condition(self, value: Value, nodes: list[Node]) -> Value:
        """At rank 0, the only one that Arm's tools of every version take."""
        tensor = self._tensor(value, nodes)
        if tensor.type != "BOOL" or tensor.size != 1 or not tensor.shape:
            return tensor
        nodes.append(Request("RESHAPE", [tensor], {"shape": ()}, [unnamed()]).node(0))
        return nodes[-1].outputs[0]

    def _branch(self, function: Branch, passed: list[Value], *, is_test: bool = False) -> Scope:
        if not callable(function):
            raise UsageError(f"a branch is {function!r}, expected a function")
        scope = Scope(tuple(map(blank, passed)))
        self._open.append(scope)
        try:
            returned = function(*map(self._value, scope.inputs))
            if returned is None or isinstance(returned, Value):
                returned = [] if returned is None else [returned]
            for value in self._passed("the results of a branch", returned):
                nodes: list[Node] = []
                tensor = (self._condition if is_test else self._tensor)(value, nodes)
                self._record(*nodes)
                self._return(scope, tensor)
        finally:
            self._open.pop()
        return scope

    def _return(self, scope: Scope, tensor: Value) -> None:
        """Arm's tools want each output of a branch to have an operator of its own."""
        is_computed = tensor in scope.own and tensor.producer is not None
        if tensor.constant:
            tensor = alias(tensor)
        elif (not is_computed or tensor in scope.outputs) and tensor.type not in UNCOPYABLE:
            scope.add(self._copy(tensor))
            tensor = scope.recorded[-1].outputs[0]
        scope.outputs += (tensor,)


def _capture(branches: dict[str, Scope]) -> list[Value]:
    """Make what either branch takes from outside an input of both, as 1.0 demands."""
    captured = list(dict.fromkeys(t for scope in branches.values() for t in scope.captures()))
    for scope in branches.values():
        scope.inputs += tuple(captured)
    return captured
