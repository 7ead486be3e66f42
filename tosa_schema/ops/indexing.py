"""GATHER, ROW_GATHER and SCATTER."""

from math import prod

import numpy as np

from tosa_schema.numerics.samples import Domain
from tosa_schema.ops.arithmetic import PIECE, elements_up_to
from tosa_schema.ops.declaration import Call, Code, Operator, any_of, rows
from tosa_schema.spec.dtypes import BLOCK_SCALED, FLOATS, FP8, INTS
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.text import counted


def _value_rows(call: Call) -> int:
    """The size of the axis that the indices select from."""
    return call.shapes[call.node.signature.operands[0]][1]


def _rows_per_index(call: Call) -> int:
    return call.params["row_count"] if "row_count" in call.node.signature.parameters else 1


def _greatest_index(call: Call) -> int:
    return _value_rows(call) - _rows_per_index(call)


@Code(
    "RowCountSmallerOne",
    "The number of rows to take at each index is 0 or negative.",
    "Use a row_count of 1 or more; 1 is a plain GATHER.",
).rule(spoils=("row_count",))
def _some_rows(call: Call) -> str | None:
    count = call.params["row_count"]
    return f"row_count is {count}, expected 1 or more" if count < 1 else None


_OUT_OF_RANGE = Code(
    "IndexOutOfRange",
    "A constant index is outside the values, which makes the result unpredictable.",
    "Keep every row that is taken within axis 1. Indices never count from the end.",
    "warning",
)
_indices_in_range = elements_up_to(_OUT_OF_RANGE, "indices", "an index", _greatest_index)


@Code(
    "RepeatedIndex",
    "SCATTER writes one row twice in a batch, which makes the result unpredictable.",
    "Keep only the write that should win.",
    "warning",
).rule()
def _indices_differ(call: Call) -> str | None:
    batches, updates = call.shapes["indices"]
    if updates > _value_rows(call) > 0:
        return (
            f"{updates} updates go to {counted(_value_rows(call), 'row')}, so an index must repeat"
        )
    indices, step = call.array("indices"), max(1, PIECE // updates)
    for start in range(0, batches, step):
        ordered = np.sort(indices[start : start + step], axis=1)
        if (repeated := ordered[:, 1:][ordered[:, 1:] == ordered[:, :-1]]).size:
            return f"the index {repeated[0]} occurs twice in one batch"
    return None


def _gather(call: Call, values: Array, indices: Array) -> Array:
    return values[np.arange(len(values))[:, None], indices]


def gather_rows(call: Call, values: Array, indices: Array) -> Array:
    successive = indices[:, :, None] + np.arange(call.params["row_count"])
    return _gather(call, values, successive.reshape(len(indices), -1))


def _gathered_shape(call: Call) -> Shape:
    batches, width = call.shapes["indices"]
    return batches, width * _rows_per_index(call), call.shapes["values"][2]


def _scatter(call: Call, values: Array, indices: Array, input: Array) -> Array:
    result = values.copy()
    result[np.arange(len(values))[:, None], indices] = input
    return result


INDICES = any_of("INT32", "INT64")
GATHER = Operator(
    "GATHER",
    ("values output", "indices"),
    (
        *rows(*(f"{type} INT32" for type in INTS), until="1.0"),
        *rows(f"{any_of(*INTS, 'BOOL')} {INDICES}", "INT64 INT64", since="1.1", any_profile=True),
        *rows(*(f"{type} INT32" for type in FLOATS + FP8)),
        *rows(f"{any_of(*FLOATS, *FP8)} INT64", f"{any_of(*BLOCK_SCALED)} {INDICES}", since="1.1"),
    ),
    _gathered_shape,
    _gather,
    axes={"values": "N K C", "indices": "N W", "output": "N W C"},
    requires=(_indices_in_range,),
    moves_data=True,
    makes_nan=False,
    domains={"indices": lambda call: Domain(0, _greatest_index(call))},
    chapter="scatter_gather",
    scratch=lambda call: 16 * prod(call.shapes["indices"]),
)
ROW_GATHER = GATHER._replace(
    name="ROW_GATHER",
    # Unlike those of GATHER, its rows need the extension of each of their types.
    rows=(
        *rows(f"INT16 {INDICES}", extension="EXT-INT16", any_profile=True),
        *GATHER.rows,
        *rows("INT64 INT32"),
    ),
    kernel=gather_rows,
    fixed_types={"row_count": ("INT32",)},
    axes={**GATHER.axes, "output": "N W*row_count C"},
    rules=(_some_rows,),
    scratch=lambda call: 32 * prod(call.shapes["output"][:2]),
    withdrawn="GATHER, with an index for each row",
    since="1.1",
)
OPERATORS = (
    GATHER,
    ROW_GATHER,
    GATHER._replace(
        name="SCATTER",
        columns=("values_in input output", "indices"),
        infer=lambda call: call.shapes["values_in"],
        kernel=_scatter,
        axes={"values_in": "N K C", "indices": "N W", "input": "N W C", "output": "N K C"},
        requires=(_indices_in_range, _indices_differ),
        domains={"indices": lambda call: Domain(0, _greatest_index(call), distinct=True)},
    ),
)
