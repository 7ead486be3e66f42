"""Operators on constants alone, where the specification allows one result."""

import numpy as np

from tosa_schema.compare.accuracy import is_determined
from tosa_schema.compare.cutting import fitted_to
from tosa_schema.compare.rules.casts import fits
from tosa_schema.compare.rules.moves import is_plain
from tosa_schema.compare.rules.rule import Build, rule
from tosa_schema.compare.terms import Term
from tosa_schema.compare.version_gaps import SEARCHES, can_show
from tosa_schema.errors import UnpredictableError
from tosa_schema.ops.declaration import Call, UnknownError, elementwise_scratch
from tosa_schema.ops.evaluate import call_of, evaluate
from tosa_schema.ops.registry import declarations
from tosa_schema.spec.dtypes import ALL_FLOATS, FLOATS, dtype_of
from tosa_schema.spec.tensors import Array

_CHEAP = [
    name
    for name, op in declarations().items()
    if op.kernel and (op.elementwise or op.moves_data or op.reduces) and name not in SEARCHES
]
_LARGEST = 1 << 16  # elements; weights are not copied, and `moves` compares them in place


def _is_foldable(term: Term) -> bool:
    if not term.operands or any(operand.kind != "constant" for operand in term.operands):
        return False
    if not is_plain(term) or max(x.value.size for x in (term, *term.operands)) > _LARGEST:
        return False
    if term.op == "CAST" and term.form[0] in FLOATS and fits(term.operands[0], term.form[0]):
        return True  # there is nothing to round
    return is_determined(term) and not any(can_show(x, term) for x in term.declaration.freedoms)


def _result(call: Call, term: Term) -> Array:
    """A built operator has no operands for its parameters, so the executor cannot run it."""
    arrays = [array for x in term.operands if (array := x.value.array()) is not None]
    arrays = list(map(fitted_to, call.node.inputs, arrays))
    if term.operands[0].form[0] in ALL_FLOATS and not call.operator.moves_data:
        arrays = [array.astype(np.float32) for array in arrays]
    with np.errstate(all="ignore"):
        return evaluate(call, arrays)[0].astype(dtype_of(term.form[0]))


@rule("folded constants", *_CHEAP)
def folded(term: Term, new: Build) -> Term | None:
    if term.node is None or len(term.node.outputs) != 1 or not _is_foldable(term):
        return None
    call = call_of(term.node)
    if elementwise_scratch(call) > new.limits.memory_bytes:
        return None
    try:
        result = _result(call, term)
    except (UnpredictableError, UnknownError):
        return None
    new.covers(term)
    return new.constant(term.form[0], np.broadcast_to(result, term.value.shape))
