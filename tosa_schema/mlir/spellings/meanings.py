"""What the parameters of an old spelling mean in the terms of 1.0.

Each function changes `Spelled.parameters` in place, and returns the releases that read the text
with that meaning. It raises a `ReadError` without a place.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from tosa_schema.errors import ReadError
from tosa_schema.mlir.constants import Constants
from tosa_schema.mlir.elements import element_of, element_text, shape_of, storage_text
from tosa_schema.mlir.numbers import rounded, storage_of
from tosa_schema.mlir.spellings.resize import from_strides
from tosa_schema.mlir.spellings.spelled import Ref, Spelled
from tosa_schema.mlir.syntax import Operation
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, RANGES
from tosa_schema.spec.releases import releases_with, span
from tosa_schema.spec.tensors import MAX_RANK

_ALL = span()
_ANY_FLOAT_BOUNDS = span(18)
_TWO_PADS = span(until=14)
_UNKNOWN_SIZE = -(2**63)
"""How MLIR keeps a `?`, which some frontends wrote into lists in place of -1."""


@lru_cache(256)
def _rounded_bound(bound: str, type: str) -> float:
    """It takes the text of a float, since a cache holds 0.0 and -0.0 for the same."""
    number, row = float(bound), DTYPES[type]
    if not row.has_infinity:
        number = float(np.clip(number, row.least, row.greatest))
    return float(rounded(np.array(number), storage_of(element_text(type))))


def _bound(bound: float, type: str) -> float:
    """An old bound may be wider or finer than the tensor's type."""
    if type in ALL_FLOATS:
        return _rounded_bound(repr(bound), type)
    least, greatest = RANGES.get(type, (bound, bound))
    return min(max(bound, least), greatest)


def _clamp(spelled: Spelled, given: dict[str, Any], operation: Operation) -> frozenset[int]:
    type = spelled.operands[0].type
    is_float = type in ALL_FLOATS or storage_text(operation.operand_types[0]) == "f64"
    is_old = "max_int" in given
    for end in ("min", "max"):
        if is_old:
            integer, real = given.pop(f"{end}_int", 0), given.pop(f"{end}_fp", 0.0)
            given[f"{end}_val"] = real if is_float else integer
        if isinstance(bound := given[f"{end}_val"], float) != is_float:
            raise ReadError(f"its bounds must be {'floats' if is_float else 'integers'}")
        if is_old or is_float:
            given[f"{end}_val"] = _bound(bound, type)
    stated = getattr(operation.attributes.get("max_fp"), "type", None)
    return _ANY_FLOAT_BOUNDS if is_old and not (stated and stated.name == "f32") else _ALL


def _resize(spelled: Spelled, given: dict[str, Any], operation: Operation) -> frozenset[int]:
    if "output_size" in given:
        new = from_strides(given, spelled.operands[0].shape, spelled.results[0].shape)
        given.clear()
        given.update(new)
    return _ALL


def _sizes(ref: Ref) -> tuple[int, ...]:
    return ref.shape if ref.shape is not None and len(ref.shape) == 4 else (-1,) * 4


def _transposed(spelled: Spelled, given: dict[str, Any], operation: Operation) -> frozenset[int]:
    if set(given.pop("dilation", ())) - {1}:
        raise ReadError("no version of TOSA that is supported has a dilation here")
    pads, releases = list(given["out_pad"]), _ALL - _TWO_PADS
    if isinstance(operation.attributes["out_pad"], tuple) and operation.form != "clauses":
        pads = [-amount for amount in pads]  # before `array<>`, a positive pad cropped
        if len(pads) == 2:
            pads, releases = [pads[0], 0, pads[1], 0], _TWO_PADS
    stated = given.pop("output_shape", ())
    if not isinstance(given["input_zp"], Ref):  # until then, the result's type wins
        input, weight, output = map(_sizes, (*spelled.operands[:2], spelled.results[0]))
        if len(stated) == 4:
            output = tuple(max(b if a < 0 else a, -1) for a, b in zip(output, stated, strict=True))
        for axis, stride in enumerate(given["stride"][:2] if len(pads) == 4 else (), 1):
            if min(input[axis], weight[axis], output[axis]) >= 0:
                uncropped = (input[axis] - 1) * stride + weight[axis]
                pads[2 * axis - 1] = output[axis] - uncropped - pads[2 * axis - 2]
        given["output_shape"] = output
    given["out_pad"] = tuple(pads)
    return releases


def _unknown_sizes(spelled: Spelled, given: dict[str, Any], operation: Operation) -> frozenset[int]:
    for name, sizes in given.items():
        if not isinstance(sizes, Ref) and _UNKNOWN_SIZE in sizes:
            given[name] = tuple(-1 if size == _UNKNOWN_SIZE else size for size in sizes)
    return _ALL


def _variable(spelled: Spelled, given: dict[str, Any], operation: Operation) -> frozenset[int]:
    type = given["type"]
    text, shape = type.text, shape_of(type)
    if (literal := given.pop("var_shape", None)) is not None:
        is_list = (literal.type.shape or (MAX_RANK + 1,))[0] in range(MAX_RANK + 1)
        is_short = len(literal.type.shape or ()) == 1 and is_list
        sizes = Constants({}).array(literal) if is_short else None
        if sizes is None or sizes.dtype.kind != "i" or type.name == "tensor":
            raise ReadError("expected a list of sizes as var_shape, and an element type as type")
        shape = tuple(max(size, -1) for size in sizes.tolist())
        text = f"tensor<{''.join('?x' if size < 0 else f'{size}x' for size in shape)}{text}>"
    elif type.name != "tensor":
        raise ReadError("expected a tensor as its type")
    given["type"] = Ref("", text, element_of(type) or "UNKNOWN", shape)
    return _ALL


def _branch(spelled: Spelled, given: dict[str, Any], operation: Operation) -> frozenset[int]:
    if operation.form in ("generic", "properties"):
        return _ALL
    return releases_with("bound_branches", bool(operation.operand_types))


MEANINGS: dict[str, Callable[[Spelled, dict[str, Any], Operation], frozenset[int]]] = {
    "CLAMP": _clamp,
    "COND_IF": _branch,
    "RESHAPE": _unknown_sizes,
    "RESIZE": _resize,
    "SLICE": _unknown_sizes,
    "TRANSPOSE_CONV2D": _transposed,
    "VARIABLE": _variable,
}
