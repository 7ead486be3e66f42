"""Binaries with the stamp of a 1.x draft, which two earlier layouts of 1.0 carried too.

The first numbers the operators as 0.90 does. The second has the operators of 1.0, but UINT8 and
UINT16 still among its types, so that nearly each type has the number of another.

A file with `software_version` or `shapes`, which came later, has the final layout. One with a field
that 1.0 lacks, or with attribute tables that do not go with their operators, has not. Otherwise the
sizes of constants or the types of operators may fit one numbering only. If not, it is in doubt.
"""

import math
from typing import get_args

from tosa_schema.codec.detection import has_shapes
from tosa_schema.codec.faults import NAME_THE_VERSION, FileFault
from tosa_schema.codec.layout import fields_of
from tosa_schema.codec.walking import Place, items_of
from tosa_schema.models import Graph
from tosa_schema.models.enums import DType80, DType100
from tosa_schema.spec.dtypes import DTYPES

EARLIER_TYPES: dict[str, str] = dict(
    zip(get_args(get_args(DType100)[0]), get_args(get_args(DType80)[0]), strict=True)
)
"""By a type's name in 1.0, the type that had its number in the second layout: that of 0.90."""
_PADDING = 8
_MOST_SIZES = 64  # of a damaged shape, so that their product stays small


def doubt_about_layout(graph: Graph) -> str | None:
    """Raise if the graph shows an earlier layout. Else say so if it does not show the final one."""
    if has_shapes(graph):
        return None
    _check_tags(graph)
    if _sizes_fit_final_types_only(graph):
        return None
    types = {tensor.type for _, tensor in items_of(graph, "tensors")}
    changed = [
        f"{new} may be {old}" for new, old in EARLIER_TYPES.items() if new in types and new != old
    ]
    if not changed:
        return None
    return (
        f"drafts stamped {graph.version.stamp} numbered the types in two ways, and this file does "
        f"not show which: what is read as {', '.join(changed)}. If the types are right as read, "
        f'say so with --from {graph.VERSION}, or version="{graph.VERSION}" in Python'
    )


def _check_tags(graph: Graph) -> None:
    operators = list(items_of(graph, "operators"))
    tagged = [(place, op) for place, op in operators if op.attribute_type != "NONE"]
    if operators and not tagged:
        raise earlier_layout("no operator has an attribute table", "first")
    for place, operator in tagged:
        ops, tags = (field.values for field in fields_of(operator.__class__)[:2])
        if ops.index(operator.op) != tags.index(operator.attribute_type):
            raise earlier_layout("the attribute's tag is not the operator's number", "first", place)


def _sizes_fit_final_types_only(graph: Graph) -> bool:
    shown = False
    for place, tensor in items_of(graph, "tensors"):
        if tensor.data and tensor.type in DTYPES:
            count = math.prod((tensor.shape or ())[:_MOST_SIZES])
            now, then = (
                0 <= len(tensor.data) - (count * DTYPES[type].bits + 7) // 8 < _PADDING
                for type in (tensor.type, EARLIER_TYPES[tensor.type])
            )
            if then and not now:
                sign = "the size of the data fits the old type numbers"
                raise earlier_layout(sign, "second", place)
            # Some writers pad a single zero point to dozens of bytes, which shows nothing.
            shown |= now and not then and count > 1
    return shown


def earlier_layout(sign: str, which: str, place: Place = ()) -> FileFault:
    return FileFault(
        f"{sign}, so the file has the {which} draft layout of 1.0, which is not supported. "
        f"If it does have the final layout, {NAME_THE_VERSION}",
        *place,
    )
