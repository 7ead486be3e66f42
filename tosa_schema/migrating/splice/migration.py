"""The one path from MLIR text to migrated text that may be written or returned."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from tosa_schema.compare.verification import Verification
from tosa_schema.errors import MigrationError, ReadError, UsageError
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.migrating.splice.edits import Edits
from tosa_schema.migrating.splice.functions import Text, find_suspects, judge, prove
from tosa_schema.migrating.splice.operators import Rewriter
from tosa_schema.migrating.splice.survey import Survey
from tosa_schema.migrations.route import refusal
from tosa_schema.mlir.read.modules import Module
from tosa_schema.mlir.syntax import Document, Operation, Span, TextError, parse
from tosa_schema.spec.releases import DEFAULT_RELEASE, RELEASES, WRITABLE, describe

_ANY_BYTES = "surrogateescape"
_PIECE = 1 << 16


@dataclass(frozen=True)
class MlirMigration:
    """Migrated MLIR text, and what there is to say about it."""

    text: str
    encoding: str
    """That of the old file."""
    changed: bool
    releases: frozenset[int]
    """The releases that the old text fits. None does if it mixes their spellings."""
    notes: Mapping[str, int]
    """What changed, and in how many places. These need no action."""
    warnings: tuple[str, ...]
    """What the user may have to act on."""
    verifications: tuple[tuple[str, Verification], ...] = ()
    """The name and the proof of each valid function, if anything changed and was verified."""

    @classmethod
    def unchanged(cls, data: bytes) -> "MlirMigration":
        """A text as it stands, of releases that are not yet known."""
        return cls(*_decoded(data), False, frozenset(), {}, ())

    @property
    def data(self) -> bytes:
        """The new file. Equal to the old one if nothing had to change."""
        return b"".join(self.pieces())

    def pieces(self) -> Iterator[bytes]:
        """The same in parts, so that writing a large file takes no copy of it."""
        for start in range(0, len(self.text), _PIECE):
            yield self.text[start : start + _PIECE].encode(self.encoding, _ANY_BYTES)


def migrate_mlir(
    data: bytes,
    llvm: int = DEFAULT_RELEASE,
    *,
    verify: bool = True,
    seed: int = 0,
    limits: Limits = DEFAULT_LIMITS,
    decoded: str = "",
) -> MlirMigration:
    """MLIR text with its TOSA operators and functions as another release of LLVM spells them.

    Raises `MigrationError` if the release cannot hold an operator or, unless `verify` is false, if
    a valid function comes out invalid, different or unverified. A caller that has `decoded` the
    data saves a copy of it.
    """
    if type(llvm) is not int or llvm not in WRITABLE:
        raise UsageError(f"text is written for {describe(frozenset(WRITABLE))}, not for {llvm!r}")
    # With a character for each byte, it has lost no byte order mark.
    source, encoding = (decoded, "utf-8") if len(decoded) == len(data) else _decoded(data)
    old = judge(parse(source, limits), None, limits)
    read = {one.reading.entry.split: one.reading.entry.module for one in old.functions}
    modules = [read.get(split) or Module(old.document, split) for split in old.document.splits]
    surveys = [Survey(module, llvm) for module in modules]
    new, notes = _edited(old.document, surveys, {}, limits)
    # What no spelling shows, such as operands of unequal rank, shows as a fault in the new text.
    if suspects := find_suspects(old, new, llvm):
        new, notes = _edited(old.document, surveys, suspects, limits)
    releases = frozenset(RELEASES).intersection(*(one.reading.releases for one in old.functions))
    if new.document is old.document and not suspects:
        return MlirMigration(source, encoding, False, releases, {}, ())
    text = new.document.text
    result = MlirMigration(text, encoding, text != source, releases, notes, ())
    return _proved(result, old, new, seed, limits) if verify else result


def _decoded(data: bytes) -> tuple[str, str]:
    """The text with its byte order mark, and the encoding that gives the same bytes again."""
    encoding = json.detect_encoding(data).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if data.startswith(b"\xff") else "-be"
    try:
        return data.decode(encoding, _ANY_BYTES), encoding
    except UnicodeDecodeError as error:
        raise ReadError(f"byte {error.start} is not {encoding.upper()} text") from None


def _edited(
    document: Document,
    surveys: Sequence[Survey],
    suspects: Mapping[Operation, bool],
    limits: Limits,
) -> tuple[Text, Counter[str]]:
    """The new text, read back, and what changed."""
    edits, notes, llvm = Edits(document.text), Counter[str](), surveys[0].llvm
    obstacles = []
    for survey in surveys:
        rewriter = Rewriter(survey, edits, suspects, limits)
        rewriter.rewrite()
        notes += rewriter.notes
        obstacles += rewriter.obstacles
    if obstacles:
        raise refusal(f"cannot migrate to LLVM {llvm}", obstacles)
    try:
        if edits:
            text = edits.take(Span(0, len(document.text)))
            document = replace(parse(text, limits), literals=document.literals)
        return judge(document, llvm, limits), notes
    except TextError as error:
        raise MigrationError(f"the new text cannot be read back: {error}") from None


def _proved(
    result: MlirMigration, old: Text, new: Text, seed: int, limits: Limits
) -> MlirMigration:
    warnings, verifications = list[str](), []
    for before, after in zip(old.functions, new.functions, strict=True):
        migration = prove(before, after, seed, limits)
        warnings += [f"{before.label}: {warning}" for warning in migration.warnings]
        if migration.verification is not None:
            verifications.append((before.reading.entry.name, migration.verification))
    return replace(result, warnings=tuple(warnings), verifications=tuple(verifications))
