"""`validate`: the walk over a graph, with the caller's target, hints and waivers."""

from functools import partial

from tosa_schema.codec.watching import watching_mapped_files
from tosa_schema.ir import normalize
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.models import Graph
from tosa_schema.report import Report
from tosa_schema.validator.choices import Names, words
from tosa_schema.validator.later import with_later_hints
from tosa_schema.validator.target import Target
from tosa_schema.validator.validation import code_names, examine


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
    """Every fault of a graph under the rules of its own version. A bad graph never raises.

    By default no level, profile or extension restricts the graph. With a profile, only the
    extensions that are named are allowed. Faults with a code in `ignore` are moved to the report's
    `waived`; `run` still refuses a graph with such an error.
    """
    codes = code_names(ignore)
    # Names may come as an iterator, and a second version may be asked.
    profile, extensions = (None if n is None else words(n) for n in (profile, extensions))
    target = partial(Target, level=level, profile=profile, extensions=extensions)
    normalized = normalize(graph)
    report = examine(normalized, limits, target(normalized.version))
    report = with_later_hints(report, graph, limits, target)
    if not codes:
        return report
    return Report(
        tuple(found for found in report.diagnostics if found.code not in codes),
        report.needs,
        tuple(found for found in report.diagnostics if found.code in codes),
    )
