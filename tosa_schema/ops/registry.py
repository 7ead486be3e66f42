"""Every operator, by name and version."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module

from tosa_schema.ops.declaration import Operator
from tosa_schema.spec.versions import between

# They are imported in turn until an operator is found, so those that most models use come first.
_FAMILIES = (
    "data", "layout", "convolution", "rescale", "clamp", "unary", "binary", "reordering", "pooling",
    "matrix", "reduction", "concat", "cast", "indexing", "resize", "control_flow", "shapes",
    "fourier", "block_scaled",
)  # fmt: skip


def _in_turn() -> Iterator[Operator]:
    for family in _FAMILIES:
        yield from import_module(f"tosa_schema.ops.{family}").OPERATORS


@cache
def declarations() -> dict[str, Operator]:
    """The operators of all versions, by name."""
    return {op.name: op for op in _in_turn()}


@cache
def _declaration(name: str) -> Operator | None:
    return next((op for op in _in_turn() if op.name == name), None)


@cache
def exists(name: str, version: str) -> bool:
    found = _declaration(name)
    return bool(
        found and between(version, found.since, found.until) and version not in found.absent
    )


@cache
def operator(name: str, version: str) -> Operator:
    """An operator as one version has it."""
    if (found := _declaration(name)) is None:
        raise KeyError(name)
    found.check_names()
    return found.at(version)


def operators(version: str) -> list[Operator]:
    return [operator(name, version) for name in sorted(declarations()) if exists(name, version)]
