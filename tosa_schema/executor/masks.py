"""Finds the inputs that a graph uses as masks of 0 and 1.

Attention adds `(1 - mask) * -10000` to its scores. Any other numbers there drown the scores.
"""

import numpy as np

from tosa_schema.executor.domains import copies
from tosa_schema.ir import Node, NormalizedGraph, Value
from tosa_schema.spec.dtypes import FLOATS
from tosa_schema.spec.tensors import Array

_DROWNING = 1000


def masks(graph: NormalizedGraph) -> set[Value]:
    """The values whose distance from 1 is made huge or taken as a truth value."""
    switches: set[Value] = set()
    found: set[Value] = set()
    for block in sorted(graph.blocks, key=lambda block: -block.depth):
        for node in reversed(block.nodes):
            for source, copy in copies(node):
                if copy in switches or (copy.type == "BOOL" and source.type != "BOOL"):
                    switches.add(source)
                if copy in found:
                    found.add(source)
            if node.op == "MUL" and node.outputs[0].type in FLOATS:
                switches.update(x for x, c in _with_constant(node) if (abs(c) >= _DROWNING).all())
            elif node.op == "SUB" and node.outputs[0] in switches:
                found.update(x for x, c in _with_constant(node) if (c == 1).all())
    return found


def _with_constant(node: Node) -> list[tuple[Value, Array]]:
    """Each of the two operands whose fellow is a constant, with the first element of that."""
    a, b = node.inputs[:2]
    arrays = ((x, other.array()) for x, other in ((a, b), (b, a)) if other.constant)
    return [(x, array.flat[:1].astype(np.float64)) for x, array in arrays if array is not None]
