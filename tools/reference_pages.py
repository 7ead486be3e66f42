"""The pages of the manual that list every rule and every operator."""

from tosa_schema import VERSIONS
from tosa_schema.ops.declaration import Operator, any_of
from tosa_schema.ops.links import specification_link
from tosa_schema.ops.registry import declarations, exists
from tosa_schema.spec.dtypes import BLOCK_SCALED
from tosa_schema.spec.versions import between
from tosa_schema.validator.catalogue import all_codes
from tosa_schema.validator.explain import (
    applies_to,
    inputs_of,
    summary_of,
    version_ranges,
    versions_of,
)

_GENERATED = "<!-- Generated from the operator declarations. Do not edit. -->"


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
        lines += ["", f"## {code.name}", "", f"{code.severity.title()}. {summary_of(code)}", ""]
        lines += [f"- Applies to: {applies_to(code)}.", f"- To mend it: {code.mend}"]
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
            heading = "" if whole else f"{version_ranges(span)}: "
            groups.setdefault(heading, []).append(_combination(row.types))
    if not groups and op.fixed_types:
        return "/".join(types[0] for types in op.fixed_types.values())
    return "<br>".join(span + ", ".join(types) for span, types in sorted(groups.items())) or "any"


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
        lines.append(
            f"| {link} | {versions_of(op)} | {inputs_of(op)} | {heads} | {_type_rows(op)} |"
        )
    return "\n".join(lines) + "\n"
