"""Migrations as users get them: validated before and after, and verified."""

from typing import TYPE_CHECKING

from tosa_schema.lazy import exports

__all__ = ["migrate_mlir", "to_mlir"]

if TYPE_CHECKING:
    from tosa_schema.migrating.mlir_writing import to_mlir
    from tosa_schema.migrating.splice.migration import migrate_mlir
else:
    __getattr__, __dir__ = exports(
        __name__, {"mlir_writing": "to_mlir", "splice.migration": "migrate_mlir"}
    )
