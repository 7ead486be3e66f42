"""DIM, and the arithmetic on shapes. 1.0 has neither."""

from collections.abc import Callable, Iterator

import numpy as np

from tosa_schema.ops import binary, concat, layout, rules
from tosa_schema.ops.arithmetic import outside
from tosa_schema.ops.declaration import (
    Call,
    Code,
    Kernel,
    Operator,
    Rule,
    any_of,
    elementwise_scratch,
    rows,
)
from tosa_schema.spec.dtypes import BLOCK_SCALED, FLOATS, INTS, RANGES, SCALE_TYPE, SCALED
from tosa_schema.spec.signatures import Operand
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.text import listed

_GREATEST = RANGES["SHAPE"][1]
_GREATEST_EXPONENT = 62
_OUT_OF_RANGE = Code(
    "ShapeOperandOutOfRange",
    "Arithmetic on shapes divides a negative number or by less than 1, takes the logarithm of "
    "less than 1, or raises 2 to a power outside 0 to 62, which makes the result unpredictable.",
    "Keep the entries in range, with MAX_SHAPE and MIN_SHAPE if they are computed.",
    "warning",
)


@binary.DIMENSION_MISMATCH.rule()
def _one_length(call: Call) -> str | None:
    inputs, output = call.input_shapes(), call.shapes["output"]
    if set(inputs) != {output}:
        subject = "inputs are" if len(inputs) > 1 else "input is"
        return (
            f"the {subject} {' and '.join(map(listed, inputs))}, and the output is {listed(output)}"
        )
    return None


@rules.WRONG_RANK.rule()
def _all_vectors(call: Call) -> str | None:
    for shape in [*call.input_shapes(), call.shapes["output"]]:
        if len(shape) != 1:
            return f"a shape is declared {listed(shape)}, expected rank 1"
    return None


@Code(
    "ConcatShapeRankZeroInput",
    "An input of CONCAT_SHAPE has no entries.",
    "Leave that input out.",
).rule(since="1.1")
def _no_empty_input(call: Call) -> str | None:
    shapes = call.input_shapes()
    return f"input {shapes.index((0,))} has no entries" if (0,) in shapes else None


@binary.DIMENSION_MISMATCH.rule(spoils=("shape1", "shape2"))
def _asserted_lengths(call: Call) -> str | None:
    first, second = call.length("shape1"), call.length("shape2")
    return f"the shapes have {first} and {second} entries" if first != second else None


@Code(
    "AssertShapesNotEqual",
    "The shapes of ASSERT_EQUAL_SHAPE differ in an entry; with allow_broadcast, in one that "
    "is 1 in neither.",
    "Give the graph's inputs sizes that agree as the model demands.",
).rule()
def _asserted_entries(call: Call) -> str | None:
    first, second = call.params["shape1"], call.params["shape2"]
    for index, (a, b) in enumerate(zip(first, second, strict=False)):
        if a != b and not (1 in (a, b) and call.params["allow_broadcast"]):
            return f"{listed(first)} and {listed(second)} differ in entry {index}"
    return None


def _within(name: Operand, least: int, greatest: int = _GREATEST) -> Rule:
    expected = f"{least} or more" if greatest == _GREATEST else f"{least} to {greatest}"

    @_OUT_OF_RANGE.rule()
    def check(call: Call) -> str | None:
        entry = outside(call.array(name), least, greatest)
        return None if entry is None else f"{name} holds {entry}, expected {expected}"

    return check


def _power_level(call: Call) -> Iterator[tuple[str, str, int]]:
    """A power that no SHAPE holds is beyond every level. Others are measured as results."""
    if "input" in call.node.operands and (call.array("input") > _GREATEST_EXPONENT).any():
        yield "MAX_LOG2_SIZE", "the least size of an entry", _GREATEST + 1


def _joined_length(call: Call) -> Shape:
    return (sum(sum(shape) for shape in call.input_shapes()),)


def _dim(call: Call, input: Array | None = None) -> Array:
    return np.full(call.shapes["output"], call.shapes["input"][call.params["axis"]], np.int64)


_SHAPES = Operator(
    "",
    ("input output",),
    rows("SHAPE", any_profile=True),
    rules=(_all_vectors,),
    scratch=lambda call: 8 * elementwise_scratch(call),  # the entries become Python's integers
    extension="EXT-SHAPE",
    chapter="shape",
    since="1.1",
)


def _arithmetic(name: str, operation: Callable[[Array, Array], Array], *requires: Rule) -> Operator:
    return _SHAPES._replace(
        name=f"{name}_SHAPE",
        columns=("input1 input2 output",),
        infer=lambda call: call.shapes["input1"],
        kernel=binary.exactly(operation),
        size_rules=(_one_length,),
        requires=requires,
    )


def _function(name: str, function: Callable[[int], int], domain: Rule) -> Operator:
    kernel: Kernel = lambda call, x: np.array([*map(function, x.tolist())], np.int64)  # noqa: E731
    return _SHAPES._replace(
        name=f"{name}_SHAPE",
        infer=rules.same_shape,
        kernel=kernel,
        size_rules=(_one_length,),
        requires=(domain,),
    )


def _also_in(version: str, operator: Operator) -> Operator:
    return operator._replace(since=version, absent=("1.0",))


_NATURAL = (_within("input1", 0), _within("input2", 1))
_DIM = Operator(
    "DIM",
    ("input", "output"),
    (
        *rows("BOOL SHAPE", any_profile=True),
        *rows(*(f"{type} SHAPE" for type in INTS + FLOATS)),
        *rows(f"{any_of('INT64', *SCALED, SCALE_TYPE, *BLOCK_SCALED)} SHAPE", since="1.1"),
    ),
    lambda call: (),
    _dim,
    ranks={"input": rules.NOT_SCALAR},
    rules=rules.AXIS_RULES,
    moves_data=True,
    reads_elements=False,
    scratch=rules.no_scratch,
    extension=_SHAPES.extension,
    chapter="shape",
    changes={"0.90": {"infer": lambda call: (1,)}},
)
_CONCAT = _SHAPES._replace(
    name="CONCAT_SHAPE",
    infer=_joined_length,
    kernel=lambda call, *inputs: np.concatenate(inputs),
    rules=(concat.has_inputs, concat.one_input_type, _all_vectors, _no_empty_input),
    size_rules=(rules.output_sizes(concat.CONCAT_SUM_MISMATCH),),
    level=rules.list_lengths,
)
OPERATORS = (
    _also_in("0.80", _DIM),
    _also_in("0.90", _CONCAT),
    _also_in("0.90", _arithmetic("ADD", np.add)),
    _also_in("0.90", _arithmetic("SUB", np.subtract)),
    _also_in("0.90", _arithmetic("MUL", np.multiply)),
    _arithmetic("DIV", binary.divide_towards_zero, binary.divisor_not_zero)._replace(
        domains={"input2": binary.not_zero}, since="0.90", until="0.90"
    ),
    _arithmetic("DIV_FLOOR", np.floor_divide, *_NATURAL),
    _arithmetic("DIV_CEIL", lambda a, b: -(-a // b), *_NATURAL),
    _arithmetic("MOD", np.mod, *_NATURAL),
    _arithmetic("MAX", np.maximum),
    _arithmetic("MIN", np.minimum),
    _function("EXP2", lambda n: 1 << n, _within("input", 0, _GREATEST_EXPONENT))._replace(
        level=_power_level
    ),
    _function("LOG2_CEIL", lambda n: (n - 1).bit_length(), _within("input", 1)),
    _function("LOG2_FLOOR", lambda n: n.bit_length() - 1, _within("input", 1)),
    _SHAPES._replace(
        name="SLICE_SHAPE",
        infer=layout.SLICE.infer,
        kernel=layout.SLICE.kernel,
        fixed_types={"start": ("INT32",), "size": ("INT32",)},
        rules=(_all_vectors, *layout.SLICE.rules),
        size_rules=layout.SLICE.size_rules,
    ),
    Operator(
        "ASSERT_EQUAL_SHAPE",
        kernel=lambda call: (),
        fixed_types={"shape1": ("SHAPE",), "shape2": ("SHAPE",)},
        rules=(_asserted_lengths,),
        size_rules=(_asserted_entries,),
        extension=_SHAPES.extension,
        chapter="shape",
        since="1.1",
    ),
)
