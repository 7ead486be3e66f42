from typing import TYPE_CHECKING

from tosa_schema.lazy import exports

__all__ = ["migrate_mlir", "to_mlir"]

if TYPE_CHECKING:
    from tosa_schema.files.mlir_text import migrate_mlir, to_mlir
else:
    __getattr__, __dir__ = exports(__name__, {"mlir_text": "migrate_mlir to_mlir"})
