"""The normalized graph: one typed form for the files of every version.

`read` makes it, `edit` changes it, and `write` turns it back into the models of its version.
"""

from tosa_schema.ir.graph import Block, Node, NormalizedGraph, Value
from tosa_schema.ir.read import normalize

__all__ = ["Block", "Node", "NormalizedGraph", "Value", "normalize"]
