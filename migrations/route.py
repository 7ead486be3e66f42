"""Chains the steps between any two versions."""

from collections.abc import Sequence
from typing import NamedTuple

from tosa_schema.errors import MigrationError, Obstacle
from tosa_schema.limits import Limits
from tosa_schema.migrations.change import Step
from tosa_schema.migrations.conversion import freeze, thaw
from tosa_schema.migrations.rewrites.attribute_tables import drop_idle_tables
from tosa_schema.migrations.rewrites.captures import separate_branches
from tosa_schema.migrations.rewrites.control_flow import check_links
from tosa_schema.migrations.rewrites.stamps import apply_stamp, is_early_1_x, isolate_branches
from tosa_schema.migrations.steps import (
    v0_41_to_0_50,
    v0_50_to_0_60,
    v0_60_to_0_70,
    v0_70_to_0_80,
    v0_80_to_0_90,
    v0_90_to_1_0,
)
from tosa_schema.models import VERSIONS, Graph, version_of
from tosa_schema.spec.stamps import parse_version, release_stamp
from tosa_schema.text import counted

STEPS = (
    v0_41_to_0_50.STEP,
    v0_50_to_0_60.STEP,
    v0_60_to_0_70.STEP,
    v0_70_to_0_80.STEP,
    v0_80_to_0_90.STEP,
    v0_90_to_1_0.STEP,
)


class Migration(NamedTuple):
    graph: Graph
    notes: dict[str, int]
    """What changed, and in how many places."""
    cautions: tuple[str, ...]
    """What the user may have to act on."""


def steps_between(source: str, target: str) -> tuple[Step, ...]:
    """In the order in which they are taken."""
    start, end = VERSIONS.index(source), VERSIONS.index(target)
    return STEPS[start:end] if start <= end else STEPS[end:start][::-1]


def migrate_with_notes(graph: Graph, to: str, limits: Limits) -> Migration:
    source = version_of(graph)
    target, stamp = parse_version(to)
    own = graph.version.stamp
    if target == source and not is_early_1_x(own) and (stamp is None or target != "0.80"):
        # A draft's stamp gives way to the release's, which says for certain what the layout is.
        stamp = stamp or (release_stamp(target) if own.draft and target != "0.80" else own)
        version = type(graph.version)(**stamp._asdict())
        return Migration(graph.model_copy(update={"version": version}), {}, ())
    draft = thaw(graph, limits)
    drop_idle_tables(draft)
    if is_early_1_x(own):
        isolate_branches(draft)
    elif "0.60" <= source <= "0.90":
        separate_branches(draft)
    for step in steps_between(source, target):
        step.run(draft, up=VERSIONS.index(source) < VERSIONS.index(target))
        check_links(draft)
    stamp = apply_stamp(draft, target, stamp)
    if not draft.obstacles and (migrated := freeze(draft, target, stamp)):
        return Migration(migrated, dict(draft.notes), tuple(draft.cautions))
    raise refusal(f"cannot migrate from {source} to {target}", list(dict.fromkeys(draft.obstacles)))


def refusal(what: str, obstacles: Sequence[Obstacle]) -> MigrationError:
    heading = f"{what}: {counted(len(obstacles), 'obstacle')}"
    return MigrationError("\n  ".join([heading, *map(str, obstacles)]), obstacles)
