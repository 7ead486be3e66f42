import json
from pathlib import Path

import numpy as np
import pytest

from tests.suites.cases import save, typed, write_test
from tosa_schema.codec.arrays import with_scales
from tosa_schema.errors import InputError
from tosa_schema.suites.array_folder import ArrayFolder
from tosa_schema.suites.tensor_files import load_array

BLOCKS = "BS32_FP8UE8M0_FP6E2M3"


def blocks():
    return with_scales(typed("FP6E2M3", [[1.5] * 64]), typed("FP8UE8M0", [[1, 4]]), BLOCKS)


@pytest.mark.parametrize(
    ("type", "values", "saved"),
    [
        ("FP4E2M1", [[0.5, 6, -0.5, 1]], [[0x71, 0x29]]),
        ("FP4E2M1", [0.5, 6, 1], [0x71, 0x02]),
        ("FP6E2M3", [0.125, 0, 0, -7.5], [0x01, 0x00, 0xFC]),
        ("MXINT8", [-1, 64], [255, 64]),
        ("FP8E5M2", [1], [0x3C]),
    ],
)
def test_small_types_are_saved_as_bytes(type, values, saved):
    array = typed(type, values)
    save("x", array, type)
    np.testing.assert_array_equal(np.load("x.npy"), np.uint8(saved), strict=True)
    loaded = load_array(Path("x.npy"), type, array.shape)
    assert (loaded.dtype, loaded.tolist()) == (array.dtype, array.tolist())


def test_scales_have_a_file_of_their_own():
    save("x", blocks(), BLOCKS)
    assert np.load("x_scale.npy").tobytes() == bytes([127, 129])
    assert load_array(Path("x.npy"), BLOCKS, (1, 64)).tobytes() == blocks().tobytes()
    with pytest.raises(InputError, match="is packed into"):
        load_array(Path("x.npy"), BLOCKS, (1, 32))
    save("x_scale", typed("FP8UE8M0", [1]), "FP8UE8M0")
    with pytest.raises(InputError, match=r"expected FP8UE8M0 \[1,2\]"):
        load_array(Path("x.npy"), BLOCKS, (1, 64))
    Path("x_scale.npy").unlink()
    with pytest.raises(InputError, match="is missing"):
        load_array(Path("x.npy"), BLOCKS, (1, 64))


def test_no_tensor_takes_the_file_of_anothers_scales():
    folder = ArrayFolder(Path("out"))
    folder.save(("x_scale",), np.int8([1]), "INT8")
    assert folder.save(("x",), blocks(), BLOCKS).name == "x~2.npy"
    assert np.load("out/x_scale.npy").tolist() == [1]


def test_run_reads_what_it_saved(cli):
    text = f"input x {BLOCKS}[1,64]\ny {BLOCKS}[1,64] = IDENTITY x | Identity\noutput y"
    write_test("a", "1.1", text, {"x": blocks()})
    assert "1.5 to 6 -> out/y.npy" in cli("run a/test.tosa --input x=a/x.npy -o out").stdout
    assert "1.5 to 6" in cli("run a/test.tosa --input x=out/y.npy --dump all").stdout
    assert Path("all/x_scale.npy").read_bytes() == Path("a/x_scale.npy").read_bytes()


@pytest.mark.parametrize(
    ("type", "name", "data", "values"),
    [
        ("BF16", "bfloat16", [1.5, float("inf")], [1.5, np.inf]),
        ("FP8E5M2", "uint8", [0x3C, 0xBC], [1, -1]),
        ("BOOL", "bool", [True, False], [True, False]),
        ("INT48", "int64", [2**47 - 1, 0], [2**47 - 1, 0]),
    ],
)
def test_arms_json(type, name, data, values):
    Path("x.json").write_text(json.dumps({"type": name, "data": data}))
    assert load_array(Path("x.json"), type, (2,)).tolist() == values


@pytest.mark.parametrize(
    "text",
    [
        '{"type": "int8", "data": [300]}',
        '{"type": "float4_e2m1fn", "data": [7]}',
        '{"type": "int8", "data": [[1], [1, 2]]}',
        '{"type": "object", "data": [1]}',
        '{"type": "int8", "data": ["1"]}',
        "[1]",
    ],
)
def test_json_that_is_no_tensor(text):
    Path("x.json").write_text(text)
    with pytest.raises(InputError, match="nor a tensor as Arm's JSON"):
        load_array(Path("x.json"), "INT8", (1,))
