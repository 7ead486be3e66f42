"""A branch that uses its caller's tensors, in a version that forbids it."""

from tosa_schema.editing.editor import Editor
from tosa_schema.errors import MigrationError
from tosa_schema.ir import NormalizedGraph, normalize
from tosa_schema.legalizing.goal import Goal
from tosa_schema.legalizing.step import Step
from tosa_schema.migrations.route import with_captures_passed
from tosa_schema.spec.versions import traits


def _undeclared(graph: NormalizedGraph) -> int:
    branches = (block for block in graph.blocks if block.callers)
    return sum(not value.declared for block in branches for value in block.values.values())


def _pass_captures(e: Editor, goal: Goal) -> int:
    """The migrations do the work, as they do for the versions that allow such a branch."""
    if traits(e.graph.version).captures or not (before := _undeclared(e.graph)):
        return 0
    try:
        graph = with_captures_passed(e.build(verify=False), goal.limits)
    except MigrationError:
        return 0
    if (count := before - _undeclared(normalize(graph))) <= 0:
        return 0
    e.restart(graph)
    return count


PASS_CAPTURES = Step(
    "captures",
    "meaning",
    "a name that a branch does not declare was taken for its caller's tensor, and passed to it",
    ("UndeclaredTensor",),
    _pass_captures,
)
