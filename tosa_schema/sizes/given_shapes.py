"""The shapes that a caller gives to a graph's inputs and variables, checked and completed."""

from collections.abc import Mapping
from difflib import get_close_matches
from operator import index
from typing import Any

from tosa_schema.errors import InputError
from tosa_schema.ir import NormalizedGraph, Value
from tosa_schema.ops.unknown_size import UNKNOWN_IN_FILE, may_be_equal
from tosa_schema.spec.dtypes import RANGES
from tosa_schema.spec.tensors import MAX_RANK, Shape
from tosa_schema.text import listed, quoted
from tosa_schema.validator.unknown_sizes import (
    declaration,
    described,
    is_dynamic,
    is_open,
    shape_flags,
    variables_of,
)

LARGEST_SIZE = RANGES["INT32"][1]
"""The largest size that a file can hold."""
_NAMES_SHOWN = 8  # the nearest name to each is searched among all


def choose_shapes(graph: NormalizedGraph, given: object, batch: object) -> dict[Value, Shape]:
    """A shape for every input, and for those of `variables_of` that the caller has settled."""
    if not isinstance(given, Mapping):
        raise InputError(f"the shapes are a {type(given).__name__}, expected a dict by name")
    variables = variables_of(graph)
    named = {value.name: value for value in variables.values()} | variables
    named |= {value.name: value for value in graph.inputs}
    unknown = [name for name in given if name not in named]
    problems = [_no_such_input(name, named) for name in unknown[:_NAMES_SHOWN]]
    shapes, dynamic = {}, is_dynamic(graph)
    for name in filter(named.__contains__, given):
        try:
            shapes[named[name]] = _checked(given[name], named[name], dynamic=dynamic)
        except InputError as error:
            problems.append(str(error))
    if problems:
        takes = described(graph.inputs) or "no inputs"
        raise InputError(f"{'; '.join(problems)}. The graph takes {takes}")

    rest = [value for value in (*graph.inputs, *variables.values()) if value not in shapes]
    if batch is not None:
        shapes |= _with_batch(graph, rest, _sizes([batch], "the batch size")[0])
    missing = [value for value in graph.inputs if is_open(value) and value not in shapes]
    if missing:
        raise InputError(
            f"no shape is given for {described(missing)}; pass {shape_flags(missing)}, "
            "or in Python a shape for each name"
        )
    return {value: value.shape for value in graph.inputs} | shapes


def changes_size(value: Value, shape: Shape) -> bool:
    """Whether a shape goes against what the file declares."""
    return value.has_shape and not may_be_equal(value.shape, shape)


def _no_such_input(name: object, named: Mapping[str, Value]) -> str:
    near = get_close_matches(str(name), named, 1)
    return f"there is no input {quoted(str(name))}" + "".join(
        f" (did you mean {quoted(other)}?)" for other in near
    )


def _sizes(given: Any, what: str) -> Shape:
    try:
        if isinstance(given, str | bytes | set | Mapping) or bool in map(type, given := [*given]):
            raise TypeError
        sizes = tuple(map(index, given))
    except TypeError:
        raise InputError(f"{what} must be of integers, as in (4, 3, 32, 32)") from None
    if len(sizes) > MAX_RANK:
        raise InputError(f"{what} has rank {len(sizes)}, expected {MAX_RANK} at most")
    for size in sizes:
        if not 1 <= size <= LARGEST_SIZE:
            shown = size if size.bit_length() < 100 else "a number of over 30 digits"
            raise InputError(f"{what} has {shown}, but a size is from 1 to {LARGEST_SIZE}")
    return sizes


def _checked(given: object, value: Value, *, dynamic: bool) -> Shape:
    what = f"the shape of {quoted(value.name)}"
    shape = _sizes(given, what)
    if not changes_size(value, shape):
        return shape
    if len(shape) != len(value.shape):
        raise InputError(f"{what} is {listed(shape)}, expected rank {len(value.shape)}")
    if value.type == "SHAPE" or value.data:
        raise InputError(f"{what} cannot change: its values belong to {declaration(value)}")
    if dynamic:  # the converter has said which axes are free, and built on the others
        raise InputError(
            f"{what} is {listed(shape)}, but only the unknown sizes of {declaration(value)} can be "
            "chosen; to change another one, specialize the static result again"
        )
    return shape


def _with_batch(graph: NormalizedGraph, values: list[Value], batch: int) -> dict[Value, Shape]:
    """The shapes of the `values` whose first axis is their only unknown one."""
    firsts = {value.shape[0] for value in (*graph.inputs, *values) if value.shape}
    if firsts.isdisjoint((UNKNOWN_IN_FILE, batch)):
        raise InputError(
            f"the batch size sets only a first axis that is unknown, and the graph takes "
            f"{described(graph.inputs) or 'no inputs'}; give whole shapes, as with --shape"
        )
    return {
        value: (batch, *value.shape[1:])
        for value in values
        if value.shape[:1] == (UNKNOWN_IN_FILE,) and UNKNOWN_IN_FILE not in value.shape[1:]
    }
