"""Parameters whose operands turn out to be constants, though the graph does not say so."""

from collections.abc import Sequence
from copy import copy

from tosa_schema.compare.meaning import meant_parameters
from tosa_schema.compare.terms import Keys, Term
from tosa_schema.ir import Node
from tosa_schema.ops.checks import check
from tosa_schema.ops.evaluate import call_of


def with_constants_bound(node: Node, inputs: Sequence[Term]) -> Node:
    """A copy of the node with every parameter that a constant gives."""
    operands, unbound = list(node.inputs), node.unbound()
    for index, (name, term) in enumerate(zip(node.signature.inputs, inputs, strict=False)):
        if name in unbound and term.kind == "constant":
            operands[index] = copy(term.value)
            operands[index].constant = True  # it may be the initial value of a variable
    return node.copy(operands)


def bound(term: Term, operands: Sequence[Term], keys: Keys) -> Term | None:
    """The term on equal operands, of which some are parameters and now constants. Else None."""
    if term.kind != "operator" or not term.node or len(term.node.outputs) != 1:
        return None
    if not (unbound := term.node.unbound()):
        return None
    replaced = dict(zip(term.operands, operands, strict=True))
    inputs = tuple(replaced.get(x, x) for x in term.inputs)
    node = with_constants_bound(term.node, inputs)
    if node.unbound() == unbound or check(call_of(node)):  # the validator has not seen the values
        return None
    ignored = meant_parameters(term.node).keys() - term.parameters.keys()
    parameters = {k: v for k, v in meant_parameters(node).items() if k not in ignored}
    named = zip(node.signature.inputs, inputs, strict=True)
    head = keys[0, (term.op, *parameters.items(), *node.unbound()), ()]
    result = Term("operator", term.block, node, term.value, 0, inputs, parameters)
    return result.define(keys, head, (x for name, x in named if name not in node.parameters))
