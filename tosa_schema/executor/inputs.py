"""Taking arrays from the caller: inputs, kept state and the results of CUSTOM kernels."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tosa_schema.errors import InputError
from tosa_schema.ir import NormalizedGraph, Value
from tosa_schema.numerics.reals import rounding_limit
from tosa_schema.ops.arithmetic import PIECE
from tosa_schema.spec.dtypes import BLOCK, DTYPES, RANGES, SCALE_TYPE, dtype_of
from tosa_schema.spec.tensors import Array
from tosa_schema.text import first_of, listed, quoted

_INPUTS_IN_MESSAGE = 40
_SAVED_RAW = ("BF16", "FP8E4M3")  # `np.load` gives their bytes without a type


def read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def as_array(what: str, given: Any) -> Array:
    try:
        return np.asarray(given)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} is not an array: {error}") from None


def conform(given: Any, value: Value, what: str) -> Array:
    """`given` in the dtype of `value`. Floats are rounded; nothing else may change."""
    array = as_array(what, given)
    if array.shape != value.shape:
        raise InputError(f"{what} has shape {listed(array.shape)}, expected {listed(value.shape)}")
    if element := DTYPES[value.type].element:
        return _conform_scaled(array, value, element, what)
    dtype = dtype_of(value.type)
    if array.dtype == np.dtype(f"V{dtype.itemsize}") and value.type in _SAVED_RAW:
        array = array.view(dtype)
    if array.dtype.kind not in "biuf" and array.dtype.type.__module__ != "ml_dtypes":
        raise InputError(f"{what} has dtype {array.dtype}, expected numbers for {value.type}")
    if array.dtype == dtype and DTYPES[value.type].bits == 8 * dtype.itemsize:
        return read_only(array)
    # In pieces, since the checks need several wide copies that no limit would count.
    result = np.empty(array.size, dtype)
    flat = array.reshape(-1) if array.flags.c_contiguous else array.flat
    for start in range(0, array.size, PIECE):
        result[start : start + PIECE] = _converted(flat[start : start + PIECE], value.type, what)
    return read_only(result.reshape(array.shape))


def _conform_scaled(array: Array, value: Value, element: str, what: str) -> Array:
    if set(array.dtype.names or ()) != {"value", "scale"}:
        raise InputError(
            f"{what} has dtype {array.dtype}, expected the fields value and scale for {value.type}"
        )
    result = np.empty(array.shape, dtype_of(value.type))
    for field, type in (("value", element), ("scale", SCALE_TYPE)):
        part = Value(value.name, type, value.shape)
        result[field] = conform(array[field], part, f"the {field} of {what}")
    scales = result["scale"].view(np.uint8).reshape(-1, BLOCK)
    if (scales.min(1) != scales.max(1)).any():
        raise InputError(f"{what} has different scales within one block of {BLOCK}")
    return read_only(result)


def _converted(array: Array, type: str, what: str) -> Array:
    with np.errstate(all="ignore"):
        numbers = array if array.dtype.kind in "iu" else array.astype(np.float64)
        if type in RANGES:
            _require_integers(numbers, *RANGES[type], f"{what} is {type}")
            return numbers.astype(dtype_of(type))
        rounded = numbers.astype(np.float64).astype(dtype_of(type))
        lost = ~np.isfinite(rounded) & ~np.isnan(numbers) & (rounded.astype(np.float64) != numbers)
        if not DTYPES[type].has_nan:  # these saturate, and turn NaN into a number
            lost = ~(np.abs(numbers.astype(np.float64)) < rounding_limit(type))
    if lost.any():
        raise InputError(f"{what} is {type}, which cannot hold {numbers[lost][0]}")
    return rounded


def _require_integers(numbers: Array, least: int, greatest: int, what: str) -> None:
    wrong = [n for n in (numbers.min().item(), numbers.max().item()) if not least <= n <= greatest]
    if numbers.dtype.kind == "f":
        wrong += numbers[numbers != np.rint(numbers)][:1].tolist()
    if wrong:
        raise InputError(f"{what}, which holds the integers {least} to {greatest}, not {wrong[0]}")


def unknown_inputs(graph: NormalizedGraph, given: object) -> list[str]:
    """A message for each name that is no input. Raises unless the inputs are given by name."""
    if not isinstance(given, Mapping):
        raise refusal(graph, [f"the inputs are a {type(given).__name__}, expected a dict by name"])
    known = {value.name for value in graph.inputs}
    return [f"there is no input {quoted(str(name))}" for name in given if name not in known]


def take_inputs(
    graph: NormalizedGraph, given: Mapping[str, Any], *, partial: bool = False
) -> dict[str, Array]:
    """The given inputs, checked and in the graph's order. All that is wrong is in one error."""
    problems = unknown_inputs(graph, given)
    arrays = {}
    for value in graph.inputs:
        what = f"input {quoted(value.name)}"
        if value.name in given:
            try:
                arrays[value.name] = conform(given[value.name], value, what)
            except InputError as error:
                problems.append(str(error))
        elif not partial:
            problems.append(f"{what} is missing")
    if problems:
        raise refusal(graph, problems)
    return arrays


def refusal(graph: NormalizedGraph, problems: list[str]) -> InputError:
    takes = first_of([f"{quoted(v.name)} {v.describe()}" for v in graph.inputs], _INPUTS_IN_MESSAGE)
    wrong = "; ".join(problems[:_INPUTS_IN_MESSAGE])
    return InputError(f"{wrong}. The graph takes {takes or 'no inputs'}")
