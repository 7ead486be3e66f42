"""Inputs, control flow, state and limits."""

import tracemalloc

import numpy as np
import pytest

import tosa_schema as ts
from tests.executor.graphs import COUNTDOWN, CUSTOM, TOTAL
from tests.sketch import sketch
from tests.validator import examples
from tests.validator.examples import Example

LOOP_INPUTS = {"n": 3, "x": [1, 2], "step": [10, 20]}


def identity(type):
    return sketch("0.90", f"input x {type}[2]\ny {type}[2] = IDENTITY x\noutput y x")


def test_an_invalid_graph_does_not_run():
    with pytest.raises(ts.InvalidGraphError, match="WrongOutputType"):
        ts.run(examples.EXAMPLES["WrongOutputType"].faulty(), {"x": np.zeros((2, 3))})


@pytest.mark.parametrize(
    ("type", "inputs", "message"),
    [
        ("INT8", {}, "'x' is missing"),
        ("INT8", {"x": [1, 2], "z": 0}, "no input 'z'"),
        ("INT8", {"x": [[1, 2]]}, r"shape \[1,2\]"),
        ("INT8", {"x": [1, 128]}, "not 128"),
        ("INT8", {"x": [1, 0.5]}, "not 0.5"),
        ("INT8", {"x": [1, np.nan]}, "not nan"),
        ("INT8", {"x": ["a", "b"]}, "expected numbers"),
        ("INT8", {"x": [[1], [2, 3]]}, "not an array"),
        ("INT8", [[1, 2]], "expected a dict"),
        ("INT4", {"x": np.int8([1, -8])}, "not -8"),
        ("BOOL", {"x": [0, 2]}, "not 2"),
        ("FP16", {"x": [1, 1e6]}, "cannot hold"),
    ],
)
def test_a_wrong_input_is_named_beside_what_the_graph_takes(type, inputs, message):
    with pytest.raises(ts.InputError, match=rf"{message}.*takes 'x' {type} \[2\]"):
        ts.run(identity(type), inputs)


def test_outputs_are_in_order_and_share_no_memory():
    x = np.int8([1, 2])
    outputs = ts.run(identity("INT8"), {"x": x})
    assert list(outputs) == ["y", "x"]
    outputs["y"][0] = outputs["x"][1] = 9
    assert (x.tolist(), outputs["y"].tolist()) == ([1, 2], [9, 2])


def test_a_loop_uses_a_tensor_of_its_caller_and_shows_each_result():
    seen = []
    outputs = ts.run(COUNTDOWN.twin(), LOOP_INPUTS, on_tensor=lambda *event: seen.append(event))
    assert outputs["y"].tolist() == [31, 62]
    assert [int(array) for block, name, array in seen if (block, name) == ("body", "e")] == [
        2,
        1,
        0,
    ]


@pytest.mark.parametrize(("condition", "want"), [(True, [1, 1]), (False, [2, 2])])
def test_a_condition_picks_the_branch(condition, want):
    assert ts.run(examples.IF.twin(), {"c": condition, "x": [0, 0]})["y"].tolist() == want


def test_an_output_may_exceed_its_inputs_before_0_70():
    graph = examples.ADD("a INT32[2 -> a INT32[1", "0.60").faulty()
    assert ts.run(graph, {"a": [[1, 2, 3]], "b": [[1, 1, 1]]})["y"].tolist() == [[2, 3, 4]] * 2


def test_state_keeps_variables_between_calls():
    graph, state = TOTAL.twin(), {}
    runs = [ts.run(graph, {"x": [1, 2]}, state=kept) for kept in (state, state, None)]
    assert [outputs["before"].tolist() for outputs in runs] == [[10, 10], [11, 12], [10, 10]]
    assert state["total"].tolist() == [12, 14]


def test_a_variable_without_a_value_cannot_be_read():
    with pytest.raises(ts.UnpredictableError, match="before it has a value"):
        ts.run(TOTAL("] 10 -> ]").faulty(), {"x": [1, 2]})


def test_a_constant_without_data_takes_it_from_the_inputs():
    graph = sketch("0.80", "input c INT8[2]\nc = CONST\ny INT8[2] = BITWISE_NOT c\noutput y")
    assert ts.run(graph, {"c": [0, 1]})["y"].tolist() == [-1, -2]


def test_parameters_known_only_at_run_time_are_held_to_the_rules():
    graph = examples.TILE("const m SHAPE[1] 3 -> input m SHAPE[1] & x m -> x m; output y").faulty()
    assert ts.run(graph, {"x": [1, 2], "m": [3]})["y"].tolist() == [1, 2] * 3
    with pytest.raises(ts.UnpredictableError, match="TileMultiplesOutputShapeMismatch"):
        ts.run(graph, {"x": [1, 2], "m": [2**40]})


def test_custom_operators_take_kernels_from_the_caller():
    graph, inputs = CUSTOM.twin(), {"x": [1, 2]}
    kernels = {"offset": lambda arrays, attributes: arrays[0] + attributes[0]}
    assert ts.run(graph, inputs, custom=kernels)["y"].tolist() == [4, 5]
    with pytest.raises(ts.UsageError, match="no kernel for 'offset'"):
        ts.run(graph, inputs)
    with pytest.raises(ts.InputError, match="result 'y' has shape"):
        ts.run(graph, inputs, custom={"offset": lambda arrays, attributes: arrays[0][:1]})


def test_an_endless_loop_stops():
    graph = COUNTDOWN("one INT32[] 1 -> one INT32[] 0").faulty()
    with pytest.raises(ts.LimitError, match="loop_iterations=50"):
        ts.run(graph, LOOP_INPUTS, limits=ts.Limits(loop_iterations=50))


def test_branches_that_double_at_each_level_stop():
    call = "COND_IF c c | CondIf then_branch=b{0} else_branch=b{0}".format
    text = "".join(
        f"input c BOOL[]; r BOOL[] = {call(n)}; s BOOL[] = {call(n)}; output s; block b{n};"
        for n in range(50)
    )
    graph = Example("0.80", f"{text}input c BOOL[]; output c").twin()
    with pytest.raises(ts.LimitError, match="repeated branches"):
        ts.run(graph, {"c": True}, limits=ts.Limits(loop_iterations=50))


def test_loops_of_no_iterations_that_double_at_each_level_stop():
    call = "WHILE_LOOP c | WhileLoop cond_branch=b{0} body_branch=b{0}".format
    text = "".join(
        f"input c BOOL[]; r BOOL[] = {call(n)}; s BOOL[] = {call(n)}; output s; block b{n};"
        for n in range(50)
    )
    graph = Example("0.80", f"{text}input c BOOL[]; output c").twin()
    with pytest.raises(ts.LimitError, match="repeated branches"):
        ts.run(graph, {"c": False}, limits=ts.Limits(loop_iterations=50))


def loop_over_shared_branches(depth):
    call = "COND_IF t t | CondIf then_branch=b{0} else_branch=b{0}".format
    levels = "".join(
        f"r BOOL[] = {call(n)}; s BOOL[] = {call(n)}; block b{n}; input t BOOL[]; output t;"
        for n in range(depth)
    )
    return COUNTDOWN(f"output e f -> output e f; const t BOOL[] 1; {levels}").faulty()


def test_repeats_add_up_over_the_iterations_but_a_few_are_free():
    inputs, limits = LOOP_INPUTS | {"n": 200}, ts.Limits(loop_iterations=200)
    assert ts.run(loop_over_shared_branches(3), inputs, limits=limits)["y"][0] == 2001
    with pytest.raises(ts.LimitError, match="repeated branches"):
        ts.run(loop_over_shared_branches(7), inputs, limits=limits)


N = 1 << 20
HUNGRY = {
    "an input to convert": f"input x INT32[{N}]",
    "state": f"variable v INT32[{N}] 1",
    "a packed constant": f"const c INT48[{N}] 1",
    "an input after its last use": f"""input x INT32[{N}]; a INT32[{N}] = REVERSE x | Axis
        b INT32[{8 * N}] = CONCAT {"a " * 8} | Axis; c INT32[{8 * N}] = CONCAT b | Axis""",
    "a division": f"input x INT32[{N}]; y INT32[{N}] = INTDIV x x",
    "an average": f"""input x INT8[1,{N},1,1]
        y INT8[1,{N},1,1] = AVG_POOL2D x | Pool pad=0,0,0,0 kernel=1,1 stride=1,1 accum_dtype=INT32
        """,
    "a custom kernel": f"y INT32[{N}] = CUSTOM | Custom operator_name=ones",
}


@pytest.mark.parametrize("case", HUNGRY)
def test_all_that_a_run_holds_counts(case):
    graph = Example("0.80", HUNGRY[case]).twin()
    inputs = {value.name: np.ones(value.shape, np.int8) for value in ts.normalize(graph).inputs}
    state = {"v": np.ones(N, np.int8)}
    custom = {"ones": lambda arrays, attributes: np.ones(N, np.int32)}
    tracemalloc.start()
    ts.run(graph, inputs, state=dict(state), custom=custom)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    with pytest.raises(ts.LimitError, match="memory_bytes"):
        ts.run(graph, inputs, state=state, custom=custom, limits=ts.Limits(memory_bytes=peak - N))


def test_what_a_loop_carries_counts_once():
    graph = Example(
        "0.80",
        """input x INT8[1000]; input c BOOL[]
        y INT8[1000], d BOOL[] = WHILE_LOOP x c | WhileLoop cond_branch=test body_branch=body
        block test; input a INT8[1000]; input go BOOL[]
        b INT8[9000] = CONCAT a a a a a a a a a | Axis
        output go; block body; input e INT8[1000]; input f BOOL[]; g INT8[1000] = CONCAT e | Axis
        const h BOOL[] 0; output g h""",
    ).twin()
    inputs = {"x": np.ones(1000), "c": True}
    assert ts.run(graph, inputs, limits=ts.Limits(memory_bytes=11_100)) == {}
    with pytest.raises(ts.LimitError, match="memory_bytes"):
        ts.run(graph, inputs, limits=ts.Limits(memory_bytes=10_900))


def test_a_huge_result_is_refused_before_it_is_allocated():
    side = 2**30
    table = f"Tile multiples={side},{side}"
    graph = sketch("0.80", f"input x INT8[1,1]\ny INT8[{side},{side}] = TILE x | {table}")
    with pytest.raises(ts.LimitError, match=r"TILE.*memory_bytes"):
        ts.run(graph, {"x": [[1]]})


def test_intermediates_are_freed_after_their_last_use():
    lines = [f"t{n + 1} INT8[1000] = IDENTITY t{n}" for n in range(2000)]
    graph = sketch("0.80", "\n".join(["input t0 INT8[1000]", *lines, "output t2000"]))
    outputs = ts.run(graph, {"t0": np.ones(1000)}, limits=ts.Limits(memory_bytes=4000))
    assert outputs["t2000"].sum() == 1000
