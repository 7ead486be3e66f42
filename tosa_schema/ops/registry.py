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
OPERATORS: dict[str, Operator] = {op.name: op for family in _FAMILIES for op in family.OPERATORS}


@cache
def exists(name: str, version: str) -> bool:
    found = OPERATORS.get(name)
    return bool(
        found and between(version, found.since, found.until) and version not in found.absent
    )


@cache
def operator(name: str, version: str) -> Operator:
    """An operator as one version has it."""
    OPERATORS[name].check_names()
    return OPERATORS[name].at(version)


def operators(version: str) -> list[Operator]:
    return [operator(name, version) for name in sorted(OPERATORS) if exists(name, version)]
