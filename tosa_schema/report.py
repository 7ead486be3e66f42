"""What validation returns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypeAlias

from tosa_schema.errors import MigrationError, TosaError, UnpredictableError
from tosa_schema.text import counted, first_of, printable, quoted, shown_path

Severity: TypeAlias = Literal["error", "warning"]

_ERRORS_IN_MESSAGE = 20


@dataclass(frozen=True)
class Location:
    """A place in the file. Parts that do not apply are None."""

    region: str | None = None
    block: str | None = None
    operator_index: int | None = None
    operator: str | None = None
    tensor: str | None = None
    source_file: str | None = None
    source_line: int | None = None
    """Where the operator came from in the user's model, if the converter recorded it."""
    file: str | None = None
    line: int | None = None
    column: int | None = None
    """Where the operator stands in the MLIR text that a command has read."""

    @property
    def in_text(self) -> str:
        """As in "model.mlir:3:14". Empty for a place in a file of another format."""
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part)

    def __str__(self) -> str:
        parts = [self.in_text] if self.in_text else []
        if self.block is not None:
            outer = "" if self.region in (None, self.block) else f"{self.region}/"
            parts.append(f"block {printable(outer + self.block)}")
        if self.operator is not None:
            parts.append(f"operator {self.operator_index} {self.operator}")
        if self.tensor is not None:
            parts.append(f"tensor {quoted(self.tensor)}")
        if self.source_file is not None:
            parts.append(f"from {printable(self.source_file)}:{self.source_line}")
        return ", ".join(parts) or "graph"


def json_object(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    """A `dict_factory` for `asdict`: a location has the keys of a line only if it has one."""
    optional = ("source_file", "source_line", "file", "line", "column")
    return {name: value for name, value in fields if value is not None or name not in optional}


@dataclass(frozen=True)
class Fix:
    """Says that `legalize` mends something, for the target that was validated against."""

    allow: tuple[str, ...] = ()
    """The steps that must be allowed by name. Empty for a safe fix."""

    def __str__(self) -> str:
        return f"fixable with --allow {','.join(self.allow)}" if self.allow else "fixable"


@dataclass(frozen=True)
class Diagnostic:
    """One fault. Its `code` is stable, and `tosa-schema explain` describes it."""

    code: str
    severity: Severity
    location: Location
    message: str
    hint: str | None = None
    fix: Fix | None = None
    """None unless `legalize` mends it."""

    def __str__(self) -> str:
        return f"{self.severity} {self.code}: {self.location}: {self.message}"


class Needs(NamedTuple):
    """What an implementation must support to run the graph."""

    profiles: tuple[str, ...]
    """All of these. Empty if either profile of 1.0 will do."""
    extensions: tuple[str, ...]
    level: str | None
    """The lowest level that fits. None in 0.41, which has none, and for a graph beyond them all."""

    def __str__(self) -> str:
        parts = [" + ".join(self.profiles) or "PRO-INT or PRO-FP", *self.extensions]
        return ", ".join([*parts, f"level {self.level}"] if self.level else parts)


@dataclass(frozen=True)
class Report:
    diagnostics: tuple[Diagnostic, ...]
    """Errors first, then warnings."""
    needs: Needs
    waived: tuple[Diagnostic, ...] = ()
    """The faults that `ignore` named. They are not in `diagnostics`."""
    unchecked: tuple[str, ...] = ()
    """The parts of the caller's target that the verdict does not cover, such as "+u55"."""
    fix: Fix | None = None
    """What `legalize` needs to mend the whole graph. None if it cannot, or has no need to."""

    @property
    def ok(self) -> bool:
        """Whether the graph is valid. Warnings and waived faults do not count."""
        return not self.errors

    @property
    def errors(self) -> tuple[Diagnostic, ...]:
        return tuple(found for found in self.diagnostics if found.severity == "error")

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        return tuple(found for found in self.diagnostics if found.severity == "warning")

    def __bool__(self) -> bool:
        return self.ok

    def relocated(self, locate: Callable[[Location], Location]) -> "Report":
        """The report with each fault at the place that `locate` makes of its own."""

        def placed(faults: tuple[Diagnostic, ...]) -> tuple[Diagnostic, ...]:
            return tuple(replace(fault, location=locate(fault.location)) for fault in faults)

        return replace(self, diagnostics=placed(self.diagnostics), waived=placed(self.waived))

    def raise_for_errors(self) -> None:
        """Raise `InvalidGraphError`, which carries this report, unless the graph is valid."""
        if errors := self.errors:
            shown = first_of(errors, _ERRORS_IN_MESSAGE, "\n  ")
            heading = f"the graph has {counted(len(errors), 'error')}"
            raise InvalidGraphError(f"{heading}:\n  {shown}", self)


class InvalidGraphError(TosaError):
    """The graph breaks a rule of its version."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message, report)
        self.report = report


FINDING_ERRORS = (InvalidGraphError, MigrationError, UnpredictableError)
"""The errors that say something about a graph. After any other, the work could not be done."""


def describe(error: BaseException) -> str:
    """Any error, as a message for the user."""
    if isinstance(error, OSError):
        place = "" if error.filename is None else f"{shown_path(str(error.filename))}: "
        return f"{place}{error.strerror or error}"
    if isinstance(error, MemoryError):
        return "the machine ran out of memory"
    if isinstance(error, TosaError):
        return str(error)
    return f"a bug in tosa-schema, which is worth a report: {printable(repr(error))}"
