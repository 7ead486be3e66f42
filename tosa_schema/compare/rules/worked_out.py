"""Constants that one graph works out and the other holds, whatever their size or operator.

This copies weights, so it is tried only after a proof has failed without it.
"""

from collections.abc import Iterable

from tosa_schema.compare.cutting import fitted_to
from tosa_schema.compare.rules.moves import MOVES, is_plain
from tosa_schema.compare.rules.rule import Build, rule
from tosa_schema.compare.terms import Flow, Term, ancestors
from tosa_schema.ir import Value
from tosa_schema.ops.bounds import Bounds, bytes_to_bound, result_bounds
from tosa_schema.ops.declaration import UnknownError
from tosa_schema.ops.evaluate import call_of
from tosa_schema.ops.registry import declarations


class Wanted:
    """The results that are worth working out, and the bytes that those so far hold."""

    def __init__(self, values: Iterable[Value] = ()) -> None:
        self.values, self.held = set(values), 0
        self.bounds: dict[Term, Bounds] = {}
        """Of the floats that have a choice."""

    def bounds_of(self, term: Term, declared: Value) -> Bounds | None:
        array = term.value.array() if term.kind == "constant" else None
        return self.bounds.get(term) if array is None else Bounds.of(fitted_to(declared, array))


def wanted_for(first: Flow, second: Flow) -> Wanted:
    """What leads to work on constants that only one graph does. `moves` compares in place."""
    these, those = ({term.key for term in flow.terms()} for flow in (first, second))
    terms, unshared = [*first.terms(), *second.terms()], these ^ those
    ends = (term for term in terms if term.fixed and term.key in unshared and term.op not in MOVES)
    keys = {term.key for term in ancestors(ends)}
    return Wanted(term.value for term in terms if term.key in keys)


@rule("constants worked out", *(name for name, op in declarations().items() if op.kernel))
def worked_out(term: Term, new: Build) -> Term | None:
    """An operator on constants is its result, if the specification allows no other."""
    wanted = new.memory(Wanted)
    if term.value not in wanted.values or term.node is None or len(term.node.outputs) != 1:
        return None
    if not is_plain(term):
        return None
    call = call_of(term.node)
    operands = list(filter(None, map(wanted.bounds_of, term.operands, call.node.inputs)))
    if len(operands) < len(term.operands):
        return None
    if wanted.held + bytes_to_bound(call) > new.limits.memory_bytes:
        return None
    try:
        bounds = result_bounds(call, operands)
    except UnknownError:
        return None
    if bounds is None:
        return None
    wanted.held += 2 * bounds.low.nbytes
    if bounds.only is None:
        wanted.bounds[term] = bounds
        return None
    new.covers(term)
    return new.constant(term.form[0], bounds.only)
