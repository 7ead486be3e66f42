"""Bytes behind the elements of a constant."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.validator.examples import Example
from tests.validator.test_rules import edit_tensor
from tosa_schema.builder import Builder

NEGATE = "const z INT8[1] 3; input x INT8[1]; y INT8[1] = NEGATE {} z z | Negate; output y"


@pytest.mark.parametrize("version", ["0.50", "0.80", "1.0"])
@pytest.mark.parametrize("size", [1, 4])
def test_float64_bytes_neither_pass_nor_run(version, size):
    graph = Example(version, f"const c FP32[{size}] 1; output c").twin()
    document = graph.model_dump()
    blocks = document["blocks"] if version == "0.50" else document["regions"][0]["blocks"]
    blocks[0]["tensors"][0]["data"] = np.ones(size).tobytes()
    with pytest.raises(ts.InvalidGraphError, match="ConstantDataTooLong"):
        ts.run(type(graph).model_validate(document), {})


@pytest.mark.parametrize(
    ("operand", "data", "is_valid"),
    [
        ("x", b"\3" * 48, True),
        ("x", b"\3" * 6 + bytes(2), True),
        ("x", bytes(12), True),
        ("x", b"\3\4\3", False),
        ("x", b"\0" * 11 + b"\3", False),
        ("z", b"\3" * 48, False),
    ],
)
def test_a_zero_point_may_be_repeated_for_each_channel(operand, data, is_valid):
    graph = edit_tensor(Example("1.0", NEGATE.format(operand)).twin(), 0, data=data)
    report = ts.validate(graph)
    assert [found.code for found in report.diagnostics] == ["ConstantDataTooLong"] * (not is_valid)


@pytest.mark.parametrize(("scales", "is_valid"), [(b"\x7f" * 3, False), (b"\x7f\x7f\0", True)])
def test_scales_have_no_surplus_either(scales, is_valid):
    graph = Example("1.1", "const c BS32_FP8UE8M0_FP4E2M1[64] 1; output c").twin()
    assert ts.validate(edit_tensor(graph, 0, scale_data=scales)).ok == is_valid


@pytest.mark.parametrize(
    ("bound", "is_valid"), [(np.float64(6).tobytes(), False), (np.float32([6, 0]).tobytes(), True)]
)
def test_a_bound_of_clamp_is_no_wider_float(bound, is_valid):
    b = Builder()
    b.output("y", b.clamp(b.input("x", "FP32", [2]), 0, 6))
    graph = b.build()
    document = graph.model_dump()
    document["regions"][0]["blocks"][0]["operators"][0]["attribute"]["max_val"] = bound
    assert ts.validate(type(graph).model_validate(document)).ok == is_valid
