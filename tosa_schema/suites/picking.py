"""Which tests a target must pass."""

from tosa_schema.ir import normalize
from tosa_schema.limits import Limits
from tosa_schema.models import Graph
from tosa_schema.suites.descriptor import Descriptor
from tosa_schema.text import printable
from tosa_schema.validator.choices import ANY_TARGET, Choice
from tosa_schema.validator.target import (
    TARGET_CODES,
)
from tosa_schema.validator.target_version import examine_for


def unmet_need(test: Descriptor, graph: Graph, target: Choice, limits: Limits) -> str | None:
    """What the test needs and the target lacks, if anything."""
    if target == ANY_TARGET:
        return None
    if test.expected_failure:
        # A faulty graph may not show what it was built for, and the level may be its very fault.
        if declared := _unmet_requirement(test, target):
            return declared
        target = target._replace(level=None)
    errors = examine_for(graph, normalize(graph), target, limits).errors
    return next((error.message for error in errors if error.code in TARGET_CODES), None)


def _unmet_requirement(test: Descriptor, target: Choice) -> str | None:
    """By `test_requirements`, a target needs one of the profiles and all of the extensions."""
    profiles = _required(test, "profiles_supported")
    if profiles and target.profiles is not None and target.profiles.isdisjoint(profiles):
        return f"the test needs {' or '.join(profiles)}"
    if target.profiles is None and target.extensions is None:
        return None
    lacking = [
        e for e in _required(test, "extensions_required") if e not in (target.extensions or ())
    ]
    return f"the test needs {' and '.join(lacking)}" if lacking else None


def _required(test: Descriptor, key: str) -> list[str]:
    table = test.fields.get("test_requirements")
    names = table.get(key) if isinstance(table, dict) else None
    if not isinstance(names, list):
        return []
    return [printable(str(name).upper().removeprefix("TOSA-")) for name in names]
