"""The faults that MLIR has no words for, such as a cycle or a missing parameter."""

from tosa_schema.errors import Obstacle
from tosa_schema.ir import NormalizedGraph
from tosa_schema.limits import Limits
from tosa_schema.mlir.write.module import refusal
from tosa_schema.ops import checks
from tosa_schema.ops.rules import WRONG_PARAMETER_LENGTH
from tosa_schema.ops.type_matching import UNKNOWN_BLOCK_SIZE
from tosa_schema.validator.codes import GRAPH_CODES
from tosa_schema.validator.unknown_sizes import INVALID_DIMENSION, UNRANKED_TENSOR
from tosa_schema.validator.validation import examine

_OF_OPERATORS = (
    checks.WRONG_INPUT_LIST,
    checks.WRONG_OUTPUT_LIST,
    checks.MISSING_ATTRIBUTE_TABLE,
    checks.WRONG_ATTRIBUTE_TABLE,
    checks.UNSET_MODE,
    UNKNOWN_BLOCK_SIZE,
    WRONG_PARAMETER_LENGTH,
)
_CODES = {
    code.name
    for code in (*GRAPH_CODES, *_OF_OPERATORS)
    if code not in (INVALID_DIMENSION, UNRANKED_TENSOR)
} | {"MissingBranch"}


def check_sound(graph: NormalizedGraph, release: int, limits: Limits) -> None:
    """Raise `MigrationError` for a graph that `module_text` cannot take."""
    if faults := [fault for fault in examine(graph, limits).errors if fault.code in _CODES]:
        reason = "a fault that MLIR cannot show"
        raise refusal(release, [Obstacle(str(f.location), f.message, reason) for f in faults])
