"""A bad call raises at once, and leaves no trace."""

import inspect
import random

import numpy as np
import pytest

import tosa_schema as ts
from tosa_schema.builder import Builder
from tosa_schema.ops.registry import declarations, exists

WEIGHTS = np.ones((2, 3, 3, 3), np.int8)
FAULTS = [
    ("ConvOutputShapeNonInteger", lambda b, x: b.conv2d(x, WEIGHTS, stride=2)),
    ("OperandShapeMismatch", lambda b, x: b.conv2d(x, WEIGHTS[..., :2])),
    ("ConvBiasShapeMismatch", lambda b, x: b.conv2d(x, WEIGHTS, [1, 2, 3])),
    ("WrongBiasType", lambda b, x: b.conv2d(x, WEIGHTS, np.int8([1, 2]))),
    ("WrongAccumulatorType", lambda b, x: b.conv2d(x, WEIGHTS, acc_type="INT48")),
    ("WrongParameterLength", lambda b, x: b.conv2d(x, WEIGHTS, pad=(1, 1))),
    ("WrongParameterLength", lambda b, x: b.clamp(x, [1, 2])),
    ("WrongParameterLength", lambda b, x: b.rescale(x, "INT8", [1] * 4, 30)),
    ("InvalidDimension", lambda b, x: b.conv2d(x, WEIGHTS, dilation=4)),
    ("InvalidDimension", lambda b, x: b.tile(x, [2**31, 1, 1, 1])),
    ("InvalidDimension", lambda b, x: b.input("z", "INT8", [-1, 3])),
    ("InvalidDimension", lambda b, x: b.const([])),
    ("ParameterOutOfRange", lambda b, x: b.conv2d(x, WEIGHTS, input_zp=128)),
    ("ParameterOutOfRange", lambda b, x: b.max_pool2d(x, 8, stride=2**31)),
    ("ParameterOutOfRange", lambda b, x: b.clamp(x, 0, 255)),
    ("ParameterOutOfRange", lambda b, x: b.pad(x, [0] * 8, 0.5)),
    ("WrongInputType", lambda b, x: b.add(x, x)),
    ("WrongInputType", lambda b, x: b.clamp(b.const(np.uint8([200])), 0, 1)),
    ("WrongInputType", lambda b, x: b.identity(b.const_shape([1]))),
    ("WrongOutputType", lambda b, x: b.cast(x, "INT8")),
    ("RankMismatch", lambda b, x: b.mul(x, b.const(np.int8([1, 2, 3])))),
    ("BroadcastShapesMismatch", lambda b, x: b.mul(x, [1, 2])),
    ("AxisSmallerZero", lambda b, x: b.reduce_max(x, -1)),
    ("TensorSizeInputOutputMismatch", lambda b, x: b.reshape(x, [5])),
    ("InputZeroPointNotZero", lambda b, x: b.negate([1], input_zp=1)),
    ("ShiftOutOfRange", lambda b, x: b.mul(x, x, shift=1)),
    ("DivisionByZero", lambda b, x: b.div_shape([1], [0])),
    ("ConcatNoInputList", lambda b, x: b.concat([], 0)),
    ("CondIfCondNotMatchingBool", lambda b, x: b.cond_if(1, lambda: x, lambda: x)),
    ("CondIfOutputListElseGraphMismatch", lambda b, x: b.cond_if(True, lambda: x, lambda: (x, x))),
    ("WrongInputType", lambda b, x: b.cond_if(True, lambda: b.negate(x), lambda: b.exp(x))),
    (
        "InputListBodyGraphOutputMismatch",
        lambda b, x: b.while_loop(lambda t: t, lambda t: x, [True]),
    ),
]
MISUSES = [
    ("the name 'x' is taken", lambda b, x: b.input("x", "INT8", [1])),
    ("the name 'y' is taken", lambda b, x: b.output("y", x)),
    ("the name is empty", lambda b, x: b.output("", x)),
    ("UTF-8", lambda b, x: b.input("\ud800", "INT8", [1])),
    ("choose from BOOL", lambda b, x: b.input("z", "float", [1])),
    ("expected an integer", lambda b, x: b.input("z", "INT8", [None, 3])),
    ("expected an integer", lambda b, x: b.max_pool2d(x, 1.5)),
    ("choose from PROPAGATE", lambda b, x: b.argmax(x, 0, nan_mode="skip")),
    ("another Builder", lambda b, x: b.abs(Builder().input("x", "INT32", [1]))),
    ("not a variable", lambda b, x: b.variable_write(x, x)),
    ("outside of branches", lambda b, x: b.cond_if(True, lambda: b.output("z", x), lambda: x)),
    ("not a supported version", lambda b, x: b.build("2.0")),
]


def started():
    b = Builder()
    x = b.input("x", "INT8", [1, 8, 8, 3])
    b.output("y", b.negate(x))
    return b, x


@pytest.mark.parametrize(("code", "call"), FAULTS)
def test_a_broken_rule_raises_with_the_validators_diagnostic(code, call):
    b, x = started()
    with pytest.raises(ts.InvalidGraphError, match=code) as caught:
        call(b, x)
    assert code in [error.code for error in caught.value.report.errors]
    assert b.build() == started()[0].build()


@pytest.mark.parametrize(("message", "call"), MISUSES)
def test_a_misuse_raises(message, call):
    b, x = started()
    with pytest.raises(ts.UsageError, match=message):
        call(b, x)
    assert b.build() == started()[0].build()


def test_a_variable_takes_only_its_own_type():
    b = Builder()
    with pytest.raises(ts.InvalidGraphError, match="WrongOutputType"):
        b.variable_write(b.variable("v", "UINT8", [1]), b.input("x", "INT8", [1]))


def test_a_graph_needs_an_output():
    with pytest.raises(ts.UsageError, match="no output"):
        Builder().build()


def test_a_value_has_no_truth():
    with pytest.raises(TypeError, match="cond_if"):
        bool(started()[1])


def test_whatever_the_arguments_a_call_is_refused_cleanly_or_builds():
    rng, accepted = random.Random(0), 0
    for name in sorted(declarations()) * 40:
        b, x = started()
        values = [x, b.input("f", "FP32", [1, 2, 2]), b.const_shape([2]), b.const([[1]])]
        values += [b.variable("v", "INT8", [1], 0), b.const(np.uint8([1])), b.const(True)]
        junk = [None, 0, 1, -1, 2**40, 0.5, "INT8", "", [], [1], [1, 1], [[1]], b"", [x], [0] * 8]
        method = getattr(b, name.lower())
        arguments = {
            parameter.name: rng.choice(rng.choice([values, junk]))
            for parameter in inspect.signature(method).parameters.values()
            if parameter.default is parameter.empty or rng.random() < 0.15
        }
        try:
            method(**arguments)
        except ts.TosaError:
            continue
        accepted += 1
        try:
            graph = b.build("1.0")
        except ts.MigrationError:  # a later operator may have no exact form there
            assert not exists(name, "1.0"), (name, arguments)
            graph = b.build(declarations()[name].since)
        assert ts.validate(graph).diagnostics == (), (name, arguments)
    assert accepted > 100
