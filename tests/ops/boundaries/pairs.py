"""A graph that is just valid and one that is just invalid, in one text.

    pair("AxisLargerRank", "x INT8[2]; y INT8[2] = REVERSE x | Axis axis=<0|1>")

`<valid|invalid>` marks what differs, in the version too. The text is that of `tests.sketch`, with
`;` between the lines, and a bare declaration is an input.
"""

import re
from typing import NamedTuple

from tests.sketch import sketch


class Pair(NamedTuple):
    code: str
    text: str
    version: str
    options: dict

    def graph(self, *, valid):
        def chosen(text):
            return re.sub(r"<([^<>|]*)\|([^<>]*)>", r"\1" if valid else r"\2", text)

        return graph_of(chosen(self.version), chosen(self.text))


def pair(code, text, version="0.80", **options):
    """`options` are those of `validate`."""
    return Pair(code, text, version, options)


def graph_of(version, text):
    lines = map(str.strip, text.split(";"))
    bare = re.compile(r"\w+ \w+\[\S*\]")
    return sketch(version, "\n".join(f"input {x}" if bare.fullmatch(x) else x for x in lines))


def vector(length, index, entry, others=1):
    """A list as text, with `entry` at `index`."""
    return ",".join(str(entry if at == index else others) for at in range(length))
