"""New types in the head of a function, whose other text stays."""

from collections.abc import Sequence

from tosa_schema.errors import MigrationError
from tosa_schema.migrating.splice.edits import Edits
from tosa_schema.mlir.read import Entry
from tosa_schema.mlir.syntax import Span


def retype_function(
    entry: Entry, arguments: Sequence[str | None], results: Sequence[str], edits: Edits
) -> None:
    """An argument that is None keeps its type, and so do the results if none are given."""
    function, text = entry.function, edits.text
    old_inputs = [one.type.text if one.type else "" for one in function.arguments]
    old_results = [type.text for type in function.result_types]
    inputs = [new or old for new, old in zip(arguments, old_inputs, strict=True)]
    results = results or old_results
    if (inputs, results) == (old_inputs, old_results):
        return
    if any(
        op.kind == "func.call" and entry.module.callee(op, function) is function
        for op in entry.split.walk()
    ):
        raise MigrationError("its types change, and another function calls it")
    at = function.operation.start
    for argument, old, new in zip(function.arguments, old_inputs, inputs, strict=True):
        at = _replace_next(edits, argument.start + len(argument.name), old, new)
    if function.operation.form in ("generic", "properties"):
        entries = function.operation.entries
        span = (entries.get("function_type") or entries["type"]).value_span
        returned = results[0] if len(results) == 1 else f"({', '.join(results)})"
        edits.replace(span, f"({', '.join(inputs)}) -> {returned}")
        return
    at = text.find("->", at)
    for old, new in zip(old_results, results, strict=True):
        at = _replace_next(edits, at, old, new)


def _replace_next(edits: Edits, at: int, old: str, new: str) -> int:
    start = edits.text.index(old, at)
    edits.replace(Span(start, start + len(old)), new)
    return start + len(old)
