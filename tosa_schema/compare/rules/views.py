"""Views: flat lists of elements, each known by its source and its index there.

A view is worked out only where it is asked. A few probes tell most views apart, and two that agree
on those are compared at every position before they count as one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from tosa_schema.compare.rules.strides import Strides
from tosa_schema.numerics.reals import bits_of
from tosa_schema.spec.tensors import Array

_LITERAL = 0  # the source of a constant's elements, whose bits stand for the index
_PROBES = np.append(np.arange(31) * 0.6180339887 % 1, 1)
_PIECE = 1 << 14  # positions
_MOST_MOVES = 200  # behind one view; a longer chain becomes a source
_MOST_RIVALS = 8
_MOST_WORK = 1 << 29  # positions times moves, in all comparisons of a proof


@dataclass(eq=False, slots=True)
class View:
    """Views of one `Views` that are the same object have the same elements."""

    size: int
    at: Callable[[Array], Array]
    """For some positions, a row of sources and a row of indices."""
    moves: int = 1
    source: int | None = None
    """The source, if the view has each of its elements once."""
    reordered: tuple[View, Strides] | None = None
    """The view of which this is another order, and how."""
    repeated: View | None = None
    """The view whose only element this repeats."""

    def orders(self) -> list[Strides]:
        """The reorderings that lead to this view, the last first."""
        return [self.reordered[1], *self.reordered[0].orders()] if self.reordered else []


def _from(source: int, indices: Array) -> Array:
    return np.stack([np.full(len(indices), source), indices.astype(np.int64)])


class Views:
    def __init__(self) -> None:
        self._described: dict[Hashable, View] = {}
        self._probed: dict[Hashable, list[tuple[View, View]]] = defaultdict(list)
        self._sources = count(_LITERAL + 1)
        self._work = 0

    def source(self, name: Hashable, size: int) -> View:
        """Elements of which nothing is known but their name."""
        number = next(self._sources)
        view = View(size, lambda positions: _from(number, positions), source=number)
        return self._one(("source", name, size), view)

    def constant(self, name: Hashable, elements: Array) -> View:
        flat = elements.reshape(-1)
        view = View(flat.size, lambda positions: _from(_LITERAL, bits_of(flat[positions])))
        return self._one(("constant", name), view)

    def walked(self, view: View, strides: Strides) -> View:
        if view.repeated:
            view, strides = view.repeated, Strides.of([(strides.size, 0)])
        if strides == Strides.of([(view.size, 1)]):
            return view
        if view.reordered and strides == view.reordered[1].inverse():
            return view.reordered[0]
        walk = View(strides.size, lambda at: view.at(strides.places(at)), view.moves + 1)
        if view.size == 1:
            walk.repeated = view
        elif strides.size == view.size:  # a walk repeats or leaves out elements, never both
            walk.source, walk.reordered = view.source, (view, strides)
        return self._one((view, strides), walk)

    def joined(self, parts: Sequence[View], rows: int) -> View:
        """Each part is cut into `rows` rows, and these are put side by side."""
        widths = [part.size // rows for part in parts]
        ends = np.cumsum(widths)

        def at(positions: Array) -> Array:
            row, column = np.divmod(positions, ends[-1])
            chosen = np.searchsorted(ends, column, side="right")
            elements = np.empty((2, len(positions)), np.int64)
            for n in np.unique(chosen):
                here, start = chosen == n, ends[n] - widths[n]
                elements[:, here] = parts[n].at(row[here] * widths[n] + column[here] - start)
            return elements

        if len(parts) == 1:
            return parts[0]
        view = View(rows * sum(widths), at, 1 + sum(part.moves for part in parts))
        return self._one((*parts, rows), view)

    def _one(self, description: Hashable, view: View) -> View:
        """The first view that was made with these elements."""
        if description not in self._described:
            self._described[description] = self._first_like(view)
        return self._described[description]

    def _first_like(self, view: View) -> View:
        probes = view.at((_PROBES * (view.size - 1)).astype(np.int64))
        rivals = self._probed[view.size, probes.tobytes()]
        for rival, first in rivals[-_MOST_RIVALS:]:
            if self._agree(view, rival):
                return first
        first = self.source(view, view.size) if view.moves > _MOST_MOVES else view
        rivals.append((view, first))
        return first

    def _agree(self, a: View, b: View) -> bool:
        if self._work + a.size * (a.moves + b.moves) > _MOST_WORK:
            return False
        for start in range(0, a.size, _PIECE):
            positions = np.arange(start, min(start + _PIECE, a.size))
            self._work += len(positions) * (a.moves + b.moves)
            if not np.array_equal(a.at(positions), b.at(positions)):
                return False
        return True
