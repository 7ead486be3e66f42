"""POW with a small constant integer exponent, in a form that 1.0 defines for every base."""

from typing import NamedTuple

from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import (
    Links,
    drop_unused,
    encode,
    new_operator,
    new_tensor,
    new_vector,
)
from tosa_schema.migrations.rewrites.shapes import shape_value
from tosa_schema.spec.dtypes import FLOATS, INTS
from tosa_schema.spec.tensors import MAX_RANK

# POW was allowed 5 ulp of error. Each further factor adds up to 1, and a reciprocal 2 more.
_EXPONENTS = range(-2, 7)


class MultiplyOutPowers(Change):
    """POW is undefined for a base that is negative, infinite or NaN.

    Up, POW with a constant whole exponent from -2 to 6 becomes MULs, after a RECIPROCAL if it is
    negative. FP16 and BF16 are CAST to FP32 where they would round more than once. The power 1
    is IDENTITY, and the power 0 is 1 everywhere.
    """

    def up(self, draft: Draft) -> None:
        if draft.plain_operators or not (operators := draft.operators("POW")):
            return
        exponents = _Exponents(Links(draft))
        chosen = [(op, exponents.of(op.input(1))) for op in operators if _is_sound_pow(op)]
        for op, exponent in chosen:
            if exponent is not None:
                _multiply_out(draft, op, exponent)
                draft.note("POW with a constant whole exponent was multiplied out")
        drop_unused(draft, exponents.sources)


def _is_sound_pow(op: DraftOperator) -> bool:
    """A faulty one stays as it is, with its fault."""
    if (len(op.inputs), len(op.outputs)) != (2, 1):
        return False
    base, exponent, result = operands = op.operands()
    return (
        result.type in FLOATS
        and all((t.type, t.rank) == (result.type, result.rank) for t in operands)
        and all(
            {one, other} <= {1, size} and size == max(one, other) > 0
            for one, other, size in zip(base.dims, exponent.dims, result.dims, strict=True)
        )
    )


class _Exponents:
    """Finds the small whole number that fills a tensor, through the operators that keep it."""

    def __init__(self, links: Links) -> None:
        self._links = links
        self._known: dict[DraftTensor, int | None] = {}
        self.sources: list[DraftTensor] = []
        """The tensors that hold such a number, and the shapes that their RESHAPEs take."""

    def of(self, tensor: DraftTensor) -> int | None:
        chain = []
        while tensor not in self._known:
            self._known[tensor] = self._constant(tensor)
            chain.append(tensor)
            op = self._links.producer(tensor)
            # The twin of a computed tensor may hold another number.
            if op and tensor not in self._links.twins and self._keeps_values(op):
                chain += op.operands()[1:-1]
                tensor = op.input(0)
        if (number := self._known[tensor]) is not None:
            self._known.update({t: number for t in chain if t.type != "SHAPE"})
            self.sources += chain
        return number

    def _constant(self, tensor: DraftTensor) -> int | None:
        if not self._is_plain(tensor) or (values := self._links.constant(tensor)) is None:
            return None
        if self._links.producers[tensor][0].kind != "CONST" or float(values[0]) not in _EXPONENTS:
            return None
        number = int(values[0])
        exact = encode([number], tensor.type, "0.90") * values.size  # no -0, nor stray BF16 bits
        return number if (tensor.data or b"")[: len(exact)] == exact else None

    def _is_plain(self, tensor: DraftTensor) -> bool:
        has_elements = tensor.rank <= MAX_RANK and tensor.size > 0
        return has_elements and tensor.type in INTS + FLOATS and not tensor.is_unranked

    def _keeps_values(self, op: DraftOperator) -> bool:
        source, result = op.input(0), op.output()
        if not (self._is_plain(source) and self._is_plain(result)):
            return False
        match op.kind, len(op.inputs):
            case "IDENTITY", 1:
                return (source.type, source.dims) == (result.type, result.dims)
            case "RESHAPE", 2:
                same = (source.type, source.size) == (result.type, result.size)
                return same and shape_value(self._links, op.input(1)) == result.dims
            case "CAST", 1:
                types = {source.type, result.type}
                exists = len(types) == 2 and ("FP32" in types or not types <= set(FLOATS))
                return exists and source.dims == result.dims
        return False


class _Term(NamedTuple):
    """An operator that is yet to be written, on tensors or on other terms."""

    kind: str
    type: str
    inputs: tuple["_Term | str", ...]


def _power(base: str, type: str, exponent: int) -> _Term | str:
    """Any power but 0. The reciprocal comes first, so no step overflows unless the result does."""
    wide = "FP32" if exponent not in (-1, 1, 2) else type
    factor: _Term | str = base if wide == type else _Term("CAST", wide, (base,))
    if exponent < 0:
        factor = _Term("RECIPROCAL", wide, (factor,))
    power = factor
    for bit in f"{abs(exponent):b}"[1:]:
        power = _Term("MUL", wide, (power, power))
        if bit == "1":
            power = _Term("MUL", wide, (power, factor))
    return power if wide == type else _Term("CAST", type, (power,))


def _multiply_out(draft: Draft, op: DraftOperator, exponent: int) -> None:
    base, type, shape = op.inputs[0], op.output().type, op.input(0).dims
    written: dict[_Term, str] = {}

    def write(term: _Term | str) -> str:
        if isinstance(term, str):
            return term
        if term not in written:
            inputs = list(map(write, term.inputs))
            written[term] = new_tensor(draft, op, "factor", term.type, shape)
            op.precede_with(_operator(op, term.kind, inputs, written[term]))
        return written[term]

    last: _Term | str
    if exponent == 0:
        # EXP of 0 is exactly 1. Arm's model refuses an input that nothing reads, so the base stays.
        ones = new_tensor(draft, op, "ones", type, op.input(1).dims)
        op.precede_with(_operator(op, "EXP", op.inputs[1:], ones))
        last = _Term("SELECT", type, (_Term("EQUAL", "BOOL", (base, base)), ones, ones))
    else:
        last = _power(base, type, exponent)
        if shape != op.output().dims:  # the exponent's shape stretched the result
            times = [size // own for size, own in zip(op.output().dims, shape, strict=True)]
            last = _Term("TILE", type, (last, new_vector(draft, op, "multiples", "SHAPE", times)))
    if isinstance(last, str):
        last = _Term("IDENTITY", type, (last,))
    op.follow_with(_operator(op, last.kind, list(map(write, last.inputs)), op.outputs[0]))
    op.drop()


def _operator(op: DraftOperator, kind: str, inputs: list[str], output: str) -> DraftOperator:
    return new_operator(op, kind, inputs, output, "Mul" if kind == "MUL" else "NONE", shift=0)
