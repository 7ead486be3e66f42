"""The one place that adds operators to a draft, and that recognizes them on the way back."""

from math import prod

from tosa_schema.migrations.draft import Draft, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import Links, encode, holds_just
from tosa_schema.migrations.expressions import Expr, Term, apply, constant
from tosa_schema.migrations.rewrites.attribute_tables import own_table, shared_table
from tosa_schema.spec.tensors import Shape
from tosa_schema.spec.versions import traits


class Emitter:
    """Writes what one operator becomes, in the form that the draft has during the current step.

    New tensors are named after that operator's result, and new operators have its origin. Data is
    encoded as in the version `encoding`, which is by default the step's target.
    """

    def __init__(self, draft: Draft, op: DraftOperator, encoding: str = "") -> None:
        self.draft, self.op, self._encoding = draft, op, encoding or draft.target
        self._stem = op.outputs[0] if op.outputs else op.kind.lower()
        source, target = traits(draft.source), traits(draft.target)
        self._own_tables = source.own_tables and target.own_tables
        self._shape_operands = source.shape_operands and target.shape_operands
        self._written: dict[Expr, str] = {}

    def write(self, term: Term) -> str:
        """Compute the term before the operator, and return the name of its result."""
        if isinstance(term, DraftTensor):
            return term.name or ""
        if name := self._written.get(term):
            return name
        if term.inputs:
            inputs = self._write_inputs(term)
            name = self.declare_like(term.role, term)
            self._fill(self._precede(term.kind, name), term, inputs)
        else:
            name = self.store(term.role, term.type, term.dims, self._data(term))
        self._written[term] = name
        return name

    def feed(self, index: int, term: Term) -> None:
        """Make the term an input of the operator."""
        self.op.inputs[index] = self.write(term)

    def replace(self, term: Term) -> None:
        """Have the operator compute the term, into the result that it has."""
        last = apply("IDENTITY", term) if isinstance(term, DraftTensor) else term
        self._fill(self.op, last, self._write_inputs(last))

    def divert(self, name: str) -> DraftTensor:
        """Have the operator write another tensor, which is returned, for `follow` to go on from."""
        self.op.outputs[0] = name
        return self.op.output()

    def follow(self, name: str, term: Term) -> None:
        """Compute the term after the operator, into the declared tensor of this name."""
        last = DraftOperator(self.op.block, self.op.origin, "IDENTITY", [], [name])
        self.op.follow_with(last)
        Emitter(self.draft, last, self._encoding).replace(term)

    def store(self, role: str, type: str, dims: Shape, data: bytes) -> str:
        """Write a constant whose data is encoded already."""
        name = self.declare(role, type, dims, data)
        op = self._precede("CONST_SHAPE" if type == "SHAPE" else "CONST", name)
        if self._own_tables:
            op.set_table(own_table(op.kind))
        return name

    def declare(self, role: str, type: str, dims: Shape, data: bytes | None = None) -> str:
        name = self.draft.fresh_name(f"{self._stem}/{role}")
        self.op.block.declare(DraftTensor(name, type, dims, data))
        return name

    def declare_like(self, role: str, like: Term, type: str = "") -> str:
        """Declare a tensor with the shape of another, known or not, and by default its type."""
        name = self.declare(role, type or like.type, like.dims)
        if like.is_unranked:
            self.op.block.tensor(name).extra["is_unranked"] = True
        return name

    def _precede(self, kind: str, name: str) -> DraftOperator:
        op = DraftOperator(self.op.block, self.op.origin, kind, [], [name])
        self.op.precede_with(op)
        return op

    def _data(self, expr: Expr) -> bytes:
        if (size := prod(expr.dims)) > 1:
            self.draft.reserve(4 * size)
        data = encode(expr.values, expr.type, self._encoding)
        return data * size if len(expr.values) == 1 else data

    def _write_inputs(self, expr: Expr) -> list[str]:
        inputs = [*map(self.write, expr.inputs)]
        if expr.kind == "RESHAPE" and self._own_tables:
            role = f"{expr.role}_shape".removeprefix("_")
            inputs.append(self.write(constant(role, "SHAPE", expr.dims)))
        return inputs

    def _fill(self, op: DraftOperator, expr: Expr, inputs: list[str]) -> None:
        op.kind, op.inputs, attrs = expr.kind, inputs, dict(expr.attrs)
        if expr.kind == "RESHAPE" and self._shape_operands:
            del attrs["new_shape"]
            if not self._own_tables:
                inputs.append(Emitter(self.draft, op).write(constant("shape", "SHAPE", expr.dims)))
        table = shared_table(op.kind) if attrs else "NONE"
        op.set_table(own_table(op.kind) if self._own_tables else table, **attrs)


def plays_role(tensor: DraftTensor, role: str) -> bool:
    """Whether an emitter could have named the tensor, so that a rewrite may be undone."""
    return (tensor.name or "").rpartition("/")[2].rstrip("_0123456789") == role.rstrip("0123456789")


def match(links: Links, last: DraftOperator, term: Term, encoding: str) -> list[DraftTensor]:
    """The tensors within the term, if `last` computes just that with the operators of 0.90."""
    found: dict[tuple[Expr, DraftTensor], DraftOperator] = {}

    def computes(op: DraftOperator, expr: Expr) -> bool:
        inputs = [*map(op.block.tensor, op.inputs)][: 1 if op.kind == "RESHAPE" else None]
        has_table = op.kind == "RESHAPE" or (op.table != "NONE") == bool(expr.attrs)
        return (
            (op.kind, len(inputs), has_table) == (expr.kind, len(expr.inputs), True)
            and (op["axis"], op["shift"] or 0) == (dict(expr.attrs).get("axis"), 0)
            and (op is last or op["nan_mode"] in (None, "PROPAGATE"))
            and all(map(holds, inputs, expr.inputs))
        )

    def holds(tensor: DraftTensor, part: Term) -> bool:
        if isinstance(part, DraftTensor):
            return tensor.name == part.name
        if (part, tensor) in found:
            return True
        declared = tensor.type, tensor.dims, tensor.is_unranked
        if not (op := links.definition(tensor)):
            return False
        if declared != (part.type, part.dims, part.is_unranked):
            return False
        found[part, tensor] = op
        if part.inputs:  # a name of the caller may mean something else in a branch
            return op.block is last.block and computes(op, part)
        numbers = [*part.values] * tensor.size if len(part.values) == 1 else part.values
        return computes(op, part) and holds_just(tensor, numbers, encoding)

    if isinstance(term, DraftTensor) or not computes(last, term):
        return []
    operands = [tensor for op in found.values() for tensor in op.operands()]
    if any(tensor.is_variable for tensor in operands) and not _is_unbroken({*found.values()}, last):
        return []
    return [tensor for _, tensor in found] + [t for t in operands if t.type == "SHAPE"]


def _is_unbroken(members: set[DraftOperator], last: DraftOperator) -> bool:
    """Whether no variable can be written between the first of these operators and `last`."""
    waiting = {op for op in members if op.inputs}
    for op in reversed(last.block.operators[: last.block.operators.index(last)]):
        waiting.discard(op)
        if not waiting or op.branches or any(op.block.tensor(n).is_variable for n in op.outputs):
            break
    return not waiting
