"""Migrations as users get them: validated before and after, and verified."""

from typing import TYPE_CHECKING

from tosa_schema.lazy import exports

__all__ = ["to_mlir"]

if TYPE_CHECKING:
    from tosa_schema.migrating.mlir_writing import to_mlir
else:
    __getattr__, __dir__ = exports(__name__, {"mlir_writing": "to_mlir"})
