"""Putting bytes at a path so that nothing is lost."""

import os
import re
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from tosa_schema.codec.programs import is_program
from tosa_schema.errors import UsageError
from tosa_schema.text import printable

_DESCRIPTOR_FOLDER = r"/dev/fd|/proc/\d+(/task/\d+)?/fd"
_MOST_LINKS = 40
_MOST_WAITING = 16 << 20
_ACCESS_LIST = "system.posix_acl_access"


class OutputExistsError(UsageError):
    """A file has the name of an output."""

    def __str__(self) -> str:
        return f"{printable(str(self.args[0]))} exists; pass --force to overwrite it"


def would_overwrite(path: Path) -> bool:
    """Whether writing to `path` would cost what is there. A stream loses nothing."""
    is_stream = path.is_char_device() or path.is_fifo() or _descriptor(path)
    return os.path.lexists(path) and not is_stream


def write_atomically(
    path: Path, pieces: Iterable[bytes | memoryview], *, exclusive: bool = False
) -> None:
    """Whatever fails, the file is as it was or whole.

    With `exclusive` this raises `OutputExistsError` if the file is there, even if it has only just
    appeared. A device, a pipe or an open descriptor such as `/dev/stdout` is written, not replaced.
    """
    try:
        if exclusive and would_overwrite(path):
            raise OutputExistsError(path)
        if descriptor := _descriptor(path):
            _write_to_descriptor(descriptor, pieces)
        elif path.exists() and not path.is_file():
            with path.open("wb") as file:
                file.writelines(pieces)
        else:
            _spare_program(path)
            _write_beside(path if exclusive else Path(os.path.realpath(path)), pieces, exclusive)
    except FileExistsError:
        raise OutputExistsError(path) from None
    except OSError as error:
        # Name the user's file, not the temporary one.
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _descriptor(path: Path) -> Path | None:
    """The entry among a process's open descriptors that a path leads to, if it does."""
    for _ in range(_MOST_LINKS):
        folder = Path(os.path.realpath(path.parent))
        if re.fullmatch(_DESCRIPTOR_FOLDER, str(folder)) and os.path.lexists(path):
            return folder / path.name if path.name.isdecimal() else None
        if not path.is_symlink():
            break
        path = folder / path.readlink()
    return None


def _write_to_descriptor(entry: Path, pieces: Iterable[bytes | memoryview]) -> None:
    # Opened anew, a file that the shell has redirected to would be emptied, or written twice over.
    is_own = entry.parent.is_relative_to(Path(os.path.realpath("/dev/fd")).parent)
    with os.fdopen(os.dup(int(entry.name)), "wb") if is_own else entry.open("ab") as file:
        file.writelines(pieces)


def _spare_program(path: Path) -> None:
    with suppress(OSError), path.open("rb") as file:
        if is_program(file.read(8)):
            raise UsageError(
                f"{printable(str(path))} is an ExecuTorch program, which is never overwritten; "
                "write to a file of its own"
            )


def _write_beside(path: Path, pieces: Iterable[bytes | memoryview], exclusive: bool) -> None:
    temporary = path.with_name(f".{os.urandom(8).hex()}.tmp")
    # Whoever opens the temporary can read all that it will hold, whatever its mode becomes.
    mode = 0o600 if path.exists() else 0o666
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            _write_through(file, pieces)
            if not exclusive and path.exists():
                file.flush()
                _copy_access(path, temporary)
                os.fsync(file.fileno())  # a power cut must not cost both the old and the new
        if exclusive:
            _claim(path, temporary)
        else:
            temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _write_through(file: BinaryIO, pieces: Iterable[bytes | memoryview]) -> None:
    """Has the disk take large data while more is written, so that little of it waits in memory."""
    waiting = 0
    for piece in pieces:
        waiting += file.write(piece)
        if waiting > _MOST_WAITING and hasattr(os, "posix_fadvise"):
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            waiting = 0


def _copy_access(old: Path, new: Path) -> None:
    """Give `new` the owner, group, mode and access list of `old`, as far as this user may."""
    status = old.stat()
    if hasattr(os, "chown"):
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(new, owner, group)
    if hasattr(os, "removexattr"):
        with suppress(OSError):
            os.removexattr(new, _ACCESS_LIST)  # the one that it has from its folder
    shutil.copystat(old, new)
    os.utime(new)
    if new.stat().st_gid != status.st_gid:  # another group gets no more than everyone had
        as_others = (status.st_mode & stat.S_IRWXO) << 3
        new.chmod(stat.S_IMODE(status.st_mode) & (~stat.S_IRWXG | as_others))


def _claim(path: Path, temporary: Path) -> None:
    """Give the temporary the name `path`, unless that is taken."""
    try:
        os.link(temporary, path)
    except FileExistsError:
        raise
    except OSError:  # a file system without hard links: hold the name with an empty file
        path.touch(exist_ok=False)
        try:
            temporary.replace(path)
        finally:
            if temporary.exists():
                path.unlink()
