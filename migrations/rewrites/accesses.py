"""Which variables an operator reads and writes, in its branches too."""

from collections.abc import Callable, Iterable

from tosa_schema.migrations.draft import DraftBlock, DraftOperator
from tosa_schema.migrations.rewrites.control_flow import branches_of
from tosa_schema.ordering import dependencies_first

_Uses = dict[str, bool]
"""By variable, whether it is written and not only read."""
_Access = tuple[DraftOperator, str]


def first_moved(
    before: list[DraftOperator], after: list[DraftOperator], uses: Callable[[DraftBlock], _Uses]
) -> _Access | None:
    """An operator whose use of a variable follows another write than it did, and the name."""

    def last_writers(operators: list[DraftOperator]) -> dict[_Access, DraftOperator | None]:
        found, writers = {}, dict[str, DraftOperator]()
        for op in operators:
            branches = map(uses, filter(None, op.branches.values()))
            for variable, writes in _merged([_own_uses(op), *branches]).items():
                found[op, variable] = writers.get(variable)
                if writes:
                    writers[variable] = op
        return found

    expected, found = last_writers(before), last_writers(after)
    return next((access for access in found if found[access] is not expected[access]), None)


def uses_in(branch: DraftBlock) -> _Uses:
    """What a branch and all that it calls do with variables."""
    blocks, _ = dependencies_first([branch], branches_of)
    uses = [_uses(block, read=block.outputs, written=block.inputs) for block in blocks]
    return _merged(uses + [_own_uses(op) for block in blocks for op in block.operators])


def _own_uses(op: DraftOperator) -> _Uses:
    is_declaration = op.kind == "VARIABLE"
    return {} if is_declaration else _uses(op.block, read=op.inputs, written=op.outputs)


def _uses(block: DraftBlock, *, read: list[str], written: list[str]) -> _Uses:
    return {
        tensor.variable_name: writes
        for names, writes in ((read, False), (written, True))
        for tensor in map(block.tensor, names)
        if tensor.is_variable
    }


def _merged(parts: Iterable[_Uses]) -> _Uses:
    uses: _Uses = {}
    for part in parts:
        for variable, writes in part.items():
            uses[variable] = writes or uses.get(variable, False)
    return uses
