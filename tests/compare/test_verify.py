"""What `verify` proves, what it only tests, and what it must never call the same."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.executor.graphs import COUNTDOWN, CUSTOM, TOTAL
from tests.migrations.cases import REWRITES
from tests.samples import tour
from tests.sketch import sketch
from tests.validator import examples
from tests.validator.examples import Example
from tosa_schema.migrating.checks import migrate_with_notes
from tosa_schema.ops.registry import declarations, exists, operator


def graph(text, version="0.80"):
    return sketch(version, text.replace(";", "\n"))


def edited(example, **options):
    return ts.verify(example.twin(), example.faulty(), **options)


def upgraded(text, version="0.80", to="1.0"):
    old = graph(text, version)
    return ts.verify(old, ts.migrate(old, to))


@pytest.mark.parametrize("version", ts.VERSIONS)
def test_a_migration_is_proved(version):
    assert ts.verify(tour("0.50"), tour(version)).proved


@pytest.mark.parametrize(
    "name",
    [
        "a name that two callers declare, up",
        "a captured variable",
        "a captured unsigned tensor",
        "nested captures in shared branches",
        "unsigned on both sides",
        "computed shape, up",
        "widening convolution",
        "clamp bounds beyond the type",
        "condition of rank 2",
    ],
)
def test_another_spelling_is_proved(name):
    case = REWRITES[name]
    assert upgraded(case.text, case.source, case.target).proved


def test_what_matches_is_not_run():
    huge = "input x INT8[9000,9000,9000]; y INT8[9000,9000,9000] = BITWISE_NOT x; output y"
    assert upgraded(huge).proved
    assert upgraded(CUSTOM.text).proved


@pytest.mark.parametrize(
    ("example", "tensor"),
    [
        (examples.CONV("input_zp=3 -> input_zp=4"), "y"),
        (examples.IF("] 2 -> ] 3"), "y"),
        (examples.IF("] 1 -> ] 3"), "y"),
        (COUNTDOWN("ADD -> SUB"), "y"),
        (TOTAL("IDENTITY after -> IDENTITY x"), "after"),
        (TOTAL("] 10 -> ] 11"), "total"),
        (
            TOTAL(
                "before FP32[2] = IDENTITY total -> "
                "total = IDENTITY x; before FP32[2] = IDENTITY total"
            ),
            "before",
        ),
        (examples.ADD("input a INT32[2,3]; -> & output y -> input a INT32[2,3]; output y"), "a"),
        (examples.ABS("output y -> output y x"), "x"),
        (examples.ABS("INT32 -> FP32"), "x"),
        (examples.ABS("y INT32 -> y INT8"), "y"),
        (examples.DIVIDE("] 1 -> ] 0"), "y"),
    ],
)
def test_a_difference_is_shown_where_it_begins(example, tensor):
    result = edited(example)
    assert (result.status, bool(result), result.proved) == ("different", False, False)
    assert result.tensor in (tensor, "total")


def test_the_inputs_that_show_a_difference_come_with_it():
    table = ",".join(["0"] * 200)
    example = Example(
        "0.80",
        f"input x INT8[1]; y INT8[1] = TABLE x | Table table={table},5,{table[:109]}; output y",
        ",5, -> ,6,",
    )
    result = edited(example)
    assert result.inputs["x"].tolist() == [72]
    assert "table differs in 1 of 256 elements: [200] is 5, now 6" in result.message


def test_weights_that_only_a_used_state_shows():
    text = """input x FP32[2]; variable h FP32[2] 0; const w FP32[2] 2; old FP32[2] = IDENTITY h
        scaled FP32[2] = MUL old w | Mul; y FP32[2] = ADD scaled x; h = IDENTITY y; output y"""
    result = edited(Example("0.80", text, "] 2 -> ] 3"))
    assert result.status == "different"
    assert result.state["h"].any()


def test_a_difference_that_only_a_variable_holds_names_the_variable():
    text = "input x FP32[2]; variable h FP32[2] 0; h = ABS x; y FP32[2] = EXP x; output y"
    result = edited(Example("0.80", text, "ABS -> FLOOR"))
    assert result.status == "different"
    assert "the variable 'h' " in result.message


HIDDEN = "input x {0}[4]; {1}; const zero {0}[1] 0; y {0}[4] = BITWISE_AND t zero; output y"


@pytest.mark.parametrize(
    ("step", "edit"),
    [
        ("const k INT32[1] 2; t INT32[4] = MAXIMUM x k", "] 2 -> ] 3"),
        (
            "t INT32[4] = RESCALE x | Rescale multiplier=0, shift=40, scale32=True",
            "=True -> =True double_round=True",
        ),
    ],
)
def test_a_known_difference_that_reaches_no_output_is_unverified(step, edit):
    result = edited(Example("0.80", HIDDEN.format("INT32", step), edit))
    assert (result.status, result.tensor) == ("unverified", "t")
    assert "no input was found" in result.message


def doublings(step, changed=None):
    lines = ["input t0 FP32[4]; const two FP32[1] 2"]
    for i in range(20):
        lines += [f"const k{i} FP32[1] {2.0000003 if i == changed else i}"]
        lines += [f"d{i} FP32[4] = {step.format(f't{i}')}; t{i + 1} FP32[4] = SUB k{i} d{i}"]
    return graph(";".join([*lines, "output t20"]))


SUM, PRODUCT = "ADD {0} {0}", "MUL {0} two | Mul"


def test_matching_goes_on_behind_tested_parts():
    result = ts.verify(doublings(SUM), doublings(PRODUCT))
    assert (result.status, result.ok, result.proved, bool(result)) == ("tested", *[False] * 3)
    assert "ADD as MUL (20 times)" in result.message
    result = ts.verify(doublings(SUM), doublings(PRODUCT, changed=2))
    assert result.status in ("different", "unverified")
    assert result.tensor == "t3"


def test_a_part_that_is_too_large_is_unverified():
    result = ts.verify(doublings(SUM), doublings(PRODUCT), limits=ts.Limits(memory_bytes=100))
    assert result.status == "unverified"
    assert "memory_bytes=100" in result.message


@pytest.mark.parametrize(
    ("first", "second", "status", "proved"),
    [
        ("y T = ADD x x", "const k T 2; y T = MUL x k | Mul", "tested", False),
        ("y T = IDENTITY x", "n BF16[4] = CAST x; y T = CAST n", "different", False),
        ("y T = IDENTITY x", "const k T 0; y T = ADD x k", "unverified", False),  # at -0
        ("y T = ABS x", "n T = NEGATE x | Negate; y T = MAXIMUM x n", "unverified", False),
        (
            "const k T 0; y T = MUL x k | Mul",
            "const k T -0; y T = MUL x k | Mul",
            "different",
            False,
        ),
        ("y T = ABS x", "t T = IDENTITY x; unused T = EXP x; y T = ABS t", "same", True),
    ],
)
def test_floats(first, second, status, proved):
    a, b = (graph(f"input x T; {s}; output y".replace(" T", " FP32[4]")) for s in (first, second))
    result = ts.verify(a, b)
    assert (result.status, result.proved) == (status, proved)


@pytest.mark.parametrize("type", ["FP16", "BF16", "FP32"])
@pytest.mark.parametrize("exponent", [1, 2, 3, 4, -1, -2])
def test_a_power_as_products_agrees_on_signed_data(type, exponent):
    text = f"input x {type}[9]; const n {type}[1] {exponent}; y {type}[9] = POW x n; output y"
    result = upgraded(text)
    assert result.ok, result.message
    assert "left out" not in result.message


def test_nan_is_among_the_inputs():
    text = "input a FP32[2]; input b FP32[2]; y FP32[2] = MAXIMUM a b | Maximum nan_mode=IGNORE"
    example = Example("1.0", f"{text}; output y", "IGNORE -> PROPAGATE")
    assert edited(example).status == "different"
    assert edited(example._replace(text=example.text.replace("FP32", "INT32"))).proved


GUARDED = """input c BOOL[]; input a INT32[2]; input b INT32[2]
    y INT32[2] = COND_IF c | CondIf then_branch=yes else_branch=no; output y
    block yes; q INT32[2] = INTDIV a b; r INT32[2] = IDENTITY q; output r
    block no; const s INT32[2] 0; output s"""


@pytest.mark.parametrize(
    "example",
    [
        examples.ADD("output y -> unused INT32[2,3] = INTDIV a b; output y"),
        examples.ABS("output y -> variable v INT32[2]; u INT32[2] = IDENTITY v; output y"),
        Example(
            "0.80",
            GUARDED,
            "q INT32[2] = INTDIV a b; -> & input c -> q INT32[2] = INTDIV a b; input c",
        ),
        CUSTOM("output y -> z INT8[2] = CUSTOM x | Custom operator_name=log; output y"),
        CUSTOM("INT8(3) -> INT8(4)"),
        CUSTOM("=offset -> =offset domain_name=other"),
        COUNTDOWN("one INT32[] 1 -> one INT32[] 0"),
    ],
)
def test_more_than_the_outputs_counts(example):
    assert ts.validate(example.faulty()).ok
    assert not edited(example, limits=ts.Limits(loop_iterations=50)).ok


def test_an_unused_operator_may_be_rewritten():
    text = """input x INT8[2,3]; const w INT8[3,3] 1 2; const b INT32[3] 1
        s INT32[2,3] = FULLY_CONNECTED x w b | FullyConnected; unused INT32[2,3] = ADD s s"""
    assert upgraded(f"{text}; y INT8[2,3] = BITWISE_NOT x; output y").ok


def test_a_variable_may_lose_its_name():
    fields = TOTAL.twin().model_dump()
    next(t for t in fields["regions"][0]["blocks"][0]["tensors"] if t["variable"])[
        "variable_name"
    ] = "sum"
    named = type(TOTAL.twin()).model_validate(fields)
    assert ts.verify(named, TOTAL.twin()).proved


@pytest.mark.parametrize(
    ("text", "op"),
    [
        (
            "input a INT8[4]; input b INT8[4]; y INT8[4] = LOGICAL_LEFT_SHIFT a b",
            "LOGICAL_LEFT_SHIFT",
        ),
        ("input a FP32[4]; y INT32[] = ARGMAX a | Axis", "ARGMAX"),
        ("input a INT32[4]; input b INT32[4]; y INT32[4] = LOGICAL_LEFT_SHIFT a b", None),
        ("input a INT8[4]; const b INT8[1] 7; y INT8[4] = LOGICAL_RIGHT_SHIFT a b", None),
        ("input a INT8[4]; y INT32[] = ARGMAX a | Axis", None),
    ],
)
def test_where_the_versions_differ_a_plain_operator_is_left_out_only_on_request(text, op):
    old = graph(f"{text}; output y")
    plain = migrate_with_notes(old, "1.0", plain_operators=True)
    assert plain.verification.status == ("tested" if op else "same")
    assert op is None or f"left out: {op}" in plain.verification.message
    assert ts.verify(old, plain.graph).ok == (op is None)


def test_a_freedom_voids_no_proof():
    assert upgraded("input a FP32[4]; y INT8[4] = CAST a; output y", "0.60", "0.50").proved


def test_given_inputs_are_run_where_there_is_no_proof():
    old = graph("input a FP32[1]; input b FP32[1]; y FP32[1] = POW a b; output y")
    new = ts.migrate(old, "1.0", plain_operators=True, verify=False)
    plain = migrate_with_notes(old, plain_operators=True, inputs={"a": [2]})
    assert plain.verification.status == "tested"
    with pytest.raises(ts.MigrationError, match="computes something else"):
        migrate_with_notes(old, plain_operators=True, inputs={"a": [-2], "b": [2]})
    assert ts.verify(old, new, inputs={"a": [2]}).status == "different"
    assert ts.verify(new, old).proved  # the first graph is the one that is defined for less
    with pytest.raises(ts.InputError):
        ts.verify(old, old, inputs={"a": np.zeros(3)})


def test_every_operator_that_runs_by_version_has_a_gap():
    listed = {name for name, op in declarations().items() if op.gaps or op.freedoms}
    for name in declarations().keys() - listed - {"CLAMP"}:  # 1.0 makes its NaN bound an error
        forms = [operator(name, version) for version in ts.VERSIONS if exists(name, version)]
        assert len({(form.kernel, *(r.check for r in form.requires)) for form in forms}) == 1, name


@pytest.mark.parametrize(
    ("edit", "reason"), [("y INT32 -> y INT8", "invalid"), ("; output y ->", "no output")]
)
def test_nothing_compared_is_never_the_same(edit, reason):
    result = ts.verify(*[examples.ABS(edit).faulty()] * 2)
    assert (result.status, result.ok) == ("unverified", False)
    assert reason in result.message
