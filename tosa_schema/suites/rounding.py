"""Rounding an operator's exact results as some honest back end might."""

import numpy as np

from tosa_schema.limits import Limits
from tosa_schema.numerics.reals import ulp
from tosa_schema.ops.precision import DotProduct
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, DType, dtype_of
from tosa_schema.spec.tensors import Array
from tosa_schema.spec.versions import NEWEST, OLDEST
from tosa_schema.suites.bounds import allowed_error, magnitudes, rescale_range
from tosa_schema.suites.precision_rules import leeway, specified
from tosa_schema.suites.reference import Evaluated

_OVERFLOWS = (None, np.inf, -np.inf, np.nan)
"""What the runs, in turn, make of a sum that some order of its terms takes out of range."""
_EXAGGERATION = 3
"""So that a few runs take every step, such as that of a FLOOR, which one back end could take."""


class RandomRounding:
    """Moves each result at random, by more than rounding would, and rounds it to its type."""

    def __init__(self, seed: int, limits: Limits) -> None:
        self._random, self._limits = np.random.default_rng(seed), limits
        self._overflow = _OVERFLOWS[seed % len(_OVERFLOWS)]

    def __call__(self, step: Evaluated) -> Array:
        exact = step.results[step.position]
        if step.type not in ALL_FLOATS:
            least, greatest = (end.reshape(exact.shape) for end in rescale_range(step))
            return self._random.integers(least, greatest, endpoint=True).astype(exact.dtype)
        is_sum = step.call.operator.dot_product
        # In the oldest version each term counts with its own size.
        sizes = magnitudes(step, OLDEST, self._limits) if is_sum else None
        rounding = self._rounding_error(step) if sizes is None else _error_of_sums(step, sizes)
        reach = np.maximum(_EXAGGERATION * rounding, _approximation_error(step))
        share = self._random.uniform(-1, 1, exact.shape)
        result = _moved(step, reach * share)
        if is_sum or step.node.op == "RESIZE":  # the order of the terms decides a zero's sign
            result = np.where(result == 0, _rounded(0 * share, step.type), result)
        if sizes is not None and self._overflow is not None:
            can = _can_overflow(step, sizes, self._overflow)
            result = np.where(can, _rounded(self._overflow, step.type), result)
        return result

    def _rounding_error(self, step: Evaluated) -> Array | float:
        exact, dtype = step.results[step.position], DTYPES[step.type]
        operator, rule = step.call.operator, specified(step, NEWEST)
        if operator.converts or operator.exact or operator.moves_data:
            return 0.0
        if rule and rule.mode == "MAX_RELATIVE":
            return rule.max * dtype.epsilon / 2
        roundings = rule.n**0.5 if rule and rule.is_product else 1
        is_rounded = (roundings > 1) | (exact != _rounded(exact, step.type))
        return np.where(is_rounded, roundings * ulp(exact, dtype) / 2, 0.0)


def cut_off(step: Evaluated) -> Array:
    """Errors that add up: towards zero, wherever the version lets a result lean that way."""
    exact, dtype = step.results[step.position], DTYPES[step.type]
    if step.type not in ALL_FLOATS:
        return rescale_range(step)[0].reshape(exact.shape).astype(exact.dtype)
    rule, version = specified(step, step.node.version), step.node.version
    if (rule and rule.ulp_lower) or step.type in leeway(version).truncated:
        lost = np.nan_to_num(np.fmod(exact, ulp(exact, dtype)))
        return _moved(step, -lost)
    return _moved(step, -np.sign(exact) * _approximation_error(step))


def by_pseudocode(step: Evaluated, got: Array, limits: Limits) -> Array:
    """Where the pseudocode of a dot product can give `got`, though the rule may forbid it.

    It rounds a Fourier transform's angles, and sums a window before it divides.
    """
    exact, sizes = step.results[step.position], magnitudes(step, OLDEST, limits)
    got = got.reshape(exact.shape)
    can = np.zeros(exact.shape, bool)
    if _product(step).has_angles:
        can = np.abs(got - exact) <= _EXAGGERATION * _error_of_sums(step, sizes)
    elif _product(step).averages:
        for end in (np.inf, -np.inf, np.nan):
            can |= (np.isnan(got) if np.isnan(end) else got == end) & _can_overflow(
                step, sizes, end
            )
    return np.asarray(can & np.isfinite(exact))


def _rounded(numbers: Array | float, type: str) -> Array:
    return np.asarray(numbers).astype(dtype_of(type))


def _moved(step: Evaluated, error: Array) -> Array:
    """The error makes no infinity: from the mask -3.4e38, one would turn a softmax into NaN."""
    exact = step.results[step.position]
    nearest, moved = _rounded(exact, step.type), _rounded(exact + error, step.type)
    return np.where(np.isfinite(nearest) & np.isfinite(moved) & (error != 0), moved, nearest)


def _approximation_error(step: Evaluated) -> Array | float:
    """What the specification allows a function such as EXP in FP32.

    What it allows in narrower types is several percent, and would hide a wrong function.
    """
    rule = specified(step, NEWEST)
    if rule and (rule.mode in ("ABS_ERROR", "PRECOMPUTED") or rule.ulp > 0.5):
        return allowed_error(rule, step.results[step.position], "FP32", step)
    return 0.0


def _accumulator(step: Evaluated) -> DType:
    stated = step.node.parameters.get("acc_type")
    return DTYPES[stated if stated in ALL_FLOATS else step.type]


def _product(step: Evaluated) -> DotProduct:
    assert step.call.operator.dot_product
    return step.call.operator.dot_product


def _terms(step: Evaluated) -> int:
    return _product(step).terms(step.call)


def _can_overflow(step: Evaluated, sizes: Array, to: float) -> Array:
    """Where the positive terms alone overflow, or the negative ones, or for NaN both."""
    exact = step.results[step.position]
    greatest = _accumulator(step).greatest / (_terms(step) if _product(step).averages else 1)
    up, down = sizes + exact > 2 * greatest, sizes - exact > 2 * greatest
    if _product(step).has_angles and not any(np.isnan(part).any() for part in step.operands):
        # An infinity times a sine near zero takes its sign from the rounding of the angle.
        up, down = up | ~np.isfinite(exact), down | ~np.isfinite(exact)
    return np.asarray(up & down if np.isnan(to) else up if to > 0 else down)


def _error_of_sums(step: Evaluated, sizes: Array) -> Array:
    """The error of adding the terms one by one. Each partial sum is rounded, and those errors
    add up like a random walk. The partial sums stray about as far as the terms' own walk."""
    exact, dtype = step.results[step.position], DTYPES[step.type]
    accumulator = _accumulator(step)
    error = (sizes + _terms(step) ** 0.5 * np.abs(exact)) * accumulator.epsilon / 4
    if _sums_whole_numbers(step, sizes, accumulator):
        error = np.zeros_like(exact)
    if _product(step).has_angles:
        error = error + _error_of_angles(step)
    last = np.where(exact != _rounded(exact, step.type), ulp(exact, dtype) / 2, 0.0)
    return np.asarray(error + last)


def _error_of_angles(step: Evaluated) -> Array:
    """A Fourier transform may round its angles, which reach height + width whole turns."""
    _, height, width = step.operands[0].shape
    terms = np.sqrt(sum((part**2).sum((1, 2), keepdims=True) for part in step.operands))
    return np.asarray(terms * np.pi * (height + width) * DTYPES[step.type].epsilon / 4)


def _sums_whole_numbers(step: Evaluated, sizes: Array, accumulator: DType) -> bool:
    """Whether every partial sum is exact, in any order."""
    arrays = (*step.operands, *step.results)
    return bool(sizes.max() <= 2**accumulator.precision and all((x % 1 == 0).all() for x in arrays))
