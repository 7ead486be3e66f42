"""The rules and operators in words, from the declarations that the validator itself uses."""

from collections.abc import Iterable
from itertools import chain, groupby
from textwrap import fill

from tosa_schema.models import VERSIONS
from tosa_schema.ops.declaration import Code, Operator
from tosa_schema.ops.links import specification_link
from tosa_schema.ops.registry import declarations, exists
from tosa_schema.validator.catalogue import OTHER_NAMES, all_codes, find_code, scope

_MANY_OPERATORS = 40


def version_ranges(versions: Iterable[str]) -> str:
    chosen = set(versions)
    if len(chosen) == len(VERSIONS):
        return "all versions"
    runs = [list(run) for inside, run in groupby(VERSIONS, chosen.__contains__) if inside]
    return ", ".join(run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs)


def versions_of(op: Operator) -> str:
    versions = version_ranges(version for version in VERSIONS if exists(op.name, version))
    return f"{versions}, withdrawn" if op.withdrawn else versions


def applies_to(code: Code) -> str:
    scopes = scope(code)
    if len(scopes) > _MANY_OPERATORS:
        return f"most operators ({version_ranges(chain(*scopes.values()))})"
    groups: dict[str, list[str]] = {}
    for name, versions in sorted(scopes.items()):
        groups.setdefault(version_ranges(versions), []).append(name)
    return "; ".join(f"{', '.join(names)} ({span})" for span, names in groups.items())


def summary_of(code: Code) -> str:
    others = " or ".join(OTHER_NAMES.get(code.name, ()))
    return f"{code.summary} Arm's tests call some cases of it {others}." if others else code.summary


def summaries() -> dict[str, str]:
    """One line for each code, in alphabetical order."""
    return {code.name: code.summary for code in all_codes()}


def explain(code: str) -> str:
    """A rule with where it applies and how to mend the fault, or an operator with its link."""
    if op := declarations().get(code.strip().upper()):
        inputs = inputs_of(op).replace("<br>", "; ")
        return f"{op.name} ({versions_of(op)})\n\nInputs: {inputs}.\n\n{specification_link(op)}"
    found = find_code(code)
    paragraphs = (
        f"{found.name} ({found.severity})",
        summary_of(found),
        f"Applies to: {applies_to(found)}.",
        f"To mend it: {found.mend}",
    )
    return "\n\n".join(fill(paragraph, 100) for paragraph in paragraphs)


def inputs_of(op: Operator) -> str:
    groups: dict[str, list[str]] = {}
    known: tuple[str, ...] = ()
    for version in (v for v in VERSIONS if exists(op.name, v)):
        signature = op.signature(version)
        names: tuple[str, ...] = signature.inputs + ("a list",) * signature.more_inputs
        if added := list(names[len(known) :]):
            groups[f"from {version} also " if known else ""] = added
        known = names
    return "<br>".join(prefix + ", ".join(names) for prefix, names in groups.items()) or "none"
