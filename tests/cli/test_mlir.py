"""Every command takes MLIR text, and writes it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import tosa_schema as ts
from tests.samples import ROOT
from tosa_schema.cli import command_line

OLD = (ROOT / "examples" / "old.mlir").read_text("utf-8")
T = "tensor<2xf32>"


def function(name, *lines, result=T):
    body = "".join(f"  {line}\n" for line in lines)
    return f"func.func @{name}(%x: {T}) -> {result} {{\n{body}  return %y : {result}\n}}\n"


def unary(name, operator="abs", result=T):
    return function(name, f'%y = "tosa.{operator}"(%x) : ({T}) -> {result}', result=result)


FAULTY = unary("bad", result="tensor<3xf32>")
MIXED = function("main", f"%m = math.sqrt %x : {T}", f"%y = tosa.abs %m : ({T}) -> {T}")


@pytest.fixture(autouse=True)
def texts(cli):
    texts = {"old": OLD, "two": unary("f") + unary("g", "exp"), "mixed": MIXED}
    for name, text in (texts | {"faulty": unary("good") + FAULTY}).items():
        Path(f"{name}.mlir").write_text(text)


def test_the_content_tells_the_format(cli):
    shutil.copy("old.mlir", "old.tosa")
    shown = cli("info old.tosa").stdout
    assert "(MLIR text)" in shown
    assert "fits:      LLVM 15\n" in shown


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_text_is_read_and_kept_as_it_was_saved(cli, encoding):
    Path("a.mlir").write_text(f"// Größe\n{OLD}", encoding, newline="\r\n")
    assert ts.load("a.mlir") == ts.load("old.mlir")
    cli("migrate a.mlir old.mlir")
    Path("b.mlir").write_text(
        f"// Größe\n{Path('old-llvm22.mlir').read_text()}", encoding, newline="\r\n"
    )
    assert Path("a-llvm22.mlir").read_bytes() == Path("b.mlir").read_bytes()


def test_a_function_is_chosen_by_name_or_number(cli):
    assert ts.load("two.mlir", partition="g") == ts.load("two.mlir", partition=1)
    assert "EXP" in cli("show two.mlir --partition @g").stdout
    assert "function 0 (@f), function 1 (@g)" in cli("run two.mlir --random", 2).stderr
    assert "no function 'h'" in cli("info two.mlir --partition h", 2).stderr
    assert ts.loads(unary("f", "exp") + unary("main")) == ts.loads(unary("main"))
    with pytest.raises(ts.UsageError, match="several of the name"):
        ts.loads(f"{unary('f')}// -----\n{unary('f')}", partition="f")


def test_unknown_sizes_are_no_fault(cli):
    Path("a.mlir").write_text(unary("f").replace("2x", "?x") + unary("g").replace("2x", "*x"))
    assert cli("validate a.mlir --strict").stdout.count("; not checked: unknown sizes") == 2
    assert "valid:     yes\n" in cli("info a.mlir").stdout
    assert "invalid" not in cli("show a.mlir").stdout
    assert "warning" not in cli("migrate a.mlir --partition f --strict -o f.mlir").stderr
    Path("b.mlir").write_text(unary("f").replace("2x", "?x0x"))
    assert "InvalidDimension" in cli("validate b.mlir", 1).stdout


def test_the_reports_of_tests_have_the_file_line_and_column(cli):
    power = function("main", f"%y = tosa.pow %x, %x : ({T}, {T}) -> {T}")
    power = power.replace(f"-> {T} {{", f'-> ({T} {{tosa.tensor_name = "output0"}}) {{')
    for name, text in (("faulty", FAULTY), ("undefined", power)):
        (folder := Path("suite", name)).mkdir(parents=True)
        (folder / "test.mlir").write_text(text)
        np.save(folder / "x.npy", np.float32([-1, 1]))
        names = {"ifm_name": ["x"], "ifm_file": ["x.npy"], "ofm_name": ["output0"]}
        descriptor = {"tosa_file": "test.mlir", "ofm_file": ["y.npy"], **names}
        (folder / "desc.json").write_text(json.dumps(descriptor))
    assert cli("test suite --json --junit a.xml", 1).stdout.count("test.mlir:2:3, block") == 2
    assert Path("a.xml").read_text().count("test.mlir:2:3, block") == 4


def test_a_fault_has_its_file_line_and_column(cli):
    for command, code in (("validate", 1), ("show", 0), ("run --random --partition bad", 1)):
        assert "faulty.mlir:6:3" in cli(f"{command} faulty.mlir", code).output
    assert ": 6:3, " in cli("migrate faulty.mlir --llvm 14").stderr
    assert "faulty.mlir:6:3" in cli("migrate faulty.mlir --partition bad -o a.tosa").stderr
    good, bad = json.loads(cli("validate faulty.mlir --json", 1).stdout)
    assert (good["ok"], bad["function"], bad["partition"]) == (True, "bad", 1)
    assert bad["diagnostics"][0]["location"].items() >= {"line": 6, "column": 3}.items()


@pytest.mark.parametrize("command", ["validate", "info", "show"])
def test_an_unreadable_function_hides_no_other(cli, command):
    Path("a.mlir").write_text(unary("f", "nothing") + unary("g"))
    result = cli(f"{command} a.mlir", 2)
    assert result.stderr.startswith("error: a.mlir:2:")
    assert "function 1 (@g)" in result.stdout


def test_diff_compares_every_function(cli):
    Path("a.mlir").write_text(unary("main") + unary("g") + unary("h"))
    Path("b.mlir").write_text(unary("g", "exp") + unary("main"))
    changed, removed = cli("diff a.mlir b.mlir", 1).stdout.splitlines()
    assert changed.startswith("a.mlir:6:3")
    assert removed == "@h is removed"
    cli("diff a.mlir b.mlir --partition main")


def test_other_dialects_are_named_and_never_run_or_serialized(cli):
    assert "not checked: math.sqrt" in cli("validate mixed.mlir").stdout
    for line in ("run --random", "migrate -o a.tosa", "extract -o a.json", "specialize -o a.tosa"):
        assert "not TOSA: math.sqrt" in cli(f"{line} mixed.mlir", 2).stderr
    assert not list(Path().glob("a.*"))
    graph = ts.migrate(ts.load("mixed.mlir"))
    for refused in (lambda: ts.run(graph, {}), lambda: ts.dumps(graph)):
        with pytest.raises(ts.UsageError, match=r"math\.sqrt"):
            refused()


def test_a_folder_is_migrated_in_place_once(cli):
    Path("other.mlir").write_text("func.func @f() {\n  return\n}\n")
    before = Path("old.json").read_bytes()
    first = cli("migrate . --llvm 22 --in-place").stdout
    assert "1 migrated" in first
    assert "passed over 2 other files" in first
    assert "4 already at LLVM 22" in cli("migrate . --llvm 22 --in-place").stdout
    assert "nothing was changed" in cli("migrate old.mlir --in-place").stdout
    assert Path("old.json").read_bytes() == before


def test_a_version_is_no_target_for_the_mlir_of_a_folder(cli):
    assert "1 graph: 1 migrated" in cli("migrate . --to 0.80").stdout


def test_no_schema_is_said_to_match(cli):
    assert "has no schema" in cli("schema 1.0 --check old.mlir", 2).stderr


def test_a_pipe_is_edited_as_a_file_is(cli):
    cli("migrate old.mlir")
    piped = CliRunner().invoke(command_line, ["migrate", "-"], input=OLD)
    assert piped.stdout == Path("old-llvm22.mlir").read_text()


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("migrate old.json --llvm 19", "old-llvm19.mlir"),
        ("migrate old.json --to 1.0 -o a.mlir", "a.mlir"),
        ("migrate old.json --format mlir -o a.txt", "a.txt"),
        ("extract old.json -o a.mlir --llvm 20", "a.mlir"),
        ("specialize old.json -o a.mlir", "a.mlir"),
    ],
)
def test_any_graph_is_written_as_mlir(cli, line, written):
    cli(line)
    assert "tosa.conv2d" in Path(written).read_text()
    assert ts.verify(ts.load("old.json"), ts.load(written)).ok


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("old.json --llvm 19 -o a.tosa", "--llvm is for MLIR"),
        ("old.json --llvm 19 --in-place", "--llvm is for MLIR"),
        ("old.mlir --to 0.80", "give --llvm"),
        ("old.mlir -o two.mlir", "exists"),
        ("two.mlir --partition f --in-place", "the whole text"),
        ("old.mlir --format binary --in-place", "the whole text"),
    ],
)
def test_flags_that_contradict_each_other_change_no_file(cli, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in cli(f"migrate {line}", 2).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_fuzz_finds_a_tool_that_changes_the_meaning(cli):
    assert "0 findings" in cli("fuzz --format mlir --version 1.0 --examples 10").stdout
    Path("tool.py").write_text(f"print({unary('main')!r})")
    Path("in.mlir").write_text(unary("main", "exp"))
    command = ["fuzz", "--format", "mlir", "--command", f"{sys.executable} tool.py {{input}}"]
    for case, code in (("in.mlir", 1), ("same.mlir", 0)):
        Path("same.mlir").write_text(unary("main"))
        assert CliRunner().invoke(command_line, [*command, "--replay", case]).exit_code == code


def test_other_files_do_not_import_the_reader(cli):
    code = (
        "import sys, tosa_schema as ts, tosa_schema.cli.commands.migrate; ts.load('old.json');"
        "sys.exit('tosa_schema.mlir.syntax' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
