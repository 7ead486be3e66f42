"""The codes that belong to a graph as a whole. Those of operators are in their declarations."""

from tosa_schema.ops.declaration import Code
from tosa_schema.report import Severity
from tosa_schema.spec.versions import NEWEST, OLDEST

GRAPH_CODES: dict[Code, tuple[str, str]] = {}
"""Each code with the first and last version in which it can arise."""


def graph_code(
    name: str,
    summary: str,
    mend: str,
    severity: Severity = "error",
    since: str = OLDEST,
    until: str = NEWEST,
) -> Code:
    code = Code(name, summary, mend, severity)
    GRAPH_CODES[code] = since, until
    return code
