"""All rules, by the operator that they restate."""

from tosa_schema.compare.rules import (
    casts,
    convolutions,
    loose_shapes,
    searches,
    shifts,
    unsigned,
    zero_to_zero,
)
from tosa_schema.compare.rules.rule import Rule

RULES: tuple[Rule, ...] = (
    # The first that applies wins, so a rule for a whole form comes before those for its operators.
    searches.guarded_argmax,
    shifts.narrow_shift,
    zero_to_zero.zero_to_zero,
    loose_shapes.scalar_pad,
    loose_shapes.scalar_concat,
    loose_shapes.stretched_output,
    unsigned.unsigned_input,
    unsigned.unsigned_output,
    convolutions.fully_connected,
    convolutions.narrowing,
    convolutions.repeated_bias,
    casts.cast_through_wider,
    casts.widened_lookup,
    casts.widened_factors,
)

BY_OPERATOR = {
    op: tuple(rule for rule in RULES if op in rule.ops) for rule in RULES for op in rule.ops
}
