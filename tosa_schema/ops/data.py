"""Constants, IDENTITY, variables and CUSTOM.

A variable is a tensor with `variable` set. Operators read and write it by its name.
"""

from collections.abc import Callable, Sequence

from tosa_schema.ir import Node, Value
from tosa_schema.ops import rules
from tosa_schema.ops.declaration import Call, Code, Operator, Rule, any_of, rows
from tosa_schema.spec.dtypes import BLOCK_SCALED, FLOATS, FP8, INTS, SCALE_TYPE, SCALED
from tosa_schema.text import quoted

VARIABLE_TYPES = ("INT8", "FP16", "FP32")
"""What a variable may hold from 1.0. Older specifications name no types."""


def _variables(side: Callable[[Node], Sequence[Value]]) -> Rule:
    @Code(
        "NotAVariable",
        "A variable operator names a tensor that is not marked as a variable.",
        "Set `variable` on the tensor, or use IDENTITY.",
    ).rule()
    def check(call: Call) -> str | None:
        for value in side(call.node):
            if value.declared and value.variable is None:
                return f"{quoted(value.name)} is not a variable"
        return None

    return check


_READ, _WRITTEN = _variables(lambda node: node.inputs), _variables(lambda node: node.outputs)
_COMMON = (
    *rows("BOOL", *INTS, any_profile=True),
    *rows(*FLOATS, *FP8),
    *rows("INT64", any_of(*BLOCK_SCALED), since="1.1"),
)
IDENTITY = Operator(
    "IDENTITY",
    ("input output",),
    _COMMON + rows("INT4", "INT48", since="0.90"),
    rules.same_shape,
    lambda call, input: input,
    moves_data=True,
    makes_nan=False,
    chapter="data_nodes",
    scratch=rules.no_scratch,
)
_ACCESS = IDENTITY._replace(
    makes_nan=True,
    rows=rows(*VARIABLE_TYPES),
    extension="EXT-VARIABLE",
    since="1.0",
    chapter="variable",
)
OPERATORS = (
    Operator(
        "CONST",
        ("output",),
        (
            *_COMMON,
            # Older specifications omit these, though their convolutions need such constants.
            *rows("INT4", "INT48"),
            *rows("UINT8", "UINT16", since="0.80"),
            *rows("SHAPE", until="0.80"),
            *rows(any_of(*(type for type in SCALED if type not in FP8), SCALE_TYPE), since="1.1"),
        ),
        chapter="data_nodes",
    ),
    Operator(
        "CONST_SHAPE",
        ("output",),
        rows("SHAPE", any_profile=True),
        axes={"output": "rank"},
        since="0.90",
        chapter="shape",
    ),
    # Converters of 2025 put these tables on the IDENTITY that accesses a variable.
    IDENTITY._replace(tolerated_tables=("VariableReadAttribute", "VariableWriteAttribute")),
    Operator(
        "VARIABLE", rules=(_WRITTEN,), extension="EXT-VARIABLE", since="1.0", chapter="variable"
    ),
    _ACCESS._replace(name="VARIABLE_READ", rules=(_READ,)),
    _ACCESS._replace(name="VARIABLE_WRITE", rules=(_WRITTEN,)),
    # CUSTOM got its table within 0.60, and has no field that it needs.
    Operator("CUSTOM", level=rules.list_lengths, table_optional=True, chapter="custom"),
)
