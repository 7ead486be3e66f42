"""The numbers that constants give a tensor, in a draft that has the form of 0.90."""

import numpy as np

from tosa_schema.migrations.draft import DraftOperator, DraftTensor
from tosa_schema.migrations.editing import Links, decode, holds_just
from tosa_schema.migrations.rewrites.shapes import shape_value
from tosa_schema.spec.dtypes import FLOATS, INTS, dtype_of
from tosa_schema.spec.tensors import MAX_RANK, Array

ENCODING = "0.90"


class KnownNumbers:
    """Follows constants through the operators that keep their numbers."""

    def __init__(self, links: Links) -> None:
        self._links = links
        self._known: dict[DraftTensor, Array | None] = {}
        self.sources: list[DraftTensor] = []
        """The tensors whose numbers are known, and the shapes that their RESHAPEs take."""

    def of(self, tensor: DraftTensor) -> Array | None:
        """The elements, flat and as FP64."""
        chain: list[DraftOperator] = []
        while tensor not in self._known:
            self._known[tensor] = self._constant(tensor)
            if (op := self._links.definition(tensor)) and self._passes_on(op):
                chain.append(op)
                tensor = op.input(0)
        numbers = self._known[tensor]
        for op in reversed(chain):
            if numbers is None or not _survive(numbers, op.output().type):
                return None
            self._known[op.output()] = numbers
            self.sources += op.operands()[1:]
        return numbers

    def _constant(self, tensor: DraftTensor) -> Array | None:
        if not (_is_plain(tensor) and self._links.is_constant(tensor)):
            return None
        values = decode(tensor, ENCODING)
        if self._links.producers[tensor][0].kind != "CONST" or values is None:
            return None
        with np.errstate(invalid="ignore"):
            if not holds_just(tensor, values, ENCODING):
                return None
            self.sources.append(tensor)
            return values.astype(np.float64)

    def _passes_on(self, op: DraftOperator) -> bool:
        source, result = op.input(0), op.output()
        if not (_is_plain(source) and _is_plain(result)):
            return False
        match op.kind, len(op.inputs):
            case "IDENTITY", 1:
                return (source.type, source.dims) == (result.type, result.dims)
            case "RESHAPE", 2:
                same = (source.type, source.size) == (result.type, result.size)
                return same and shape_value(self._links, op.input(1)) == result.dims
            case "CAST", 1:
                types = {source.type, result.type}
                exists = len(types) == 2 and ("FP32" in types or not types <= set(FLOATS))
                return exists and source.dims == result.dims
        return False


def _is_plain(tensor: DraftTensor) -> bool:
    has_elements = tensor.rank <= MAX_RANK and tensor.size > 0
    return has_elements and tensor.type in INTS + FLOATS and not tensor.is_unranked


def _survive(numbers: Array, type: str) -> bool:
    """Whether the type holds them all, down to the sign of a zero."""
    with np.errstate(all="ignore"):
        return numbers.astype(dtype_of(type)).astype(np.float64).tobytes() == numbers.tobytes()
