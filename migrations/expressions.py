"""New operators as expressions, which `Emitter` writes into a draft and `match` finds again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from tosa_schema.migrations.draft import DraftTensor
from tosa_schema.spec.tensors import Shape

_COMPARISONS = ("EQUAL", "GREATER", "GREATER_EQUAL")


class Expr(NamedTuple):
    """The result of an operator that is yet to be written. Equal ones are written once."""

    kind: str
    role: str
    """The last part of the result's name, as in "conv1/input_zp"."""
    type: str
    dims: Shape
    values: Sequence[float] = ()
    """The elements of a constant, or one number that fills it."""
    inputs: tuple[Term, ...] = ()
    attrs: tuple[tuple[str, object], ...] = ()
    is_unranked: bool = False


Term: TypeAlias = Expr | DraftTensor


def apply(
    kind: str,
    *inputs: Term,
    role: str = "",
    type: str = "",
    dims: Shape | None = None,
    **attrs: object,
) -> Expr:
    """By default, the result has the type of the last input, and the inputs' broadcast shape."""
    type = type or ("BOOL" if kind in _COMPARISONS else inputs[-1].type)
    is_unranked = dims is None and any(x.is_unranked for x in inputs)
    if dims is None:
        axes = zip(*(x.dims for x in inputs if len(x.dims) == len(inputs[0].dims)), strict=True)
        dims = () if is_unranked else tuple(max(set(sizes) - {1}, default=1) for sizes in axes)
    fields = tuple(({"shift": 0} if kind == "MUL" else attrs).items())
    return Expr(kind, role or kind.lower(), type, dims, (), inputs, fields, is_unranked)


def constant(role: str, type: str, values: Sequence[float], dims: Shape | None = None) -> Expr:
    """A vector, unless `dims` says otherwise. `values` has to be hashable."""
    kind = "CONST_SHAPE" if type == "SHAPE" else "CONST"
    return Expr(kind, role, type, (len(values),) if dims is None else dims, values)


def scalar(like: Term, number: float, role: str = "const", type: str = "") -> Expr:
    """A constant that broadcasts against `like`, and by default has its type."""
    return constant(role, type or like.type, (number,), (1,) * len(like.dims))


def cast(x: Term, type: str, role: str = "") -> Term:
    is_scaled = isinstance(x, DraftTensor) and x.is_scaled
    return x if x.type == type and not is_scaled else apply("CAST", x, role=role, type=type)


def reshape(x: Term, dims: Shape, role: str = "") -> Term:
    """`dims` may have one -1 at most. The emitter makes it an operand where the version has one."""
    if x.dims == dims and not x.is_unranked:
        return x
    return Expr("RESHAPE", role, x.type, dims, (), (x,), (("new_shape", dims),))


def tile(x: Term, multiples: Shape, role: str) -> Expr:
    """A TILE of 0.80 or earlier."""
    dims = tuple(size * n for size, n in zip(x.dims, multiples, strict=True))
    return apply("TILE", x, role=role, dims=dims, multiples=multiples)
