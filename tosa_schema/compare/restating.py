"""Brings the terms of two graphs to one form by the rules, so that keys can decide again."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from tosa_schema.compare.binding import bound
from tosa_schema.compare.definedness import Definedness
from tosa_schema.compare.meaning import Form, is_unsized, meant_parameters
from tosa_schema.compare.rules.choices import taken_branch
from tosa_schema.compare.rules.rule import ProofRule, T
from tosa_schema.compare.rules.table import BY_OPERATOR
from tosa_schema.compare.terms import BlockWork, Flow, Keys, Term
from tosa_schema.compare.version_gaps import SEARCHES, Implied
from tosa_schema.ir import Node, Value
from tosa_schema.limits import Limits
from tosa_schema.ops.registry import exists
from tosa_schema.ops.tables import parameter_names
from tosa_schema.ordering import dependencies_first
from tosa_schema.spec.dtypes import dtype_of
from tosa_schema.spec.tensors import Shape
from tosa_schema.spec.versions import VERSIONS

_DEEPEST = 24  # rules that apply to what other rules have built
_FLAGS = {"scale32", "per_channel", "input_unsigned", "output_unsigned"}
"""A term's parameters leave these out where they are false, but a kernel reads them."""


def _lacks_rank(term: Term) -> bool:
    return not all(x.value.has_shape for x in (term, *term.operands))


class Restating:
    """The restated terms of two graphs.

    A term is first *rebuilt* on its restated operands. That is the operator which runs and may
    fail. The rules then give the term that stands for its value.
    """

    def __init__(
        self,
        keys: Keys,
        implied: Implied,
        versions: tuple[str, str],
        limits: Limits,
        rules: Mapping[str, Sequence[ProofRule]] = BY_OPERATOR,
    ) -> None:
        self.rules = rules
        self.keys, self.implied, self.versions, self.limits = keys, implied, versions, limits
        self.rebuilt: dict[Term, Term] = {}
        self.values: dict[Term, Term] = {}
        """By the term as it is written."""
        self.implies: dict[Term, Sequence[Term]] = {}
        """The built operators that are defined wherever a term is."""
        self.covers: dict[Term, list[Sequence[Term]]] = {}
        """A term is defined wherever all operators of one of these groups are."""
        self.used: dict[Term, list[str]] = {}
        """The names of the rules that applied to a term."""
        self.dynamic: set[Term] = set()
        """The terms that have unknown sizes, or are made from any that do."""
        self.memories: dict[type, object] = {}

    def value(self, term: Term) -> Term:
        """The restated term, which has the same value wherever `term` is defined."""
        if term not in self.values:
            pending, _ = dependencies_first([term], self._new_operands)
            for written in pending:
                self.rebuilt[written] = self._rebuilt(written.keyed(self.keys))
                self.values[written] = self.apply(self.rebuilt[written], written, 0)
        return self.values[term]

    def assume(self, term: Term, name: str) -> None:
        """Take a term for any value of its form, and the same as others of that name."""
        free = Term("free", term.block, None, term.value)
        free.head = free.key = self.keys["assumed", name]
        self.values[term] = free

    def proof(
        self, first: Flow, second: Flow, roots: Iterable[tuple[Term, Term]]
    ) -> list[str] | None:
        """The names of the rules by which the flows agree. None if the rules do not show that."""
        for term in first.terms():  # first, so that it vouches for no term of the second graph
            self.value(term)
        if any(self.value(a).key != self.value(b).key for a, b in roots):
            return None
        these, those = self._flow(first, with_implied=True), self._flow(second, with_implied=False)
        if Definedness(these, those).risk_under_rules(self.covers):
            return None
        shared = {term.key for term in first.terms()} & {term.key for term in second.terms()}
        terms = [*first.terms(), *second.terms(), *first.outputs, *second.outputs]
        terms += [x for term in terms for x in term.operands if x.kind == "constant"]
        reached = self._with_implied(
            self.rebuilt[t] for t in terms if t.key not in shared and t in self.rebuilt
        )
        return list(dict.fromkeys(name for term in reached for name in self.used.get(term, ())))

    def _new_operands(self, term: Term) -> list[Term]:
        return [operand for operand in term.operands if operand not in self.values]

    def _rebuilt(self, term: Term) -> Term:
        operands = tuple(self.values[operand] for operand in term.operands)
        if operands == term.operands:
            return term
        rebuilt = bound(term, operands, self.keys)
        rebuilt = rebuilt or copy(term).define(self.keys, term.head, operands)
        return self.implied.spell_out(rebuilt, self.keys)

    def apply(self, term: Term, written: Term | None, depth: int) -> Term:
        """What the first rule that applies makes of a term whose operands are restated."""
        forms = (term, written or term)
        sources = [x for form in forms for x in (form, *form.operands)]
        if is_dynamic := any(x in self.dynamic or is_unsized(x.value) for x in sources):
            self.dynamic.update(forms)
        rules = self.rules.get(term.op, ()) if depth <= _DEEPEST else ()
        if not rules or (term.op != "COND_IF" and (term.kind == "opaque" or _lacks_rank(term))):
            return term
        for rule in rules:
            given = written if rule.as_written else term
            if not given or (is_dynamic and not rule.any_sizes):
                continue
            build = _Build(self, term, depth)
            if result := rule.restate(given, build):
                result = term if result is given else build.restated(result)
                self._note(rule, term, result, build)
                if result is not term:
                    return result
        return term

    def _note(self, rule: ProofRule, term: Term, result: Term, build: "_Build") -> None:
        assert result.form == term.form, f"{rule.name} gives {result.form} for {term.form}"
        built = build.needed_for(result)
        self.implies[term] = [*self.implies.get(term, ()), *built]
        self.used.setdefault(term, []).append(rule.name)
        for covered in build.covered:
            self.covers.setdefault(self.rebuilt.get(covered, covered), []).append(built)

    def _flow(self, flow: Flow, *, with_implied: bool) -> Flow:
        """A graph's restated flow. The first graph also vouches for all that its work implies."""
        scopes = {scope: BlockWork() for scope in flow.scopes}
        for old, new in reversed(scopes.items()):  # a branch before its caller
            for term in old.terms:
                self.value(term)
            new.terms = [self.rebuilt[term] for term in old.terms]
            if with_implied:
                new.terms = self._with_implied(new.terms)
            new.unset_reads = [self.value(term) for term in old.unset_reads]
            for guard, role, branch in old.branches:
                taken = taken_branch(self.value(guard))
                if taken is None:
                    new.branches.append((self.value(guard), role, scopes[branch]))
                elif taken == role:
                    new.absorb(scopes[branch])
            new.drop_repeats()
        state = {label: self.value(term) for label, term in flow.state.items()}
        return Flow(list(map(self.value, flow.outputs)), state, list(scopes.values()))

    def _with_implied(self, terms: Iterable[Term]) -> list[Term]:
        return dependencies_first(terms, lambda term: self.implies.get(term, ()))[0]


class _Build:
    """The `Build` of one attempt of one rule."""

    def __init__(self, restating: Restating, term: Term, depth: int) -> None:
        self.restating, self.term, self.depth = restating, term, depth
        self.versions, self.limits = restating.versions, restating.limits
        self.covered: list[Term] = []
        self.kept: list[Term] = []
        self.built: dict[Term, list[Term]] = {}
        """The operators that were built, by the terms that stand for their values."""

    def op(
        self, op: str, form: Form, *operands: Term, version: str = "", **parameters: Any
    ) -> Term:
        wanted = (version or self.term.version, *reversed(VERSIONS))
        version = next(version for version in wanted if exists(op, version))
        operands = tuple(map(self.restated, operands))
        value = Value(self.term.value.name, *form, None, version)
        node = Node(op, version, [x.value for x in operands], [value], parameters)
        names = parameter_names(op, version)
        zero_points = {name: 0 for name in names if name.endswith("_zp")}
        node.attributes |= zero_points | dict.fromkeys(names & _FLAGS, False) | parameters
        meant = meant_parameters(node)
        if op in SEARCHES and "nan_mode" in parameters:  # the default depends on the version
            meant["nan_mode"] = parameters["nan_mode"]
        term = Term("operator", self.term.block, node, value, 0, operands, meant)
        head = self.restating.keys[0, (op, *meant.items(), *node.unbound()), ()]
        return self._add(term, head, operands)

    def like(self, term: Term, *operands: Term, form: Form | None = None, op: str = "") -> Term:
        assert term.node
        operands, new = tuple(map(self.restated, operands)), copy(term)
        if form:
            new.form, new.value = form, Value(term.value.name, *form, None, term.version)
        replaced = iter(operands)
        is_data = [name not in term.node.parameters for name in term.node.signature.inputs]
        is_data += [True] * (len(term.inputs) - len(is_data))
        new.inputs = tuple(
            next(replaced) if data else x for x, data in zip(term.inputs, is_data, strict=False)
        )
        outputs = [new.value if at == term.index else v for at, v in enumerate(term.node.outputs)]
        # A parameter keeps the node's own operand, which is a constant even if it was a variable's.
        sources = zip(new.inputs, term.node.inputs, is_data, strict=False)
        new.node = term.node.copy([x.value if data else own for x, own, data in sources], outputs)
        if is_default := new.parameters.get("acc_type") == new.form[0]:
            new.parameters = {k: v for k, v in new.parameters.items() if k != "acc_type"}
        if op or is_default:
            new.node.op = op or new.node.op
            meaning = new.op, *new.parameters.items(), *new.node.unbound()
            new.head = self.restating.keys[0, meaning, ()]
        return self._add(new, new.head, operands)

    def _add(self, term: Term, head: int, operands: Sequence[Term]) -> Term:
        keys = self.restating.keys
        self.restating.implied.spell_out(term.define(keys, head, operands), keys)
        result = self.restating.apply(term, None, self.depth + 1)
        self.built.setdefault(result, []).append(term)
        return result

    def constant(self, type: str, elements: ArrayLike) -> Term:
        value = Value(self.term.value.name, type)
        value.set_array(np.asarray(elements).astype(dtype_of(type)))
        value.constant = True
        return self._add_constant(value)

    def redeclared(self, constant: Term, shape: Shape) -> Term:
        old = constant.value
        value = Value(old.name, old.type, shape, old.data, old.version)
        value.constant = True
        return self._add_constant(value)

    def _add_constant(self, value: Value) -> Term:
        term = Term("constant", self.term.block, None, value).keyed(self.restating.keys)
        return self.restating.apply(term, None, self.depth + 1)

    def restated(self, term: Term) -> Term:
        return self.restating.values.get(term, term)

    def keep(self, built: Term) -> None:
        self.kept.append(built)

    def memory(self, kind: type[T]) -> T:
        if kind not in self.restating.memories:
            self.restating.memories[kind] = kind()
        return cast("T", self.restating.memories[kind])

    def covers(self, *terms: Term) -> None:
        self.covered += terms

    def needed_for(self, result: Term) -> list[Term]:
        """The built operators, less those that the rule tried and did not use."""

        def needs(value: Term) -> list[Term]:
            return [x for term in self.built.get(value, ()) for x in term.operands]

        values, _ = dependencies_first([result, *self.kept], needs)
        return [term for value in values for term in self.built.get(value, ())]
