"""The one path from MLIR text to legalized text: function by function, and read back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from tosa_schema.compare.differences import diff
from tosa_schema.compare.verifying import verify
from tosa_schema.errors import MigrationError, Obstacle
from tosa_schema.legalizing.driver import fitted
from tosa_schema.legalizing.search import FitRequest, StepSearch
from tosa_schema.legalizing.text.matching import Matching
from tosa_schema.legalizing.text.writing import Splicer
from tosa_schema.limits import Limits
from tosa_schema.migrating.splice.edits import Edits
from tosa_schema.migrating.splice.migration import MlirMigration, migrate_mlir
from tosa_schema.migrating.splice.survey import Survey
from tosa_schema.mlir.read import Entry, FunctionGraph, entries, read_function
from tosa_schema.mlir.syntax import Span, TextError, parse, symbol_name
from tosa_schema.mlir_guards import guarded
from tosa_schema.models import Graph
from tosa_schema.report import Location
from tosa_schema.spec.releases import RELEASES, release_for

_ANEW = "--partition NAME writes one function anew, without the rest of the text"


class LegalText(NamedTuple):
    respelled: MlirMigration
    """The new text, and what it took to bring the old one to `release`."""
    release: int
    searches: Sequence[tuple[str, StepSearch]]
    """For each function, with its name."""


def legalize_text(data: bytes, request: FitRequest, llvm: int | None, name: str) -> LegalText:
    """The text stays with its release unless `llvm` or the target's version asks for another."""
    text = MlirMigration.unchanged(data)
    found = _Functions(text.text, request.limits)
    own = frozenset(RELEASES).intersection(*(found.read(entry).releases for entry in found.entries))
    release = llvm or release_for(request.choice.version, own)
    if llvm or release not in own:
        text = migrate_mlir(data, release, limits=request.limits)
    names = [symbol_name(entry.name) for entry in found.entries]
    rounds = _Rounds(found, request, release, name)
    if text.changed:
        rounds.functions = _Functions(text.text, request.limits)
    while rounds.pending:
        rounds.take_one()
    if refused := rounds.refused:
        message = "\n".join(f"{label}: {error}" for label, error in refused)
        raise MigrationError(message, [one for _, error in refused for one in error.obstacles])
    searches = [(label, rounds.done[number]) for number, label in enumerate(names)]
    return LegalText(replace(text, text=rounds.functions.text), release, searches)


class _Functions:
    """A text whose functions are read once."""

    def __init__(self, text: str, limits: Limits) -> None:
        self.text, self.entries = text, entries(parse(text, limits))
        self.read = cache(partial(read_function, guards=guarded, limits=limits))


class _Rounds:
    """A graph has its calls inlined, so a function waits for those that it calls."""

    def __init__(self, functions: _Functions, request: FitRequest, release: int, name: str) -> None:
        self.functions, self._request, self._release, self._name = functions, request, release, name
        self._given = functions.entries
        """The functions in the user's file, whose lines the obstacles name."""
        self.pending = set(range(len(functions.entries)))
        self.done: dict[int, StepSearch] = {}
        self.refused: list[tuple[str, MigrationError]] = []

    def take_one(self) -> None:
        edits, edited = Edits(self.functions.text), []
        survey_of = cache(partial(Survey, llvm=self._release))
        for number in self._ready():
            entry = self.functions.entries[number]
            function = self.functions.read(entry)
            try:
                graph = self._fit(number, function)
                if graph is not function.graph and not self.refused:
                    _splice(function, graph, survey_of(entry.module), edits, self._request.limits)
                    edited.append(number)
            except MigrationError as error:
                self.refused.append((symbol_name(entry.name), error))
        if edited and not self.refused:
            try:
                self._read_back(edits.take(Span(0, len(edits.text))), edited)
            except TextError as error:
                raise _not_in_place(f"the new text cannot be read back: {error}") from None

    def _ready(self) -> list[int]:
        found = {number: self.functions.entries[number] for number in sorted(self.pending)}
        waiting = {entry.function for entry in found.values()}
        ready = [number for number, entry in found.items() if waiting.isdisjoint(_callees(entry))]
        ready = ready or list(found)  # they call each other
        self.pending.difference_update(ready)
        return ready

    def _fit(self, number: int, function: FunctionGraph) -> Graph:
        given = self._given[number]
        offsets = cache(partial(_earlier_offsets, function.entry, given))

        def locate(location: Location) -> Location:
            offset = function.offset(location)
            if function.entry is not given:
                offset = offsets().get(offset, given.function.operation.start)
            line, column = given.split.source.position(offset)
            return replace(location, file=self._name, line=line, column=column)

        request = self._request._replace(open_shapes=True)
        self.done[number] = fitted(function.graph, request, locate)
        return self.done[number].graph

    def _read_back(self, text: str, edited: Sequence[int]) -> None:
        limits, count = self._request.limits, len(self.functions.entries)
        self.functions = _Functions(text, limits)
        if len(self.functions.entries) != count:
            raise _not_in_place("a function would be left without any TOSA operator")
        for number in edited:
            entry, meant = self.functions.entries[number], self.done[number].graph
            graph, label = self.functions.read(entry).graph, symbol_name(entry.name)
            if errors := StepSearch(graph, self._request).errors:
                raise _not_in_place(f"{label} would not fit as it is read back: {errors[0]}")
            found = diff(meant, graph, limits=limits)
            if found and not verify(meant, graph, limits=limits):
                raise _not_in_place(f"{label} would be read as another graph: {found[0]}")


def _splice(
    function: FunctionGraph, graph: Graph, survey: Survey, edits: Edits, limits: Limits
) -> None:
    splicer = Splicer(function, Matching(function, graph), survey, edits, limits)
    try:
        splicer.splice()
        splicer.retype()
    except MigrationError as error:
        raise (error if error.obstacles else _not_in_place(str(error))) from None


def _earlier_offsets(now: Entry, before: Entry) -> dict[int, int]:
    """Where each operation of a split stood before the edits, by its function and its results."""

    def starts(entry: Entry) -> dict[tuple[str, ...], int]:
        functions = entry.module.all_functions
        return {
            (f.name, *op.results): op.start
            for f in functions
            for op in f.operation.walk()
            if op.results
        }

    earlier = starts(before)
    return {start: earlier[key] for key, start in starts(now).items() if key in earlier}


def _callees(entry: Entry) -> Iterator[object]:
    calls = (op for op in entry.function.operation.walk() if op.kind == "func.call")
    return (entry.module.callee(call, entry.function) for call in calls)


def _not_in_place(reason: str) -> MigrationError:
    obstacle = Obstacle("the text cannot be edited in place", reason, _ANEW)
    return MigrationError(str(obstacle), [obstacle])
