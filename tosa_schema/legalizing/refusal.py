"""The error for a graph that does not fit: every obstacle, with what would remove it."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence

from tosa_schema.errors import MigrationError, Obstacle
from tosa_schema.legalizing.search import StepSearch
from tosa_schema.legalizing.survey import Key, by_allowing, keys_of
from tosa_schema.models import Graph
from tosa_schema.report import Location
from tosa_schema.text import counted
from tosa_schema.validator.target import VERSION_MISMATCH

_THE_MIGRATION: Key = (VERSION_MISMATCH.name, None, None, None)


def refusal(
    search: StepSearch, source: Graph, locate: Callable[[Location], Location]
) -> MigrationError:
    """The errors that are left in the search's graph get their places in the `source`."""
    errors = search.left
    keys = keys_of(errors, search.graph)
    allowing = by_allowing([*keys, *[_THE_MIGRATION] * (not search.is_at_version)], search)
    places = _places(search, source)
    obstacles = []
    if explained := _needs_migration(search, allowing):
        obstacles = [
            one._replace(versions=_allow(allowing.get(_THE_MIGRATION)) or one.versions)
            for one in search.migration_obstacles
        ]
    for error, key in sorted(
        zip(errors, keys, strict=True), key=lambda pair: pair[1] not in places
    ):
        if explained and error.code == VERSION_MISMATCH.name:
            continue
        place = locate(places[key]) if key in places else _unnumbered(error.location, key)
        remedy = _allow(allowing.get(key)) or (error.hint or error.code).removesuffix(".")
        obstacles.append(Obstacle(str(place), error.message, remedy))
    obstacles += [one for reasons in search.failures.values() for one in reasons]
    heading = f"cannot legalize the graph: {counted(len(obstacles), 'obstacle')}"
    return MigrationError("\n  ".join([heading, *_lines(obstacles)]), obstacles)


def _needs_migration(search: StepSearch, allowing: Container[Key]) -> bool:
    """If so, its obstacles say more than the errors of the version. MLIR may do without one."""
    return not (search.is_at_version or (search.request.open_shapes and _THE_MIGRATION in allowing))


def _allow(names: Sequence[str] | None) -> str | None:
    return f"--allow {','.join(names)} removes this" if names else None


def _places(search: StepSearch, source: Graph) -> dict[Key, Location]:
    errors = (
        search if search.graph is source else StepSearch(source, search.request)
    ).report.errors
    return {key: e.location for key, e in zip(keys_of(errors, source), errors, strict=True)}


def _unnumbered(at: Location, key: Key) -> str:
    """A place whose operator has a number only in a graph that is never written."""
    tensor = Location(at.region, at.block, None, None, key[-1], at.source_file, at.source_line)
    return f"{at.operator} in {tensor}" if at.operator else str(tensor)


def _lines(obstacles: Sequence[Obstacle]) -> Iterator[str]:
    """One line for all obstacles that differ only in their place."""
    groups = defaultdict(list)
    for obstacle in obstacles:
        groups[obstacle[1:]].append(obstacle)
    for first, *others in groups.values():
        more = f", and {counted(len(others), 'other place')}" if others else ""
        yield str(first._replace(where=first.where + more))
