"""The root and block tables of any version, and the way from a version to its models."""

from __future__ import annotations

from contextlib import suppress
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

from pydantic import (
    Field,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    SerializationInfo,
    ValidationError,
    model_validator,
)
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

from tosa_schema.errors import UsageError
from tosa_schema.models.wire import I32, Names, Table, Text, any_of
from tosa_schema.spec.stamps import BORROWED_STAMPS, Stamp
from tosa_schema.spec.versions import VERSIONS


class Version(Table):
    """The version table from 0.70 on. Before that, each release was its own default."""

    major: Annotated[I32, Field(alias="_major")] = -1
    minor: Annotated[I32, Field(alias="_minor")] = -1
    patch: Annotated[I32, Field(alias="_patch")] = -1
    draft: Annotated[bool, Field(alias="_draft")] = True

    @property
    def stamp(self) -> Stamp:
        return Stamp(self.major, self.minor, self.patch, self.draft)


class BlockTable(Table):
    """The base of every version's `TosaBasicBlock`, which narrows `operators` and `tensors`."""

    name: Text | None = None
    operators: tuple[Table, ...] | None = None
    tensors: tuple[Table, ...] | None = None
    inputs: Names = None
    outputs: Names = None


class Graph(Table):
    """The base of every version's `TosaGraph`. As a type to validate, it takes any of them."""

    VERSION: ClassVar[str]

    if TYPE_CHECKING:
        version: Version

        # The type of the tables depends on the version, which a type checker does not know.
        @property
        def blocks(self) -> Any: ...
        @property
        def regions(self) -> Any: ...

    @model_validator(mode="after")
    def _check_stamp(self) -> Self:
        # Saved under a foreign stamp, the graph would be read back under a foreign layout.
        if not self.version.stamp.suits(self.VERSION):
            raise ValueError(f"a {self.VERSION} graph cannot carry the stamp {self.version.stamp}")
        return self

    def _as_in_file(self, dump: dict[str, Any], info: SerializationInfo) -> dict[str, Any]:
        # The stamp and the writer's signature tell the version, so they stay even as defaults.
        if "version" in (info.exclude or ()) or "version" not in (info.include or ["version"]):
            return super()._as_in_file(dump, info)
        if info.exclude_defaults or info.exclude_unset:
            dump = dump | {"version": self.version.model_dump(mode="json")}
        slots = {key: table.model_dump(mode="json") for key, table in self.appended_slots().items()}
        return super()._as_in_file(dump, info) | slots

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        if hasattr(cls, "VERSION"):
            return handler(source)
        return core_schema.no_info_plain_validator_function(_of_its_version)

    @classmethod
    def __get_pydantic_json_schema__(
        cls, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        if hasattr(cls, "VERSION"):
            return super().__get_pydantic_json_schema__(schema, handler)
        return any_of([*map(graph_class, VERSIONS)], handler)


def _of_its_version(value: object) -> Graph:
    """A graph as it is, or a dump validated by the class that its stamp names."""
    if isinstance(value, Graph):
        return value
    if not isinstance(value, dict) or not (table := value.get("version")):
        raise ValueError("expected a graph, or the dump of one with its version table")
    stamp = Version.model_validate(table).stamp
    if stamp.version is None:
        raise ValueError(f"{stamp} is not the stamp of a supported version")
    if stamp in BORROWED_STAMPS:
        # What tells a dump of the stamp's own version from one of the earlier: in JSON the
        # writer's signature, and in Python the last fields of the tensors, if there are any.
        with suppress(ValidationError):
            earlier = graph_class(BORROWED_STAMPS[stamp]).model_validate(value)
            blocks = (block for region in earlier.regions or () for block in region.blocks or ())
            if "_major" in table or any(block.tensors for block in blocks):
                return earlier
    return graph_class(stamp.version).model_validate(value)


def version_of(graph: Graph) -> str:
    """The version whose layout and rules the graph has: one of `VERSIONS`."""
    if not isinstance(graph, Graph):
        raise UsageError(f"expected a graph, as load() returns it, not {type(graph).__name__}")
    return graph.VERSION


def models_of(version: str) -> ModuleType:
    """The module of a version, imported on first use."""
    return import_module(f"{__package__}.v{version.replace('.', '_')}")


@cache
def graph_class(version: str) -> type[Graph]:
    root: type[Graph] = models_of(version).TosaGraph
    return root
