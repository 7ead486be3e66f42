"""Which versions a graph can reach, found in one walk up and one down."""

from tosa_schema.errors import LimitError, MigrationError
from tosa_schema.limits import Limits
from tosa_schema.migrations import route
from tosa_schema.migrations.draft import Draft, DraftBlock, DraftRegion
from tosa_schema.migrations.steps.v0_80_to_0_90 import FillEmptyShapes
from tosa_schema.models import Graph
from tosa_schema.spec.versions import NEWEST, OLDEST, VERSIONS, position, traits

_Errors = dict[str, MigrationError | LimitError | None]


def errors_by_target(graph: Graph, limits: Limits, *, is_valid: bool = False) -> _Errors:
    """By version, the error that `migrate` would raise, or None.

    A graph that is known to be valid needs no walk up to versions that only append.
    """
    errors: _Errors = dict.fromkeys(VERSIONS)
    errors[graph.VERSION] = _by_migrating(graph, graph.VERSION, limits)
    if graph.VERSION != OLDEST:
        errors |= _walk(graph, limits, up=False)
    later = VERSIONS[position(graph.VERSION) + 1 :]
    if not all(is_valid and traits(version).only_appends for version in later):
        errors |= _walk(graph, limits, up=True)
    return errors


def _walk(graph: Graph, limits: Limits, *, up: bool) -> _Errors:
    steps = route.steps_between(graph.VERSION, NEWEST if up else OLDEST)
    stops = [step.newer if up else step.older for step in steps]
    errors: _Errors = {}
    try:
        draft = route.start(graph, limits)
        for step, version in zip(steps, stops, strict=True):
            route.take(step, draft, up=up)
            must_fill = version == FillEmptyShapes.VERSION and FillEmptyShapes().to_scalars(draft)
            if draft.obstacles:
                errors[version] = route.refusal_of(draft, version)
            elif must_fill or not route.finish(_sample(draft), version, None):
                errors[version] = _by_migrating(graph, version, limits)
            else:
                errors[version] = None
    except LimitError as error:
        return dict.fromkeys(stops, error) | errors
    return errors


def _sample(draft: Draft) -> Draft:
    """One copy of each distinct operator and tensor, names and data aside.

    The models check each table alone, so this freezes if and only if the whole draft does.
    """
    operators = {
        (op.kind, op.table, op.attrs is None, *(op.attrs or {}).items()): op
        for op in draft.operators()
    }
    tensors = {(t.type, t.shape, *t.extra.items()): t for t in draft.tensors()}
    sample = DraftBlock(None)
    sample.operators = [op.copy(sample) for op in operators.values()]
    sample.set_tensors([tensor.copy(tensor.name) for tensor in tensors.values()])
    return Draft([DraftRegion(None, [sample])], draft.target, draft.limits)


def _by_migrating(graph: Graph, version: str, limits: Limits) -> MigrationError | LimitError | None:
    try:
        route.migrate_unchecked(graph, version, limits)
    except (MigrationError, LimitError) as error:
        return error
    return None
