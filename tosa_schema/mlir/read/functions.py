"""The functions of a file, and what reading one gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tosa_schema.errors import UsageError
from tosa_schema.ir.write import write
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.mlir.elements import first_release
from tosa_schema.mlir.read.interface import has_tensor_names
from tosa_schema.mlir.read.lowering import Lowering
from tosa_schema.mlir.read.meanings import SKIPS_NAN_UNTIL, Guards, Setting, is_old
from tosa_schema.mlir.read.modules import Module
from tosa_schema.mlir.read.parameters import UnheldError
from tosa_schema.mlir.read.program import Routine, Statement
from tosa_schema.mlir.read.walking import Walker
from tosa_schema.mlir.syntax import Document, Function, Operation, Position, Split, TextError
from tosa_schema.models import Graph
from tosa_schema.ops.fitting import BROADCASTING
from tosa_schema.report import Location
from tosa_schema.spec.dtypes import ALL_FLOATS
from tosa_schema.spec.releases import FIRST, release_traits, releases_with, span
from tosa_schema.spec.versions import LATEST, NEWEST, between

_ZERO_TO_ZERO_IS_ONE = "0.90"
_FALLBACKS = (SKIPS_NAN_UNTIL, "0.80", LATEST, NEWEST)


class Entry(NamedTuple):
    """A function that can be read as a graph."""

    module: Module
    """`module.spelled(operation)` decodes each operation once."""
    function: Function

    @property
    def split(self) -> Split:
        """The part of the file that has it."""
        return self.module.split

    @property
    def name(self) -> str:
        """The function's name, without its `@`. Splits may repeat names."""
        return self.function.name


@dataclass(frozen=True)
class FunctionGraph:
    """A function as a graph, and the way back to its text."""

    entry: Entry
    graph: Graph
    releases: frozenset[int]
    """The releases whose spelling every operator has. Empty for a text from between two."""
    foreign: tuple[str, ...]
    """The names of the operators of other dialects, sorted."""
    operations: Mapping[str, Sequence[Operation]]
    """For each block by name, the operation from which each of its operators came."""
    values: Mapping[str, tuple[int, str]]
    """For each tensor by name, the offset at which it is defined and its `%name`, or ""."""

    def position(self, location: Location) -> Position:
        """Where in the text a diagnostic of the graph belongs."""
        return self.entry.split.source.position(self.offset(location))

    def offset(self, location: Location) -> int:
        """That place as an offset: of the operator, else of the tensor, else of the function."""
        operations = self.operations.get(location.block or "", ())
        if location.operator_index is not None and location.operator_index < len(operations):
            return operations[location.operator_index].start
        return self.values.get(location.tensor or "", (self.entry.function.operation.start, ""))[0]


def entries(document: Document) -> list[Entry]:
    """The functions with a body. If any has TOSA operators, also through calls, only those."""
    modules = [Module(document, split) for split in document.splits]
    found = [Entry(m, f) for m in modules for f in m.all_functions if f.body]
    return [entry for entry in found if entry.module.functions[entry.function].has_tosa] or found


def default_entry(found: Sequence[Entry]) -> Entry | None:
    """The only function, the only `main`, or the only public one."""
    mains = [entry for entry in found if entry.name == "main"]
    public = [entry for entry in found if entry.function.visibility == "public"]
    return next((these[0] for these in (found, mains, public) if len(these) == 1), None)


def read_function(
    entry: Entry,
    *,
    version: str | None = None,
    llvm: int | None = None,
    guards: Guards | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> FunctionGraph:
    """Read a function as a graph of the nearest version that holds it, or of `version`.

    With `llvm`, the text means what it does in that release, whichever others it fits.
    Without `guards`, an old POW, ARGMAX or shift stays one operator in a graph of 1.0 or later.
    Raises `TextError` at the place of anything that no graph can stand for.
    """
    module, function = entry
    spellings = set(module.spellings(function))
    era = span(llvm, llvm) if llvm else module.era or _nearest([era for _, era in spellings])
    walker = Walker(module, era, limits)
    walker.read(function)
    for callee in list(walker.functions)[1:]:
        spellings.update(module.spellings(callee))
    if any(map(_has_unequal_ranks, walker.main.walk())):
        era = era & releases_with("unequal_ranks") or era
    if guards and not (version or has_tensor_names(function)):
        era = _most_defined(walker.main, era, guards)
    versions = [version] if version else _versions(walker.main, era)
    settings = [Setting(era, one, set(), guards) for one in versions]
    lowering, graph = _lowered(entry, walker, settings)
    types = {tensor.type for tensor in lowering.names if tensor.spelling} - {"SHAPE"}
    releases = span().intersection(
        *(fits for fits, _ in spellings),
        *(span(first_release(type) or FIRST) for type in types),
        *map(releases_with, lowering.context.needed),
    )
    values = {name: (tensor.offset, tensor.spelling) for tensor, name in lowering.names.items()}
    foreign = tuple(sorted(walker.foreign))
    return FunctionGraph(entry, graph, releases, foreign, lowering.operations, values)


def _nearest(eras: Sequence[frozenset[int]]) -> frozenset[int]:
    """A text from between releases still has the meaning of its oldest operator."""
    oldest = min(map(max, eras), default=FIRST)
    return span().intersection(*eras) or span(oldest, oldest)


def _has_unequal_ranks(step: Statement) -> bool:
    if step.op not in BROADCASTING:
        return False
    return len({len(tensor.shape) for tensor in step.inputs if tensor.shape is not None}) > 1


def _most_defined(main: Routine, era: frozenset[int], guards: Guards) -> frozenset[int]:
    """A text that may be old counts as old if that only defines more of its results."""
    old = frozenset(release for release in era if is_old(span(release, release)))
    if old in (era, frozenset()) or any(map(_searches_floats, main.walk())):
        return era
    try:
        return old if any(guards(step)[0] is not step for step in main.walk()) else era
    except UnheldError:  # it needs guards, which an old version does not
        return old


def _searches_floats(step: Statement) -> bool:
    return step.op == "ARGMAX" and any(tensor.type in ALL_FLOATS for tensor in step.inputs[:1])


def _versions(main: Routine, era: frozenset[int]) -> list[str]:
    """The versions to try, the nearest first. Those in which POW differs from LLVM's are out."""
    nearest = release_traits(max(era)).version
    if not is_old(era):
        return [nearest, NEWEST]
    special = [step for step in main.walk() if step.op in ("ARGMAX", "POW") and step.inputs]
    if any(step.op == "POW" and _may_be_zero(step) for step in special):
        nearest = _ZERO_TO_ZERO_IS_ONE
    elif any(map(_searches_floats, special)):
        nearest = nearest if between(nearest, until=SKIPS_NAN_UNTIL) else SKIPS_NAN_UNTIL
    return [nearest, *(v for v in _FALLBACKS if not between(v, until=nearest))]


def _may_be_zero(step: Statement) -> bool:
    """Whether all operands of a step can be 0."""
    return not any(t.constant and t.array is not None and t.array.all() for t in step.inputs)


def _lowered(entry: Entry, walker: Walker, settings: Sequence[Setting]) -> tuple[Lowering, Graph]:
    """The first version in which no operator is at fault, or else that in which the fewest are."""
    best: tuple[Lowering, Graph] | None = None
    for context in settings:
        try:
            lowering = Lowering(
                walker.main, walker.resolver.variables.values(), entry.split, context
            )
            if best is None or lowering.faults < best[0].faults:
                best = lowering, write(lowering.graph)
        except TextError as error:
            refusal = error
        except UsageError as error:
            refusal = entry.split.source.error(entry.function.operation.start, f"TOSA {error}")
        if best and not best[0].faults:
            break
    if best is None:
        raise refusal
    return best
