"""MLIR text as a tree with spans. It knows the shapes of custom forms, but no TOSA operator."""

from tosa_schema.mlir.syntax.names import (
    key_name,
    quote,
    string_bytes,
    symbol_name,
    unquote,
    value_name,
)
from tosa_schema.mlir.syntax.parser import looks_like_mlir, parse
from tosa_schema.mlir.syntax.source import Position, Source, Span, TextError
from tosa_schema.mlir.syntax.tree import (
    Alias,
    Argument,
    Attribute,
    Block,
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

__all__ = [
    "Alias",
    "Argument",
    "Array",
    "Attribute",
    "Block",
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
    "Source",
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
