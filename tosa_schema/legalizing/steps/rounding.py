"""`--allow rounding`: RESCALE rounds once, where the target has no other way."""

from tosa_schema.editing.editor import Editor
from tosa_schema.ir import Node, Value
from tosa_schema.legalizing.goal import Goal
from tosa_schema.legalizing.step import Step, each_operator
from tosa_schema.legalizing.steps.mending import faults_of
from tosa_schema.ops.registry import declaration


def _round_once(node: Node, e: Editor, goal: Goal) -> tuple[Value, ...] | None:
    if node.op != "RESCALE" or faults_of(node, goal):
        return None
    mode = node.parameters.get("rounding_mode", "")
    extension = declaration(node.op).mode_extensions.get(("rounding_mode", mode))
    if extension is None or goal.has(extension):
        return None
    e.set_parameter(node, "rounding_mode", "SINGLE_ROUND")
    return node.outputs


ROUND_ONCE = Step(
    "rounding",
    "allowed",
    "DOUBLE_ROUND or INEXACT_ROUND became SINGLE_ROUND, since the target lacks it",
    ("ExtensionRequired",),
    each_operator(_round_once),
)
