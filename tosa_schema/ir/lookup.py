"""Blocks and operators by what a user calls them, which is what diagnostics call them."""

from collections.abc import Iterable
from difflib import get_close_matches

from tosa_schema.errors import UsageError
from tosa_schema.ir.graph import Block, NormalizedGraph
from tosa_schema.ir.node import Node
from tosa_schema.text import counted, quoted

_NAMES_OFFERED = 5
_COMPARED = 200  # characters; the comparison is quadratic


def block_title(block: Block) -> str:
    return block.name if block.region in (None, block.name) else f"{block.region}/{block.name}"


def find_block(graph: NormalizedGraph, name: str | None) -> Block:
    """The block with this title or name. None is the entry block."""
    if graph.entry is None:
        raise UsageError("the file has no block")
    if name is None:
        return graph.entry
    titled = [block for block in graph.blocks if block_title(block) == name]
    found = titled[:1] or [block for block in graph.blocks if block.name == name]
    if len(found) != 1:
        raise no_such("block", name, map(block_title, found or graph.blocks))
    return found[0]


def find_operator(block: Block, number: int) -> Node:
    for node in block.nodes:
        if node.index == number:
            return node
    raise UsageError(
        f"block {quoted(block_title(block))} has no operator {number!r}; "
        f"it has {counted(len(block.nodes), 'operator')}, numbered from 0"
    )


def no_such(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """The error for an unknown name, with the nearest known ones."""
    wanted = name.lower()[:_COMPARED]
    keys = {other: other.lower()[-_COMPARED:] for other in known}
    containing = sorted((other for other, key in keys.items() if wanted in key), key=len)
    by_key = {key: other for other, key in keys.items()}
    near = containing[:_NAMES_OFFERED] or [
        by_key[key]
        for key in get_close_matches(wanted, by_key, _NAMES_OFFERED)
        or get_close_matches(wanted, by_key, _NAMES_OFFERED, cutoff=0)
    ]
    offer = f"; the nearest: {', '.join(map(quoted, near))}" if near else ""
    return UsageError(f"there is no {kind} {quoted(name)}{offer}")
