"""A step's parameters in the places where one version keeps them: attributes, or operands."""

from functools import cache
from typing import Any

import numpy as np

from tosa_schema.ir.attributes import unstorable
from tosa_schema.mlir.read.program import Statement, Tensor
from tosa_schema.mlir.spellings import Ref, Spelled
from tosa_schema.mlir.spellings.adapting import implied_accumulator
from tosa_schema.ops.registry import declaration
from tosa_schema.ops.tables import attribute_names
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, RANGES, dtype_of, zero_point_type
from tosa_schema.spec.signatures import signature
from tosa_schema.spec.versions import NEWEST, traits

SIGNED = {"UINT8": "INT8", "UINT16": "INT16"}
# The tensor whose type a parameter has, as an index into the inputs and then the outputs.
_TYPED_LIKE = {"input_zp": 0, "a_zp": 0, "weight_zp": 1, "b_zp": 1, "output_zp": -1, "pad_const": 0}
_ELEMENTS = ("min_val", "max_val", "pad_const")


class UnheldError(Exception):
    """A version has no place for something. The argument says for what."""


def placed(step: Statement, version: str, *, is_old: bool) -> tuple[list[Tensor], dict[str, Any]]:
    """The operands that follow the data, and the attributes. Raises `UnheldError`."""
    names = signature(step.op, version).parameters
    if not (names or step.parameters or step.op == "CAST"):
        return [], {}
    parameters = _completed(step, version, is_old=is_old)
    operands = [_operand(step, name, parameters.pop(name, None)) for name in names]
    type = step.inputs[0].type if step.inputs else "UNKNOWN"
    attributes = {
        name: _attribute(step, name, value) if isinstance(value, Tensor) else value
        for name, value in parameters.items()
        if type != "UNKNOWN" or name not in _ELEMENTS
    }
    for name in unstorable(step.op, attributes, type, version):
        raise UnheldError(f"the {name} {attributes[name]}")
    held = attribute_names(step.op, version)
    return operands, {name: value for name, value in attributes.items() if name in held}


def _completed(step: Statement, version: str, *, is_old: bool) -> dict[str, Any]:
    """The parameters, with what the text says by types alone."""
    parameters = dict(step.parameters)
    parameters.pop("output_shape", None)  # the writer takes it from the output
    if not (step.inputs and step.outputs):
        return parameters
    source, result = step.inputs[0].type, step.outputs[0].type
    if "acc_type" in attribute_names(step.op, version) and step.op != "MAX_POOL2D":
        parameters.setdefault("acc_type", _accumulator(step.op, source, result))
    elif parameters.get("acc_type", result) != result:
        raise UnheldError("an accumulator of another type than the result")
    if step.op == "RESCALE" and is_old:
        for flag, type in (("input_unsigned", source), ("output_unsigned", result)):
            if type in SIGNED:
                parameters[flag] = traits(version).sign_flags
    if step.op == "CAST" and source in SIGNED and not traits(version).unsigned_types:
        parameters["input_unsigned"] = True
    return parameters


@cache
def _accumulator(op: str, source: str, result: str) -> str:
    sides = [(Ref("", "", type, None),) for type in (source, result)]
    return implied_accumulator(Spelled(op, sides[0], sides[1], {}))


def _attribute(step: Statement, name: str, tensor: Tensor) -> Any:
    if tensor.constant is None or tensor.array is None or tensor.array.dtype.names:
        raise UnheldError(f"a {name} that is no constant")
    numbers = tensor.array.ravel()
    items = (numbers.astype(np.float64) if tensor.type in ALL_FLOATS else numbers).tolist()
    like = (*step.inputs, *step.outputs)[_TYPED_LIKE[name]] if name in _TYPED_LIKE else None
    if like and SIGNED.get(like.type, like.type) != SIGNED.get(tensor.type, tensor.type):
        raise UnheldError(f"a {name} of {tensor.type} for {like.type}")
    if tensor.type not in RANGES and (tensor.type not in ALL_FLOATS or not like):
        raise UnheldError(f"a {name} of {tensor.type}")
    if name not in signature(step.op, NEWEST).scalars:
        return tuple(items)
    if len(items) != 1 or (name.endswith("_zp") and tensor.type in ALL_FLOATS and items[0]):
        raise UnheldError(f"this {name}")
    if like and like.type in SIGNED:
        return items[0] % 2 ** DTYPES[like.type].bits
    return items[0] if name in _ELEMENTS else int(items[0])


def _operand(step: Statement, name: str, value: Any) -> Tensor:
    if isinstance(value, Tensor):
        if name != "padding" or value.type == "SHAPE":
            return value
        value = _attribute(step, name, value)  # a matrix of integers, before shapes had a type
    if value is None:
        raise UnheldError(f"no {name}")
    type, numbers = _type_of(step, name), np.ravel(value)
    if type in RANGES and numbers.size:
        least, greatest = RANGES[type]
        if step.parameters.get(name.replace("_zp", "_unsigned")) is True:
            greatest = 2 ** DTYPES[type].bits - 1  # it is kept as its bit pattern
        if not least <= int(numbers.min()) <= int(numbers.max()) <= greatest:
            raise UnheldError(f"a {name} that {type} cannot hold")
    with np.errstate(all="ignore"):
        return step.constant(name, type, numbers.astype(dtype_of(type) if type in DTYPES else int))


def _type_of(step: Statement, name: str) -> str:
    if name in _TYPED_LIKE:
        return zero_point_type((*step.inputs, *step.outputs)[_TYPED_LIKE[name]].type)
    if name == "multiplier":
        return "INT32" if step.parameters.get("scale32") else "INT16"
    fixed: dict[str, tuple[str, ...]] = {**declaration(step.op).fixed_types}  # type: ignore[dict-item]
    return fixed.get(name, ("INT8" if name == "shift" else "SHAPE",))[0]
