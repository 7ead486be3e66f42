"""An operator apart from any release's spelling, and as one release spells it."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from tosa_schema.spec.tensors import Array, Shape


class Ref(NamedTuple):
    """An operand or result."""

    name: str
    """Such as "%0" or "%0#1"."""
    text: str
    """Its type as written."""
    type: str
    """Its element type, by our name: the storage type if quantized, "SHAPE" for `!tosa.shape`,
    and "UNKNOWN" if TOSA lacks it."""
    shape: Shape | None
    """With -1 for an unknown size; None without a rank."""


class Spelled(NamedTuple):
    """An operator with the names and meanings of 1.0."""

    op: str
    """Such as "CONV2D". Besides TOSA's operators: "YIELD" and "APPLY_SCALE"."""
    operands: tuple[Ref, ...]
    """Those that hold data."""
    results: tuple[Ref, ...]
    parameters: Mapping[str, Any]
    """By the names of `spec/signatures.py`: a `Ref` where an operand holds it, and else a value
    as `Node.parameters` has it. Branches are not among them.

    `decode` fills in what the text leaves out (zero points, `pad_const`, `shift`, flags,
    `nan_mode`), but not `acc_type`. `encode` works out all of these, and `output_shape`.
    The `Ref` of `padding` may be of shape [rank, 2], and that of `pad_const` of rank 0.
    TRANSPOSE_CONV2D has `output_shape` only if the text is of a release where the result's type
    wins over `out_pad`; `out_pad` is then already what gives that type, if the sizes are known.

    Beyond TOSA's parameters:
    - CONST and CONST_SHAPE have "values". `decode` gives the `Elements`, and `encode` takes the
      text, as in "dense<1> : tensor<1xi8>".
    - VARIABLE, VARIABLE_READ and VARIABLE_WRITE have "name". VARIABLE has "type", a `Ref` without
      a name, and may have "initial_value", which is like "values".
    """
    foreign: tuple[str, ...] = ()
    """The names of the operation's attributes that are not TOSA's."""
    releases: frozenset[int] = frozenset()
    """The releases that read it as it stands, form included, with this meaning. Types aside."""
    era: frozenset[int] = frozenset()
    """Like `releases`, but never empty: for text from between releases, those nearest to it."""


class ConstantPool(Protocol):
    """What `encode` asks of its caller, to move a parameter between operand and attribute."""

    def value(self, operand: Ref) -> Array | None:
        """The elements of an operand, or None if it is no constant."""

    def constant(self, name: str, type: str, array: Array) -> Ref:
        """A constant for the parameter `name`, placed before the operator.

        The type "SHAPE" asks for a `const_shape`.
        """


class AttributeText(NamedTuple):
    """The text of an attribute's value, in each form."""

    name: str
    generic: str
    custom: str
    """In the dictionary of the custom form."""
    clause: str
    """With its brackets, as in "(0)" or "<BILINEAR>"."""


class Written(NamedTuple):
    """An operator as a release spells it, for `printing`."""

    name: str
    """Such as "tosa.conv2d"."""
    operands: tuple[Ref, ...]
    results: tuple[Ref, ...]
    attributes: tuple[AttributeText, ...]
    """In the order of the clauses."""
