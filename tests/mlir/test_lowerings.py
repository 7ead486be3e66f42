"""Unusual operands, on which the versions of TOSA differ, through the releases' own runners."""

import os
import runpy
from pathlib import Path

import numpy as np
import pytest

import tosa_schema as ts
from tests.mlir.test_splice import function
from tests.samples import ROOT
from tosa_schema.migrating.splice.migration import migrate_mlir

NAN, INF = np.nan, np.inf
RUNNER = ROOT.parent / "shared" / "llvm" / "run_mlir.py"


def binary(name, type):
    t = f"tensor<5x{type}>"
    return function(f"%x: {t}, %y: {t}", t, f'%r = "tosa.{name}"(%x, %y) : ({t}, {t}) -> {t}')


X, R = "tensor<4x3xf32>", "tensor<4xi32>"
CASES = {
    "pow": (
        binary("pow", "f32"),
        np.float32([[-2, -2, -2, 0, 0], [2, 3, 0.5, 0, -1]]),
        [4, -8, NAN, 1, INF],
    ),
    "left": (
        binary("logical_left_shift", "i8"),
        np.int8([[3, 3, -3, 3, 3], [7, 8, 16, 31, 1]]),
        [-128, 0, 0, 0, 6],
    ),
    "right": (
        binary("logical_right_shift", "i16"),
        np.int16([[-3, 300, -3, -3, 3], [15, 16, 17, 31, 1]]),
        [1, 0, 0, 0, 1],
    ),
    "argmax": (
        function(f"%x: {X}", R, f'%r = "tosa.argmax"(%x) {{axis = 1 : i64}} : ({X}) -> {R}'),
        np.float32([[[1, NAN, 0], [NAN, 1, 2], [NAN, NAN, NAN], [NAN, -INF, -INF]]]),
        [0, 2, 0, 0],
    ),
}
every_case = pytest.mark.parametrize(("text", "inputs", "expected"), CASES.values(), ids=CASES)


@every_case
def test_the_graph_gives_what_the_lowerings_do(text, inputs, expected):
    (result,) = ts.run(ts.loads(text), dict(zip("xy", inputs, strict=False))).values()
    np.testing.assert_array_equal(result, expected)


@every_case
@pytest.mark.parametrize("llvm", [17, 22])
def test_migrated_text_has_no_guard_and_the_same_results(text, inputs, expected, llvm, tmp_path):
    new = migrate_mlir(text.encode(), llvm).data
    assert new.count(b"tosa.") == 1 + new.count(b"#tosa.")
    tools = Path(os.environ.get("LLVM", os.devnull), str(llvm), "bin")
    if RUNNER.exists() and tools.exists():
        (path := tmp_path / "new.mlir").write_bytes(new)
        (result,) = runpy.run_path(RUNNER)["run"](tools, path, inputs)
        np.testing.assert_array_equal(result, expected)
