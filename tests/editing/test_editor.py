"""Each kind of edit, in every version."""

import numpy as np
import pytest

import tosa_schema as ts
from tosa_schema.builder import Builder
from tosa_schema.ir.write import write
from tosa_schema.spec.versions import traits

every_version = pytest.mark.parametrize("version", [*ts.VERSIONS, "0.80.1"])


def scaled(version="1.0"):
    """y = abs(x * w)"""
    b = Builder()
    b.output("y", b.abs(b.mul(b.input("x", "FP32", [2]), b.const([2.0, 3.0], name="w"))))
    return b.build(version)


def branching(version):
    """y = -x if c else abs(x)"""
    b = Builder()
    x = b.input("x", "FP32", [2])
    b.output("y", b.cond_if(b.input("c", "BOOL", []), lambda: b.negate(x), lambda: b.abs(x))[0])
    return b.build(version)


def y(editor, **inputs):
    return ts.run(ts.loads(ts.dumps(editor.build())), inputs)["y"].tolist()


def ops(editor):
    return [node.op for node in ts.Editor(editor.build()).nodes() if node.inputs]


@every_version
def test_no_edit_changes_nothing(version):
    assert ts.Editor(scaled(version)).build() == scaled(version)


@every_version
def test_names_weights_and_operators(version):
    graph = scaled(version)
    e = ts.Editor(graph)
    e.rename(e.value("x"), "pixels")
    e.set_constant(e.value("w"), [10, -10])
    e.replace(e.value("pixels"), e.clamp(e.value("pixels"), 0, 2))
    e.replace(e.value("y"), e.add(e.value("y"), 1))
    assert y(e, pixels=[-1, 5]) == [1, 21]
    assert e.build().version == graph.version
    assert graph == scaled(version)


@every_version
def test_a_removed_operator_takes_its_weights_along(version):
    e = ts.Editor(scaled(version))
    e.remove(e.nodes("MUL")[0])
    assert y(e, x=[-1, 5]) == [1, 5]
    assert set(ts.normalize(e.build()).entry.values) == {"x", "y"}
    e.remove(e.nodes("ABS")[0])
    assert (y(e, x=[-1, 5]), ops(e)) == ([-1, 5], ["IDENTITY"])


@every_version
def test_inputs_and_outputs(version):
    e = ts.Editor(scaled(version))
    x = e.value("x")
    e.replace(e.value("w"), e.input("gain", "FP32", [2]))
    with pytest.raises(ts.UsageError, match="still in use"):
        e.remove_input(x)
    e.replace(x, e.const([1.0, -2.0]))
    e.remove_input(x)
    e.output("product", e.nodes("MUL")[0].outputs[0])
    e.output("again", e.value("gain"))
    e.remove_output(e.value("y"))
    found = ts.run(e.build(), {"gain": [3, 4]})
    assert {name: a.tolist() for name, a in found.items()} == {"product": [3, -8], "again": [3, 4]}
    assert "ABS" not in ops(e)


@every_version
def test_parameters(version):
    b = Builder()
    x = b.input("x", "INT8", [2])
    b.output("y", b.clamp(b.rescale(x, "INT8", 1 << 30, 30), -100, 100))
    e = ts.Editor(b.build(version))
    (rescale,), (clamp,) = e.nodes("RESCALE"), e.nodes("CLAMP")
    e.set_parameter(rescale, "input_zp", 1)
    e.set_parameter(rescale, "shift", 29)
    e.set_parameter(clamp, "max_val", 9)
    assert y(e, x=[3, 50]) == [4, 9]
    for node, name, given in [
        (clamp, "max_val", 1.5),
        (clamp, "maximum", 0),
        (rescale, "input_zp", 0.5),
    ]:
        with pytest.raises(ts.TosaError):
            e.set_parameter(node, name, given)
    assert y(e, x=[3, 50]) == [4, 9]


@every_version
def test_an_unsigned_zero_point_counts_from_0(version):
    b = Builder()
    b.output("y", b.rescale(b.input("x", "UINT8", [1]), "INT8", 1 << 30, 30))
    e = ts.Editor(b.build(version))
    e.set_parameter(e.nodes("RESCALE")[0], "input_zp", 200)
    assert y(e, x=np.uint8([210]).view(e.value("x").type.lower())) == [10]


@every_version
def test_a_name_may_recur_in_a_branch(version):
    e = ts.Editor(branching(version))
    e.rename(e.value("x"), "z")
    assert y(e, z=[1, 2], c=True) == [-1, -2]
    e.rename(e.value("z"), "x")
    assert y(e, x=[1, 2], c=True) == [-1, -2]


@every_version
def test_calls_mean_what_they_do_in_the_builder(version):
    e = ts.Editor(scaled(version))
    rows = e.reshape(e.value("y"), [1, -1])
    e.output("best", e.argmax(e.pad(rows, [0, 0, 0, 1], np.nan), 1))
    e.replace(e.value("y"), e.reshape(e.fully_connected(rows, [[1, 1], [1, -1]]), [2]))
    found = ts.run(e.build(), {"x": [1, 1]})
    assert (found["y"].tolist(), found["best"].tolist()) == ([5, -1], [2])


@every_version
def test_branches_are_edited_added_and_dropped(version):
    e = ts.Editor(branching(version))
    (negated,) = e.nodes("NEGATE")[0].outputs
    e.replace(negated, e.mul(negated, e.const([2.0, 3.0])))
    with pytest.raises(ts.UsageError, match="not in the block"):
        e.add(negated, e.value("x"))
    old = e.value("y")
    e.replace(old, e.cond_if(e.value("c"), lambda: e.add(old, 1), lambda: old)[0])
    assert [y(e, x=[1, -1], c=c) for c in (True, False)] == [[-1, 4], [1, 1]]
    e.replace(e.value("y"), e.exp(e.value("x")))
    assert (ops(e), len(ts.normalize(e.build()).blocks)) == (["EXP"], 1)


@pytest.mark.parametrize("version", [v for v in ts.VERSIONS if traits(v).captures])
def test_a_captured_tensor_is_renamed_and_replaced(version):
    graph = ts.normalize(branching(version))
    call = graph.entry.nodes[-1]
    call.set_inputs(call.inputs[:1])
    for branch in call.branches.values():
        branch.inputs, branch.values["x"].declared = (), False
    e = ts.Editor(write(graph))
    e.rename(e.value("x"), "z")
    assert y(e, z=[1, 2], c=True) == [-1, -2]
    e.replace(e.value("z"), e.add(e.value("z"), 1))
    (inner,) = e.nodes("NEGATE")[0].inputs
    e.replace(inner, e.mul(inner, 2))
    assert y(e, z=[1, 2], c=True) == [-4, -6]


def test_unknown_sizes_stay_unknown():
    e = ts.Editor(scaled())
    batch = e.input("batch", "FP32", [-1, 4, 4, 2])
    sums = e.conv2d(e.add(batch, 1), np.ones((3, 2, 2, 2), np.float32))
    flat = e.reshape(sums, [-1, 27])
    assert (sums.shape, flat.shape) == ((-1, 3, 3, 3), (-1, 27))
    e.output("flat", flat)
    with pytest.raises(ts.UsageError, match="known sizes"):
        e.dim(batch, 0)
    sized = ts.specialize(e.build(), {"batch": [2, 4, 4, 2]})
    found = ts.run(sized, {"x": [0, 0], "batch": np.zeros((2, 4, 4, 2))})
    assert found["flat"].tolist() == [[8] * 27] * 2


def test_only_new_faults_are_refused():
    e = ts.Editor(scaled())
    e.set_constant(e.value("w"), [1, 2, 3])
    with pytest.raises(ts.InvalidGraphError):
        e.build()
    e = ts.Editor(e.build(verify=False))
    e.rename(e.value("x"), "z")
    assert ts.validate(e.build()).errors
    e.set_constant(e.value("w"), [1, 2])
    assert y(e, z=[1, 1]) == [1, 2]


def test_wrong_edits_raise():
    e = ts.Editor(scaled("0.80"))
    for edit in (
        lambda: e.rename(e.value("x"), "w"),
        lambda: e.value("missing"),
        lambda: e.set_constant(e.value("x"), [1, 2]),
        lambda: e.set_constant(e.value("w"), [1e99, 0]),
        lambda: e.abs(ts.Editor(scaled()).value("x")),
        lambda: e.add(e.value("x"), [1, 2, 3]),
        lambda: e.cast(e.value("x"), "FP8E4M3"),
    ):
        with pytest.raises(ts.TosaError):
            edit()
    assert e.build() == scaled("0.80")
    e.replace(e.value("x"), e.value("y"))
    with pytest.raises(ts.UsageError, match="its own result"):
        e.build()


@pytest.mark.parametrize("version", [v for v in ts.VERSIONS if traits(v).variables])
def test_variables_keep_their_order(version):
    b = Builder()
    total = b.variable("total", "FP32", [1], 0)
    b.output("y", b.abs(total))
    b.variable_write(total, b.input("x", "FP32", [1]))
    e = ts.Editor(b.build(version))
    e.replace(e.nodes("ABS")[0].inputs[0], e.negate(e.value("total")))
    with pytest.raises(ts.UsageError, match="reorder"):
        e.build()

    def doubled(node, e):
        return e.mul(node.inputs[0], 2) if node.outputs[0].variable and node.inputs else None

    e, state = ts.Editor(b.build(version)), {}
    assert e.rewrite(doubled) == {"doubled": 1}
    assert [ts.run(e.build(), {"x": [3]}, state=state)["y"].item() for _ in range(2)] == [0, 6]


def expand_abs(node, e):
    if node.op != "ABS":
        return None
    e.exp(node.inputs[0])  # unused, so not written
    return e.maximum(node.inputs[0], e.negate(node.inputs[0]))


@every_version
def test_passes_are_counted_and_leave_nothing_dead(version):
    e = ts.Editor(branching(version))
    assert e.rewrite(expand_abs, lambda node, e: None) == {"expand_abs": 1, "<lambda>": 0}
    assert sorted(ops(e)) == ["COND_IF", "MAXIMUM", "NEGATE", "NEGATE"]
    assert y(e, x=[-1, 2], c=False) == [1, 2]


def test_locations_are_inherited_and_weights_stay_mapped(tmp_path):
    b = Builder()
    weights = b.const(np.ones(1 << 19, np.float32), name="w")
    b.output("y", b.abs(b.add(b.input("x", "FP32", [1]), weights)))
    e = ts.Editor(b.build())
    e.nodes("ABS")[0].location, e.nodes("ADD")[0].location = "model.py:2", "model.py:1"
    ts.save(e.build(), tmp_path / "model.tosa")
    e = ts.Editor(ts.load(tmp_path / "model.tosa", mapped=True))
    mapped = e.value("w").data
    e.rewrite(expand_abs)
    (add,) = e.nodes("ADD")
    e.replace(add.outputs[0], e.sub(*add.inputs))
    after = ts.Editor(e.build())
    lines = {node.op: node.location for node in after.nodes() if node.inputs}
    assert lines == {"SUB": "model.py:1", "NEGATE": "model.py:2", "MAXIMUM": "model.py:2"}
    assert after.value("w").data is mapped
    assert not isinstance(mapped, bytes)


def test_one_operand_can_be_changed_and_the_old_one_goes():
    e = ts.Editor(scaled())
    e.set_input(e.nodes("MUL")[0], 1, e.const([5.0, -1.0]))
    assert y(e, x=[1, 2]) == [5, 2]
    assert "w" not in e.graph.entry.values
    with pytest.raises(ts.UsageError, match="has 1 input"):
        e.set_input(e.nodes("ABS")[0], 1, e.value("x"))


@pytest.mark.parametrize("version", ["0.80", "1.0", "1.1"])
def test_a_new_variable_keeps_state_from_a_branch(version):
    e = ts.Editor(branching(version))
    last, (node,) = e.variable("last", "FP32", [2], 7), e.nodes("ABS")
    with e.before(node):
        previous = e.variable_read(last)
        e.variable_write(last, node.inputs[0])
    e.set_input(node, 0, previous)
    graph, state = e.build(), {}
    runs = [ts.run(graph, {"x": [x, -2], "c": False}, state=state)["y"].tolist() for x in (1, 3)]
    assert runs == [[7, 7], [1, 2]]
    with pytest.raises(ts.UsageError, match="still in use"):
        e.remove_variable(last)


def test_variables_are_checked():
    e = ts.Editor(scaled())
    v = e.variable("v", "INT8", [2])
    with pytest.raises(ts.UsageError, match="cannot hold"):
        e.variable_write(v, e.value("x"))
    with pytest.raises(ts.UsageError, match="is not a variable"):
        e.variable_read(e.value("x"))
    with pytest.raises(ts.UsageError, match="is taken"):
        e.variable("x", "INT8", [2])
    with pytest.raises(ts.UsageError, match="has no variables"):
        ts.Editor(scaled("0.70")).variable("v", "INT8", [2])
    e.remove_variable(v)
    assert e.build() == scaled()


def test_editing_goes_on_with_another_graph():
    b = Builder()
    b.output("y", b.abs(b.input("x", "FP32", [1])))
    e = ts.Editor(b.build("0.80"))
    earlier = e.value("x")
    e.restart(ts.migrate(e.build(), "1.0"))
    with pytest.raises(ts.UsageError, match="not in this editor's graph"):
        e.rename(earlier, "z")
    e.rename(e.value("x"), "z")
    assert e.build().VERSION == "1.0"
    assert ts.run(e.build(), {"z": [-2]})["y"].tolist() == [2]
