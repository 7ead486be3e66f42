"""What a step claims for a whole kind holds for the kind's members, the extreme ones included."""

from itertools import product
from math import inf, nan

import numpy as np
import pytest

import tosa_schema as ts
from tests.powers import assert_close, power_of
from tosa_schema.compare.rules import power_cases as cases
from tosa_schema.compare.rules.power_cases import KINDS, Estimate, Instruction

_MEMBERS = {0.5: [6e-8, 0.25, 0.9995], 1.5: [1.001, 2.5, 1023.5], 2: [4, 6, 65504], 3: [5, 2047]}
_STEPS = {
    "ABS": np.abs,
    "RECIPROCAL": np.reciprocal,
    "EXP": np.exp,
    "EQUAL FLOOR": lambda a: a == np.floor(a),
    "GREATER FLOOR": lambda a: a > np.floor(a),
    "GREATER_EQUAL FLOOR": lambda a: a >= np.floor(a),
}
_BINARY_STEPS = {
    "ADD": np.add,
    "SUB": np.subtract,
    "MUL": np.multiply,
    "EQUAL": np.equal,
    "GREATER": np.greater,
    "GREATER_EQUAL": np.greater_equal,
}
_SIZES = {
    "finite": [6e-8, 1, 65504],
    "nonzero": [6e-8, 1, 65504, inf],
    "any": [0, 1, 3, inf],
    "x^y": [0, 1, 3, inf],
}


def members(number):
    """Some of the FP16 numbers that it stands for."""
    sizes = [abs(number.value)]
    if number.size in ("x", "y"):
        sizes += _MEMBERS[sizes[0]]
    elif number.size == "half":
        sizes += [n / 2 for n in _MEMBERS[2 * sizes[0]]]
    return np.copysign(_SIZES.get(number.size, sizes), number.value).astype(np.float16)


def holds(claim, got, *operands):
    if isinstance(claim, bool):
        return (got == claim).all()
    if claim.size == "exact":
        return {repr(float(n)) for n in got.flat} == {repr(claim.value)}
    size = np.abs(got)
    if claim.size in ("x", "y", "half", "x^y"):
        (source,) = (np.abs(x) for a, x in operands if a.size != "exact")
        fits = size == (source if claim.size in (a.size for a, _ in operands) else source / 2)
    else:
        fits = {"finite": (size > 0) & (size < inf), "nonzero": size > 0, "any": size >= 0}
        fits = fits[claim.size]
    return (fits & (np.signbit(got) == np.signbit(claim.value))).all()


_NUMBERS = [
    *(cases.operand("x", kind) for kind in range(len(KINDS))),
    *(Estimate(value) for value in (0.5, -0.5, 2.0, 0.25)),
    *(Estimate(sign * 2.0, size) for sign in (1, -1) for size in _SIZES),
    *(Estimate(value, "half") for value in (1.0, -1.5)),
]


def test_every_step_is_held_against_numpy():
    assert {*_STEPS, *_BINARY_STEPS} == set(cases.ARITHMETIC)


@pytest.mark.parametrize("op", [*_STEPS, *_BINARY_STEPS])
def test_a_step_claims_only_what_holds(op):
    claims = 0
    for numbers in product(_NUMBERS, repeat=1 if op in _STEPS else 2):
        if (claim := cases.ARITHMETIC[op](*numbers)) is not None:
            arrays = np.meshgrid(*map(members, numbers))
            with np.errstate(all="ignore"):
                got = (_STEPS | _BINARY_STEPS)[op](*arrays)
            assert holds(claim, got, *zip(numbers, arrays, strict=True)), (numbers, claim)
            claims += 1
    assert claims >= 3


@pytest.mark.parametrize("kind", range(len(KINDS)))
def test_numbers_are_sorted_into_their_kinds(kind):
    assert cases.kinds_of(members(cases.operand("x", kind)).astype(float)) == (kind,)


@pytest.mark.parametrize(("version", "at_zero"), [("0.80", nan), ("0.90", 1.0)])
def test_a_power_is_the_executors(version, at_zero):
    xs, ys = ([cases.operand(name, kind) for kind in range(len(KINDS))] for name in "xy")
    want = ts.run(power_of(version, "FP32", KINDS, KINDS)[0], {})["z"]
    powers = [[cases.power(x, y, at_zero) for y in ys] for x in xs]
    assert_close(np.float32([[a.value for a in row] for row in powers]), want)
    is_exact = np.array([[a.size == "exact" for a in row] for row in powers])
    np.testing.assert_equal(is_exact, np.isin(np.abs(want), [0, 1, inf]) | np.isnan(want))


def test_the_domain_is_the_executors():
    for x, y in product(range(len(KINDS)), repeat=2):
        graph = power_of("1.0", "FP32", [KINDS[x]], [KINDS[y]])[0]
        try:
            defined = bool(ts.run(graph, {}))
        except ts.UnpredictableError:
            defined = False
        assert cases.is_in_domain(cases.operand("x", x), cases.operand("y", y)) == defined


@pytest.mark.parametrize("vague", [Estimate(2.0, "any"), Estimate(2.0, "finite"), Estimate(2.0)])
def test_only_a_kind_is_raised_to_a_power(vague):
    for operands in ((vague, Estimate(2.0, "y")), (Estimate(2.0, "x"), vague)):
        assert cases.power(*operands, 1) is None
        assert not cases.is_in_domain(*operands)
    assert not cases.is_in_domain(None, Estimate(1.0))
    assert not cases.is_in_domain(Estimate(1.0), None)


def test_the_operands_of_a_power_are_told_apart():
    x, y = Estimate(2.0, "x"), Estimate(2.0, "y")
    assert cases.equal(cases.power(x, y, 1), cases.power(x, y, 1))
    for other in ((y, x), (x, x), (y, y)):
        assert not cases.equal(cases.power(x, y, 1), cases.power(*other, 1))
    assert not cases.equal(None, None)


def test_what_is_unknown_spreads_unless_it_makes_no_difference():
    tests = [
        Instruction("GREATER", (0, 1)),
        Instruction("CONST"),
        Instruction("GREATER", (0, 3)),
        Instruction("EQUAL", (0, 3)),
    ]
    unknown, true, false = 2, 4, 5
    x, y = Estimate(2.0, "x"), Estimate(2.0, "y")
    for op, operands, want in [
        ("LOGICAL_AND", (unknown, true), None),
        ("LOGICAL_AND", (unknown, false), False),
        ("LOGICAL_AND", (true, true), True),
        ("SELECT", (unknown, 0, 1), None),
        ("SELECT", (true, 0, unknown), x),
        ("SELECT", (false, unknown, 1), y),
        ("ADD", (0, unknown), None),
    ]:
        assert cases.results([*tests, Instruction(op, operands)], x, y)[-1] == want
