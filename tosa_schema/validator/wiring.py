"""Faults in how the operators of a block are connected."""

from collections.abc import Iterator
from itertools import filterfalse

from tosa_schema.ir import Block, Node, Value
from tosa_schema.ir.graph import CONSTANTS, Captures
from tosa_schema.ops.control_flow import differ
from tosa_schema.report import Diagnostic
from tosa_schema.spec.versions import traits
from tosa_schema.text import quoted
from tosa_schema.validator.codes import graph_code
from tosa_schema.validator.locating import diagnose, locate

DUPLICATE_NAME = graph_code(
    "DuplicateName",
    "Two regions, blocks of a region, tensors of a block or inputs of a block have one name.",
    "Give each a name of its own.",
)
UNDECLARED_TENSOR = graph_code(
    "UndeclaredTensor",
    "A name is used that the block does not declare. Only 0.60 to 0.90 look in a branch's caller.",
    "Declare the tensor in this block, or pass it to the branch as an input.",
)
NEVER_PRODUCED = graph_code(
    "NeverProduced",
    "A tensor is used, but it is no input, variable or output of an operator.",
    "List it among the block's inputs, or add its operator: data alone needs a CONST.",
)
MULTIPLE_PRODUCERS = graph_code(
    "MultipleProducers",
    "A tensor is the output of two operators, or both an operator's output and a block input. "
    "Variables are exempt, and so is an input that gives a CONST without data its value.",
    "Give each result a tensor of its own.",
)
CYCLE = graph_code(
    "Cycle",
    "An operator depends on its own output.",
    "Use WHILE_LOOP, or from 0.80 a variable, to feed a result back.",
)
OUT_OF_ORDER = graph_code(
    "OperatorOutOfOrder",
    "An operator comes before one whose output it uses, on which Arm's tools crash from 0.90.",
    "Write the operators in dependency order.",
    "warning",
    since="0.90",
)
CAPTURE_MISMATCH = graph_code(
    "CapturedTensorMismatch",
    "A branch uses a tensor of its caller, and one caller lacks it or declares it otherwise.",
    "Pass the tensor to the branch as an input.",
    since="0.60",
    until="0.90",
)
RECURSIVE_BRANCH = graph_code(
    "RecursiveBranch",
    "A branch leads back to a block that it was entered from.",
    "Use WHILE_LOOP to repeat something.",
)


def check_wiring(block: Block, version: str) -> Iterator[Diagnostic]:
    yield from _check_writes(block)
    yield from _check_captures(block)
    # One report for each name, where it is first used.
    missing: dict[Value, Node | None] = {v: None for v in block.inputs if not v.declared}
    order_matters = traits(version).sorted_operators and not block.cycles
    for node, used in _reads(block):
        for value in used:
            if not _has_source(value):
                missing.setdefault(value, node)
            elif order_matters and _comes_later(value, node):
                order_matters = False
                message = "is used before the operator that produces it"
                yield diagnose(OUT_OF_ORDER, locate(block, node, value), message)
        for value in node.outputs:
            if not value.declared:
                missing.setdefault(value, node)
    for value in filterfalse(_has_source, block.outputs):
        missing.setdefault(value, None)
    for value, user in missing.items():
        code = NEVER_PRODUCED if value.declared else UNDECLARED_TENSOR
        message = "is used, but nothing produces it" if value.declared else "is not declared"
        yield diagnose(code, locate(block, user, value), message)
    for node in block.cycles:
        yield diagnose(CYCLE, locate(block, node), "depends on its own output")
    for node in block.recursive_calls:
        names = " or ".join(quoted(branch.name) for branch in node.branches.values())
        yield diagnose(RECURSIVE_BRANCH, locate(block, node), f"{names} leads back to this block")


def _reads(block: Block) -> Iterator[tuple[Node, tuple[Value, ...]]]:
    """What each node reads. The callers of a branch share its captures, which count once."""
    seen = set()
    for node in block.nodes:
        used = node.inputs
        for branch, captures in node.branch_captures.items():
            if branch not in seen:
                seen.add(branch)
                used += tuple(outer for _, outer in captures if outer.declared)
        yield node, used


def _check_writes(block: Block) -> Iterator[Diagnostic]:
    written: set[Value] = set()
    for value in block.inputs:
        if value in written:
            location = locate(block, value=value)
            yield diagnose(DUPLICATE_NAME, location, "is listed twice among the inputs")
        written.add(value)
    for node in block.nodes:
        for value in node.outputs:
            if value in written and value.declared and not _may_be_rewritten(value, node):
                other = "an input of the block" if value.is_input else "written more than once"
                yield diagnose(MULTIPLE_PRODUCERS, locate(block, node, value), f"is {other}")
            written.add(value)


def _check_captures(block: Block) -> Iterator[Diagnostic]:
    callers = [node for node in block.nodes if node.branch_captures]
    captures = {branch: pairs for node in callers for branch, pairs in node.branch_captures.items()}
    mismatches = {branch: _capture_mismatch(pairs) for branch, pairs in captures.items()}
    for node in callers:
        if message := next(filter(None, map(mismatches.get, node.branch_captures)), None):
            yield diagnose(CAPTURE_MISMATCH, locate(block, node, *node.outputs[:1]), message)


def _capture_mismatch(captures: Captures) -> str | None:
    for inner, outer in captures:
        same_kind = outer.declared and inner.variable == outer.variable
        if inner.declared and (not same_kind or differ(inner, outer)):
            here = outer.describe() if outer.declared else "not declared"
            return f"a branch uses {quoted(inner.name)} as {inner.describe()}; here it is {here}"
    return None


def _has_source(value: Value) -> bool:
    return value.declared and bool(
        value.producer or value.is_input or value.captured or value.variable is not None
    )


def _comes_later(value: Value, user: Node) -> bool:
    return (
        value.variable is None and value.producer is not None and value.producer.index > user.index
    )


def _may_be_rewritten(value: Value, writer: Node) -> bool:
    """A variable may, and so may an input by a CONST that leaves its data to run time."""
    lazy = value.is_input and writer.op in CONSTANTS and not value.data
    return lazy or value.variable is not None
