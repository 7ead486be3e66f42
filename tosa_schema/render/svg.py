"""A picture laid out by Graphviz."""

from collections.abc import Sequence

from tosa_schema.errors import UsageError
from tosa_schema.render.dot import dot
from tosa_schema.render.outline import Outline


def svg(outlines: Sequence[Outline]) -> str:
    try:
        import pygraphviz
    except ImportError:
        raise UsageError(
            "drawing needs Graphviz: pip install pygraphviz, or use --format dot"
        ) from None
    source = "\n".join(dot(outlines))
    picture: bytes = pygraphviz.AGraph(string=source).draw(format="svg", prog="dot")
    return picture.decode().encode("ascii", "xmlcharrefreplace").decode().rstrip()
