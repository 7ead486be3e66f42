"""The faults of a graph that the next version would allow, where that one only appends."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from tosa_schema.ir.read import read_as
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.models import Graph
from tosa_schema.report import Diagnostic, Report
from tosa_schema.spec.versions import VERSIONS, position, traits
from tosa_schema.validator.choices import Choice
from tosa_schema.validator.target import Target
from tosa_schema.validator.validation import examine

_Place = tuple[object, ...]


def needs_later(graph: Graph, limits: Limits = DEFAULT_LIMITS) -> bool:
    """Whether some operator has fewer errors in the version of the stamp than in the graph's."""
    stamped = graph.version.stamp.version
    assert stamped
    errors = _counts(examine(read_as(graph, graph.VERSION), limits).errors)
    return bool(errors and errors - _counts(examine(read_as(graph, stamped), limits).errors))


def errors_beyond(errors: Sequence[Diagnostic], others: Sequence[Diagnostic]) -> list[Diagnostic]:
    """Those of `errors` at the operators that have fewer among `others`, less the shared ones."""
    # An error that only changes its code is still there, so the operator must have fewer.
    places = _counts(errors) - _counts(others)
    shared = {(_place(error), error.code) for error in others}
    return [e for e in errors if _place(e) in places and (_place(e), e.code) not in shared]


def with_later_hints(report: Report, graph: Graph, limits: Limits, choice: Choice) -> Report:
    """The report, with a word in the hint of each error that the next version does not have."""
    following = VERSIONS[position(graph.VERSION) + 1 :]
    if report.ok or not following or not traits(later := following[0]).only_appends:
        return report
    if choice.version not in (None, later):  # the hint would lead to a VersionMismatch
        return report
    errors = examine(read_as(graph, later), limits, Target(later, choice)).errors
    relieved = set(errors_beyond(report.errors, errors))
    allowed = (
        f"TOSA {later}{' (draft)' if traits(later).always_draft else ''} allows this: "
        f"to judge the file by its rules, pass --from {later}."
    )

    def hinted(found: Diagnostic) -> Diagnostic:
        return replace(found, hint=f"{found.hint} {allowed}") if found in relieved else found

    return replace(report, diagnostics=tuple(map(hinted, report.diagnostics)))


def _place(found: Diagnostic) -> _Place:
    return found.location.region, found.location.block, found.location.operator_index


def _counts(errors: Iterable[Diagnostic]) -> Counter[_Place]:
    return Counter(map(_place, errors))
