"""Spellings of parameters that several operators reduce to one, for `Operator.canonicalize`."""

from typing import Any

import numpy as np

from tosa_schema.ir import Value
from tosa_schema.ops.declaration import Canonicalize
from tosa_schema.spec.dtypes import ALL_FLOATS, RANGES, dtype_of


def in_own_type(*names: str) -> Canonicalize:
    """Saturate or round parameters to the tensor's type. Before 1.0 they are INT32 or FP32."""

    def canonicalize(parameters: dict[str, Any], source: Value, result: Value) -> None:
        for name in names:
            if (number := parameters.get(name)) is None:
                continue
            if source.type in ALL_FLOATS:
                with np.errstate(all="ignore"):
                    parameters[name] = float(np.array(number).astype(dtype_of(source.type)))
            elif source.type in RANGES and isinstance(number, int):
                least, greatest = RANGES[source.type]
                parameters[name] = int(min(max(number, least), greatest))

    return canonicalize


def stated_by_output(name: str) -> Canonicalize:
    """Drop a parameter that repeats the shape of the output, unless it is at odds with it."""

    def canonicalize(parameters: dict[str, Any], source: Value, result: Value) -> None:
        if not result.has_shape:
            return
        stated, shape = parameters.get(name, ()), result.shape
        if not shape and stated == (1,):  # 0.90 cannot store an empty shape
            stated = ()
        if len(stated) == len(shape) and all(
            a in (b, -1) for a, b in zip(stated, shape, strict=True)
        ):
            parameters.pop(name, None)

    return canonicalize
