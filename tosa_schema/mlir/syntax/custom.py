"""The custom forms that are understood: those of TOSA, of functions and of constants."""

import re
from collections.abc import Callable

from tosa_schema.mlir.syntax.operations import VALUE, OperationParser
from tosa_schema.mlir.syntax.source import Span
from tosa_schema.mlir.syntax.tree import Argument, Attribute, Operation
from tosa_schema.mlir.syntax.values import Elements, Keyword, Number, Symbol, Type, Value

CustomForm = Callable[[OperationParser, Operation, list[Attribute]], None]
"""Takes what follows the name, fills in the operation, and appends its attributes."""

_CLAUSE = re.compile(r"([a-z_][a-z0-9_]*+)\s*+([(<])")


def _part(parser: OperationParser, name: str, value: Value, start: int) -> Attribute:
    """Return the attribute that the text from `start` up to here stands for."""
    span = Span(start, parser.last)
    return Attribute(name, value, span, span, "syntax")


def _symbol(parser: OperationParser, name: str) -> Attribute:
    start = parser.pos
    return _part(parser, name, parser.symbol(), start)


def _dictionary(parser: OperationParser) -> list[Attribute]:
    return parser.entries("dictionary") if parser.at("{") else []


def _keyword_dictionary(parser: OperationParser) -> list[Attribute]:
    return parser.entries("dictionary") if parser.keyword("attributes") else []


def _clauses(parser: OperationParser, operation: Operation) -> list[Attribute]:
    """Take `key(value) key<WORD>`."""
    clauses = []
    while (match := parser.peek(_CLAUSE)) and match[1] != "loc":
        operation.form = "clauses"
        parser.advance(match.end())
        start = parser.pos
        value = parser.value() if match[2] == "(" else Keyword(parser.name("a keyword"))
        inner = Span(start, parser.last)
        parser.expect(")" if match[2] == "(" else ">")
        clauses.append(
            Attribute(match[1], value, Span(match.start(), parser.last), inner, "clause")
        )
    return clauses


def operator(parser: OperationParser, operation: Operation, written: list[Attribute]) -> None:
    """Take `%a, %b key(value) {key = value} : (A, B) -> R`."""
    operation.operands = parser.uses()
    written += _clauses(parser, operation) + _dictionary(parser)
    parser.signature(operation)


def _terminator(parser: OperationParser, operation: Operation, written: list[Attribute]) -> None:
    """Take `%a, %b : A, B`."""
    written += _dictionary(parser)
    operation.operands = parser.uses()
    written += _dictionary(parser)
    if operation.operands:
        parser.colon(operation)
    parser.set_types(operation, parser.type_list() if operation.operands else (), ())


def _bindings(parser: OperationParser) -> tuple[list[Argument], list[str]]:
    """Take `(%x = %a, %y = %b)` if it is next."""
    arguments, operands = [], []
    for _ in parser.items("(", ")") if parser.at("(") else ():
        name = parser.take(VALUE, "an argument")
        parser.expect("=")
        arguments.append(Argument(name[0], None, name.start()))
        operands.append(parser.use())
    return arguments, operands


def _typed(arguments: list[Argument], types: tuple[Type, ...]) -> list[Argument]:
    return [each._replace(type=type_) for each, type_ in zip(arguments, types, strict=True)]


def _conditional(parser: OperationParser, operation: Operation, written: list[Attribute]) -> None:
    """Take `%c (%x = %a) : C (A) -> R {...} else {...}`, or the older `%c -> (R) {...} ...`."""
    condition = parser.use()
    arguments, operands = _bindings(parser)
    operation.operands = [condition, *operands]
    types = None
    if arguments or parser.at(":"):
        parser.colon(operation)
        types = (parser.type(), *(parser.result_types() if parser.at("(") else ()))
    parser.set_types(operation, types, parser.result_types() if parser.accept("->") else ())
    arguments = _typed(arguments, types[1:] if types else ())
    operation.regions = [parser.region(arguments)]
    if parser.keyword("else"):
        operation.regions = [*operation.regions, parser.region(arguments)]
    written += _keyword_dictionary(parser) or _dictionary(parser)


def _loop(parser: OperationParser, operation: Operation, written: list[Attribute]) -> None:
    """Take `(%x = %a) : (A) -> R {...} do {...}`."""
    arguments, operation.operands = _bindings(parser)
    parser.signature(operation)
    condition = parser.region(_typed(arguments, tuple(operation.operand_types)))
    if not parser.keyword("do"):
        parser.expected("'do'")
    operation.regions = [condition, parser.region()]
    written += _keyword_dictionary(parser)


def _variable(parser: OperationParser, operation: Operation, written: list[Attribute]) -> None:
    """Take `@v = dense<...> : T` or `@v : T`."""
    written += [_symbol(parser, "sym_name"), *_dictionary(parser)]
    if parser.accept("="):
        start = parser.pos
        value = parser.value()
        if not isinstance(value, Elements):
            parser.fail("expected the literal of a tensor", start)
        written += [
            _part(parser, "initial_value", value, start),
            _part(parser, "type", value.type, parser.last),
        ]
    else:
        parser.colon(operation)
        start = parser.pos
        written.append(_part(parser, "type", parser.type(), start))


def _access(parser: OperationParser, operation: Operation, written: list[Attribute]) -> None:
    """Take `@v : T` of a read, or `@v, %x : T` of a write."""
    written += [_symbol(parser, "name"), *_dictionary(parser)]
    operation.operands = [parser.use()] if parser.accept(",") else []
    written += _dictionary(parser)
    parser.colon(operation)
    types = (parser.type(),)
    parser.set_types(operation, *((types, ()) if operation.operands else ((), types)))


def _constant(parser: OperationParser, operation: Operation, written: list[Attribute]) -> None:
    """Take `dense<...> : T`, `1 : i32` or `true`."""
    written += _dictionary(parser)
    start = parser.pos
    value = parser.value()
    written.append(_part(parser, "value", value, start))
    if isinstance(value, Elements | Number) and value.type:
        parser.set_types(operation, (), (value.type,))
    elif isinstance(value, bool):
        parser.set_types(operation, (), (Type("i1", "i1"),))
    elif parser.accept(":"):
        parser.set_types(operation, (), (parser.type(),))


def _cast(parser: OperationParser, operation: Operation, written: list[Attribute]) -> None:
    """Take `%a : A to B`."""
    operation.operands = [parser.use()]
    written += _dictionary(parser)
    parser.colon(operation)
    source = parser.type()
    if not parser.keyword("to"):
        parser.expected("'to'")
    parser.set_types(operation, (source,), (parser.type(),))


def _call(parser: OperationParser, operation: Operation, written: list[Attribute]) -> None:
    """Take `@f(%a) : (A) -> R`."""
    start = parser.pos
    written.append(_part(parser, "callee", Symbol(parser.symbol()), start))
    operation.operands = [parser.use() for _ in parser.items("(", ")")]
    written += _dictionary(parser)
    parser.signature(operation)


def _module(parser: OperationParser, operation: Operation, written: list[Attribute]) -> None:
    """Take `@name attributes {...} {...}`."""
    if parser.at("@"):
        written.append(_symbol(parser, "sym_name"))
    written += _keyword_dictionary(parser)
    operation.regions = [parser.region()]


def _function(parser: OperationParser, operation: Operation, written: list[Attribute]) -> None:
    """Take `private @f(%a: A {...}) -> (R {...}) attributes {...} {...}`."""
    start = parser.pos
    if visibility := parser.keyword("public", "private", "nested"):
        written.append(_part(parser, "sym_visibility", visibility, start))
    written.append(_symbol(parser, "sym_name"))
    start = parser.pos
    arguments = [parser.argument(named=parser.at("%")) for _ in parser.items("(", ")")]
    results = _function_results(parser) if parser.accept("->") else []
    type_ = Type(
        parser.text[start : parser.last],
        "function",
        inputs=tuple(each.type for each in arguments if each.type),
        results=tuple(each.type for each in results if each.type),
    )
    written.append(_part(parser, "function_type", type_, start))
    for name, group in (("arg_attrs", arguments), ("res_attrs", results)):
        if any(each.attributes for each in group):
            written.append(_part(parser, name, tuple(each.attributes for each in group), start))
    written += _keyword_dictionary(parser)
    if parser.at("{") and not parser.at("{-#"):
        operation.regions = [parser.region([each for each in arguments if each.name])]


def _function_results(parser: OperationParser) -> list[Argument]:
    if parser.at("("):
        return [parser.argument(named=False) for _ in parser.items("(", ")")]
    start = parser.pos
    return [Argument("", parser.type(), start)]


CUSTOM_FORMS: dict[str, CustomForm] = {
    "builtin.module": _module,
    "func.func": _function,
    "func.return": _terminator,
    "func.call": _call,
    "arith.constant": _constant,
    "tensor.cast": _cast,
    "tosa.yield": _terminator,
    "tosa.cond_if": _conditional,
    "tosa.while_loop": _loop,
    "tosa.variable": _variable,
    "tosa.variable.read": _access,
    "tosa.variable_read": _access,
    "tosa.variable.write": _access,
    "tosa.variable_write": _access,
}
"""By `Operation.kind`. Every other operation of TOSA has the form of `operator`."""
