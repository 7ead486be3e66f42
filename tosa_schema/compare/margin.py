"""How far apart two graphs' floats must be to count as a counterexample. It proves nothing."""

import numpy as np

from tosa_schema.numerics.tolerance import difference
from tosa_schema.spec.dtypes import canonical
from tosa_schema.spec.tensors import Array

MARGINS = {"FP32": 2e-5, "FP16": 5e-3, "BF16": 1.6e-2}
"""As a share of the tensor's scale. In other types every difference counts."""

_OUTLIER = 16


def clear_difference(got: Array, want: Array, type: str) -> str | None:
    """How two arrays differ by more than the margin, if they do.

    A sum that cancels has the error of its terms, so the scale is the tensor's largest value. But a
    mask of -1e9 must not hide the rest: values far above the median count only for themselves.
    """
    if not (share := MARGINS.get(canonical(type))):
        return difference(got, want, type)
    with np.errstate(invalid="ignore"):
        sizes = np.nan_to_num(np.abs(np.asarray(want).astype(np.float64)), posinf=0).ravel()
    if (distinct := np.unique(sizes[sizes > 0])).size:
        sizes = sizes.clip(min(distinct[-1], _OUTLIER * distinct[(distinct.size - 1) // 2]), None)
    return difference(got, want, type, share * sizes)
