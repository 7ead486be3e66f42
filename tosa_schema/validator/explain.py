"""The rules and operators in words, from the declarations that the validator itself uses."""

from collections.abc import Iterable
from itertools import groupby
from textwrap import fill

from tosa_schema.models import VERSIONS
from tosa_schema.ops.declaration import Code, Operator, any_of
from tosa_schema.ops.links import specification_link
from tosa_schema.ops.registry import declarations, exists
from tosa_schema.spec.dtypes import BLOCK_SCALED
from tosa_schema.spec.versions import between
from tosa_schema.validator.catalogue import OTHER_NAMES, all_codes, find_code, scope

__all__ = ["explain", "operators_page", "rules_page", "summaries"]

_MANY_OPERATORS = 40
_GENERATED = "<!-- Generated from the operator declarations. Do not edit. -->"


def _ranges(versions: Iterable[str]) -> str:
    chosen = set(versions)
    if len(chosen) == len(VERSIONS):
        return "all versions"
    runs = [list(run) for inside, run in groupby(VERSIONS, chosen.__contains__) if inside]
    return ", ".join(run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs)


def _versions(op: Operator) -> str:
    versions = _ranges(version for version in VERSIONS if exists(op.name, version))
    return f"{versions}, withdrawn" if op.withdrawn else versions


def _scope(code: Code) -> str:
    scopes = scope(code)
    if len(scopes) > _MANY_OPERATORS:
        return f"most operators ({_ranges(v for versions in scopes.values() for v in versions)})"
    groups: dict[str, list[str]] = {}
    for name, versions in sorted(scopes.items()):
        groups.setdefault(_ranges(versions), []).append(name)
    return "; ".join(f"{', '.join(names)} ({span})" for span, names in groups.items())


def _summary(code: Code) -> str:
    others = " or ".join(OTHER_NAMES.get(code.name, ()))
    return f"{code.summary} Arm's tests call some cases of it {others}." if others else code.summary


def summaries() -> dict[str, str]:
    """One line for each code, in alphabetical order."""
    return {code.name: code.summary for code in all_codes()}


def explain(code: str) -> str:
    """A rule with where it applies and how to mend the fault, or an operator with its link."""
    if op := declarations().get(code.strip().upper()):
        inputs = _inputs(op).replace("<br>", "; ")
        return f"{op.name} ({_versions(op)})\n\nInputs: {inputs}.\n\n{specification_link(op)}"
    found = find_code(code)
    paragraphs = (
        f"{found.name} ({found.severity})",
        _summary(found),
        f"Applies to: {_scope(found)}.",
        f"To mend it: {found.mend}",
    )
    return "\n\n".join(fill(paragraph, 100) for paragraph in paragraphs)


def rules_page() -> str:
    """The Markdown of `docs/rules.md`."""
    lines = [
        "# Rules",
        "",
        _GENERATED,
        "",
        "Every code that [validation](validating.md) reports. An error makes a graph invalid; a",
        "warning does not. `tosa-schema explain CODE` prints one entry.",
    ]
    for code in all_codes():
        lines += ["", f"## {code.name}", "", f"{code.severity.title()}. {_summary(code)}", ""]
        lines += [f"- Applies to: {_scope(code)}.", f"- To mend it: {code.mend}"]
    return "\n".join(lines) + "\n"


def _combination(types: tuple[str, ...]) -> str:
    """A bar, which parts the alternatives in a declaration, would end the table's cell."""
    columns = (type.replace(any_of(*BLOCK_SCALED), "BS").split("|") for type in types)
    return "/".join(c[0] if len(c) == 1 else f"({' or '.join(c)})" for c in columns)


def _type_rows(op: Operator) -> str:
    groups: dict[str, list[str]] = {}
    for row in op.rows:
        span = [v for v in VERSIONS if exists(op.name, v) and between(v, row.since, row.until)]
        if span:
            whole = span == [v for v in VERSIONS if exists(op.name, v)]
            heading = "" if whole else f"{_ranges(span)}: "
            groups.setdefault(heading, []).append(_combination(row.types))
    if not groups and op.fixed_types:
        return "/".join(types[0] for types in op.fixed_types.values())
    return "<br>".join(span + ", ".join(types) for span, types in sorted(groups.items())) or "any"


def _inputs(op: Operator) -> str:
    groups: dict[str, list[str]] = {}
    known: tuple[str, ...] = ()
    for version in (v for v in VERSIONS if exists(op.name, v)):
        signature = op.signature(version)
        names: tuple[str, ...] = signature.inputs + ("a list",) * signature.more_inputs
        if added := list(names[len(known) :]):
            groups[f"from {version} also " if known else ""] = added
        known = names
    return "<br>".join(prefix + ", ".join(names) for prefix, names in groups.items()) or "none"


def operators_page() -> str:
    """The Markdown of `docs/operators.md`."""
    lines = [
        "# Operators",
        "",
        _GENERATED,
        "",
        "The operators of each version, with their inputs and the types that they take. All of",
        "them are validated and run. In a combination such as INT8/INT32, the types are those of",
        "the names under *Types of*. An output that is not named there has the first type.",
        "BS is any block-scaled type, in which each 32 values along the last axis share a scale:",
        f"{', '.join(BLOCK_SCALED)}.",
        "An operator marked *withdrawn* is gone from later drafts of 1.1, and gets a warning.",
        "Each name links to the specification; `tosa-schema explain CONV2D` prints that link.",
        "",
        "| Operator | Versions | Inputs | Types of | Combinations |",
        "|---|---|---|---|---|",
    ]
    for name, op in sorted(declarations().items()):
        link = f"[{name}]({specification_link(op)})"
        heads = "/".join(column.split()[0] for column in op.columns or op.fixed_types)
        lines.append(f"| {link} | {_versions(op)} | {_inputs(op)} | {heads} | {_type_rows(op)} |")
    return "\n".join(lines) + "\n"
