"""A test reads only the files of its suite."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import tosa_schema as ts
from tests.suites.cases import change, save, verdict, write_abs


def assert_needs_leave(cli):
    assert "leads outside" in cli("test suite", 1).stdout
    assert "leads outside" in cli("migrate suite --tests -o out", 2).stderr
    assert "--allow-outside" in verdict("suite")[1]
    assert ts.migrate_tests("suite", "out")[0].status == "failed"
    assert not Path("out").exists()
    cli("test suite --allow-outside")
    cli("migrate suite --tests -o out --allow-outside")
    assert verdict("suite", allow_outside=True) == verdict("out") == ("pass", "")
    assert ts.migrate_tests("suite", "again", allow_outside=True)[0].status == "migrated"


@pytest.mark.parametrize("way", ["relative", "absolute", "link", "linked folder"])
@pytest.mark.parametrize(
    ("key", "file"),
    [("tosa_file", "test.tosa"), ("ifm_file", "x.npy"), ("expected_result_file", "want-y.npy")],
)
def test_a_file_outside(cli, key, file, way):
    folder, private = write_abs("suite/a"), Path("suite-private").absolute()
    private.mkdir()
    shutil.move(folder / file, private)
    (folder / "link").symlink_to(private / file)
    (folder / "up").symlink_to(private)
    name = {
        "relative": f"../../suite-private/{file}",
        "absolute": str(private / file),
        "link": "link",
        "linked folder": f"up/{file}",
    }[way]
    change(folder, **{key: name if key == "tosa_file" else [name]})
    assert "leads outside" in cli("run suite/a/desc.json --dump out", 2).stderr
    assert_needs_leave(cli)
    assert "PASS" in cli("run suite/a/desc.json --allow-outside").stdout


def test_a_result_that_the_descriptor_does_not_name(cli):
    folder = write_abs("suite/a", want=None)
    save("private", np.int32([1, 2, 3]))
    (folder / "Conformance-y.npy").symlink_to("../../private.npy")
    assert_needs_leave(cli)


def test_a_linked_test(cli):
    write_abs("private")
    Path("suite").mkdir()
    Path("suite/a").symlink_to("../private")
    assert_needs_leave(cli)


def test_a_back_ends_result():
    write_abs("suite/a")
    save("private", np.int32([1, 2, 3]))
    Path("suite/a/y.npy").symlink_to("../../private.npy")
    assert "leads outside" in verdict("suite", results="suite")[1]
    assert verdict("suite", results="suite", allow_outside=True) == ("pass", "")


def test_shared_data_and_a_link_to_the_whole_suite():
    folder = write_abs("suite/a")
    shutil.move(folder / "x.npy", "suite")
    change(folder, ifm_file=["../x.npy"])
    Path("link").symlink_to("suite")
    assert verdict("suite") == verdict("link") == ("pass", "")
    assert verdict("suite/a")[0] == "fail"


def test_arms_framework_tests_have_their_data_one_folder_up(cli):
    folder = write_abs("abs/flatbuffer-tflite")
    shutil.move(folder / "x.npy", "abs")
    change(folder, ifm_file=["../x.npy"])
    cli(f"run {folder}/desc.json", 2)
    Path("abs/test.json").write_text("{}")
    assert "PASS" in cli(f"run {folder}/desc.json").stdout
