"""POW keeps its value from one version to the next, and loses its guards on the way back."""

from collections.abc import Callable, Iterable, Iterator
from itertools import product
from math import nan

from tosa_schema.codec import arrays
from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import Links, drop_unused
from tosa_schema.migrations.emitter import Emitter, match
from tosa_schema.migrations.expressions import Term, apply
from tosa_schema.migrations.needs import flaw_in
from tosa_schema.migrations.rewrites.known_numbers import ENCODING, KnownNumbers
from tosa_schema.migrations.rewrites.power_forms import ANY_NUMBER, Power, in_1_0, with_zero_to_zero
from tosa_schema.spec.dtypes import FLOATS

_Form = Callable[[Power, float], Term]
"""Takes the value of 0 to the power 0."""

_MOST_SELECTS = 3  # that follow the POW in a form


class DefineZeroToThePowerZero(Change):
    """POW gives 1 for 0 to the power 0, and no longer NaN.

    Unless a constant rules that case out, a SELECT keeps the value, in both directions. The way
    back removes it.
    """

    def up(self, draft: Draft) -> None:
        restored = _restore(draft, with_zero_to_zero, 1)
        _rewrite(draft, _powers(draft, but=restored), with_zero_to_zero, nan)

    def down(self, draft: Draft) -> None:
        restored = _restore(draft, with_zero_to_zero, nan)
        powers = [op for op in _powers(draft, but=restored) if op.origin not in draft.narrow_powers]
        _rewrite(draft, powers, with_zero_to_zero, 1)


class NarrowPowDomain(Change):
    """POW is undefined for a negative base, NaN, infinity, and 0 to a power of 0 or less.

    Up, a constant whole exponent from -1 to 3 gives MULs or a RECIPROCAL.
    Any other POW gets harmless operands in those places, and SELECTs put in the old results. Only
    the cases that constants leave open are guarded. Down, such a form becomes one POW again.
    """

    def up(self, draft: Draft) -> None:
        of_0_80 = _restore(draft, with_zero_to_zero, nan)
        of_0_90 = _powers(draft, but=of_0_80)
        _rewrite(draft, of_0_80, in_1_0, nan)
        _rewrite(draft, of_0_90, in_1_0, 1)

    def down(self, draft: Draft) -> None:
        of_0_90, of_0_80 = _restore(draft, in_1_0, 1), _restore(draft, in_1_0, nan)
        draft.narrow_powers.update(op.origin for op in _powers(draft, but=of_0_90 + of_0_80))
        _rewrite(draft, of_0_80, with_zero_to_zero, nan)


def _powers(draft: Draft, but: Iterable[DraftOperator] = ()) -> list[DraftOperator]:
    """The POWs that may be rewritten. A faulty one stays as it is, with its fault."""
    if draft.plain_operators:
        return []
    skipped = set(but)
    powers = (op for op in draft.operators("POW") if op not in skipped)
    return [op for op in powers if not flaw_in(op, 2) and fits_power(*op.operands())]


def rank_among(*tensors: DraftTensor) -> int | None:
    return next((tensor.rank for tensor in tensors if not tensor.is_unranked), None)


def ranked(tensor: DraftTensor, rank: int) -> DraftTensor:
    """The tensor as an operand beside others of this rank."""
    return DraftTensor(tensor.name, tensor.type, (-1,) * rank) if tensor.is_unranked else tensor


def fits_power(base: DraftTensor, exponent: DraftTensor, result: DraftTensor) -> bool:
    """Whether a POW could have these operands, for some choice of the unknown sizes."""
    operands = base, exponent, result
    shapes = [ranked(tensor, rank_among(*operands) or 0).dims for tensor in operands]
    if result.type not in FLOATS or {base.type, exponent.type} != {result.type}:
        return False
    return len(set(map(len, shapes))) == 1 and all(map(_broadcast, *shapes))


def _broadcast(one: int, other: int, result: int) -> bool:
    sizes = {one, other} - {1, -1}
    if result == -1:
        return len(sizes) <= 1 and min(sizes, default=1) > 0
    return result > 0 and (sizes == {result} if sizes else result == 1 or -1 in (one, other))


def _power(known: KnownNumbers, base: DraftTensor, exponent: DraftTensor, rank: int) -> Power:
    bases, exponents = (ANY_NUMBER if (n := known.of(t)) is None else n for t in (base, exponent))
    return Power(ranked(base, rank), ranked(exponent, rank), bases, exponents)


def _rewrite(draft: Draft, powers: list[DraftOperator], form: _Form, zero_to_zero: float) -> None:
    if not powers:
        return
    known = KnownNumbers(Links(draft))
    for op in powers:
        if (rank := rank_among(*op.operands())) is None:
            draft.refuse_unknown(op, "a POW of unknown rank, whose guards need constants")
            continue
        power = _power(known, op.input(0), op.input(1), rank)
        is_guarded = form(power, zero_to_zero) != power.plain
        if is_guarded or form is in_1_0:  # in 1.0, a branch cannot see its caller's constants
            emit = Emitter(draft, op, ENCODING)
            x, y = (_own_operand(emit, known, op.input(index), rank) for index in (0, 1))
            emit.replace(form(power._replace(x=x, y=y), zero_to_zero))
        if is_guarded:
            draft.note(f"POW was rewritten to keep its value in {draft.target}")
    draft.settle()
    drop_unused(draft, known.sources)


def _own_operand(emit: Emitter, known: KnownNumbers, tensor: DraftTensor, rank: int) -> Term:
    """An operand in which the way back sees the same: no variable, nor a caller's constant."""
    operand, block = ranked(tensor, rank), emit.op.block
    if tensor.is_variable:
        read = apply("IDENTITY", operand, role="read")
        return block.tensor(Emitter(emit.draft, emit.op).write(read))
    if tensor.name not in block.declared and (numbers := known.of(tensor)) is not None:
        data = arrays.pack(numbers, tensor.type, ENCODING)
        emit.draft.reserve(len(data))
        return block.tensor(emit.store("operand", tensor.type, tensor.dims, data))
    return operand


def _restore(draft: Draft, form: _Form, zero_to_zero: float) -> list[DraftOperator]:
    """Put one POW in the place of each instance of a form, and return those."""
    if not (powers := _powers(draft)):
        return []
    links = Links(draft)
    known = KnownNumbers(links)
    restored: dict[DraftOperator, Term] = {}
    within: list[DraftTensor] = []
    for op in powers:
        bases, exponents = (_unguarded(links, op.input(index)) for index in (0, 1))
        for last, base, exponent in product([op, *_selects_after(links, op)], bases, exponents):
            operands = base, exponent, last.output()
            if not fits_power(*operands) or (rank := rank_among(*operands)) is None:
                continue
            power = _power(known, base, exponent, rank)
            if found := match(links, last, form(power, zero_to_zero), ENCODING):
                restored[last] = power.plain
                within += found
                break
    for last, plain in restored.items():
        Emitter(draft, last).replace(plain)
    drop_unused(draft, within)
    return list(restored)


def _unguarded(links: Links, tensor: DraftTensor) -> Iterator[DraftTensor]:
    """What an operand of POW may have been before a form put its guards on it."""
    for kind, index in (("SELECT", 1), ("ABS", 0), (None, 0)):
        if not tensor.is_variable:  # which may change between the form's reads
            yield tensor
        if (op := links.producer(tensor)) and op.kind == kind:
            tensor = op.input(index)


def _selects_after(links: Links, op: DraftOperator) -> Iterator[DraftOperator]:
    for _ in range(_MOST_SELECTS):
        users = (user for user in links.users[op.output()] if user.kind == "SELECT")
        if (select := next(users, None)) is None or len(select.outputs) != 1:
            return
        yield (op := select)
