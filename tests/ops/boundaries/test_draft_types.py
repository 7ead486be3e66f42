"""The draft of 1.1 adds the types that its specification lists, and no others."""

from itertools import product

import pytest

from tests.ops.boundaries.test_types import ROWS
from tosa_schema.ops.registry import exists, operator, operators

# As in `test_types.py`, but "/" parts alternatives, which are multiplied out.
_INTS, _FLOATS, _FP8 = "INT8/INT16/INT32", "FP16/BF16/FP32", "FP8E4M3/FP8E5M2"
_NARROW = "FP6E2M3/FP6E3M2/FP4E2M1"
_MX = f"{_FP8}/{_NARROW}/MXINT8"
_SCALED = "BS32_FP8UE8M0_"
_BS = "/".join(_SCALED + type for type in _MX.split("/"))
_SMALL, _INDEX = f"{_FP8}/{_BS}", "INT32/INT64"
_GATHERED = f"{_INTS}/BOOL {_INDEX}{{0}}*, INT64 INT64{{0}}, {_FLOATS}/{_FP8} {_INDEX}{{0}}"
_TO_INDEX = f"{_INTS}/INT64/{_FLOATS}/{_FP8} INT64"


def _twice(types, text):
    return ", ".join(text.format(type) for type in types.split("/"))


_ADDED = {
    "ABS ADD ARITHMETIC_RIGHT_SHIFT BITWISE_AND BITWISE_NOT BITWISE_OR BITWISE_XOR CLZ INTDIV "
    "LOGICAL_LEFT_SHIFT LOGICAL_RIGHT_SHIFT MAXIMUM MINIMUM NEGATE PAD REDUCE_MAX REDUCE_MIN "
    "REDUCE_SUM SELECT SUB": "INT64",
    "MUL": "INT64 INT64",
    "EQUAL GREATER GREATER_EQUAL": "INT64 BOOL",
    "CONCAT IDENTITY RESHAPE REVERSE SLICE TILE TRANSPOSE": f"INT64/{_BS}",
    "CONST": f"INT64/{_BS}/{_NARROW}/MXINT8/FP8UE8M0",
    "ARGMAX": _TO_INDEX,
    "ARGMIN": f"{ROWS['ARGMAX']}, {_TO_INDEX}",
    "AVG_POOL2D_ADAPTIVE": ROWS["AVG_POOL2D"],
    "MAX_POOL2D_ADAPTIVE": ROWS["MAX_POOL2D"],
    "CAST": "INT64 BOOL/INT32, BOOL/INT32 INT64, BOOL FP32, FP32 BOOL, "
    f"{_FLOATS}/{_FP8} {_BS}, {_BS} {_FLOATS}/{_FP8}",
    "CONV2D CONV3D TRANSPOSE_CONV2D": f"{_SMALL}/FP16 {_SMALL}/FP16 FP16 FP16/FP32, "
    f"{_SMALL}/BF16 {_SMALL}/BF16 BF16 BF16/FP32, {_SMALL}/{_FLOATS} {_SMALL}/{_FLOATS} FP32 FP32",
    "DEPTHWISE_CONV2D": _twice(_FP8, "{0} {0} FP32 FP32"),
    "MATMUL": f"{_FP8} {_FP8} FP16/FP32",
    "MATMUL_T": "INT8 INT8 INT32, INT16 INT16 INT48, FP16 FP16 FP16, "
    f"{_SMALL}/{_FLOATS} {_SMALL}/{_FLOATS} FP32, {_SMALL}/BF16 {_SMALL}/BF16/FP16 BF16, "
    f"FP16 {_SMALL}/BF16 BF16",
    "GATHER SCATTER": f"{_GATHERED.format('')}, {_BS} {_INDEX}",
    "ROW_GATHER": f"{_GATHERED.format('')}, {_BS} {_INDEX}, INT64 INT32, INT16 {_INDEX}*+EXT-INT16",
    "RESIZE": f"{_twice(_FP8, '{0} BILINEAR/NEAREST {0}')}, {_twice(_BS, '{0} NEAREST {0}')}",
    "DIM": f"BOOL SHAPE*, {_INTS}/INT64/{_FLOATS}/{_MX}/FP8UE8M0/{_BS} SHAPE",
    "ADD_SHAPE CONCAT_SHAPE DIV_CEIL_SHAPE DIV_FLOOR_SHAPE EXP2_SHAPE LOG2_CEIL_SHAPE "
    "LOG2_FLOOR_SHAPE MAX_SHAPE MIN_SHAPE MOD_SHAPE MUL_SHAPE SLICE_SHAPE SUB_SHAPE": "SHAPE*",
    "CAST_TO_BLOCK_SCALED": f"BF16/FP32 {_MX} BLOCK_SIZE_32",
    "CAST_FROM_BLOCK_SCALED": f"{_MX} BF16/FP32 BLOCK_SIZE_32",
    "MATMUL_T_BLOCK_SCALED": f"{_MX} FP32 BLOCK_SIZE_32",
    "CONV2D_BLOCK_SCALED": f"{_FP8}/{_NARROW} FP32 BLOCK_SIZE_32",
    "RESHAPE_BLOCK_SCALED": f"BOOL BLOCK_SIZE_1*, {_INTS}/INT64/{_FLOATS}/{_FP8} BLOCK_SIZE_1, "
    f"{_MX} BLOCK_SIZE_32",
    "ROW_GATHER_BLOCK_SCALED": f"{_GATHERED.format(' BLOCK_SIZE_1')}, {_MX} {_INDEX} BLOCK_SIZE_32",
}
ADDED = dict.fromkeys(ROWS, "") | {op: rows for ops, rows in _ADDED.items() for op in ops.split()}
_EXTENSION_OF = {
    **{type: f"EXT-{type}" for type in ("INT4", "INT64", "BF16", *_FP8.split("/"))},
    **{type: f"EXT-MX-{type}" for type in _NARROW.split("/")},
    "INT48": "EXT-INT16",
    "MXINT8": "EXT-MX-INT8",
    "FP8UE8M0": "EXT-MX-COMMON",
}


def _extensions(type, has_scales):
    if type.startswith(_SCALED) or (has_scales and type in _MX.split("/")):
        return {"EXT-MX-COMMON", f"EXT-MX-{type.removeprefix(_SCALED).removeprefix('MX')}"}
    return {_EXTENSION_OF.get(type)}


def _rows(text):
    text, _, extension = text.partition("+")
    for types in product(*(column.split("/") for column in text.removesuffix("*").split())):
        is_float = any(mark in type for type in types for mark in ("FP", "BF", "MX"))
        is_shared = text.endswith("*") or ("INT64" in types and not is_float)
        needed = {extension}.union(*(_extensions(type, "BLOCK_SIZE_32" in types) for type in types))
        profile = None if is_shared else "PRO-FP" if is_float else "PRO-INT"
        yield types, (profile, set(filter(None, needed)))


def test_every_operator_with_types_is_listed():
    assert set(ADDED) == {op.name for op in operators("1.1") if op.rows}


@pytest.mark.parametrize("op", ADDED)
def test_added_rows_with_their_profile_and_extensions(op):
    texts = [ROWS[op] if exists(op, "1.0") else "", ADDED[op]]
    expected = dict(
        row for text in ", ".join(filter(None, texts)).split(", ") for row in _rows(text)
    )
    found = {row.types: (row.profile, set(row.extensions)) for row in operator(op, "1.1").rows}
    assert found == expected
