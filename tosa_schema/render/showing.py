"""A graph as a listing or a picture."""

from typing import Literal, TypeAlias, get_args

from tosa_schema.codec.watching import watching_mapped_files
from tosa_schema.errors import UsageError
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.models import Graph
from tosa_schema.render.dot import dot
from tosa_schema.render.listing import listing
from tosa_schema.render.neighbours import narrowed
from tosa_schema.render.outline import Outline, outline_of
from tosa_schema.render.svg import svg

View: TypeAlias = Literal["text", "dot", "svg"]
VIEWS: tuple[View, ...] = get_args(View)


@watching_mapped_files
def show(
    graph: Graph,
    format: View = "text",
    *,
    around: str | int | None = None,
    steps: int | None = None,
    block: str | None = None,
    numbers: bool = False,
    limits: Limits = DEFAULT_LIMITS,
) -> str:
    """The listing of a graph, or its picture, with the faults marked.

    `around` is a tensor, or an operator's number or kind. Then only the operators within `steps`
    of it are shown, by default 1. `block` is the branch to look in. `numbers` is the flag `-n`.
    """
    return show_all([outline_of(graph, limits)], format, around, steps, block, numbers)


def show_all(
    outlines: list[Outline],
    format: View,
    around: str | int | None,
    steps: int | None,
    block: str | None,
    numbers: bool,
) -> str:
    """`show` for the graphs of one file."""
    if format not in VIEWS:
        raise UsageError(f"{format!r} is not a format; choose from {', '.join(VIEWS)}")
    if around is not None:
        outlines = narrowed(outlines, str(around), block, 1 if steps is None else steps)
    elif (block, steps) != (None, None):
        raise UsageError("--block and --steps are for --around, or around= in Python")
    if format != "text":
        return svg(outlines) if format == "svg" else "\n".join(dot(outlines))
    numbered = numbers or around is not None
    return "\n\n".join("\n".join(listing(each, numbered=numbered)) for each in outlines)
