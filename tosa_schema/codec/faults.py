"""How the readers say what is wrong with a file, and where."""

import difflib
from collections.abc import Iterable
from typing import Self

from tosa_schema.codec.layout import Field
from tosa_schema.errors import ReadError
from tosa_schema.text import printable

# The values that the 1.1 draft appends to the enums of 1.0, so that a refusal can name them.
_DRAFT_VALUES = {
    ("1.0", "DType"): "FP6E2M3 FP6E3M2 FP4E2M1 FP8UE8M0 INT64 MXINT8",
    ("1.0", "Op"): "MATMUL_T_BLOCK_SCALED CAST_FROM_BLOCK_SCALED CAST_TO_BLOCK_SCALED DIM "
    "CONCAT_SHAPE ADD_SHAPE SUB_SHAPE MUL_SHAPE SLICE_SHAPE EXP2_SHAPE LOG2_CEIL_SHAPE "
    "LOG2_FLOOR_SHAPE MAX_SHAPE MIN_SHAPE MOD_SHAPE DIV_CEIL_SHAPE DIV_FLOOR_SHAPE "
    "ASSERT_EQUAL_SHAPE CONV2D_BLOCK_SCALED MAX_POOL2D_ADAPTIVE AVG_POOL2D_ADAPTIVE "
    "RESHAPE_BLOCK_SCALED ROW_GATHER_BLOCK_SCALED ROW_GATHER MATMUL_T ARGMIN",
}


def path_text(path: Iterable[str | int]) -> str:
    """A place in a document, as in `blocks[0].tensors[3].shape`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


class FileFault(ReadError):
    """A `ReadError` that learns its place while it travels up through the tables."""

    def __init__(self, cause: str, *path: str | int) -> None:
        super().__init__(cause)
        self.path = path

    def inside(self, step: str | int) -> Self:
        self.path = (step, *self.path)
        return self

    def __str__(self) -> str:
        cause = super().__str__()
        return f"{path_text(self.path)}: {cause}" if self.path else cause


def shown(value: object) -> str:
    """A value from a file, short and safe enough for a message."""
    if isinstance(value, dict):
        return "a table"
    if isinstance(value, list | bytes):
        return "a list"
    text = repr(value) if isinstance(value, str) else str(value).lower().replace("none", "null")
    return printable(text if len(text) <= 60 else f"{text[:57]}...")


def suggestion(typed: str, choices: Iterable[str]) -> str:
    """The end of a message that proposes the nearest name, if any is near."""
    by_lower = {choice.lower(): choice for choice in choices}
    near = difflib.get_close_matches(typed[:80].lower(), by_lower, 1, cutoff=0.8)
    return f"; did you mean {by_lower[near[0]]!r}?" if near else ""


def draft_feature(feature: str, *path: str | int) -> FileFault:
    return FileFault(f"{feature} is a feature of the TOSA 1.1 draft, which is not supported", *path)


def unknown_value(field: Field, value: object, version: str) -> FileFault:
    names = _DRAFT_VALUES.get((version, field.wire), "").split()
    for number, name in enumerate(names, len(field.values)):
        if value in (number, name):
            return draft_feature(f"{field.wire} {name}")
    if field.wire == "BlockShape":
        return draft_feature("a block shape")
    hint = suggestion(value, field.values) if isinstance(value, str) else ""
    return FileFault(f"TOSA {version} has no {field.wire} {shown(value)}{hint}")
