"""The operators of 1.0 take the types that its specification lists, and no others."""

from itertools import permutations, product

import pytest

from tosa_schema.ops.registry import operator, operators

# "*" marks a row of both profiles, and "+" an extension that the types do not name.
_INTS, _FLOATS, _FP8 = "INT8, INT16, INT32", "FP16, BF16, FP32", "FP8E4M3, FP8E5M2"
_SHARED_INTS = "INT8*, INT16*, INT32*"


def _pairs(these, those):
    return ", ".join(map(" ".join, product(these.split(", "), those.split(", "))))


def _both_ways(these, those):
    return f"{_pairs(these, those)}, {_pairs(those, these)}"


TYPES = {
    "ARGMAX": f"INT8 INT32, INT16 INT32+EXT-INT16, {_pairs(f'{_FLOATS}, {_FP8}', 'INT32')}",
    "AVG_POOL2D": "INT8 INT32, INT16 INT32+EXT-INT16, FP16 FP16, "
    f"{_pairs(_FLOATS, 'FP32')}, {_pairs(_FP8, 'FP16')}",
    "CONV2D CONV3D DEPTHWISE_CONV2D TRANSPOSE_CONV2D": "INT8 INT8 INT32 INT32, "
    "INT8 INT4 INT32 INT32, INT16 INT8 INT48 INT48, FP16 FP16 FP16 FP16, FP16 FP16 FP16 FP32, "
    "BF16 BF16 BF16 FP32, FP32 FP32 FP32 FP32, FP8E4M3 FP8E4M3 FP16 FP16, "
    "FP8E5M2 FP8E5M2 FP16 FP16",
    "FFT2D RFFT2D": "FP32+EXT-FFT",
    "MATMUL": "INT8 INT8 INT32, INT16 INT16 INT48, FP16 FP16 FP16, FP8E4M3 FP8E4M3 FP16, "
    "FP8E5M2 FP8E5M2 FP16, FP16 FP16 FP32, BF16 BF16 FP32, FP32 FP32 FP32",
    "MAX_POOL2D": f"INT8, INT16+EXT-INT16, {_FLOATS}, {_FP8}",
    "CLAMP": f"INT8, INT16+EXT-INT16, {_FLOATS}",
    "CEIL COS ERF EXP FLOOR LOG POW RECIPROCAL REDUCE_PRODUCT RSQRT SIGMOID SIN TANH": _FLOATS,
    "ADD SUB": f"INT32*, {_FLOATS}",
    "ARITHMETIC_RIGHT_SHIFT BITWISE_AND BITWISE_NOT BITWISE_OR BITWISE_XOR": _INTS,
    "INTDIV": "INT32*",
    "LOGICAL_AND LOGICAL_NOT LOGICAL_OR LOGICAL_XOR REDUCE_ALL REDUCE_ANY": "BOOL*",
    "LOGICAL_LEFT_SHIFT LOGICAL_RIGHT_SHIFT": _SHARED_INTS,
    "ABS MAXIMUM MINIMUM REDUCE_SUM": f"INT32, {_FLOATS}",
    "MUL": "INT8 INT32, INT16 INT32, INT32 INT32*, FP16 FP16, BF16 BF16, FP32 FP32",
    "TABLE": "INT8 INT8, INT16 INT32+EXT-INT16",
    "CLZ": "INT32",
    "NEGATE REDUCE_MAX REDUCE_MIN": f"{_INTS}, {_FLOATS}",
    "SELECT": f"BOOL*, {_INTS}, {_FLOATS}",
    "EQUAL GREATER GREATER_EQUAL": _pairs(f"INT32, {_FLOATS}", "BOOL"),
    "CONCAT": f"BOOL*, INT8, INT16+EXT-INT16, INT32, {_FLOATS}, {_FP8}",
    "PAD RESHAPE REVERSE SLICE TILE TRANSPOSE": f"BOOL*, {_INTS}, {_FLOATS}, {_FP8}",
    "GATHER SCATTER": _pairs(f"{_INTS}, {_FLOATS}, {_FP8}", "INT32"),
    "RESIZE": "INT8 BILINEAR INT32, INT8 NEAREST INT8, INT16 BILINEAR INT48, "
    "INT16 NEAREST INT16+EXT-INT16, FP16 BILINEAR FP16, FP16 NEAREST FP16, BF16 BILINEAR BF16, "
    "BF16 NEAREST BF16, FP32 BILINEAR FP32, FP32 NEAREST FP32",
    "CAST": ", ".join(map(" ".join, permutations(("BOOL", "INT8", "INT16", "INT32"), 2)))
    + f", {_both_ways(f'{_INTS}, {_FP8}', _FLOATS)}, {_both_ways('FP32', 'FP16, BF16')}",
    "RESCALE": _pairs(f"{_INTS}, INT48", _INTS),
    "CONST IDENTITY": f"BOOL*, {_SHARED_INTS}, INT4, INT48, {_FLOATS}, {_FP8}",
    "CONST_SHAPE": "SHAPE*",
    "VARIABLE_READ VARIABLE_WRITE": "INT8, FP16, FP32",
}
_EXTENSION_OF = {"INT4": "EXT-INT4", "INT48": "EXT-INT16"} | {
    type: f"EXT-{type}" for type in ("BF16", "FP8E4M3", "FP8E5M2")
}
ROWS = {op: rows for ops, rows in TYPES.items() for op in ops.split()}


def _row(text):
    text, _, extension = text.partition("+")
    types = tuple(text.removesuffix("*").split())
    profile = "PRO-FP" if "FP" in text or "BF" in text else "PRO-INT"
    extensions = frozenset(filter(None, [extension, *map(_EXTENSION_OF.get, types)]))
    return types, None if text.endswith("*") else profile, extensions


def test_every_operator_with_types_is_listed():
    assert set(ROWS) == {op.name for op in operators("1.0") if op.rows}


@pytest.mark.parametrize("op", ROWS)
def test_rows_with_their_profile_and_extensions(op):
    declared = operator(op, "1.0").rows
    found = {(row.types, row.profile, frozenset(row.extensions)) for row in declared}
    assert found == set(map(_row, ROWS[op].split(", ")))
