"""Every diagnostic code, and where each can arise."""

from difflib import get_close_matches
from functools import cache

from tosa_schema.errors import UsageError
from tosa_schema.ops.checks import DERIVED_CODES
from tosa_schema.ops.declaration import Code, Operator
from tosa_schema.ops.registry import declarations, operators
from tosa_schema.spec.versions import VERSIONS, between
from tosa_schema.validator import structure, target  # noqa: F401 (they declare graph codes)
from tosa_schema.validator.codes import GRAPH_CODES

# Arm's test suites have other names for special cases of these.
OTHER_NAMES = {
    "AxisLargerRank": ("AxisRankEqualsLength",),
    "DimensionMismatch": ("InputShapeRankMismatch", "OutputShapeRankMismatch"),
    "WrongInputType": ("WrongInputShapeType",),
    "WrongOutputType": ("WrongOutputShapeType",),
    "WrongRank": ("InputRank1WrongRank",),
}
_ALIASES = {other.lower(): name.lower() for name, others in OTHER_NAMES.items() for other in others}


def _rule_codes(op: Operator) -> set[Code]:
    return {rule.code for rule in op.rules + op.size_rules + op.requires}


@cache
def all_codes() -> list[Code]:
    """Every code, in alphabetical order."""
    return sorted({*GRAPH_CODES, *DERIVED_CODES}.union(*map(_rule_codes, declarations().values())))


def find_code(name: str) -> Code:
    """The code of a name in any case. The error for an unknown one has the nearest."""
    by_key = {code.name.lower(): code for code in all_codes()}
    key = name.strip().lower()
    if found := by_key.get(_ALIASES.get(key, key)):
        return found
    near = [k for k in by_key if key and key in k][:8] or get_close_matches(key, by_key, 5)
    advice = f"; did you mean {', '.join(by_key[k].name for k in near)}?" if near else ""
    raise UsageError(f"no rule is called {name!r}{advice}")


def scope(code: Code) -> dict[str, list[str]]:
    """The versions in which a code applies to each operator, or to "any graph"."""
    if code in GRAPH_CODES:
        return {"any graph": [v for v in VERSIONS if between(v, *GRAPH_CODES[code])]}
    found: dict[str, list[str]] = {}
    derived = DERIVED_CODES.get(code)
    for version in VERSIONS:
        for op in operators(version):
            if code in _rule_codes(op) or (derived and derived(op, version)):
                found.setdefault(op.name, []).append(version)
    return found
