"""`legalize`: takes steps until the graph fits its target."""

from collections import Counter
from dataclasses import dataclass

from tosa_schema.codec.watching import watching_mapped_files
from tosa_schema.compare.verifying import verify
from tosa_schema.editing.editor import Editor
from tosa_schema.errors import MigrationError, Obstacle
from tosa_schema.ir import normalize
from tosa_schema.legalizing.goal import Goal
from tosa_schema.legalizing.table import STEPS
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.migrating.checks import migrate_with_notes
from tosa_schema.models import Graph
from tosa_schema.validator.choices import Choice, Names, read_choice, words
from tosa_schema.validator.target_version import examine_for
from tosa_schema.validator.validation import examine

_MOST_STEPS = 100


@dataclass(frozen=True)
class Legalization:
    graph: Graph
    steps: dict[str, int]


def legalize(
    graph: Graph,
    *,
    level: str | None = None,
    profile: Names = None,
    extensions: Names = None,
    allow: Names = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Graph:
    """A graph that is valid for the target, which is given as to `validate`."""
    return legalize_with_notes(
        graph, level=level, profile=profile, extensions=extensions, allow=allow, limits=limits
    ).graph


@watching_mapped_files
def legalize_with_notes(
    graph: Graph,
    *,
    level: str | None = None,
    profile: Names = None,
    extensions: Names = None,
    allow: Names = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Legalization:
    """`legalize`, with the steps that it took."""
    choice, counts = read_choice(level, profile, extensions), Counter[str]()
    if choice.version not in (None, graph.VERSION):
        try:
            graph = migrate_with_notes(graph, choice.version, limits=limits).graph
        except MigrationError:
            graph = _take_steps(graph, choice, words(allow), counts, limits)
            graph = migrate_with_notes(graph, choice.version, limits=limits).graph
    graph = _take_steps(graph, choice, words(allow), counts, limits)
    if errors := examine_for(graph, normalize(graph), choice, limits).errors:
        obstacles = [Obstacle(str(e.location), e.message, e.code) for e in errors]
        raise MigrationError("\n".join(map(str, obstacles)), obstacles)
    return Legalization(graph, dict(counts))


def _take_steps(
    graph: Graph, choice: Choice, allow: list[str], counts: Counter[str], limits: Limits
) -> Graph:
    for _ in range(_MOST_STEPS):
        editor = Editor(graph)
        errors = examine_for(graph, editor.graph, choice, limits).errors
        goal, codes = Goal(editor.graph, choice, errors, limits), {e.code for e in errors}
        is_valid = examine(editor.graph, limits).ok
        for step in STEPS:
            may = {"meaning": True, "exact": is_valid, "allowed": step.name in allow}[step.kind]
            if may and codes.intersection(step.codes) and (count := step.apply(editor, goal)):
                before, graph = graph, editor.build(verify=False)
                if step.kind == "exact" and not (proof := verify(before, graph, limits=limits)):
                    raise MigrationError(f"the step {step.name} could not be proved: {proof}")
                counts[step.name] += count
                break
        else:
            break
    return graph
