"""Tensors whose sizes or rank the file leaves open: one diagnostic for them all."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace

from tosa_schema.ir import Block, NormalizedGraph, Value
from tosa_schema.ops.call import Call
from tosa_schema.ops.declaration import Code
from tosa_schema.ops.unknown_size import UNKNOWN_IN_FILE, for_rules
from tosa_schema.report import Diagnostic, Report
from tosa_schema.spec.signatures import Vector
from tosa_schema.spec.tensors import MAX_RANK
from tosa_schema.text import counted, first_of, quoted, specialize_flags
from tosa_schema.validator.codes import graph_code
from tosa_schema.validator.locating import locate

UNRANKED_TENSOR = graph_code(
    "UnrankedTensor",
    "A tensor is marked `is_unranked`. The specification needs every shape.",
    "Give the inputs their shapes with `tosa-schema specialize`, which infers all others.",
    since="0.80",
)
INVALID_DIMENSION = graph_code(
    "InvalidDimension",
    "A tensor has a size of 0 or less. TOSA has neither empty tensors nor unknown sizes (-1).",
    "Leave out operators on empty tensors, and resolve each -1 with `tosa-schema specialize`.",
)
SIZE_BUILT_IN = graph_code(
    "SizeBuiltIn",
    "`specialize` would change a size from which a constant of a static graph may have been made.",
    "Export the model at the new size, or with unknown sizes. If you know that every constant "
    "holds at the new size, pass --keep-constants, or keep_constants=True in Python.",
)
OPEN_PARAMETERS: dict[str, Vector] = {
    "RESHAPE": "shape",
    "RESHAPE_BLOCK_SCALED": "shape",
    "SLICE": "size",
}
"""Where converters write -1 for a size that follows from the input. Elsewhere it is a number."""

_INPUTS_SHOWN = 8


def declaration(value: Value) -> str:
    return value.describe() if value.has_shape or value.shape else f"{value.type} of any rank"


def is_open(value: Value) -> bool:
    """Whether `specialize` has a shape to find. No input can tell it that of a constant."""
    if value.has_shape and UNKNOWN_IN_FILE not in value.shape:
        return False
    is_sound = len(value.shape) <= MAX_RANK and all(
        size > 0 or size == UNKNOWN_IN_FILE for size in value.shape
    )
    return value.declared and is_sound and not value.constant


def variables_of(graph: NormalizedGraph) -> dict[str, Value]:
    """A tensor for each variable, by the name of its state: one with its initial value, if any."""
    found: dict[str, Value] = {}
    for block in graph.blocks:
        for value in block.values.values():
            if value.variable is not None and (
                value.variable not in found or (value.data and not found[value.variable].data)
            ):
                found[value.variable] = value
    return found


def is_dynamic(graph: NormalizedGraph) -> bool:
    """Whether some shape is the caller's to choose."""
    return any(map(is_open, (*graph.inputs, *variables_of(graph).values())))


def open_values(graph: NormalizedGraph) -> list[tuple[Block, Value]]:
    """Every tensor that `is_open`, with the block that declares it."""
    return [
        (block, value)
        for block in graph.blocks
        for value in block.values.values()
        if is_open(value) and not value.captured
    ]


def lacks_only_sizes(report: Report, graph: NormalizedGraph) -> bool:
    """Whether the graph's errors are those of `report_open`, and no others."""
    return len(report.errors) == len({value.has_shape for _, value in open_values(graph)})


def allowing_open_shapes(report: Report, graph: NormalizedGraph) -> Report:
    """The report for a format in which unknown sizes and ranks are no fault."""
    allowed = {(fault.code, fault.message) for fault in report_open(graph, open_values(graph))}
    if not allowed:
        return report
    others, waived = (
        tuple(fault for fault in faults if (fault.code, fault.message) not in allowed)
        for faults in (report.diagnostics, report.waived)
    )
    unchecked = (*report.unchecked, "unknown sizes")
    return replace(report, diagnostics=others, waived=waived, unchecked=unchecked)


def described(values: Sequence[Value]) -> str:
    return first_of([f"{quoted(v.name)} {declaration(v)}" for v in values], _INPUTS_SHOWN)


def shape_flags(inputs: Sequence[Value]) -> str:
    """The options of the command line that would give these inputs their shapes."""
    return specialize_flags([(v.name, v.shape if v.has_shape else None) for v in inputs])


def report_open(graph: NormalizedGraph, found: list[tuple[Block, Value]]) -> Iterator[Diagnostic]:
    """One diagnostic for the `open_values` with unknown sizes, and one for the unranked."""
    for code, what, ranked in (
        (INVALID_DIMENSION, "unknown sizes (-1)", True),
        (UNRANKED_TENSOR, "an unknown rank", False),
    ):
        if these := [(block, value) for block, value in found if value.has_shape == ranked]:
            yield _summary(graph, code, what, these)


def _summary(
    graph: NormalizedGraph, code: Code, what: str, found: list[tuple[Block, Value]]
) -> Diagnostic:
    block, first = found[0]
    inputs = [value for value in graph.inputs if is_open(value)]
    if own := [value for value in inputs if value.has_shape == first.has_shape]:
        assert graph.entry
        block, first = graph.entry, own[0]
    named = own or [first]
    subject = f"the input{'s' * (len(own) > 1)} {described(own)}" if own else described(named)
    if others := len(found) - len(named):
        subject += f" and {counted(others, 'other tensor')}"
    command = " ".join(["tosa-schema specialize FILE", *([shape_flags(inputs)] if inputs else [])])
    return Diagnostic(
        code.name,
        code.severity,
        locate(block, first.producer, first),
        f"{subject} {'have' if len(found) > 1 else 'has'} {what}; "
        f"make every size known with `{command} -o OUT`",
        "Compilers need every size. The checks that depend on an unknown one were skipped.",
    )


def with_unknown_sizes(call: Call, *, dynamic: bool) -> Call:
    """The call as its rules are to see it: itself, or a copy that has no -1 to calculate with.

    Only in a `dynamic` graph does a -1 in one of the `OPEN_PARAMETERS` stand for a size. In any
    other, the operator at which the first -1 appears has declared a wrong output.
    """
    node = call.node
    values = node.inputs + node.outputs if dynamic else node.inputs
    name = OPEN_PARAMETERS.get(node.op, "") if dynamic else ""
    stated = call.parameters.get(name, ())
    parameters = {name: for_rules(stated)} if UNKNOWN_IN_FILE in stated else {}
    if node.branches or not (parameters or any(UNKNOWN_IN_FILE in v.shape for v in values)):
        return call  # the rules of control flow only compare shapes, and know of -1
    inputs, outputs = (list(map(_for_rules, side)) for side in (node.inputs, node.outputs))
    return call.restated(inputs, outputs, parameters)


def _for_rules(value: Value) -> Value:
    if UNKNOWN_IN_FILE not in value.shape:
        return value
    result = copy(value)
    result.shape, result.constant = for_rules(value.shape), False
    return result
