"""Chains the steps between any two versions."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NamedTuple

from tosa_schema.errors import MigrationError, Obstacle
from tosa_schema.limits import Limits
from tosa_schema.migrations.change import VersionStep
from tosa_schema.migrations.conversion import freeze, thaw
from tosa_schema.migrations.draft import Draft
from tosa_schema.migrations.rewrites.argmax import keep_first_nan, keep_own_way
from tosa_schema.migrations.rewrites.attribute_tables import drop_idle_tables
from tosa_schema.migrations.rewrites.control_flow import check_links
from tosa_schema.migrations.rewrites.ordering import fix_order_of_accesses
from tosa_schema.migrations.rewrites.shared_branches import separate_branches
from tosa_schema.migrations.rewrites.stamps import (
    TWO_LAYOUTS,
    apply_stamp,
    hand_over_captures,
    isolate_branches,
)
from tosa_schema.migrations.steps.v0_80_to_0_90 import FillEmptyShapes
from tosa_schema.models import Graph, version_of
from tosa_schema.spec.stamps import Stamp, parse_version, release_stamp
from tosa_schema.spec.versions import VERSIONS, position, traits
from tosa_schema.text import counted


class Unchecked(NamedTuple):
    """What the steps made of a graph."""

    graph: Graph
    notes: dict[str, int]
    """What changed, and in how many places."""
    cautions: tuple[str, ...]
    """What the user may have to act on."""


def steps_between(source: str, target: str) -> tuple[VersionStep, ...]:
    """The steps from one version to another, in the order in which they are taken."""
    first, last = position(source), position(target)
    steps = tuple(map(_step_to, VERSIONS[min(first, last) + 1 : max(first, last) + 1]))
    return steps if first <= last else steps[::-1]


def _step_to(newer: str) -> VersionStep:
    """The step up to a version, from the file that is named after both its ends."""
    older = VERSIONS[position(newer) - 1]
    name = f"v{older}_to_{newer}".replace(".", "_")
    return VersionStep(older, newer, import_module(f"tosa_schema.migrations.steps.{name}").CHANGES)


def migrate_unchecked(
    graph: Graph, to: str, limits: Limits, *, plain_operators: bool = False
) -> Unchecked:
    """The unchecked migration. With `plain_operators`, no guards keep unusual values alike."""
    source = version_of(graph)
    target, stamp = parse_version(to)
    own = graph.version.stamp
    if target == source and not own.is_early_1_x and (stamp is None or target != TWO_LAYOUTS):
        # A draft's stamp gives way to the release's, which says for certain what the layout is.
        stamp = stamp or (release_stamp(target) if own.draft and target != TWO_LAYOUTS else own)
        version = type(graph.version)(**stamp._asdict())
        return Unchecked(graph.model_copy(update={"version": version}), {}, ())
    draft = start(graph, limits)
    draft.plain_operators = plain_operators
    for step in steps_between(source, target):
        take(step, draft, up=position(source) < position(target))
    if target == FillEmptyShapes.VERSION:
        FillEmptyShapes().fill(draft)
    if migrated := finish(draft, target, stamp):
        for block in draft.blocks:
            block.operators.clear()  # each refers to its block, and would keep it in memory
        return Unchecked(migrated, draft.notes, tuple(draft.cautions))
    raise refusal_of(draft, target)


def with_first_nan(graph: Graph, limits: Limits) -> Graph:
    """A graph of 0.90 in which each ARGMAX gives the first NaN, as in 1.0."""
    return _changed(graph, keep_first_nan, limits)


def with_keys_for_nan(graph: Graph, limits: Limits) -> Graph:
    """A graph of 0.80 or later in which no ARGMAX meets NaN, for tools that rank it otherwise."""
    return _changed(graph, keep_own_way, limits)


def with_captures_passed(graph: Graph, limits: Limits) -> Graph:
    """A graph whose branches receive what they take from their callers against its version."""
    return _changed(graph, hand_over_captures, limits)


def _changed(graph: Graph, change: Callable[[Draft], None], limits: Limits) -> Graph:
    draft = thaw(graph, limits)
    change(draft)
    if not (draft.notes or draft.obstacles):
        return graph
    if changed := finish(draft, graph.VERSION, None):
        return changed
    raise refusal_of(draft, graph.VERSION)


def start(graph: Graph, limits: Limits) -> Draft:
    """The graph as a draft, in the form that the steps from its version expect."""
    draft = thaw(graph, limits)
    drop_idle_tables(draft)
    if graph.version.stamp.is_early_1_x:
        isolate_branches(draft)
    elif traits(graph.VERSION).captures:
        separate_branches(draft)
    if graph.VERSION == FillEmptyShapes.VERSION:
        FillEmptyShapes().restore(draft)
    return draft


def take(step: VersionStep, draft: Draft, *, up: bool) -> None:
    """Run a step's changes on the draft, in reverse on the way down."""
    if not up:  # on the way up, the steps that drop or add a dependency begin by sorting
        fix_order_of_accesses(draft)
    draft.source, draft.target = (step.older, step.newer) if up else (step.newer, step.older)
    draft.going_up = up
    for change in step.changes if up else reversed(step.changes):
        (change.up if up else change.down)(draft)
        draft.settle()
    check_links(draft)


def finish(draft: Draft, version: str, wanted: Stamp | None) -> Graph | None:
    """The graph, or None if the draft has obstacles."""
    stamp = apply_stamp(draft, version, wanted)
    return None if draft.obstacles else freeze(draft, version, stamp)


def refusal_of(draft: Draft, target: str) -> MigrationError:
    return refusal(f"cannot migrate from {draft.version} to {target}", draft.obstacles_to(target))


def refusal(what: str, obstacles: Sequence[Obstacle]) -> MigrationError:
    heading = f"{what}: {counted(len(obstacles), 'obstacle')}"
    return MigrationError("\n  ".join([heading, *map(str, obstacles)]), obstacles)
