"""The one path from MLIR text to legalized text: function by function, and read back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from tosa_schema.compare.differences import diff
from tosa_schema.compare.verifying import verify
from tosa_schema.errors import MigrationError, Obstacle
from tosa_schema.legalizing.driver import fitted
from tosa_schema.legalizing.search import FitRequest, StepSearch
from tosa_schema.legalizing.text.matching import Matching
from tosa_schema.legalizing.text.writing import Splicer
from tosa_schema.migrating.splice.edits import Edits
from tosa_schema.migrating.splice.migration import MlirMigration, migrate_mlir
from tosa_schema.migrating.splice.survey import Survey
from tosa_schema.mlir.read import Entry, FunctionGraph, entries, read_function
from tosa_schema.mlir.syntax import Span, TextError, parse, symbol_name
from tosa_schema.mlir_guards import guarded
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
    found = entries(parse(text.text, request.limits))
    own = frozenset(RELEASES).intersection(*(entry.module.era for entry in found))
    release = llvm or release_for(request.choice.version, own)
    if llvm or release not in own:
        text = migrate_mlir(data, release, limits=request.limits)
    if text.changed:
        found = entries(parse(text.text, request.limits))
        name = f"{name} as LLVM {release} spells it"
    rounds = _Rounds(found, request, release, name)
    while rounds.pending:
        rounds.take_one()
    if refused := rounds.refused:
        message = "\n".join(f"{label}: {error}" for label, error in refused)
        raise MigrationError(message, [one for _, error in refused for one in error.obstacles])
    searches = [(symbol_name(found[n].name), search) for n, search in sorted(rounds.done.items())]
    return LegalText(replace(text, text=rounds.text or text.text), release, searches)


class _Rounds:
    """A graph has its calls inlined, so a function waits for those that it calls."""

    def __init__(
        self, found: Sequence[Entry], request: FitRequest, release: int, name: str
    ) -> None:
        self._entries, self._request, self._release, self._name = found, request, release, name
        self.pending = set(range(len(found)))
        self.done: dict[int, StepSearch] = {}
        self.refused: list[tuple[str, MigrationError]] = []
        self.text = ""
        """Empty until a function changes."""

    def take_one(self) -> None:
        edits, edited = Edits(self._entries[0].module.document.text), []
        modules = {entry.module for entry in self._entries}
        surveys = {module: Survey(module, self._release) for module in modules}
        for number in self._ready():
            entry = self._entries[number]
            try:
                if self._legalize(number, surveys[entry.module], edits):
                    edited.append(number)
            except MigrationError as error:
                self.refused.append((symbol_name(entry.name), error))
        if edited and not self.refused:
            self.text = edits.take(Span(0, len(edits.text)))
            self._read_back(edited)

    def _ready(self) -> list[int]:
        waiting = {self._entries[number].function for number in self.pending}
        ready = [n for n in sorted(self.pending) if waiting.isdisjoint(_callees(self._entries[n]))]
        ready = ready or sorted(self.pending)  # they call each other
        self.pending.difference_update(ready)
        return ready

    def _read(self, number: int) -> FunctionGraph:
        return read_function(self._entries[number], guards=guarded, limits=self._request.limits)

    def _legalize(self, number: int, survey: Survey, edits: Edits) -> bool:
        """Returns whether the function has changed."""
        function = self._read(number)

        def locate(location: Location) -> Location:
            line, column = function.position(location)
            return replace(location, file=self._name, line=line, column=column)

        search = self.done[number] = fitted(function.graph, self._request, locate, open_shapes=True)
        if search.graph is function.graph or self.refused:
            return False
        match = Matching(function, search.graph)
        splicer = Splicer(function, match, survey, edits, self._request.limits)
        try:
            splicer.splice()
            splicer.retype()
        except MigrationError as error:
            raise (error if error.obstacles else _not_in_place(str(error))) from None
        return True

    def _read_back(self, edited: Sequence[int]) -> None:
        limits, count = self._request.limits, len(self._entries)
        try:
            self._entries = entries(parse(self.text, limits))
            if len(self._entries) != count:
                raise _not_in_place("a function would be left without any TOSA operator")
            graphs = {number: self._read(number).graph for number in edited}
        except TextError as error:
            raise _not_in_place(f"the new text cannot be read back: {error}") from None
        for number, graph in graphs.items():
            meant, label = self.done[number].graph, symbol_name(self._entries[number].name)
            if errors := StepSearch(graph, self._request).errors:
                raise _not_in_place(f"{label} would not fit as it is read back: {errors[0]}")
            if (found := diff(meant, graph, limits=limits)) and not verify(
                meant, graph, limits=limits
            ):
                raise _not_in_place(f"{label} would be read as another graph: {found[0]}")


def _callees(entry: Entry) -> Iterator[object]:
    calls = (op for op in entry.function.operation.walk() if op.kind == "func.call")
    return (entry.module.callee(call, entry.function) for call in calls)


def _not_in_place(reason: str) -> MigrationError:
    obstacle = Obstacle("the text cannot be edited in place", reason, _ANEW)
    return MigrationError(str(obstacle), [obstacle])
