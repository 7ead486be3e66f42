"""Running an operator on known operands, for the executor and for constant folding."""

from collections.abc import Sequence

import numpy as np

from tosa_schema.errors import UnpredictableError
from tosa_schema.ir import Node, Value
from tosa_schema.ops.call import NOTHING_KNOWN, Call, Known
from tosa_schema.ops.checks import apply_rules
from tosa_schema.ops.declaration import Fault
from tosa_schema.ops.registry import operator
from tosa_schema.spec.tensors import MAX_RANK, Array

_LONGEST_SHAPE = 2 * MAX_RANK  # a padding


class RequireError(UnpredictableError):
    """The operands break REQUIREs of their operator, which are the `faults`."""

    def __init__(self, *faults: Fault) -> None:
        super().__init__(faults[0].message)
        self.faults = faults


def call_of(node: Node, known: Known = NOTHING_KNOWN) -> Call:
    """The node under the declaration that its version has of its operator."""
    return Call(operator(node.op, node.version), node, known)


def known_array(value: Value, known: Known) -> Array | None:
    return value.array() if value.constant else known.get(value)


def evaluate(call: Call, operands: Sequence[Array], *, requires: bool = True) -> list[Array]:
    """The kernel's results on an array for each data input. Raises `UnpredictableError`."""
    if requires and call.operator.requires:
        broken: list[Fault] = []
        call.arrays = dict(zip(call.node.signature.operands, operands, strict=False))
        apply_rules(call.operator.requires, call, broken)
        call.arrays = {}
        if broken:
            raise RequireError(*broken)
    assert call.operator.kernel
    results = call.operator.kernel(call, *operands)
    return list(map(np.asarray, results if isinstance(results, tuple) else [results]))


def fold_shape(call: Call) -> Array | None:
    """The SHAPE that a sound call gives, if its sizes, constants and known values decide it."""
    if len(call.node.outputs) != 1 or call.operator.kernel is None or call.unbound:
        return None
    result = call.node.outputs[0]
    if result.type != "SHAPE" or result.variable is not None or result.size > _LONGEST_SHAPE:
        return None
    operands = []
    for value in call.data_inputs if call.operator.reads_elements else ():
        if (array := known_array(value, call.known)) is None:
            return None
        operands.append(array)
    return evaluate(call, operands)[0]
