"""How a draft binary numbers its types, told by the types that its operators take."""

from typing import TypeVar

from tosa_schema.codec.drafts import EARLIER_TYPES, earlier_layout
from tosa_schema.codec.layout import fields_of
from tosa_schema.codec.reading import Reading
from tosa_schema.limits import Limits
from tosa_schema.models import Graph
from tosa_schema.models.wire import Table
from tosa_schema.report import Location
from tosa_schema.validator import validate

_Table = TypeVar("_Table", bound=Table)

_TYPE_FAULTS = ("WrongInputType", "WrongOutputType", "WrongBiasType", "WrongAccumulatorType")
# 1.0 keeps unsigned values in the signed types, and has no rows for the others.
_AS_EARLIER = {now: then.replace("UINT", "INT") for now, then in EARLIER_TYPES.items()}


def weigh_type_rows(reading: Reading, limits: Limits) -> Reading:
    """Settle the doubt if operators take the types of one numbering only, and all the same one."""
    now, then = (_misfits(graph, limits) for graph in (reading.graph, _renumbered(reading.graph)))
    if now.keys() > then.keys():
        first = next(location for operator, location in now.items() if operator not in then)
        sign = f"the types of {first} fit the old type numbers only"
        raise earlier_layout(sign, "second")
    return reading._replace(doubt=None) if now.keys() < then.keys() else reading


def _misfits(graph: Graph, limits: Limits) -> dict[tuple[object, ...], Location]:
    """The operators that have types which they do not take."""
    found = (d.location for d in validate(graph, limits=limits).errors if d.code in _TYPE_FAULTS)
    return {(at.region, at.block, at.operator_index): at for at in found}


def _renumbered(table: _Table) -> _Table:
    """The table as a writer of the second draft layout would have meant it."""
    changes: dict[str, object] = {}
    for field in fields_of(type(table)):
        if (value := getattr(table, field.name)) is None:
            continue
        if field.wire == "DType":
            changes[field.name] = _AS_EARLIER[value]
        elif field.tables:
            inner = tuple(map(_renumbered, value)) if field.repeated else _renumbered(value)
            changes[field.name] = inner
    return table.model_copy(update=changes)
