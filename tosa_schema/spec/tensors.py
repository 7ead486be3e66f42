"""What a tensor is in memory."""

from math import prod
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Shape: TypeAlias = tuple[int, ...]

MAX_RANK = 32
"""The highest rank of any level."""


def resolve_shape(shape: Shape, count: int) -> Shape | None:
    """RESHAPE's new shape, with the size in place of a -1 that gives it `count` elements.

    None if no size does, or if there is more than one -1.
    """
    if -1 not in shape:
        return shape
    others = -prod(shape)
    if shape.count(-1) > 1 or others <= 0 or count % others:
        return None
    return tuple(count // others if size == -1 else size for size in shape)
