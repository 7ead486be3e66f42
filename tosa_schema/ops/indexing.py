"""GATHER and SCATTER."""

from math import prod

import numpy as np

from tosa_schema.ops.declaration import Call, Code, Operator, rows, rule
from tosa_schema.ops.numerics import PIECE, outside
from tosa_schema.spec.dtypes import FLOATS, FP8, INTS
from tosa_schema.spec.tensors import Array
from tosa_schema.text import counted


def row_count(call: Call) -> int:
    """The size of the axis that the indices select from."""
    return call.shapes[call.node.signature.operands[0]][1]


@rule(
    Code(
        "IndexOutOfRange",
        "A constant index is outside the values, which makes the result unpredictable.",
        "Keep indices from 0 to the size of axis 1 less one. They never count from the end.",
        "warning",
    )
)
def _indices_in_range(call: Call) -> str | None:
    if (index := outside(call.array("indices"), 0, row_count(call) - 1)) is not None:
        return f"an index is {index}, expected 0 to {row_count(call) - 1}"
    return None


@rule(
    Code(
        "RepeatedIndex",
        "SCATTER writes one row twice in a batch, which makes the result unpredictable.",
        "Keep only the write that should win.",
        "warning",
    )
)
def _indices_differ(call: Call) -> str | None:
    batches, updates = call.shapes["indices"]
    if updates > row_count(call) > 0:
        return f"{updates} updates go to {counted(row_count(call), 'row')}, so an index must repeat"
    indices, step = call.array("indices"), max(1, PIECE // updates)
    for start in range(0, batches, step):
        ordered = np.sort(indices[start : start + step], axis=1)
        if (repeated := ordered[:, 1:][ordered[:, 1:] == ordered[:, :-1]]).size:
            return f"the index {repeated[0]} occurs twice in one batch"
    return None


def _gather(call: Call, values: Array, indices: Array) -> Array:
    return values[np.arange(len(values))[:, None], indices]


def _scatter(call: Call, values: Array, indices: Array, input: Array) -> Array:
    result = values.copy()
    result[np.arange(len(values))[:, None], indices] = input
    return result


GATHER = Operator(
    "GATHER",
    ("values output",),
    rows(*INTS, *FLOATS, *FP8),
    lambda call: (*call.shapes["indices"], call.shapes["values"][2]),
    _gather,
    fixed_types={"indices": ("INT32",)},
    axes={"values": "N K C", "indices": "N W", "output": "N W C"},
    requires=(_indices_in_range,),
    moves_data=True,
    scratch=lambda call: 16 * prod(call.shapes["indices"]),
)
OPERATORS = (
    GATHER,
    GATHER._replace(
        name="SCATTER",
        columns=("values_in input output",),
        infer=lambda call: call.shapes["values_in"],
        kernel=_scatter,
        axes={"values_in": "N K C", "indices": "N W", "input": "N W C", "output": "N K C"},
        requires=(_indices_in_range, _indices_differ),
    ),
)
