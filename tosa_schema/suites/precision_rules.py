"""What each version of the specification allows the result of one operator."""

from collections.abc import Callable
from math import ceil, pi, prod
from typing import NamedTuple

import numpy as np

from tosa_schema.ops.rescale import is_unsigned
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, SCALED
from tosa_schema.spec.versions import NEWEST, OLDEST, between
from tosa_schema.suites.bounds import DOT_PRODUCTS, unscales
from tosa_schema.suites.compliance import Precision, dot_product, early_dot_product
from tosa_schema.suites.reference import Evaluated, quantizes

EXACT = Precision("EXACT")
_MIN_DOT_PRODUCTS = 1000


class Leeway(NamedTuple):
    """What a version allows any result, and what its reference model took besides."""

    flushed_inputs: bool
    """Whether subnormal operands may be taken for zero."""
    open_underflow: bool
    """Whether a result below the least normal value may be anything from zero to that value."""
    truncated: tuple[str, ...]
    """The types whose results the version's reference model cuts off, or does not round at all."""
    imprecise: tuple[str, ...]
    """The operators for which that model misses the version's own rule."""


_LEEWAY = {
    OLDEST: Leeway(False, True, ("BF16",), ("FFT2D", "RFFT2D", "RSQRT")),
    "0.90": Leeway(False, True, ("BF16",), ("FFT2D", "RFFT2D")),
    "1.0": Leeway(True, False, (), ()),
}


def leeway(version: str) -> Leeway:
    return next(row for since, row in reversed(_LEEWAY.items()) if between(version, since))


def _terms(step: Evaluated) -> int:
    """KS, the length of the dot product."""
    parameters, first = step.call.params, step.operands[0]
    if step.node.op.startswith("MATMUL"):
        return int(first.shape[-1])
    if step.node.op.startswith("AVG_POOL2D"):
        return int(prod(parameters["kernel"]))
    if step.node.op == "REDUCE_SUM":
        return int(first.shape[parameters["axis"]])
    if step.node.op in ("FFT2D", "RFFT2D"):
        return len(step.operands) * prod(first.shape[1:])
    weight = step.operands[step.node.signature.operands.index("weight")].shape
    return prod(weight[:2] if step.node.op == "DEPTHWISE_CONV2D" else weight[1:])


def _early_dot_product(step: Evaluated) -> Precision:
    has_bias = len(step.operands) == 3 and bool(step.operands[2].any())
    return early_dot_product(_terms(step) + has_bias)


def _accumulator(step: Evaluated) -> str:
    type = step.node.parameters.get("acc_type")
    return type if type in ALL_FLOATS else step.type


def _dot_product(step: Evaluated) -> Precision:
    spare_bits = DTYPES[_accumulator(step)].precision - DTYPES[step.type].precision
    has_bias = "bias" in step.node.signature.operands
    return dot_product(ceil(_terms(step) / 2 ** (spare_bits / 2)) + has_bias)


def _relaxed_dot_product(step: Evaluated) -> Precision:
    """FP32 may be worked out in BF16 pieces, and small floats summed in less than FP32."""
    rule, input = _dot_product(step), DTYPES[step.node.inputs[0].type]
    if (input.element or input.name) in SCALED and _accumulator(step) == "FP32":
        absolute, variance = (max(rule.ksb, min(rule.ksb, 64) * 2**bits) for bits in (10, 20))
        return rule._replace(abs_bound=2 * absolute, variance_error_bound=1.6 * variance)
    return rule._replace(abs_bound=3 * rule.abs_bound) if input.name == "FP32" else rule


def _exp_base(step: Evaluated) -> int:
    return 3 if step.type == "FP32" else 1


def _sine(step: Evaluated) -> Precision:
    least = pi * DTYPES[step.type].least_normal
    return _COSINE._replace(base_bound=2, max_compare=least)


def _resize(step: Evaluated) -> Precision:
    sizes = np.abs(step.operands[0])
    largest = float(sizes.max(initial=0, where=np.isfinite(sizes)))
    return Precision("MAX_RELATIVE", max=largest, scale=0.006, ulp_bound=20)


def _resize_or_copy(step: Evaluated) -> Precision:
    return EXACT if step.node.parameters["mode"] == "NEAREST" else _resize(step)


def _cast(step: Evaluated) -> Precision:
    if unscales(step):
        return Precision("FROM_BLOCK")
    may_truncate = step.node.inputs[0].type in ALL_FLOATS
    return Precision("ULP", ulp=0.5, ulp_lower=1 if may_truncate else 0)


def _product(step: Evaluated) -> Precision:
    return Precision("REDUCE_PRODUCT", n=step.operands[0].shape[step.node.parameters["axis"]])


class _Row(NamedTuple):
    operators: str
    rule: Precision | Callable[[Evaluated], Precision]
    since: str
    until: str = NEWEST


def _ulps(count: float) -> Precision:
    return Precision("ULP", ulp=count)


_ABS_ERROR = Precision("ABS_ERROR")
_COSINE = Precision("ABS_ERROR", base_bound=1, normal_divisor=2, bound_as_magnitude=True)
_DOT_PRODUCTS = " ".join(DOT_PRODUCTS)
# For float results. The last row that fits holds. Versions before 0.60 ask for no precision, and
# get the first rule for dot products only because the bound for networks is too tight for those.
_ROWS = (
    _Row("ABS NEGATE CLAMP MAXIMUM MINIMUM MAX_POOL2D REDUCE_MAX REDUCE_MIN", EXACT, "0.60"),
    _Row("MAX_POOL2D_ADAPTIVE", EXACT, "1.1"),
    _Row("ADD SUB MUL CEIL FLOOR CAST", _ulps(0.5), "0.60"),
    _Row("ADD SUB MUL", lambda step: _ulps(1 if step.type == "BF16" else 0.5), "1.1"),
    _Row("CAST CAST_FROM_BLOCK_SCALED", _cast, "1.0"),
    _Row("RECIPROCAL RSQRT", _ulps(1), "0.60"),
    _Row("RSQRT", _ulps(2), "0.90"),
    _Row("SIGMOID TANH POW EXP LOG ERF", _ulps(5), "0.60"),
    _Row("SIGMOID POW EXP", _ABS_ERROR, "0.90"),
    _Row("TANH", _ABS_ERROR._replace(lower_bound=0.5), "0.90"),
    _Row("EXP", lambda step: _ABS_ERROR._replace(base_bound=_exp_base(step)), "1.0"),
    _Row(
        "TANH",
        lambda step: _ABS_ERROR._replace(lower_bound=0.5, base_bound=4 * _exp_base(step)),
        "1.0",
    ),
    _Row("LOG", _ABS_ERROR._replace(lower_bound=0.5), "1.0"),
    _Row("POW", Precision("PRECOMPUTED"), "1.0"),
    _Row("COS", _COSINE, "1.0"),
    _Row("SIN", _sine, "1.0"),
    _Row("RESIZE", _resize, "1.0"),
    _Row("RESIZE", _resize_or_copy, "1.1"),
    _Row("REDUCE_PRODUCT", _product, "0.60"),
    _Row(_DOT_PRODUCTS, _early_dot_product, OLDEST, "0.90"),
    _Row(_DOT_PRODUCTS, _dot_product, "1.0"),
    _Row(_DOT_PRODUCTS, _relaxed_dot_product, "1.1"),
)
_MOVING_EXACT_SINCE = "0.60"
_SMALL_SETS_SINCE = "1.0"
"""Before it, the variance of a dot product is bounded only over many results."""


def specified(step: Evaluated, version: str) -> Precision | None:
    """The rule for an operator's results. None where the version has none."""
    element = DTYPES[step.type].element
    if quantizes(step.node) or (element and step.node.op == "RESIZE"):
        return _ulps(2 if (element or step.type) == "FP8E4M3" else 1)
    if step.type not in ALL_FLOATS:
        if step.node.parameters.get("rounding_mode") == "INEXACT_ROUND":
            return Precision("RESCALE_INEXACT", unsigned_data=is_unsigned(step.call, "output"))
        return EXACT
    if step.call.operator.moves_data:
        return EXACT if between(version, _MOVING_EXACT_SINCE) else None
    for row in reversed(_ROWS):
        if step.node.op in row.operators.split() and between(version, row.since, row.until):
            rule = row.rule if isinstance(row.rule, Precision) else row.rule(step)
            few = step.results[0].size < _MIN_DOT_PRODUCTS
            if rule.mode == "DOT_PRODUCT" and few and not between(version, _SMALL_SETS_SINCE):
                return rule._replace(variance_error_bound=rule.abs_bound**2)
            return rule
    return None


def carried_rule(rule: Precision, step: Evaluated, source: str, target: str) -> Precision:
    """A descriptor's rule in another version: the same, unless the specification's has changed."""
    new = specified(step, target)
    if new is None or new == specified(step, source) or rule.mode == "FP_SPECIAL":
        return rule
    return new._replace(s=rule.s)
