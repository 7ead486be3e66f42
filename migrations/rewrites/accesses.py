"""Which variables an operator reads and writes, in its branches too."""

from collections.abc import Iterable, Iterator

from tosa_schema.migrations.draft import DraftBlock, DraftOperator
from tosa_schema.migrations.rewrites.control_flow import branches_of
from tosa_schema.ordering import dependencies_first

_Uses = dict[str, bool]
"""By variable, whether it is written and not only read."""


class Accesses:
    """Compares two orders of a block's operators by what each of them finds in the variables."""

    def __init__(self) -> None:
        self._of_branches: dict[DraftBlock, _Uses] = {}

    def first_moved(
        self, before: list[DraftOperator], after: list[DraftOperator]
    ) -> tuple[DraftOperator, str] | None:
        """An operator whose use of a variable follows another write than it did, and the name."""
        expected = dict(self._last_writers(before))
        found = self._last_writers(after)
        return next((use for use, writer in found if writer is not expected[use]), None)

    def _last_writers(
        self, operators: list[DraftOperator]
    ) -> Iterator[tuple[tuple[DraftOperator, str], DraftOperator | None]]:
        writers: dict[str, DraftOperator] = {}
        for op in operators:
            branches = (self._of_branch(branch) for branch in op.branches.values() if branch)
            for variable, writes in _merged([_own_uses(op), *branches]).items():
                yield (op, variable), writers.get(variable)
                if writes:
                    writers[variable] = op

    def _of_branch(self, branch: DraftBlock) -> _Uses:
        if branch not in self._of_branches:
            blocks, _ = dependencies_first([branch], branches_of)
            uses = [_uses(block, read=block.outputs, written=block.inputs) for block in blocks]
            uses += [_own_uses(op) for block in blocks for op in block.operators]
            self._of_branches[branch] = _merged(uses)
        return self._of_branches[branch]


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
