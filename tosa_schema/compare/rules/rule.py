"""What a rule is, and what it may build."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from numpy.typing import ArrayLike

from tosa_schema.compare.meaning import Form
from tosa_schema.compare.terms import Term
from tosa_schema.limits import Limits
from tosa_schema.spec.tensors import Shape

T = TypeVar("T")


class Build(Protocol):
    """A rule's means of making terms. What it returns has been through all rules in turn."""

    versions: tuple[str, str]
    """Those of the two graphs."""
    limits: Limits

    def op(
        self, op: str, form: Form, *operands: Term, version: str = "", **parameters: Any
    ) -> Term:
        """An operator as `version` defines it; by default, as the restated term's version does."""

    def like(self, term: Term, *operands: Term, form: Form | None = None, op: str = "") -> Term:
        """The operator of `term`, or an `op` of its signature, with its parameters."""

    def constant(self, type: str, elements: ArrayLike) -> Term:
        """A constant with the shape of `elements`."""

    def redeclared(self, constant: Term, shape: Shape) -> Term:
        """A constant that is not block-scaled, in another shape. Its data is not copied or read."""

    def restated(self, term: Term) -> Term:
        """What the rules have made of a term as it is written."""

    def keep(self, built: Term) -> None:
        """Count a term as built for the result, although the result is not made from it."""

    def memory(self, kind: type[T]) -> T:
        """The one object of a class that all attempts share, in both graphs."""

    def covers(self, *terms: Term) -> None:
        """Claim that these operators fail only where one that was built for the result does."""


def reshaped(term: Term, shape: Shape, new: Build) -> Term:
    return new.op("RESHAPE", (term.form[0], shape), term, shape=shape)


Restate: TypeAlias = Callable[[Term, Build], Term | None]


class ProofRule(NamedTuple):
    """Wherever a term is defined, what `restate` builds is defined too, and has the same value.

    `restate` returns None if the rule does not apply, and the term itself if it only `covers`.
    """

    name: str
    """As a proof's message shows it."""
    ops: tuple[str, ...]
    restate: Restate
    as_written: bool
    """Whether it gets the graph's own terms, which no other rule has changed."""
    any_sizes: bool = False
    """Whether it holds where sizes are -1 too, which need not stand for the same number."""


def rule(
    name: str, *ops: str, as_written: bool = False, any_sizes: bool = False
) -> Callable[[Restate], ProofRule]:
    """A decorator that makes a rule for the terms of some operators."""
    return lambda restate: ProofRule(name, ops, restate, as_written, any_sizes)
