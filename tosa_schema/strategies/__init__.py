"""Hypothesis strategies for TOSA graphs. They need the `fuzz` extra."""

try:
    import hypothesis  # noqa: F401
except ImportError as error:
    raise ImportError(
        "the strategies need Hypothesis; in a checkout of tosa-schema, run: pip install '.[fuzz]'",
        name="hypothesis",
    ) from error

from tosa_schema.strategies.data import inputs
from tosa_schema.strategies.invalid import invalid_graphs
from tosa_schema.strategies.valid import graphs
from tosa_schema.strategies.wire import documents

__all__ = ["documents", "graphs", "inputs", "invalid_graphs"]
