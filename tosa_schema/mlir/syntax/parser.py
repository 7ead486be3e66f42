"""Text to a `Document`."""

from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.mlir.syntax.tree import Document


def parse(text: str, limits: Limits = DEFAULT_LIMITS) -> Document:
    """Parse MLIR text of any release. Raises `TextError` or `LimitError`."""
    raise NotImplementedError


def looks_like_mlir(text: str) -> bool:
    """Tell whether a text, or its start, is meant as MLIR."""
    raise NotImplementedError
