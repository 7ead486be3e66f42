"""Finds the functions of a text, and gives them one shape for all their spellings."""

from collections.abc import Iterator, Mapping, Sequence

from tosa_schema.mlir.syntax.source import SourceText
from tosa_schema.mlir.syntax.tree import Argument, Function, Operation
from tosa_schema.mlir.syntax.values import Type, Value


def functions(
    source: SourceText, operations: Sequence[Operation], parents: tuple[Operation, ...] = ()
) -> Iterator[Function]:
    """Yield the functions among and inside `operations`."""
    for operation in operations:
        if operation.kind == "func.func":
            yield _function(source, operation, parents)
        for region in operation.regions:
            for block in region.blocks:
                yield from functions(source, block.operations, (*parents, operation))


def _function(source: SourceText, operation: Operation, parents: tuple[Operation, ...]) -> Function:
    attributes = operation.attributes
    name, visibility = attributes.get("sym_name"), attributes.get("sym_visibility", "public")
    type_ = attributes.get("function_type", attributes.get("type"))
    if not isinstance(name, str) or not isinstance(visibility, str):
        raise source.error(operation.start, "a function needs strings for its name and visibility")
    if not isinstance(type_, Type) or type_.name != "function":
        raise source.error(operation.start, "a function needs a function_type")
    body = operation.regions[0] if operation.regions else None
    if body and not body.blocks[0].operations and not body.blocks[0].arguments:
        body = None  # The generic form gives a declaration an empty region.
    unnamed = [Argument("", each, operation.start) for each in type_.inputs]
    arguments = body.blocks[0].arguments if body else unnamed
    if [_essence(each.type) for each in arguments] != [_essence(each) for each in type_.inputs]:
        raise source.error(operation.start, "the arguments of this function differ from its type")
    given = _dictionaries(source, operation, "arg_attrs", len(arguments))
    arguments = [each._replace(attributes=own) for each, own in zip(arguments, given, strict=True)]
    results = _dictionaries(source, operation, "res_attrs", len(type_.results))
    return Function(operation, name, visibility, arguments, type_.results, results, body, parents)


def _essence(type_: Type | None) -> object:
    """Return what two spellings of one type share."""
    return type_ and (type_.name, type_.shape, _essence(type_.element))


def _dictionaries(
    source: SourceText, operation: Operation, name: str, count: int
) -> list[Mapping[str, Value]]:
    given = operation.attributes.get(name, ({},) * count)
    if not isinstance(given, tuple) or [type(each) for each in given] != [dict] * count:
        raise source.error(operation.start, f"{name} must be a list of {count} dictionaries")
    return [each for each in given if isinstance(each, dict)]
