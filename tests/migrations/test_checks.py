"""What stands between a wrong rewrite and the user."""

import pytest

import tosa_schema as ts
from tests.sketch import sketch
from tosa_schema.migrating.checks import migrate_with_notes
from tosa_schema.migrations import MigrationWarning
from tosa_schema.migrations.rewrites.parameters import MakeParametersOperands

NEGATE = "input x INT8{0}\ny INT8{0} = NEGATE x | Negate input1_zp=3\noutput y"
STRIDED = """input x FP32[-1,-1,-1,-1]
const w FP32[2,3,3,11] 1
const b FP32[2] 0
y FP32[-1,-1,-1,2] = CONV2D x w b | Conv pad=[0,0,0,0] stride=[2,2] dilation=[1,1]
output y"""


@pytest.fixture
def spoil(monkeypatch):
    def patch(edit):
        up = MakeParametersOperands.up
        monkeypatch.setattr(MakeParametersOperands, "up", lambda s, d: (edit(d), up(s, d)))

    return patch


@pytest.mark.parametrize("shape", ["[2,4]", "[-1,4]"])
def test_a_different_result_is_not_returned(spoil, shape):
    graph = sketch("0.80", NEGATE.format(shape))
    spoil(lambda draft: draft.operators("NEGATE")[0].__setitem__("input1_zp", 4))
    with pytest.raises(ts.MigrationError, match="computes something else"):
        ts.migrate(graph)
    assert ts.version_of(ts.migrate(graph, verify=False)) == "1.0"


def test_a_size_that_is_built_in_shows_at_the_other_one(spoil):
    spoil(lambda draft: setattr(draft.entry.tensor("y"), "shape", (2, 4)))
    with pytest.raises(
        ts.MigrationError, match=r"at 'x' \[3,4\]: only the second graph is invalid"
    ):
        ts.migrate(sketch("0.80", NEGATE.format("[-1,4]")))


def test_an_unverified_result_is_not_returned():
    graph = sketch("0.80", "input x FP32[2]\ny FP32[2] = ABS x")
    with pytest.raises(ts.MigrationError, match=r"could not be verified.*verify=False"):
        ts.migrate(graph)


def test_sizes_are_found_that_strides_and_weights_allow():
    assert migrate_with_notes(sketch("0.80", STRIDED)).verification.proved


def test_a_dynamic_graph_that_no_sizes_fit_is_refused():
    text = STRIDED.replace("FP32[-1,-1,-1,-1]", "FP32[-1,-1,-1,11]").replace("[2,2]", "[1000,2]")
    graph = sketch("0.80", text.replace("y FP32[-1,-1", "y FP32[-1,2"))
    with pytest.raises(ts.MigrationError, match="specialize FILE --shape x=N,N,N,11"):
        ts.migrate(graph)


def test_an_invalid_graph_migrates_with_a_warning_and_keeps_its_fault(spoil):
    graph = sketch("0.80", NEGATE.format("[2]").replace("y INT8[2]", "y INT8[3]"))
    with pytest.warns(MigrationWarning, match=r"not valid 0\.80"):
        assert not ts.validate(ts.migrate(graph)).ok
    spoil(lambda draft: setattr(draft.entry.tensor("y"), "shape", (2,)))
    with pytest.raises(ts.MigrationError, match=r"a fault that 1\.0 could not show"):
        ts.migrate(graph)
