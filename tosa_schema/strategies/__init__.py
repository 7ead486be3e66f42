"""Hypothesis strategies for TOSA graphs. They need the `fuzz` extra."""

from typing import TYPE_CHECKING

from tosa_schema.lazy import exports

try:
    import hypothesis  # noqa: F401
except ImportError as error:
    raise ImportError(
        "the strategies need Hypothesis; in a checkout of tosa-schema, run: pip install '.[fuzz]'",
        name="hypothesis",
    ) from error

__all__ = ["documents", "graphs", "inputs", "invalid_graphs"]

if TYPE_CHECKING:
    from tosa_schema.strategies.data import inputs
    from tosa_schema.strategies.invalid import invalid_graphs
    from tosa_schema.strategies.valid import graphs
    from tosa_schema.strategies.wire import documents
else:
    __getattr__, __dir__ = exports(
        __name__,
        {"data": "inputs", "invalid": "invalid_graphs", "valid": "graphs", "wire": "documents"},
    )
