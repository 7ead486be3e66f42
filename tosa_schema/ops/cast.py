"""CAST."""

from itertools import permutations, product
from typing import Any

import numpy as np

from tosa_schema.codec.arrays import with_scales
from tosa_schema.ir import Value
from tosa_schema.numerics.reals import dequantized, quantized
from tosa_schema.ops.arithmetic import saturated
from tosa_schema.ops.declaration import Call, Code, Gap, any_of, rows
from tosa_schema.ops.precision import HALF_ULP, Precision
from tosa_schema.ops.unary import unary
from tosa_schema.spec.dtypes import (
    ALL_FLOATS,
    BLOCK_SCALED,
    DTYPES,
    FLOATS,
    FP8,
    INTS,
    RANGES,
    dtype_of,
)
from tosa_schema.spec.tensors import Array


@Code(
    "CastInputUnsignedInvalidType",
    "CAST has input_unsigned set, but its input is no integer.",
    "Clear the flag.",
).rule(since="1.1")
def _only_integers_unsigned(call: Call) -> str | None:
    if call.params["input_unsigned"] and DTYPES[call.types["input"]].kind != "signed":
        return f"input_unsigned is set, but the input is {call.types['input']}"
    return None


def _cast(call: Call, input: Array) -> Array:
    source, target = call.types["input"], call.types["output"]
    if element := DTYPES[target].element:
        return with_scales(*quantized(input, element), target)
    if source in BLOCK_SCALED:
        return dequantized(input)
    if call.params.get("input_unsigned"):
        input = input.view(f"u{input.itemsize}")
    if target not in ALL_FLOATS:
        if source not in ALL_FLOATS or target == "BOOL":
            return input.astype(dtype_of(target))
        # The specification leaves NaN open; 0 is what Arm's processors give.
        return saturated(np.nan_to_num(np.rint(input.astype(np.float64))), target)
    if (source, target) == ("INT32", "BF16"):
        # Rounding to FP32 first could land on a tie; a sticky bit keeps it on the right side.
        low = input & 0xFF
        large = (input >= 2**24) | (input <= -(2**24))
        input = np.where(large & (low != 0), input - low | 0x100, input)
    return input.astype(np.float32)


def _canonicalize(parameters: dict[str, Any], source: Value, result: Value) -> None:
    integers = source.type in RANGES and result.type in RANGES
    if integers and (result.type == "BOOL" or DTYPES[result.type].bits <= DTYPES[source.type].bits):
        parameters.pop("input_unsigned", None)  # nothing is extended


def _precision(call: Call) -> Precision:
    if call.types["input"] in BLOCK_SCALED:
        return Precision("FROM_BLOCK")
    may_truncate = call.types["input"] in ALL_FLOATS
    return Precision("ULP", ulp=0.5, ulp_lower=1 if may_truncate else 0)


_TIE = Gap(
    "tie",
    "of a float halfway between two integers, which may go either way up to 0.50",
    until="0.50",
    undefined=True,
)


def _latitude(call: Call, got: Array, input: Array) -> Array:
    """NaN may become any integer. An early tie may go either way."""
    if call.types["input"] not in ALL_FLOATS or call.types["output"] == "BOOL":
        return np.zeros(got.shape, bool)
    is_neighbour = np.abs(got - input) == 0.5
    return np.asarray(np.isnan(input) | is_neighbour & _TIE.covers(call.node.version))


def _both_ways(these: tuple[str, ...], those: tuple[str, ...]) -> list[str]:
    return [text for a, b in product(these, those) for text in (f"{a} {b}", f"{b} {a}")]


OPERATORS = (
    unary(
        "CAST",
        (
            *rows(*(f"{a} {b}" for a, b in permutations(("BOOL", *INTS), 2))),
            *rows(*_both_ways(INTS, FLOATS), *_both_ways(FLOATS, FP8)),
            *rows(*_both_ways(("FP32",), ("FP16", "BF16")), since="0.50"),
            *rows(
                *_both_ways(("INT64",), ("BOOL", "INT32")),
                *_both_ways(("BOOL",), ("FP32",)),
                *_both_ways((any_of(*FLOATS, *FP8),), (any_of(*BLOCK_SCALED),)),
                since="1.1",
            ),
        ),
        _cast,
    )._replace(
        columns=("input", "output"),
        rules=(_only_integers_unsigned,),
        converts=True,
        model_may_not_wrap=True,
        monotone=True,
        can_overflow=False,
        makes_nan=False,
        precision={**HALF_ULP, "1.0": _precision},
        latitude=_latitude,
        freedoms=(_TIE,),
        canonicalize=_canonicalize,
        chapter="type_conversion",
        table_optional=True,  # no table, as in 1.0, means no flag
    ),
)
