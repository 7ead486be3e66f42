"""A file of MLIR text as the rest of the library sees it: its functions are its partitions."""

from functools import cached_property

from tosa_schema.codec.json_writer import JsonStyle
from tosa_schema.codec.programs import Partition
from tosa_schema.codec.reading import MlirOrigin, Reading
from tosa_schema.errors import NoTosaError
from tosa_schema.limits import Limits
from tosa_schema.mlir.read import Entry, default_entry, entries, read_function
from tosa_schema.mlir.read.meanings import Guards
from tosa_schema.mlir.read.modules import Module
from tosa_schema.mlir.syntax import Document, parse


class MlirFile:
    """The text is parsed when a function is first asked for."""

    def __init__(self, text: str, data: bytes | None, limits: Limits) -> None:
        self.text = text
        self.data = data
        """The bytes that the text was decoded from, if it was."""
        self._limits = limits

    @cached_property
    def _document(self) -> Document:
        return parse(self.text, self._limits)

    @cached_property
    def functions(self) -> dict[Partition, Entry]:
        found = entries(self._document)
        if not found:
            raise NoTosaError("this MLIR text has no function with a body")
        return {Partition(n, entry.name, "", "function"): entry for n, entry in enumerate(found)}

    def other_functions(self) -> list[tuple[str, str]]:
        """The name and the text of each function that has a body, but no TOSA operator."""
        read = {entry.function.operation.start for entry in self.functions.values()}
        modules = (Module(self._document, split) for split in self._document.splits)
        others = (f for module in modules for f in module.all_functions if f.body)
        spans = ((f.name, f.operation.start, f.operation.end) for f in others)
        return [(name, self.text[start:end]) for name, start, end in spans if start not in read]

    def default(self) -> Partition | None:
        """The function that is meant when none is chosen."""
        chosen = default_entry(list(self.functions.values()))
        return next((part for part, entry in self.functions.items() if entry is chosen), None)

    def read(self, function: Partition, version: str | None, name: str, guards: Guards) -> Reading:
        """`name` is what diagnostics call the file."""
        read = read_function(
            self.functions[function], version=version, guards=guards, limits=self._limits
        )
        origin = MlirOrigin(name, read.releases, read.foreign, read.position)
        evidence = "as asked" if version else "the nearest to its operators"
        return Reading(read.graph, "mlir", JsonStyle(), evidence, stamped=False, mlir=origin)
