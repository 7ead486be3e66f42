"""Between 0.60 and 0.70."""

from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator
from tosa_schema.migrations.emitter import Emitter
from tosa_schema.migrations.expressions import tile
from tosa_schema.migrations.needs import (
    UP_TO_RANK_4,
    addition,
    error_if,
    only_check,
    require,
    specialize_if,
)
from tosa_schema.migrations.rewrites.control_flow import ROLES, gather_blocks
from tosa_schema.migrations.rewrites.shapes import resolve_inferred_sizes
from tosa_schema.spec.dtypes import FLOATS
from tosa_schema.spec.tensors import Shape

_BROADCASTING = (
    "ADD", "ARITHMETIC_RIGHT_SHIFT", "BITWISE_AND", "BITWISE_OR", "BITWISE_XOR", "INTDIV",
    "LOGICAL_AND", "LOGICAL_LEFT_SHIFT", "LOGICAL_RIGHT_SHIFT", "LOGICAL_OR", "LOGICAL_XOR",
    "MAXIMUM", "MINIMUM", "MUL", "POW", "SUB", "SELECT", "EQUAL", "GREATER", "GREATER_EQUAL",
)  # fmt: skip
_NARROW_SHIFT = addition(
    lambda op: op["shift"] and op.input(0).type in ("INT8", "INT16", *FLOATS),
    "a shift of {op[shift]} on {0.type}",
)


class AllowBranchRegions(Change):
    """A branch may be a region.

    Down, the regions become blocks of the region `main`.
    """

    def down(self, draft: Draft) -> None:
        if any(op.branches for op in draft.operators(*ROLES)):
            gather_blocks(draft)


class RequireExactBroadcast(Change):
    """An elementwise output must have the broadcast shape of the inputs.

    Before, it could be larger in an axis where every input has size 1. Up, the first input is
    tiled in such axes.
    """

    def up(self, draft: Draft) -> None:
        known = specialize_if(self._may_stretch, "an output that may be larger than its inputs")
        for op in require(draft, draft.operators(*_BROADCASTING), known):
            if multiples := self._excess(op):
                Emitter(draft, op).feed(0, tile(op.input(0), multiples, "tiled"))
                draft.note("an input was tiled to the declared output shape")

    def down(self, draft: Draft) -> None:
        exact = error_if(self._excess, "an output larger than the broadcast of the inputs")
        require(draft, draft.operators(*_BROADCASTING), exact)

    def _excess(self, op: DraftOperator) -> Shape | None:
        """By how much the output exceeds the broadcast shape in each axis, if it does in any."""
        multiples = tuple(max(size, 1) if given == {1} else 1 for size, given in self._axes(op))
        return multiples if max(multiples, default=1) > 1 else None

    def _may_stretch(self, op: DraftOperator) -> bool:
        """Whether the output has an excess if some unknown size turns out to be 1."""
        return any(size > 1 and given - {1} == {-1} for size, given in self._axes(op))

    def _axes(self, op: DraftOperator) -> list[tuple[int, set[int]]]:
        """Each size of the output, with those of the inputs. Empty unless all have one rank."""
        output = op.output().dims
        inputs = [op.block.tensor(name).dims for name in op.inputs]
        if any(len(shape) != len(output) for shape in inputs):
            return []
        return [(size, set(given)) for size, *given in zip(output, *inputs, strict=True)]


class AllowInferredSize(Change):
    """RESHAPE may leave one size to be inferred, as -1.

    Down, the size is worked out, in `new_shape` and in the declared output.
    """

    def down(self, draft: Draft) -> None:
        resolve_inferred_sizes(draft)


class LiftArgmaxRank(Change):
    """ARGMAX may exceed rank 4.

    Down, a higher rank is refused.
    """

    down = only_check("ARGMAX", UP_TO_RANK_4)


class MakeMulShiftUnpredictable(Change):
    """A shift on a MUL of another type than INT32 turns from an error into an undefined result.

    Such a MUL is refused both ways.
    """

    def up(self, draft: Draft) -> None:
        require(draft, draft.having("Mul"), _NARROW_SHIFT)

    down = up


CHANGES = (
    AllowBranchRegions(),
    RequireExactBroadcast(),
    AllowInferredSize(),
    LiftArgmaxRank(),
    MakeMulShiftUnpredictable(),
)
