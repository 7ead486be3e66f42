"""The normalized graph: one typed form for the files of every version.

`read` makes it, `edit` changes it, and `write` turns it back into the models of its version.

It is made of `Block`s of `Node`s, whose inputs and outputs are `Value`s. A value knows its uses,
and inserting, removing and replacing take constant time. `node.parameters` is a view, with the
names and meanings of 1.0, of the attribute or constant operand in which the file keeps each. Faults
are carried over, never mended, so an invalid graph can be read, shown and cut.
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
