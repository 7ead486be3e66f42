"""The normalized graph is the same whichever version a graph was written in."""

import pytest

import tosa_schema as ts
from tests.sketch import sketch
from tests.validator import examples


def last_node(graph):
    return ts.normalize(graph).entry.nodes[-1]


def test_attributes_and_constant_operands_become_the_same_parameters():
    old = examples.PAD.twin()
    new = sketch(
        "1.0",
        """input x INT8[2]
        const p SHAPE[2] 1 2
        const c INT8[1] 127
        y INT8[5] = PAD x p c | Pad""",
    )
    for node in map(last_node, (old, new)):
        assert node.parameters == {"padding": (1, 2), "pad_const": 127}
        assert node.operands["input"].name == "x"


@pytest.mark.parametrize(
    ("version", "bounds"),
    [
        ("0.41", "min_fp=-1.5 max_fp=6.0"),
        ("0.80", "min_fp=FP32(-1.5) max_fp=FP32(6)"),
        ("1.0", "min_val=FP16(-1.5) max_val=FP16(6)"),
    ],
)
def test_float_bounds_are_decoded_as_their_version_stores_them(version, bounds):
    node = last_node(sketch(version, f"input x FP16[2]\ny FP16[2] = CLAMP x | Clamp {bounds}"))
    assert (node.parameters["min_val"], node.parameters["max_val"]) == (-1.5, 6)


def test_a_parameter_known_only_at_run_time_is_left_out():
    node = last_node(examples.TILE("const m SHAPE[1] 3 -> input m SHAPE[1]").faulty())
    assert node.unbound() == ["multiples"]


def test_the_interface_has_names_types_and_worked_out_shapes():
    graph = ts.normalize(examples.RESHAPE("[2,3] -> [2,-1] & =2,3 -> =2,-1; output y").faulty())
    assert [(v.name, v.type, v.shape) for v in graph.inputs + graph.outputs] == [
        ("x", "INT8", (6,)),
        ("y", "INT8", (2, 3)),
    ]
    assert graph.outputs[0].declared_shape == (2, -1)


def test_constants_are_arrays_on_demand():
    graph = ts.normalize(sketch("0.50", "input x INT8[1]\nconst c INT4[1,3] -7 0 7\noutput c"))
    assert graph.outputs[0].array().tolist() == [[-7, 0, 7]]
    assert graph.inputs[0].array() is None


def test_a_long_reversed_chain_is_ordered_and_keeps_its_places():
    count = 3000
    lines = [f"t{n + 1} FP32[1] = ABS t{n}" for n in reversed(range(count))]
    nodes = ts.normalize(sketch("0.80", "\n".join(["input t0 FP32[1]", *lines]))).entry.nodes
    assert [node.index for node in nodes] == list(reversed(range(count)))


def test_faults_are_kept():
    node = last_node(examples.CONV("stride=2,2 -> stride=0, & x w b -> x nowhere").faulty())
    assert node.parameters["stride"] == (0,)
    assert [value.declared for value in node.inputs] == [True, False]


def test_callers_share_what_a_branch_takes_and_run_after_it_is_produced():
    calls = [f"y{n} INT32[] = COND_IF c | CondIf then_branch=b else_branch=b" for n in range(2)]
    late = ["input c BOOL[]", "const x INT32[] 1", "block b", "r INT32[] = ABS x", "output r"]
    constant, first, second = ts.normalize(sketch("0.80", "\n".join(calls + late))).entry.nodes
    assert [outer.producer for _, outer in first.captures] == [constant]
    branch = first.branches["then_graph"]
    assert first.branch_captures[branch] is second.branch_captures[branch]


def test_operators_with_equal_tables_read_them_each_in_their_own_type():
    bounds = "Clamp min_int=1 max_int=2 min_fp=FP32(3) max_fp=FP32(4)"
    lines = ["input i INT8[2]", "input f FP32[2]"]
    lines += [f"a INT8[2] = CLAMP i | {bounds}", f"b FP32[2] = CLAMP f | {bounds}"]
    graph = ts.migrate(sketch("0.80", "\n".join([*lines, "output a b"])), "0.90")
    first, second = graph.regions[0].blocks[0].operators
    assert first.attribute == second.attribute
    assert [node.parameters for node in ts.normalize(graph).entry.nodes] == [
        {"min_val": 1, "max_val": 2},
        {"min_val": 3.0, "max_val": 4.0},
    ]
