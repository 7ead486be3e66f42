"""From a normalized graph, valid or not, to terms.

Copies vanish, shapes are worked out, and a read of a variable becomes the term that was last
written to it. A branch is lowered with the terms that its caller gives it, so it makes no
difference whether it captures them or takes them as inputs.
"""

from collections.abc import Hashable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple, TypeAlias

from tosa_schema.compare.binding import with_constants_bound
from tosa_schema.compare.meaning import (
    Parameters,
    form_of,
    is_unsized,
    meant_operator,
    meant_parameters,
    spelling_of,
)
from tosa_schema.compare.terms import BlockWork, Flow, Keys, Term
from tosa_schema.compare.variable_uses import VariableUses
from tosa_schema.compare.version_gaps import SEARCHES, Implied
from tosa_schema.errors import LimitError
from tosa_schema.ir import Block, Node, NormalizedGraph, Value
from tosa_schema.ir.graph import BRANCHES, CONSTANTS
from tosa_schema.limits import Limits
from tosa_schema.ops.registry import exists, operator
from tosa_schema.ordering import dependencies_first
from tosa_schema.spec.tensors import Array
from tosa_schema.validator.propagation import propagate

EFFECTS = "effects"
"""The entry of the state that each CUSTOM reads and writes. It keeps their number and order."""

_COPIES = ("IDENTITY", "VARIABLE_READ", "VARIABLE_WRITE")
_WITH_IMPLIED = (*SEARCHES, "POW")
_State: TypeAlias = dict[str, Term]


class Naming(NamedTuple):
    """The labels of one graph's inputs and variables. Their counterparts have the same."""

    inputs: Sequence[str]
    variables: Mapping[str, tuple[str, Value]]
    """By name, each variable's label and declaration."""


class Rules(NamedTuple):
    effects: bool
    """Whether CUSTOM may do more than give its results."""
    ignored: tuple[str, ...]
    """Parameters that do not count."""
    ranks_nan: bool = True
    """Whether it counts how an ARGMAX treats NaN."""
    zero_to_zero: bool = False
    """Whether it counts what a POW gives for 0 to the power 0."""

    def implied(self) -> Implied:
        return Implied(ranks_nan=self.ranks_nan, zero_to_zero=self.zero_to_zero)


def lower(graph: NormalizedGraph, naming: Naming, keys: Keys, rules: Rules, limits: Limits) -> Flow:
    if graph.entry is None:
        return Flow([], {}, [BlockWork()])
    lowering = _Lowering(naming, keys, rules, limits)
    inputs = [
        lowering.free(graph.entry, value, ("input", label))
        for value, label in zip(graph.inputs, naming.inputs, strict=True)
    ]
    state = {
        label: lowering.free(value.block or graph.entry, value, label)
        for label, value in sorted(naming.variables.values())
    }
    if rules.effects:
        state[EFFECTS] = lowering.free(graph.entry, Value(""), EFFECTS)
    try:
        run = lowering.block(graph.entry, inputs, {}, state)
    except RecursionError:
        raise LimitError("control flow is nested deeper than Python's stack allows") from None
    for term in (*run.outputs, *run.state.values()):
        term.keyed(keys)
    scopes, _ = dependencies_first([run.scope], lambda it: [b for *_, b in reversed(it.branches)])
    return Flow(run.outputs, run.state, scopes[::-1])


class _Meaning(NamedTuple):
    """What nodes of one spelling have in common."""

    parameters: Parameters
    heads: list[int]
    """The head of each result."""
    is_operand: list[bool]
    """For each input: False if it is among the parameters."""
    has_unbound: bool


class _Run:
    """One use of a block."""

    def __init__(self, block: Block, captured: Mapping[Value, Term], state: _State) -> None:
        self.block = block
        self.terms = dict(captured)
        self.state = dict(state)
        self.scope = BlockWork()
        self.outputs: list[Term] = []


class _Lowering:
    def __init__(self, naming: Naming, keys: Keys, rules: Rules, limits: Limits) -> None:
        self.naming, self.keys, self.rules, self.limits = naming, keys, rules, limits
        self.runs: dict[Hashable, _Run] = {}
        self.meanings: dict[Hashable, _Meaning] = {}
        self.carried: dict[Node, list[int]] = {}
        self.open_blocks: list[Block] = []
        self.uses = VariableUses(naming.variables)
        self.implied = rules.implied()
        self.loop_depth = 0
        self.work = 0

    def free(self, block: Block, value: Value, label: Hashable) -> Term:
        term = Term("free", block, None, value)
        term.head = term.key = self.keys["free", label]
        return term

    def block(
        self, block: Block, inputs: Sequence[Term], captured: Mapping[Value, Term], state: _State
    ) -> _Run:
        call = (block, self.loop_depth, *inputs, *captured.items(), *state.values())
        if call in self.runs:
            return self.runs[call]
        self.work += len(block.nodes) + len(call)
        self.limits.check("tables", self.work, "the graph, with a branch for each of its uses,")
        run = self.runs[call] = _Run(block, captured, state)
        self.open_blocks.append(block)
        for value, term in zip(block.inputs, inputs, strict=False):
            self._store(run, value, self._as_declared(run, value, term))
        for node in block.nodes:
            if node.op in CONSTANTS:
                for value in node.outputs:
                    if value.constant or (value.variable is not None and value.is_whole()):
                        self._store(run, value, Term("constant", block, node, value))
            else:
                for value, term in zip(node.outputs, self._results(run, node), strict=False):
                    self._store(run, value, term)
        run.outputs = [self._load(run, value) for value in block.outputs]
        self.open_blocks.pop()
        return run

    def _as_declared(self, run: _Run, value: Value, term: Term) -> Term:
        """A branch that states a size which its caller leaves open takes no other."""
        if not is_unsized(term.value) or term.form == form_of(value):
            return term
        narrowed = Term("opaque", run.block, None, value)
        run.scope.terms.append(narrowed.define(self.keys, self.keys["declared"], [term]))
        return narrowed

    def _store(self, run: _Run, value: Value, term: Term) -> None:
        if value.variable is None:
            run.terms[value] = term
        else:
            run.state[self.naming.variables[value.variable][0]] = term

    def _load(self, run: _Run, value: Value) -> Term:
        if value.variable is not None:
            label, variable = self.naming.variables[value.variable]
            if not variable.data:
                run.scope.unset_reads.append(run.state[label].keyed(self.keys))
            return run.state[label]
        if value not in run.terms:  # only in a faulty graph
            run.terms[value] = self.free(run.block, value, ("undefined", form_of(value)))
        return run.terms[value]

    def _results(self, run: _Run, node: Node) -> Sequence[Term]:
        inputs = [self._load(run, value) for value in node.inputs]
        if node.op == "VARIABLE":
            return []
        copies = node.op in _COPIES and len(inputs) == len(node.outputs) == 1
        if copies and form_of(node.inputs[0]) == form_of(node.outputs[0]):
            return inputs
        if node.op in BRANCHES and self._can_enter(node):
            captured = {a: self._load(run, b) for a, b in node.captures if b.variable is None}
            control = self._choice if node.op == "COND_IF" else self._loop
            return control(run, node, inputs, captured)
        if not exists(node.op, node.version) or operator(node.op, node.version).kernel is None:
            return self._custom(run, node, inputs)
        return self._operator(run, node, inputs)

    def _state_for(self, run: _Run, node: Node) -> _State:
        """The part of the state that the node's branches can read or write."""
        labels = sorted(self.naming.variables[name][0] for name in self.uses.in_branches(node))
        return {label: run.state[label] for label in labels + [EFFECTS] * self.rules.effects}

    def _can_enter(self, node: Node) -> bool:
        if len(node.branches) < 2 or len(node.inputs) < len(node.signature.inputs):
            return False
        self.limits.check("nesting", len(self.open_blocks), "the depth of control flow")
        return not any(branch in self.open_blocks for branch in node.branches.values())

    def _operator(self, run: _Run, node: Node, inputs: list[Term]) -> list[Term]:
        if node.outputs and node.outputs[0].type == "SHAPE" and (shape := _folded(node, inputs)):
            return [Term("constant", run.block, node, shape)]
        if node.op == "ASSERT_EQUAL_SHAPE" and _is_true(node, inputs):
            return []
        meaning = self._meaning(node)
        if meaning.has_unbound:
            node = with_constants_bound(node, inputs)
            meaning = self._meaning(node)
        parameters, heads, is_operand, _ = meaning
        operands = tuple(compress(inputs, is_operand))
        results = []
        for index, value in enumerate(node.outputs or [Value(v.name) for v in node.inputs[:1]]):
            term = Term("operator", run.block, node, value, index, tuple(inputs), parameters)
            results.append(term.define(self.keys, heads[index], operands))
        if node.op in _WITH_IMPLIED and len(results) == 1:
            self.implied.spell_out(results[0], self.keys)
        run.scope.terms += results
        return results

    def _meaning(self, node: Node) -> _Meaning:
        """What a node does. Keeping it saves over a tenth of `migrate` on a long graph."""
        if known := self.meanings.get(spelling := spelling_of(node)):
            return known
        parameters = meant_parameters(node)
        for name in self.rules.ignored:
            parameters.pop(name, None)
        head = (meant_operator(node), *parameters.items(), *node.unbound(), *node.undecodable)
        # The scales of a quantization depend on the type of its values, which is another output's.
        types = tuple(dict.fromkeys(value.type for value in node.outputs))
        heads = [self.keys[index, head, types[:-1]] for index in range(len(node.outputs) or 1)]
        is_operand = [name not in node.parameters for name in node.signature.inputs]
        is_operand += [True] * (len(node.inputs) - len(is_operand))
        meaning = _Meaning(parameters, heads, is_operand, bool(node.unbound()))
        self.meanings[spelling] = meaning
        return meaning

    def _opaque(
        self, run: _Run, node: Node, value: Value, head: Hashable, operands: Sequence[Term]
    ) -> Term:
        term = Term("opaque", run.block, node, value)
        return term.define(self.keys, self.keys[node.op, head], operands)

    def _custom(self, run: _Run, node: Node, inputs: list[Term]) -> list[Term]:
        parameters = meant_parameters(node)
        head: list[Hashable] = [*parameters.items()]
        if self.rules.effects:
            inputs.append(run.state[EFFECTS])
            head += [(value.type, value.shape) for value in (*node.inputs, *node.outputs)]
        call = self._opaque(run, node, Value(""), tuple(head), inputs)
        call.parameters = parameters
        if self.rules.effects:
            run.state[EFFECTS] = call
        else:
            run.scope.terms.append(call)
        return [self._opaque(run, node, v, index, [call]) for index, v in enumerate(node.outputs)]

    def _choice(
        self, run: _Run, node: Node, inputs: list[Term], captured: Mapping[Value, Term]
    ) -> list[Term]:
        condition = _unreshaped(inputs[0]).keyed(self.keys)
        arms, state = [], self._state_for(run, node)
        for role in BRANCHES[node.op]:
            arms.append(arm := self.block(node.branches[role], inputs[1:], captured, state))
            run.scope.branches.append((condition, role, arm.scope))
        for label in state:
            then, otherwise = (arm.state[label].keyed(self.keys) for arm in arms)
            if then.key != otherwise.key:
                operands = (condition, then, otherwise)
                then = self._opaque(run, node, run.state[label].value, "choice", operands)
            run.state[label] = then
        results = [
            self._opaque(run, node, value, "choice", (condition, *pair))
            for value, *pair in zip(node.outputs, *(arm.outputs for arm in arms), strict=False)
        ]
        run.scope.terms += results
        return results

    def _loop(
        self, run: _Run, node: Node, inputs: list[Term], captured: Mapping[Value, Term]
    ) -> list[Term]:
        """The loop's values are its inputs and then the state. Most of them may never change."""
        before = self._state_for(run, node)
        starts, count = [*inputs, *before.values()], len(inputs)
        values = [*node.inputs, *(term.value for term in before.values())]

        def iterate(carried: Sequence[int]) -> tuple[list[Term], _Run, _Run, list[Term]]:
            current = list(starts)
            for number, place in enumerate(carried):
                label = (self.loop_depth, number, form_of(values[place]))
                current[place] = self.free(run.block, values[place], label)
            state = dict(zip(before, current[count:], strict=True))
            cond, body = (node.branches[role] for role in BRANCHES[node.op])
            self.loop_depth += 1
            test = self.block(cond, current[:count], captured, state)
            step = self.block(body, current[:count], captured, test.state)
            self.loop_depth -= 1
            passed = [*step.outputs, *current[len(step.outputs) : count]][:count]
            return current, test, step, [*passed, *step.state.values()]

        if node not in self.carried:
            current, test, _, following = iterate(range(len(starts)))
            final = [*current[:count], *test.state.values()]
            self.carried[node] = [
                place
                for place, term in enumerate(current)
                if not term.key == following[place].key == final[place].key
            ]
        carried = self.carried[node]
        _, test, step, following = iterate(carried)
        final = list(test.state.values())
        operands = [
            *map(_unreshaped, test.outputs),
            *(term for place in carried for term in (starts[place], following[place])),
            *(final[place - count] for place in carried if place >= count),
        ]
        head = ("loop", self.loop_depth, *(place < count for place in carried))
        loop = self._opaque(run, node, Value(""), head, operands)
        results = list(starts)
        for number, place in enumerate(carried):
            named = node.outputs if place < min(count, len(node.outputs)) else values
            results[place] = self._opaque(run, node, named[place], number, [loop])
        run.state.update(zip(before, results[count:], strict=True))
        run.scope.terms += [loop, *(results[place] for place in carried)]
        run.scope.branches += [(loop, "cond_graph", test.scope), (loop, "body_graph", step.scope)]
        return results[:count]


def _unreshaped(condition: Term) -> Term:
    """A condition has one element, at a rank that depends on the version."""
    while condition.op == "RESHAPE" and len(condition.operands) == 1:
        condition = condition.operands[0]
    return condition


def _is_true(assertion: Node, inputs: list[Term]) -> bool:
    """Whether two shapes are equal whatever the graph's inputs."""
    shapes = [term.value.items() if term.kind == "constant" else None for term in inputs]
    if len(shapes) != 2 or shapes[0] is None or shapes[1] is None:
        return False
    broadcasts = assertion.parameters.get("allow_broadcast")
    return len(shapes[0]) == len(shapes[1]) and all(
        a == b or (broadcasts and 1 in (a, b)) for a, b in zip(*shapes, strict=True)
    )


def _folded(node: Node, inputs: list[Term]) -> Value | None:
    """The result of shape arithmetic as a constant, if no input of the graph has a say in it."""
    shapes: dict[Value, Array] = {}
    for value, term in zip(node.inputs, inputs, strict=True):
        known = term.value.array() if term.kind == "constant" and value.type == "SHAPE" else None
        if known is not None and term.form == form_of(value):
            shapes[value] = known.reshape(value.shape)
    result = node.outputs[0]
    if (entries := propagate([node], shapes).get(result)) is None:
        return None
    constant = Value(result.name, "SHAPE")
    constant.set_array(entries)
    return constant
