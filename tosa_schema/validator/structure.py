"""Faults in the blocks and tensors that a graph declares, whatever its operators are."""

from collections.abc import Hashable, Iterable, Iterator
from operator import attrgetter

from tosa_schema.ir import Block, NormalizedGraph, Value
from tosa_schema.limits import Limits
from tosa_schema.ops.control_flow import differ
from tosa_schema.ops.data import VARIABLE_TYPES
from tosa_schema.ops.declaration import Code
from tosa_schema.ops.registry import exists
from tosa_schema.report import Diagnostic, Location
from tosa_schema.spec.tensors import MAX_RANK
from tosa_schema.spec.versions import traits
from tosa_schema.text import listed, quoted
from tosa_schema.validator.codes import graph_code
from tosa_schema.validator.constants import (
    DATA_TOO_LONG,
    data_faults,
    has_spare_patterns,
    surplus_faults,
)
from tosa_schema.validator.locating import diagnose, locate
from tosa_schema.validator.scaling import scaling_faults
from tosa_schema.validator.unknown_sizes import INVALID_DIMENSION, UNRANKED_TENSOR, is_open
from tosa_schema.validator.wiring import DUPLICATE_NAME, check_wiring

NO_BLOCKS = graph_code(
    "NoBlocks", "The file has no block.", "Write the graph as a block named main."
)
UNKNOWN_OPERATOR = graph_code(
    "UnknownOperator",
    "The operator is UNKNOWN, the default of the file format, or RESERVED.",
    "Set `op`. A file of another version under this stamp also does this.",
)
NESTING_TOO_DEEP = graph_code(
    "NestingTooDeep",
    "Control flow is nested deeper than this library's limit.",
    "Flatten it, or raise the limit: --limit nesting=N, or limits=Limits(nesting=N) in Python.",
)
UNKNOWN_TYPE = graph_code(
    "UnknownType",
    "A tensor's type is UNKNOWN, the file format's default, or in MLIR one that TOSA lacks.",
    "Give it a type of TOSA. There is none for MLIR's f64, ui32 and ui64, among others.",
)
RANK_TOO_LARGE = graph_code(
    "RankTooLarge",
    f"A tensor has more than {MAX_RANK} axes, which no level allows.",
    "Merge axes.",
)
DECLARED_SIZE_INFERRED = graph_code(
    "DeclaredSizeInferred",
    "The output of a RESHAPE is declared with a -1, which only the tools of 0.70 and 0.80 take.",
    "Write the size out.",
    "warning",
    since="0.70",
    until="0.80",
)
SHAPE_IN_INTERFACE = graph_code(
    "ShapeInInterface",
    "An input or output of the graph or of a branch is a SHAPE. From 1.0 only tensors can be.",
    "Make it a CONST_SHAPE of the block that uses it.",
    since="1.0",
)
VARIABLE_MISMATCH = graph_code(
    "VariableMismatch",
    "Two tensors name one variable, but differ in type or shape.",
    "Declare them alike, or give each a variable_name of its own.",
    since="0.80",
)
UNSUPPORTED_VARIABLE_TYPE = graph_code(
    "UnsupportedVariableType",
    f"A variable is none of {', '.join(VARIABLE_TYPES)}. Arm's reference model runs it, but "
    "compilers may refuse it.",
    "Keep the state in one of these types, or pass it as an input and an output of the graph.",
    "warning",
    since="1.0",
)


# All that `tensor_faults` can learn of a value, but for its data.
_declared = attrgetter(
    "type", "shape", "declared_shape", "has_shape", "constant", "variable", "stray_scaling"
)


def check_graph(graph: NormalizedGraph, limits: Limits) -> Iterator[Diagnostic]:
    """The faults in the structure, but for unknown sizes, which `report_open` sums up."""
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
                if first is value and not _may_be_variable(value.type, graph.version):
                    message = f"is {value.type}, expected {' or '.join(VARIABLE_TYPES)}"
                    yield diagnose(UNSUPPORTED_VARIABLE_TYPE, locate(block, value=value), message)
        yield from _check_tensors(block)
        yield from check_wiring(block, graph.version)
        if traits(graph.version).shape_list:
            for value in dict.fromkeys(block.inputs + block.outputs):
                if value.type == "SHAPE":
                    location = locate(block, value=value)
                    yield diagnose(SHAPE_IN_INTERFACE, location, "is a SHAPE, expected a tensor")


def _may_be_variable(type: str, version: str) -> bool:
    return type in ("UNKNOWN", *VARIABLE_TYPES) or not exists("VARIABLE", version)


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
    sound: set[Hashable] = set()  # networks repeat their declarations
    for value in block.values.values():
        if not value.declared or value.captured:
            continue
        if (key := (_declared(value), len(value.data), len(value.scale_data))) in sound:
            continue
        faults = list(tensor_faults(value))
        if not (faults or has_spare_patterns(value.type, value.version)):
            sound.add(key)
        for code, message in faults:
            if code not in (INVALID_DIMENSION, UNRANKED_TENSOR) or not is_open(value):
                yield diagnose(code, locate(block, value.producer, value), message)
    for value, message in surplus_faults(block):
        yield diagnose(DATA_TOO_LONG, locate(block, value.producer, value), message)


def tensor_faults(value: Value) -> Iterator[tuple[Code, str]]:
    shape = value.shape
    if value.type == "UNKNOWN":
        yield UNKNOWN_TYPE, "has no type that TOSA knows"
    yield from scaling_faults(value)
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
            yield from data_faults(value)
