"""Tables made without validation, for code whose values are right by construction."""

from functools import cache
from typing import TypeVar

from pydantic import BaseModel

from tosa_schema.models.wire import Table

_Table = TypeVar("_Table", bound=Table)

# What `model_construct` sets too. It goes through the fields one by one, and is slower than
# validating.
_set_values, _set_given, _set_extra, _set_private = (
    vars(BaseModel)[f"__{slot}__"].__set__
    for slot in ("dict", "pydantic_fields_set", "pydantic_extra", "pydantic_private")
)
_new = object.__new__


def assemble(table: type[_Table], values: dict[str, object], given: set[str]) -> _Table:
    """A table that keeps `values`: one for each field, in their order, as validation gives it.

    `given` becomes its `model_fields_set`, and may be shared.
    """
    made = _new(table)
    _set_values(made, values)
    _set_given(made, given)
    _set_extra(made, None)
    _set_private(made, None)
    return made


@cache
def defaults_of(table: type[Table]) -> dict[str, object]:
    """The values of a table that is given none. Copy them to change them."""
    return {
        name: field.get_default(call_default_factory=True, validated_data={})
        for name, field in table.model_fields.items()
    }
