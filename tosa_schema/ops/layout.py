"""PAD, SLICE and TILE, and what all operators that only move elements share."""

from collections.abc import Iterator
from math import prod

import numpy as np

from tosa_schema.numerics.samples import Domain
from tosa_schema.ops import rules
from tosa_schema.ops.canonical import in_own_type
from tosa_schema.ops.declaration import Call, Code, Kernel, Operator, Revision, any_of, rows
from tosa_schema.ops.rules import NOT_SCALAR, UP_TO_4D
from tosa_schema.spec.dtypes import BLOCK, BLOCK_SCALED, FLOATS, FP8, INTS
from tosa_schema.spec.signatures import Parameter, Vector
from tosa_schema.spec.tensors import Array


def input_rank(call: Call) -> int:
    return len(call.shapes["input"])


def _pad_amounts(call: Call) -> list[tuple[int, int, int]]:
    padding = call.params["padding"]
    return list(zip(padding[::2], call.shapes["input"], padding[1::2], strict=True))


def _pad(call: Call, input: Array) -> Array:
    result = np.full(call.shapes["output"], np.array(call.params["pad_const"]).astype(input.dtype))
    result[tuple(slice(before, before + size) for before, size, _ in _pad_amounts(call))] = input
    return result


@Code(
    "InputSizeStartLengthMismatch",
    "The start or size of SLICE does not have one entry per axis of the input.",
    "Give both an entry for every axis.",
).rule(spoils=("start", "size"))
def _one_entry_per_axis(call: Call) -> str | None:
    names: tuple[Vector, ...] = ("start", "size")
    rank = input_rank(call)
    for name in names:
        if call.length(name) != rank:
            return f"{name} has {call.length(name)} values, but the input has rank {rank}"
    return None


@Code(
    "StartSizeOutsideBounds",
    "A slice reaches past the end of the input.",
    "Keep start plus size within the input; PAD the input if it must be larger.",
).rule()
def _slice_within_input(call: Call) -> str | None:
    entries = zip(call.params["start"], call.params["size"], call.shapes["input"], strict=False)
    for axis, (start, size, limit) in enumerate(entries):
        if start + size > limit:
            return f"axis {axis}: start {start} + size {size} exceeds the input's size {limit}"
    return None


BLOCKS_SPLIT = Code(
    "WrongScaledBlockShapeDimension",
    f"The last axis of a block-scaled tensor is no multiple of {BLOCK}, or its blocks are split.",
    "PAD the last axis before the CAST that quantizes. SLICE it at the borders of blocks, and "
    "leave it in its place in TRANSPOSE.",
)


@BLOCKS_SPLIT.rule(since="1.1")
def _slice_at_block_border(call: Call) -> str | None:
    if call.types["input"] in BLOCK_SCALED and (start := sum(call.params["start"][-1:])) % BLOCK:
        return f"the slice starts at {start} in the last axis, expected a multiple of {BLOCK}"
    return None


def _slice(call: Call, input: Array) -> Array:
    entries = zip(call.params["start"], call.params["size"], strict=True)
    return input[tuple(slice(start, start + size) for start, size in entries)].copy()


def _tiling(call: Call) -> list[tuple[int, int]]:
    return list(zip(call.shapes["input"], call.params["multiples"], strict=True))


_PLAIN_ROWS = rows("BOOL", any_profile=True) + rows(*INTS, "INT64", *FLOATS, *FP8)
SCALED_ROWS = rows(any_of(*BLOCK_SCALED), since="1.1")
ROWS = _PLAIN_ROWS + SCALED_ROWS
SHAPE_ROW = rows("SHAPE", until="0.80")
NO_SCALARS: Revision = {"ranks": {"input": NOT_SCALAR}}


def moving(name: str, kernel: Kernel, *shapes: Parameter) -> Operator:
    """An operator that only moves elements. `shapes` are the parameters that became SHAPEs."""
    return Operator(
        name,
        ("input output",),
        ROWS,
        kernel=kernel,
        fixed_types=dict.fromkeys(shapes, ("SHAPE",)),
        moves_data=True,
        makes_nan=False,
        chapter="data_layout",
        scratch=rules.no_scratch,
    )


def _growth(call: Call) -> Iterator[tuple[int, int]]:
    return zip(call.shapes["input"], call.shapes["output"], strict=False)


def _even_padding(call: Call) -> Domain:
    return Domain(
        exactly=tuple(n for a, b in _growth(call) for n in ((b - a) // 2, (b - a + 1) // 2))
    )


SLICE = moving("SLICE", _slice, "start", "size")._replace(
    infer=lambda call: call.params["size"],
    domains={
        "start": lambda call: Domain(exactly=tuple((a - b) // 2 for a, b in _growth(call))),
        "size": lambda call: Domain(exactly=call.shapes["output"]),
    },
    ranks={"input": UP_TO_4D},
    rules=(
        _one_entry_per_axis,
        rules.at_least(
            Code("StartSmallerZero", "A start is negative.", "Add the axis's size to it."),
            "start",
            0,
        ),
        rules.at_least(
            Code(
                "SizeSmallerEqualZero",
                "A size of SLICE is 0 or negative. -1 has no special meaning.",
                "Write the number of elements to take.",
            ),
            "size",
            1,
        ),
    ),
    size_rules=(
        rules.ranks_match,
        _slice_within_input,
        rules.output_shape("Size", "The output's shape is not the size of SLICE."),
    ),
    changes={"0.60": NO_SCALARS},
)
OPERATORS = (
    moving("PAD", _pad, "padding")._replace(
        columns=("input output pad_const",),
        rows=_PLAIN_ROWS,
        makes_nan=True,
        domains={"padding": _even_padding},
        canonicalize=in_own_type("pad_const"),
        infer=lambda call: tuple(map(sum, _pad_amounts(call))),
        lengths={"padding": lambda call: 2 * input_rank(call)},
        rules=(
            rules.at_least(rules.PAD_SMALLER_ZERO, "padding", 0),
            rules.fits_type("pad_const", lambda call: call.types["input"]),
        ),
        size_rules=(
            rules.ranks_match,
            rules.output_shape(
                "Pad",
                "An output size is not the input's plus the two paddings.",
                working=lambda call, a: "pad {} + input {} + pad {}".format(*_pad_amounts(call)[a]),
            ),
        ),
        changes={"0.60": NO_SCALARS},
    ),
    SLICE._replace(rules=(*SLICE.rules, _slice_at_block_border)),
    moving(
        "TILE", lambda call, input: np.tile(input, call.params["multiples"]), "multiples"
    )._replace(
        infer=lambda call: tuple(size * times for size, times in _tiling(call)),
        domains={"multiples": lambda call: Domain(exactly=tuple(b // a for a, b in _growth(call)))},
        ranks={"input": UP_TO_4D},
        lengths={"multiples": input_rank},
        size_rules=(
            rules.ranks_match,
            rules.output_shape(
                "TileMultiples",
                "An output size is not the input's times the multiple.",
                working=lambda call, axis: "input {} * {}".format(*_tiling(call)[axis]),
            ),
        ),
        scratch=lambda call: 4 * prod(call.shapes["output"]),
        changes={"0.60": NO_SCALARS},
    ),
)
