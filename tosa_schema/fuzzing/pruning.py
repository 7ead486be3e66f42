"""Takes out of a failing document whatever the failure does not need.

Hypothesis shrinks the choices behind a document, and at times leaves an idle table in it.
"""

from collections.abc import Callable, Iterator
from typing import TypeVar

from tosa_schema.codec.layout import fields_of
from tosa_schema.models import Graph
from tosa_schema.models.wire import Table

_Table = TypeVar("_Table", bound=Table)


def pruned(graph: Graph, fails: Callable[[Graph], bool]) -> Graph:
    while smaller := next(filter(fails, _without_one_table(graph)), None):
        graph = smaller
    return graph


def _without_one_table(table: _Table) -> Iterator[_Table]:
    for field in fields_of(type(table)):
        is_list = field.kind == "table" and field.repeated
        items = (getattr(table, field.name) if is_list else None) or ()
        for index, item in enumerate(items):
            before, after = items[:index], items[index + 1 :]
            yield table.model_copy(update={field.name: before + after})
            for part in _without_one_table(item):
                yield table.model_copy(update={field.name: (*before, part, *after)})
