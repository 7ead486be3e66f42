import errno
import os
from pathlib import Path

import pytest

import tosa_schema as ts
from tests.samples import tour
from tosa_schema.codec.placing import OutputExistsError
from tosa_schema.codec.writing import would_overwrite, write_atomically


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


def refuse(*_):
    raise OSError(errno.EPERM, "Operation not permitted")


@pytest.mark.parametrize("hard_links", [True, False])
def test_an_exclusive_write_spares_a_file_that_appears_meanwhile(hard_links, tmp_path, monkeypatch):
    if not hard_links:
        monkeypatch.setattr(os, "link", refuse)

    def pieces():
        yield b"ours"
        (tmp_path / "taken").write_bytes(b"theirs")

    with pytest.raises(OutputExistsError, match="taken exists"):
        write_atomically(tmp_path / "taken", pieces(), exclusive=True)
    write_atomically(tmp_path / "free", [b"ours"], exclusive=True)
    left = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert left == {"taken": b"theirs", "free": b"ours"}


def test_an_exclusive_write_does_not_follow_a_dangling_link(tmp_path):
    (tmp_path / "link").symlink_to("nowhere")
    with pytest.raises(OutputExistsError):
        write_atomically(tmp_path / "link", [b"ours"], exclusive=True)
    assert not (tmp_path / "nowhere").exists()


def test_a_private_file_is_private_all_the_way(tmp_path):
    def pieces():
        yield b"secret"
        assert [path.stat().st_mode & 0o077 for path in tmp_path.iterdir()] == [0, 0]

    (tmp_path / "a").touch(0o600)
    os.utime(tmp_path / "a", (1, 1))
    write_atomically(tmp_path / "a", pieces())
    assert (tmp_path / "a").stat().st_mtime > 1


as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")


@as_root
@pytest.mark.parametrize(
    ("may_chown", "expected"), [(True, (1234, 5678, 0o664)), (False, (0, os.getegid(), 0o644))]
)
def test_owner_and_group_stay_or_lose_their_rights(may_chown, expected, tmp_path, monkeypatch):
    path = tmp_path / "a"
    path.touch()
    path.chmod(0o664)
    os.chown(path, 1234, 5678)
    if not may_chown:
        monkeypatch.setattr(os, "chown", refuse)
    write_atomically(path, [b"new"])
    status = path.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == expected


@pytest.mark.parametrize("mode", ["ab", "wb"])
@pytest.mark.parametrize("linked", [False, True])
def test_an_open_descriptor_is_written_where_it_stands(mode, linked, tmp_path):
    with (tmp_path / "log").open(mode, buffering=0) as log:
        path = Path(f"/dev/fd/{log.fileno()}")
        if linked:  # as /dev/stdout is
            (tmp_path / "link").symlink_to(path)
            path = tmp_path / "link"
        log.write(b"before ")
        assert not would_overwrite(path) and would_overwrite(tmp_path / "log")
        write_atomically(path, [b"graph"], exclusive=True)
        log.write(b" after")
    assert (tmp_path / "log").read_bytes() == b"before graph after"
