"""TOSA as MLIR text: reading every release of LLVM, and writing for any.

`syntax` parses text to a tree with spans, and never tokenizes a dense literal. `spellings` is the
one table by operator and release. `read` makes a graph of each function, so that the migrations and
their proof serve MLIR too, and `write` prints one. What another dialect gives is an input whose
name marks it (see `stand_ins`). `migrating.splice` replaces spans of the old text, and verifies
what it reads back.
"""

from typing import TYPE_CHECKING

from tosa_schema.lazy import exports

__all__ = ["MlirFile", "looks_like_mlir"]

if TYPE_CHECKING:
    from tosa_schema.mlir.file import MlirFile
    from tosa_schema.mlir.syntax import looks_like_mlir
else:
    __getattr__, __dir__ = exports(__name__, {"file": "MlirFile", "syntax": "looks_like_mlir"})
