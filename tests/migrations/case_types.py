"""What a case of a migration is."""

from typing import NamedTuple


class Rewrite(NamedTuple):
    """A valid graph, its operators in the target, and whether it comes back as it was."""

    source: str
    target: str
    text: str
    kinds: str
    returns: bool = False


class Refusal(NamedTuple):
    source: str
    target: str
    text: str
    feature: str


def unary(before, call, after=None):
    return f"input x {before}\ny {after or before} = {call}\noutput y\n"
