"""The literals of constants, which stay as they are unless the release would misread them."""

from collections import Counter
from collections.abc import Collection
from math import prod
from typing import cast

from tosa_schema.limits import Limits
from tosa_schema.migrating.splice.edits import Edits
from tosa_schema.mlir.constants import Constants, is_elided
from tosa_schema.mlir.elements import element_of, is_quantized, shape_of, storage_text
from tosa_schema.mlir.literals import elided_literal, literal
from tosa_schema.mlir.syntax import Elements, Operation, Span, Split, Type
from tosa_schema.spec.releases import release_traits
from tosa_schema.spec.tensors import Array


class Literals:
    """Reads and respells the literals of one split, whose text is that of `releases`."""

    def __init__(
        self, split: Split, edits: Edits, releases: Collection[int], llvm: int, limits: Limits
    ) -> None:
        self._split, self._edits, self._releases, self._llvm = split, edits, releases, llvm
        self._traits = release_traits(llvm)
        self._constants = Constants(split.resources, limits)
        self._respelled: set[Span] = set()
        self._inlined: set[str] = set()

    def array(self, operation: Operation) -> Array | None:
        """The values of a constant. None if they are elided, or no tensor's."""
        if (elements := literal_of(operation)) is None:
            return None
        return self._constants.array(elements, _result(operation), self._releases)

    def respell(self, operation: Operation, notes: Counter[str]) -> None:
        """Edit the literal where it stands, which may be in an alias."""
        if (elements := literal_of(operation)) is None or elements.span in self._respelled:
            return
        result = _result(operation)
        other = result if result and _is_other(elements.type, result) else None
        type = other or elements.type
        element = element_of(type)
        if is_elided(elements, self._split.resources):
            if not other and (elements.kind == "opaque") != self._traits.resources:
                return
            text, note = elided_literal(type.text, self._llvm), "elided weights were respelled"
        elif element and (other or self._is_misread(elements)):
            array = self._constants.array(elements, result, self._releases)
            assert array is not None
            text, note = literal(array, element), "a literal was written anew"
            self._inlined.add(elements.text if elements.kind == "dense_resource" else "")
        else:
            return
        self._edits.replace(elements.span, text)
        self._respelled.add(elements.span)
        notes[note] += 1

    def _is_misread(self, elements: Elements) -> bool:
        if elements.kind == "dense_resource":
            return not self._traits.resources
        if elements.type_first:
            return not self._traits.clauses
        start, end = elements.payload
        if storage_text(elements.type) != "i1" or self._edits.text.find('"', start, end) < 0:
            return False
        count, size = prod(shape_of(elements.type) or ()), (end - start - len('"0x"')) // 2
        was_packed = all(release_traits(release).packed_bools for release in self._releases)
        if self._traits.packed_bools:
            return size != (count + 7) // 8
        return was_packed or size != count

    def drop_inlined_resources(self) -> None:
        """Remove the section of resources, if all of them now stand in their constants."""
        resources, text = self._split.resources, self._edits.text
        if resources and {name.strip('"') for name in self._inlined} >= resources.keys():
            start = text.rindex("{-#", 0, min(resources.values()).start)
            end = text.index("#-}", max(resources.values()).end) + len("#-}")
            self._edits.remove_statement(Span(start, end))


def literal_key(operation: Operation) -> str | None:
    """The attribute with the literal of a constant, or with the initial value of a variable."""
    for key in ("values", "value", "initial_value"):
        if isinstance(operation.attributes.get(key), Elements):
            return key
    return None


def literal_of(operation: Operation) -> Elements | None:
    return cast("Elements | None", operation.attributes.get(literal_key(operation) or ""))


def _result(operation: Operation) -> Type | None:
    return operation.result_types[0] if operation.result_types else None


def _is_other(literal: Type, result: Type) -> bool:
    """Whether a constant's result has another type than its literal, as old releases allowed."""
    if result.name != "tensor" or literal.text == result.text:
        return False
    is_static = result.shape is not None and None not in result.shape
    if is_static and result.shape != literal.shape:
        return True
    stored, wanted = storage_text(literal), storage_text(result)
    return stored.lstrip("u") != wanted.lstrip("u") if is_quantized(result) else stored != wanted
