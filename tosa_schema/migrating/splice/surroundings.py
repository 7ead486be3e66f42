"""What stands around the TOSA operators: `func` and its kin, and aliases."""

import re
from collections import Counter

from tosa_schema.migrating.splice.edits import Edits
from tosa_schema.mlir.syntax import Attribute, Operation, Span, Split, Symbol, quote
from tosa_schema.spec.releases import release_traits

# Before the `func` dialect: the name in the generic form, and in the custom form.
_OLD_NAMES = {
    "func.func": ("builtin.func", "func"),
    "func.return": ("std.return", "return"),
    "func.call": ("std.call", "call"),
    "func.constant": ("std.constant", "constant"),
}
KIN = frozenset({*_OLD_NAMES, "builtin.module", "arith.constant"})
_TARGET = "tosa.target_env"
_COMMA = re.compile(r"\s*+,\s*+")


class Surroundings:
    """Respells them in one split."""

    def __init__(self, split: Split, edits: Edits, llvm: int, notes: Counter[str]) -> None:
        self._split = split
        self._edits, self._traits, self._notes = edits, release_traits(llvm), notes

    def respell(self, operation: Operation, parent: Operation | None, since: int) -> None:
        """Respell one of `KIN`. `since` counts the edits before those of its literal."""
        is_generic = operation.form in ("generic", "properties")
        name = self._name(operation, parent, is_generic=is_generic)
        if name != operation.name:
            self._edits.replace(operation.name_span, quote(name) if is_generic else name)
            self._notes[f"{operation.name} became {name}"] += 1
        if is_generic and operation.kind == "func.func":
            self._rename_type(operation)
        if _TARGET in operation.attributes and not self._traits.target_env:
            self._drop(operation, _TARGET)
        if operation.form == "properties" and not self._traits.properties:
            self._merge_properties(operation, since)

    def _name(self, operation: Operation, parent: Operation | None, *, is_generic: bool) -> str:
        kind = operation.kind
        if kind == "arith.constant" and isinstance(operation.attributes.get("value"), Symbol):
            kind = "func.constant"
        if kind == "builtin.module":
            return kind if is_generic else operation.name
        if kind not in _OLD_NAMES:
            return kind
        if not self._traits.func_dialect:
            is_old = not operation.name.startswith("func.") and not is_generic
            return operation.name if is_old else _OLD_NAMES[kind][not is_generic]
        # The name of a function's own dialect may be left out, but not within a loop.
        is_in_function = parent is not None and parent.kind == "func.func"
        is_short = not is_generic and kind != "func.func" and "." not in operation.name
        return operation.name if is_short and is_in_function else kind

    def _rename_type(self, function: Operation) -> None:
        key = "function_type" if self._traits.func_dialect else "type"
        for entry in function.entries.values():
            if entry.name in ("type", "function_type"):
                start = entry.span.start
                written = (
                    self._edits.text[start : entry.value_span.start].partition("=")[0].rstrip()
                )
                if written != key:
                    self._edits.replace(Span(start, start + len(written)), key)
                    self._notes[f"a function's {written} became {key}"] += 1
                return

    def _drop(self, operation: Operation, name: str) -> None:
        start, end = operation.entries[name].span
        if comma := _COMMA.match(self._edits.text, end):
            end = comma.end()
        elif len(entries := _placed(operation, "dictionary")) > 1:
            start = entries[-2].span.end
        self._edits.replace(Span(start, end), "")
        self._notes[f"{name} was dropped"] += 1

    def _merge_properties(self, operation: Operation, since: int) -> None:
        edits, text = self._edits, self._edits.text
        properties, others = _placed(operation, "properties"), _placed(operation, "dictionary")
        opening = text.index("<{", operation.name_span.end)
        end = text.index("}>", properties[-1].span.end if properties else opening) + 2
        moved = edits.take(Span(opening + 2, end - 2), since)
        edits.replace(Span(opening - (text[opening - 1] == " "), end), "")
        if properties and others:
            edits.insert(others[0].span.start, f"{moved}, ")
        elif properties:
            edits.insert(operation.types_start, f"{{{moved}}} ")
        self._notes["properties became attributes"] += 1

    def respell_aliases(self) -> None:
        for name, alias in self._split.aliases.items():
            if name.startswith("!") and bool(alias.keyword) == self._traits.plain_aliases:
                if alias.keyword:
                    self._edits.replace(alias.keyword, "")
                else:
                    self._edits.insert(alias.value_span.start, "type ")
                self._notes["an alias of a type was respelled"] += 1
            elif not self._traits.nested_locations and self._has_aliases(alias.value_span):
                self._write_out(alias.value_span)

    def _has_aliases(self, span: Span) -> bool:
        text = self._edits.text
        return text.startswith("loc", span.start) and text.find("#", *span) >= 0

    def _write_out(self, span: Span) -> None:
        location = self._split.location(span)
        if location and location != self._edits.text[span.start : span.end]:
            self._edits.replace(span, location)
            self._notes["the aliases within a location were written out"] += 1


def _placed(operation: Operation, place: str) -> list[Attribute]:
    return [entry for entry in operation.entries.values() if entry.place == place]
