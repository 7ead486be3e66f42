"""The one path from a graph to MLIR text that may be written or returned."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from tosa_schema.codec.walking import interface_names
from tosa_schema.codec.watching import watching_mapped_files
from tosa_schema.compare.differences import diff
from tosa_schema.compare.verification import Verification
from tosa_schema.errors import MigrationError, ReadError, UsageError
from tosa_schema.ir import normalize
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.migrating.checks import Migration, checked
from tosa_schema.migrations.route import migrate_unchecked, with_keys_for_nan
from tosa_schema.mlir.read import entries, read_function
from tosa_schema.mlir.syntax import parse
from tosa_schema.mlir.write.module import module_text, refusal
from tosa_schema.mlir.write.reach import ranks_nan_otherwise, versions_for
from tosa_schema.mlir.write.soundness import check_sound
from tosa_schema.models import Graph, version_of
from tosa_schema.spec.releases import DEFAULT_RELEASE, LAST, WRITABLE
from tosa_schema.stand_ins import refuse_stand_ins, stand_in


@dataclass(frozen=True)
class MlirText:
    """A graph as MLIR text, and what there is to say about it."""

    data: bytes
    notes: Mapping[str, int]
    """What the migration to the release's version changed, and in how many places."""
    warnings: tuple[str, ...]
    """What the user may have to act on."""
    verification: Verification | None = None
    """None if the graph is invalid, or with `verify=False`."""


@watching_mapped_files
def to_mlir(
    graph: Graph,
    llvm: int | None = None,
    *,
    verify: bool = True,
    plain_operators: bool = False,
    seed: int = 0,
    limits: Limits = DEFAULT_LIMITS,
) -> MlirText:
    """The graph as a release of LLVM spells it, by default 22. The rest is as for `migrate`.

    What is verified is the graph that the text reads back as.
    """
    release = DEFAULT_RELEASE if llvm is None else llvm
    if type(release) is not int or release not in WRITABLE:
        raise UsageError(f"MLIR is written for LLVM {WRITABLE[0]} to {LAST}, not {release!r}")
    versions = versions_for(release, version_of(graph))
    marks = filter(None, map(stand_in, interface_names(graph)))
    refuse_stand_ins((mark.name for mark in marks if mark.role != "elided"), "be written anew")
    text, written = _first_that_fits(graph, versions, release, plain_operators, limits)
    if verify:
        result = Migration(_read_back(text, release, limits), written.notes, written.warnings)
        result = checked(graph, result, seed=seed, plain_operators=plain_operators, limits=limits)
        # An invalid graph has no results to compare.
        if result.verification is None and (
            found := diff(written.graph, result.graph, limits=limits)
        ):
            raise MigrationError(f"the text would be read as another graph: {found[0]}")
        # A verified graph has no fault but for unknown sizes, which MLIR allows.
        is_verified = result.verification is not None
        written = replace(result, warnings=written.warnings) if is_verified else result
    return MlirText(text.encode(), written.notes, written.warnings, written.verification)


def _first_that_fits(
    graph: Graph, versions: tuple[str, ...], release: int, plain_operators: bool, limits: Limits
) -> tuple[str, Migration]:
    """The text from the first version that has no obstacle, or else the fewest obstacles of any."""
    of_versions, of_release = [], []
    for version in versions:
        try:
            new, notes, cautions = migrate_unchecked(
                graph, version, limits, plain_operators=plain_operators
            )
            if ranks_nan_otherwise(version, release) and not plain_operators:
                new = with_keys_for_nan(new, limits)
        except MigrationError as error:
            of_versions.append(error.obstacles)
            continue
        try:
            check_sound(normalized := normalize(new), release, limits)
            return module_text(normalized, release, limits), Migration(new, notes, cautions)
        except MigrationError as error:
            of_release.append(error.obstacles)
    # The user asked for a release, and need not know which versions were tried.
    raise refusal(release, min(of_release or of_versions, key=len))


def _read_back(text: str, release: int, limits: Limits) -> Graph:
    try:
        (entry,) = entries(parse(text, limits))
        return read_function(entry, llvm=release, limits=limits).graph
    except ReadError as error:
        raise MigrationError(f"the text for LLVM {release} cannot be read back: {error}") from None
