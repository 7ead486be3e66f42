"""Draws graphs with their inputs, for a back end that may have only a part of TOSA."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from random import Random

from hypothesis import Phase, find, strategies as st
from hypothesis.errors import NoSuchExample

from tosa_schema.codec.writing import dumps
from tosa_schema.errors import UsageError
from tosa_schema.fuzzing.search import fixed_settings, full_stamp, temporary_caches
from tosa_schema.ir import normalize
from tosa_schema.limits import DEFAULT_LIMITS
from tosa_schema.models import Graph
from tosa_schema.ops.registry import operators
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES
from tosa_schema.spec.stamps import parse_version
from tosa_schema.spec.versions import traits
from tosa_schema.strategies import graphs, inputs
from tosa_schema.strategies.data import Inputs
from tosa_schema.strategies.valid import kinds_of, types_of
from tosa_schema.text import printable
from tosa_schema.validator.choices import ANY_TARGET, Choice
from tosa_schema.validator.target_version import examine_for

_BATCH = 10  # later in a run, Hypothesis mostly varies the graphs that it has
_PATIENCE = 30
"""So many batches without a new graph mean that there are no more."""


def distinct_cases(
    named: str, ops: Sequence[str], ignored: Sequence[str], target: Choice, seed: int
) -> Iterator[tuple[Graph, Inputs]]:
    """Graphs that all differ, and that the target must take."""
    version = parse_version(named)[0]
    left_out, types = {op.upper() for op in ignored}, _types_for(target, version)
    names = _operators(version, ops, ignored, types)

    def fits(graph: Graph) -> bool:
        form = normalize(graph)
        if any(node.op in left_out for block in form.blocks for node in block.nodes):
            return False
        return target == ANY_TARGET or examine_for(graph, form, target, DEFAULT_LIMITS).ok

    cases = graphs(version=full_stamp(named), ops=names, dtypes=types).flatmap(
        lambda graph: st.tuples(st.just(graph), inputs(graph)) if fits(graph) else st.none()
    )
    seen: set[bytes] = set()
    last_gain = 0
    for number in count():
        if number - last_gain > _PATIENCE:
            return
        for graph, arrays in _batch(cases, Random(f"{seed} {number}")):
            if (digest := hashlib.sha256(dumps(graph)).digest()) not in seen:
                seen.add(digest)
                last_gain = number
                yield graph, arrays


def _operators(
    version: str, ops: Sequence[str], ignored: Sequence[str], types: list[str] | None
) -> list[str]:
    left_out = {op.upper() for op in ignored}
    known = {declared.name for declared in operators(version)}
    for flag, given in (("--op", ops), ("--ignore", ignored)):
        if unknown := [op for op in given if op.upper() not in known]:
            raise UsageError(
                f"{flag} has {printable(unknown[0])}, which is no operator of {version}"
            )
    names = [kind.op for kind in kinds_of(version, ops or None) if kind.op not in left_out]
    if "CUSTOM" in names:
        raise UsageError("--op CUSTOM cannot be judged: only its maker knows the results")
    if types and not ops:
        names = [kind.op for kind in kinds_of(version, None, types) if kind.op in names]
    if not names:
        raise UsageError("no operator is left to draw from")
    return names


def _types_for(target: Choice, version: str) -> list[str] | None:
    """Without the types that the target lacks, far fewer graphs are drawn in vain."""
    if target.profiles is None and target.extensions is None:
        return None
    extensions = {None, *(target.extensions or ())}
    has_floats = target.profiles is None or "PRO-FP" in target.profiles
    return [
        type
        for type in types_of(version)
        if (has_floats or type not in ALL_FLOATS)
        and (DTYPES[type].extension in extensions or not traits(version).extensions)
    ]


def _batch(
    cases: st.SearchStrategy[tuple[Graph, Inputs] | None], random: Random
) -> list[tuple[Graph, Inputs]]:
    drawn: list[tuple[Graph, Inputs]] = []

    def keep(case: tuple[Graph, Inputs] | None) -> bool:
        drawn.extend([case] if case else [])
        return False

    with temporary_caches(), suppress(NoSuchExample):
        find(cases, keep, settings=fixed_settings(_BATCH, Phase.generate), random=random)
    return drawn
