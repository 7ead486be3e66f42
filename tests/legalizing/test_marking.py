"""What `validate` says that `legalize` mends, held against `legalize`."""

import warnings

import pytest

import tosa_schema as ts
from tests.samples import EXAMPLE
from tests.sketch import sketch
from tests.validator.examples import EXAMPLES

RANKS = "input a INT32[2,3]; input b INT32[3]; y INT32[2,3] = ADD a b | Add; output y"
HALVES = "input h FP16[2]; g FP16[2] = ABS h | Abs; output g"
BRAIN = "input p BF16[2]; q BF16[2] = ABS p | Abs; output q"
WRONG_SHAPE = "input c INT32[2]; d INT32[3] = ABS c | Abs; output d"
ROUNDING = """input x INT32[2]; const m INT32[1] 1073741824; const s INT8[1] 40; const i INT32[1] 0
    const o INT8[1] 0
    r INT8[2] = RESCALE x m s i o | Rescale scale32=True rounding_mode=DOUBLE_ROUND
    output r"""


def graph_of(*parts):
    return sketch("1.0", "\n".join(parts).replace(";", "\n"))


def marks(report):
    return {(error.location.operator, error.fix) for error in report.errors}


def fits(graph, allow=(), **target):
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ts.MigrationWarning)
            ts.legalize(graph, allow=allow, **target)
    except ts.MigrationError:
        return False
    return True


def test_a_safe_fix():
    report = ts.validate(graph_of(RANKS))
    assert marks(report) == {("ADD", ts.Fix())} and report.fix == ts.Fix(allow=())
    assert ts.validate(ts.legalize(graph_of(RANKS))).fix is None


def test_each_error_names_only_the_steps_that_it_needs():
    graph = graph_of(RANKS, BRAIN, ROUNDING)
    report = ts.validate(graph, profile=iter(["INT", "FP"]))
    assert marks(report) == {
        ("ADD", ts.Fix()),
        ("ABS", ts.Fix(("widen",))),
        ("RESCALE", ts.Fix(("rounding",))),
    }
    assert report.fix == ts.Fix(("rounding", "widen"))
    assert fits(graph, report.fix.allow, profile="INT+FP")
    assert not any(fits(graph, [name], profile="INT+FP") for name in report.fix.allow)


def test_the_mark_depends_on_the_target_and_not_on_the_code():
    assert ts.validate(graph_of(BRAIN), profile="FP").errors[0].fix
    assert marks(ts.validate(graph_of(BRAIN, HALVES), profile="INT")) == {("ABS", None)}


def test_a_fault_with_several_meanings_keeps_the_graph_from_being_mended():
    report = ts.validate(graph_of(RANKS, WRONG_SHAPE))
    assert marks(report) == {("ADD", ts.Fix()), ("ABS", None)} and report.fix is None


def test_a_waived_fault_is_still_an_obstacle():
    code = ts.validate(graph_of(WRONG_SHAPE)).errors[0].code
    report = ts.validate(graph_of(RANKS, WRONG_SHAPE), ignore=[code])
    assert marks(report) == {("ADD", ts.Fix())} and report.fix is None


def test_unknown_sizes_are_an_obstacle():
    report = ts.validate(graph_of(RANKS, "input u INT32[-1]; output u"))
    assert [bool(error.fix) for error in report.errors] == [False, True] and report.fix is None


def test_an_error_that_only_the_migration_brings_to_light():
    text = "input x INT32[2]\ny INT8[2] = RESCALE x | Rescale {}\noutput y"
    graph = sketch("0.80", text.format("multiplier=5, shift=40, scale32=True double_round=True"))
    report = ts.validate(graph, profile="TOSA-1.0+INT")
    assert [(error.code, error.fix) for error in report.errors] == [("VersionMismatch", ts.Fix())]
    assert report.fix == ts.Fix(("rounding",))


def test_a_warning_is_marked_only_if_it_goes():
    mended = EXAMPLES["UnsupportedVariableType"].faulty()
    assert [warning.fix for warning in ts.validate(mended, profile="INT+VAR").warnings] == [
        ts.Fix()
    ]
    assert not ts.validate(ts.legalize(mended, profile="INT+VAR")).diagnostics
    kept = graph_of(RANKS, "input k INT32[2]; l INT32[2] = ABS k; output l")
    assert [warning.fix for warning in ts.validate(kept).warnings] == [None]
    assert ts.validate(ts.legalize(kept)).warnings


def test_without_the_dry_run_nothing_is_marked():
    report = ts.validate(ts.load(EXAMPLE), profile="TOSA-1.0+INT", fixes=False)
    assert marks(report) == {(None, None)} and report.fix is None


@pytest.mark.parametrize("code", EXAMPLES)
def test_a_graph_has_a_fix_exactly_if_legalize_takes_it(code):
    graph = EXAMPLES[code].faulty()
    target = EXAMPLES[code].options or {}
    report = ts.validate(graph, **target)
    allow = report.fix.allow if report.fix else ["int64", "rounding", "widen"]
    assert (report.ok or bool(report.fix)) == fits(graph, allow, **target)
