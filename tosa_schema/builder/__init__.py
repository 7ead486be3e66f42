"""Describing a graph once, and writing it as any version."""

from typing import TYPE_CHECKING

from tosa_schema.ir import Value
from tosa_schema.lazy import exports

__all__ = ["Builder", "Value"]

if TYPE_CHECKING:
    from tosa_schema.builder.builder import Builder
else:
    __getattr__, __dir__ = exports(__name__, {"builder": "Builder"})
