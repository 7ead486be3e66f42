"""The old POW and logical shifts of an MLIR function that only 1.0 or later can hold.

Such a function takes no migration, so it gets the migration's guards as it is read. They are
kept out of `mlir`, which also reads for the proof and so shares no code with the migrations.
"""

from collections.abc import Mapping

import numpy as np

from tosa_schema.migrations.draft import DraftTensor
from tosa_schema.migrations.expressions import Expr, Term, apply
from tosa_schema.migrations.rewrites.power_forms import ANY_NUMBER, Power, in_1_0
from tosa_schema.migrations.rewrites.powers import fits_power, rank_among, ranked
from tosa_schema.migrations.rewrites.shifts import SHIFTS, WIDTHS, in_int32
from tosa_schema.mlir.read.parameters import UnheldError
from tosa_schema.mlir.read.program import Statement, Tensor
from tosa_schema.spec.dtypes import dtype_of
from tosa_schema.spec.tensors import Array


def guarded(step: Statement) -> list[Statement]:
    """Steps that 1.0 defines wherever the old operator was. A faulty one stays as it is."""
    if step.op not in ("POW", *SHIFTS) or (len(step.inputs), len(step.outputs)) != (2, 1):
        return [step]
    operands = [_drafted(tensor) for tensor in (*step.inputs, *step.outputs)]
    rank = rank_among(*operands)
    x, y, result = (ranked(operand, rank or 0) for operand in operands)
    form = _power(step, x, y, result) if step.op == "POW" else _shift(step, x, y, result)
    if form is None:
        return [step]
    if rank is None:
        raise UnheldError("an unknown rank and its old meaning")
    return _steps(step, form, {x: step.inputs[0], y: step.inputs[1]})


def _drafted(tensor: Tensor) -> DraftTensor:
    drafted = DraftTensor(tensor.name, tensor.type, tensor.shape or ())
    drafted.extra["is_unranked"] = tensor.shape is None
    return drafted


def _numbers(tensor: Tensor) -> Array | None:
    if not tensor.constant or tensor.array is None or not tensor.array.size:
        return None
    with np.errstate(invalid="ignore"):
        return tensor.array.astype(np.float64).ravel()


def _power(step: Statement, x: DraftTensor, y: DraftTensor, result: DraftTensor) -> Term | None:
    if not fits_power(x, y, result):
        return None
    bases, exponents = (ANY_NUMBER if n is None else n for n in map(_numbers, step.inputs))
    power = Power(x, y, bases, exponents)
    form = in_1_0(power, zero_to_zero=1)
    return None if form == power.plain else form


def _shift(step: Statement, x: DraftTensor, y: DraftTensor, result: DraftTensor) -> Term | None:
    if not x.type == y.type == result.type in WIDTHS:
        return None
    if (amounts := _numbers(step.inputs[1])) is not None and (amounts < WIDTHS[x.type]).all():
        return None
    return in_int32(step.op, x, y, result, masked=step.op == "LOGICAL_RIGHT_SHIFT")


def _steps(step: Statement, form: Term, operands: Mapping[Term, Tensor]) -> list[Statement]:
    """The steps that compute a form into the result of `step`."""
    steps: list[Statement] = []
    known, (result,) = dict(operands), step.outputs

    def write(expr: Expr, output: Tensor) -> Tensor:
        inputs = [*map(tensor_of, expr.inputs)]
        steps.append(step.then(expr.kind, inputs, output, **dict(expr.attrs)))
        return output

    def tensor_of(term: Term) -> Tensor:
        if isinstance(term, Expr) and term not in known:
            if term.inputs:
                known[term] = write(term, result.like(term.dims, term.type))
            else:
                array = np.full(term.dims, term.values[0]).astype(dtype_of(term.type))
                known[term] = step.constant(term.role, term.type, array)
        return known[term]

    write(form if isinstance(form, Expr) else apply("IDENTITY", form), result)
    return steps
