"""Graphs with a planted fault. What the fault is follows from the edit, not from the validator."""

from functools import cache

from hypothesis import strategies as st

from tosa_schema.errors import UsageError
from tosa_schema.ir.write import write
from tosa_schema.models import Graph
from tosa_schema.ops.registry import exists, operator
from tosa_schema.spec.stamps import parse_version
from tosa_schema.spec.versions import between
from tosa_schema.strategies.faults import PLANTINGS
from tosa_schema.strategies.valid import Plan, kinds_of, planned_graphs
from tosa_schema.strategies.victim import Victim


def invalid_graphs(
    *, version: str = "1.0", code: str | None = None
) -> st.SearchStrategy[tuple[Graph, str]]:
    """Pairs of a graph and the code of the error that was planted in it: `code`, or any.

    The fault may bring others with it, so a validator should report the code among its errors.
    """
    codes = codes_of(parse_version(version)[0])
    if code is not None:
        known = {name.lower(): name for name in codes}
        if str(code).lower() not in known:
            raise UsageError(
                f"{code!r} cannot be planted in {version}; choose from {', '.join(sorted(codes))}"
            )
        codes = [known[str(code).lower()]]
    return _invalid_graphs(version, codes)


def codes_of(version: str) -> list[str]:
    return [code for code, row in PLANTINGS.items() if between(version, row.since, row.until)]


@st.composite
def _invalid_graphs(draw: st.DrawFn, target: str, codes: list[str]) -> tuple[Graph, str]:
    code = draw(st.sampled_from(codes))
    victim = Victim(draw, *draw(planned_graphs(_plan(target, code))))
    PLANTINGS[code].edit(victim)
    return write(victim.graph), code


@cache
def _plan(target: str, code: str) -> Plan:
    version, planting = parse_version(target)[0], PLANTINGS[code]
    ops = [op for op in planting.ops.split() if exists(op, version)]
    ops = [op for op in ops if operator(op, version).axes or not planting.fixed_ranks]
    last = tuple(
        kind._replace(ranks=range(max(kind.ranks.start, planting.least_rank), kind.ranks.stop))
        for kind in kinds_of(version, ops, planting.dtypes)
    )
    return Plan(target, kinds_of(version), 3, last)
