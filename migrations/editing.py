"""What changes share: reading constants, following links, and removing what is unused."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from tosa_schema.codec import arrays
from tosa_schema.migrations.draft import Draft, DraftBlock, DraftOperator, DraftTensor
from tosa_schema.migrations.padding import ALIGNMENT, bytes_needed, refuse_surplus
from tosa_schema.models.wire import float32_from_bits
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, FLOATS, RANGES
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.text import quoted

FILE_FLOATS = ALL_FLOATS | {"FLOAT"}
"""The float types by the names that files give them."""
HALVES = tuple(name for name in FLOATS if DTYPES[name].bits == 16)
CONVOLUTIONS = ("CONV2D", "CONV3D", "DEPTHWISE_CONV2D", "TRANSPOSE_CONV2D")
BYTES_PER_NUMBER = 40  # in an attribute, where each user of a shared constant gets its own
_MOVES = ("IDENTITY", "RESHAPE", "REVERSE", "SLICE", "TILE", "TRANSPOSE")
ACCUMULATORS = {
    "INT8": ("INT32",),
    "INT16": ("INT48",),
    "FP16": ("FP16", "FP32"),
    "BF16": ("FP32",),
    "FP32": ("FP32",),
}
"""By input type, the output types of a convolution or matrix product from 0.50 to 0.90."""


def fits(values: Sequence[float], type: str) -> bool:
    low, high = RANGES[type]
    return not values or (low <= min(values) and max(values) <= high)


def parameter_type(like: DraftTensor) -> str:
    """The type for a value that goes with a tensor. One without a type is a fault that stays."""
    return "INT32" if like.type in ("UNKNOWN", "SHAPE") else like.type


def encode(values: Sequence[float], type: str, version: str) -> bytes:
    """Numbers as a tensor's data. Floats round to the type, and to infinity past its range."""
    if len(values) == 1 and isinstance(values[0], int):  # as a key, 0.0 would stand in for -0.0
        return _encode_integer(values[0], type, version)
    with np.errstate(all="ignore"):
        return arrays.pack(np.array(values), type, version)


@lru_cache(maxsize=1 << 10)  # zero points and bounds recur
def _encode_integer(value: int, type: str, version: str) -> bytes:
    with np.errstate(all="ignore"):
        return arrays.pack(np.array([value]), type, version)


def is_whole(tensor: DraftTensor, version: str) -> bool:
    """Whether a tensor has data for all its elements."""
    needed = bytes_needed(tensor, version)
    return needed is not None and len(tensor.data or b"") >= needed


def decode(tensor: DraftTensor, version: str) -> Array | None:
    """The flat values of a tensor, if it has enough data."""
    if not is_whole(tensor, version):
        return None
    return arrays.unpack(tensor.data or b"", tensor.type, tensor.size, version)


def decode_numbers(tensor: DraftTensor, version: str) -> tuple[float, ...] | None:
    """The values of a parameter as Python's numbers, if it has enough data."""
    if not is_whole(tensor, version):
        return None
    return arrays.unpack_numbers(tensor.data or b"", tensor.type, tensor.size, version)


def take_float(draft: Draft, op: DraftOperator, field: str) -> float:
    """Remove a float attribute of 0.60 to 0.90 and return its value, which is 0 if absent."""
    data = op.take(field) or bytes(4)
    if len(data) < 4 and op.input(0).type in FILE_FLOATS:
        draft.refuse_fault(op, f"{field} has {len(data)} of its 4 bytes")
    return float32_from_bits(int.from_bytes(data[:4], "little"))


def holds_just(tensor: DraftTensor, numbers: Sequence[float] | Array, version: str) -> bool:
    """Whether the data is these numbers and padding, with no stray bit that would be a fault."""
    exact, data = arrays.pack(np.asarray(numbers), tensor.type, version), tensor.data or b""
    return data[: len(exact)] == exact and len(data) < len(exact) + ALIGNMENT


def moved_operands(op: DraftOperator) -> list[DraftTensor]:
    """Of an operator that only rearranges elements, the result and the inputs that supply them."""
    count = len(op.inputs) if op.kind == "CONCAT" else int(op.kind in _MOVES)
    return [*map(op.input, range(count)), op.output()] if count else []


class Links:
    """What writes and what reads each tensor, at the time that this is made."""

    def __init__(self, draft: Draft) -> None:
        self.producers: dict[DraftTensor, list[DraftOperator]] = defaultdict(list)
        self.users: dict[DraftTensor, list[DraftOperator]] = defaultdict(list)
        self.inputs: set[DraftTensor] = set()
        self.outputs: set[DraftTensor] = set()
        self._draft = draft
        self._arrays: dict[DraftTensor, Array | None] = {}
        for block in draft.blocks:
            self.inputs.update(map(block.tensor, block.inputs))
            self.outputs.update(map(block.tensor, block.outputs))
            for op in block.operators:
                for name in op.inputs:
                    self.users[block.tensor(name)].append(op)
                for name in op.outputs:
                    self.producers[block.tensor(name)].append(op)
        self.aliases = {tensor: group for group in draft.aliases for tensor in group}
        for group in draft.aliases:  # a shared branch names one of them, and reads them all
            users = [op for tensor in group for op in self.users[tensor]]
            self.users.update(dict.fromkeys(group, users))
            if not self.outputs.isdisjoint(group):
                self.outputs.update(group)

    def producer(self, tensor: DraftTensor) -> DraftOperator | None:
        """The operator that alone decides the tensor's value."""
        producers = self.producers[tensor]
        if len(producers) != 1 or tensor in self.inputs or tensor.is_variable:
            return None
        return producers[0] if len(producers[0].outputs) == 1 else None

    def definition(self, tensor: DraftTensor) -> DraftOperator | None:
        """The producer, if it is the same for every caller of a shared branch."""
        return None if tensor in self.aliases else self.producer(tensor)

    def operand(self, tensor: DraftTensor, kind: str, index: int = 0) -> DraftTensor | None:
        """An input of the tensor's definition, if that is of this kind."""
        op = self.definition(tensor)
        return op.input(index) if op and op.kind == kind else None

    def is_constant(self, tensor: DraftTensor) -> bool:
        op = self.producer(tensor)
        if op is None or op.inputs or tensor.is_unranked:
            return False
        return op.kind in ("CONST", "CONST_SHAPE")

    def array(self, tensor: DraftTensor, version: str) -> Array | None:
        """The flat values of a constant, as FP64. Many operators may share a large one."""
        if tensor not in self._arrays:
            is_constant = self.definition(tensor) and self.is_constant(tensor)
            values = decode(tensor, version) if is_constant else None
            with np.errstate(invalid="ignore"):
                self._arrays[tensor] = None if values is None else values.astype(np.float64)
        return self._arrays[tensor]

    def numbers(self, tensor: DraftTensor) -> tuple[float, ...] | None:
        """The values of a constant parameter, which is encoded as in the step's source."""
        return decode_numbers(tensor, self._draft.source) if self.is_constant(tensor) else None

    def integers(self, tensor: DraftTensor) -> Shape:
        return tuple(map(int, self.numbers(tensor) or ()))

    def touching(self, tensors: Iterable[DraftTensor]) -> list[DraftOperator]:
        """The operators that read or write any of the tensors, in the draft's order."""
        found = {op for t in tensors for op in (*self.producers[t], *self.users[t])}
        return [op for op in self._draft.operators() if op in found]

    def is_private(self, tensor: DraftTensor) -> bool:
        """Whether one operator writes the tensor, one reads it, and nothing else sees it."""
        hidden = self.producer(tensor) is not None and tensor not in self.outputs
        return hidden and len(self.users[tensor]) == 1


def drop_unused(draft: Draft, tensors: Iterable[DraftTensor], stale: Links | None = None) -> None:
    """Remove those of these tensors that lost their last user, with their operators.

    The caller has checked each operator. A faulty declaration stays, so that its fault does.
    `stale` links will do if the only edit since is one lost use for each item of `tensors`.
    """
    if not (lost := Counter(tensors)):
        return
    draft.settle()
    links = stale if stale and not draft.aliases else Links(draft)
    pending = [alias for tensor in lost for alias in links.aliases.get(tensor, (tensor,))]
    uses = {t: len(links.users[t]) - (lost[t] if links is stale else 0) for t in pending}
    unused: set[DraftTensor] = set()
    for tensor in pending:
        if uses[tensor] or tensor in unused or tensor in links.outputs:
            continue
        if (op := links.producer(tensor)) and is_sound(tensor, op.block):
            if not op.inputs:
                refuse_surplus(draft, tensor)
            op.drop()
            unused.add(tensor)
            for source in map(op.block.tensor, op.inputs):
                for alias in links.aliases.get(source, [source]):
                    if alias in uses:
                        uses[alias] -= 1
                        pending.append(alias)
    undeclare(draft, unused)
    draft.settle()


def is_sound(tensor: DraftTensor, block: DraftBlock) -> bool:
    """Whether a declaration could go without taking a fault with it."""
    return not tensor.is_unranked and len(block.tensors) == len(block.declared)


def undeclare(draft: Draft, tensors: set[DraftTensor]) -> None:
    for block in draft.blocks if tensors else ():
        block.set_tensors([tensor for tensor in block.tensors if tensor not in tensors])


def refuse_kinds(draft: Draft, *kinds: str) -> None:
    for op in draft.operators(*kinds):
        draft.refuse(op, f"the operator {op.kind}")


def refuse_tensors(
    draft: Draft, features: dict[DraftTensor, str], *, unknown: bool = False
) -> None:
    """Refuse each operator that touches one of these tensors, or else the tensor itself.

    With `unknown`, it is for a size or rank that `specialize` would find.
    """
    if not features:
        return
    refuse = draft.refuse_unknown if unknown else draft.refuse
    untouched = dict(features)
    for block in draft.blocks:
        for op in block.operators:
            found = [tensor for tensor in op.operands() if tensor in features]
            for tensor in found:
                untouched.pop(tensor, None)
            if found and not op.refused:
                refuse(op, features[found[0]])
    for tensor, feature in untouched.items():
        refuse(tensor, feature)


def refuse_at_interface(draft: Draft, links: Links, features: dict[DraftTensor, str]) -> None:
    """Refuse the tensors that are variables, or inputs or outputs of a block."""
    exposed = {}
    for tensor, feature in features.items():
        roles = {"variable": tensor.is_variable, "input": tensor in links.inputs}
        roles["output"] = tensor in links.outputs
        if role := next(filter(roles.get, roles), None):
            exposed[tensor] = f"{feature} in the {role} {quoted(tensor.name)}"
    refuse_tensors(draft, exposed)
