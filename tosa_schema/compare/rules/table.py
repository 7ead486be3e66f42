"""All rules, by the operator that they restate."""

from tosa_schema.compare.rules import (
    casts,
    choices,
    clamps,
    convolutions,
    draft_operators,
    draft_types,
    folding,
    integers,
    lookups,
    loose_shapes,
    matrices,
    moves,
    neutral,
    power_forms,
    searches,
    shifts,
    unsigned,
    worked_out,
)
from tosa_schema.compare.rules.rule import ProofRule

RULES: tuple[ProofRule, ...] = (
    # The first that applies wins, so a rule for a whole form comes before those for its operators.
    worked_out.worked_out,
    draft_types.plain_operands,
    draft_types.separate_scales,
    draft_operators.argmin,
    draft_operators.row_gather,
    draft_operators.reshape_without_scales,
    draft_operators.resize_of_fp8,
    draft_operators.float_to_bool,
    draft_operators.unsigned_cast,
    matrices.transposed_product,
    matrices.batched_product,
    searches.guarded_argmax,
    shifts.narrow_shift,
    integers.masked_search,
    integers.wide_clamp,
    integers.wide_concat,
    integers.idle_double_round,
    integers.joined_bytes,
    lookups.gathered_table,
    lookups.gathered_resize,
    lookups.gathered_pool,
    loose_shapes.scalar_pad,
    loose_shapes.scalar_concat,
    loose_shapes.stretched_output,
    power_forms.guarded_power,
    power_forms.whole_power,
    power_forms.unsigned_power,
    power_forms.repeated_abs,
    unsigned.unsigned_input,
    unsigned.unsigned_output,
    convolutions.fully_connected,
    convolutions.narrowing,
    convolutions.narrow_zero_points,
    convolutions.repeated_bias,
    casts.cast_through_wider,
    casts.widened_lookup,
    casts.widened_factors,
    choices.constant_condition,
    folding.folded,
    clamps.merged_clamps,
    clamps.idle_clamp,
    neutral.neutral_element,
    neutral.idle_select,
    moves.same_elements,  # the last, since it keeps terms as they are by then
)

BY_OPERATOR = {
    op: tuple(rule for rule in RULES if op in rule.ops) for rule in RULES for op in rule.ops
}
MOVES_ALONE = dict.fromkeys(moves.same_elements.ops, (moves.same_elements,))
"""For merged axes, where a RESHAPE can hide a form from the other rules in one graph only."""
