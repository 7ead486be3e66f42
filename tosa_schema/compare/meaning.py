"""The types and parameters of an operator, freed from the way in which a version spells them."""

import marshal
import struct
from collections.abc import Hashable
from operator import attrgetter
from typing import Any, TypeAlias

from tosa_schema.ir import Node, Value
from tosa_schema.ops.call import parameters_of
from tosa_schema.ops.registry import declaration
from tosa_schema.spec.dtypes import DTYPES, RANGES
from tosa_schema.spec.tensors import Shape

Form: TypeAlias = tuple[str, Shape | None]
"""A type and a shape."""
Parameters: TypeAlias = dict[str, Any]

_SIGNED = {name: name[1:] for name, dtype in DTYPES.items() if dtype.kind == "unsigned"}
_UNSET = (False, "", b"", ())
_DEFAULTS = {"nan_mode": "PROPAGATE"}
_MARSHAL_WITHOUT_REFERENCES = 2
_declared = attrgetter("type", "shape", "has_shape")


class _Real(float):
    """Equal only to a number with the same bits: -0 is not 0, and a NaN is itself."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, float) and struct.pack("d", self) == struct.pack("d", other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(struct.pack("d", self))


def form_of(value: Value) -> Form:
    """An unsigned type counts as the signed one, since RESCALE's flags say the same."""
    if not value.has_shape or value.stray_scaling:
        return _type_of(value), value.shape if value.has_shape else None
    if value.type == "SHAPE" and not value.shape:  # one size has rank 0 in 0.80, and then rank 1
        return value.type, (1,)
    return _SIGNED.get(value.type, value.type), value.shape


def _type_of(value: Value) -> str:
    if not value.stray_scaling:
        return value.type
    return "{} (scale_type {}, block_shape {})".format(value.type, *value.stray_scaling)


def declaration_of(value: Value) -> str:
    """The type and shape, with all that can tell two forms apart."""
    if not value.has_shape:
        return f"{_type_of(value)} of unknown rank"
    return value.describe().replace(value.type, _type_of(value), 1)


def is_unsized(value: Value) -> bool:
    """Whether the rank or a size is known only once the graph has its inputs."""
    return not value.has_shape or -1 in value.shape


def meant_operator(node: Node) -> str:
    """An adaptive pool is the plain one, with its parameters as operands."""
    return node.op.removesuffix("_ADAPTIVE")


def meant_parameters(node: Node) -> Parameters:
    """The parameters that have an effect. One that holds its default is left out."""
    parameters = parameters_of(node)
    if node.inputs and node.outputs:
        source, result = node.inputs[0], node.outputs[0]
        if source.type in RANGES:
            parameters.pop("nan_mode", None)
        if parameters.get("acc_type") == result.type:
            del parameters["acc_type"]
        if canonicalize := declaration(node.op).canonicalize:
            canonicalize(parameters, source, result)
    return {
        name: _by_bits(value)
        for name, value in sorted(parameters.items())
        if not _is_default(name, value)
    }


def spelling_of(node: Node) -> Hashable:
    """A key that nodes of one version share only if their meant operator and parameters agree."""
    try:
        # Python's own equality would take 0.0 for -0.0, and 1 for 1.0.
        exact = marshal.dumps(parameters_of(node), _MARSHAL_WITHOUT_REFERENCES)
    except ValueError:  # such as an IntEnum, which `model_construct` lets into a table
        return node
    ends = map(_declared, node.inputs[:1] + node.outputs)
    return node.op, node.undecodable, exact, len(node.inputs), *ends


def default_of(name: str, other: object) -> object:
    """What a parameter that was left out stands for, given its value in the other graph."""
    if isinstance(other, bool):
        return False
    return 0 if name.endswith("_zp") else _DEFAULTS.get(name, "the default")


def _is_default(name: str, value: object) -> bool:
    if type(value) in (int, float):
        return value == 0 and name.endswith("_zp")
    return value in _UNSET or value == _DEFAULTS.get(name)


def _by_bits(value: object) -> object:
    if isinstance(value, float):
        return _Real(value)
    if isinstance(value, tuple) and isinstance(value[0], float):
        return tuple(map(_Real, value))
    return bytes(value) if isinstance(value, memoryview) else value
