"""These have moved to `graph`."""

from tosa_schema.ir.graph import BRANCHES, CONSTANTS

__all__ = ["BRANCHES", "CONSTANTS"]
