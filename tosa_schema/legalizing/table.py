"""Every step. The first one that applies is taken, and the search starts again from the top."""

from tosa_schema.legalizing.step import Step
from tosa_schema.legalizing.steps import ranks

_MEANINGS: list[Step] = [
    ranks.EQUAL_RANKS,
]

_EXACT: list[Step] = []

_ALLOWED: list[Step] = []

STEPS = (*_MEANINGS, *_EXACT, *_ALLOWED)
ALLOWABLE = tuple(sorted({step.name for step in _ALLOWED}))
