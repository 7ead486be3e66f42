"""What each version of the specification allows the result of one operator."""

from collections.abc import Mapping
from math import ceil
from typing import NamedTuple, TypeVar

import numpy as np

from tosa_schema.ops.precision import EXACT, NO_ERROR, Precision, ulps
from tosa_schema.ops.rescale import is_unsigned
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, SCALED
from tosa_schema.spec.tensors import Array
from tosa_schema.spec.versions import OLDEST, between
from tosa_schema.suites.compliance import can_state, dot_product, early_dot_product
from tosa_schema.suites.reference import Evaluated, quantizes

_MIN_DOT_PRODUCTS = 1000
_T = TypeVar("_T")


class Leeway(NamedTuple):
    """What a version allows any result, and what its reference model took besides."""

    flushed_inputs: bool
    """Whether subnormal operands may be taken for zero."""
    open_underflow: bool
    """Whether a result below the least normal value may be anything from zero to that value."""
    truncated: tuple[str, ...]
    """The types whose results the version's reference model cuts off, or does not round at all."""


_LEEWAY = {
    OLDEST: Leeway(True, False, ("BF16",)),
    "0.90": Leeway(True, True, ("BF16",)),
    "1.0": Leeway(True, False, ()),
}


def _in_force(by_version: Mapping[str, _T], version: str) -> _T | None:
    return next(
        (row for since, row in reversed(list(by_version.items())) if between(version, since)), None
    )


def leeway(version: str) -> Leeway:
    return _in_force(_LEEWAY, version) or _LEEWAY[OLDEST]


def bounds_variance(exact: Array, version: str) -> bool:
    """Whether the variance of a dot product is bounded on data that is not the specification's."""
    return between(version, "0.80", "0.90") and np.unique(exact).size >= _MIN_DOT_PRODUCTS


def _factor_types(step: Evaluated) -> set[str]:
    """The types of the elements that a dot product multiplies."""
    operands = zip(step.node.signature.operands, step.node.inputs, strict=False)
    types = [value.type for name, value in operands if not name.endswith(("bias", "_scale"))]
    return {DTYPES[type].element or type for type in types}


def _dot_product(step: Evaluated, terms: int, version: str) -> Precision:
    """Versions before 0.60, which have no rule, get the first one."""
    if between(version, until="0.90"):
        has_bias = len(step.operands) == 3 and bool(step.operands[2].any())
        return early_dot_product(terms + has_bias)
    stated = step.node.parameters.get("acc_type")
    accumulator = stated if stated in ALL_FLOATS else step.type
    spare_bits = DTYPES[accumulator].precision - DTYPES[step.type].precision
    has_bias = "bias" in step.node.signature.operands
    rule = dot_product(ceil(terms / 2 ** (spare_bits / 2)) + has_bias)
    if between(version, until="1.0"):
        return rule
    # From 1.1, FP32 may be worked out in BF16 pieces, and small floats summed in less than FP32.
    factors = _factor_types(step)
    if factors <= SCALED.keys() and accumulator == "FP32":
        absolute, variance = (max(rule.ksb, min(rule.ksb, 64) * 2**bits) for bits in (10, 20))
        return rule._replace(abs_bound=2 * absolute, variance_error_bound=1.6 * variance)
    return rule._replace(abs_bound=3 * rule.abs_bound) if factors == {"FP32"} else rule


def specified(step: Evaluated, version: str) -> Precision | None:
    """The rule for an operator's results. None where the version has none."""
    call, declared, element = step.call, step.call.operator, DTYPES[step.type].element
    if quantizes(step.node) or (element and declared.precision):
        return ulps(2 if (element or step.type) == "FP8E4M3" else 1)
    if step.type not in ALL_FLOATS:
        if step.node.parameters.get("rounding_mode") == "INEXACT_ROUND":
            return Precision("RESCALE_INEXACT", unsigned_data=is_unsigned(call, "output"))
        return EXACT
    if declared.dot_product:
        return _dot_product(step, declared.dot_product.terms(call), version)
    stated = _in_force(NO_ERROR if declared.moves_data else declared.precision, version)
    rule = stated(call) if callable(stated) else stated
    if rule and rule.mode == "MAX_RELATIVE":  # which is relative to the largest input
        sizes = np.abs(step.operands[0])
        return rule._replace(max=float(sizes.max(initial=0, where=np.isfinite(sizes))))
    return rule


def carried_rule(
    rule: Precision, step: Evaluated | None, source: str, target: str
) -> Precision | None:
    """A descriptor's rule in another version: the same, unless the specification's has changed.

    `step` is the graph's only operator, if it has but one. None if the target's tools have no rule.
    """
    new = specified(step, target) if step and rule.mode != "FP_SPECIAL" else None
    if step and new and (new != specified(step, source) or not can_state(rule, target)):
        rule = new._replace(s=rule.s)
    return rule if can_state(rule, target) else None
