"""Holding a result to a rule of precision."""

from typing import NamedTuple

import numpy as np

from tosa_schema.errors import ReadError
from tosa_schema.ir import NormalizedGraph
from tosa_schema.limits import Limits
from tosa_schema.numerics.reals import bits_of, numbers_of, rounding_limit, ulp
from tosa_schema.numerics.tolerance import difference, first_difference, in_range
from tosa_schema.ops.precision import Precision
from tosa_schema.ops.rescale import is_unsigned
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, MXINT8_UNIT, RANGES
from tosa_schema.spec.tensors import Array
from tosa_schema.suites.bounds import allowed_error, magnitudes, operator_for, rescale_range
from tosa_schema.suites.fixed_results import broken_demand
from tosa_schema.suites.precision_rules import bounds_variance, leeway
from tosa_schema.suites.products import by_another_order, left_the_range
from tosa_schema.suites.reference import Evaluated, quantizes
from tosa_schema.suites.rounding import by_pseudocode

# MXINT8 as a float that has a single exponent.
_FIXED_POINT = DTYPES["MXINT8"]._replace(least=-2.0, greatest=2 - MXINT8_UNIT)


def scale_outputs(graph: NormalizedGraph) -> dict[str, str]:
    """For each output with the values of a CAST_TO_BLOCK_SCALED, the output with their scales."""
    return {
        node.outputs[0].name: node.outputs[1].name
        for node in (graph.entry.nodes if graph.entry else ())
        if quantizes(node) and len(node.outputs) == 2 and set(node.outputs) <= set(graph.outputs)
    }


class Standard(NamedTuple):
    """What one output is held to."""

    rule: Precision
    exact: Array
    type: str
    step: Evaluated | None
    version: str
    given: bool
    """Whether the rule is the descriptor's, and so means what it does to Arm's verifier."""
    limits: Limits

    def problem(self, got: Array) -> str | None:
        """How a result of the right shape breaks the rule, if it does."""
        mode = self.rule.mode
        if mode == "RESCALE_INEXACT":
            return self._inexact_rescale(got)
        if (element := DTYPES[self.type].element) and mode == "ULP":
            return self._quantized(got, element)
        if self.type not in ALL_FLOATS:
            if mode != "EXACT":
                raise ReadError(f"the mode {mode} is for floats, not for {self.type}")
            return difference(got, self._closest_allowed(got), self.type)
        got = got.astype(np.float64)
        check = {"DOT_PRODUCT": self._dot_product, "FP_SPECIAL": self._special_values}
        found = check.get(mode, self._within_bounds)(got)
        if found or self.given or not self.step:
            return found
        return broken_demand(self.rule, got, self.exact, self.step, self.version)

    def untruncated(self, got: Array) -> Array:
        """The reference in place of each element that is the reference cut off."""
        got = got.astype(np.float64)
        lost = (self.exact - got) * np.sign(self.exact)
        return np.where((lost >= 0) & (lost < ulp(self.exact, DTYPES[self.type])), self.exact, got)

    def explained(self, got: Array) -> Array:
        """Where a result that meets the rule is far off for a cause other than rounding."""
        got = got.astype(np.float64)
        if self.rule.is_product:
            return by_another_order(got, self.exact, DTYPES[self.type], self.step)
        if self.rule.mode == "DOT_PRODUCT":
            return np.asarray(np.isnan(got) & np.isnan(self._magnitudes()))
        return np.zeros(got.shape, bool)

    def _closest_allowed(self, got: Array) -> Array:
        """The reference, but `got` where the operator has the latitude to give that."""
        step = self.step
        if not (step and step.call.operator.latitude and self.type in RANGES):
            return self.exact
        made = got.reshape(step.results[0].shape)
        allowed = step.call.operator.latitude(step.call, made, *step.operands)
        return np.where(allowed.reshape(got.shape), got, self.exact)

    def _first(
        self, wrong: Array, got: Array, exact: Array, bound: Array, scales: Array | None = None
    ) -> str | None:
        """Describes the first element that is `wrong`, if there is one."""
        if not wrong.any():
            return None
        at, rule = int(wrong.argmax()), self.rule
        name = f"{rule.ulp:g} ulp" if rule.mode == "ULP" else rule.mode
        if rule.ulp_lower and scales is None:
            name += f", {rule.ulp_lower:g} towards zero"
        scale = "" if scales is None else f" at the scale {scales.flat[at]:g}"
        error = abs(got.flat[at] - exact.flat[at])
        detail = f"the error is {error:.6g}, the bound {bound.flat[at]:.6g} ({name})"
        return f"{first_difference(wrong, got, exact)}{scale}: {detail}"

    def _quantized(self, got: Array, element: str) -> str | None:
        """The specification's `tosa_reference_check_scale`: values count at their own scale."""
        scales, wanted = numbers_of(got["scale"]), numbers_of(self.exact["scale"])
        free, step = np.isnan(wanted), self.step
        if (wrong := ~(free | ((wanted / 2 <= scales) & (scales <= wanted * 2)))).any():
            found = first_difference(wrong, scales, wanted)
            return f"in the scales, {found}, or half or twice that"
        unrounded = step.operands[0] if step and quantizes(step.node) else numbers_of(self.exact)
        exact, values = unrounded.reshape(got.shape) / scales, numbers_of(got) / scales
        if element == "MXINT8":
            dtype, bound = _FIXED_POINT, np.full_like(exact, self.rule.ulp * MXINT8_UNIT)
        else:
            dtype, bound = DTYPES[element], self.rule.ulp * ulp(exact, DTYPES[element])
        right = in_range(values, exact, np.abs(exact) - bound, np.abs(exact) + bound, dtype)
        return self._first(~(free | right), values, exact, bound, scales)

    def _within_bounds(self, got: Array) -> str | None:
        dtype, size = DTYPES[self.type], np.abs(self.exact)
        outward = allowed_error(self.rule, self.exact, self.type, self.step)
        # An infinite bound sets no limit on a finite result. To Arm's verifier, nor does NaN.
        is_open = np.isfinite(self.exact) & (np.isinf(outward) | self.given)
        outward = np.where(np.isfinite(outward) | is_open, outward, 0.0)
        inward = ulp(self.exact, dtype) * self.rule.ulp_lower if self.rule.ulp_lower else outward
        value, normal = np.where(self.exact < 0, -got, got), dtype.least_normal
        least, greatest = size - inward, size + outward
        if leeway(self.version).open_underflow and self.rule.mode != "EXACT":
            least = np.where(least < normal, np.minimum(least, 0), least)
            greatest = np.maximum(greatest, normal)
        right = in_range(got, self.exact, least, greatest, dtype)
        right |= ~np.isfinite(outward)
        if self.rule.is_product:
            right |= left_the_range(self.rule, got, self.exact, dtype, self.step, self.version)
        return self._first(~right, got, self.exact, np.where(value < size, inward, outward))

    def _magnitudes(self) -> Array:
        step = operator_for(self.rule, self.step)
        return magnitudes(step, self.version, self.limits).reshape(self.exact.shape)

    def _dot_product(self, got: Array) -> str | None:
        """The specification's `tosa_reference_check_dotproduct`."""
        rule, dtype, sums = self.rule, DTYPES[self.type], self._magnitudes()
        half_ulp, overflow = dtype.epsilon / 2, rounding_limit(self.type)
        unit = np.where(sums == 0, 0.0, np.maximum(sums * half_ulp, dtype.least_normal))
        free = ~(sums * (1 + rule.abs_bound * half_ulp) < overflow) | np.isnan(self.exact)
        errors = np.where(free | (got == self.exact), 0.0, (got - self.exact) / unit)
        wrong = ~(np.abs(errors) <= rule.abs_bound) | (np.isnan(self.exact) & ~np.isnan(got))
        wrong |= np.isinf(self.exact) & np.isfinite(got)  # no order of the sum loses an infinity
        if wrong.any() and self.step and not self.given:  # it binds only on the standard data sets
            excused = wrong & by_pseudocode(self.step, got, self.limits).reshape(got.shape)
            wrong, errors = wrong & ~excused, np.where(excused, 0.0, errors)
        if wrong.any():
            return self._first(wrong, got, self.exact, np.where(free, 0, unit * rule.abs_bound))
        if not (self.given or bounds_variance(self.exact, self.version)):
            return None
        squares = float(rule.variance_error_bound) * errors.size
        totals = [("squared errors", float((errors**2).sum()), squares)]
        if 3 <= rule.s <= 5:  # the data sets whose errors have no reason to lean one way
            totals.append(("errors", abs(float(errors.sum())), (10 * squares) ** 0.5))
        for what, total, bound in totals:
            if total > bound:
                worst = np.abs(errors) == np.abs(errors).max()
                return (
                    f"the sum of the {what} is {total:.6g} units, the bound {bound:.6g} "
                    f"(DOT_PRODUCT); at worst, {first_difference(worst, got, self.exact)}"
                )
        return None

    def _special_values(self, got: Array) -> str | None:
        """NaN, infinities and signs alone, where those make a bound on the error meaningless."""
        exact = self.exact
        right = (exact == 0) & (got == 0)
        right |= np.isnan(got) & (np.isnan(exact) | np.isnan(self._magnitudes()))
        alike = (np.isnan(exact) == np.isnan(got)) & (np.isfinite(exact) == np.isfinite(got))
        right |= alike & (np.signbit(exact) == np.signbit(got))
        if right.all():
            return None
        rule = "the sign, and being finite or NaN, must agree (FP_SPECIAL)"
        return f"{first_difference(~right, got, exact)}: {rule}"

    def _inexact_rescale(self, got: Array) -> str | None:
        step = operator_for(self.rule, self.step)
        least, greatest = (end.reshape(got.shape) for end in rescale_range(step))
        exact = self.exact
        if is_unsigned(step.call, "output") and got.dtype == exact.dtype:
            got, exact = bits_of(got), bits_of(exact)
        if not (wrong := np.asarray((got < least) | (got > greatest))).any():
            return None
        at = int(wrong.argmax())
        rule = f"the bounds are {least.flat[at]} to {greatest.flat[at]} (RESCALE_INEXACT)"
        return f"{first_difference(wrong, got, exact)}: {rule}"
