import re
import shlex
import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import tosa_schema as ts
from tests.cli.test_fuzz import invoke
from tests.drawn import computing_nodes
from tosa_schema.backends.backend import open_backend
from tosa_schema.files.fuzzing import read_case
from tosa_schema.fuzzing import drawing
from tosa_schema.fuzzing.backends import BackendFuzzer
from tosa_schema.fuzzing.loop import findings
from tosa_schema.validator.choices import read_choice

pytestmark = pytest.mark.usefixtures("cli")  # for its empty working folder

COMPILER = """
import sys
if '"NEGATE"' in open(sys.argv[1]).read():
    sys.exit("error: no negation")
"""


def fuzzer(function, ops=(), ignored=(), profile=None, seed=0):
    target = read_choice(None, profile, None)
    watch = lambda *_: nullcontext(lambda _: None)  # noqa: E731
    backend = open_backend(function)
    draw = partial(drawing.distinct_cases, ops=ops, ignored=ignored, target=target, seed=seed)
    return BackendFuzzer(backend, None, None, draw, watch)


def search(one, examples, version="1.0", keep_going=True):
    return list(findings(one, None, [version], examples, keep_going, Path("found")))


def given(examples, version="1.0", **flags):
    """The graphs that a right back end gets."""
    seen = []
    one = fuzzer(lambda graph, inputs: seen.append(graph) or ts.run(graph, inputs), **flags)
    assert search(one, examples, version) == []
    assert one.cases == len(seen)
    return seen


def ops_of(graph):
    return [node.op for node in computing_nodes(graph)]


def wrong_on(*ops):
    def backend(graph, inputs):
        outputs = ts.run(graph, inputs)
        if set(ops).isdisjoint(ops_of(graph)):
            return outputs
        return {name: ~array for name, array in outputs.items()}

    return backend


def compiler():
    Path("compiler.py").write_text(COMPILER)
    command = shlex.join([sys.executable, "-IS", "compiler.py"])
    return ["--backend", f"{command} {{graph}}", "--format", "json"]


@pytest.mark.parametrize("version", ["0.80", "1.0", "1.1"])
def test_a_right_back_end_gets_as_many_different_graphs_as_asked(version):
    graphs = given(15, version)
    assert len({ts.dumps(graph) for graph in graphs}) == 15
    assert {graph.VERSION for graph in graphs} == {version}
    assert list(Path("found").iterdir()) == []


def test_the_seed_decides_the_graphs():
    first, again, other = ([*map(ts.dumps, given(5, seed=seed))] for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("profile", ["PRO-INT", "TOSA-1.0+FP+bf16"])
def test_a_target_gets_only_what_it_must_take(profile):
    graphs = given(12, profile=profile)
    assert len(graphs) == 12
    assert all(ts.validate(graph, profile=profile).ok for graph in graphs)


def test_operators_can_be_named_and_left_out():
    graphs = given(10, ops=["abs", "ADD", "SUB"], ignored=["sub"])
    assert {op for graph in graphs for op in ops_of(graph)} == {"ABS", "ADD"}


def test_a_wrong_result_is_saved_as_a_test_of_one_operator():
    backend = wrong_on("BITWISE_XOR")
    one = fuzzer(backend, ["BITWISE_XOR", "BITWISE_NOT"])
    ((found, path),) = search(one, 20, keep_going=False)
    assert re.match(r"BITWISE_XOR \(INT\d+\): .* 1 of 1 values differ", found.message)
    assert ops_of(ts.load(path / "test.tosa")) == ["BITWISE_XOR"]
    assert [test.status for test in ts.run_tests(path)] == ["pass"]
    assert [test.status for test in ts.run_tests(path, backend=backend)] == ["fail"]
    assert [again.message for again in fuzzer(backend).replayed(read_case(path, print))] == [
        found.message
    ]
    assert list(fuzzer(ts.run).replayed(read_case(path / "desc.json", print))) == []


def test_each_wrong_operator_is_reported_once_and_the_search_goes_on():
    ops = ["LOGICAL_AND", "LOGICAL_OR", "LOGICAL_NOT"]
    one = fuzzer(wrong_on(*ops[:2]), ops)
    titles = sorted(found.message.split(":")[0] for found, _ in search(one, 14))
    assert titles == ["LOGICAL_AND (BOOL)", "LOGICAL_OR (BOOL)"]
    assert 2 < one.failed <= one.cases == 14


def test_two_messages_about_one_operator_are_two_findings():
    def backend(graph, inputs):
        is_float = any(array.dtype.kind != "i" for array in inputs.values())
        raise RuntimeError("error: no floats" if is_float else "error: no integers")

    messages = [found.message for found, _ in search(fuzzer(backend, ["ABS"]), 15)]
    assert sorted(message.split()[-1] for message in messages) == ["floats", "integers"]


def test_a_failure_that_does_not_come_again_is_still_saved():
    answers = iter([{}])
    one = fuzzer(lambda graph, inputs: next(answers, None))
    ((found, path),) = search(one, 3)
    assert "returned no" in found.message and "is not shrunk" in found.message
    assert (path / "desc.json").is_file()


def test_an_edited_case_is_not_replaced():
    def saved():
        ((_, path),) = search(fuzzer(wrong_on("LOGICAL_NOT"), ["LOGICAL_NOT"]), 1)
        return path

    first = saved()
    assert saved() == first
    np.save(first / "input-0.npy", np.arange(3))
    assert saved().name == f"{first.name}~2"
    assert np.load(first / "input-0.npy").tolist() == [0, 1, 2]


def test_a_compiler_is_fuzzed_and_its_finding_replayed():
    flags = ["--op", "ABS", "--op", "NEGATE", "--examples", "8", "--keep-going"]
    lines = invoke(1, "fuzz", *compiler(), *flags).stdout.splitlines()
    assert re.fullmatch(r"1.0: NEGATE \(\w+\): the back end exited with 1", lines[0])
    assert lines[1] == "  | error: no negation"
    assert re.fullmatch(r"8 cases, 1 finding in \d of them", lines[4])
    _, *replay = shlex.split(lines[3].removeprefix("  reproduce with: "))
    assert invoke(1, *replay).stdout.splitlines() == [*lines[:2], "1 case, 1 finding"]
    assert invoke(1, "fuzz", *compiler(), "--replay", f"{replay[2]}/test.tosa").stdout.endswith(
        "1 case, 1 finding\n"
    )
    clean = invoke(0, "fuzz", *compiler(), *flags, "--ignore", "NEGATE")
    assert clean.stdout == "8 cases, 0 findings\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--command", "tool {input}"], "not both"),
        (["--op", "FOO"], "has FOO"),
        (["--op", "custom"], "cannot be judged"),
        (["--ignore", "FOO"], "--ignore has FOO"),
        (["--op", "ABS", "--ignore", "ABS"], "no operator is left"),
        (["--op", "EXP", "--profile", "PRO-INT"], "EXP takes none of"),
        (["--op", "COND_IF", "--profile", "PRO-INT"], "no graph of 1.0 was found"),
    ],
)
def test_flags_that_leave_nothing_to_test_are_refused(arguments, message, monkeypatch):
    monkeypatch.setattr(drawing, "_PATIENCE", 1)
    assert message in invoke(2, "fuzz", *compiler(), *arguments).stderr


def test_the_flags_of_a_back_end_need_one():
    assert "go with --backend" in invoke(2, "fuzz", "--op", "ABS").stderr
