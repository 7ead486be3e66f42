"""Telling our own earlier output in a folder from the user's files."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from tosa_schema.codec.placing import OutputExistsError, would_overwrite, write_atomically

RECORD = ".tosa-schema.json"


class OwnFiles:
    """Writes into a folder, and replaces only what is still as an earlier run wrote it.

    A hidden file there records the digests. Where that is lost, every file counts as the user's.
    """

    def __init__(self, folder: Path, force: bool) -> None:
        self._folder, self._force = folder, force
        self._replaceable: set[str] = set()
        self._written: dict[str, str] = {}
        self._earlier = self._recorded()

    def check(self, name: str) -> None:
        """Refuse a name that one of the user's files has."""
        path = self._folder / name
        if name in self._replaceable or not would_overwrite(path):
            return
        if not (self._force or self._is_earlier(name)):
            raise OutputExistsError(path)
        self._replaceable.add(name)

    def write(self, name: str, content: bytes) -> None:
        self.check(name)
        self._folder.mkdir(parents=True, exist_ok=True)
        write_atomically(self._folder / name, [content], exclusive=name not in self._replaceable)
        self._replaceable.add(name)
        self._written[name] = hashlib.sha256(content).hexdigest()

    def remove(self, name: str) -> None:
        """Delete a file if this run or an earlier one wrote it, whatever `force` says."""
        if name in self._written or self._is_earlier(name):
            (self._folder / name).unlink(missing_ok=True)
            self._replaceable.discard(name)
            self._written.pop(name, None)

    def record(self) -> None:
        """Let later runs replace what was written."""
        if self._written:
            known = self._recorded() | self._written
            present = {name: known[name] for name in known if os.path.lexists(self._folder / name)}
            text = json.dumps({"sha256": present}, indent=2)
            write_atomically(self._folder / RECORD, [f"{text}\n".encode()])

    def _is_earlier(self, name: str) -> bool:
        path = self._folder / name
        return name in self._earlier and _is_plain(path) and _digest(path) == self._earlier[name]

    def _recorded(self) -> dict[str, str]:
        path = self._folder / RECORD
        if _is_plain(path):
            with suppress(ValueError, KeyError, TypeError, RecursionError):
                return dict(json.loads(path.read_bytes())["sha256"])
        if would_overwrite(path) and not self._force:
            raise OutputExistsError(path)
        return {}


def _is_plain(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
