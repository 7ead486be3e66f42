"""TOSA operators outside any `func.func`, as those of IREE's `util.func`, made into functions."""

import re
from collections.abc import Iterator, Sequence

from tosa_schema.mlir.syntax import BasicBlock, Function, Operation, Region, Span, Split

_SYMBOL = re.compile(r"[\w. \t]*@([\w.$-]+)")
_DECLARATIONS = ("func.func", "builtin.module", "tosa.variable")


def loose_functions(split: Split) -> Iterator[Function]:
    """One for each operation with an `@name` and a body, and one for the rest of each module."""
    pending: list[tuple[tuple[Operation, ...], Sequence[Operation]]] = [((), split.operations)]
    for parents, operations in pending:
        pending += [((*parents, o), inside(o)) for o in operations if o.kind == "builtin.module"]
        loose = [operation for operation in operations if operation.kind not in _DECLARATIONS]
        rest = []
        for operation in loose:
            symbol = _SYMBOL.match(split.source.text, operation.name_start)
            if not (symbol and operation.regions):
                rest.append(operation)
            elif _has_tosa([operation]):
                yield _function(symbol[1], [operation], parents)
        if _has_tosa(rest):
            yield _function(rest[0].name, rest, parents)


def inside(operation: Operation) -> list[Operation]:
    """The operations of its regions, without those within them."""
    return [o for region in operation.regions for block in region.blocks for o in block.operations]


def is_tosa(operation: Operation) -> bool:
    return operation.name.startswith("tosa.")


def _has_tosa(operations: Sequence[Operation]) -> bool:
    pending = list(operations)
    for operation in pending:
        if is_tosa(operation):
            return True
        pending += inside(operation) if operation.kind != "func.func" else ()
    return False


def _function(name: str, body: Sequence[Operation], parents: tuple[Operation, ...]) -> Function:
    start, end = body[0].start, body[-1].end
    returned = Operation("func.return", "custom", end, end)
    region = Region([BasicBlock([], [*body, returned])], Span(start, end))
    operation = Operation("", "custom", start, start, regions=[region])
    return Function(operation, name, "public", [], (), (), region, parents)
