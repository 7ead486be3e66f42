"""Whether the specification leaves an operator no choice on given operands, so that it can fold."""

from collections.abc import Sequence

import numpy as np

from tosa_schema.errors import UnpredictableError
from tosa_schema.numerics.reals import may_flush, numbers_of, ulp
from tosa_schema.ops.call import Call
from tosa_schema.ops.evaluate import evaluate
from tosa_schema.ops.precision import ulps
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, dtype_of
from tosa_schema.spec.tensors import Array
from tosa_schema.spec.versions import between


def only_result(call: Call, operands: Sequence[Array]) -> Array | None:
    """The result that every implementation gives for the data inputs of a call with one output.

    None if it is unpredictable, or if it depends on a tie, a subnormal number, a NaN or an
    approximation.
    """
    operator, output = call.operator, call.node.outputs[0]
    if call.unbound or call.parameters.get("rounding_mode") == "INEXACT_ROUND":
        return None
    types = [value.type for value in call.node.inputs[: len(operands)]]
    with np.errstate(all="ignore"):
        if not operator.moves_data:
            if not all(map(_is_ordinary, operands, types)):
                return None
            operands = _with_floats_as(np.float32, operands, types)
        try:
            result = evaluate(call, operands)[0].astype(dtype_of(output.type))
        except UnpredictableError:
            return None
        if not operator.moves_data and not _is_forced(call, operands, result):
            return None
    return np.broadcast_to(result, output.shape)


def _with_floats_as(dtype: type, arrays: Sequence[Array], types: Sequence[str]) -> list[Array]:
    return [x.astype(dtype) if t in ALL_FLOATS else x for x, t in zip(arrays, types, strict=True)]


def _is_ordinary(array: Array, type: str) -> bool:
    """Whether there is no NaN, and no number that may be flushed to zero."""
    if type not in ALL_FLOATS:
        return True
    sizes = np.abs(numbers_of(array))
    least = DTYPES[type].least_normal if may_flush(type) else 0
    return bool(((sizes == 0) | (sizes >= least)).all())


def _is_forced(call: Call, operands: Sequence[Array], result: Array) -> bool:
    operator, type = call.operator, call.node.outputs[0].type
    types = [value.type for value in call.node.inputs[: len(operands)]]
    if type not in ALL_FLOATS:
        if not (operator.is_cast and types[0] in ALL_FLOATS):
            return True
        is_free = any(gap.covers(call.node.version) for gap in operator.freedoms)
        return not (is_free and (np.abs(operands[0]) % 1 == 0.5).any())
    if operator.exact:
        return _is_ordinary(result, type)
    if (error := _allowed_error(call)) is None:
        return False
    wide = _with_floats_as(np.float64, operands, types)
    exact = numbers_of(wide[0]) if operator.is_cast else evaluate(call, wide)[0]
    numbers = numbers_of(result)
    is_nearest = np.abs(numbers - exact) < error * ulp(exact, DTYPES[type])
    return _is_ordinary(exact, type) and bool(((numbers == exact) | is_nearest).all())


def _allowed_error(call: Call) -> float | None:
    """The units in the last place within which only one float meets the operator's precision."""
    version, operator = call.node.version, call.operator
    rules = [rule for since, rule in operator.precision.items() if between(version, since)]
    rule = rules[-1](call) if rules and callable(rules[-1]) else next(reversed(rules), None)
    if rule == ulps(0.5):
        return 0.5
    return 0 if operator.is_cast else None  # a CAST that may truncate must have nothing to round
