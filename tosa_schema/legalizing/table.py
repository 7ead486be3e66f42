"""Every step. The first one that applies is taken, and the search starts again from the top."""

from tosa_schema.legalizing.step import Step
from tosa_schema.legalizing.steps import (
    axes,
    captures,
    constants,
    int64,
    integers,
    ranks,
    rounding,
    strides,
    surplus,
    variables,
    wide_clamps,
    widen,
)

_MEANINGS: list[Step] = [
    captures.PASS_CAPTURES,
    surplus.CUT_SURPLUS,
    ranks.EQUAL_RANKS,
    strides.DROP_REMAINDER,
    wide_clamps.EXPAND_CLAMP,
]

_EXACT: list[Step] = [
    constants.UNUSED_OPERATORS,
    constants.INLINED_CONDITIONS,
    axes.MERGED_AXES,  # before folding, which would write out what a TILE repeats
    constants.FOLDED_CONSTANTS,
    integers.IDLE_DOUBLE_ROUND,
    integers.INT4_WEIGHTS,
    integers.INT16_OPERATORS,
    variables.STORED_VARIABLES,
]

_ALLOWED: list[Step] = [int64.NARROW, rounding.ROUND_ONCE, widen.WIDEN]

STEPS = (*_MEANINGS, *_EXACT, *_ALLOWED)
ALLOWABLE = tuple(sorted({step.name for step in _ALLOWED}))
