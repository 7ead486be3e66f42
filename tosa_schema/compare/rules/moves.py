"""Terms that have the same elements, however these were moved on the way.

No spelling of a chain of moves is the canonical one. The first term with some elements stands for
all later ones, so the operators that other rules look for stay as they are.
"""

from collections import defaultdict
from collections.abc import Hashable
from math import prod

import numpy as np

from tosa_schema.compare.meaning import Form
from tosa_schema.compare.rules import strides
from tosa_schema.compare.rules.rule import Build, rule
from tosa_schema.compare.rules.strides import Strides
from tosa_schema.compare.rules.views import View, Views
from tosa_schema.compare.terms import Term
from tosa_schema.ops.registry import declarations
from tosa_schema.spec.dtypes import ALL_FLOATS, dtype_of

MOVES = ("CONCAT", "PAD", "RESHAPE", "REVERSE", "SLICE", "TILE", "TRANSPOSE")
_ELEMENTWISE = [name for name, op in declarations().items() if op.elementwise]
_REDUCTIONS = [name for name, op in declarations().items() if op.reduces]
_LARGEST = 1 << 48  # elements; positions must fit 64 bits


def is_plain(term: Term) -> bool:
    """Whether a term and its operands are tensors of single elements, and its parameters known."""
    if term.kind == "operator" and term.node and term.node.unbound():
        return False
    values = [x.value for x in (term, *term.operands)]
    return all(v.type != "SHAPE" and not v.block_shape and 0 < v.size <= _LARGEST for v in values)


class _Elements:
    """The views of the terms of both graphs."""

    def __init__(self) -> None:
        self.views = Views()
        self.known: dict[tuple[int, Form], View] = {}
        self.first: dict[tuple[View, Form], Term] = {}
        self.origins: dict[int, Term] = {}
        """By a term's key, the first term that does the same work in any order and shape."""
        self.work: dict[Hashable, Term] = {}
        self.unread: dict[Form, list[Term]] = defaultdict(list)
        """Constants are read only once a moved constant has their form."""
        self.wanted: set[Form] = set()

    def first_like(self, term: Term) -> Term:
        if term.kind == "constant" and term.form not in self.wanted:
            self.unread[term.form].append(term)
            return term
        if term.fixed and term.op in MOVES:
            self.wanted.add(term.form)
            for constant in self.unread.pop(term.form, ()):
                self.view(constant)
        if term.kind == "operator" and (term.key, term.form) not in self.known:
            self._note(term, self._result(term))
        return self.first[self.view(term), term.form]

    def view(self, term: Term) -> View:
        if (name := (term.key, term.form)) not in self.known:
            array = term.value.array() if term.kind == "constant" else None
            if array is None:
                self._note(term, self.views.source(name, term.value.size))
            else:
                self._note(term, self.views.constant(name, array))
        return self.known[name]

    def _note(self, term: Term, view: View) -> None:
        self.known[term.key, term.form] = view
        self.first.setdefault((view, term.form), term)

    def _result(self, term: Term) -> View:
        operands = [self.view(operand) for operand in term.operands]
        if term.op == "RESHAPE":
            return operands[0]
        if term.op == "CONCAT":
            return self.views.joined(operands, prod(term.value.shape[: term.parameters["axis"]]))
        if term.op == "PAD":
            return self._padded(term, operands[0])
        if term.op in MOVES:
            return self.views.walked(operands[0], _walk(term))
        if term.declaration.reduces:
            return self._reduced(term, operands[0])
        return self._elementwise(term, operands)

    def _padded(self, term: Term, view: View) -> View:
        """Each axis in turn is joined with a constant."""
        element = np.array(term.parameters.get("pad_const", 0)).astype(dtype_of(term.value.type))
        filler = self.views.constant((term.form[0], element.tobytes()), element)
        shape, padding = term.operands[0].value.shape, term.parameters.get("padding", ())
        for axis, size in enumerate(shape):
            before, after = (
                [self.views.walked(filler, Strides.of([(view.size // size * n, 0)]))] if n else []
                for n in padding[2 * axis : 2 * axis + 2]
            )
            view = self.views.joined([*before, view, *after], prod(term.value.shape[:axis]))
        return view

    def _reduced(self, term: Term, view: View) -> View:
        """Only the lines along the axis count, and the order of the elements in each."""
        parameters = dict(term.parameters)
        shape, axis = term.operands[0].value.shape or (1,), parameters.pop("axis")
        others = [other for other in range(len(shape)) if other != axis]
        lines = self.views.walked(view, strides.transposed(shape, [*others, axis]))
        return self._worked_out(term, (term.op, *parameters.items(), lines))

    def _elementwise(self, term: Term, operands: list[View]) -> View:
        """The operator is taken to run before the reorderings of its oldest operand."""
        shape, shapes = term.value.shape, [x.value.shape for x in term.operands]
        if "per_channel" in term.parameters and shape:
            operands.append(self.views.source("channels", shape[-1]))
            shapes.append((*[1] * (len(shape) - 1), shape[-1]))
        walks = (strides.tiled(own, shape) for own in shapes)
        operands = list(map(self.views.walked, operands, walks))
        whole = {view.source: view for view in operands if view.source}
        orders = whole[min(whole)].orders() if whole else []
        for order in orders:
            operands = [self.views.walked(view, order.inverse()) for view in operands]
        in_order = frozenset(operands) if _commutes(term) else tuple(operands)
        result = self._worked_out(term, (term.head, in_order))
        for order in reversed(orders):
            result = self.views.walked(result, order)
        return result

    def _worked_out(self, term: Term, how: Hashable) -> View:
        work = how, term.value.size, *(x.form[0] for x in (term, *term.operands))
        self.origins[term.key] = self.work.setdefault(work, term)
        return self.views.source(work, term.value.size)


def _walk(term: Term) -> Strides:
    shape, result = term.operands[0].value.shape, term.value.shape
    if not shape:
        return Strides.of([])
    if term.op == "TRANSPOSE":
        return strides.transposed(shape, term.parameters["perms"])
    if term.op == "REVERSE":
        return strides.reversed_along(shape, term.parameters["axis"])
    if term.op == "SLICE":
        return strides.sliced(shape, term.parameters["start"], result)
    return strides.tiled(shape, result)


def _commutes(term: Term) -> bool:
    commutes = term.declaration.commutes
    return commutes == "always" or (commutes == "integers" and term.form[0] not in ALL_FLOATS)


def _on_operands_of(origin: Term, term: Term, new: Build) -> Term:
    """The origin's work, as the version of `term` defines it."""
    if term.declaration.reduces:
        return new.op(term.op, origin.form, *origin.operands, **origin.parameters)
    return new.like(term, *origin.operands, form=origin.form)


@rule("the same elements", "CONST", *MOVES, *_ELEMENTWISE, *_REDUCTIONS)
def same_elements(term: Term, new: Build) -> Term | None:
    """Work on the same elements gives the same results, and fails alike, wherever they lie."""
    if not is_plain(term):
        return None
    elements = new.memory(_Elements)
    first, origin = elements.first_like(term), elements.origins.get(term.key, term)
    if origin.key != term.key:
        new.keep(_on_operands_of(origin, term, new))
        new.covers(term)
    elif first.key == term.key:
        return None
    return term if first.key == term.key else first
