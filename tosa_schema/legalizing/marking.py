"""The public `validate`: the validator's report, with what `legalize` would mend marked in it."""

from dataclasses import replace

from tosa_schema import validator
from tosa_schema.codec.watching import watching_mapped_files
from tosa_schema.errors import TosaError
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.models import Graph
from tosa_schema.report import Report
from tosa_schema.validator.choices import Choice, Names, read_choice, words


@watching_mapped_files
def validate(
    graph: Graph,
    *,
    level: str | None = None,
    profile: Names = None,
    extensions: Names = None,
    ignore: Names = None,
    fixes: bool = True,
    limits: Limits = DEFAULT_LIMITS,
) -> Report:
    """Every fault of a graph under the rules of its own version. A bad graph never raises.

    By default no level, profile or extension restricts the graph. With a profile, only the
    extensions that are named are allowed. A whole target, such as TOSA-1.0+INT, also demands its
    version, and the report's `unchecked` has the parts that could not be checked. Faults with a
    code in `ignore` are moved to `waived`; `run` still refuses a graph with such an error.

    Each fault that `legalize` mends has a `fix`. `fixes=False` saves the dry run that finds them.
    """
    profile, extensions = (
        None if names is None else words(names) for names in (profile, extensions)
    )
    report = validator.validate(
        graph, level=level, profile=profile, extensions=extensions, ignore=ignore, limits=limits
    )
    choice = read_choice(level, profile, extensions)
    return with_fixes(report, graph, choice, limits) if fixes else report


def with_fixes(
    report: Report, graph: Graph, choice: Choice, limits: Limits, *, open_shapes: bool = False
) -> Report:
    """`open_shapes` is for MLIR, where unknown sizes are no fault."""
    if not report.diagnostics:
        return report
    # Slow to import, and a clean graph does not need it.
    from tosa_schema.legalizing.survey import identity, some_step_knows, survey

    codes = {fault.code for fault in (*report.diagnostics, *report.waived)}
    migrates = choice.version not in (None, graph.VERSION)
    if not (migrates or some_step_knows(codes)):
        return report
    try:
        found = survey(graph, choice, limits, open_shapes=open_shapes)
    except (TosaError, MemoryError):  # such as a limit, at which `legalize` would end too
        return report
    marked = (replace(one, fix=found.faults.get(identity(one))) for one in report.diagnostics)
    return replace(report, diagnostics=tuple(marked), fix=found.whole)
