import json
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import tosa_schema as ts
from tests.sketch import sketch


def save_abs(version, type, shape="[3]"):
    table = "Abs" * (version == "1.0")
    text = f"input x {type}{shape}\ny {type}{shape} = ABS x | {table}\noutput y"
    ts.save(sketch(version, text), "test.tosa")


def describe(given, expected, **extra):
    np.save("in.npy", given)
    np.save("want.npy", expected)
    descriptor = {
        "tosa_file": "test.tosa",
        "ifm_name": ["x"],
        "ifm_file": ["in.npy"],
        "ofm_name": ["y"],
        "expected_result_file": ["want.npy"],
    }
    Path("desc.json").write_text(json.dumps(descriptor | extra))


def test_outputs_are_described_and_saved(cli):
    save_abs("0.80", "FP32")
    np.save("x.npy", [-1.5, np.nan, 0.25])
    result = cli("run test.tosa --input x=x.npy -o out")
    assert result.stdout == "'y' FP32 [3]: 0.25 to 1.5, 1 NaN -> out/y.npy\n"
    np.testing.assert_array_equal(
        np.load("out/y.npy"), np.float32([1.5, np.nan, 0.25]), strict=True
    )


def test_random_inputs_follow_the_seed_and_are_dumped(cli):
    for seed, folder in ((1, "a"), (1, "b"), (2, "c")):
        cli(f"run old.json --random --seed {seed} --dump {folder}")
    a, b, c = (np.load(f"{folder}/sums.npy").tolist() for folder in "abc")
    assert a == b != c
    outputs = ts.run(ts.load("old.json"), {"image": np.load("a/image.npy")})
    assert outputs["features"].tolist() == np.load("a/features.npy").tolist()


@pytest.mark.parametrize(
    ("version", "type", "shape", "dtype"),
    [
        ("0.41", "INT32", "[]", np.int32),
        ("0.50", "BF16", "[1]", np.float32),
        ("1.0", "BF16", "[1]", ml_dtypes.bfloat16),
    ],
)
def test_a_descriptor_in_the_conventions_of_its_release(version, type, shape, dtype, cli):
    save_abs(version, type, shape)
    describe(np.array([-3], dtype), np.array([3], dtype))
    assert "PASS" in cli("run desc.json").stdout
    describe(np.array([-3], dtype), np.array([4], dtype))
    assert "FAIL: 'y': 1 of 1 values differ" in cli("run desc.json", 1).stdout


def test_run_and_test_have_one_judge(cli):
    save_abs("0.80", "FP32")
    describe(np.float32([1, 2, 3]), np.float64([1, 2, 3]))
    for command in ("run", "test"):
        assert "does not hold FP32 values, but float64" in cli(f"{command} desc.json", 1).stdout


def test_an_unsigned_test_still_passes_once_its_graph_is_migrated(cli):
    unit = "multiplier=[1073741824] shift=[30] scale32=True"
    text = f"input x UINT8[2]\nt INT16[2] = RESCALE x | Rescale {unit}\n"
    ts.save(
        sketch("0.60", f"{text}y UINT8[2] = RESCALE t | Rescale {unit} output_zp=100\noutput y"),
        "test.tosa",
    )
    describe(np.int32([150, 3]), np.int32([250, 103]))
    assert "PASS" in cli("run desc.json").stdout
    cli("migrate test.tosa --in-place")
    assert "PASS" in cli("run desc.json").stdout


def test_saving_replaces_no_file_of_the_test(cli):
    save_abs("0.60", "INT32")
    describe(np.int32([1, 2, 3]), 0, expected_result_file=["y.npy"])
    np.save("y.npy", np.int32([7, 7, 7]))
    assert "FAIL" in cli("run desc.json -o .", 1).stdout
    assert (np.load("y.npy").tolist(), np.load("y~2.npy").tolist()) == ([7, 7, 7], [1, 2, 3])


@pytest.mark.parametrize(("call", "code"), [("CAST x", 0), ("RESCALE x | Rescale", 1)])
def test_only_the_results_that_old_models_left_unwrapped_may_exceed_their_type(call, code, cli):
    unit = "multiplier=[16384] shift=[14]" * ("|" in call)
    ts.save(sketch("0.50", f"input x INT16[1]\ny INT8[1] = {call} {unit}\noutput y"), "test.tosa")
    describe(np.int32([3]), np.int32([259]))
    assert ("low bits" in cli("run desc.json", code).stderr) == (code == 0)


def test_outputs_and_dump_may_share_a_folder(cli):
    ts.save(sketch("0.80", "const a/b INT32[1] -1\na_b INT32[1] = ABS a/b\noutput a_b"), "a.tosa")
    cli("run a.tosa -o out --dump ./out")
    assert sorted(np.load(path).item() for path in Path("out").glob("*.npy")) == [-1, 1]


def test_expected_failure_is_honoured(cli):
    describe(np.int32([1, 2, 3]), np.int32([1, 2, 3]), expected_failure=True)
    save_abs("0.60", "INT32")
    assert "FAIL" in cli("run desc.json", 1).stdout
    save_abs("0.60", "INT8")
    assert "PASS: it fails, as expected" in cli("run desc.json").stdout
    assert "WrongInputType" in cli("run test.tosa --random", 1).stderr


def test_bad_inputs_name_what_the_graph_takes(cli):
    assert "The graph takes 'image' INT8 [1,8,8,3]" in cli("run old.json", 2).stderr
    np.save("pickle.npy", np.array([print]), allow_pickle=True)
    Path("short.npy").write_bytes(Path("pickle.npy").read_bytes()[:20])
    for name in ("pickle.npy", "short.npy", "old.json"):
        assert f"{name} is not a .npy file" in cli(f"run old.json --input image={name}", 2).stderr


def test_no_name_leads_out_of_the_folder_or_onto_another_file(cli):
    names = ["../up", "/abs", "a/b", "a_b", "A_B", "a_b~2", "..", "n" * 300, "n" * 301]
    lines = [f"const {name} INT32[1] {index}\noutput {name}" for index, name in enumerate(names)]
    ts.save(sketch("0.80", "\n".join(lines)), "a.tosa")
    cli("run a.tosa -o deep/out --dump deep/dump")
    assert sorted(path.name for path in Path("deep").iterdir()) == ["dump", "out"]
    for folder in Path("deep").iterdir():
        saved = {path.name.lower(): np.load(path).item() for path in folder.glob("*.npy")}
        assert sorted(saved.values()) == list(range(len(names)))
