"""MLIR text as a tree with spans. It knows the shapes of custom forms, but no TOSA operator."""

from typing import TYPE_CHECKING

from tosa_schema.lazy import exports

__all__ = [
    "Alias",
    "Argument",
    "Array",
    "Attribute",
    "BasicBlock",
    "Document",
    "Elements",
    "Form",
    "Function",
    "Keyword",
    "Number",
    "Operation",
    "Position",
    "Record",
    "Region",
    "SourceText",
    "Span",
    "Split",
    "Symbol",
    "TextError",
    "Type",
    "Unit",
    "Value",
    "key_name",
    "looks_like_mlir",
    "parse",
    "quote",
    "string_bytes",
    "symbol_name",
    "unquote",
    "value_name",
]

if TYPE_CHECKING:
    from tosa_schema.mlir.syntax.names import (
        key_name,
        quote,
        string_bytes,
        symbol_name,
        unquote,
        value_name,
    )
    from tosa_schema.mlir.syntax.parser import looks_like_mlir, parse
    from tosa_schema.mlir.syntax.source import Position, SourceText, Span, TextError
    from tosa_schema.mlir.syntax.tree import (
        Alias,
        Argument,
        Attribute,
        BasicBlock,
        Document,
        Form,
        Function,
        Operation,
        Region,
        Split,
    )
    from tosa_schema.mlir.syntax.values import (
        Array,
        Elements,
        Keyword,
        Number,
        Record,
        Symbol,
        Type,
        Unit,
        Value,
    )
else:
    __getattr__, __dir__ = exports(
        __name__,
        {
            "names": "key_name quote string_bytes symbol_name unquote value_name",
            "parser": "looks_like_mlir parse",
            "source": "Position SourceText Span TextError",
            "tree": "Alias Argument Attribute BasicBlock Document Form "
            "Function Operation Region Split",
            "values": "Array Elements Keyword Number Record Symbol Type Unit Value",
        },
    )
