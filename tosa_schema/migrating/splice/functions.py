"""The functions of the old and the new text as graphs: what the edit broke, and the proof."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from tosa_schema.compare.sides import Examined, Trial, examined
from tosa_schema.errors import MigrationError
from tosa_schema.ir import NormalizedGraph
from tosa_schema.limits import Limits
from tosa_schema.migrating.checks import Migration, compared
from tosa_schema.migrating.splice.survey import is_constant
from tosa_schema.mlir.read import FunctionGraph, entries, read_function
from tosa_schema.mlir.syntax import Document, Operation, symbol_name
from tosa_schema.mlir.write.reach import lacks
from tosa_schema.report import Location
from tosa_schema.validator.unknown_sizes import variables_of

_Key: TypeAlias = tuple[int, str, int]
"""An operation in either text: its split, its result's name, and how often that came before."""


class Judged(NamedTuple):
    """A function, read and validated."""

    reading: FunctionGraph
    examined: Examined

    @property
    def label(self) -> str:
        return symbol_name(self.reading.entry.name)

    def locate(self, location: Location) -> Location:
        """A place in the graph, with its line and column."""
        line, column = self.reading.position(location)
        return replace(location, line=line, column=column)

    def faults(self) -> Iterator[tuple[Operation, str]]:
        """Each faulty operation with the code of its fault."""
        for error in self.examined.report.errors:
            block, index = error.location.block, error.location.operator_index
            if block is not None and index is not None:
                yield self.reading.operations[block][index], error.code

    def lacking(self, llvm: int, era: Collection[int]) -> Iterator[Operation]:
        """The operations with a feature that `llvm` lacks, and a release of `era` has."""
        for block in self.examined.graph.blocks:
            for node in block.nodes:
                if any(lacks(node, llvm)) and not all(any(lacks(node, other)) for other in era):
                    yield self.reading.operations[block.name][node.index]


class Text(NamedTuple):
    """A text with its functions."""

    document: Document
    functions: Sequence[Judged]


def judge(document: Document, llvm: int | None, limits: Limits) -> Text:
    """Read and validate each function, as a release takes it or else as the one that it fits."""
    readings = (read_function(entry, llvm=llvm, limits=limits) for entry in entries(document))
    return Text(document, [Judged(one, examined(one.graph, limits)) for one in readings])


def find_suspects(old: Text, new: Text, llvm: int) -> dict[Operation, bool]:
    """The operations of the old text for which another spelling is not enough.

    Each has a fault in the new text that it had not, or a feature that the release lacks. Its
    value says whether it had no fault at all, and so must be migrated or refused.
    """
    faults = [fault for function in new.functions for fault in function.faults()]
    for before, after in zip(old.functions, new.functions, strict=True):
        if llvm not in before.reading.releases:
            era = before.reading.entry.module.era
            faults += [(operation, "lacked") for operation in after.lacking(llvm, era)]
    if not faults:
        return {}
    had = {fault for function in old.functions for fault in function.faults()}
    keys = {operation: key for key, operation in _keys(new.document)}
    originals = dict(_keys(old.document))
    found = ((originals.get(keys[one]), code) for one, code in faults if one in keys)
    faulty = {operation for operation, code in had if code != "UnknownType"}  # LLVM has more types
    return {one: one not in faulty for one, code in found if one and (one, code) not in had}


def _keys(document: Document) -> Iterator[tuple[_Key, Operation]]:
    for number, split in enumerate(document.splits):
        seen: Counter[str] = Counter()
        for operation in split.walk():
            if operation.results and not is_constant(operation):
                seen[name := operation.results[0]] += 1
                yield (number, name, seen[name]), operation


def prove(old: Judged, new: Judged, seed: int, limits: Limits) -> Migration:
    """Check a function as any migration is checked. One without any effect needs no proof."""
    migration, graph = Migration(new.reading.graph, {}, ()), old.examined.graph
    if old.examined.report.ok and new.examined.report.ok and not _has_effect(graph):
        return migration
    # Where versions differ on unusual values, the lowerings of the releases do not.
    trial = Trial({}, seed, True, limits)
    before = old.examined
    if not before.report.ok:
        before = before._replace(report=before.report.relocated(old.locate))
    try:
        migration = compared(old.reading.graph, migration, before, new.examined, trial)
    except MigrationError as error:
        raise MigrationError(f"{old.label}: {error}", error.obstacles) from None
    # Unknown sizes are a fault in a FlatBuffer, but not in MLIR.
    return migration if migration.verification is None else replace(migration, warnings=())


def _has_effect(graph: NormalizedGraph) -> bool:
    return bool(graph.outputs or variables_of(graph))
