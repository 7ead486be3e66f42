"""The quantized types of new values. A graph has none, but LLVM wants them to agree."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from tosa_schema.errors import MigrationError
from tosa_schema.ir import Node, Value
from tosa_schema.mlir.spellings import Ref
from tosa_schema.ops.registry import declaration

_FREE = ("ARGMAX", "ARGMIN", "CAST", "CLAMP", "IDENTITY", "NEGATE", "RESCALE", "SELECT", "TABLE")
"""LLVM lets the tensors of these have different scales."""


def quantized_elements(nodes: Iterable[Node], given: Mapping[Value, Ref]) -> dict[Value, str]:
    """The element type of each value that the operators tie to a quantized one of `given`."""
    found = {value: element for value, ref in given.items() if "!" in (element := _element(ref))}
    ties: dict[Value, list[tuple[Node, Value]]] = defaultdict(list)
    indices = set()
    for node in nodes:
        indices.add(node.operands.get("indices"))
        group = _tied(node)
        for value in group:
            if node.op != "MUL" or value in node.outputs:  # a plain product takes any factors
                ties[value] += [(node, other) for other in group]
    pending = list(found)
    while pending:
        element = found[value := pending.pop()]
        for node, other in ties[value]:
            own = _element(given[other]) if other in given else found.get(other)
            if own is None and other not in indices:
                found[other] = element
                pending.append(other)
            elif own != element:
                raise MigrationError(f"a new {node.op} would have to change a quantized type")
    return found


def with_element(ref: Ref, element: str) -> Ref:
    return ref._replace(text=ref.text.removesuffix(f"{_element(ref)}>") + f"{element}>")


def _tied(node: Node) -> list[Value]:
    """The tensors that must have one element type."""
    if not node.inputs or not node.outputs or node.op in _FREE:
        return []
    operator = declaration(node.op)
    if not (operator.moves_data or operator.elementwise or operator.reduces):
        return []
    operands = node.inputs[: 2 if operator.elementwise else 1]
    return [value for value in (*operands, *node.outputs) if value.type == node.inputs[0].type]


def _element(ref: Ref) -> str:
    """What a tensor's type has after its sizes."""
    return ref.text.removeprefix("tensor<").lstrip("0123456789?*x").removesuffix(">")
