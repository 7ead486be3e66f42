"""From recorded scopes to a normalized graph, and through the writer and migrations to a file."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from tosa_schema.builder.arguments import SIGNED, constant
from tosa_schema.builder.checking import WRITTEN, restated
from tosa_schema.builder.scope import Scope, branches_of
from tosa_schema.errors import MigrationError, Obstacle
from tosa_schema.ir import Block, Node, NormalizedGraph, Value, normalize
from tosa_schema.ir.graph import CONSTANTS, UseIndex, constant_node
from tosa_schema.ir.write import write
from tosa_schema.limits import DEFAULT_LIMITS
from tosa_schema.migrations.route import migrate_unchecked, refusal, with_first_nan
from tosa_schema.models import Graph
from tosa_schema.names import FreshNames
from tosa_schema.ops.registry import exists
from tosa_schema.ordering import dependencies_first
from tosa_schema.spec.dtypes import DTYPES
from tosa_schema.spec.stamps import parse_version
from tosa_schema.spec.versions import between, position, traits
from tosa_schema.text import quoted

_Forms = dict[Node, Sequence[Node]]
"""For each recorded node but an assertion, those that do its work in one version."""
_ASSERTION = "ASSERT_EQUAL_SHAPE"
"""It held when it was recorded, so a version that lacks it can do without."""


def assemble(main: Scope, names: Mapping[str, Value], to: str, *, plain_operators: bool) -> Graph:
    """`names` are those that the user gave."""
    target, _ = parse_version(to)
    try:
        scopes = dependencies_first([main], Scope.callees)[0]
        version, forms = _choose_version(scopes, target)
        if forms is None:
            version, forms, plain_operators = _mixed(
                scopes, version, target, plain_operators=plain_operators
            )
        shapes = [f"output {quoted(t.name)}" for t in main.outputs if t.type == "SHAPE"]
        if shapes and (traits(version).shape_list or traits(target).shape_list):
            feature, versions = "a shape as an output", "only 0.80 and 0.90 can hold it"
            raise MigrationError("", [Obstacle(where, feature, versions) for where in shapes])
        written = _Assembly(version, forms, names, to).graph(main)
        return _taken_to(written, to, plain_operators=plain_operators)
    except MigrationError as error:
        raise refusal(f"{to} cannot hold the graph", error.obstacles) from None


def _taken_to(written: Graph, to: str, *, plain_operators: bool) -> Graph:
    """A call has the meaning of 1.0, whichever version it was written in."""
    if plain_operators or between(parse_version(to)[0], since="1.0"):
        return migrate_unchecked(written, to, DEFAULT_LIMITS, plain_operators=True).graph
    if between(written.VERSION, since="1.0"):
        return migrate_unchecked(written, to, DEFAULT_LIMITS).graph
    return _taken_to(with_first_nan(written, DEFAULT_LIMITS), to, plain_operators=True)


def _choose_version(scopes: list[Scope], target: str) -> tuple[str, _Forms | None]:
    """The version nearest to the target that holds every call, or the newest that one needs.

    The latter comes without forms.
    """
    nodes = [node for scope in scopes for node in scope.recorded if node.op != _ASSERTION]
    holders: list[Block | Node] = [*scopes, *nodes]
    types = {t.type for holder in holders for t in (*holder.inputs, *holder.outputs)}
    usable = [v for v in WRITTEN if all(between(v, DTYPES[type].since) for type in types)]
    needed = max([usable[0], *(node.version for node in nodes)], key=position)
    # A detour through a version newer than the graph needs would change what older ones get.
    usable = [v for v in usable if between(v, until=max(needed, target, key=position))]
    for version in sorted(usable, key=lambda v: abs(position(v) - position(target))):
        forms: _Forms = {}
        for node in nodes:
            if not (form := restated(node, version)):
                break
            forms[node] = [form]
        else:
            return version, forms
    return needed, None


def _mixed(
    scopes: list[Scope], needed: str, target: str, *, plain_operators: bool
) -> tuple[str, _Forms, bool]:
    """For calls that no one version holds. The flag says whether ARGMAX needs no further guard."""

    def forms(version: str, *, plain: bool) -> _Forms:
        return dict(pair for scope in scopes for pair in _mixed_forms(scope, version, plain=plain))

    try:
        return needed, forms(needed, plain=True), plain_operators
    except MigrationError:
        if position(target) > position(WRITTEN[0]):
            raise
    # An old call has no newer form, and the target asks for none. So the new calls go down.
    found = forms(WRITTEN[0], plain=plain_operators)
    variables = (t for node in found if node.op == "VARIABLE" for t in node.outputs)
    declared = (*variables, *(t for scope in scopes for t in (*scope.inputs, *scope.outputs)))
    if newer := sorted({t.type for t in declared if not between(WRITTEN[0], DTYPES[t.type].since)}):
        needs = [Obstacle("the graph", f"the type {t}", f"needs {DTYPES[t].since}") for t in newer]
        raise MigrationError("", needs)
    return WRITTEN[0], found, True


def _mixed_forms(
    scope: Scope, version: str, *, plain: bool
) -> Iterator[tuple[Node, Sequence[Node]]]:
    """The calls that only another version takes are migrated, each as a graph of its own."""
    uses = UseIndex(scope.recorded).uses
    done: _Forms = {}
    for node in (node for node in scope.recorded if node.op != _ASSERTION):
        if node in done:
            yield node, ()
        elif (plain or node.op != "ARGMAX") and (form := restated(node, version)):
            yield node, [form]
        else:
            # No RESHAPE takes INT48, so the RESCALEs of such a result must migrate with it.
            wide = [user for t in node.outputs if t.type == "INT48" for user, _ in uses[t]]
            forms: _Forms = {
                member: [form]
                for member in [node, *(user for user in wide if user.op == "RESCALE")]
                if (form := restated(member, node.version))
            }
            done |= forms
            part = Scope()
            part.recorded = list(forms)
            part.own = {t for member in forms for t in member.outputs}
            part.inputs = tuple(dict.fromkeys(part.captures()))
            part.outputs = tuple(
                t
                for member in forms
                for t in member.outputs
                if t in scope.outputs or not all(user in forms for user, _ in uses[t])
            )
            written = _Assembly(node.version, forms, {}, version).graph(part)
            yield node, _nodes_of(_taken_to(written, version, plain_operators=plain), part)


def _nodes_of(migrated: Graph, part: Scope) -> list[Node]:
    """The operators of a migrated part, on the inputs and outputs that were recorded for it."""
    graph = normalize(migrated)
    recorded = dict(zip(graph.inputs + graph.outputs, part.inputs + part.outputs, strict=True))

    def on_recorded(tensors: Sequence[Value]) -> list[Value]:
        return [recorded.get(tensor, tensor) for tensor in tensors]

    nodes = (node for node in graph.blocks[0].nodes if node.op not in CONSTANTS)
    return [node.copy(on_recorded(node.inputs), on_recorded(node.outputs)) for node in nodes]


class _Assembly:
    """Names the recorded tensors, and declares each in the blocks that use it."""

    def __init__(self, version: str, forms: _Forms, names: Mapping[str, Value], to: str) -> None:
        self.version, self.forms = version, forms
        target, _ = parse_version(to)
        self.signless = not (traits(version).unsigned_types and traits(target).unsigned_types)
        self.fills_shapes = version == target and not traits(version).shape_list
        """Arm's tools of 0.90 abort on the empty shape of a RESHAPE to rank 0, and ignore a [1]."""
        self.fresh = FreshNames([*names, "main"])
        self.names = {tensor: name for name, tensor in names.items()}
        self.blocks: list[Block] = []

    def graph(self, main: Scope) -> Graph:
        entry = self.block(main, "main")
        regions = [self.blocks] if traits(self.version).branch_blocks else zip(self.blocks)
        return write(NormalizedGraph(self.version, list(regions), entry))

    def block(self, scope: Scope, name: str) -> Block:
        block = Block(name, "main" if traits(self.version).branch_blocks else name)
        self.blocks.append(block)
        nodes: list[Node] = []

        def use(tensor: Value, stem: str = "const") -> Value:
            """A constant or shape is computed where it is first needed."""
            if not tensor.constant or self.names.get(tensor) in block.values:
                return self._declare(block, tensor, stem)
            source = tensor.producer
            is_arithmetic = source and source.inputs and all(map(scope.sees, source.inputs))
            if source and is_arithmetic and (form := restated(source, self.version)):
                return add(form, [tensor], form.op).outputs[0]
            nodes.append(constant_node(self._declare(block, tensor, stem, with_data=True)))
            return nodes[-1].outputs[0]

        def add(form: Node, outputs: Sequence[Value], called: str) -> Node:
            branches = {
                role: self.block(branch, self.fresh(role)).name
                for role, branch in branches_of(form).items()
            }
            roles = form.signature
            stems = dict(enumerate(roles.inputs if roles.parameters else ()))
            operands = list(form.inputs)
            if self.fills_shapes and form.op == "RESHAPE" and not outputs[0].shape:
                operands[1] = constant("shape", np.array([1]), "SHAPE")
            inputs = [use(tensor, stems.get(i, "const")) for i, tensor in enumerate(operands)]
            results = [self._declare(block, tensor, called.lower()) for tensor in outputs]
            nodes.append(Node(form.op, self.version, inputs, results, form.attributes | branches))
            return nodes[-1]

        block.inputs = tuple(self._declare(block, tensor, "argument") for tensor in scope.inputs)
        for node in scope.recorded:
            if node.op == "VARIABLE":
                variable = node.outputs[0]
                self._declare(block, variable, "", with_data=True)
                if not (variable.producer and between(self.version, node.version)):
                    continue
            forms = self.forms.get(node, [node] if exists(node.op, self.version) else [])
            for form in forms:
                add(form, form.outputs, node.op if len(forms) > 1 else form.op)
        block.outputs = tuple(map(use, scope.outputs))
        block.nodes = tuple(nodes)
        return block

    def _declare(self, block: Block, tensor: Value, stem: str, *, with_data: bool = False) -> Value:
        if tensor not in self.names:
            self.names[tensor] = self.fresh(tensor.name or stem)
        if (name := self.names[tensor]) in block.values:
            return block.values[name]
        type = SIGNED.get(tensor.type, tensor.type) if self.signless else tensor.type
        value = block.values[name] = Value(name, type, tensor.shape, version=self.version)
        if with_data:
            value.data, value.scale_data = tensor.data, tensor.scale_data
            if DTYPES[type].stored_bits(tensor.version) != DTYPES[type].stored_bits(self.version):
                value.set_array(tensor.array())
            value.constant = tensor.constant
        # Older files leave the variable's name out, so that the readers of 0.80.0 take them.
        value.variable = tensor.variable
        value.names_variable = between(self.version, since="1.0")
        return value
