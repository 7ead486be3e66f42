"""What convolutions, pools and RESIZE share: a window that travels along each spatial axis."""

from collections.abc import Callable
from math import prod

from tosa_schema.ops.declaration import Call, Code, Rule
from tosa_schema.ops.rules import output_sizes


class Span:
    """The distance that a window or sampling point travels along one spatial axis."""

    __slots__ = ("formula", "length", "step", "terms")

    def __init__(self, length: int, step: int, formula: str, *terms: int) -> None:
        self.length, self.step, self.formula, self.terms = length, step, formula, terms

    def size(self) -> int:
        return self.length // self.step + 1

    def sum(self) -> str:
        return self.formula.format(*self.terms)


def divides_exactly(code: Code, spans: Callable[[Call], list[Span]]) -> Rule:
    @code.rule()
    def check(call: Call) -> str | None:
        for axis, span in enumerate(spans(call), start=1):
            if span.length % span.step:
                return f"axis {axis}: {span.sum()} = {span.length} is no multiple of {span.step}"
        return None

    return check


def spatial_sizes(code: Code, spans: Callable[[Call], list[Span]]) -> Rule:
    """The output's sizes between batch and channels follow from the spans."""

    def working(call: Call, axis: int) -> str:
        span = spans(call)[axis - 1]
        return f"({span.sum()}) / {span.step} + 1"

    return output_sizes(code, slice(1, -1), working)


def scratch_by_axis(call: Call) -> int:
    """The scratch of a kernel that goes from input to output size in height, then in width."""
    return 48 * prod(map(max, call.shapes["input"], call.shapes["output"]))
