"""Describing a graph once, and writing it as any version."""

from tosa_schema.builder.builder import Builder
from tosa_schema.ir import Value

__all__ = ["Builder", "Value"]
