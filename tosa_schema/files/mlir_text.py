"""The two ways to MLIR text, which a command imports only once it takes one of them."""

from tosa_schema.migrating.mlir_writing import to_mlir
from tosa_schema.migrating.splice.migration import migrate_mlir

__all__ = ["migrate_mlir", "to_mlir"]
