"""What must be known of a whole split before any of its operators is respelled."""

from collections import defaultdict
from functools import cached_property

from tosa_schema.migrating.splice.literals import literal_of
from tosa_schema.mlir.elements import first_release
from tosa_schema.mlir.printing import Form
from tosa_schema.mlir.read.modules import Module
from tosa_schema.mlir.spellings import Spelled
from tosa_schema.mlir.spellings.restrictions import broken_restriction
from tosa_schema.mlir.syntax import BasicBlock, Operation
from tosa_schema.spec.dtypes import ALL_FLOATS
from tosa_schema.spec.releases import releases_with, span

_CONSTANTS = ("tosa.const", "tosa.const_shape", "arith.constant")
_FINDS_NAN = releases_with("version", "1.0")
"""Where ARGMAX gives the first NaN. Before, it is lowered as with IGNORE, whatever it says."""


def is_constant(operation: Operation) -> bool:
    """Whether an operation gives a name to the literal of a tensor."""
    return (
        operation.kind in _CONSTANTS
        and len(operation.results) == len(operation.result_types) == 1
        and literal_of(operation) is not None
    )


class Survey:
    """The TOSA operators of a split, with the meanings that they are to keep in `llvm`."""

    def __init__(self, module: Module, llvm: int) -> None:
        self.module, self.split, self.llvm = module, module.split, llvm
        self._operations = list(self.split.walk())
        self.spelled = {
            operation: module.spelled(operation)
            for operation in self._operations
            if operation.name.startswith("tosa.")
        }
        eras = (spelled.era for spelled in self.spelled.values())
        self.era = module.era or min(eras, key=max, default=span())
        """The releases that the text is of; if it mixes their spellings, those of the oldest."""
        self.unspellable: set[Operation] = set()
        """The operators that the release can spell, but with another meaning."""
        self._keep_nan_order()
        self._has_properties = any(op.form == "properties" for op in self._operations)
        self._readers: dict[BasicBlock, dict[str, list[Operation]]] = {}

    def _keep_nan_order(self) -> None:
        goes_up = self.llvm in _FINDS_NAN and self.era.isdisjoint(_FINDS_NAN)
        goes_down = self.llvm not in _FINDS_NAN and self.era <= _FINDS_NAN
        for operation, spelled in self.spelled.items() if goes_up or goes_down else ():
            if spelled.op != "ARGMAX" or spelled.operands[0].type not in ALL_FLOATS:
                continue
            if goes_down and spelled.parameters["nan_mode"] != "IGNORE":
                self.unspellable.add(operation)
            parameters = {**spelled.parameters, "nan_mode": "IGNORE" if goes_up else "PROPAGATE"}
            self.spelled[operation] = spelled._replace(parameters=parameters, releases=frozenset())

    @cached_property
    def names(self) -> set[str]:
        """All that a new value must not be called."""
        names = {name for op in self._operations for name in (*op.results, *op.operands)}
        blocks = (b for op in self._operations for region in op.regions for b in region.blocks)
        return names | {argument.name for block in blocks for argument in block.arguments}

    def fits(self, spelled: Spelled) -> bool:
        """Whether the release reads an operator as it stands, or no worse than its own did."""
        if self.llvm not in spelled.releases:
            return False
        return self._has_types(spelled) and (
            not broken_restriction(spelled, self.llvm)
            or all(broken_restriction(spelled, release) for release in self.era)
        )

    def lacks(self, constant: Operation) -> bool:
        """Whether the release has no constant of that type."""
        return constant in self.spelled and not self._has_types(self.spelled[constant])

    def _has_types(self, spelled: Spelled) -> bool:
        refs = (*spelled.operands, *spelled.results)
        return all((first_release(ref.type) or 0) <= self.llvm for ref in refs)

    def form_of(self, operation: Operation) -> Form:
        """The form in which the file would have the operator, and what is added to it."""
        if operation.form == "generic":
            return "properties" if self._has_properties and not operation.written else "generic"
        return "properties" if operation.form == "properties" else "dictionary"

    def place(self, operation: Operation) -> str:
        return f"{self.split.source.position(operation.start)}: {operation.name}"

    def rescales_of(self, operation: Operation, block: BasicBlock) -> list[Operation]:
        """The operators that read its result, if all are rescales in its block."""
        if block not in self._readers:
            readers = self._readers[block] = defaultdict(list)
            for reader in (inner for outer in block.operations for inner in outer.walk()):
                for name in reader.operands:
                    readers[name].append(reader)
        named = self._readers[block][operation.results[0]]
        found = [reader for reader in named if reader.start > operation.start]
        return found if all(reader.name == "tosa.rescale" for reader in found) else []
