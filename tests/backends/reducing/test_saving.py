import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import tosa_schema as ts
from tests.backends.reducing.faulty import chain, crashes_on, names, operators, subtracts
from tosa_schema.cli import command_line

COMPILER = """import sys
if "tosa.exp" in open(sys.argv[1]).read():
    sys.exit("error: no EXP\\n  %0 = tosa.exp %x\\n       ^\\nnote: see the operation")
"""
FILES = {".tosa-schema.json", "desc.json", "test.tosa", "input-0.npy", "expected-0.npy"}


def statuses(folder, backend=None):
    return [test.status for test in ts.run_tests(folder, backend=backend)]


def files(folder):
    return {path.name for path in Path(folder).iterdir()}


def located():
    editor = ts.Editor(chain())
    for node in editor.nodes():
        node.location = f'loc("/home/secret/{node.op.lower()}.py":{node.index}:1)'
    return editor.build()


def test_a_failing_test_without_paths_is_on_disk_at_every_gain(tmp_path):
    sizes = []

    def check(_):
        assert statuses(tmp_path) + statuses(tmp_path, subtracts) == ["pass", "fail"]
        assert not any(b"secret" in path.read_bytes() for path in tmp_path.iterdir())
        (graph,) = tmp_path.glob("*.tosa")
        sizes.append(len(names(ts.load(graph))))

    graph = located()
    result = ts.reduce(graph, subtracts, output=tmp_path, progress=check)
    check("")
    assert sizes == sorted(sizes, reverse=True)
    assert (sizes[0], sizes[-1], files(tmp_path)) == (len(operators(graph)), 1, FILES)
    assert str(result.operators[0]).endswith(f"add.py:{result.operators[0].operator_index}")


def test_a_later_run_leaves_nothing_of_an_interrupted_one(tmp_path):
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ts.reduce(chain(), subtracts, output=tmp_path, progress=interrupt)
    assert statuses(tmp_path, subtracts) == ["fail"]
    (tmp_path / "notes.txt").write_text("mine")
    ts.reduce(chain(), subtracts, output=tmp_path)
    assert files(tmp_path) == FILES | {"notes.txt"}


@pytest.mark.parametrize("name", ["desc.json", "test.tosa", "input-0.npy"])
def test_only_force_replaces_a_file_of_the_user(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(ts.UsageError, match="--force"):
        ts.reduce(chain(), crashes_on(bool), output=tmp_path)
    assert (tmp_path / name).read_text() == "mine"
    ts.reduce(chain(), crashes_on(bool), output=tmp_path, force=True)
    assert statuses(tmp_path) == ["pass"]


def test_the_command_shrinks_what_a_compiler_refuses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ts.save(located(), "big.tosa")
    Path("compiler.py").write_text(COMPILER)
    backend = ["--backend", f"'{sys.executable}' -S compiler.py {{graph}}", "--format", "mlir"]

    def reduce(*arguments):
        return CliRunner().invoke(command_line, ["reduce", *arguments, *backend])

    done = reduce("big.tosa", "-o", "small")
    assert done.exit_code == 0, done.output
    title, place, *reason = done.stdout.splitlines()
    assert title.startswith("small: a test of 1 operator, after ")
    assert " EXP, " in place
    assert "from exp.py:" in place
    assert reason == ["the back end exited with 1", "  | error: no EXP"]
    assert done.stderr.startswith("run 2: 26 operators")
    assert files("small") == FILES | {"test.mlir"}

    assert reduce("small/desc.json", "-o", "again").exit_code == 0
    assert Path("again/test.tosa").read_bytes() == Path("small/test.tosa").read_bytes()
    refused = reduce("small", "-o", "small", "--force")
    assert (refused.exit_code, "name another folder" in refused.stderr) == (2, True)


def test_a_draft_that_no_descriptor_names_does_not_stay(tmp_path):
    def interrupt(line):
        if line.split(": ")[1].startswith("1 operator"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ts.reduce(chain(), subtracts, output=tmp_path, progress=interrupt)
    (tmp_path / "desc.json").unlink()
    (tmp_path / "draft of a report").write_text("mine")
    ts.reduce(chain(length=1), crashes_on(bool), output=tmp_path)
    assert {name for name in files(tmp_path) if "draft" in name} == {"draft of a report"}
