"""DIM, and the arithmetic on shapes that only 0.90 has."""

import numpy as np

from tosa_schema.ops import binary, concat, rules
from tosa_schema.ops.declaration import Call, Kernel, Operator, Rule, rows, rule
from tosa_schema.spec.dtypes import FLOATS, INTS
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.text import listed


@rule(binary.DIMENSION_MISMATCH)
def _one_length(call: Call) -> str | None:
    shapes = [call.shapes["input1"], call.shapes["input2"], call.shapes["output"]]
    if len(set(shapes)) > 1:
        return "the inputs are {} and {}, and the output is {}".format(*map(listed, shapes))
    return None


@rule(rules.WRONG_RANK)
def _all_vectors(call: Call) -> str | None:
    for shape in [*call.input_shapes(), call.shapes["output"]]:
        if len(shape) != 1:
            return f"a shape is declared {listed(shape)}, expected rank 1"
    return None


def _joined_length(call: Call) -> Shape:
    return (sum(sum(shape) for shape in call.input_shapes()),)


def _dim(call: Call, input: Array | None = None) -> Array:
    return np.full(call.shapes["output"], call.shapes["input"][call.params["axis"]], np.int64)


_SHAPES = Operator("", rows=rows("SHAPE"), rules=(_all_vectors,), since="0.90", until="0.90")


def _arithmetic(name: str, kernel: Kernel, *requires: Rule) -> Operator:
    return _SHAPES._replace(
        name=f"{name}_SHAPE",
        columns=("input1 input2 output",),
        infer=lambda call: call.shapes["input1"],
        kernel=kernel,
        size_rules=(_one_length,),
        requires=requires,
    )


OPERATORS = (
    Operator(
        "DIM",
        ("input", "output"),
        rows(*(f"{type} SHAPE" for type in ("BOOL", *INTS, *FLOATS))),
        lambda call: (),
        _dim,
        ranks={"input": rules.NOT_SCALAR},
        rules=rules.AXIS_RULES,
        moves_data=True,
        reads_elements=False,
        scratch=rules.no_scratch,
        since="0.80",
        until="0.90",
        changes={"0.90": {"infer": lambda call: (1,)}},
    ),
    _arithmetic("ADD", binary.exactly(np.add)),
    _arithmetic("SUB", binary.exactly(np.subtract)),
    _arithmetic("MUL", binary.exactly(np.multiply)),
    _arithmetic("DIV", binary.exactly(binary.divide_towards_zero), binary.divisor_not_zero),
    _SHAPES._replace(
        name="CONCAT_SHAPE",
        columns=("input output",),
        infer=_joined_length,
        kernel=lambda call, *inputs: np.concatenate(inputs),
        rules=(concat.has_inputs, concat.one_input_type, _all_vectors),
        size_rules=(rules.output_sizes(concat.CONCAT_SUM_MISMATCH),),
    ),
)
