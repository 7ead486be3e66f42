"""The normalized graph: one typed form for the files of every version.

`read` makes it, `edit` changes it, and `write` turns it back into the models of its version.
"""

from typing import TYPE_CHECKING

from tosa_schema.lazy import exports

__all__ = ["Block", "Node", "NormalizedGraph", "Value", "normalize"]

if TYPE_CHECKING:
    from tosa_schema.ir.graph import Block, NormalizedGraph
    from tosa_schema.ir.node import Node
    from tosa_schema.ir.read import normalize
    from tosa_schema.ir.value import Value
else:
    __getattr__, __dir__ = exports(
        __name__,
        {"graph": "Block NormalizedGraph", "node": "Node", "value": "Value", "read": "normalize"},
    )
