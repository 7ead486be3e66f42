"""Results just inside and just outside bounds that are worked out here by hand."""

import numpy as np
import pytest

from tests.suites.cases import change, save, typed, verdict, write_test
from tosa_schema.codec.arrays import with_scales

HALF, SINGLE = 2.0**-10, 2.0**-23  # the units in the last place of 1
FP4 = "BS32_FP8UE8M0_FP4E2M1"


def judged(version, type, results):
    """Of the test in `a`, with these results of a back end."""
    for name, result in results.items():
        save(f"mine/{name}", result, type[name] if isinstance(type, dict) else type)
    return verdict("a", results="mine", version=version)


def passes(version, type, values):
    return judged(version, type, {"y": typed(type, values)})[0] == "pass"


def elementwise(version, op, type, *operands, **options):
    names = "ab"[: len(operands)]
    table = f"| {op.title()}" if version >= "1.0" else ""
    table += " nan_mode=PROPAGATE" if table and op in ("MAXIMUM", "MINIMUM") else ""
    text = "".join(f"input {name} {type}[1]\n" for name in names)
    shift = "shift" if op == "MUL" and table else ""
    text += "const shift INT8[1] 0\n" if shift else ""
    table = table or ("| Mul" if op == "MUL" else "")
    text += f"y {type}[1] = {op} {' '.join(names)} {shift} {table}\noutput y"
    inputs = {name: typed(type, [x]) for name, x in zip(names, operands, strict=True)}
    write_test("a", version, text, inputs, **options)


@pytest.mark.parametrize(
    ("version", "op", "type", "operands", "inside", "outside"),
    [
        ("1.0", "ADD", "FP16", (1, HALF / 2), 1 + HALF, 1 + 2 * HALF),
        ("1.0", "ADD", "BF16", (1, 1), 2, 2 + 2**-6),
        ("1.1", "ADD", "BF16", (1, 1), 2 + 2**-6, 2 + 2**-5),
        ("1.0", "ABS", "FP32", (-1,), 1, 1 + SINGLE),
        ("0.80", "RSQRT", "FP32", (1,), 1 + SINGLE, 1 + 2 * SINGLE),
        ("1.0", "RSQRT", "FP32", (1,), 1 + 2 * SINGLE, 1 + 3 * SINGLE),
        ("0.80", "EXP", "FP32", (2**-60,), 1 + 5 * SINGLE, 1 + 6 * SINGLE),
        ("1.0", "EXP", "FP32", (2**-60,), 1 + 3 * SINGLE, 1 + 4 * SINGLE),
        ("1.0", "COS", "FP16", (2**-14,), 1 + 2**-5, 1 + 2**-5 + HALF),
        ("1.0", "POW", "FP32", (2, 0), 1, 1 + SINGLE),
        ("1.0", "ADD", "FP16", (2**-20, 2**-20), 0, 2**-18),  # a subnormal may be flushed
        ("1.0", "ADD", "FP16", (65504, 65504), np.inf, 65504),
        ("1.0", "ADD", "FP32", (np.inf, -np.inf), np.nan, 0),
    ],
)
def test_one_operator_gets_the_rule_of_its_version(version, op, type, operands, inside, outside):
    elementwise(version, op, type, *operands)
    assert passes(version, type, [inside])
    assert not passes(version, type, [outside])


def test_a_failure_gives_the_element_both_values_the_error_and_the_bound():
    elementwise("1.0", "ADD", "FP16", 1, 1)
    assert judged("1.0", "FP16", {"y": np.float16([2.5])})[1] == (
        "'y': 1 of 1 values differ: [0] is 2.5, expected 2.0: "
        "the error is 0.5, the bound 0.000976562 (0.5 ulp)"
    )


@pytest.mark.parametrize(
    ("rule", "ulps"),
    [
        ({"mode": "EXACT"}, 0),
        ({"mode": "ULP", "ulp_info": {"ulp": 7}}, 7),
        ({"mode": "ABS_ERROR", "abs_error_info": {"base_bound": 9}}, 9),
        ({"mode": "REDUCE_PRODUCT", "reduce_product_info": {"n": 8}}, 4),
        ({"mode": "MAX_RELATIVE", "max_relative_info": {"max": 2, "scale": 0, "ulp_bound": 6}}, 12),
        ({"mode": "RELATIVE", "relative_info": {"max": 4, "scale": 5 * SINGLE}}, 20),
    ],
)
def test_the_descriptors_rule_comes_first(rule, ulps):
    elementwise("1.0", "EXP", "FP32", 0, rules={"y": rule})
    assert passes("1.0", "FP32", [1 + ulps * SINGLE])
    assert not passes("1.0", "FP32", [1 + (ulps + 1) * SINGLE])


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ({"mode": "ROUGHLY"}, "the mode is 'ROUGHLY'"),
        ({"mode": "ULP", "ulp_info": {"ulp": "many"}}, "expected a number"),
        ({"mode": "DOT_PRODUCT", "dot_product_info": {"s": 0, "ksb": 1}}, "is for a result of"),
        ({"mode": "FROM_BLOCK"}, "a cast from blocks"),
    ],
)
def test_a_rule_that_cannot_be_applied_is_no_pass(rule, reason):
    elementwise("1.0", "EXP", "FP32", 0, rules={"y": rule})
    status, found = verdict("a")
    assert status == "fail" and reason in found


def test_a_stored_result_is_held_to_the_rule_too(cli):
    elementwise("1.0", "ADD", "FP16", 1, 1, expected={"y": np.float16([2 + 2 * HALF])})
    assert "in the stored result want-y.npy" in verdict("a")[1]
    assert "0.5 ulp" in cli("run a/desc.json", 1).stdout


def matmul(version, input, output, first=1):
    """16 sums of 4 ones. The unit of the error is half an ulp of 4."""
    text = f"""input a {input}[1,16,4]
        const b {input}[1,4,1] 1
        const z {input}[1] 0
        y {output}[1,16,1] = MATMUL a b z z | MatMul
        output y"""
    a = np.ones((1, 16, 4))
    a[0, 0, 0] = first
    write_test("a", version, text, {"a": typed(input, a)})


def sums(*errors):
    return 4 + np.array([*errors, *[0] * (16 - len(errors))]).reshape(1, 16, 1) * 2 * SINGLE


@pytest.mark.parametrize(
    ("version", "input", "inside", "outside"),
    [
        ("1.0", "FP32", [8], [10]),  # 2 * KS
        ("1.1", "FP32", [24], [26]),
        ("1.1", "BF16", [8], [10]),
        ("1.1", "FP8E4M3", [8192], [8194]),
    ],
)
def test_dot_products(version, input, inside, outside):
    matmul(version, input, "FP32")
    assert passes(version, "FP32", sums(*inside))
    assert not passes(version, "FP32", sums(*outside))


def test_the_variance_is_bounded_only_by_a_rule_of_the_test():
    matmul("1.0", "FP32", "FP32")
    assert passes("1.0", "FP32", sums(*[8] * 16))
    rule = {"mode": "DOT_PRODUCT", "dot_product_info": {"s": 0, "ksb": 4}}
    change("a", meta={"compliance": {"tensors": {"y": rule}}})
    assert passes("1.0", "FP32", sums(8, 6))  # the squares, against 1.6 * KS * 16
    assert not passes("1.0", "FP32", sums(8, 6, 2))


def test_the_errors_of_some_data_sets_may_not_lean_one_way():
    matmul("1.0", "FP32", "FP32")
    for data_set, allowed in ((2, True), (3, False)):
        rule = {"mode": "DOT_PRODUCT", "dot_product_info": {"s": data_set, "ksb": 3}}
        change("a", meta={"compliance": {"tensors": {"y": rule}}})
        assert passes("1.0", "FP32", sums(*[2] * 16)) == allowed


def test_special_values():
    matmul("1.0", "FP32", "FP32", first=np.inf)
    change("a", meta={"compliance": {"tensors": {"y": {"mode": "FP_SPECIAL"}}}})
    assert passes("1.0", "FP32", sums(np.inf, 1e9))
    for wrong in (sums(0), sums(-np.inf), sums(np.inf, np.nan), sums(np.inf, -1e9)):
        assert not passes("1.0", "FP32", wrong)


def test_an_inexact_rescale_may_round_a_tie_either_way():
    text = """input x INT32[2]
        const m INT32[1] 1073741824
        const s INT8[1] 31
        const z INT32[1] 0
        y INT32[2] = RESCALE x m s z z | Rescale scale32=True rounding_mode=INEXACT_ROUND
        output y"""
    write_test("a", "1.0", text, {"x": np.int32([5, 8])})
    verdicts = [passes("1.0", "INT32", y) for y in ([2, 4], [3, 4], [4, 4], [3, 5])]
    assert verdicts == [True, True, False, False]


def test_an_unsigned_cast():
    text = "input x INT8[1]\ny FP32[1] = CAST x | Cast input_unsigned=True\noutput y"
    write_test("a", "1.1", text, {"x": np.int8([-1])})
    assert passes("1.1", "FP32", [255]) and not passes("1.1", "FP32", [-1])


def block(value, scale):
    return typed("FP4E2M1", [value] * 32), typed("FP8UE8M0", [scale])


@pytest.mark.parametrize("two_outputs", [False, True])
@pytest.mark.parametrize(
    ("value", "scale", "status"),
    [
        (4, 2, "pass"),
        (6, 2, "pass"),
        (2, 4, "pass"),
        (1.5, 2, "fail"),
        (4, 4, "fail"),
        (1, 8, "fail"),
    ],
)
def test_a_quantizer_may_choose_a_neighbouring_scale(two_outputs, value, scale, status):
    made = f"y {FP4}[32] = CAST x | Cast\noutput y"
    types, results = FP4, {"y": with_scales(*block(value, scale), FP4)}
    if two_outputs:
        made = "y FP4E2M1[32], s FP8UE8M0[1] = CAST_TO_BLOCK_SCALED x"
        made += " | CastToBlockScaled block_size=BLOCK_SIZE_32\noutput y s"
        types = {"y": "FP4E2M1", "s": "FP8UE8M0"}
        results = dict(zip("ys", block(value, scale), strict=True))
    write_test("a", "1.1", f"input x FP32[32]\n{made}", {"x": np.full(32, 8, np.float32)})
    assert judged("1.1", types, results)[0] == status


def test_a_cast_from_blocks_may_be_one_ulp_off():
    text = f"input x {FP4}[32]\ny FP32[32] = CAST x | Cast\noutput y"
    write_test("a", "1.1", text, {"x": with_scales(*block(0.5, 2), FP4)})
    assert passes("1.1", "FP32", [1 + SINGLE] * 32)
    assert not passes("1.1", "FP32", [1 + 2 * SINGLE] * 32)


def test_blocks_that_are_only_moved_keep_their_scales():
    text = f"input x {FP4}[32]\ny {FP4}[32] = IDENTITY x | Identity\noutput y"
    write_test("a", "1.1", text, {"x": with_scales(*block(4, 2), FP4)})
    for parts, status in (((4, 2), "pass"), ((3, 2), "fail"), ((4, 4), "fail")):
        assert judged("1.1", FP4, {"y": with_scales(*block(*parts), FP4)})[0] == status
