"""Describing a graph once, and writing it as any version."""

from typing import TYPE_CHECKING

from tosa_schema.lazy import exports

__all__ = ["Builder", "Value"]

if TYPE_CHECKING:
    from tosa_schema.builder.builder import Builder
    from tosa_schema.builder.scope import Value
else:
    __getattr__, __dir__ = exports(__name__, {"builder": "Builder", "scope": "Value"})
