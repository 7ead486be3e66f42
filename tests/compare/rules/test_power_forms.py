import numpy as np
import pytest

import tosa_schema as ts
from tests.compare.rules.judging import (
    assert_proves,
    assert_unproved,
    graph,
    rules_that_prove,
    runs_differ,
)
from tests.powers import EDGES, OPERANDS, assert_close, power_of
from tosa_schema.compare.rules.power_forms import (
    guarded_power,
    repeated_abs,
    unsigned_power,
    whole_power,
)

_INPUTS = "input x FP32[256]; input y FP32[256]"
_NUMBERS = "const zero FP32[1] 0; const one FP32[1] 1; const nan FP32[1] nan; const inf FP32[1] inf"


def floats(version, text, inputs=_INPUTS):
    """A graph whose output is z. The results of its operators are FP32[256] unless it says so."""
    lines = [inputs, _NUMBERS]
    for line in text.split(";"):
        name, _, call = line.partition(" = ")
        kind = call.partition(" ")[0]
        if call and "[" not in name:
            name += (
                " BOOL[256]" if kind.startswith(("EQUAL", "GREATER", "LOGICAL")) else " FP32[256]"
            )
        table = " | Mul shift=0" * (kind == "MUL")
        lines.append(f"{name} = {call}{table}" if call else line)
    old = graph(";".join([*lines, "output z"]), "0.80")
    return ts.migrate(old, version, verify=False, plain_operators=True)


@pytest.mark.parametrize(("bases", "exponents"), OPERANDS, ids=str)
@pytest.mark.parametrize(("version", "type"), [("0.80", "FP16"), ("0.90", "FP32")])
def test_each_form_is_proved_in_both_directions(version, type, bases, exponents):
    old, inputs = power_of(version, type, bases, exponents)
    for target in {"0.80", "0.90", "1.0"} - {version}:
        new = ts.migrate(old, target, verify=False)
        assert rules_that_prove(old, new) is not None
        assert rules_that_prove(new, old) is not None
        assert_close(ts.run(new, inputs)["z"], ts.run(old, inputs)["z"])


@pytest.mark.parametrize(
    "text",
    [
        "z = POW x x",
        "a = ABS x; z = POW x a",
        "a = POW x y; z = POW a a",
        "const n FP32[1] 8; a = ABS x; b = ABS a; z = POW b n",
        "const n FP32[1] 7; a = ABS x; z = POW a n",
        "a = ABS x; z = POW a zero",
        "c = GREATER x y; a = SELECT c x one; b = POW a y; z = SELECT c b x",
        "const i INT32[1] 9; n FP32[1] = CAST i; z = POW x n",
        "z = POW one y",
    ],
)
@pytest.mark.parametrize("target", ["0.90", "1.0"])
def test_an_operand_may_look_like_a_part_of_the_form(text, target):
    old = floats("0.80", text)
    assert rules_that_prove(old, ts.migrate(old, target, verify=False)) is not None


_MASKED = "c = GREATER inf a; b = SELECT c a one; p = POW b n; z = SELECT c p a"
_UNMASKED = "c = GREATER inf a; p = POW a n; z = SELECT c p a"


def test_a_form_needs_no_migration_to_have_written_it():
    old = floats("0.80", "const n FP32[1] 8; z = POW x n")
    turned = "c = GREATER_EQUAL a inf; d = GREATER inf a; b = SELECT d a one; p = POW b n"
    form = f"const n FP32[1] 8; a = ABS x; {turned}; q = SELECT d p nan; z = SELECT c inf q"
    assert_proves(guarded_power, old, floats("1.0", form))


def test_the_pow_within_has_to_stay_in_its_domain():
    old = floats("0.80", "const n FP32[1] 8; z = POW x n")
    masked, unmasked = (
        floats("1.0", f"const n FP32[1] 8; a = ABS x; {text}") for text in (_MASKED, _UNMASKED)
    )
    assert_proves(guarded_power, old, masked)
    assert runs_differ(old, unmasked)
    assert_unproved(old, unmasked)
    assert_proves(guarded_power, unmasked, old, [dict.fromkeys("xy", np.full(256, -3, "f"))])


def test_a_pow_that_gives_an_operand_is_not_vouched_for():
    start = "const n FP32[1] 8; w = POW x y; "
    old = floats("0.80", start + "z = POW w n")
    assert_unproved(old, floats("1.0", f"{start}a = ABS w; {_MASKED}"))


@pytest.mark.parametrize("exponent", ["7", "0.5", "8 7", "-8", "0 8", "inf"])
def test_the_guards_have_to_suit_every_exponent(exponent):
    start = f"const n FP32[256] {exponent}; "
    old, new = floats("0.80", start + "z = POW x n"), floats("1.0", f"{start}a = ABS x; {_MASKED}")
    assert runs_differ(old, new)
    assert_unproved(old, new)


def test_a_zero_loses_its_sign_in_an_integer():
    form = "const m FP32[1] -1; const n FP32[1] 7; p FP32[1] = POW b n"
    start = "const c FP32[1] -0.0; i INT32[1] = CAST c; b FP32[1] = CAST i"
    negated = "q FP32[1] = MUL p m; t BOOL[1] = EQUAL b zero; z FP32[1] = SELECT t q p"
    absolute = form.replace("p FP32[1] = POW b", "a FP32[1] = ABS b; p FP32[1] = POW a")
    old = floats("0.80", f"{start}; {form.replace('p FP32', 'z FP32')}")
    new = floats("0.90", f"{start}; {absolute}; {negated}")
    assert runs_differ(old, new)
    assert_unproved(old, new)


_AT_ZERO = "c = EQUAL x zero; d = EQUAL y zero; e = LOGICAL_AND d c; p = POW x y; z = SELECT e {} p"


@pytest.mark.parametrize(("version", "own", "other"), [("0.80", "nan", "1"), ("0.90", "1", "nan")])
def test_zero_to_the_power_zero_is_kept_apart(version, own, other):
    other_version = "0.90" if version == "0.80" else "0.80"
    forms = {
        v: ts.migrate(floats(v, "z = POW x y"), "1.0", verify=False)
        for v in (version, other_version)
    }
    plain = floats(version, "z = POW x y")
    kept, changed = (
        floats(version, f"const v FP32[1] {n}; {_AT_ZERO.format('v')}") for n in (own, other)
    )
    assert_proves(guarded_power, kept, forms[version])
    assert_proves(guarded_power, changed, forms[other_version])
    assert_proves(guarded_power, changed, floats(other_version, "z = POW x y"))
    assert_unproved(plain, forms[other_version])
    assert_unproved(changed, forms[version])
    assert_unproved(kept, floats(other_version, "z = POW x y"))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("EQUAL y zero", "EQUAL y w"),
        ("EQUAL y zero", "EQUAL y mixed"),
        ("LOGICAL_AND d c", "LOGICAL_OR d c"),
        ("d = EQUAL y zero", "f = FLOOR w; d = EQUAL y f"),
        ("d = EQUAL y zero", "f = FLOOR y; d = EQUAL y f"),
        ("d = EQUAL y zero", "f = FLOOR y; d = EQUAL f zero"),
        ("POW x y", "POW y x"),
        ("SELECT e nan", "SELECT e inf"),
    ],
)
def test_a_near_miss_is_no_form(before, after):
    inputs = f"{_INPUTS}; input w FP32[256]; const mixed FP32[256] 0 1"
    old, form = floats("0.80", "z = POW x y", inputs), _AT_ZERO.format("nan")
    assert rules_that_prove(old, floats("0.90", form, inputs))
    assert_unproved(old, floats("0.90", form.replace(before, after), inputs))


def test_a_deep_operand_is_not_searched():
    chain = "; ".join(f"a{n + 1} = EXP a{n}" for n in range(1200))
    form = _AT_ZERO.format("nan").replace("EQUAL y", "EQUAL a1200")
    assert_unproved(floats("0.80", "z = POW x y"), floats("0.90", f"a0 = ABS y; {chain}; {form}"))


@pytest.mark.parametrize("exponent", range(-1, 4))
@pytest.mark.parametrize(("version", "type"), [("0.80", "FP32"), ("0.90", "BF16")])
@pytest.mark.parametrize("copies", [1, 2])
def test_a_whole_power_is_its_own_product_and_no_other(version, type, exponent, copies):
    old, inputs = power_of(version, type, None, [exponent] * copies)
    new = ts.migrate(old, verify=False)
    assert whole_power.name in rules_that_prove(old, new)
    assert_close(ts.run(new, inputs)["z"], ts.run(old, inputs)["z"])
    assert_unproved(power_of(version, type, None, [exponent + 1] * copies)[0], new)


@pytest.mark.parametrize(
    ("first", "exponent", "second", "proved"),
    [
        ("0.80", "2", "1.0", True),
        ("1.0", "2", "0.80", True),
        ("0.80", "2 3", "1.0", False),
        ("0.80", "2.5", "1.0", False),
        ("0.80", "2", "0.90", False),
        ("0.80", "2", "0.80", False),
        ("1.0", "2", "1.1", False),
    ],
)
def test_a_square(first, exponent, second, proved):
    power = floats(first, f"const n FP32[256] {exponent}; z = POW x n")
    assert (rules_that_prove(power, floats(second, "z = MUL x x")) is not None) == proved


def test_a_product_does_not_become_a_pow_of_1_0():
    assert_unproved(floats("0.80", "z = MUL x x"), floats("1.0", "const n FP32[1] 2; z = POW x n"))


def test_a_longer_product_rounds_too_often():
    seventh = "a = MUL x x; b = MUL a x; c = MUL b b; z = MUL c x"
    assert_unproved(floats("0.80", "const n FP32[1] 7; z = POW x n"), floats("1.0", seventh))
    third = "r = RECIPROCAL x; a = MUL r r; z = MUL a r"
    assert_unproved(floats("0.80", "const n FP32[1] -3; z = POW x n"), floats("1.0", third))
    fourth = "a = MUL x x; b = MUL a x; z = MUL b x"
    for exponent, product in (("-2", "z = IDENTITY x"), ("4", fourth)):
        power = floats("0.80", f"const n FP32[1] {exponent}; z = POW x n")
        assert_unproved(power, floats("1.0", product))


@pytest.mark.parametrize(
    ("exponent", "proved"),
    [("8", True), ("-4 inf", True), ("0 nan", True), ("7", False), ("8 0.5", False)],
)
def test_an_even_power_ignores_the_sign(exponent, proved):
    start = f"const n FP32[256] {exponent}; "
    old = floats("0.80", start + "z = POW x n")
    new = ts.migrate(floats("0.80", start + "a = ABS x; z = POW a n"), "0.90", verify=False)
    edges = [{"x": np.full(256, x, "f"), "y": np.zeros(256, "f")} for x in EDGES]
    if proved:
        assert_proves(unsigned_power, old, new, edges)
    else:
        assert runs_differ(old, new, edges)
        assert_unproved(old, new)


@pytest.mark.parametrize("type", ["FP32", "INT32"])
def test_a_second_abs_changes_nothing(type):
    def twice(inner):
        text = f"input x {type}[256]; a {type}[256] = {inner} x; z {type}[256] = ABS a; output z"
        return graph(text, "0.80")

    once = graph(f"input x {type}[256]; z {type}[256] = ABS x; output z", "0.80")
    assert_proves(repeated_abs, once, twice("ABS"), [{"x": list(range(-128, 128))}])
    if type == "FP32":
        assert_unproved(
            graph("input x FP32[256]; z FP32[256] = CEIL x; output z", "0.80"), twice("CEIL")
        )


@pytest.mark.parametrize("exponent", ["0", "3", "8", "0.5 -1"])
@pytest.mark.parametrize("shapes", ["-1,2 1,2 -1,2", "-1,2 1,1 -1,2", "2,-1 1,2 2,2"])
def test_a_form_is_proved_at_all_sizes(exponent, shapes):
    x, n, z = (f"FP32[{shape}]" for shape in shapes.split())
    old = graph(f"input x {x}; const n {n} {exponent}; z {z} = POW x n; output z", "0.80")
    assert ts.verify(old, ts.migrate(old, verify=False)).ok


def test_an_exponent_stretches_a_base_of_unknown_size():
    text = "input x FP32[-1,3]; const n FP32[2,1] 2; z FP32[-1,3] = {}; output z"
    old, new = graph(text.format("POW x n"), "0.80"), graph(text.format("MUL x x | Mul"), "0.80")
    assert not ts.verify(old, ts.migrate(new, verify=False)).ok


@pytest.mark.parametrize("exponent", ["0", "3", "7"])
def test_the_output_may_be_larger_than_both_operands(exponent):
    old = graph(
        f"input x FP32[1]; const n FP32[1] {exponent}; z FP32[3] = POW x n; output z", "0.60"
    )
    assert rules_that_prove(old, ts.migrate(old, verify=False))


@pytest.mark.parametrize(
    ("text", "proved"),
    [
        ("const b FP32[256] 2 3; const n FP32[1] -0.5", True),
        ("const b FP32[256] 0 3; const n FP32[256] 0.5 8", True),
        ("const b FP32[256] 0 3; const n FP32[256] -0.5 8", False),
        ("const b FP32[256] 0 3; const n FP32[256] 0 8", False),
        ("const b FP32[256] -0.5 3; const n FP32[1] 8", False),
        ("const b FP32[256] 2 inf; const n FP32[1] 8", False),
        ("const b FP32[256] 2 3; const n FP32[256] 8 inf", False),
        ("const c FP32[256] -2 3; b = ABS c; const n FP32[1] 0.5", True),
        ("const c FP32[256] -2 3; b = IDENTITY c; const n FP32[1] 0.5", False),
        ("const c FP32[256] 0.5 3; b = FLOOR c; const n FP32[1] -0.5", False),
        ("b = ABS x; const n FP32[1] 0.5", False),
        ("const c FP32[256] 0.25 3; i INT8[256] = CAST c; b = CAST i; const n FP32[1] -7", False),
        (
            "const c INT8[256] 0 3; t BOOL[256] = CAST c; i INT8[256] = CAST t; b = CAST i; "
            "const n FP32[1] -7",
            False,
        ),
    ],
)
def test_constants_can_keep_a_plain_pow_in_its_domain(text, proved):
    old, new = (floats(version, f"{text}; z = POW b n") for version in ("0.80", "1.0"))
    assert ts.verify(old, new).ok == proved
    assert runs_differ(old, new) != proved


def test_a_folded_base_rules_out_zero_to_the_power_zero():
    old = floats("0.80", "a FP32[1] = ABS one; z = POW a y")
    guarded = ts.migrate(floats("0.90", "a FP32[1] = ABS one; z = POW a y"), verify=False)
    assert_proves(guarded_power, old, guarded, [dict.fromkeys("xy", np.zeros(256, "f"))])
