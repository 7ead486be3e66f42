"""Old graphs, upgraded, give on Arm's model what they gave on our executor."""

import pytest

import tosa_schema as ts
from tests.migrations.cases import REWRITES
from tests.samples import tour
from tests.sketch import sketch
from tosa_schema.compare.margin import clear_difference
from tosa_schema.executor import random_inputs

pytestmark = pytest.mark.arm

# A SHAPE output has no form in 1.0, and Arm's model does not run VARIABLE_READ.
GRAPHS = {"tour": tour("0.41")} | {
    name: sketch(case.source, case.text)
    for name, case in REWRITES.items()
    if name not in ("shape arithmetic of 0.80", "variable operators")
}


@pytest.mark.parametrize("old", GRAPHS.values(), ids=GRAPHS)
def test_an_upgraded_graph_runs_on_the_reference_model(old, arm):
    new, inputs = ts.migrate(old, "1.0"), random_inputs(old)
    # Unsigned tensors have become signed ones with the same bits.
    signed = {n: a.view(f"i{a.itemsize}") if a.dtype.kind == "u" else a for n, a in inputs.items()}
    theirs, ours = arm.run(new, signed), ts.run(old, inputs)
    for value in ts.normalize(old).outputs:
        got = theirs[value.name].astype(ours[value.name].dtype)
        assert clear_difference(got, ours[value.name], value.type) is None
