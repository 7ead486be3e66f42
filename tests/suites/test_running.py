import json
import os
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import tosa_schema as ts
from tests.suites.cases import change, save, verdict, write_abs, write_faulty, write_test
from tosa_schema.models.mapping import MappedFile
from tosa_schema.suites import running

LAZY = {"meta": {"data_gen": {"tensors": {}}}}


def write_lazy(folder):
    (write_abs(folder, None, **LAZY) / "x.npy").unlink()


@pytest.fixture
def mixed():
    write_abs("suite/good")
    write_abs("suite/deep/wrong", (1, 2, 4))
    write_faulty("suite/negative")
    write_lazy("suite/lazy")


def test_each_failure_has_a_line_and_the_run_a_summary(mixed, cli):
    failure, skip, summary = cli("test suite", 1).stdout.splitlines()
    assert failure == "FAIL suite/deep/wrong: 'y': 1 of 3 values differ: [2] is 3, expected 4"
    assert skip.startswith("SKIP suite/lazy: ") and "tosa_verif_run_tests -t suite/lazy" in skip
    assert summary == "4 tests: 2 passed, 1 failed, 1 skipped"


def test_json_junit_workers_and_the_library_agree(mixed, cli):
    listed = json.loads(cli("test suite --json --junit ci/report.xml -j 2", 1).stdout)
    assert listed == [vars(one) for one in ts.run_tests("suite")]
    assert [one["status"] for one in listed] == ["fail", "pass", "skip", "pass"]
    (suite,) = ElementTree.parse("ci/report.xml").getroot()
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["4", "1", "1"]
    assert [[child.tag for child in case] for case in suite] == [["failure"], [], ["skipped"], []]


def test_names_stay_text_in_junit(cli):
    write_abs("suite/<a&\x01b>", (0, 0, 0))
    cli("test suite --junit report.xml", 1)
    assert ElementTree.parse("report.xml").find(".//testcase").get("name").startswith("<a&")


def test_a_run_that_tests_nothing_is_no_success(cli):
    write_lazy("suite/lazy")
    write_abs("suite/no_result", None)
    assert "nothing was tested" in cli("test suite", 2).stderr
    assert "meta.data_gen" in cli("run suite/lazy/desc.json", 2).stderr
    Path("empty").mkdir()
    assert "found no desc.json" in cli("test empty", 2).stderr
    assert "mistyped" in cli("test suite mistyped", 2).stderr


@pytest.mark.parametrize(
    ("file", "content", "reason"),
    [
        ("desc.json", b'{"tosa_file": ', "desc.json"),
        ("desc.json", b"{}", "no tosa_file"),
        ("desc.json", b'{"tosa_file": "test.tosa", "ifm_name": 3}', "expected a list"),
        ("test.tosa", b"", "test.tosa"),
        ("x.npy", b"\x93NUMPY", "x.npy is not a .npy file"),
        ("want-y.npy", None, "want-y.npy"),
    ],
)
def test_a_broken_test_fails_alone(file, content, reason):
    path = write_abs("suite/a") / file
    path.unlink() if content is None else path.write_bytes(content)
    write_abs("suite/b")
    broken, other = ts.run_tests("suite")
    assert (broken.status, other.status) == ("fail", "pass")
    assert reason in broken.reason


def test_a_bug_of_ours_fails_its_test_and_says_so(monkeypatch):
    monkeypatch.setattr(running, "execute", lambda *_: 1 / 0)
    status, reason = verdict(write_abs("a"))
    assert status == "fail" and "a bug in tosa-schema" in reason and "ZeroDivision" in reason


def test_each_test_is_found_once():
    write_abs("suite/a")
    Path("suite/a/circle").symlink_to("..")
    found = ts.run_tests(["suite", "suite/a", "suite/a/desc.json"])
    assert [one.test for one in found] == ["suite/a"]


def test_a_negative_test_tells_of_another_fault():
    assert verdict(write_faulty("add_ERRORIF_RankMismatch_2")) == ("pass", "")
    status, reason = verdict(write_faulty("add_ERRORIF_WrongInputType_2"))
    assert status == "pass" and "names WrongInputType, but we found only: RankMismatch" in reason


def test_a_negative_test_needs_an_invalid_graph_or_unpredictable_data():
    folder = write_abs("a", expected_failure=True)
    assert verdict(folder) == ("fail", running.NO_FAILURE)
    save("a/x", np.int32([0, 0, -(2**31)]))
    assert verdict(folder) == ("pass", "")
    assert verdict(write_faulty("b", expected_failure=False))[0] == "fail"


@pytest.mark.parametrize("listed", [["Conformance-y.npy"], None])
def test_the_published_layout(listed):
    folder = write_abs("a", None)
    ts.save(ts.load("a/test.tosa"), "a/test.json")
    for name in ("test.tosa", "x.npy"):
        (folder / name).unlink()
    change(folder, tosa_file="test.json", expected_result_file=listed)
    (folder / "x.json").write_text('{"type": "int32", "data": [-1, 2, -3]}')
    for last, status in ((3, "pass"), (4, "fail")):
        (folder / "Conformance-y.json").write_text(f'{{"type": "int32", "data": [1, 2, {last}]}}')
        assert verdict(folder)[0] == status


@pytest.mark.parametrize("stem", ["ref-y", "ref-y.tosa_tools.runner.tosa_refmodel_sut_run"])
def test_results_that_the_reference_model_left_are_expected(stem):
    folder = write_abs("a", None, ofm_file=["ref-y.npy"])
    save(f"a/{stem}", np.int32([1, 2, 4]))
    assert verdict(folder)[0] == "fail"


def test_a_back_ends_results_replace_ours(cli):
    for name, result in (("good", [1, 2, 3]), ("wrong", [1, 2, 0]), ("short", [1, 2])):
        write_abs(f"suite/x/{name}")
        save(f"mine/x/{name}/y", np.int32(result))
    write_abs("suite/x/absent")
    write_faulty("suite/x/rejected")
    write_faulty("suite/x/accepted")
    save("mine/x/accepted/y", np.int32([4, 6]))
    listed = json.loads(cli("test suite --results mine --json", 1).stdout)
    reasons = {Path(one["test"]).name: one["reason"] for one in listed if one["status"] == "fail"}
    assert reasons.keys() == {"wrong", "short", "absent", "accepted"}
    assert "[2] is 0, expected 3" in reasons["wrong"] and "is missing" in reasons["absent"]
    assert "shape" in reasons["short"] and "the back end wrote" in reasons["accepted"]


def test_a_result_is_never_compared_with_itself():
    folder = write_abs("a", None, ofm_file=["ref-y.npy"])
    save("a/ref-y", np.int32([1, 2, 4]))
    assert verdict(folder, results=folder)[0] == "fail"


def test_a_wide_result_is_not_wrapped_into_a_right_one():
    text = "input x INT32[1]\ny INT8[1] = CAST x\noutput y"
    folder = write_test("a", "0.60", text, {"x": np.int32([257])}, {"y": np.int32([257])}, raw=True)
    assert verdict(folder) == ("pass", "want-y.npy exceeds INT8; its low bits are compared")
    save("mine/y", np.int32([257]))
    assert verdict(folder, results="mine")[0] == "fail"


def test_unknown_sizes_come_from_the_inputs(cli):
    text = "input x INT32[-1]\ny INT32[-1] = ABS x | Abs\noutput y"
    write_test("a", "1.0", text, {"x": np.int32([-1, 2])}, {"y": np.int32([1, 2])})
    assert verdict("a") == ("pass", "")
    assert "PASS" in cli("run a/desc.json").stdout
    change("a", expected_failure=True, error_if="InvalidDimension")
    assert verdict("a") == ("pass", "")


def test_a_pipe_in_place_of_a_file_does_not_block():
    (write_abs("a") / "x.npy").unlink()
    os.mkfifo("a/x.npy")
    assert "not a regular file" in verdict("a")[1]


def test_commands_map_a_large_graph_and_the_library_does_not(cli, monkeypatch):
    mapped = []
    monkeypatch.setattr(MappedFile, "of", lambda *_: mapped.append(True))
    write_abs("suite/a")
    ts.run_tests("suite")
    ts.migrate_tests("suite", "by_library")
    assert not mapped
    for line in ("test suite", "run suite/a/desc.json", "migrate suite --tests -o by_command"):
        cli(line)
        assert mapped.pop()
