"""The one path from a graph to a migrated graph that may be written or returned."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from tosa_schema.codec.watching import watching_mapped_files
from tosa_schema.compare.sides import Examined, Trial, as_meant, examined
from tosa_schema.compare.verification import Verification
from tosa_schema.compare.verifying import verify_at_any_sizes, verify_static
from tosa_schema.errors import MigrationError, UsageError
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.migrations import DEFAULT_TARGET, MigrationWarning
from tosa_schema.migrations.route import migrate_unchecked
from tosa_schema.models import Graph
from tosa_schema.report import Diagnostic, Report
from tosa_schema.spec.versions import OLDEST
from tosa_schema.text import first_of
from tosa_schema.validator.unknown_sizes import lacks_only_sizes

_FAULTS_SHOWN = 3
_OPT_OUT = "--no-verify, or verify=False in Python, gives the result unchecked"


@dataclass(frozen=True)
class Migration:
    """A migrated graph, and what there is to say about it."""

    graph: Graph
    notes: Mapping[str, int]
    """What changed, and in how many places. These need no action."""
    warnings: tuple[str, ...]
    """What the user may have to act on."""
    verification: Verification | None = None
    """None if the input is invalid, or with `verify=False`."""
    before: Report | None = None
    after: Report | None = None
    """The reports on the old and the new graph. None with `verify=False`."""

    @property
    def new_extensions(self) -> tuple[str, ...]:
        """The extensions that only the new graph needs. Empty with `verify=False`."""
        if self.before is None or self.after is None:
            return ()
        had = self.before.needs.extensions
        return tuple(name for name in self.after.needs.extensions if name not in had)


def migrate(
    graph: Graph,
    to: str = DEFAULT_TARGET,
    *,
    verify: bool = True,
    plain_operators: bool = False,
    limits: Limits = DEFAULT_LIMITS,
) -> Graph:
    """A new graph of another version, with the same results and interface names.

    `to` is one of `VERSIONS`, a stamp such as "0.80.1", or "latest". Raises `MigrationError` if the
    graph has no exact form there or, unless `verify` is false, if a valid graph comes out invalid,
    different or unverified. `plain_operators` leaves out the guards that keep POW, ARGMAX and the
    shifts exact on unusual data. What the caller may have to act on, such as a UINT8 input that is
    now INT8, is issued as a `MigrationWarning`.
    """
    migration = migrate_with_notes(
        graph, to, verify=verify, plain_operators=plain_operators, limits=limits
    )
    for warning in migration.warnings:
        warnings.warn(warning, MigrationWarning, stacklevel=2)
    return migration.graph


@watching_mapped_files
def migrate_with_notes(
    graph: Graph,
    to: str = DEFAULT_TARGET,
    *,
    verify: bool = True,
    plain_operators: bool = False,
    inputs: Mapping[str, Any] | None = None,
    seed: int = 0,
    limits: Limits = DEFAULT_LIMITS,
) -> Migration:
    """`migrate`, with its notes, warnings and proof. `inputs` and `seed` are those of `verify`."""
    if inputs and not verify:
        raise UsageError("`inputs` are for the verification, which verify=False leaves out")
    result = migrate_unchecked(graph, to, limits, plain_operators=plain_operators)
    migration = Migration(result.graph, result.notes, result.cautions)
    if not verify:
        return migration
    return checked(graph, migration, inputs, seed, plain_operators=plain_operators, limits=limits)


def checked(
    graph: Graph,
    migration: Migration,
    inputs: Mapping[str, Any] | None = None,
    seed: int = 0,
    *,
    plain_operators: bool = False,
    limits: Limits = DEFAULT_LIMITS,
) -> Migration:
    """What was made of a graph in any way, with the reports and the proof of a migration."""
    old, new = (examined(g, limits) for g in (graph, migration.graph))
    return compared(graph, migration, old, new, Trial(inputs or {}, seed, plain_operators, limits))


def compared(
    graph: Graph, migration: Migration, old: Examined, new: Examined, trial: Trial
) -> Migration:
    """`checked`, for a caller that has examined both graphs."""
    migration = replace(migration, before=old.report, after=new.report)
    if old.report.ok:
        return replace(migration, verification=_verified(old, new, trial))
    said = [f"the graph is not valid {graph.VERSION}{first_faults(old.report.errors)}"]
    if lacks_only_sizes(old.report, old.graph):
        result = verify_at_any_sizes(graph, migration.graph, old.graph, new.graph, trial)
        migration = replace(migration, verification=None if result is None else _accepted(result))
    elif new.report.ok and (meant := as_meant(graph, old, trial.limits)).report.ok:
        migration = replace(migration, verification=_verified(meant, new, trial))
    if new.report.ok:
        if not any(_is_lifted(error, graph) for error in old.report.errors):
            raise MigrationError(
                f"the graph has a fault that {new.graph.version} could not show"
                f"{first_faults(old.report.errors)}"
            )
        said.append(
            f"the new graph is valid {new.graph.version}: its faults were those of the old version"
        )
    return replace(migration, warnings=(*said, *migration.warnings))


def first_faults(diagnostics: tuple[Diagnostic, ...]) -> str:
    """The first few faults as indented lines, to follow a heading."""
    return "\n  " + first_of(diagnostics, _FAULTS_SHOWN, "\n  ", "which `validate` lists")


def _is_lifted(error: Diagnostic, graph: Graph) -> bool:
    """Whether the fault may be one of the few that have a meaning in another version."""
    if error.code in ("WrongInputType", "WrongOutputType"):
        return (error.location.operator, graph.VERSION) == ("CAST", OLDEST)
    if error.code == "UndeclaredTensor":  # converters let a draft's branches see their callers
        return graph.version.stamp.is_early_1_x
    return error.code in ("WrongRank", "InvalidDimension")


def _verified(old: Examined, new: Examined, trial: Trial) -> Verification:
    if not new.report.ok:
        raise MigrationError(
            f"the {old.graph.version} graph came out invalid in {new.graph.version}"
            f"{first_faults(new.report.errors)}"
        )
    return _accepted(verify_static(old, new, trial))


def _accepted(result: Verification) -> Verification:
    """A result that is proved or tested may be written."""
    if result.status == "different":
        raise MigrationError(f"the new graph computes something else: {result.message}")
    if result.status == "unverified":
        raise MigrationError(f"the new graph could not be verified: {result.message}; {_OPT_OUT}")
    return result
