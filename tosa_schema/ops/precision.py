"""The vocabulary in which an operator declares how far its float results may be off."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from tosa_schema.ops.call import Call
from tosa_schema.spec.tensors import Array


class Precision(NamedTuple):
    """A rule for the precision of a result. Its fields are named as in Arm's descriptors."""

    mode: str
    ulp: float = 0
    ulp_lower: float = 0
    """The units in the last place towards zero, if they are not `ulp`."""
    s: float = -1
    """Which of the specification's data sets a dot product runs on."""
    ksb: float = 0
    abs_bound: float = 0
    variance_error_bound: float = 0
    lower_bound: float = 0
    base_bound: float = 0
    normal_divisor: float = 1
    bound_as_magnitude: bool = False
    max_compare: float = 0
    n: float = 0
    any_order: bool = False
    """Whether a partial product may overflow or underflow. `bounds_file_required` says so."""
    max: float = 0
    scale: float = 0
    ulp_bound: float = 0
    unsigned_data: bool = False

    @property
    def is_product(self) -> bool:
        """Whether the error grows with each of `n` factors."""
        return self.mode == "REDUCE_PRODUCT"


Precisions: TypeAlias = Mapping[str, Precision | Callable[[Call], Precision]]
"""The rule that holds from each version on, oldest first."""


def ulps(count: float) -> Precision:
    return Precision("ULP", ulp=count)


EXACT, ABS_ERROR = Precision("EXACT"), Precision("ABS_ERROR")
# Versions before 0.60 ask for no precision.
NO_ERROR: Precisions = {"0.60": EXACT}
HALF_ULP: Precisions = {"0.60": ulps(0.5)}

Latitude: TypeAlias = Callable[..., Array]
"""Takes the call, a result and the operands; says where that result is allowed too."""


def by_sign_of_zero(call: Call, got: Array, *operands: Array) -> Array:
    """The latitude to take -0 for less than +0."""
    assert call.operator.kernel
    below_zero = -np.finfo(np.float64).smallest_subnormal
    ordered = [
        np.where((x == 0) & np.signbit(x), below_zero, x) if x.dtype.kind == "f" else x
        for x in operands
    ]
    return np.asarray(got == call.operator.kernel(call, *ordered))


class DotProduct(NamedTuple):
    """What the rule for all dot products needs to know of one operator."""

    terms: Callable[[Call], int]
    """KS, the number of products in one result."""
    widens: bool = False
    """Whether operands are converted to the accumulator's type, so only their numbers count."""
    bounded_operands: int = 0
    """How many operands count with their largest magnitude everywhere, without `local_bound`."""
    filter_axes: tuple[int, ...] = ()
    """The axes of the weights that one result sums over, if some weights can meet padding."""
    averages: bool = False
    """Whether the sum is then divided by the number of terms."""
    has_angles: bool = False
    """Whether the weights are sines and cosines of angles that may be rounded."""
    by_terms: Callable[..., list[Array]] | None = None
    """The sums as the specification writes them, if the kernel takes a faster way."""
