import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import tosa_schema as ts
from tests.drawn import computing_nodes
from tosa_schema.cli import command_line
from tosa_schema.fuzzing import subjects

SERIALIZER = shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("serializer.py"))])

pytestmark = pytest.mark.usefixtures("cli")  # for its empty working folder


def invoke(code, *arguments):
    result = CliRunner().invoke(command_line, arguments, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def fuzz(code, bug, *arguments, files="{input} {output}"):
    command = f"{SERIALIZER} {bug} {files}"
    return invoke(code, "fuzz", "--format", "json", "--command", command, *arguments)


def saved(result):
    return ts.load(re.search("saved as (.*)", result.stdout)[1])


def parts(graph):
    """The operators, tensors and shapes of the only block."""
    (region,) = graph.regions
    (block,) = region.blocks
    return [*(block.operators or ()), *(block.tensors or ()), *(block.shapes or ())]


def test_our_codecs_are_clean_and_nothing_is_left_behind():
    before = set(Path().iterdir())
    result = invoke(0, "fuzz", "--examples", "6")
    assert result.stdout == f"{6 * len(ts.VERSIONS)} cases, 0 findings\n"
    assert all(f"{version} documents" in result.stderr for version in ts.VERSIONS)
    assert set(Path().iterdir()) == before


def test_a_bug_in_our_codecs_would_be_found(monkeypatch):
    def careless(graph, format):
        return ts.dumps(graph, format).replace(b"true", b"false")

    monkeypatch.setattr(subjects, "dumps", careless)
    result = invoke(1, "fuzz", "--version", "0.41", "--format", "json")
    assert "through the json codec, version._draft was true and came back as false" in result.stdout


def test_a_dropped_field_is_found_shrunk_and_reproduced():
    result = fuzz(1, "drop", "-o", "the cases")
    assert "tensors[0].variable_name was '' and came back as absent" in result.stdout
    (tensor,) = parts(saved(result))
    assert tensor.model_dump(exclude_defaults=True) == {"variable_name": ""}
    _, *replay = shlex.split(re.search("reproduce with: (.*)", result.stdout)[1])
    assert invoke(1, *replay).stdout.splitlines()[0] == result.stdout.splitlines()[0]
    invoke(0, *replay, "--ignore", "tensors.variable_name")


def test_a_truncated_integer_is_found_and_shrunk():
    result = fuzz(1, "truncate")
    assert "tensors[0].shape[0] was 32768 and came back as -32768" in result.stdout
    (tensor,) = parts(saved(result))
    assert tensor.shape == (32768,)


def test_the_seed_decides_the_cases(monkeypatch):
    def cases(seed):
        seen = []
        monkeypatch.setattr(subjects, "_through_own_codecs", lambda _, g: seen.append(g) or [])
        invoke(0, "fuzz", "--version", "0.60", "--examples", "10", "--seed", seed)
        return [ts.dumps(graph) for graph in seen]

    assert cases("1") == cases("1") != cases("2")


def test_a_crash_on_valid_graphs_shrinks_to_one_operator():
    result = fuzz(1, "crash", "--valid-only")
    assert "the command exited with 1\n  | cannot write a reduction" in result.stdout
    assert ts.validate(graph := saved(result)).ok
    assert [node.op[:6] for node in computing_nodes(graph)] == ["REDUCE"]


@pytest.mark.parametrize(
    ("bug", "files"),
    [("none", "{input} {output}"), ("none", "{input}"), ("folder", "{input} {output}")],
)
def test_the_result_may_be_a_file_a_folder_or_standard_output(bug, files):
    result = fuzz(0, bug, "--examples", "6", "--version", "0.50", files=files)
    assert result.stdout == "6 cases, 0 findings\n"


@pytest.mark.parametrize(
    ("bug", "message"),
    [("silent", "the command wrote no {output}"), ("garble", "the output cannot be read")],
)
def test_a_tool_that_always_fails_is_reported_once(bug, message):
    result = fuzz(1, bug, "--examples", "4", "--keep-going")
    assert (result.stdout.count(message), result.stderr.count("very first case")) == (1, 1)


def test_a_run_has_a_time_limit():
    assert "did not end within 0.2 s" in fuzz(1, "hang", "--timeout", "0.2").stdout


def test_no_shell_sees_the_command():
    fuzz(0, "none", "--examples", "2", files="{input} {output} ; touch made >also")
    assert not Path("made").exists() and not Path("also").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--command", "no-such-tool {input}"], "no program 'no-such-tool'"),
        (["--command", sys.executable], "needs {input}"),
        (["--command", "tool '{input}"], "cannot be split"),
        (["--version", "3"], "not a supported version"),
        (["--timeout", "nan"], "--timeout"),
        (["--replay", "missing.tosa"], "missing.tosa"),
    ],
)
def test_what_cannot_run_exits_with_2(arguments, message):
    assert message in invoke(2, "fuzz", *arguments).stderr


@pytest.mark.parametrize(("argument", "code"), [("--help", 0), ("--seed=1", 2)])
def test_without_hypothesis_help_works_and_a_run_says_what_to_install(argument, code):
    script = "import sys; sys.modules['hypothesis'] = None; import tosa_schema.cli as c; c.main()"
    command = [sys.executable, "-c", script, "fuzz", argument]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == code
    assert done.stderr.count("\n") == done.stderr.count("pip install '.[fuzz]'") == code // 2


@pytest.mark.parametrize(("named", "stamp"), [("0.80", "0.80.1"), ("0.80.0", "0.80.0")])
def test_cases_have_the_stamp_with_every_field_unless_one_is_named(named, stamp):
    result = fuzz(1, "silent", "--version", named, "--examples", "1")
    assert str(saved(result).version.stamp) == stamp
    assert result.stderr.count("shrinking a failure") == 1
