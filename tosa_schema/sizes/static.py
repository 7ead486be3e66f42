"""Writing the inferred shapes into a normalized graph."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from tosa_schema.errors import LimitError
from tosa_schema.ir import Block, NormalizedGraph, Value, normalize
from tosa_schema.ir.edit import copy_branch, replace_with_constants
from tosa_schema.ir.graph import Captures
from tosa_schema.ir.read import read_as
from tosa_schema.limits import Limits
from tosa_schema.models import Graph
from tosa_schema.ops.registry import exists
from tosa_schema.report import Diagnostic, InvalidGraphError, Report
from tosa_schema.sizes.inference import BlockSizes, Inference, refuse
from tosa_schema.spec.tensors import Shape
from tosa_schema.spec.versions import traits
from tosa_schema.validator.structure import check_graph
from tosa_schema.validator.unknown_sizes import INVALID_DIMENSION, is_open
from tosa_schema.validator.validation import examine

Choose: TypeAlias = Callable[[NormalizedGraph], Mapping[Value, Shape]]


def static_form(
    graph: Graph, choose: Choose, limits: Limits
) -> tuple[NormalizedGraph, list[Diagnostic]]:
    """The valid graph with the shapes that `choose` gives its inputs, and any `SizeBuiltIn`."""
    # What a graph needs can depend on its sizes: a MATMUL of 1.0 cannot broadcast its batch.
    versions = [graph.VERSION]
    if (stamped := graph.version.stamp.version) and traits(stamped).only_appends:
        versions += [stamped] * (stamped != graph.VERSION)
    while True:
        normalized = read_as(graph, versions.pop(0))
        _check_structure(normalized, limits)
        try:
            return normalized, _make_static(normalized, choose(normalized), limits)
        except InvalidGraphError as error:
            _blame_graph(graph, error.report, limits)
            if not versions:
                raise


def _check_structure(graph: NormalizedGraph, limits: Limits) -> None:
    """Raise `InvalidGraphError` for a graph that cannot be walked, whatever its shapes are."""
    is_sound = all(found.severity != "error" for found in check_graph(graph, limits))
    nodes = (node for block in graph.blocks for node in block.nodes)
    if not is_sound or not all(exists(node.op, node.version) for node in nodes):
        examine(graph, limits).raise_for_errors()


def _blame_graph(graph: Graph, refusal: Report, limits: Limits) -> None:
    """Raise the graph's own errors if it had one of those in `refusal` to begin with."""
    report = examine(normalize(graph), limits)
    faults = {(error.code, error.location) for error in refusal.errors}
    own = (error for error in report.errors if error.code != INVALID_DIMENSION.name)
    if any((error.code, error.location) in faults for error in own):
        report.raise_for_errors()


def _make_static(
    graph: NormalizedGraph, shapes: Mapping[Value, Shape], limits: Limits
) -> list[Diagnostic]:
    assert graph.entry
    try:
        inference = Inference(graph, shapes, limits)
        assigned: dict[Block, BlockSizes] = {}
        _assign(graph, graph.entry, inference.entry, assigned, limits)
    except RecursionError:
        raise LimitError("control flow is nested deeper than Python's stack allows") from None
    # Nothing gives a shape to the inputs of a branch that is never called.
    graph.set_regions([[b for b in region if b in assigned] for region in graph.regions])
    for block, sizes in assigned.items():
        _apply(block, sizes, inference.variables)
    if errors := examine(graph, limits).errors:
        refuse(errors)
    return list(inference.built_in)


def _assign(
    graph: NormalizedGraph,
    block: Block,
    sizes: BlockSizes,
    assigned: dict[Block, BlockSizes],
    limits: Limits,
) -> None:
    """Copy a shared branch for each other set of shapes that the block calls it with."""
    assigned[block], nodes = sizes, list(block.nodes)
    copied: dict[BlockSizes, tuple[str, Block, Captures]] = {}
    for (index, role), wanted in sizes.branches.items():
        node = nodes[index]
        if wanted in copied:
            node.set_branch(role, *copied[wanted])
        branch = node.branches[role]
        if assigned.get(branch, wanted) is not wanted:
            branch = copy_branch(node, role)
            copied[wanted] = node.attributes[role], branch, node.branch_captures[branch]
            count = sum(len(other.nodes) + len(other.values) for other in graph.blocks)
            limits.check("tables", count, "the graph with a branch for each shape")
        if branch not in assigned:
            _assign(graph, branch, wanted, assigned, limits)


def _apply(block: Block, sizes: BlockSizes, variables: Mapping[str, Shape]) -> None:
    for name, value in block.values.items():
        if value.variable is not None:
            value.set_shape(variables[value.variable])
        elif name in sizes.values and not value.constant:
            value.set_shape(sizes.values[name].shape)
    nodes = list(block.nodes)
    operands = [v for index in (*sizes.folded, *sizes.parameters) for v in nodes[index].inputs]
    for index, arrays in sizes.folded.items():
        replace_with_constants(nodes[index], arrays)
    for index, parameters in sizes.parameters.items():
        if index not in sizes.folded:
            nodes[index].parameters.update(parameters)
    # What is left over: the constants that were replaced, and open tensors that nothing mentions.
    interface = {*block.inputs, *block.outputs}
    unused = [v for v in set(operands) - interface if v.constant and not v.users]
    unused += [v for v in block.values.values() if is_open(v) and not v.producer]
    for value in unused:
        if value.producer:
            block.remove(value.producer)
        del block.values[value.name]
