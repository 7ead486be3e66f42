import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import tosa_schema as ts
from tests.suites.cases import (
    change,
    contents,
    typed,
    verdict,
    write_abs,
    write_faulty,
    write_test,
)

UNIT = "multiplier=[1073741824] shift=[30] scale32=True"


def descriptor(folder):
    return json.loads(Path(folder, "desc.json").read_text())


def carried(source, target, to="1.0", **options):
    (one,) = ts.migrate_tests(source, target, to, **options)
    return one.status, one.reason


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("input x BF16[1]\ny BF16[1] = ABS x", np.float32([1.5]), np.array([b"\xc0\x3f"], "V2")),
        ("input x INT8[1]\ny INT8[1] = IDENTITY x", np.int32([-3]), np.int8([-3])),
        ("input x INT16[]\ny INT16[] = IDENTITY x", np.int32([3]), np.array(3, np.int16)),
        (
            f"input x UINT8[1]\nt INT16[1] = RESCALE x | Rescale {UNIT}\n"
            f"y UINT8[1] = RESCALE t | Rescale {UNIT}",
            np.int32([200]),
            np.int8([-56]),
        ),
    ],
)
def test_data_takes_the_conventions_of_the_target_and_comes_back(text, old, new):
    write_test("old", "0.60", f"{text}\noutput y", {"x": old}, {"y": old}, raw=True)
    for source, target, version, want in (("old", "up", "1.0", new), ("up", "back", "0.60", old)):
        assert carried(source, target, version) == ("migrated", "")
        assert ts.version_of(ts.load(f"{target}/test.tosa")) == version
        for name in ("x.npy", "want-y.npy"):
            got = np.load(f"{target}/{name}")
            assert (got.dtype, got.shape, got.tobytes()) == (want.dtype, want.shape, want.tobytes())
        assert verdict(target) == ("pass", "")


def test_expected_results_are_converted_and_not_computed():
    status, warning = carried(write_abs("old", (1, 2, 4)), "new")
    assert status == "migrated" and "it fails, as it did before" in warning
    assert np.load("new/want-y.npy").tolist() == [1, 2, 4]


def test_results_keep_the_precision_of_the_version_that_made_them():
    text, near = "input x FP32[1]\ny FP32[1] = EXP x\noutput y", np.float32([1 + 5 * 2.0**-23])
    write_test("old", "0.80", text, {"x": np.float32([2**-60])}, {"y": near})
    assert carried("old", "new") == ("migrated", "")
    assert verdict("new") == ("pass", "")
    assert descriptor("new")["tag"] == ["results-from-tosa-0.80"]
    change("new", tag=None)
    assert verdict("new")[0] == "fail"


def test_a_rule_becomes_that_of_the_target():
    text = "input x FP32[1]\ny FP32[1] = RSQRT x\noutput y"
    rules = {"y": {"mode": "ULP", "data_type": "FP32", "ulp_info": {"ulp": 1}}}
    carried(write_test("old", "0.80", text, {"x": np.float32([4])}, rules=rules), "new")
    entry = descriptor("new")["meta"]["compliance"]["tensors"]["y"]
    assert entry == {"mode": "ULP", "data_type": "FP32", "shape": [1], "ulp_info": {"ulp": 2}}


def test_a_negative_test_keeps_its_fault():
    assert carried(write_faulty("old", error_if="RankMismatch"), "new") == ("migrated", "")
    assert descriptor("new")["expected_failure"]
    assert "RankMismatch" in {error.code for error in ts.validate(ts.load("new/test.tosa")).errors}


def test_what_cannot_be_carried_is_listed_and_not_written(cli):
    write_abs("suite/good")
    (write_abs("suite/lazy", None, meta={"data_gen": {}}) / "x.npy").unlink()
    lazy, summary = cli("migrate suite --tests -o out", 1).stdout.splitlines()
    assert lazy.startswith("refused suite/lazy: no data: ")
    assert summary == "2 tests: 1 migrated to out, 1 refused (no data)"
    assert [path.name for path in Path("out").iterdir()] == ["good"]


@pytest.mark.parametrize(
    ("type", "line", "usual", "unusual"),
    [
        ("FP32", "y FP32[2] = POW x x", [2, 3], [-2, 3]),
        ("FP32", "y INT32[] = ARGMAX x | Axis", [2, 3], [np.nan, 3]),
        ("INT8", "y INT8[2] = LOGICAL_RIGHT_SHIFT x x", [2, 7], [2, 8]),
    ],
)
def test_one_operator_stays_one_where_its_data_allows(type, line, usual, unusual):
    for name, data in (("usual", usual), ("unusual", unusual)):
        inputs = {"x": typed(type, data)}
        write_test(name, "0.80", f"input x {type}[2]\n{line}\noutput y", inputs)
        assert carried(name, f"new-{name}") == ("migrated", "")
        old, new = (ts.load(f"{folder}/test.tosa") for folder in (name, f"new-{name}"))
        assert ts.run(new, inputs)["y"].tolist() == ts.run(old, inputs)["y"].tolist()
        assert (len(ts.normalize(new).entry.nodes) == 1) == (name == "usual")


def test_no_exact_form_and_a_fault_that_is_gone():
    text = "input x FP8E4M3[1]\ny FP8E4M3[1] = IDENTITY x | Identity\noutput y"
    write_test("small", "1.0", text, {"x": typed("FP8E4M3", [1])})
    assert carried("small", "out", "0.80")[1].startswith("no exact form: ")
    text = "input x FP32[1]\ny BOOL[1] = CAST x\noutput y"
    write_test("cast", "0.80", text, {}, expected_failure=True)
    assert carried("cast", "out")[1].startswith("its fault is gone: 1.1 allows the graph")
    assert not Path("out").exists()


def test_nothing_is_written_outside_whatever_the_descriptor_names(tmp_path):
    folder = write_abs("suite/a")
    shutil.move(folder / "x.npy", "shared.npy")
    shutil.move(folder / "want-y.npy", "want.npy")
    elsewhere = {"ifm_file": ["../../shared.npy"], "ofm_file": ["../../y.npy"]}
    change(folder, **elsewhere, expected_result_file=[str(tmp_path / "want.npy")])
    before = contents(".")
    assert carried("suite", "deep/out", allow_outside=True) == ("migrated", "")
    assert contents(".") == before | contents("deep/out/a")
    assert descriptor("deep/out/a")["ofm_file"] == ["y.npy"]
    assert verdict("deep/out") == ("pass", "")


def test_the_source_and_earlier_results_are_safe(cli):
    write_abs("suite/a")
    before = contents("suite")
    for output in ("suite", "."):
        assert "never changed" in cli(f"migrate suite --tests -o {output} --force", 2).stderr
    Path("linked").mkdir()
    Path("linked/a").symlink_to("../suite/a")
    assert "symbolic link" in cli("migrate suite --tests -o linked --force", 2).stderr
    cli("migrate suite --tests -o out")
    assert "--force" in cli("migrate suite --tests -o out", 2).stderr
    cli("migrate suite --tests -o out --force --to 0.90")
    assert ts.version_of(ts.load("out/a/test.tosa")) == "0.90"
    assert contents("suite") == before
    assert "needs -o" in cli("migrate suite --tests", 2).stderr
