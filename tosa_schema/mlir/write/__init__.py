"""From a graph to MLIR text, as it stands: nothing here migrates or verifies."""

from typing import TYPE_CHECKING

from tosa_schema.lazy import exports

__all__ = ["module_text", "versions_for"]

if TYPE_CHECKING:
    from tosa_schema.mlir.write.module import module_text
    from tosa_schema.mlir.write.reach import versions_for
else:
    __getattr__, __dir__ = exports(__name__, {"module": "module_text", "reach": "versions_for"})
