"""A part of a graph as a graph of its own."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any, cast

from tosa_schema.codec.watching import watching_mapped_files
from tosa_schema.errors import UsageError
from tosa_schema.ir import Block, Node, NormalizedGraph, Value, normalize
from tosa_schema.ir.edit import make_input, prune
from tosa_schema.ir.graph import constant_node, producers
from tosa_schema.ir.lookup import block_title, find_block, find_operator, no_such
from tosa_schema.ir.provenance import public_location
from tosa_schema.ir.write import write
from tosa_schema.models import Graph
from tosa_schema.ordering import dependencies_first
from tosa_schema.rewrite.extract_state import needed_for_outputs
from tosa_schema.spec.versions import traits
from tosa_schema.text import quoted
from tosa_schema.validator.unknown_sizes import variables_of

_ENTRY = "main"


@watching_mapped_files
def extract(
    graph: Graph,
    *,
    inputs: str | Iterable[str] | None = None,
    outputs: str | Iterable[str] | None = None,
    operator: int | None = None,
    block: str | None = None,
) -> Graph:
    """The part between the named tensors, in the graph's own version, with only what it needs.

    Without `outputs` it ends at the graph's own. Its inputs are those named, and then those of the
    graph that it still needs. With `operator`, a number as diagnostics give it, the part is that
    operator alone, with its constants, its branches and its faults. `block` names the branch to cut
    from. An unknown name raises `UsageError`, with the nearest ones.

    Of an operator's location only the name of its source file and the line's number are kept.
    """
    starts, ends = _names(inputs, "inputs"), _names(outputs, "outputs")
    if operator is not None and (starts or ends):
        raise UsageError("name an operator, or inputs and outputs, but not both")
    whole = normalize(graph)
    if not (starts or ends) and operator is None and block is None:
        return _with_public_locations(graph)
    home = find_block(whole, block)
    if block is None and operator is None:
        home = _block_with(whole, starts + ends)
    initial = {name: value for name, value in variables_of(whole).items() if value.data}
    if home is not whole.entry:
        _make_entry(whole, home)
    if operator is None:
        _cut_between(home, _borders(whole, home, starts), _borders(whole, home, ends))
    else:
        _cut_around(home, find_operator(home, operator))
    # The tensor that held a variable's initial value may have been cut away.
    for value in (value for kept in whole.blocks for value in kept.values.values()):
        if value.variable is not None and (first := initial.get(value.variable)):
            value.data, value.scale_data = first.data, first.scale_data
    _name_entry(whole, home)
    return _with_public_locations(write(whole))


def _with_public_locations(graph: Graph) -> Graph:
    """On the file's tables, so that a graph which is taken whole changes in nothing else."""

    def cleaned(table: Any, path: tuple[str, ...]) -> Any:
        if path:
            if not (inner := getattr(table, path[0])):
                return table
            return table.model_copy(update={path[0]: tuple(cleaned(t, path[1:]) for t in inner)})
        if table.location is None or not table.location.text:
            return table
        text = public_location(table.location.text)
        location = table.location.model_copy(update={"text": text}) if text else None
        return table.model_copy(update={"location": location})

    if not traits(graph.VERSION).locations:
        return graph
    return cast("Graph", cleaned(graph, ("regions", "blocks", "operators")))


def _names(given: str | Iterable[str] | None, what: str) -> list[str]:
    names = [given] if isinstance(given, str) else list(given or ())
    if not all(isinstance(name, str) for name in names):
        raise UsageError(f"{what} must be names of tensors")
    return list(dict.fromkeys(names))


def _block_with(graph: NormalizedGraph, names: list[str]) -> Block:
    """The entry block, or else the one branch that has all the tensors."""
    found = [block for block in graph.blocks if all(name in block.values for name in names)]
    if graph.entry in found:
        return find_block(graph, None)
    if len(found) == 1:
        return found[0]
    if found:
        titles = ", ".join(quoted(block_title(block)) for block in found)
        raise UsageError(f"the blocks {titles} all have these tensors; choose with --block NAME")
    homes = {name: block for block in reversed(graph.blocks) for name in block.values}
    for name in names:
        if name not in homes:
            raise no_such("tensor", name, homes)
    places = (f"{quoted(name)} is in {quoted(block_title(homes[name]))}" for name in names)
    raise UsageError(f"a part lies within one block, but {', '.join(places)}")


def _borders(graph: NormalizedGraph, block: Block, names: list[str]) -> list[Value]:
    for name in names:
        if name not in block.values:
            raise no_such("tensor", name, block.values)
        if not _may_be_border(block.values[name], graph.version):
            raise UsageError(
                f"{quoted(name)} is a SHAPE, which in {graph.version} can be neither an input nor "
                "an output; cut at a tensor"
            )
    return [block.values[name] for name in names]


def _may_be_border(value: Value, version: str) -> bool:
    return value.type != "SHAPE" or not traits(version).shape_list


def _make_entry(graph: NormalizedGraph, branch: Block) -> None:
    """What the branch took from its callers becomes its own: a constant, a variable or an input."""
    lenders: dict[Value, set[Value]] = {}
    for node in branch.callers:
        for inner, outer in node.branch_captures.get(branch, ()):
            lenders.setdefault(inner, set()).add(outer)
    for value, (outer, *others) in lenders.items():
        is_open = value.captured and value.variable is None
        value.captured, value.version = False, graph.version
        if is_open and outer.constant and not others:
            value.constant, value.data, value.scale_data = True, outer.data, outer.scale_data
            branch.insert_after(None, constant_node(value))
            branch.nodes[0].index = -1
        elif is_open:
            make_input(value)
    graph.entry = branch


def _name_entry(graph: NormalizedGraph, entry: Block) -> None:
    """Readers start at "main", or else at the first block of the first region."""
    own = next(region for region in graph.regions if entry in region)
    others = [region for region in graph.regions if region is not own]
    graph.set_regions([[entry, *(block for block in own if block is not entry)], *others])
    # A faulty branch may call the old entry, or itself, by name.
    if entry.callers or any(_ENTRY in (r[0].region, r[0].name) for r in others):
        return
    if all(block.name != _ENTRY for block in own):
        entry.name = _ENTRY
    for block in own if traits(graph.version).regions else ():
        block.region = _ENTRY


def _cut_between(block: Block, inputs: list[Value], outputs: list[Value]) -> None:
    earlier = block.inputs
    for value in inputs:
        if value.is_input:
            continue
        if value.variable is not None:
            raise UsageError(
                f"{quoted(value.name)} is a variable, so it has no one value to cut at; "
                "it stays a variable of the part"
            )
        make_input(value)
    block.outputs = tuple(outputs) or block.outputs
    block.inputs = tuple(inputs)
    prune(block, needed_for_outputs(block, with_all_state=not outputs))
    _keep_inputs(block, [*inputs, *earlier])


def _keep_inputs(block: Block, candidates: list[Value]) -> None:
    """Keep the inputs that pruning has left, and those that set a variable which it has left."""
    variables = {value.variable for value in block.values.values()} - {None}
    kept = [v for v in candidates if v.name in block.values or v.variable in variables]
    block.inputs = tuple(dict.fromkeys(kept))
    block.values |= {value.name: value for value in kept}


def _cut_around(block: Block, node: Node) -> None:
    """Operands that the graph computes become inputs. One that it lacks stays a fault."""
    version, earlier = node.version, block.inputs
    rivals = producers(node.outputs)  # the first to write a result, should another have
    roots = [node, *rivals, *_cycle_through(node)]
    kept, _ = dependencies_first(roots, lambda n: producers(filter(_is_fixed, n.reads())))
    inside = set(kept)
    block.inputs = ()
    for value in dict.fromkeys(value for user in kept for value in user.reads()):
        is_computed = producers([value]) and value.producer not in inside
        if is_computed and value.declared and not value.is_input:
            make_input(value)
        elif is_computed:
            value.producer = None
    opened = block.inputs
    results = (value for value in node.outputs if value.declared and value.variable is None)
    block.outputs = tuple(value for value in results if _may_be_border(value, version))
    prune(block, kept)
    block.nodes = sorted(block.nodes, key=attrgetter("index"))
    order = {value: place for place, value in reversed(list(enumerate(node.inputs)))}
    _keep_inputs(block, sorted([*earlier, *opened], key=lambda v: order.get(v, len(order))))


def _is_fixed(value: Value) -> bool:
    """Whether an operator's rules may read the value, so that it must not become an input."""
    return value.constant or value.type == "SHAPE"


def _cycle_through(node: Node) -> list[Node]:
    """The operators that both feed the node and depend on it."""
    feeding, cut = dependencies_first([node], lambda n: producers(n.reads()))
    upstream = set(feeding if cut else ())

    def users(source: Node) -> list[Node]:
        results = (value for value in source.outputs if source in producers([value]))
        return [user for value in results for user in value.users if user in upstream]

    return dependencies_first([node], users)[0]
