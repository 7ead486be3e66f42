"""Facts about element types, shapes and version ranges."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from tosa_schema.models import VERSIONS

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Shape: TypeAlias = tuple[int, ...]

OLDEST, NEWEST = VERSIONS[0], VERSIONS[-1]
MAX_RANK = 32
"""The highest rank of any level."""

INTS = ("INT8", "INT16", "INT32")
FLOATS = ("FP16", "BF16", "FP32")
FP8 = ("FP8E4M3", "FP8E5M2")
ALL_FLOATS = frozenset(FLOATS + FP8)
RANGES = {
    "BOOL": (0, 1),
    "INT4": (-7, 7),
    "INT8": (-(2**7), 2**7 - 1),
    "UINT8": (0, 2**8 - 1),
    "INT16": (-(2**15), 2**15 - 1),
    "UINT16": (0, 2**16 - 1),
    "INT32": (-(2**31), 2**31 - 1),
    "INT48": (-(2**47), 2**47 - 1),
    "SHAPE": (-(2**63), 2**63 - 1),
}
"""The least and greatest value of each type that is not a float."""


def between(version: str, since: str = OLDEST, until: str = NEWEST) -> bool:
    """Whether `version` is in a range that includes both its ends."""
    return VERSIONS.index(since) <= VERSIONS.index(version) <= VERSIONS.index(until)


def listed(items: Sequence[object]) -> str:
    """A shape or vector as messages show it."""
    shown = ",".join(map(str, items[:MAX_RANK]))
    return f"[{shown}{',...' if len(items) > MAX_RANK else ''}]"
