"""The normalized graph: one typed form for the files of every version.

`read` makes it, `edit` changes it, and `write` turns it back into the models of its version.
"""

from typing import TYPE_CHECKING

from tosa_schema.lazy import exports

__all__ = ["Block", "Node", "NormalizedGraph", "Value", "normalize"]

if TYPE_CHECKING:
    from tosa_schema.ir.graph import Block, Node, NormalizedGraph, Value
    from tosa_schema.ir.read import normalize
else:
    __getattr__, __dir__ = exports(
        __name__, {"graph": "Block Node NormalizedGraph Value", "read": "normalize"}
    )
