"""TOSA as MLIR text: reading every release of LLVM, and writing for any."""

from typing import TYPE_CHECKING

from tosa_schema.lazy import exports

__all__ = ["MlirFile", "looks_like_mlir"]

if TYPE_CHECKING:
    from tosa_schema.mlir.file import MlirFile
    from tosa_schema.mlir.syntax import looks_like_mlir
else:
    __getattr__, __dir__ = exports(__name__, {"file": "MlirFile", "syntax": "looks_like_mlir"})
