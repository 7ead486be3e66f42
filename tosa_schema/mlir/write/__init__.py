"""From a graph to MLIR text, as it stands: nothing here migrates or verifies."""

from tosa_schema.mlir.write.module import module_text, refusal
from tosa_schema.mlir.write.reach import versions_for

__all__ = ["module_text", "refusal", "versions_for"]
