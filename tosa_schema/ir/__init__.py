"""The normalized graph: one typed form for the files of every version."""

from tosa_schema.ir.build import normalize
from tosa_schema.ir.graph import Block, Node, NormalizedGraph, Value

__all__ = ["Block", "Node", "NormalizedGraph", "Value", "normalize"]
