"""From a rule and the reference to the range of values that each element may have."""

import numpy as np

from tosa_schema.errors import ReadError
from tosa_schema.limits import Limits
from tosa_schema.numerics.reals import ulp, unit_of
from tosa_schema.numerics.tolerance import absolute_error
from tosa_schema.ops.declaration import Operator
from tosa_schema.ops.evaluate import evaluate
from tosa_schema.ops.precision import Precision
from tosa_schema.ops.registry import declarations
from tosa_schema.ops.rescale import is_unsigned, scales, value_range, zero_point
from tosa_schema.spec.dtypes import BLOCK_SCALED, DTYPES, DType
from tosa_schema.spec.tensors import Array
from tosa_schema.spec.versions import between
from tosa_schema.suites.products import product_error
from tosa_schema.suites.reference import Evaluated, in_blocks

_LOCAL_BOUND_SINCE = "0.80"
_NORMAL_OPERANDS_SINCE = "1.0"
_PADDING_MULTIPLIED_SINCE = "1.0"
_BY_OPERATOR = ("ABS_ERROR", "PRECOMPUTED", "RESCALE_INEXACT", "DOT_PRODUCT", "FP_SPECIAL")


def _growing_error(rule: Precision, step: Evaluated, dtype: DType) -> Array:
    growth = step.call.operator.error_growth[-1 if rule.base_bound else 0](*step.operands)
    magnitude, factor = step.results[0], growth + rule.base_bound
    if rule.bound_as_magnitude:
        magnitude, factor = growth, np.array(rule.base_bound or 1.0)
    error = absolute_error(dtype, magnitude, factor, rule.lower_bound, rule.normal_divisor)
    # At an infinite operand the formula would allow anything, even NaN for TANH.
    return np.where(np.isfinite(growth), np.maximum(error, rule.max_compare), 0.0)


def _power_error(step: Evaluated, dtype: DType) -> Array:
    (x, y), exact = step.operands, step.results[0]
    exponent = np.log(np.abs(x)) * y
    in_exponent = absolute_error(dtype, exponent, 5.5, np.abs(0.55 * y))
    factor = (3 if dtype.name == "FP32" else 1) + 2 * np.abs(exponent + in_exponent)
    error = exact * np.expm1(in_exponent) + absolute_error(dtype, exact, factor, 0)
    return np.where((x == 0) | (y == 0), 0.0, error)


def _unscaling_error(step: Evaluated, dtype: DType) -> Array:
    """The specification's `tosa_reference_check_from_block`."""
    exact, scales = step.results[0], step.scales(0)
    error = np.maximum(ulp(exact / scales, dtype) * scales, dtype.least_normal)
    return np.where(np.isfinite(exact) & (exact != 0), error, 0.0)


def _can_have(operator: Operator, mode: str) -> bool:
    """Whether a declaration has what the bound of a mode is worked out from."""
    if mode == "ABS_ERROR":
        return bool(operator.error_growth)
    if mode == "PRECOMPUTED":
        return Precision(mode) in operator.precision.values()
    if mode == "RESCALE_INEXACT":
        return ("rounding_mode", "INEXACT_ROUND") in operator.mode_extensions
    return operator.dot_product is not None


def applies(rule: Precision, step: Evaluated | None) -> bool:
    """Whether a rule can bound an output that this operator made."""
    if rule.mode == "FROM_BLOCK":
        return bool(step and step.call.operator.converts and in_blocks(step.node.inputs))
    return rule.mode not in _BY_OPERATOR or bool(step and _can_have(step.call.operator, rule.mode))


def operator_for(rule: Precision, step: Evaluated | None) -> Evaluated:
    """The operator that made an output, if the rule is one for it."""
    if step and applies(rule, step):
        return step
    if rule.mode == "FROM_BLOCK":
        raise ReadError("the mode FROM_BLOCK is for the result of a cast from blocks")
    names = sorted(name for name, op in declarations().items() if _can_have(op, rule.mode))
    raise ReadError(f"the mode {rule.mode} is for a result of {', '.join(names)}")


def allowed_error(rule: Precision, exact: Array, type: str, step: Evaluated | None) -> Array:
    """Each element's allowed error away from zero. One that is not finite sets no limit."""
    dtype = DTYPES[type]
    if rule.mode == "ULP":
        error = ulp(exact, dtype) * rule.ulp
    elif rule.mode == "ABS_ERROR":
        error = _growing_error(rule, operator_for(rule, step), dtype)
    elif rule.mode == "PRECOMPUTED":
        error = _power_error(operator_for(rule, step), dtype)
    elif rule.mode == "FROM_BLOCK":
        error = _unscaling_error(operator_for(rule, step), dtype)
    elif rule.is_product:
        error = product_error(rule, exact, dtype, step)
    elif rule.mode == "MAX_RELATIVE":
        in_ulps = absolute_error(dtype, np.array(float(rule.max)), float(rule.ulp_bound), 0)
        error = np.full_like(exact, max(float(rule.max) * rule.scale, float(in_ulps)))
    else:
        error = np.zeros_like(exact)
    return error.reshape(exact.shape)


def _least_normal(step: Evaluated, operand: int) -> Array | float:
    """The specification names none for values in blocks. Arm's tools take FP32's, once scaled."""
    type, names = step.node.inputs[operand].type, step.node.signature.operands
    if f"{names[operand]}_scale" in names:
        return DTYPES["FP32"].least_normal / (step.scales(operand) * unit_of(type))
    return DTYPES["FP32" if type in BLOCK_SCALED else type].least_normal


def magnitudes(step: Evaluated, version: str, limits: Limits) -> Array:
    """For each result of a dot product, the sum of its terms' magnitudes."""
    node, operands = step.node, [np.abs(operand, dtype=np.float64) for operand in step.operands]
    if between(version, _NORMAL_OPERANDS_SINCE):
        operands = [np.maximum(x, _least_normal(step, index)) for index, x in enumerate(operands)]
    product = step.call.operator.dot_product
    assert product
    if between(version, _LOCAL_BOUND_SINCE) and not node.parameters.get("local_bound"):
        for index, operand in enumerate(operands[: product.bounded_operands]):
            operands[index] = np.full_like(operand, operand.max())
    if product.by_terms:
        return product.by_terms(step.call, operands, limits, absolute=True)[step.position]
    (sums,) = evaluate(step.call, operands, requires=False)
    meets_padding = product.filter_axes and between(version, _PADDING_MULTIPLIED_SINCE)
    if meets_padding and (infinite := ~np.isfinite(operands[1])).any():
        # An implementation may multiply the padding too, and so make NaN of an infinite weight.
        counting = (np.ones_like(operands[0]), infinite * 1.0, np.zeros(1))
        (met,) = evaluate(step.call, counting, requires=False)
        sums = np.where(met < infinite.sum(product.filter_axes).ravel(), np.nan, sums)
    return sums


def rescale_range(step: Evaluated) -> tuple[Array, Array]:
    """The least and greatest result of a RESCALE that may round inexactly."""
    call, (input,) = step.call, step.operands
    if is_unsigned(call, "input"):
        input = input.view(f"u{input.itemsize}")
    multipliers, shifts = scales(call)
    scaled = (input.astype(np.float64) - zero_point(call, "input")).reshape(-1, len(shifts))
    scaled = np.ldexp(scaled * multipliers, -np.array(shifts, np.int32))
    exact = scaled + zero_point(call, "output")
    error = 0.5 + (3 * np.abs(scaled) + np.abs(exact)) * DTYPES["FP32"].epsilon / 2
    least, greatest = np.clip(
        [np.ceil(exact - error), np.floor(exact + error)], *value_range(call, "output")
    ).astype(np.int64)
    return least, greatest
