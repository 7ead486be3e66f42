"""A graph in mid-migration: mutable, and of no version.

Faulty graphs migrate too, so nothing here assumes that an operand exists or has any rank or type.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from tosa_schema.errors import Obstacle
from tosa_schema.limits import Limits
from tosa_schema.text import quoted

Shape = tuple[int, ...]
Name = str | None


class DraftTensor:
    """A tensor or, if its type is SHAPE, a shape."""

    def __init__(
        self, name: Name, type: str, shape: Shape | None, data: bytes | None = None, **extra: Any
    ) -> None:
        self.name = name
        self.type = type
        self.shape = shape
        self.data = data
        self.extra = extra
        """The fields that 0.80 added."""

    @property
    def dims(self) -> Shape:
        return self.shape or ()

    @property
    def rank(self) -> int:
        return len(self.dims)

    @property
    def size(self) -> int:
        """The number of elements, or -1 if the shape gives none that a file could hold."""
        larger = [size for size in self.dims if size != 1]
        return -1 if len(larger) > 64 or min(larger, default=0) < 0 else math.prod(larger)

    @property
    def is_variable(self) -> bool:
        return bool(self.extra.get("variable"))

    @property
    def is_unranked(self) -> bool:
        return bool(self.extra.get("is_unranked"))

    @property
    def is_declared(self) -> bool:
        return self.name is not None

    def copy(self, name: Name) -> DraftTensor:
        return DraftTensor(name, self.type, self.shape, self.data, **self.extra)


class DraftOperator:
    def __init__(
        self,
        block: DraftBlock,
        kind: str,
        inputs: Iterable[str],
        outputs: Iterable[str],
        table: str = "NONE",
        attrs: dict[str, Any] | None = None,
    ) -> None:
        self.block = block
        self.kind = kind
        self.inputs = list(inputs)
        self.outputs = list(outputs)
        self.table = table
        """The attribute table's name without "Attribute", or "NONE"."""
        self.attrs = attrs
        self.location: Any = None
        self.branches: dict[str, DraftBlock | None] = {}
        """By role ("then", "body"...), the block that the attribute names, if there is one."""
        self.absent: frozenset[str] = frozenset()
        """Which lists the file left out, as opposed to leaving them empty."""
        self.origin: tuple[Name, int, str] = (block.name, -1, kind)
        """The block, index and kind in the source file of the operator that this came from."""
        self.refused = False
        self.dropped = False
        self.before: list[DraftOperator] = []
        self.after: list[DraftOperator] = []

    def input(self, index: int) -> DraftTensor:
        return self.block.tensor(self.inputs[index] if index < len(self.inputs) else None)

    def output(self) -> DraftTensor:
        return self.block.tensor(self.outputs[0] if self.outputs else None)

    def operands(self) -> list[DraftTensor]:
        return [self.block.tensor(name) for name in self.inputs + self.outputs]

    def has(self, table: str) -> bool:
        return self.table == table and self.attrs is not None

    def set_table(self, table: str, /, **attrs: Any) -> None:
        self.table, self.attrs = table, None if table == "NONE" else attrs

    def __getitem__(self, field: str) -> Any:
        return (self.attrs or {}).get(field)

    def __setitem__(self, field: str, value: Any) -> None:
        if self.attrs is not None:
            self.attrs[field] = value

    def take(self, field: str) -> Any:
        """Remove an attribute and return its value."""
        return (self.attrs or {}).pop(field, None)

    @property
    def where(self) -> str:
        block, index, kind = self.origin
        return f"{kind} (operator {index} of block {quoted(block)})"


class DraftBlock:
    def __init__(self, name: Name) -> None:
        self.name = name
        self.operators: list[DraftOperator] = []
        self.tensors: list[DraftTensor] = []
        self.inputs: list[str] = []
        self.outputs: list[str] = []
        self.absent: frozenset[str] = frozenset()
        self.caller: DraftBlock | None = None
        """The block whose tensors this one sees besides its own."""
        self.declared: dict[Name, DraftTensor] = {}

    def tensor(self, name: Name) -> DraftTensor:
        """What a name means here; a blank that nothing else refers to if it is undeclared."""
        scope: DraftBlock | None = self
        while scope is not None and name is not None:
            if tensor := scope.declared.get(name):
                return tensor
            scope = scope.caller
        return DraftTensor(None, "UNKNOWN", None)

    def declare(self, tensor: DraftTensor) -> None:
        self.tensors.append(tensor)
        self.declared.setdefault(tensor.name, tensor)

    def rename(self, names: dict[str, str]) -> None:
        """Rename tensors in this block alone."""
        lists = [self.inputs, self.outputs]
        for op in self.operators:
            lists += op.inputs, op.outputs
        for items in lists:
            items[:] = [names.get(name, name) for name in items]
        for tensor in self.tensors:
            tensor.name = names.get(tensor.name or "", tensor.name)
        self.set_tensors(self.tensors)

    def set_tensors(self, tensors: list[DraftTensor]) -> None:
        self.tensors = tensors
        self.declared = {tensor.name: tensor for tensor in reversed(tensors)}


class Region:
    def __init__(self, name: Name, blocks: list[DraftBlock] | None) -> None:
        self.name = name
        self.blocks = blocks


class Names:
    """Hands out names that the file does not use."""

    def __init__(self, taken: Iterable[Name]) -> None:
        self._taken = set(taken)
        self._tries: Counter[str] = Counter()

    def fresh(self, base: str) -> str:
        name = base
        while name in self._taken:
            self._tries[base] += 1
            name = f"{base}_{self._tries[base]}"
        self._taken.add(name)
        return name


class Draft:
    """A graph, and the record of its migration. Flat blocks are the one region "main"."""

    def __init__(self, regions: list[Region] | None, version: str, limits: Limits) -> None:
        self.regions = regions
        self.limits = limits
        self.entry: DraftBlock | None = None
        self.source = self.target = version
        """The two versions of the current step."""
        self.obstacles: list[Obstacle] = []
        self.notes: Counter[str] = Counter()
        self.cautions: dict[str, None] = {}
        self._created_bytes = 0
        self.names = Names(self._tensor_names())

    def _tensor_names(self) -> Iterator[Name]:
        for block in self.blocks:
            yield from (*block.declared, *block.inputs, *block.outputs)
            for op in block.operators:
                yield from op.inputs + op.outputs

    @property
    def blocks(self) -> list[DraftBlock]:
        return [block for region in self.regions or () for block in region.blocks or ()]

    def operators(self, *kinds: str) -> list[DraftOperator]:
        """The operators of these kinds, or all, that are still migrating."""
        return [
            op
            for block in self.blocks
            for op in block.operators
            if (op.kind in kinds or not kinds) and not op.refused
        ]

    def having(self, *tables: str) -> list[DraftOperator]:
        """The operators that carry one of these attribute tables, rightly or not."""
        return [op for op in self.operators() if op.table in tables and op.attrs is not None]

    def tensors(self) -> list[DraftTensor]:
        return [tensor for block in self.blocks for tensor in block.tensors]

    def settle(self) -> None:
        """Carry out the insertions and removals of operators that a change has asked for."""
        for block in self.blocks:
            if any(op.before or op.after or op.dropped for op in block.operators):
                block.operators = [new for op in block.operators for new in _expanded(op)]

    def reserve(self, byte_count: int) -> None:
        """Call before creating data that the file does not hold."""
        self._created_bytes += byte_count
        self.limits.check("memory_bytes", self._created_bytes, "the data that the migration adds")

    def note(self, what: str) -> None:
        """Count one instance of a change, for the summary."""
        self.notes[what] += 1

    def caution(self, what: str) -> None:
        """Tell the user of something that they may have to act on."""
        self.cautions[what] = None

    def refuse(self, place: DraftOperator | str, feature: str) -> None:
        """Record a feature that the target of this step cannot hold."""
        end = "newest" if self.source < self.target else "oldest"
        self._obstruct(place, feature, f"{self.source} is the {end} version that can hold it")

    def refuse_fault(self, place: DraftOperator | str, fault: str) -> None:
        """Record a broken rule that would vanish, or change the meaning, in the target."""
        self._obstruct(place, fault, f"a fault in {self.source} that {self.target} could not show")

    def _obstruct(self, place: DraftOperator | str, feature: str, versions: str) -> None:
        if isinstance(place, DraftOperator):
            place.refused = True
            place = place.where
        self.obstacles.append(Obstacle(place, feature, versions))


def _expanded(op: DraftOperator) -> list[DraftOperator]:
    before, after, op.before, op.after = op.before, op.after, [], []
    return [
        *(new for other in before for new in _expanded(other)),
        *([] if op.dropped else [op]),
        *(new for other in after for new in _expanded(other)),
    ]
