"""`validate`: the walk over a graph, with the caller's target, hints and waivers."""

from tosa_schema.codec.watching import watching_mapped_files
from tosa_schema.ir import normalize
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.models import Graph
from tosa_schema.report import Report
from tosa_schema.validator.choices import Names, read_choice
from tosa_schema.validator.later import with_later_hints
from tosa_schema.validator.target_version import examine_for
from tosa_schema.validator.validation import code_names


@watching_mapped_files
def validate(
    graph: Graph,
    *,
    level: str | None = None,
    profile: Names = None,
    extensions: Names = None,
    ignore: Names = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Report:
    """What `tosa_schema.validate` reports, but for the fixes, which take the layers above."""
    codes = code_names(ignore)
    choice = read_choice(level, profile, extensions)
    normalized = normalize(graph)
    report = with_later_hints(examine_for(graph, normalized, choice, limits), graph, limits, choice)
    return Report(
        tuple(found for found in report.diagnostics if found.code not in codes),
        report.needs,
        tuple(found for found in report.diagnostics if found.code in codes),
        choice.unchecked(normalized.version),
    )
