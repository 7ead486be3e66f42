import errno

import pytest

import tosa_schema as ts
from tests.samples import tour
from tosa_schema.codec.writing import write_atomically


@pytest.mark.parametrize(
    ("name", "given", "format"),
    [("a.tosa", None, "binary"), ("a.JSON", None, "flatc"), ("a.json", "json", "json")],
)
def test_the_extension_or_the_argument_decides_the_format(name, given, format, tmp_path):
    ts.save(tour("1.0"), tmp_path / name, format=given)
    assert (tmp_path / name).read_bytes() == ts.dumps(tour("1.0"), format)


def test_wrong_arguments_write_nothing(tmp_path):
    with pytest.raises(ts.UsageError, match="binary, flatc, json"):
        ts.save(tour("1.0"), tmp_path / "a", format="yaml")
    with pytest.raises(ts.UsageError, match="expected a graph"):
        ts.save("a.json", tmp_path / "a")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space"), KeyboardInterrupt()])
def test_a_failure_leaves_the_old_file_and_nothing_else(failure, tmp_path):
    def pieces():
        yield b"half"
        raise failure

    path = tmp_path / "model.tosa"
    path.write_bytes(b"old")
    with pytest.raises(type(failure)):
        write_atomically(path, pieces())
    assert [(p, p.read_bytes()) for p in tmp_path.iterdir()] == [(path, b"old")]


def test_replacing_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real.tosa", tmp_path / "link.tosa"
    real.touch(0o600)
    link.symlink_to(real)
    ts.save(tour("1.0"), link)
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o600
    assert ts.load(real) == tour("1.0")
