import tracemalloc

import pytest

import tosa_schema as ts
from tests.sketch import sketch
from tosa_schema.executor import random_inputs


@pytest.mark.parametrize("op", ["TANH", "LOG"])
def test_attempts_that_a_run_has_no_room_for_stay_within_the_limit(op):
    graph = sketch("0.80", f"input x FP32[1000,1000]\ny FP32[1000,1000] = {op} x\noutput y")
    limits = ts.Limits(memory_bytes=24_000_000)
    tracemalloc.start()
    try:
        inputs = random_inputs(graph, limits=limits)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < limits.memory_bytes
    with pytest.raises(ts.LimitError):
        ts.run(graph, inputs, limits=limits)
