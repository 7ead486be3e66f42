"""Input shapes that a dynamic graph can have, so that it can be compared at them."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

from tosa_schema.errors import InputError, LimitError
from tosa_schema.ir import NormalizedGraph, Value
from tosa_schema.limits import Limits
from tosa_schema.models import Graph
from tosa_schema.ops.unknown_size import UNKNOWN_IN_FILE
from tosa_schema.report import InvalidGraphError
from tosa_schema.sizes.given_shapes import choose_shapes
from tosa_schema.sizes.static import static_form
from tosa_schema.spec.tensors import Shape
from tosa_schema.validator.unknown_sizes import is_open, variables_of

Shapes: TypeAlias = dict[str, Shape]
_Choice: TypeAlias = tuple[int, ...]
"""The rank of each unranked input, and then the unknown sizes by axis."""

# Sizes differ from axis to axis, so that a mix-up shows, and 1 comes last, since it broadcasts.
_STARTS: tuple[_Choice, ...] = ((4, 2, 8, 4, 6, 3, 5), (4, 3, 4, 16, 2, 5, 7))
_USUAL_SIZES = (2, 3, 4, 8, 16, 32, 64, 5, 7, 9, 17, 33, 6, 12, 224, 225)
_RANKS = (4, 3, 2, 1, 5, 6, 0)
_MOST_SIZES, _MOST_TRIES = 32, 200


def static_form_at(graph: Graph, shapes: Shapes, limits: Limits) -> NormalizedGraph:
    return static_form(graph, lambda form: choose_shapes(form, shapes, None), limits)[0]


def trial_sizes(
    graph: Graph, normalized: NormalizedGraph, given: Mapping[str, Shape], limits: Limits
) -> Iterator[tuple[Shapes, NormalizedGraph]]:
    """Up to two sets of shapes, each with the static graph. The first has the `given` ones."""
    search = _Search(graph, normalized, limits)
    for start, fixed in zip(_STARTS, (given, {}), strict=True):
        if found := search.climb(start, fixed):
            yield found
        elif fixed:
            raise InputError("the graph cannot have the shapes of the given inputs")


class _Search:
    """Changes one size at a time, and keeps it if the graph's first fault then comes later."""

    def __init__(self, graph: Graph, normalized: NormalizedGraph, limits: Limits) -> None:
        self._graph, self._limits = graph, limits
        values = (*variables_of(normalized).values(), *normalized.inputs)
        self._open = [value for value in values if is_open(value)]
        declared = (
            s for block in normalized.blocks for v in block.values.values() for s in v.shape
        )
        sizes = dict.fromkeys((*_USUAL_SIZES, *(size for size in declared if size > 1)))
        self._sizes = (*list(sizes)[:_MOST_SIZES], 1)
        self._found: list[Shapes] = []

    def climb(
        self, choice: _Choice, fixed: Mapping[str, Shape]
    ) -> tuple[Shapes, NormalizedGraph] | None:
        tried = list(self._found)
        pending, best = [choice], -1
        while pending and len(tried) < _MOST_TRIES:
            choice = pending.pop()
            shapes = {value.name: _shape(value, choice) for value in self._open} | dict(fixed)
            if shapes in tried:
                pending += self._neighbours(choice) if best < 0 and not pending else []
                best = max(best, 0)
                continue
            tried.append(shapes)
            try:
                static = static_form_at(self._graph, shapes, self._limits)
            except InvalidGraphError as error:
                reached = 1 + min(e.location.operator_index or 0 for e in error.report.errors)
            except (InputError, LimitError):
                reached = 0
            else:
                self._found.append(shapes)
                return shapes, static
            if reached > best:
                pending, best = self._neighbours(choice), reached
        return None

    def _neighbours(self, choice: _Choice) -> list[_Choice]:
        """The likeliest last."""
        found = []
        for size in self._sizes:
            found.append((*choice[:2], *(size for _ in choice[2:])))
            found.append((*choice[:2], size, size, *choice[4:]))  # height and width
            found += [(*choice[:at], size, *choice[at + 1 :]) for at in range(1, len(choice))]
        return [*((rank, *choice[1:]) for rank in _RANKS), *found][::-1]


def _shape(value: Value, choice: _Choice) -> Shape:
    rank, *sizes = choice
    declared = value.shape if value.has_shape else (UNKNOWN_IN_FILE,) * rank
    return tuple(
        sizes[axis % len(sizes)] if size == UNKNOWN_IN_FILE else size
        for axis, size in enumerate(declared)
    )
