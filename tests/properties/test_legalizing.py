"""For any target, `legalize` refuses or gives a valid, proved fixed point."""

from hypothesis import event, given, strategies as st

import tosa_schema as ts
from tosa_schema.strategies import graphs

EXTENSIONS = ("int4", "int16", "bf16", "fp8e4m3", "fft", "cf", "var", "doubleround", "dynamic")
# Any operators, or those that a step can mend: few graphs would have one by chance.
KINDS = (
    {},
    {"ops": ["ARGMAX", "CLAMP", "CONCAT", "MAX_POOL2D"], "dtypes": ["INT16", "INT32"]},
    {"ops": ["CONV2D", "DEPTHWISE_CONV2D", "RESCALE"], "dtypes": ["INT4", "INT8", "INT32"]},
    {"ops": ["COND_IF", "ADD", "CAST"], "dtypes": ["BOOL", "INT32", "FP32"]},
)
GRAPHS = st.one_of(
    graphs(version=version, **kind) for version in ("1.0", "0.80", "1.1") for kind in KINDS
)


@st.composite
def targets(draw):
    version = draw(st.sampled_from(["", "TOSA-1.0", "TOSA-1.0", "TOSA-0.80", "TOSA-1.1"]))
    profile = draw(st.sampled_from(["INT+FP", "INT", "FP"]))
    extensions = draw(st.lists(st.sampled_from(EXTENSIONS), max_size=3, unique=True))
    return "+".join([version, profile, *extensions, draw(st.sampled_from(["8k", ""]))])


@given(GRAPHS, targets())
def test_the_result_is_valid_the_same_and_a_fixed_point(graph, target):
    try:
        done = ts.legalize_with_notes(graph, profile=target)
    except ts.MigrationError as error:
        event("refused")
        assert error.obstacles
        assert not ts.validate(graph, profile=target) or "TOSA" in target
        return
    event(f"steps: {sorted(done.steps)}")
    assert ts.validate(done.graph, profile=target)
    assert ts.legalize(done.graph, profile=target) is done.graph
    if done.migration is None:
        assert done.graph is graph if ts.validate(graph, profile=target) else done.steps
    is_proved = done.migration is None or done.migration.verification.proved
    assert ts.verify(graph, done.graph).status in (("same",) if is_proved else ("same", "tested"))
