"""A graph in mid-migration: mutable, and of no version.

Faulty graphs migrate too, so nothing here assumes that an operand exists or has any rank or type.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from tosa_schema.errors import Obstacle
from tosa_schema.limits import Limits
from tosa_schema.models.wire import Table
from tosa_schema.names import FreshNames
from tosa_schema.spec.tensors import Shape
from tosa_schema.text import quoted, specialize_flags

Name = str | None


@lru_cache(1024)  # a tenth of `info` on a long graph
def _element_count(shape: Shape) -> int:
    larger = [size for size in shape if size != 1]
    return -1 if len(larger) > 64 or min(larger, default=0) < 0 else math.prod(larger)


@dataclass(slots=True, eq=False)
class DraftTensor:
    """A tensor or, if its type is SHAPE, a shape."""

    name: Name
    type: str
    shape: Shape | None
    data: bytes | None = None
    extra: dict[str, object] = field(default_factory=dict)
    """All other fields of the tensor's table. Freezing fails on one that the target lacks."""

    @property
    def dims(self) -> Shape:
        """The sizes: none if the tensor is unranked, whatever shape is written beside that flag."""
        return () if self.extra.get("is_unranked") else self.shape or ()

    @property
    def sizes(self) -> list[int]:
        """The sizes as a list, which is how messages show them."""
        return list(self.dims)

    @property
    def rank(self) -> int:
        return len(self.dims)

    @property
    def size(self) -> int:
        """The number of elements, or -1 if the shape gives none that a file could hold."""
        return -1 if self.extra.get("is_unranked") else _element_count(self.shape or ())

    @property
    def is_variable(self) -> bool:
        return bool(self.extra.get("variable"))

    @property
    def variable_name(self) -> str:
        """Tensors that are variables and agree in this name are one variable."""
        return str(self.extra.get("variable_name") or self.name or "")

    @property
    def is_unranked(self) -> bool:
        return bool(self.extra.get("is_unranked"))

    @property
    def is_unsized(self) -> bool:
        """Whether the rank or any size is unknown."""
        return self.is_unranked or -1 in self.dims

    @property
    def is_scalar(self) -> bool:
        """Whether it is declared with rank 0. An unranked tensor has no `dims` either."""
        return self.is_declared and not self.dims and not self.is_unranked

    @property
    def is_declared(self) -> bool:
        return self.name is not None

    @property
    def is_scaled(self) -> bool:
        """Whether it is declared as block-scaled, rightly or not."""
        fields = (self.extra.get(name, "UNKNOWN") for name in ("block_shape", "scale_type"))
        return any(field != "UNKNOWN" for field in fields)

    def copy(self, name: Name) -> DraftTensor:
        return DraftTensor(name, self.type, self.shape, self.data, dict(self.extra))


class Origin(NamedTuple):
    """An operator of the source file. All that it becomes have the same origin."""

    block: Name
    number: int
    kind: str
    location: Table | None
    """Written out in each version that has locations."""

    def __str__(self) -> str:
        return f"{self.kind} (operator {self.number} of block {quoted(self.block)})"


@dataclass(slots=True, eq=False)
class DraftOperator:
    block: DraftBlock = field(repr=False)
    origin: Origin
    kind: str
    inputs: list[str]
    outputs: list[str]
    table: str = "NONE"
    """The attribute table's name without "Attribute", or "NONE"."""
    attrs: dict[str, Any] | None = None
    branches: dict[str, DraftBlock | None] = field(default_factory=dict)
    """By role ("then", "body"...), the block that the attribute names, if there is one."""
    absent: tuple[str, ...] = ()
    """Which lists the file left out, as opposed to leaving them empty."""
    refused: bool = False

    def copy(self, block: DraftBlock) -> DraftOperator:
        op = replace(self, block=block, inputs=[*self.inputs], outputs=[*self.outputs], absent=())
        op.attrs, op.branches = None if op.attrs is None else dict(op.attrs), dict(op.branches)
        return op

    def input(self, index: int) -> DraftTensor:
        return self.block.tensor(self.inputs[index] if index < len(self.inputs) else None)

    def output(self) -> DraftTensor:
        return self.block.tensor(self.outputs[0] if self.outputs else None)

    def operands(self) -> list[DraftTensor]:
        return [self.block.tensor(name) for name in self.inputs + self.outputs]

    def has(self, table: str) -> bool:
        return self.table == table and self.attrs is not None

    def set_table(self, table: str, /, **attrs: object) -> None:
        self.table, self.attrs = table, None if table == "NONE" else attrs

    def __getitem__(self, field: str) -> Any:
        return (self.attrs or {}).get(field)

    def __setitem__(self, field: str, value: object) -> None:
        if self.attrs is not None:
            self.attrs[field] = value

    def take(self, field: str) -> Any:
        """Remove an attribute and return its value."""
        return (self.attrs or {}).pop(field, None)

    # These three take effect when the draft settles, so a change may go on walking the block.

    def precede_with(self, op: DraftOperator) -> None:
        self.block.before.setdefault(self, []).append(op)

    def follow_with(self, op: DraftOperator) -> None:
        self.block.after.setdefault(self, []).append(op)

    def drop(self) -> None:
        self.block.dropped.add(self)


class DraftBlock:
    def __init__(self, name: Name) -> None:
        self.name = name
        self.operators: list[DraftOperator] = []
        self.tensors: list[DraftTensor] = []
        self.inputs: list[str] = []
        self.outputs: list[str] = []
        self.absent: tuple[str, ...] = ()
        self.caller: DraftBlock | None = None
        """The block whose tensors this one sees besides its own."""
        self.declared: dict[Name, DraftTensor] = {}
        self.before: dict[DraftOperator, list[DraftOperator]] = {}
        self.after: dict[DraftOperator, list[DraftOperator]] = {}
        self.dropped: set[DraftOperator] = set()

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

    def settle(self) -> None:
        if self.before or self.after or self.dropped:
            waiting, self.operators = self.operators, []
            self._place(waiting)
            self.dropped.clear()

    def _place(self, operators: list[DraftOperator]) -> None:
        for op in operators:
            if op in self.before:
                self._place(self.before.pop(op))
            if op not in self.dropped:
                self.operators.append(op)
            if op in self.after:
                self._place(self.after.pop(op))


@dataclass
class DraftRegion:
    name: Name
    blocks: list[DraftBlock] | None


Place = DraftOperator | DraftTensor | str


class Draft:
    """A graph, and the record of its migration. Flat blocks are the one region "main"."""

    def __init__(self, regions: list[DraftRegion] | None, version: str, limits: Limits) -> None:
        self.regions = regions
        self.limits = limits
        self.entry: DraftBlock | None = None
        self.version = version
        """The version of the file."""
        self.source = self.target = version
        """The two versions of the current step."""
        self.going_up = False
        self.plain_operators = False
        """Whether operators are known to get only inputs that every version defines."""
        self.narrow_powers: set[Origin] = set()
        """The POWs that came down from 1.0, and so have no value to keep for 0 to the power 0."""
        self.aliases: list[list[DraftTensor]] = []
        """Groups of like tensors that one name in a shared branch means, each for some caller."""
        self.obstacles: list[Obstacle] = []
        """A fault has no `versions` yet: see `obstacles_to`."""
        self.notes: dict[str, int] = {}
        self.cautions: dict[str, None] = {}
        self._created_bytes = 0
        self.fresh_name = FreshNames(filter(None, self._tensor_names()))

    def _tensor_names(self) -> list[Name]:
        names: list[Name] = []
        for block in self.blocks:
            names += *block.declared, *block.inputs, *block.outputs
            for op in block.operators:
                names += op.inputs + op.outputs
        return names

    @property
    def blocks(self) -> list[DraftBlock]:
        return [block for region in self.regions or () for block in region.blocks or ()]

    def operators(self, *kinds: str) -> list[DraftOperator]:
        """The operators of these kinds, or all, that are still migrating."""
        if not (wanted := set(kinds)):
            return [op for block in self.blocks for op in block.operators if not op.refused]
        found = [op for block in self.blocks for op in block.operators if op.kind in wanted]
        return [op for op in found if not op.refused]

    def having(self, *tables: str) -> list[DraftOperator]:
        """The operators that carry one of these attribute tables, rightly or not."""
        found = [op for block in self.blocks for op in block.operators if op.table in tables]
        return [op for op in found if op.attrs is not None and not op.refused]

    def tensors(self) -> list[DraftTensor]:
        return [tensor for block in self.blocks for tensor in block.tensors]

    def tensors_of(self, *types: str) -> list[DraftTensor]:
        return [t for block in self.blocks for t in block.tensors if t.type in types]

    def variables(self) -> list[DraftTensor]:
        return [t for block in self.blocks for t in block.tensors if t.extra.get("variable")]

    @cached_property
    def open_inputs(self) -> list[DraftTensor]:
        """The inputs whose shape the caller chooses."""
        inputs = map(self.entry.tensor, self.entry.inputs) if self.entry else ()
        return [tensor for tensor in inputs if tensor.is_unsized]

    @cached_property
    def is_dynamic(self) -> bool:
        """Whether the caller chooses some shape. In any other graph, a -1 is a fault."""
        return bool(self.open_inputs) or any(tensor.is_unsized for tensor in self.variables())

    def settle(self) -> None:
        """Carry out the insertions and removals of operators that a change has asked for."""
        for block in self.blocks:
            block.settle()

    def reserve(self, byte_count: int) -> None:
        """Count data that the file does not hold against the memory limit, before making it."""
        self._created_bytes += byte_count
        self.limits.check("memory_bytes", self._created_bytes, "the data that the migration adds")

    def note(self, what: str) -> None:
        """Count one instance of a change, for the summary."""
        self.notes[what] = self.notes.get(what, 0) + 1

    def caution(self, what: str) -> None:
        """Tell the user of something that they may have to act on."""
        self.cautions[what] = None

    def refuse(self, place: Place, feature: str, remedy: str = "") -> None:
        """Record a feature that the target of this step cannot hold."""
        end = "newest" if self.going_up else "oldest"
        stop = f"{self.source} is the {end} version that can hold it"
        self._obstruct(place, feature, remedy or stop)

    def refuse_fault(self, place: Place, fault: str) -> None:
        """Record a broken rule that would vanish, or change the meaning, in the target."""
        self._obstruct(place, fault, "")

    def refuse_unknown(self, place: Place, feature: str) -> None:
        """Record a feature whose form in the target depends on a size or rank that is unknown."""
        self._obstruct(place, feature, f"run `{self._specialize_command}` first")

    @cached_property
    def _specialize_command(self) -> str:
        inputs = [(t.name or "", None if t.is_unranked else t.dims) for t in self.open_inputs]
        flags = [specialize_flags(inputs)] if inputs else []
        return " ".join(["tosa-schema specialize FILE", *flags, "-o OUT"])

    def obstacles_to(self, target: str) -> list[Obstacle]:
        """Each obstacle once. A fault names the two versions that the user knows, not a step's."""
        lost = f"a fault in {self.version} that {target} could not show"
        found = dict.fromkeys(self.obstacles)
        return [Obstacle(one.where, one.feature, one.versions or lost) for one in found]

    def _obstruct(self, place: Place, feature: str, versions: str) -> None:
        if isinstance(place, DraftOperator):
            place.refused = True
            place = str(place.origin)
        elif isinstance(place, DraftTensor):
            place = f"tensor {quoted(place.name)}"
        self.obstacles.append(Obstacle(place, feature, versions))
