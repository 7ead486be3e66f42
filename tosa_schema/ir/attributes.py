"""An attribute table of any version as parameters with the names and meaning of 1.0, and back."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from tosa_schema.codec.arrays import byte_count, pack, unpack_numbers
from tosa_schema.codec.layout import Field, Fields, fields_of
from tosa_schema.models import models_of
from tosa_schema.models.wire import Table
from tosa_schema.spec.dtypes import ALL_FLOATS, canonical
from tosa_schema.spec.signatures import signature
from tosa_schema.spec.versions import OLDEST

if TYPE_CHECKING:
    from tosa_schema.ir.value import Value

RENAMED = {
    "accum_dtype": "acc_type",
    "body_branch": "body_graph",
    "cond_branch": "cond_graph",
    "config": "domain_name",
    "else_branch": "else_graph",
    "identifier": "operator_name",
    "input1_zp": "input_zp",
    "new_shape": "shape",
    "then_branch": "then_graph",
}
_TEXTS = {"body_graph", "cond_graph", "domain_name", "else_graph", "operator_name", "then_graph"}
# Parameters of the tensor's own type, and the stem of their `_int` and `_fp` fields before 1.0.
_ELEMENTS = {
    "CLAMP": {"min_val": "min", "max_val": "max"},
    "PAD": {"pad_const": "pad_const"},
}
_PARAMETERS = {
    **RENAMED,
    "double_round": "rounding_mode",
    **{
        field: name
        for stems in _ELEMENTS.values()
        for name, stem in stems.items()
        for field in (f"{stem}_int", f"{stem}_fp")
    },
}
# What a version means that has no field for a parameter. Other flags are off there.
_IMPLIED = {"nan_mode": "PROPAGATE"}


def element_type(inputs: Sequence[Value], outputs: Sequence[Value]) -> str:
    """The type of an operator's bounds or pad value."""
    # A captured input has no type yet, and the output of a valid operator has the same.
    for value in (*inputs[:1], *outputs):
        if value.declared:
            return value.type
    return "UNKNOWN"


def read_attributes(
    op: str, table: Table, type: str, version: str
) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The parameters in a table, and the names of those whose bytes are no value."""
    parameters: dict[str, Any] = {}
    for field, value in vars(table).items():
        name = RENAMED.get(field, field)
        parameters[name] = value if value is not None else "" if name in _TEXTS else ()
    if "double_round" in parameters:
        double = parameters.pop("double_round")
        parameters["rounding_mode"] = "DOUBLE_ROUND" if double else "SINGLE_ROUND"
    if "acc_type" in parameters:
        parameters["acc_type"] = canonical(parameters["acc_type"])
        if (parameters["acc_type"], version) == ("UNKNOWN", OLDEST):
            del parameters["acc_type"]  # the very first layout has no such field
    undecodable = []
    for name, stem in _ELEMENTS.get(op, {}).items():
        if name in parameters:
            stored, decoder = parameters.pop(name), _own_encoding
        elif f"{stem}_int" in parameters:
            integer, real = parameters.pop(f"{stem}_int"), parameters.pop(f"{stem}_fp")
            stored, decoder = (real if type in ALL_FLOATS else integer), _number
        else:
            continue
        if type == "UNKNOWN":
            continue
        if (element := decoder(stored, type, version)) is None:
            undecodable.append(name)
        else:
            parameters[name] = element
    return parameters, tuple(undecodable)


def _own_encoding(stored: bytes, type: str, version: str) -> float | None:
    needed = byte_count(type, 1, version)
    # More than padding behind a float is the rest of a wider one, whose first bytes mean nothing.
    if len(stored) < needed or (type in ALL_FLOATS and any(stored[needed:])):
        return None
    element: float = unpack_numbers(stored, type, 1, version)[0]
    return element


def _number(stored: bytes, type: str, version: str) -> float | None:
    if isinstance(stored, int | float):
        return stored
    if not stored:
        return 0.0
    # From 0.60 to 0.90 these are the bytes of an FP32 value, whatever the tensor's type.
    return struct.unpack_from("<f", stored)[0] if len(stored) >= 4 else None


@cache
def parameter_fields(table: str, version: str) -> dict[str, list[Field]]:
    """The fields of an attribute table, or of "NONE", by the parameter that they hold."""
    tables = models_of(version).TosaOperator.attribute_tables()
    found: dict[str, list[Field]] = {}
    for field in fields_of(tables[table]) if table != "NONE" else ():
        found.setdefault(_PARAMETERS.get(field.name, field.name), []).append(field)
    return found


def unstorable(op: str, attributes: Mapping[str, object], type: str, version: str) -> list[str]:
    """The attributes whose meaning would be lost in the operator's table of a version."""
    fields = parameter_fields(signature(op, version).table, version)

    def is_lost(name: str, value: object) -> bool:
        if name in fields:
            return fields[name][0].name == "double_round" and value == "INEXACT_ROUND"
        if name == "acc_type" or (name == "nan_mode" and type not in ALL_FLOATS):
            return False  # the types settle these
        return value != _IMPLIED.get(name, False)

    return [name for name, value in attributes.items() if is_lost(name, value)]


def write_attributes(
    table: str, attributes: Mapping[str, object], type: str, version: str
) -> Fields:
    """The fields of a table that hold some attributes."""
    fields = parameter_fields(table, version)
    return {
        field.name: _encoded(field, value, type, version)
        for name, value in attributes.items()
        for field in fields.get(name, ())
    }


def _encoded(field: Field, value: Any, type: str, version: str) -> object:
    if field.name == "double_round":
        return bool(value == "DOUBLE_ROUND")
    if field.name.endswith("_int"):
        return 0 if type in ALL_FLOATS else int(value)
    if field.name.endswith("_fp"):
        real = float(value) if type in ALL_FLOATS else 0.0
        return struct.pack("<f", real) if field.kind == "bytes" else real
    if field.name in _ELEMENTS["CLAMP"]:
        return pack(np.array(value), type, version)
    return field.synonyms.get(value, value) if field.kind == "enum" else value
