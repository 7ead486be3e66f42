"""Describing a graph once, and writing it as any version.

A method such as `abs` records a `Node`. The operator's declaration gives its output and finds its
faults at once, so an error points at the caller's line. `build` writes the nodes through `ir`, and
migrates the result. The strategies draw graphs by calling the builder.
"""

from typing import TYPE_CHECKING

from tosa_schema.ir import Value
from tosa_schema.lazy import exports

__all__ = ["Builder", "Value"]

if TYPE_CHECKING:
    from tosa_schema.builder.builder import Builder
else:
    __getattr__, __dir__ = exports(__name__, {"builder": "Builder"})
