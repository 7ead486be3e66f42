"""What holds for all steps together: order, proof, refusals, dry runs and measured changes."""

import re

import numpy as np
import pytest

import tosa_schema as ts
from tests.samples import ROOT
from tests.sketch import sketch
from tosa_schema.builder import Builder
from tosa_schema.legalizing import table
from tosa_schema.legalizing.step import Step, each_operator

INT = "TOSA-1.0+INT+8k"
RANKS = """
    input a INT32[2,3]
    input b INT32[3]
    y INT32[2,3] = ADD a b | Add
    output y
"""


def rescaling(version="1.0", *, with_floats=False, count=1):
    """x / 4. DOUBLE_ROUND rounds at 3/8 where SINGLE_ROUND rounds at 1/2."""
    b = Builder()
    x = b.input("x", "INT32", [64])
    for number in range(count):
        b.output(f"y{number}", b.rescale(x, "INT32", 1 << 30, 32, rounding_mode="DOUBLE_ROUND"))
    if with_floats:
        b.output("e", b.exp(b.input("f", "FP32", [2])))
    return b.build(version)


def refusal(graph, **target):
    with pytest.raises(ts.MigrationError) as caught:
        ts.legalize(graph, **target)
    return caught.value


def test_a_graph_that_fits_is_returned_as_it_is():
    graph = rescaling()
    assert ts.legalize(graph) is graph
    done = ts.legalize_with_notes(graph, profile=f"{INT}+doubleround", allow="rounding")
    assert (done.graph, done.steps, done.migration, done.change) == (graph, {}, None, None)


@pytest.mark.parametrize(("profile", "version"), [("INT", "0.80"), (f"{INT}+doubleround", "1.0")])
def test_only_a_target_with_a_version_migrates(profile, version):
    assert version == ts.legalize(rescaling("0.80"), profile=profile).VERSION


def test_a_fault_is_mended_before_the_migration_so_that_it_is_proved():
    done = ts.legalize_with_notes(sketch("1.0", RANKS), profile="TOSA-0.80+BI")
    assert done.migration.verification.proved
    outputs = ts.run(done.graph, {"a": [[0] * 3, [10] * 3], "b": [1, 2, 3]})
    assert outputs["y"].tolist() == [[1, 2, 3], [11, 12, 13]]


def test_each_obstacle_has_its_own_remedy():
    error = refusal(rescaling(with_floats=True, count=3), profile=INT)
    by_operator = {one.where.split()[-1]: one.versions for one in error.obstacles}
    assert by_operator["RESCALE"] == "--allow rounding removes this"
    assert "allow" not in by_operator["EXP"]
    assert len(error.obstacles) == 4
    assert "RESCALE, and 2 other places: DOUBLE_ROUND needs" in str(error)


def test_an_obstacle_keeps_its_place_in_the_given_graph():
    graph = sketch("1.0", RANKS + "input f FP32[2]\ne FP32[2] = EXP f | Exp\noutput e")
    (obstacle,) = refusal(graph, profile=INT).obstacles
    assert obstacle.where == "block main, operator 1 EXP"


def test_an_obstacle_to_the_migration_names_its_step():
    b = Builder()
    b.output("y", b.abs(b.cast(b.input("x", "INT64", [2]), "INT32")))
    error = refusal(b.build("1.1"), profile=INT)
    assert {one.versions for one in error.obstacles} == {"--allow int64 removes this"}
    done = ts.legalize_with_notes(b.build("1.1"), profile=INT, allow=["int64"])
    assert (done.graph.VERSION, done.change.largest) == ("1.0", 0)


def test_unknown_sizes_are_an_obstacle():
    graph = sketch("1.0", "input x FP32[-1]\ny FP32[-1] = EXP x | Exp\noutput y")
    assert "specialize" in str(refusal(graph))


def test_the_manual_lists_every_step():
    manual = (ROOT / "docs" / "legalizing.md").read_text(encoding="utf-8")
    listed = re.findall(r"^[|-] `(\w+)` ", manual, re.MULTILINE)
    assert set(listed) == {step.name for step in table.STEPS}


def test_a_name_that_cannot_be_allowed():
    with pytest.raises(ts.UsageError, match="choose from int64, rounding, widen"):
        ts.legalize(rescaling(), allow=["ranks"])


def test_an_exact_step_that_changes_the_result_is_refused(monkeypatch):
    def careless(node, e, goal):
        if node.op != "RESCALE":
            return None
        e.set_parameter(node, "rounding_mode", "SINGLE_ROUND")
        return node.outputs

    step = Step("careless", "exact", "", ("ExtensionRequired",), each_operator(careless))
    monkeypatch.setattr(table, "STEPS", (step,))
    assert "the step careless: its result was not proved" in str(refusal(rescaling(), profile=INT))


@pytest.mark.parametrize(("value", "largest"), [(1, 1), (4, 0)])
def test_the_change_on_given_inputs(value, largest):
    inputs = {"x": np.full(64, value)}
    done = ts.legalize_with_notes(rescaling(), profile=INT, allow="rounding", inputs=inputs)
    assert done.change.largest == largest


def test_the_change_on_samples_is_seeded():
    b = Builder()
    b.output("y", b.sigmoid(b.input("x", "BF16", [64])))
    first, again = (
        ts.legalize_with_notes(b.build(), profile="FP", allow="widen").change for _ in range(2)
    )
    assert first == again
    assert 0 < first.largest <= 2**-8  # one step of BF16 below 1


def test_samples_that_saturate_hide_no_change():
    b = Builder()
    x = b.input("x", "INT32", [64])
    b.output("y", b.rescale(x, "INT8", 1 << 30, 33, rounding_mode="DOUBLE_ROUND"))
    assert ts.legalize_with_notes(b.build(), profile=INT, allow="rounding").change.largest == 1


def test_a_dry_run_tells_the_errors_apart():
    errors = ts.validate(rescaling(with_floats=True), profile=INT).errors
    assert {e.location.operator: e.fix and e.fix.allow for e in errors} == {
        "RESCALE": ("rounding",),
        "EXP": None,
    }


def test_weights_that_no_step_touches_stay_mapped(tmp_path):
    weights = "const w INT32[512,1024] 1 2 3\nz INT32[512,1024] = ABS w | Abs\noutput z"
    ts.save(sketch("1.0", RANKS + weights), tmp_path / "a.tosa")
    graph = ts.legalize(ts.load(tmp_path / "a.tosa", mapped=True), profile=INT)
    assert type(ts.normalize(graph).entry.values["w"].data) is memoryview
