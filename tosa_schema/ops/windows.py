"""What convolutions, pools and RESIZE share: a window that travels along each spatial axis."""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

from tosa_schema.ops.declaration import Call, Code, Rule
from tosa_schema.ops.rules import output_sizes


class Travel(NamedTuple):
    """The distance that a window or sampling point travels along one spatial axis."""

    length: int
    step: int
    formula: str
    """How the length comes about, for messages."""

    def size(self) -> int:
        return self.length // self.step + 1


def size_rules(
    non_integer: Code, mismatch: Code, spans: Callable[[Call], list[Travel]]
) -> tuple[Rule, Rule]:
    """Each step divides its span, and the spans give the output's spatial sizes."""

    @non_integer.rule()
    def divides_exactly(call: Call) -> str | None:
        for axis, span in enumerate(spans(call), start=1):
            if span.length % span.step:
                return f"axis {axis}: {span.formula} = {span.length} is no multiple of {span.step}"
        return None

    def working(call: Call, axis: int) -> str:
        span = spans(call)[axis - 1]
        return f"({span.formula}) / {span.step} + 1"

    return divides_exactly, output_sizes(mismatch, slice(1, -1), working)


def scratch_by_axis(call: Call) -> int:
    """The scratch of a kernel that goes from input to output size in height, then in width."""
    return 48 * prod(map(max, call.shapes["input"], call.shapes["output"]))
