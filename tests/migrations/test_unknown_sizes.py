"""Rewrites of dynamic graphs, unchecked: each works at any size, or names `specialize`."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.migrations.case_types import unary
from tests.migrations.cases import POINTWISE
from tests.sketch import blocks_of, kinds, sketch

_SCALES = "Rescale multiplier=[1073741824,1073741824] shift=[30,31] scale32=True per_channel=True"
_DENSE = "const w FP32[3,2] 1 2 3 4 5 6\nconst b FP32[3] 1\n"
_CONV = "const w {0}[2,1,1,1] 1 2\nconst b {1}[{2}] 1\n"
_MEASURED = "input x INT8[-1]\nn SHAPE[1] = DIM x | Axis axis=0\ny INT8[-1] = TILE x n\noutput y"


def dynamic(version, text, unranked=""):
    graph = sketch(version, text)
    fields = graph.model_dump()
    for region in fields.get("regions", ()):
        for tensor in (tensor for block in region["blocks"] for tensor in block["tensors"]):
            if tensor["name"] in unranked.split():
                tensor["is_unranked"] = True
    return type(graph).model_validate(fields)


def rescale(source, result):
    return unary(f"INT32{source}", f"RESCALE x | {_SCALES}", f"INT8{result}")


def dense(source, result):
    return _DENSE + unary(f"FP32{source}", "FULLY_CONNECTED x w b | FullyConnected", result)


def conv(type, bias, result):
    call = f"CONV2D x w b | Conv {POINTWISE}"
    return _CONV.format(type, "FP32", bias) + unary(f"{type}[-1,1,1,1]", call, result)


_PIXELS = [[[[1]]], [[[3]]]]
WORKS = {
    "channels from the input": (
        dynamic("0.80", rescale("[-1,2]", "[]"), "y"), "1.0", [[64, 64]], [[64, 32]],
    ),
    "channels from the output": (
        dynamic("0.80", rescale("[]", "[-1,2]"), "x"), "1.0", [[64, 64]], [[64, 32]],
    ),
    "the scales on the way down": (
        ts.migrate(dynamic("0.80", rescale("[]", "[-1,2]"), "x"), verify=False),
        "0.90", [[64, 64]], [[64, 32]],
    ),
    "a dense layer": (
        dynamic("0.80", dense("[-1,2]", "FP32[-1,-1]")),
        "1.0", [[1, 0], [0, 1]], [[2, 4, 6], [3, 5, 7]],
    ),
    "a dense layer with an unranked result": (
        dynamic("0.80", dense("[-1,2]", "FP32[]"), "y"), "1.0", [[1, 0]], [[2, 4, 6]],
    ),
    "a widening convolution": (
        dynamic("0.80", conv("FP16", 2, "FP32[]"), "x y"), "1.0", _PIXELS, [[[[2, 3]]], [[[4, 7]]]],
    ),
    "a bias that the weights tell the length of": (
        dynamic("0.80", conv("FP32", 1, "FP32[-1,1,1,-1]")),
        "0.70", _PIXELS, [[[[2, 3]]], [[[4, 7]]]],
    ),
    "an inferred size of an unranked input": (
        dynamic("0.80", unary("INT8[]", "RESHAPE x | Reshape new_shape=[-1]", "INT8[-1]"), "x"),
        "1.0", [[1, 2]], [1, 2],
    ),
    "an inferred size on the way down": (
        dynamic("0.90", "const s SHAPE[1] -1\n" + unary("INT8[-1,2]", "RESHAPE x s", "INT8[-1]")),
        "0.60", [[1, 2]], [1, 2],
    ),
    "an unranked result is no scalar": (
        dynamic("0.90", "const s SHAPE[1] 1\n" + unary("INT8[-1,1]", "RESHAPE x s", "INT8[]"), "y"),
        "1.0", [[5]], [5],
    ),
}  # fmt: skip
REFUSED = {
    "unknown channels": (dynamic("0.80", rescale("[-1,-1]", "[-1,-1]")), "1.0", "--shape x=N,N"),
    "no rank": (dynamic("0.80", rescale("[1,2]", "[]"), "x y"), "1.0", "--shape x=N,..."),
    "a matrix": (dynamic("0.80", dense("[-1,-1]", "FP32[-1,3]")), "1.0", "--shape x=N,N"),
    "DIM, up": (dynamic("0.90", _MEASURED), "1.0", "--batch N"),
    "DIM, down": (dynamic("0.90", _MEASURED), "0.80", "--batch N"),
    "a stretch": (dynamic("0.60", unary("INT32[-1]", "ADD x x", "INT32[4]")), "0.70", "--batch N"),
    "unranked in 0.70": (dynamic("0.80", unary("FP32[]", "ABS x"), "x"), "0.70", "--shape x=N,..."),
    "perhaps scalars": (
        dynamic("0.80", unary("INT8[]", "CONCAT x x | Axis axis=0", "INT8[-1]"), "x"),
        "1.0",
        "--shape x=N,...",
    ),
}


@pytest.mark.parametrize(("graph", "target", "x", "y"), WORKS.values(), ids=WORKS)
def test_a_rewrite_that_needs_no_unknown_size_works(graph, target, x, y):
    migrated = ts.migrate(graph, target, verify=False)
    assert ts.run(graph, {"x": x})["y"].tolist() == y
    assert ts.run(migrated, {"x": x})["y"].tolist() == y


@pytest.mark.parametrize(("graph", "target", "flags"), REFUSED.values(), ids=REFUSED)
def test_a_rewrite_that_needs_one_names_the_command(graph, target, flags):
    with pytest.raises(ts.MigrationError) as caught:
        ts.migrate(graph, target, verify=False)
    remedies = {obstacle.versions for obstacle in caught.value.obstacles}
    assert remedies == {f"run `tosa-schema specialize FILE {flags} -o OUT` first"}


def test_a_dense_layer_with_an_unknown_batch_comes_back():
    graph = dynamic("0.80", dense("[-1,2]", "FP32[-1,3]"))
    there = ts.migrate(graph, verify=False)
    assert kinds(there) == ["RESHAPE", "CONV2D", "RESHAPE"]
    assert ts.migrate(there, "0.80", verify=False) == graph


def test_a_loop_carries_an_unranked_tensor_as_such():
    text = """
        input x INT32[]\ninput n INT32[]
        y INT32[] = WHILE_LOOP n | WhileLoop cond_branch=test body_branch=body\noutput y
        block test\ninput i INT32[]\nconst nine INT32[] 9\ngo BOOL[] = GREATER nine i\noutput go
        block body\ninput i INT32[]\ns INT32[1] = REDUCE_SUM x | Axis axis=0
        t INT32[] = RESHAPE s | Reshape new_shape=[]\nj INT32[] = ADD i t\noutput j
    """
    migrated = ts.migrate(dynamic("0.80", text, "x"), verify=False)
    assert [t.name for t in blocks_of(migrated)[0].tensors if t.is_unranked] == ["x", "y/carried"]
    assert ts.run(migrated, {"x": np.int32([1, 3]), "n": 0})["y"] == 12
