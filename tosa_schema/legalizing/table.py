"""Every step. The first one that applies is taken, and the search starts again from the top."""

from tosa_schema.legalizing.step import Step
from tosa_schema.legalizing.steps import integers, ranks

_MEANINGS: list[Step] = [
    ranks.EQUAL_RANKS,
]

_EXACT: list[Step] = [
    integers.IDLE_DOUBLE_ROUND,
    integers.INT4_WEIGHTS,
    integers.INT16_OPERATORS,
]

_ALLOWED: list[Step] = []

STEPS = (*_MEANINGS, *_EXACT, *_ALLOWED)
ALLOWABLE = tuple(sorted({step.name for step in _ALLOWED}))
