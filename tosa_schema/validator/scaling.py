"""Faults in the declaration and the scales of a block-scaled tensor."""

from collections.abc import Iterator

from tosa_schema.ir import Value
from tosa_schema.ops.declaration import Code
from tosa_schema.ops.layout import BLOCKS_SPLIT
from tosa_schema.spec.dtypes import BLOCK, BLOCK_SHAPE, SCALE_TYPE, SCALED
from tosa_schema.text import counted
from tosa_schema.validator.codes import GRAPH_CODES, graph_code

WRONG_BLOCK_SCALING = graph_code(
    "WrongBlockScaling",
    "A tensor has a scale_type or a block_shape, but is of no block-scaled type.",
    f"Set both, to {SCALE_TYPE} and {BLOCK_SHAPE}, on values of {', '.join(SCALED)}; or neither.",
    since="1.1",
)
SCALE_DATA_TOO_SHORT = graph_code(
    "ScaleDataTooShort",
    "A block-scaled constant has fewer scales than blocks.",
    f"Write one byte of scale_data for each {BLOCK} values.",
    since="1.1",
)
GRAPH_CODES[BLOCKS_SPLIT] = GRAPH_CODES[WRONG_BLOCK_SCALING]


def scaling_faults(value: Value) -> Iterator[tuple[Code, str]]:
    if value.stray_scaling:
        scale_type, block_shape = value.stray_scaling
        message = f"is {value.type} with scale_type {scale_type} and block_shape {block_shape}"
        yield WRONG_BLOCK_SCALING, message
    if not (value.block_shape and value.has_shape):
        return
    if not value.shape or (value.shape[-1] > 0 and value.shape[-1] % BLOCK):
        message = f"is {value.describe()}, expected a last axis of whole blocks of {BLOCK}"
        yield BLOCKS_SPLIT, message
    elif value.constant or (value.variable is not None and value.data):
        found, needed = len(value.scale_data), value.size // BLOCK
        if found < needed:
            message = f"has {counted(found, 'scale')}, but {value.describe()} needs {needed:,}"
            yield SCALE_DATA_TOO_SHORT, message
