"""Operators that a release has no spelling for, as the operators that a migration makes of them.

Each is cut out as a function of its own, which is read, migrated and written like any graph.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tosa_schema.errors import MigrationError
from tosa_schema.limits import Limits
from tosa_schema.migrating.mlir_writing import to_mlir
from tosa_schema.migrating.splice.literals import literal_of
from tosa_schema.migrating.splice.statements import obstructed, ref_of
from tosa_schema.mlir.constants import Constants
from tosa_schema.mlir.elements import element_of, is_quantized
from tosa_schema.mlir.read import Entry, read_function
from tosa_schema.mlir.read.modules import Module
from tosa_schema.mlir.spellings import Ref, Spelled, decode
from tosa_schema.mlir.syntax import (
    Argument,
    BasicBlock,
    Document,
    Function,
    Operation,
    Region,
    Type,
    parse,
)
from tosa_schema.spec.tensors import Array

_KEEP_QUANTIZATION = ("RESHAPE", "SLICE", "TILE", "PAD")


class Piece(NamedTuple):
    """Operators whose values have names of their own, and how those belong in the text."""

    steps: Sequence[Spelled]
    constants: Mapping[str, Array]
    """The values of those that no step gives."""
    refs: Mapping[str, Ref]
    """For each other value, its name and type in the text."""


def migrate_piece(
    module: Module,
    operations: Sequence[Operation],
    constants: Sequence[Operation],
    llvm: int,
    fresh: Callable[[str], str],
    limits: Limits,
) -> Piece:
    """What `operations` become. Of what they read, only `constants` are known to the migration."""
    inputs, outputs = _boundary(operations, constants)
    outside = [*inputs.items(), *outputs.items()]
    for _, type in outside:
        if element_of(type) is None:
            raise obstructed(f"a rewrite on {type.text}", "TOSA lacks that type")
        if element_of(type) == "SHAPE":
            raise MigrationError("a shape that is not constant")
    entry = Entry(module, _function([*constants, *operations], inputs, outputs))
    # The lowerings of all releases agree on POW and the shifts, but not on ARGMAX.
    is_plain = operations[0].name != "tosa.argmax"
    graph = read_function(entry, limits=limits).graph
    written = to_mlir(graph, llvm, verify=False, plain_operators=is_plain, limits=limits)
    steps, arrays, inside = _taken_apart(parse(written.data.decode(), limits), llvm, limits)
    refs = {inner.name: ref_of(*outer) for inner, outer in zip(inside, outside, strict=True)}
    if any(ref.type.startswith("UINT") and ref.type != refs[ref.name].type for ref in inside):
        raise MigrationError("a signless type that would have to become unsigned")
    types = {inner.name: type for inner, (_, type) in zip(inside, outside, strict=True)}
    quantized, stem = _quantization(steps, types), operations[0].results[0]
    for step in steps:
        for result in (result for result in step.results if result.name not in refs):
            name = fresh(f"{step.op.lower()}_{stem[1:]}")
            refs[result.name] = _retyped(result, quantized.get(result.name))._replace(name=name)
    return Piece(steps, arrays, refs)


def _taken_apart(
    document: Document, llvm: int, limits: Limits
) -> tuple[list[Spelled], dict[str, Array], list[Ref]]:
    """The operators of a written function, its constants, and its arguments and results."""
    (function,) = document.splits[0].functions
    assert function.body
    *body, returned = function.body.blocks[0].operations
    literals = Constants({}, limits)
    arrays = {
        operation.results[0]: array
        for operation in body
        if (elements := literal_of(operation))
        and (array := literals.array(elements, releases=(llvm,))) is not None
    }
    steps = [decode(op, document) for op in body if op.results[0] not in arrays]
    if not {*returned.operands} <= {result.name for step in steps for result in step.results}:
        raise MigrationError("no operator is left to give the result")
    arguments = [ref_of(one.name, one.type) for one in function.arguments if one.type]
    return steps, arrays, [*arguments, *map(ref_of, returned.operands, function.result_types)]


def _boundary(
    operations: Sequence[Operation], constants: Sequence[Operation]
) -> tuple[dict[str, Type], dict[str, Type]]:
    """The values that the operations read from outside, and those that none of them reads."""
    read = {n: t for op in operations for n, t in zip(op.operands, op.operand_types, strict=True)}
    made = {n: t for op in operations for n, t in zip(op.results, op.result_types, strict=True)}
    known = {*made, *(constant.results[0] for constant in constants)}
    return (
        {name: type for name, type in read.items() if name not in known},
        {name: type for name, type in made.items() if name not in read},
    )


def _function(
    body: Sequence[Operation], inputs: Mapping[str, Type], outputs: Mapping[str, Type]
) -> Function:
    last, types = body[-1], [*outputs.values()]
    arguments = [Argument(name, type, last.start) for name, type in inputs.items()]
    returned = Operation("func.return", "custom", last.end, last.end, (), [*outputs], {}, types)
    region = Region([BasicBlock(arguments, [*body, returned])], last.span)
    operation = Operation("func.func", "custom", last.start, last.start, regions=[region])
    return Function(operation, "main", "public", arguments, types, [{}] * len(types), region, ())


def _quantization(steps: Sequence[Spelled], types: Mapping[str, Type]) -> dict[str, str]:
    """The quantized element types, passed on where LLVM wants an operand's and a result's equal."""
    elements = {n: t.element.text for n, t in types.items() if t.element and is_quantized(t)}
    pairs = [(s.operands[0].name, s.results[0].name) for s in steps if s.op in _KEEP_QUANTIZATION]
    for known, other in [*pairs, *(pair[::-1] for pair in reversed(pairs))]:
        if known in elements:
            elements.setdefault(other, elements[known])
    return elements


def _retyped(ref: Ref, element: str | None) -> Ref:
    if element is None:
        return ref
    sizes = ["*"] if ref.shape is None else ["?" if size < 0 else str(size) for size in ref.shape]
    return ref._replace(text=f"tensor<{'x'.join([*sizes, element])}>")
