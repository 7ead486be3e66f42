"""One operator as text, in any of the four forms."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from tosa_schema.mlir.spellings import Ref, Written

Form: TypeAlias = Literal["generic", "properties", "dictionary", "clauses"]


class Body(NamedTuple):
    """A region of one block."""

    arguments: Sequence[Ref]
    text: str
    """All between the block's label and the closing brace: it begins with a line end, and ends
    with one and the brace's indentation."""


def operator_text(
    written: Written,
    release: int,
    form: Form = "generic",
    bodies: Sequence[Body] = (),
    foreign: Sequence[str] = (),
    new_line: str = "\n",
) -> str:
    """An operator from its name to its types: without `%0 = ` before it, or a location after it.

    It has the nearest form to `form` that the release reads. `foreign` has further attributes,
    each as `key = value`. `new_line` is a line end and the operator's indentation.
    """
    raise NotImplementedError
