"""Every operator, by name and version."""

from functools import cache

from tosa_schema.ops import (
    binary,
    control_flow,
    convolution,
    data,
    indexing,
    layout,
    matrix,
    pooling,
    reduction,
    rescale,
    resize,
    shapes,
    unary,
)
from tosa_schema.ops.declaration import Operator
from tosa_schema.spec.versions import between

OPERATORS: dict[str, Operator] = {
    declaration.name: declaration
    for family in (
        binary,
        control_flow,
        convolution,
        data,
        indexing,
        layout,
        matrix,
        pooling,
        reduction,
        rescale,
        resize,
        shapes,
        unary,
    )
    for declaration in family.OPERATORS
}


def exists(name: str, version: str) -> bool:
    found = OPERATORS.get(name)
    return found is not None and between(version, found.since, found.until)


@cache
def operator(name: str, version: str) -> Operator:
    """An operator as one version has it."""
    return OPERATORS[name].at(version)


def operators(version: str) -> list[Operator]:
    return [operator(name, version) for name in sorted(OPERATORS) if exists(name, version)]
