"""Faults in how blocks, tensors and operators hang together, whatever the operators are."""

from collections.abc import Iterable, Iterator

import numpy as np

from tosa_schema.ir import Block, Node, NormalizedGraph, Value
from tosa_schema.ir.build import CONSTANTS
from tosa_schema.limits import Limits
from tosa_schema.ops.control_flow import differ
from tosa_schema.ops.declaration import Code
from tosa_schema.report import Diagnostic, Location, Severity
from tosa_schema.spec.tensors import MAX_RANK
from tosa_schema.spec.versions import NEWEST, OLDEST, traits
from tosa_schema.text import counted, listed, quoted
from tosa_schema.validator.locating import diagnose, locate

CODES: dict[Code, tuple[str, str]] = {}
"""The codes of this module, with the first and last version in which each can arise."""


def _code(
    name: str,
    summary: str,
    mend: str,
    severity: Severity = "error",
    since: str = OLDEST,
    until: str = NEWEST,
) -> Code:
    code = Code(name, summary, mend, severity)
    CODES[code] = since, until
    return code


NO_BLOCKS = _code("NoBlocks", "The file has no block.", "Write the graph as a block named main.")
DUPLICATE_NAME = _code(
    "DuplicateName",
    "Two regions, blocks of a region, tensors of a block or inputs of a block have one name.",
    "Give each a name of its own.",
)
UNKNOWN_OPERATOR = _code(
    "UnknownOperator",
    "The operator is UNKNOWN, the default of the file format, or RESERVED.",
    "Set `op`. A file of another version under this stamp also does this.",
)
UNDECLARED_TENSOR = _code(
    "UndeclaredTensor",
    "A name is used that the block does not declare. Only 0.60 to 0.90 look in a branch's caller.",
    "Declare the tensor in this block, or pass it to the branch as an input.",
)
NEVER_PRODUCED = _code(
    "NeverProduced",
    "A tensor is used, but it is no input, variable or output of an operator.",
    "List it among the block's inputs, or add its operator: data alone needs a CONST.",
)
MULTIPLE_PRODUCERS = _code(
    "MultipleProducers",
    "A tensor is the output of two operators, or both an operator's output and a block input.",
    "Give each result a tensor of its own.",
)
CYCLE = _code(
    "Cycle",
    "An operator depends on its own output.",
    "Use WHILE_LOOP, or from 0.80 a variable, to feed a result back.",
)
OUT_OF_ORDER = _code(
    "OperatorOutOfOrder",
    "An operator comes before one whose output it uses, on which Arm's tools crash from 0.90.",
    "Write the operators in dependency order.",
    "warning",
    since="0.90",
)
RECURSIVE_BRANCH = _code(
    "RecursiveBranch",
    "A branch leads back to a block that it was entered from.",
    "Use WHILE_LOOP to repeat something.",
)
NESTING_TOO_DEEP = _code(
    "NestingTooDeep",
    "Control flow is nested deeper than this library's limit.",
    "Flatten it, or raise the limit: --limit nesting=N, or limits=Limits(nesting=N) in Python.",
)
UNKNOWN_TYPE = _code(
    "UnknownType", "A tensor's type is UNKNOWN, the default of the file format.", "Set `type`."
)
UNRANKED_TENSOR = _code(
    "UnrankedTensor",
    "A tensor is marked `is_unranked`. The specification needs every shape.",
    "Run shape inference before the file is written.",
    since="0.80",
)
RANK_TOO_LARGE = _code(
    "RankTooLarge",
    f"A tensor has more than {MAX_RANK} axes, which no level allows.",
    "Merge axes.",
)
INVALID_DIMENSION = _code(
    "InvalidDimension",
    "A tensor has a size of 0 or less. TOSA has neither empty tensors nor dynamic sizes.",
    "Fix the sizes before the file is written, and leave out operators on empty tensors.",
)
DECLARED_SIZE_INFERRED = _code(
    "DeclaredSizeInferred",
    "The output of a RESHAPE is declared with a -1, which only the tools of 0.70 and 0.80 take.",
    "Write the size out.",
    "warning",
    since="0.70",
    until="0.80",
)
DATA_TOO_SHORT = _code(
    "ConstantDataTooShort",
    "A constant or an initial value has fewer bytes than its type and shape need.",
    "Write all elements. BF16 has 4 bytes before 1.0 and 2 in it; SHAPE has 6 in 0.80, then 8.",
)
DATA_TOO_LONG = _code(
    "ConstantDataTooLong",
    "A constant has more bytes than its elements and padding to 8 explain. The rest is ignored.",
    "Check the declared type and shape, and write only their elements.",
    "warning",
)
DATA_OUT_OF_RANGE = _code(
    "ConstantDataOutOfRange",
    "A constant holds an INT4 of -8, or before 1.0 a BF16 whose low 16 bits are not 0.",
    "Clip INT4 to -7..7, and round to BF16 before writing.",
)
SHAPE_IN_INTERFACE = _code(
    "ShapeInInterface",
    "An input or output of the graph is a SHAPE, which 1.0 needs to be known when compiling.",
    "Make it a CONST_SHAPE.",
    since="1.0",
)
VARIABLE_MISMATCH = _code(
    "VariableMismatch",
    "Two tensors name one variable, but differ in type or shape.",
    "Declare them alike, or give each a variable_name of its own.",
    since="0.80",
)


def check_graph(graph: NormalizedGraph, limits: Limits) -> Iterator[Diagnostic]:
    if graph.entry is None:
        yield diagnose(NO_BLOCKS, Location(), "the file has no block")
    yield from _repeated("region", [region[0] for region in graph.regions])
    for region in graph.regions:
        yield from _repeated("name", region)
    variables: dict[str, Value] = {}
    for block in graph.blocks:
        if block.depth == limits.nesting + 1:
            message = f"is {block.depth} levels deep, past the limit nesting={limits.nesting}"
            yield diagnose(NESTING_TOO_DEEP, locate(block), message)
        for value in block.values.values():
            if value.variable is not None:
                first = variables.setdefault(value.variable, value)
                if differ(first, value):
                    message = f"is {value.describe()} here, but {first.describe()} before"
                    yield diagnose(VARIABLE_MISMATCH, locate(block, value=value), message)
        yield from _check_tensors(block)
        yield from _check_wiring(block, graph.version)
    if traits(graph.version).shape_list:
        for value in dict.fromkeys(graph.inputs + graph.outputs):
            if value.type == "SHAPE":
                location = locate(graph.entry, value=value)
                yield diagnose(SHAPE_IN_INTERFACE, location, "is a SHAPE, expected a tensor")


def _repeated(field: str, blocks: Iterable[Block]) -> Iterator[Diagnostic]:
    seen = set()
    for block in blocks:
        if (name := getattr(block, field)) in seen:
            message = f"an earlier block has the {field} {quoted(name)} too"
            yield diagnose(DUPLICATE_NAME, locate(block), message)
        seen.add(name)


def _check_tensors(block: Block) -> Iterator[Diagnostic]:
    for name in dict.fromkeys(block.duplicates):
        location = locate(block, value=block.values[name])
        yield diagnose(DUPLICATE_NAME, location, "is declared more than once")
    for value in block.values.values():
        if value.declared and not value.captured:
            for code, message in tensor_faults(value):
                yield diagnose(code, locate(block, value.producer, value), message)


def tensor_faults(value: Value) -> Iterator[tuple[Code, str]]:
    shape = value.shape
    if value.type == "UNKNOWN":
        yield UNKNOWN_TYPE, "has the type UNKNOWN"
    if len(shape) > MAX_RANK:
        yield RANK_TOO_LARGE, f"has rank {len(shape)}, expected {MAX_RANK} at most"
    elif not value.has_shape:
        yield UNRANKED_TENSOR, "is unranked"
    elif shape and min(shape) < 1 and (value.type, shape) != ("SHAPE", (0,)):
        yield INVALID_DIMENSION, f"is declared {listed(shape)}; each size must be 1 or more"
    else:
        if shape != value.declared_shape:
            declared = listed(value.declared_shape)
            yield DECLARED_SIZE_INFERRED, f"is declared {declared}, taken as {listed(shape)}"
        if value.constant or (value.variable is not None and value.data):
            yield from _data_faults(value)


def _data_faults(value: Value) -> Iterator[tuple[Code, str]]:
    if (needed := value.bytes_needed()) is None:
        return
    found = len(value.data)
    if not needed <= found <= needed + -needed % 8:
        message = f"has {counted(found, 'byte')} of data, but {value.describe()} needs {needed:,}"
        yield DATA_TOO_SHORT if found < needed else DATA_TOO_LONG, message
    if found < needed:
        return
    if value.type == "INT4" and (array := value.array()) is not None and array.min() < -7:
        yield DATA_OUT_OF_RANGE, "holds -8, but INT4 holds -7 to 7"
    if value.type == "BF16" and needed == 4 * value.size:
        halves = np.frombuffer(value.data, "<u2", 2 * value.size)
        if halves[::2].any():
            yield DATA_OUT_OF_RANGE, f"element {halves[::2].nonzero()[0][0]} is no BF16 value"


def _check_wiring(block: Block, version: str) -> Iterator[Diagnostic]:
    written: set[Value] = set()
    for value in block.inputs:
        if value in written:
            location = locate(block, value=value)
            yield diagnose(DUPLICATE_NAME, location, "is listed twice among the inputs")
        written.add(value)
    # One report for each name, where it is first used.
    missing: dict[Value, Node | None] = {v: None for v in block.inputs if not v.declared}
    order_matters = traits(version).sorted_operators and not block.cycles
    for node in block.nodes:
        captured = [outer for _, outer in node.captures if outer.declared]
        for value in (*node.inputs, *captured):
            if not _has_source(value):
                missing.setdefault(value, node)
            elif order_matters and _comes_later(value, node):
                order_matters = False
                message = "is used before the operator that produces it"
                yield diagnose(OUT_OF_ORDER, locate(block, node, value), message)
        for value in node.outputs:
            if not value.declared:
                missing.setdefault(value, node)
            elif value in written and not _may_be_rewritten(value, node):
                other = "an input of the block" if value.is_input else "written more than once"
                yield diagnose(MULTIPLE_PRODUCERS, locate(block, node, value), f"is {other}")
            written.add(value)
    for value in block.outputs:
        if not _has_source(value):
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
