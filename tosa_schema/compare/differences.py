"""`diff`: what differs between two graphs, each thing once and where it begins.

Among exactly repeating operators, the place of an added one is a guess, and two close changes may
take a line more. An error that only one graph has is reported even in a parameter without effect.
The order of CUSTOM operators, and an unused operator that can fail, are reported only if nothing
else differs.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from tosa_schema.codec.watching import watching_mapped_files
from tosa_schema.compare.alignment import Alignment, Pair, Part
from tosa_schema.compare.contents import describe_change, describe_elements
from tosa_schema.compare.hidden_differences import HiddenDifferences, is_call
from tosa_schema.compare.interface import Difference, Flows, Interfaces, pair_up
from tosa_schema.compare.lowering import Rules
from tosa_schema.compare.meaning import declaration_of, default_of
from tosa_schema.compare.terms import Term, ancestors
from tosa_schema.ir import normalize
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.models import Graph
from tosa_schema.ops.binary import ZERO_TO_ZERO
from tosa_schema.spec.versions import between
from tosa_schema.text import first_of, listed, quoted

_NAMES_SHOWN = 6
_ITEMS_SHOWN = 8


@watching_mapped_files
def diff(a: Graph, b: Graph, *, limits: Limits = DEFAULT_LIMITS) -> tuple[Difference, ...]:
    """What differs between two graphs of any versions, valid or not. Nothing is run.

    The names of inner tensors, the order of operators, unused operators that cannot fail and where
    a version keeps a parameter do not count. Nor does what merely follows a difference.
    """
    interfaces = Interfaces(normalize(a), normalize(b))
    has_bounds = all(
        between(g.version, since="0.80") for g in (interfaces.first, interfaces.second)
    )
    rules = Rules(
        effects=False,
        ignored=() if has_bounds else ("local_bound",),
        zero_to_zero=ZERO_TO_ZERO.lies_between(interfaces.first.version, interfaces.second.version),
    )
    flows = interfaces.flows(rules, limits)
    found = [*interfaces.differences(output_forms=False), *interfaces.variable_differences()]
    inner, matched = _in_operators(flows)
    hidden = HiddenDifferences(interfaces, flows, matched, limits)
    inner += hidden.in_operators()
    return tuple(dict.fromkeys([*found, *sorted(inner, key=_place)] or hidden.elsewhere()))


def _in_operators(flows: Flows) -> tuple[list[Difference], list[Pair]]:
    """Where the work differs, and the terms that do the same work behind such a place."""
    roots, found = list(flows.roots), []
    for this, that in _loose_ends(flows):
        if this and that:
            roots.append((this, that))
        elif this:
            found.append(Difference(this.location(), None, f"{this.op} is removed"))
        elif that:
            found.append(Difference(None, that.location(), f"{that.op} is added"))
    if all(this.key == that.key for this, that in roots):
        return found, []
    alignment = Alignment(*map(ancestors, zip(*roots, strict=True)), runnable=False)
    alignment.align(roots)
    found += map(describe, alignment.whole_parts())
    return [*found, *filter(None, map(_new_form, alignment.matched))], alignment.matched


def _loose_ends(flows: Flows) -> list[tuple[Term | None, Term | None]]:
    """The assertions and unused CUSTOMs of only one graph, each with what took its place."""
    ends = []
    for side, flow in enumerate((flows.first, flows.second)):
        terms = [term for term in flow.terms() if term.is_assertion or is_call(term)]
        used = ancestors(pair[side] for pair in flows.roots) if terms else set()
        ends.append({term.key: term for term in terms if term not in used})
    keys = [{term.key for term in flow.terms()} for flow in (flows.first, flows.second)]
    these = [term for key, term in ends[0].items() if key not in keys[1]]
    those = [term for key, term in ends[1].items() if key not in keys[0]]
    return pair_up(these, those, _label, lambda term: term.op)


def _label(term: Term) -> object:
    return term.op, term.parameters.get("operator_name", term.value.name)


def _place(difference: Difference) -> int:
    location = difference.second or difference.first
    return (location and location.operator_index) or 0


def is_replacement(part: Part) -> bool:
    """Whether both sides have operators, and not just one of the same kind."""
    alike = len(part.these) == len(part.those) == 1 and part.first.op == part.second.op
    return bool(part.these and part.those) and not alike


def describe(part: Part) -> Difference:
    a, b = part.first, part.second
    these, those = _operators(part.these), _operators(part.those)
    if is_replacement(part):
        return Difference(a.location(), b.location(), f"{these} is replaced by {those}")
    if these and those:
        return Difference(a.location(), b.location(), "; ".join(_changes(a, b)))
    if these:
        return Difference(a.location(), None, f"{these} is removed")
    if those:
        return Difference(None, b.location(), f"{those} is added")
    if a.kind == b.kind == "constant":
        change = f"the constant {_constant_change(a, b)}"
    else:
        change = f"takes {_source(a)}, now {_source(b)}"
    here, there = part.user or (a, b)
    return Difference(
        here.location(), there.location(), change if part.user else f"the result {change}"
    )


def _operators(terms: Sequence[Term]) -> str:
    ops = list({term.node: term.op for term in reversed(terms)}.values())
    return first_of(ops, _NAMES_SHOWN, " + ")


def _source(term: Term) -> str:
    return f"{quoted(term.value.name)}{f' of {term.op}' if term.op else ''}"


def _changes(a: Term, b: Term) -> Iterator[str]:
    """What differs between two uses of one operator. There is always something."""
    if a.kind == "constant":
        yield f"the constant {_constant_change(a, b)}"
        return
    changes = [
        parameter_change(a, b, name)
        for name in {**a.parameters, **b.parameters}
        if a.parameters.get(name) != b.parameters.get(name)
    ]
    if len(a.operands) != len(b.operands):
        changes = changes or [f"has {len(a.operands)} operands, now {len(b.operands)}"]
    elif _constants(a) != _constants(b) or a.head != b.head:
        for position, (x, y) in enumerate(zip(a.operands, b.operands, strict=True)):
            if x.key != y.key and x.kind == y.kind == "constant":
                changes.append(f"the constant {_constant_change(x, y, a.operand_name(position))}")
    if a.form[0] != b.form[0] and _has_new_form(a, b):
        changes.append(_form_change(a, b))
    if changes:
        yield from changes
    elif a.head != b.head:
        yield "gives another of its results" if a.index != b.index else _outputs_change(a, b)
    elif a.form != b.form:
        yield _form_change(a, b)
    else:
        names = (", ".join(quoted(x.value.name) for x in term.operands) for term in (a, b))
        yield "takes {}, now {}".format(*names)


def _outputs_change(a: Term, b: Term) -> str:
    these, those = (
        ", ".join(map(declaration_of, term.node.outputs if term.node else ())) for term in (a, b)
    )
    return "differs" if these == those else f"the results are {these}, now {those}"


def _constants(term: Term) -> list[int]:
    return sorted(x.key for x in term.operands if x.kind == "constant")


def _constant_change(a: Term, b: Term, role: str = "") -> str:
    name = quoted(a.value.name) + f" ({role})" * (role not in ("", "value"))
    if a.form != b.form:
        return f"{name} is {declaration_of(a.value)}, now {declaration_of(b.value)}"
    return f"{name} {describe_change(a.value, b.value)}"


def parameter_change(a: Term, b: Term, name: str) -> str:
    old, new = a.parameters.get(name), b.parameters.get(name)
    these, those = (list(x) if isinstance(x, tuple | bytes) else [] for x in (old, new))
    if len(these) == len(those) > _ITEMS_SHOWN:
        return f"{name} {describe_elements([(np.array(these), np.array(those))], (len(these),))}"
    return f"{name} is {_shown(a, name, new)}, now {_shown(b, name, old)}"


def _shown(term: Term, name: str, other: object) -> str:
    assert term.node
    if name in term.node.unbound():
        return "known only at run time"
    value = term.parameters.get(name, term.node.parameters.get(name, default_of(name, other)))
    if isinstance(value, tuple | bytes):
        return str(value[0]) if len(value) == 1 else listed(value)
    return quoted(value) if isinstance(value, str) and not value.isidentifier() else str(value)


def _has_new_form(a: Term, b: Term) -> bool:
    """Whether the type or the shape differs although those of the operands do not."""
    return any(
        a.form[aspect] != b.form[aspect]
        and [x.form[aspect] for x in a.operands] == [y.form[aspect] for y in b.operands]
        for aspect in (0, 1)
    )


def _form_change(a: Term, b: Term) -> str:
    return f"the result is {declaration_of(a.value)}, now {declaration_of(b.value)}"


def _new_form(pair: Pair) -> Difference | None:
    a, b = pair
    follows = a.op == "WHILE_LOOP" and a.kind == "opaque"
    if follows or not _has_new_form(a, b):
        return None
    return Difference(a.location(), b.location(), _form_change(a, b))
