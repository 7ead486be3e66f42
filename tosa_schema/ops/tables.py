"""What the models say of an operator's attribute table."""

from functools import cache
from typing import Any

from tosa_schema.ir.attributes import read_attributes
from tosa_schema.models import models_of
from tosa_schema.models.wire import Table
from tosa_schema.spec.signatures import signature


def _table(op: str, version: str) -> type[Table]:
    tables = models_of(version).TosaOperator.attribute_tables()
    table: type[Table] = tables.get(signature(op, version).table, Table)
    return table


def unset_fields(op: str, version: str) -> set[str]:
    """The fields of the operator's table that are UNKNOWN until a writer sets them."""
    fields = _table(op, version).model_fields
    return {name for name, field in fields.items() if field.default == "UNKNOWN"}


@cache
def attribute_names(op: str, version: str) -> frozenset[str]:
    """The parameters that a version keeps in the operator's table, by their 1.0 names."""
    # Reading may drop a field that is unset. Only the names matter, so any value will do.
    settings: dict[str, Any] = dict.fromkeys(unset_fields(op, version), "INT32")
    table = _table(op, version).model_construct(**settings)
    parameters, undecodable = read_attributes(op, table, "INT32", version)
    return frozenset([*parameters, *undecodable])


def parameter_names(op: str, version: str) -> frozenset[str]:
    return attribute_names(op, version).union(signature(op, version).parameters)
