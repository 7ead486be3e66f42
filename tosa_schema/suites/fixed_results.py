"""Results that the specification fixes, although they lie within the bound on the error."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tosa_schema.numerics.tolerance import first_difference
from tosa_schema.ops.precision import Precision, ulps
from tosa_schema.spec.tensors import Array
from tosa_schema.spec.versions import between
from tosa_schema.suites.reference import Evaluated

_LAST_WITH_TIES_TO_EVEN = "0.80"


class _Demand(NamedTuple):
    where: Array
    result: Array
    reason: str


def _demands(
    rule: Precision | None, got: Array, exact: Array, step: Evaluated, version: str
) -> Iterator[_Demand]:
    operator, input = step.call.operator, step.operands[0]
    if operator.tabled_since and between(version, operator.tabled_since):
        special = ((input == 0) | np.isinf(input)).reshape(exact.shape)
        yield _Demand(special, exact, f"{operator.name} has a fixed result at zero and infinity")
    if rule is None or rule.mode != "ULP":
        return
    # Only a CAST must keep the sign of an exact zero.
    is_signed = (exact != 0) | operator.is_cast
    yield _Demand(is_signed & (got == 0), np.copysign(0.0, exact), "a zero keeps the sign")
    is_rounded = rule == ulps(0.5) and step.type == "FP32"
    if is_rounded and between(version, until=_LAST_WITH_TIES_TO_EVEN):
        nearest = exact.astype(np.float32).astype(np.float64)
        yield _Demand(got != 0, nearest, "FP32 rounds to the nearest value, and ties to even")


def broken_demand(
    rule: Precision | None, got: Array, exact: Array, step: Evaluated, version: str
) -> str | None:
    """How float results, in FP64, miss a value that the specification names."""
    for where, result, reason in _demands(rule, got, exact, step, version):
        same = (got == result) & (np.signbit(got) == np.signbit(result))
        if (wrong := np.asarray(where & ~same & ~np.isnan(exact))).any():
            return f"{first_difference(wrong, got, result)}: {reason}"
    return None
