"""A size that the file leaves open, in a form on which the operators' rules can do arithmetic."""

from collections.abc import Iterable
from typing import NoReturn, cast

from tosa_schema.ops.facts import UnknownError
from tosa_schema.spec.tensors import Shape

UNKNOWN_IN_FILE = -1


class _UnknownSize:
    """Arithmetic gives it again. A rule that needs its value is skipped.

    Rules look for faults with `!=`, `<`, `>` and a remainder, none of which is known to hold, so
    they go on to the next axis. Tuples compare identical entries as equal, and do the same.
    """

    def _itself(self, *_: object) -> "_UnknownSize":
        return self

    def _not_known_to_hold(self, _: object) -> bool:
        return False

    def _needed(self, *_: object) -> NoReturn:
        raise UnknownError("size")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = _itself
    __floordiv__ = __rfloordiv__ = _itself
    __ne__ = __lt__ = __gt__ = __mod__ = __rmod__ = __and__ = _not_known_to_hold
    __eq__ = __le__ = __ge__ = __bool__ = __hash__ = __index__ = _needed

    def __repr__(self) -> str:
        return "?"


UNKNOWN_SIZE = cast(int, _UnknownSize())


def for_rules(shape: Shape) -> Shape:
    """A shape as the file has it, with `UNKNOWN_SIZE` for each -1."""
    return tuple(UNKNOWN_SIZE if size == UNKNOWN_IN_FILE else size for size in shape)


def for_file(shape: Shape) -> Shape:
    return tuple(UNKNOWN_IN_FILE if size is UNKNOWN_SIZE else size for size in shape)


def broadcast(axes: Iterable[Shape]) -> Shape | None:
    """The size to which the operands' sizes broadcast in each axis, or None if some do not."""
    shape = []
    for sizes in axes:
        known = [size for size in sizes if size is not UNKNOWN_SIZE]
        if len(larger := set(known) - {1}) > 1:
            return None
        # An unknown size may be 1, so it decides only if no other does.
        shape.append(larger.pop() if larger else 1 if len(known) == len(sizes) else UNKNOWN_SIZE)
    return tuple(shape)


def may_be_equal(first: Shape, second: Shape) -> bool:
    """Whether two shapes agree in every size that the file does not leave unknown."""
    return len(first) == len(second) and all(
        a == b or UNKNOWN_IN_FILE in (a, b) for a, b in zip(first, second, strict=True)
    )
