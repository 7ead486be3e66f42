"""An attribute table of any version as parameters with the names and meaning of 1.0."""

import struct
from typing import Any

from tosa_schema.codec.arrays import byte_count, unpack_numbers
from tosa_schema.spec.dtypes import ALL_FLOATS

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


def read_attributes(
    op: str, table: object, type: str, version: str
) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The parameters in a table, and the names of those with too few bytes.

    `type` is that of the operator's first input.
    """
    parameters: dict[str, Any] = {}
    for field, value in vars(table).items():
        name = RENAMED.get(field, field)
        parameters[name] = value if value is not None else "" if name in _TEXTS else ()
    if "double_round" in parameters:
        double = parameters.pop("double_round")
        parameters["rounding_mode"] = "DOUBLE_ROUND" if double else "SINGLE_ROUND"
    if parameters.get("acc_type") == "FLOAT":
        parameters["acc_type"] = "FP32"
    if parameters.get("acc_type") == "UNKNOWN" and version == "0.41":
        del parameters["acc_type"]  # the first 0.41 layout has no such field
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


def _own_encoding(stored: Any, type: str, version: str) -> Any:
    if len(stored) < byte_count(type, 1, version):
        return None
    return unpack_numbers(stored, type, 1, version)[0]


def _number(stored: Any, type: str, version: str) -> Any:
    if isinstance(stored, int | float):
        return stored
    if not stored:
        return 0.0
    # From 0.60 to 0.90 these are the bytes of an FP32 value, whatever the tensor's type.
    return struct.unpack_from("<f", stored)[0] if len(stored) >= 4 else None
