"""The rules and operators in words, from the declarations that the validator itself uses."""

from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from itertools import groupby
from textwrap import fill

from tosa_schema.errors import UsageError
from tosa_schema.models import VERSIONS
from tosa_schema.ops.checks import DERIVED_CODES
from tosa_schema.ops.declaration import Code, Operator
from tosa_schema.ops.registry import OPERATORS, exists, operators
from tosa_schema.spec.versions import between
from tosa_schema.validator import structure, target

__all__ = ["explain", "operators_page", "rules_page", "summaries"]

_ANY_GRAPH = "any graph"
_MANY_OPERATORS = 40
_GENERATED = "<!-- Generated from the operator declarations. Do not edit. -->"
# Arm's test suites have a second name for this one.
_ALIASES = {"inputrank1wrongrank": "wrongrank"}


@cache
def _catalogue() -> dict[Code, dict[str, list[str]]]:
    """For each code, the versions in which it applies to each operator."""
    graph_codes = {
        **structure.CODES,
        target.LEVEL_EXCEEDED: ("0.50", VERSIONS[-1]),
        target.PROFILE_REQUIRED: (VERSIONS[0], VERSIONS[-1]),
        target.EXTENSION_REQUIRED: ("1.0", VERSIONS[-1]),
    }
    scopes = {
        code: {_ANY_GRAPH: [version for version in VERSIONS if between(version, *span)]}
        for code, span in graph_codes.items()
    }
    for version in VERSIONS:
        for op in operators(version):
            codes = {rule.code for rule in op.rules + op.size_rules + op.requires}
            codes.update(code for code, applies in DERIVED_CODES.items() if applies(op, version))
            for code in codes:
                scopes.setdefault(code, {}).setdefault(op.name, []).append(version)
    return dict(sorted(scopes.items()))


def _ranges(versions: Iterable[str]) -> str:
    chosen = set(versions)
    if len(chosen) == len(VERSIONS):
        return "all versions"
    runs = [list(run) for inside, run in groupby(VERSIONS, chosen.__contains__) if inside]
    return ", ".join(run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs)


def _scope(code: Code) -> str:
    scopes = _catalogue()[code]
    if len(scopes) > _MANY_OPERATORS:
        return f"most operators ({_ranges(v for versions in scopes.values() for v in versions)})"
    groups: dict[str, list[str]] = {}
    for name, versions in sorted(scopes.items()):
        groups.setdefault(_ranges(versions), []).append(name)
    return "; ".join(f"{', '.join(names)} ({span})" for span, names in groups.items())


def summaries() -> dict[str, str]:
    """One line for each code, in alphabetical order."""
    return {code.name: code.summary for code in _catalogue()}


def explain(code: str) -> str:
    """A rule, the operators and versions that it applies to, and how to mend the fault."""
    by_key = {known.name.lower(): known for known in _catalogue()}
    key = code.strip().lower()
    found = by_key.get(_ALIASES.get(key, key))
    if found is None:
        near = [k for k in by_key if key and key in k][:8] or get_close_matches(key, by_key, 5)
        advice = f"; did you mean {', '.join(by_key[k].name for k in near)}?" if near else ""
        raise UsageError(f"no rule is called {code!r}{advice}")
    paragraphs = (
        f"{found.name} ({found.severity})",
        found.summary,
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
    for code in _catalogue():
        lines += ["", f"## {code.name}", "", f"{code.severity.title()}. {code.summary}", ""]
        lines += [f"- Applies to: {_scope(code)}.", f"- To mend it: {code.mend}"]
    return "\n".join(lines) + "\n"


def _type_rows(op: Operator) -> str:
    groups: dict[str, list[str]] = {}
    for row in op.rows:
        span = [v for v in VERSIONS if exists(op.name, v) and between(v, row.since, row.until)]
        if span:
            whole = span == [v for v in VERSIONS if exists(op.name, v)]
            groups.setdefault("" if whole else f"{_ranges(span)}: ", []).append("/".join(row.types))
    return "<br>".join(span + ", ".join(types) for span, types in sorted(groups.items())) or "any"


def _inputs(op: Operator) -> str:
    groups: dict[str, list[str]] = {}
    known: tuple[str, ...] = ()
    for version in (v for v in VERSIONS if exists(op.name, v)):
        signature = op.signature(version)
        names = signature.inputs + ("a list",) * signature.more_inputs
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
        "",
        "| Operator | Versions | Inputs | Types of | Combinations |",
        "|---|---|---|---|---|",
    ]
    for name, op in sorted(OPERATORS.items()):
        versions = _ranges(version for version in VERSIONS if exists(name, version))
        heads = "/".join(column.split()[0] for column in op.columns)
        lines.append(f"| {name} | {versions} | {_inputs(op)} | {heads} | {_type_rows(op)} |")
    return "\n".join(lines) + "\n"
