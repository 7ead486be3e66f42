"""Which versions a graph can reach, found in one walk up and one down."""

from tosa_schema.errors import LimitError, MigrationError
from tosa_schema.limits import Limits
from tosa_schema.migrations import route
from tosa_schema.migrations.conversion import sample_of
from tosa_schema.models import Graph
from tosa_schema.spec.versions import NEWEST, OLDEST, VERSIONS, position, traits

Hindrance = MigrationError | LimitError | None


def hindrances(graph: Graph, limits: Limits, *, is_valid: bool = False) -> dict[str, Hindrance]:
    """By version, the error that `migrate` would raise, or None.

    A graph that is known to be valid needs no walk up to versions that only append.
    """
    found = {graph.VERSION: _by_migrating(graph, graph.VERSION, limits)}
    found |= _on_the_way(graph, OLDEST, limits)
    later = VERSIONS[position(graph.VERSION) + 1 :]
    if is_valid and all(traits(version).only_appends for version in later):
        found |= dict.fromkeys(later)
    else:
        found |= _on_the_way(graph, NEWEST, limits)
    return {version: found[version] for version in VERSIONS}


def _on_the_way(graph: Graph, end: str, limits: Limits) -> dict[str, Hindrance]:
    source = graph.VERSION
    steps = route.steps_between(source, end)
    stops = [step.newer if end == NEWEST else step.older for step in steps]
    found: dict[str, Hindrance] = {}
    if not steps:
        return found
    try:
        draft = route.start(graph, limits)
        for step, version in zip(steps, stops, strict=True):
            route.take(step, draft, up=end == NEWEST)
            if draft.obstacles:
                found[version] = route.refusal_of(draft, source, version)
            elif route.final_changes(draft, version) or not route.finish(
                sample_of(draft), version, None
            ):
                found[version] = _by_migrating(graph, version, limits)
            else:
                found[version] = None
    except LimitError as error:
        return dict.fromkeys(stops, error) | found
    return found


def _by_migrating(graph: Graph, version: str, limits: Limits) -> Hindrance:
    try:
        route.migrate_unchecked(graph, version, limits)
    except (MigrationError, LimitError) as error:
        return error
    return None
