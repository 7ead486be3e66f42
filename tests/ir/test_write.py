"""What is read can be written back, with its faults."""

import pytest

import tosa_schema as ts
from tests.samples import tour
from tests.sketch import operator, sketch, tensor
from tosa_schema.ir.write import write


def rewritten(graph):
    return write(ts.normalize(graph))


def codes(graph):
    return [diagnostic.code for diagnostic in ts.validate(graph).diagnostics]


@pytest.mark.parametrize("version", [*ts.VERSIONS, "0.80.1"])
def test_a_graph_comes_back_as_it_was(version):
    assert rewritten(tour(version)) == tour(version)


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("WrongAttributeTable", "y FP32[2] = CLAMP x | Axis axis=3"),
        ("MissingAttributeTable", "y FP32[2] = CLAMP x"),
        ("WrongParameterLength", "y FP32[2] = CLAMP x | Clamp min_fp=INT8(1) max_fp=FP32(1)"),
        ("UndeclaredTensor", "y FP32[2] = ABS nowhere"),
        ("DuplicateName", "input x FP32[2]"),
        ("ConstantDataTooShort", "const y FP32[2]"),
        ("MissingBranch", "input c BOOL[]\ny FP32[2] = COND_IF c | CondIf then_branch=gone"),
        ("Cycle", "y FP32[2] = ABS y"),
    ],
)
def test_a_fault_is_carried_over(code, text):
    graph = sketch("0.80", f"input x FP32[2]\n{text}")
    assert code in codes(graph)
    assert codes(rewritten(graph)) == codes(graph)


def test_locations_variable_names_and_unranked_tensors_are_kept():
    document = sketch("1.0", "variable v INT8[1] 3\ny INT8[] = IDENTITY v | Identity").model_dump()
    (block,) = document["regions"][0]["blocks"]
    block["operators"][0]["location"] = {"text": "model.py:7"}
    block["tensors"][0]["variable_name"] = "state"
    block["tensors"][1]["is_unranked"] = True
    graph = type(tour("1.0")).model_validate(document)
    assert ts.normalize(graph).entry.nodes[0].location == "model.py:7"
    assert rewritten(graph) == graph


@pytest.mark.parametrize("version", ts.VERSIONS)
def test_changed_parameters_are_stored_as_the_version_stores_them(version):
    graph = ts.normalize(tour(version))
    integers, floats = (node for node in graph.entry.nodes if node.op == "CLAMP")
    integers.parameters["min_val"], floats.parameters["max_val"] = -7, 2.5
    clamps = [node for node in ts.normalize(write(graph)).entry.nodes if node.op == "CLAMP"]
    assert [node.parameters for node in clamps] == [integers.parameters, floats.parameters]


def test_a_parameter_that_the_version_has_no_place_for_is_refused():
    graph = ts.normalize(sketch("0.80", "input x FP32[2]\ny FP32[2] = MAXIMUM x x"))
    graph.entry.nodes[0].parameters["nan_mode"] = "PROPAGATE"
    assert operator(write(graph), "MAXIMUM").attribute is None
    with pytest.raises(ts.UsageError, match="cannot hold MAXIMUM with the nan_mode"):
        graph.entry.nodes[0].parameters["nan_mode"] = "IGNORE"
    graph.entry.nodes[0].attributes["nan_mode"] = "IGNORE"
    with pytest.raises(ts.UsageError, match="cannot hold MAXIMUM with the nan_mode"):
        write(graph)


def test_a_size_that_no_file_holds_is_refused():
    graph = ts.normalize(sketch("0.80", "input x FP32[2]"))
    graph.inputs[0].set_shape((2**31,))
    with pytest.raises(ts.UsageError, match=r"cannot hold .*shape"):
        write(graph)


def test_weights_are_not_copied():
    assert tensor(rewritten(tour("0.80")), "weights").data is tensor(tour("0.80"), "weights").data


def test_mapped_weights_are_not_copied():
    graph = ts.normalize(tour("0.80"))
    view = graph.entry.values["weights"].data = memoryview(graph.entry.values["weights"].data)
    assert tensor(write(graph), "weights").data is view
