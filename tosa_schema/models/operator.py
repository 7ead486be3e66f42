"""What the operators of all versions share: `attribute_type` names the class of `attribute`."""

from functools import cache
from typing import get_args

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, model_validator
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import core_schema

from tosa_schema.models.wire import Names, Table, any_of


@cache
def _empty(table: type[Table]) -> Table:
    """Most operators of 1.0 have a table without fields. Tables are frozen, so one serves all."""
    return table()


class _Tagged:
    """Validates a union by its tag, since many members have the same fields or none."""

    def __get_pydantic_core_schema__(
        self, union: object, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        members = {member.__name__: member for member in get_args(union)}

        def validate(value: object, info: core_schema.ValidationInfo) -> object:
            if value is None:
                return None
            tag = (info.data or {}).get("attribute_type")
            if tag not in members:
                raise ValueError(f"attribute_type is {tag}, which names no attribute table")
            member = members[tag]
            if type(value) is member:
                return value
            # Pydantic would take a later version's subclass, and the writers would lose its fields.
            if type(value) is not dict and isinstance(value, Table):
                raise ValueError(f"expected this version's {tag}, not {type(value)}")
            if type(value) is dict and not value:
                return _empty(member)
            return member.__pydantic_validator__.validate_python(value)

        return core_schema.with_info_plain_validator_function(validate)

    def __get_pydantic_json_schema__(self, *_: object) -> JsonSchemaValue:
        return {}  # the operator fills it in


TAGGED = _Tagged()


class OperatorTable(Table):
    """The base of every version's `TosaOperator`, which narrows `op` and `attribute`."""

    op: str = "UNKNOWN"
    attribute_type: str = "NONE"
    """The name of a member of the attribute union, or "NONE"."""
    attribute: Table | None = None
    inputs: Names = None
    outputs: Names = None

    @classmethod
    @cache
    def attribute_tables(cls) -> dict[str, type[Table]]:
        """The members of the union by name, in wire order."""
        members = get_args(cls.model_fields["attribute"].annotation)
        return {member.__name__: member for member in members if member is not type(None)}

    @classmethod
    def __get_pydantic_json_schema__(
        cls, schema: core_schema.CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        described = super().__get_pydantic_json_schema__(schema, handler)
        properties, tables = (
            handler.resolve_ref_schema(described)["properties"],
            cls.attribute_tables(),
        )
        properties["attribute_type"]["enum"] = ["NONE", *tables]
        properties["attribute"] |= any_of([*tables.values(), None], handler)
        return described

    @model_validator(mode="before")
    @classmethod
    def _check_tag(cls, fields: object) -> object:
        if not isinstance(fields, dict):
            return fields
        tag = fields.get("attribute_type")
        if tag is None and isinstance(fields.get("attribute"), Table):
            tag = type(fields["attribute"]).__name__
            fields = {**fields, "attribute_type": tag}
        if tag not in (None, "NONE") and str(tag) not in cls.attribute_tables():
            raise ValueError(f"this version has no attribute table {tag!r}")
        return fields
