"""`test --backend`, `--profile` and `--results`."""

import json
import os
import shlex
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import tosa_schema as ts
from tests.sketch import sketch
from tests.suites.cases import (
    ABS,
    contents,
    save,
    typed,
    verdict,
    write_abs,
    write_faulty,
    write_test,
)
from tosa_schema.backends.backend import open_backend
from tosa_schema.backends.verdicts import try_graph
from tosa_schema.cli import command_line

LAZY = {"ifm_file": ["absent.npy"], "meta": {"data_gen": {}}}
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals")


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(code, place="{desc}"):
    return shlex.join([sys.executable, "-c", f"import os, sys\npath = sys.argv[1]\n{code}", place])


def computing(expression):
    return command(
        "import json, numpy as np\n"
        "test = json.load(open(path)); os.chdir(os.path.dirname(path))\n"
        "x = np.load(test['ifm_file'][0])\n"
        f"np.save(test['ofm_file'][0], {expression})"
    )


def invoke(*words, code=0):
    result = CliRunner().invoke(command_line, ["test", *words], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


@pytest.mark.parametrize("stored", [(1, 2, 3), None])
def test_a_command_is_judged_and_leaves_the_suite_alone(stored):
    before = contents(write_abs("a", stored))
    assert verdict("a", backend=computing("abs(x)")) == ("pass", "")
    status, reason = verdict("a", backend=computing("x"))
    assert status == "fail" and "[0] is -1, expected 1" in reason
    assert contents("a") == before


def test_an_old_file_is_no_result():
    save(write_abs("a") / "y", np.int32([1, 2, 3]))
    status, reason = verdict("a", backend=command(""))
    assert status == "fail" and "wrote no result-0.npy for 'y'" in reason


def test_a_long_listing_is_cut_between_lines():
    backend = open_backend(command("sys.exit('a long complaint\\n' * 100_000)", "{graph}"))
    failure = backend.run(sketch("1.0", ABS), {}).failure
    assert set(failure.output.splitlines()) == {"a long complaint"}


def test_what_a_failing_command_printed_is_shown():
    write_abs("a")
    printed = invoke("a", "--backend", command("sys.exit('no ABS here')"), code=1)
    assert printed.startswith("FAIL a: the back end exited with 1\n  | no ABS here\n")


@pytest.mark.parametrize(
    ("code", "status", "reason"),
    [
        ("sys.exit(2)", "pass", ""),
        ("", "fail", "did not refuse it"),
        ("raise ValueError('ranks differ')", "pass", ""),
        ("try: {}[0]\nexcept KeyError: raise ValueError", "pass", ""),
        ("[][0]", "fail", "IndexError"),
        ("sys.exit('==7==ERROR: AddressSanitizer: SEGV')", "fail", "expects a refusal"),
        ("sys.exit(139)", "fail", "expects a refusal"),
        pytest.param("os.kill(os.getpid(), 9)", "fail", "signal 9", marks=posix),
    ],
)
@pytest.mark.parametrize("place", ["{desc}", "{graph}"])
def test_only_a_refusal_passes_a_negative_test(code, status, reason, place):
    found = verdict(write_faulty("a"), backend=command(code, place))
    assert found[0] == status and reason in found[1]


def test_a_negative_test_without_data_is_not_refused_for_that():
    write_faulty("a", ifm_name=[], ifm_file=[])
    assert verdict("a", backend=lambda _, inputs: {"y": inputs["a"]})[1].endswith("not refuse it")


def test_a_back_end_may_take_what_is_unpredictable():
    text = "input x INT32[1]\ny INT32[1] = ADD x x\noutput y"
    write_test("a", "0.80", text, {"x": np.int32([2**30])}, expected_failure=True)
    assert verdict("a", backend=lambda *_: {"y": [0]})[0] == "skip"
    assert verdict("a", backend=ts.run)[0] == "pass"


@posix
def test_a_hang_fails_a_negative_test():
    status, reason = verdict(write_faulty("a"), backend="sh -c 'sleep 60' {desc}", timeout=0.1)
    assert status == "fail" and "did not end within 0.1 s" in reason


@posix
def test_children_end_with_the_command():
    os.mkfifo("pipe")
    pipe = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    verdict(write_abs("a"), backend="sh -c 'exec 3>pipe; sleep 60 &' {graph}")
    deadline = time.monotonic() + 20
    try:
        while time.monotonic() < deadline:
            try:
                assert os.read(pipe, 1) == b""  # no writer is left
                return
            except BlockingIOError:
                time.sleep(0.01)
        pytest.fail("the child still holds the pipe")
    finally:
        os.close(pipe)


@pytest.mark.parametrize(
    ("flags", "mark"),
    [((), "TOSA"), (("--format", "json"), '"ABS"'), (("--format", "mlir"), ".abs")],
)
def test_a_compiler_gets_the_format_and_needs_no_data(flags, mark):
    write_abs("a", None, **LAZY)
    reads = command(f"sys.exit({mark.encode()!r} not in open(path, 'rb').read())", "{graph}")
    assert "only the exit code" in invoke("a", "--backend", reads, *flags)
    assert "1 failed" in invoke("a", "--backend", command("sys.exit(1)", "{graph}"), code=1)


def test_a_command_gets_the_bytes_of_the_test():
    with (write_abs("a") / "test.tosa").open("ab") as file:
        file.write(b"tail")
    reads = command("sys.exit(not open(path, 'rb').read().endswith(b'tail'))", "{graph}")
    assert verdict("a", backend=reads)[0] == "pass"


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (ts.run, ""),
        (lambda *_: {"y": [1, 2, 3]}, ""),
        (lambda *_: {"y": [1, 2, 3.5]}, "wrong type"),
        (lambda *_: {"y": [1, 2, 2**32 + 3]}, "wrong type"),
        (lambda *_: {"y": [[1, 2, 3]]}, "shape"),
        (lambda *_: {"z": 1}, "returned no 'y'"),
        (lambda *_: [np.int32([1, 2, 3])], "expected a dict"),
        (lambda *_: None, "no outputs"),
        (lambda *_: 1 / 0, "raised ZeroDivisionError"),
    ],
)
def test_a_function(function, reason):
    status, found = verdict(write_abs("a"), backend=function)
    assert status == ("fail" if reason else "pass") and reason in found


def test_a_script_can_hand_raw_inputs_to_run():
    x = typed("BF16", [-1.5])
    folder = write_test("a", "1.0", "input x BF16[1]\ny BF16[1] = ABS x | Abs\noutput y", {"x": x})
    raw = np.load(folder / "x.npy")
    assert raw.dtype == "V2"
    assert ts.run(ts.load(folder / "test.tosa"), {"x": raw})["y"].tolist() == [1.5]


def test_a_function_that_breaks_has_not_refused():
    assert verdict(write_faulty("a"), backend=lambda *_: {}["y"])[0] == "fail"


def test_a_graph_needs_no_test():
    graph, inputs = sketch("0.80", ABS), {"x": np.int32([-1, 2, 3])}
    assert try_graph(open_backend(ts.run), graph, inputs).ok
    wrong = try_graph(open_backend(lambda _, given: {"y": given["x"]}), graph, inputs)
    assert not wrong.ok and "expected 1" in wrong.reason


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"backend": "model"}, "needs {desc} or {graph}"),
        ({"backend": "no-such-program {desc}"}, "no program"),
        ({"backend": f"{command('')} > log"}, "without a shell"),
        ({"backend": ts.run, "results": "."}, "either"),
        ({"backend": ts.run, "llvm": 19}, "--format mlir"),
        ({"format": "json"}, "go with --backend"),
    ],
)
def test_mistaken_options(options, message):
    with pytest.raises(ts.UsageError, match=message):
        ts.run_tests(write_abs("a"), **options)


def test_refusing_everything_is_no_success():
    write_abs("suite/lazy", None, **LAZY)
    write_faulty("suite/faulty")
    Path("mine").mkdir()
    assert "but negative tests" in invoke("suite", "--backend", command("sys.exit(1)"), code=2)
    assert "but negative tests" in invoke("suite/faulty", "--results", "mine", code=2)
    assert "is missing; its data" in invoke("suite", "--results", "mine", code=1)
    invoke("suite/faulty", "--backend", command("sys.exit(1)"))


def test_a_target_picks_its_tests():
    for type, x in (("INT32", np.int32([1])), ("FP32", np.float32([1]))):
        text = f"input x {type}[1]\ny {type}[1] = ABS x | Abs\noutput y"
        write_test(f"suite/{type}", "1.0", text, {"x": x}, {"y": x})
    write_faulty("suite/for_floats", test_requirements={"profiles_supported": ["tosa-pro-fp"]})
    write_faulty("suite/negative")
    listed = json.loads(invoke("suite", "--profile", "PRO-INT", "--json").split("note:")[0])
    assert [one["status"] for one in listed] == ["skip", "pass", "skip", "pass"]
    assert "PRO-FP" in listed[0]["reason"]
    assert {one.status for one in ts.run_tests("suite", profile="PRO-INT,PRO-FP")} == {"pass"}


@pytest.mark.parametrize("named", ["suite", "suite/x", "suite/x/a", "suite/x/a/desc.json"])
def test_results_are_found_however_much_is_named(named):
    write_abs("suite/x/a")
    save("mine/x/a/y", np.int32([1, 2, 3]))
    save("mine/a/y", np.int32([0, 0, 0]))
    assert verdict(named, results="mine") == ("pass", "")


@pytest.mark.parametrize("named", ["suite/x", "suite/x/a"])
def test_the_result_of_a_namesake_is_not_taken(named):
    write_abs("suite/x/a")
    save("mine/x/b/y", np.int32([1, 2, 3]))
    save("mine/a/y", np.int32([1, 2, 3]))
    assert "is missing" in verdict(named, results="mine")[1]


def test_results_beside_the_suite():
    save(write_abs("suite/a") / "y", np.int32([1, 2, 3]))
    save("a/y", np.int32([1, 2, 4]))
    assert verdict("suite", results=".")[0] == "fail"


def test_a_folder_with_a_descriptor_for_each_partition():
    for tag in ("tag1", "tag2"):
        (write_abs(tag) / "desc.json").rename(f"tag1/desc_{tag}.json")
    save("mine/y", np.int32([1, 2, 3]))
    judged = [(Path(one.test).name, one.status) for one in ts.run_tests("tag1", results="mine")]
    assert judged == [("desc_tag1.json", "pass"), ("desc_tag2.json", "pass")]
    assert [one.status for one in ts.migrate_tests("tag1", "new")] == ["migrated"] * 2
    assert [one.status for one in ts.run_tests("new")] == ["pass"] * 2


def test_an_output_that_the_descriptor_leaves_out_is_judged_too():
    text = "input x INT32[2]\ny INT32[2] = ABS x\nz INT32[2] = CLZ x\noutput y z"
    write_test("a", "0.80", text, {"x": np.int32([-1, 2])}, ofm_name=["y"], ofm_file=["y.npy"])
    assert verdict("a", backend=ts.run) == ("pass", "")
    status, reason = verdict("a", backend=lambda g, i: ts.run(g, i) | {"z": i["x"]})
    assert status == "fail" and reason.startswith("'z': ")
