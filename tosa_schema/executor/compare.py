"""When two results count as the same."""

import numpy as np

from tosa_schema.spec.dtypes import DTYPES, RANGES, SCALE_TYPE
from tosa_schema.spec.tensors import Array
from tosa_schema.text import listed

BOUNDS = {"FP32": 2e-5, "FP16": 5e-3, "BF16": 1.6e-2}
"""The error allowed in each element, as a share of its scale.

Every other type, FP8 too, must be exact.
"""

_OUTLIER = 16


def _scales(expected: Array) -> Array:
    """Per element, the size that its error is measured against.

    A sum that cancels has the error of its terms, so that is the tensor's largest value. But a mask
    of -1e9 must not excuse the other elements: values far above the median count only for
    themselves.
    """
    sizes: Array = np.where(np.isfinite(expected), np.abs(expected), 0.0)
    distinct = np.unique(sizes[sizes > 0])
    if not distinct.size:
        return sizes
    return sizes.clip(min(distinct[-1], _OUTLIER * distinct[(distinct.size - 1) // 2]), None)


def difference(got: Array, want: Array, type: str) -> str | None:
    """How two arrays of a TOSA type differ, or None if they agree.

    Signed and unsigned integers of one width are compared by their bits, as 1.0 stores both
    alike. NaN matches only NaN, and an infinity only itself.
    """
    got, want = np.asarray(got), np.asarray(want)
    if got.shape != want.shape and not (got.size == want.size == 1):
        return f"the shape is {listed(got.shape)}, expected {listed(want.shape)}"
    if want.dtype.names:  # block-scaled: under a scale of NaN, any value is right
        defined = ~np.isnan(want["scale"].astype(np.float64))
        if found := difference(got["scale"], want["scale"], SCALE_TYPE):
            return f"in the scales, {found}"
        values = np.where(defined, got["value"], want["value"])
        return difference(values, want["value"], DTYPES[type].element or type)
    a, b, allowed = got.ravel(), want.ravel(), None
    if type in RANGES:
        if {a.dtype.kind, b.dtype.kind} == {"i", "u"} and a.itemsize == b.itemsize:
            a = a.view(b.dtype)
        wrong = a != b
    else:
        with np.errstate(all="ignore"):
            a, b = a.astype(np.float64), b.astype(np.float64)
            wrong = ~((a == b) | (np.isnan(a) & np.isnan(b)))
            if wrong.any():
                allowed = BOUNDS.get("FP32" if type == "FLOAT" else type, 0.0) * _scales(b)
                wrong &= ~(np.abs(a - b) <= allowed)
    if not wrong.any():
        return None
    at = int(wrong.argmax())
    within = f" within {allowed[at]:.3g}" if allowed is not None and allowed[at] else ""
    return first_difference(wrong.reshape(want.shape), a, b) + within


def first_difference(wrong: Array, got: Array, want: Array) -> str:
    """Counts the elements that are `wrong`, and shows the first."""
    at = int(wrong.argmax())
    index = listed([int(i) for i in np.unravel_index(at, wrong.shape)]) if wrong.ndim else "it"
    counts = f"{int(wrong.sum()):,} of {wrong.size:,} values differ"
    return f"{counts}: {index} is {got.flat[at]}, expected {want.flat[at]}"
