"""Fewer operators and outputs. Each cut gets the values that the graph computed there."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from tosa_schema.backends.cases import Case
from tosa_schema.backends.reducing.reducer import Candidate, Reducer, least
from tosa_schema.errors import UsageError
from tosa_schema.ir import Block, Node, Value, normalize
from tosa_schema.ir.edit import make_input, prune
from tosa_schema.ir.graph import CONSTANTS, constant_node, producers
from tosa_schema.ir.lookup import block_title, find_block
from tosa_schema.ir.write import write
from tosa_schema.limits import Limits
from tosa_schema.ordering import dependencies_first
from tosa_schema.rewrite.extract import extract
from tosa_schema.spec.tensors import Array


def computing(block: Block) -> list[Node]:
    return [node for node in block.nodes if node.op not in CONSTANTS]


def cut_tail(reducer: Reducer) -> None:
    """Keep the shortest beginning that fails."""
    _keep_first(reducer, _operators(reducer.best), is_small=False)


def cut_head(reducer: Reducer) -> None:
    """Keep the fewest operators that lead to the last, the nearest first."""
    nodes = _operators(reducer.best)
    nearest, left = nodes[-1:], set(nodes[:-1])
    for node in nearest:
        sources = [source for source in dict.fromkeys(producers(node.reads())) if source in left]
        nearest += sources
        left.difference_update(sources)
    _keep_first(reducer, nearest + [n for n in reversed(nodes) if n in left], is_small=True)


def cut_between(reducer: Reducer) -> None:
    """Drop runs of operators, from halves down to single ones."""
    case = reducer.best
    kept = _operators(case)
    length = len(kept)
    while length > 1:
        length, start = (length + 1) // 2, 0
        while start < len(kept):
            rest = kept[:start] + kept[start + length :]
            if rest and reducer.attempt(partial(_part, case, rest, reducer.limits)):
                kept = rest
            else:
                start += length


def drop_outputs(reducer: Reducer) -> None:
    for name in dict.fromkeys(value.name for value in reducer.best.prepared.outputs):
        reducer.attempt(partial(_without_output, reducer.best, name))


def enter_branch(reducer: Reducer) -> None:
    """Go on with a branch alone, on the values that it is first called with."""
    case = reducer.best
    for node in _operators(case):
        for branch in node.branches.values():
            if reducer.attempt(partial(_branch, case, node, branch, reducer.limits)):
                reducer.block = block_title(branch)
                return


def _operators(case: Case) -> list[Node]:
    return computing(find_block(normalize(case.graph), None))


def _keep_first(reducer: Reducer, nodes: Sequence[Node], *, is_small: bool) -> None:
    case = reducer.best

    def fails(count: int) -> bool:
        return reducer.attempt(partial(_part, case, nodes[:count], reducer.limits))

    least(len(nodes), fails, is_small=is_small)


def _part(case: Case, operators: Collection[Node], limits: Limits) -> Candidate:
    """These operators alone. Where they have no output, a constant stands in."""
    block = find_block(normalize(case.graph), None)
    numbers = _with_open_shapes(case, block, _indices(operators))
    kept = [node for node in block.nodes if node.index in numbers]
    if len(kept) == len(computing(block)):
        raise UsageError("no operator can be dropped")
    outputs = _outputs(block, kept)
    fixed = _from_constants(block) | {v for node in kept for v in _parameters(node)}
    cuts = [
        value
        for value in dict.fromkeys(value for node in kept for value in node.reads())
        if any(n.op not in CONSTANTS and n.index not in numbers for n in producers([value]))
    ]
    arrays = {**case.inputs, **case.tensors({value.name for value in cuts}, limits)}
    block.nodes = [node for node in block.nodes if node.index in numbers or node.op in CONSTANTS]
    for value in cuts:
        if value in fixed or value.type == "SHAPE":
            value.set_array(arrays[value.name])
            block.insert_after(None, constant_node(value))
        else:
            make_input(value)
    block.outputs = tuple(outputs) or (block.add_constant("zero", "INT32", np.zeros(1, np.int32)),)
    return _pruned(block, kept, arrays)


def _outputs(block: Block, kept: list[Node]) -> list[Value]:
    """Every result that other operators or the caller took, and the outputs that need none."""
    numbers = _indices(kept)
    gives_shapes = any(value.type == "SHAPE" for value in block.outputs)  # as old versions may
    results = [v for node in kept for v in node.outputs if gives_shapes or v.type != "SHAPE"]
    taken = [
        value
        for value in dict.fromkeys(results)
        if value in block.outputs
        or (value.variable is None and not (value.users and _indices(value.users) <= numbers))
    ]
    return taken + [v for v in block.outputs if v.constant or (v.is_input and not producers([v]))]


def _with_open_shapes(case: Case, block: Block, numbers: set[int]) -> set[int]:
    """A shape that follows from unknown sizes has no value to cut at, so its operators stay."""
    known = find_block(case.prepared, None).values

    def needs(node: Node) -> list[Node]:
        sources = producers(value for value in node.reads() if value.name not in known)
        return [source for source in sources if source.op not in CONSTANTS]

    return _indices(dependencies_first([n for n in block.nodes if n.index in numbers], needs)[0])


def _indices(nodes: Collection[Node]) -> set[int]:
    return {node.index for node in nodes}


def _parameters(node: Node) -> list[Value]:
    return [node.operands[name] for name in node.signature.parameters]


def _from_constants(block: Block) -> set[Value]:
    """A compiler folds these, so it would take an input in their place for something else."""
    fixed = {value for value in block.values.values() if value.constant}
    for node in computing(block):
        if fixed.issuperset(node.reads()):
            fixed.update(value for value in node.outputs if value.variable is None)
    return fixed


def _without_output(case: Case, name: str) -> Candidate:
    block = find_block(normalize(case.graph), None)
    block.outputs = tuple(value for value in block.outputs if value.name != name)
    return _pruned(block, computing(block), case.inputs)


def _pruned(block: Block, kept: list[Node], arrays: dict[str, Array]) -> Candidate:
    """Operators that only write a variable, or declare one, stay too."""
    assert block.graph
    if not block.outputs:
        raise UsageError("a test needs an output")
    inputs, block.inputs = block.inputs, ()
    prune(block, [node for node in kept if all(v.variable is not None for v in node.outputs)])
    block.inputs = tuple(value for value in inputs if value.name in block.values)
    return write(block.graph), {value.name: arrays[value.name] for value in block.inputs}


def _branch(case: Case, node: Node, branch: Block, limits: Limits) -> Candidate:
    passed = zip(branch.inputs, node.inputs[len(node.operands) :], strict=True)
    captured = node.branch_captures.get(branch, ())
    outer = {inner.name: value.name for inner, value in (*passed, *captured)}
    arrays = case.tensors(set(outer.values()), limits)
    graph = extract(case.graph, block=block_title(branch))
    names = [value.name for value in normalize(graph).inputs]
    return graph, {name: arrays[outer[name]] for name in names if outer.get(name) in arrays}
