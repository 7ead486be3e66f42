"""Files that are mapped into memory, so that their weights are never copied.

A mapping shows what its file holds now, so whatever uses the data sees whether that has changed.
Touching a page that a shrinking file has lost ends the process with SIGBUS. The writers therefore
take mapped data from the file and not from its mapping.
"""

import ctypes
import mmap
import os
import signal
import weakref
from collections.abc import Iterator
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Self

import numpy as np

from tosa_schema.errors import ReadError
from tosa_schema.text import printable

LARGE_FILE = 1 << 20
"""A smaller file is read whole."""
LARGE_DATA = 8 << 10
"""Smaller data is copied out of a mapping, and into the FlatBuffer that is being written."""

_CHANGED = "the file changed while it was in use, so the work was given up"
_COULD_NOT_RUN = 2


class MappedFile(mmap.mmap):
    name: str
    _descriptor: int
    _path: Path
    _state: os.stat_result

    @classmethod
    def of(cls, descriptor: int, path: str) -> Self | None:
        """The mapping of an open file, or None if it is small or cannot be mapped."""
        state = os.fstat(descriptor)
        # Windows has no `pread`, and could not replace a file that is mapped.
        if state.st_size < LARGE_FILE or not hasattr(os, "pread"):
            return None
        try:
            mapped = cls(descriptor, state.st_size, access=mmap.ACCESS_READ)
        except (OSError, ValueError):
            return None
        mapped.name, mapped._path = printable(path), Path(path).absolute()
        mapped._state, mapped._descriptor = state, os.dup(descriptor)
        weakref.finalize(mapped, os.close, mapped._descriptor)
        _in_use.add(mapped)
        return mapped

    def has_changed(self) -> bool:
        then, now = self._state, os.fstat(self._descriptor)
        if (now.st_size, now.st_mtime_ns) != (then.st_size, then.st_mtime_ns):
            return True
        # `cp -p` sets the time of modification back, but nothing can set back that of the status.
        return now.st_ctime_ns != then.st_ctime_ns and not self._was_moved_or_shared(now)

    def _was_moved_or_shared(self, now: os.stat_result) -> bool:
        """Whether the status has a reason to be newer that leaves the content alone."""
        try:
            is_in_place = os.path.samestat(now, self._path.stat())
        except OSError:
            return True
        return not is_in_place or _access(now) != _access(self._state)

    def check_unchanged(self) -> None:
        if self.has_changed():
            raise ReadError(f"{self.name}: {_CHANGED}")

    def chunks(self, view: memoryview, size: int) -> Iterator[bytes]:
        start = _address(view) - _address(memoryview(self))
        end = start + len(view)
        while start < end:
            chunk = os.pread(self._descriptor, min(size, end - start), start)
            if not chunk or self.has_changed():
                raise ReadError(f"{self.name}: {_CHANGED}")
            start += len(chunk)
            yield chunk


_in_use: weakref.WeakSet[MappedFile] = weakref.WeakSet()
_access = attrgetter("st_mode", "st_uid", "st_gid", "st_nlink")


def _address(view: memoryview) -> int:
    return np.frombuffer(view, np.uint8).ctypes.data


def mapping_of(data: object) -> MappedFile | None:
    return data.obj if isinstance(data, memoryview) and isinstance(data.obj, MappedFile) else None


def check_unchanged(data: object) -> None:
    """Raise `ReadError` if the data is a view of a file that has changed."""
    if (mapped := mapping_of(data)) is not None:
        mapped.check_unchanged()


def chunks_of(data: bytes | memoryview, size: int = 1 << 20) -> Iterator[bytes]:
    """The data in pieces of at most `size`. Raises `ReadError` if its file has changed."""
    view = memoryview(data)
    if (mapped := mapping_of(view)) is not None:
        return mapped.chunks(view, size)
    return (view[start : start + size].tobytes() for start in range(0, len(view), size))


@cache
def exit_on_bus_error() -> object:
    """For a command: end with a message, should a mapped file be cut short under its work.

    A handler of the `signal` module would never run: it waits for the faulting instruction to end.
    """

    def report(_: int) -> None:
        try:
            lost = [f"{mapped.name}: {_CHANGED}" for mapped in _in_use if mapped.has_changed()]
            os.write(2, f"error: {lost[0] if lost else 'a file could not be read'}\n".encode())
        finally:
            os._exit(_COULD_NOT_RUN)

    handler = ctypes.CFUNCTYPE(None, ctypes.c_int)(report)
    ctypes.CDLL(None).signal(signal.SIGBUS, handler)
    return handler  # the cache keeps it alive
