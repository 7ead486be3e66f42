"""Results that a version fixes within the bound on the error, or allows beyond it."""

import json
from pathlib import Path

import numpy as np
import pytest

import tosa_schema as ts
from tests.suites.cases import change, typed, verdict, write_test
from tests.suites.test_precision import SINGLE, elementwise, passes

INF, NAN, LARGEST = np.inf, np.nan, 3.4028235e38
EXP = {"mode": "ABS_ERROR", "abs_error_info": {"base_bound": 3}}
PRODUCT = {"mode": "REDUCE_PRODUCT", "reduce_product_info": {"n": 4}}


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize(
    ("op", "operands", "rule"),
    [
        ("POW", (LARGEST, 8), {"mode": "PRECOMPUTED"}),
        ("POW", (LARGEST, 9), {"mode": "PRECOMPUTED"}),  # infinite in FP64 too
        ("EXP", (705,), EXP),
        ("EXP", (1000,), EXP),
    ],
)
def test_an_overflow_must_be_infinite(op, operands, rule, given):
    elementwise("1.0", op, "FP32", *operands, rules={"y": rule} if given else None)
    assert [y for y in (INF, 0, -1, LARGEST, -INF, NAN) if passes("1.0", "FP32", [y])] == [INF]


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize("op", ["SIGMOID", "TANH"])
def test_an_infinite_operand_does_not_lift_the_bound(op, given):
    elementwise("1.0", op, "FP32", INF, rules={"y": {"mode": "ABS_ERROR"}} if given else None)
    assert [y for y in (1, 0, -1, INF, NAN) if passes("1.0", "FP32", [y])] == [1]


@pytest.mark.parametrize(
    ("version", "op", "operands", "right", "wrong"),
    [
        ("1.0", "NEGATE", (0.0,), -0.0, 0.0),
        ("0.60", "ABS", (-0.0,), 0.0, -0.0),
        ("1.0", "CEIL", (-0.0,), -0.0, 0.0),
        ("0.80", "RECIPROCAL", (-INF,), -0.0, 0.0),
        ("0.80", "EXP", (0,), 1, 1 + SINGLE),
        ("1.0", "COS", (0,), 1, 1.0002),
        ("1.0", "SIN", (-0.0,), -0.0, 0.0),
        ("1.0", "SIGMOID", (0,), 0.5, 0.5 + SINGLE / 2),
        ("1.0", "TANH", (0,), 0, 5e-8),
        ("0.90", "TANH", (0,), 5e-8, 1e-7),  # which has no table yet
        ("1.0", "MUL", (-1e-30, 1e-10), -0.0, 0.0),
        ("0.80", "MUL", (1e-40, 1e30), 0, 1e-11),  # a subnormal operand may be flushed
        ("0.80", "ADD", (1, -1), 0, 1e-38),
        ("0.80", "ADD", (1, SINGLE / 2), 1, 1 + SINGLE),
        ("0.90", "ADD", (1, SINGLE / 2), 1 + SINGLE, 1 + 2 * SINGLE),
    ],
)
def test_a_fixed_result(version, op, operands, right, wrong):
    if op == "NEGATE":
        text = "input a FP32[1]\nconst z FP32[1] 0\ny FP32[1] = NEGATE a z z | Negate\noutput y"
        write_test("a", version, text, {"a": np.float32(operands)})
    else:
        elementwise(version, op, "FP32", *operands)
    assert passes(version, "FP32", [right])
    assert not passes(version, "FP32", [wrong])


def test_a_rule_of_the_test_ignores_the_sign_of_zero_as_arms_verifier_does():
    elementwise("1.0", "ABS", "FP32", -0.0, rules={"y": {"mode": "EXACT"}})
    assert passes("1.0", "FP32", [-0.0])


@pytest.mark.parametrize(
    ("version", "x", "allowed"),
    [("0.50", 2.5, [2, 3]), ("0.50", 2.25, [2]), ("0.60", 2.5, [2]), ("1.0", NAN, [1, 2, 3, 4])],
)
def test_a_cast_to_an_integer(version, x, allowed):
    text = f"input x FP32[2]\ny INT8[2] = CAST x {'| Cast' * (version == '1.0')}\noutput y"
    write_test("a", version, text, {"x": np.float32([x, 7])})
    assert [y for y in (1, 2, 3, 4) if passes(version, "INT8", [y, 7])] == allowed
    assert not passes(version, "INT8", [2, 8])


@pytest.mark.parametrize("version", ["1.0", "1.1"])
@pytest.mark.parametrize(
    ("type", "operator", "usual", "by_sign", "never"),
    [
        ("BOOL", "[2] = EQUAL x z | Equal", [1, 1], [0, 1], [1, 0]),
        ("BOOL", "[2] = GREATER z x | Greater", [0, 0], [1, 0], [0, 1]),
        ("BOOL", "[2] = GREATER_EQUAL x z | GreaterEqual", [1, 1], [0, 1], [1, 0]),
        ("INT32", "[] = ARGMAX x | ArgMax axis=0 nan_mode=PROPAGATE", 0, 1, 2),
    ],
)
def test_the_sign_of_zero_may_count_from_1_1(version, type, operator, usual, by_sign, never):
    text = f"input x FP32[2]\nconst z FP32[1] 0\ny {type}{operator}\noutput y"
    write_test("a", version, text, {"x": np.float32([-0.0, 0.0])})
    verdicts = [passes(version, type, y) for y in (usual, by_sign, never)]
    assert verdicts == [True, version == "1.1", False]


def product(version, factors, **options):
    table = "ReduceProduct" if version >= "1.0" else "Axis"
    text = f"input x FP32[4]\ny FP32[1] = REDUCE_PRODUCT x | {table} axis=0\noutput y"
    write_test("a", version, text, {"x": np.float32(factors)}, **options)


@pytest.mark.parametrize(
    ("version", "factors", "allowed"),
    [
        ("0.80", (1e30, 1e30, 1e-30, 1), ["inf"]),
        ("0.80", (1e-30, 1e-30, 1e30, 1e30), ["inf", "nan", "0"]),
        ("0.80", (1e30, 1e30, 1, 1), ["inf"]),
        ("0.80", (0, 2, 1, 1), ["0"]),
        ("1.0", (1e30, 1e30, 1e-30, 1), []),
        ("1.0", (INF, 2, 1, 1), ["inf"]),
        ("1.1", (-1e30, 1e30, 1e-30, 1), ["-inf"]),
        ("1.1", (1e-30, 1e-30, 1e30, 1), ["0"]),
        ("1.1", (1e-30, 1e-30, 1e30, 1e30), ["inf", "nan", "0"]),
        ("1.1", (1.1, 2.3, 3.7, 0.1), []),
    ],
)
def test_a_partial_product_may_leave_the_range(version, factors, allowed):
    product(version, factors)
    special = ("inf", "-inf", "nan", "0")
    assert [y for y in special if passes(version, "FP32", [float(y)])] == allowed


def test_a_long_product_whose_bound_overflows_need_not_be_exact():
    factors = np.float32([1e-30, 1e-30, 1e30, 1e30] + [1.0001] * 2000)
    text = "input x FP32[2004]\ny FP32[1] = REDUCE_PRODUCT x | ReduceProduct axis=0\noutput y"
    write_test("a", "1.1", text, {"x": factors})
    assert passes("1.1", "FP32", [factors.astype(np.float64).prod()])


@pytest.mark.parametrize("bounds_file", [False, True])
def test_a_bounds_file_selects_the_newer_rule_for_products(bounds_file):
    needs = {"bounds_file_required": bounds_file}
    product("1.1", (1e30, 1e30, 1e-30, 1), rules={"y": PRODUCT}, test_requirements=needs)
    assert passes("1.1", "FP32", [INF]) == bounds_file


def convolution(version, type, weight, **options):
    window = "pad=[1,1,0,0] stride=[1,1] dilation=[1,1]"
    tail = f"z z | Conv2d {window} acc_type=FP32" if version >= "1.0" else f"| Conv {window}"
    text = f"""input x {type}[1,2,1,1]\ninput w {type}[1,3,1,1]\nconst b {type}[1] 1
        const z {type}[1] 0\ny {type}[1,2,1,1] = CONV2D x w b {tail}\noutput y"""
    inputs = {"x": np.ones((1, 2, 1, 1)), "w": np.reshape(weight, (1, 3, 1, 1))}
    write_test("a", version, text, {name: typed(type, x) for name, x in inputs.items()}, **options)


@pytest.mark.parametrize("version", ["0.90", "1.0"])
def test_padding_may_be_multiplied_from_1_0(version):
    convolution(version, "FP32", [INF, 1, 1])
    results = np.reshape([[3, INF], [NAN, INF], [3, 0]], (3, 1, 2, 1, 1))
    assert [passes(version, "FP32", y) for y in results] == [True, version == "1.0", False]


def test_a_sum_keeps_an_infinite_term():
    convolution("1.0", "FP32", [1, INF, 1])
    assert passes("1.0", "FP32", np.full((1, 2, 1, 1), INF))
    assert not passes("1.0", "FP32", np.zeros((1, 2, 1, 1)))


@pytest.mark.parametrize(("second", "allowed"), [("FP32", 8), ("FP8E5M2", 8192)])
def test_only_two_narrow_factors_get_the_wide_bound(second, allowed):
    text = f"""input a FP8E4M3[1,1,4]\nconst b {second}[1,1,4] 1\nconst za FP8E4M3[1] 0
        const zb {second}[1] 0\ny FP32[1,1,1] = MATMUL_T a b za zb | MatMulT\noutput y"""
    write_test("a", "1.1", text, {"a": typed("FP8E4M3", np.ones((1, 1, 4)))})
    for units, right in ((allowed, True), (allowed + 2, False)):
        assert passes("1.1", "FP32", [[[4 + units * 2 * SINGLE]]]) == right


@pytest.mark.parametrize(("results", "status"), [(1000, False), (999, True)])
def test_0_90_bounds_the_variance_over_a_thousand_different_results(results, status):
    text = "input x FP32[1000,4]\ny FP32[1000,1] = REDUCE_SUM x | Axis axis=1\noutput y"
    sums = 1024 + np.arange(1000).reshape(-1, 1) % results
    write_test("a", "0.90", text, {"x": np.float32(sums.repeat(4, 1) / 4)})
    assert passes("0.90", "FP32", sums + 2 * 1024 * SINGLE) == status


def carried_rules(version):
    (carried,) = ts.migrate_tests("a", "new", version)
    assert carried.status == "migrated", carried.reason
    descriptor = json.loads(Path("new/desc.json").read_text())
    return carried.reason, descriptor.get("meta", {}).get("compliance", {}).get("tensors")


def test_a_convolution_that_is_carried_in_parts_loses_its_rule():
    rule = {"mode": "DOT_PRODUCT", "dot_product_info": {"s": 0, "ksb": 2}}
    expected = {"y": np.float16([6, 4]).reshape(1, 2, 1, 1)}
    convolution("1.0", "FP16", [1, 2, 3], rules={"y": rule}, expected=expected)
    warning = "'y' loses its rule, as DOT_PRODUCT does not apply in 0.90"
    assert carried_rules("0.90") == (warning, None)
    assert verdict("new")[0] == "pass"


def test_a_rule_that_the_tools_of_the_target_lack_is_dropped_or_replaced():
    convolution("1.0", "FP32", [1, 2, 3], rules={"y": {"mode": "FP_SPECIAL"}})
    assert carried_rules("0.90")[1] is None
    Path("new").rename("first")
    elementwise("1.0", "SIGMOID", "FP32", 1, rules={"y": EXP})
    assert carried_rules("0.90") == ("", {"y": {"mode": "ABS_ERROR", "data_type": "FP32"}})


def test_a_rule_that_never_applied_is_not_dropped_but_an_error():
    elementwise("1.0", "ABS", "FP32", 1)
    change("a", meta={"compliance": {"tensors": {"y": {"mode": "FP_SPECIAL"}}}})
    assert ts.migrate_tests("a", "new", "0.90")[0].status == "failed"


def test_a_product_that_is_carried_to_1_1_asks_for_a_bounds_file():
    product("1.0", (1, 2, 3, 4), rules={"y": PRODUCT})
    carried_rules("1.1")
    assert json.loads(Path("new/desc.json").read_text())["test_requirements"][
        "bounds_file_required"
    ]
