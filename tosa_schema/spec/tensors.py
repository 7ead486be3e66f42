"""What a tensor is in memory."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Shape: TypeAlias = tuple[int, ...]

MAX_RANK = 32
"""The highest rank of any level."""
