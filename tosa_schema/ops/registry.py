"""Every operator, by name and version."""

from functools import cache

from tosa_schema.ops import (
    binary,
    block_scaled,
    cast,
    clamp,
    concat,
    control_flow,
    convolution,
    data,
    fourier,
    indexing,
    layout,
    matrix,
    pooling,
    reduction,
    reordering,
    rescale,
    resize,
    shapes,
    unary,
)
from tosa_schema.ops.declaration import Operator
from tosa_schema.spec.versions import between

_FAMILIES = (
    binary, block_scaled, cast, clamp, concat, control_flow, convolution, data, fourier, indexing,
    layout, matrix, pooling, reduction, reordering, rescale, resize, shapes, unary,
)  # fmt: skip
_DECLARATIONS: dict[str, Operator] = {
    op.name: op for family in _FAMILIES for op in family.OPERATORS
}
_UNDECLARED = Operator("")


def declarations() -> dict[str, Operator]:
    """The operators of all versions, by name."""
    return _DECLARATIONS


def declaration(name: str) -> Operator:
    """An operator across its versions. For an unknown name, one that claims nothing."""
    return _DECLARATIONS.get(name, _UNDECLARED)


@cache
def exists(name: str, version: str) -> bool:
    found = _DECLARATIONS.get(name)
    return bool(
        found and between(version, found.since, found.until) and version not in found.absent
    )


@cache
def operator(name: str, version: str) -> Operator:
    """An operator as one version has it."""
    return _DECLARATIONS[name].at(version)


def operators(version: str) -> list[Operator]:
    return [operator(name, version) for name in sorted(declarations()) if exists(name, version)]
