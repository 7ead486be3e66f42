import numpy as np
import pytest

import tosa_schema as ts
from tests.codec.test_large_files import WEIGHTS, data_of, with_data
from tests.samples import draft_tour, tour
from tests.sketch import blocks_of, kinds, sketch

every_version = pytest.mark.parametrize("version", ts.VERSIONS)

RESIDUAL = sketch(
    "0.80",
    """
    input x INT32[2]
    input other INT32[2]
    a INT32[2] = ABS x
    b INT32[2] = CLZ a
    c INT32[2] = ADD a b
    d INT32[2] = SUB c other
    output d
    """,
)
COUNTERS = sketch(
    "0.80",
    """
    input x FP32[1]
    variable total FP32[1] 10
    variable spare FP32[1] 3
    before FP32[1] = IDENTITY total
    after FP32[1] = ADD before x
    total = IDENTITY after
    spare = IDENTITY x
    y FP32[1] = ABS x
    output y
    """,
)


def interface(graph):
    form = ts.normalize(graph)
    return [value.name for value in form.inputs], [value.name for value in form.outputs]


def codes(graph):
    return {error.code for error in ts.validate(ts.loads(ts.dumps(graph))).errors}


@pytest.mark.parametrize(
    ("cut", "inputs", "outputs", "operators"),
    [
        ({"outputs": ["b"]}, ["x"], ["b"], "ABS CLZ"),
        ({"inputs": "c"}, ["c", "other"], ["d"], "SUB"),
        ({"inputs": ["b"], "outputs": ["c"]}, ["b", "x"], ["c"], "ABS ADD"),
        ({"inputs": ["b", "a", "b"], "outputs": ["c", "b"]}, ["b", "a"], ["c", "b"], "ADD"),
        ({"operator": 2}, ["a", "b"], ["c"], "ADD"),
    ],
)
def test_a_part_has_what_it_needs_and_no_more(cut, inputs, outputs, operators):
    part = ts.extract(RESIDUAL, **cut)
    assert interface(part) == (inputs, outputs) and ts.validate(part).diagnostics == ()
    assert kinds(part) == operators.split()


@every_version
def test_only_the_constants_and_branches_that_are_needed_stay(version):
    head = ts.extract(tour(version), inputs=["padded"], outputs=["sums"])
    names = {tensor.name for block in blocks_of(head) for tensor in block.tensors}
    assert len(blocks_of(head)) == 1 and "weights" in names and "matrix" not in names
    loop = ts.extract(tour(version), inputs=["rows"], outputs=["grown"])
    given = {"rows": np.ones((2, 3), np.float32), "steps": np.array(2, np.int32)}
    assert ts.run(loop, given)["grown"].tolist() == [[2.25] * 3] * 2


@every_version
def test_a_tensor_of_a_branch_is_found(version):
    part = ts.loads(ts.dumps(ts.extract(tour(version), outputs=["after"])))
    assert ts.run(part, {"before": np.array(5, np.int32)}) == {"after": 4}


def test_what_a_branch_took_from_its_caller_comes_along():
    text = """
        input c BOOL[]
        input x INT32[1]
        const k INT32[1] 7
        y INT32[1] = COND_IF c | CondIf then_branch=both else_branch=both
        output y
        block both
        sum INT32[1] = ADD x k
        output sum
    """
    graph, x = sketch("0.60", text), np.array([1], np.int32)
    assert ts.run(ts.extract(graph, block="both"), {"x": x})["sum"] == 8
    assert ts.run(ts.extract(graph, operator=1), {"c": np.array(True), "x": x})["y"] == 8


def test_a_variable_keeps_its_initial_value_and_the_writes_for_the_next_run():
    part, state = ts.extract(COUNTERS, outputs=["before"]), {}
    runs = [ts.run(part, {"x": np.ones(1, np.float32)}, state=state)["before"] for _ in range(2)]
    assert (runs, list(state)) == ([10, 11], ["total"])
    assert kinds(ts.extract(COUNTERS, outputs=["y"])) == ["ABS"]
    assert len(kinds(ts.extract(COUNTERS, inputs=["x"]))) == 5


@pytest.mark.parametrize("depth", [1, 2])
def test_a_write_within_a_branch_comes_along(depth):
    text = f"""
        input c BOOL[]\ninput x FP32[1]\nvariable total FP32[1] 10
        unused FP32[1] = COND_IF c | CondIf then_branch=write{depth} else_branch=write{depth}
        y FP32[1] = IDENTITY total\noutput y
        block write1\nvariable total FP32[1]\ntotal = IDENTITY x\nr FP32[1] = ABS x\noutput r
    """
    if depth == 2:
        text += """block write2
            s FP32[1] = COND_IF c | CondIf then_branch=write1 else_branch=write1\noutput s"""
    part = ts.extract(sketch("0.80", text), outputs=["y"])
    assert ts.run(part, {"c": np.array(True), "x": np.float32([3])})["y"] == 3


def test_a_part_of_a_draft_stays_one_and_keeps_its_scales_and_shapes():
    for output, operators in ("plain", ["CAST"]), ("flat", ["DIM", "MUL_SHAPE", "RESHAPE"]):
        part = ts.loads(ts.dumps(ts.extract(draft_tour(), outputs=[output])))
        assert (part.VERSION, kinds(part), codes(part)) == ("1.1", operators, set())
    whole = ts.run(draft_tour(), {"x": np.zeros((2, 32), "f4"), "wide": np.zeros((2, 3), "i8")})
    part = ts.extract(draft_tour(), outputs=["products"])
    assert (ts.run(part, {"x": np.zeros((2, 32), "f4")})["products"] == whole["products"]).all()


def test_an_unknown_size_stays_unknown():
    text = "input x FP32[-1]\na FP32[-1] = ABS x | Abs\ny FP32[-1] = ABS a | Abs\noutput y"
    assert ts.normalize(ts.extract(sketch("1.1", text), inputs=["a"])).inputs[0].shape == (-1,)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("a INT32[2] = ABS x\ny INT32[3] = ABS a", 1),
        ("a INT32[2] = ABS x\ny INT32[2] = ADD a missing", 1),
        ("y INT32[2] = ABS x\ny = CLZ x", 1),
        ("a INT32[2] = ADD x y\ny INT32[2] = ABS a", 1),
        ("const k INT32[2]\ny INT32[2] = ADD x k", 0),
    ],
)
def test_a_faulty_operator_keeps_its_fault(text, number):
    graph = sketch("0.80", f"input x INT32[2]\n{text}\nz INT32[2] = NEGATE x | Negate\noutput y z")
    part = ts.extract(graph, operator=number)
    assert codes(part) == codes(graph) != set() and "NEGATE" not in kinds(part)


def test_the_faults_of_other_operators_are_left_behind():
    graph = sketch("0.80", "input x INT32[2]\na INT32[3] = ABS x\ny INT32[3] = ABS a\noutput y")
    assert codes(ts.extract(graph, operator=1)) == codes(ts.extract(graph, inputs=["a"])) == set()


def test_mapped_weights_are_not_copied(tmp_path):
    ts.save(with_data("1.0", WEIGHTS), tmp_path / "a.tosa")
    graph = ts.load(tmp_path / "a.tosa", mapped=True)
    name = blocks_of(graph)[0].tensors[0].name
    assert data_of(ts.extract(graph, outputs=[name]))[0] is data_of(graph)[0]


@pytest.mark.parametrize(
    ("graph", "cut", "message"),
    [
        (tour("1.0"), {"outputs": ["poled"]}, "no tensor 'poled'; the nearest: 'pooled'"),
        (tour("1.0"), {"inputs": ["SUMS"]}, "the nearest: 'sums'"),
        (tour("1.0"), {"inputs": ["sums"], "outputs": ["after"]}, "within one block"),
        (tour("1.0"), {"block": "stop"}, "no block 'stop'; the nearest: 'step'"),
        (RESIDUAL, {"operator": 4}, "no operator 4; it has 4 operators"),
        (RESIDUAL, {"operator": 0, "outputs": ["a"]}, "not both"),
        (RESIDUAL, {"outputs": [1]}, "names of tensors"),
        (COUNTERS, {"inputs": ["total"]}, "is a variable"),
        (draft_tour(), {"inputs": ["count"]}, "is a SHAPE"),
    ],
)
def test_a_cut_that_cannot_be_made(graph, cut, message):
    with pytest.raises(ts.UsageError, match=message):
        ts.extract(graph, **cut)
