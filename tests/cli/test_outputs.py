"""No output costs the user a file, or has a name that belies it."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import tosa_schema as ts
from tests.sketch import sketch
from tests.suites.cases import contents, write_abs
from tosa_schema.codec.own_files import RECORD
from tosa_schema.fuzzing.subjects import Finding, save_case


@pytest.fixture(autouse=True)
def chain(cli):
    text = "input x INT32[3]\nt INT32[3] = ABS x\ny INT32[3] = BITWISE_NOT t\noutput y"
    ts.save(sketch("0.80", text), "m.tosa")
    Path("data").mkdir()


@pytest.mark.parametrize(
    ("flags", "mine"),
    [
        ("--dump data", "x.npy"),
        ("--dump data", "y.npy"),
        ("--dump new -o data", "y.npy"),
        ("--dump data -o new", "t.npy"),
        ("-o data", RECORD),
    ],
)
def test_run_refuses_before_it_writes_anything(cli, flags, mine):
    Path("data", mine).write_bytes(b"mine")
    before = contents(".")
    assert f"{mine} exists; pass --force" in cli(f"run m.tosa --random {flags}", 2).stderr
    assert contents(".") == before and not Path("new").exists()
    cli(f"run m.tosa --random {flags} --force")
    assert Path("data", mine).read_bytes() != b"mine"


def test_run_replaces_its_own_files_until_they_are_changed(cli):
    cli("run m.tosa --random --dump data")
    first = np.load("data/x.npy")
    cli("run m.tosa --random --seed 1 -o data")
    cli("run m.tosa --random --seed 2 --dump data")
    assert np.load("data/x.npy").tolist() != first.tolist()
    np.save("data/x.npy", first)
    cli("run m.tosa --random --dump data", 2)
    assert np.load("data/x.npy").tolist() == first.tolist()


def test_a_copy_of_a_result_and_a_link_to_one_are_the_users(cli):
    cli("run m.tosa --random -o out")
    shutil.copy("out/y.npy", "data")
    cli("run m.tosa --random --seed 1 -o data", 2)
    Path("out/y.npy").unlink()
    Path("out/y.npy").symlink_to("../data/y.npy")
    cli("run m.tosa --random --seed 1 -o out", 2)


def test_a_report_replaces_only_an_untouched_report(cli):
    write_abs("suite/a")
    cli("test suite --junit report.xml")
    write_abs("suite/b")
    cli("test suite --junit report.xml")
    report = Path("report.xml")
    assert ElementTree.parse(report).getroot()[0].get("tests") == "2"
    for mine in report.read_text().replace('name="b"', 'name="c"'), "notes":
        report.write_text(mine)
        refused = cli("test suite --junit report.xml", 2)
        assert "--force" in refused.stderr and not refused.stdout
        assert report.read_text() == mine
    cli("test suite --junit report.xml --force")
    assert "<testsuites>" in report.read_text()


def test_a_finding_spares_a_case_that_was_edited():
    case = ts.load("m.tosa"), Finding("crash", "", "flatc"), Path("data")
    first = save_case(*case)
    assert save_case(*case) == first
    first.write_text("edited")
    assert ts.load(save_case(*case)) == case[0] and first.read_text() == "edited"


@pytest.mark.parametrize("name", ["a.mlirbc", "a.TFLITE", "a.bpte", "a.vgf", "a.npy", "a.tosa.gz"])
def test_a_name_of_another_format_needs_the_format(cli, name):
    graph = ts.load("m.tosa")
    with pytest.raises(ts.UsageError, match="is named like"):
        ts.save(graph, name)
    for command in "migrate", "extract", "specialize":
        assert "--format" in cli(f"{command} m.tosa -o {name}", 2).stderr
        assert not Path(name).exists()
        cli(f"{command} m.tosa -o {name} --format binary")
        Path(name).unlink()
    ts.save(graph, name, "binary")
    assert ts.load(name) == graph


@pytest.mark.parametrize("name", ["model-0.80", "model.bin", "model.onnx.tosa"])
def test_other_names_get_a_binary(name):
    ts.save(ts.load("m.tosa"), name)
    assert Path(name).read_bytes()[4:8] == b"TOSA"


@pytest.mark.parametrize(
    "command",
    [
        "run m.tosa --random -o",
        "run m.tosa --random --dump",
        "test suite --junit",
        "migrate suite --tests -o",
        "migrate suite -o",
        "fuzz --examples 1 -o",
    ],
)
def test_no_folder_or_report_poses_as_an_archive(cli, command):
    write_abs("suite/a")
    assert "named like an archive" in cli(f"{command} out.zip", 2).stderr
    assert not Path("out.zip").exists()
