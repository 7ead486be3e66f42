"""Which errors `legalize` would remove, found by dry runs."""

from collections.abc import Collection, Sequence
from typing import TypeAlias

from tosa_schema.ir import normalize
from tosa_schema.legalizing import table
from tosa_schema.legalizing.search import FitRequest, StepSearch
from tosa_schema.limits import Limits
from tosa_schema.models import Graph
from tosa_schema.report import Diagnostic
from tosa_schema.validator.choices import Choice
from tosa_schema.validator.target import VERSION_MISMATCH

Key: TypeAlias = tuple[str, str | None, str | None, str | None]
"""What an error keeps through edits elsewhere: its code, block, operator and tensor."""


def remedies(graph: Graph, choice: Choice, limits: Limits) -> dict[Diagnostic, tuple[str, ...]]:
    """Each error that `legalize` removes, with the names that must be allowed for that."""
    safe = StepSearch(graph, FitRequest(choice, (), limits, proves=False))
    errors = safe.errors
    if not errors:
        return {}
    keys = keys_of(errors, graph)
    safe.run()
    found = dict.fromkeys(_removed(keys, safe), tuple[str, ...]())
    if not safe.fits:
        found = by_allowing(keys, safe) | found
    return {error: found[key] for error, key in zip(errors, keys, strict=True) if key in found}


def by_allowing(keys: Sequence[Key], stuck: StepSearch) -> dict[Key, tuple[str, ...]]:
    """The errors that go if the search is allowed more, each with the further names."""

    def going_on(names: Collection[str]) -> StepSearch:
        allow = {*stuck.request.allow, *names}
        search = StepSearch(stuck.graph, stuck.request._replace(allow=allow, proves=False))
        search.run()
        return search

    codes = {code for code, *_ in keys} | {error.code for error in stuck.errors}
    useful = [s for s in table.STEPS if s.kind == "allowed" and codes.intersection(s.codes)]
    if all(step.name in stuck.request.allow for step in useful):
        return {}
    best = going_on(table.ALLOWABLE)
    taken = sorted({s.name for s in best.counts if s.kind == "allowed"} - {*stuck.request.allow})
    if len(taken) < 2:
        return dict.fromkeys(_removed(keys, best) if taken else (), tuple(taken))
    without = {name: _removed(keys, going_on({*taken} - {name})) for name in taken}
    return {
        key: tuple(name for name in taken if key not in without[name]) or tuple(taken)
        for key in _removed(keys, best)
    }


def keys_of(errors: Sequence[Diagnostic], graph: Graph) -> list[Key]:
    """An operator's number changes with each edit, so its first result stands for it."""
    results = {
        (block.region, block.name, node.index): node.outputs[0].name
        for block in normalize(graph).blocks
        for node in block.nodes
        if node.outputs
    }

    def key(error: Diagnostic) -> Key:
        at = error.location
        result = results.get((at.region, at.block or "", at.operator_index or 0))
        return error.code, at.block, at.operator, result if at.operator and result else at.tensor

    return list(map(key, errors))


def _removed(keys: Sequence[Key], search: StepSearch) -> set[Key]:
    """An error at a new place may be any old one with its code, so none of those count as gone."""
    left = set(keys_of(search.errors, search.graph)) if search.errors else set()
    kinds = {(code, operator) for code, _, operator, _ in keys}
    moved = {(code, operator) for code, _, operator, _ in left.difference(keys)}
    strange = {code for code, _ in moved - kinds}
    if not search.is_at_version:
        strange.add(VERSION_MISMATCH.name)
    return {
        (code, block, operator, tensor)
        for code, block, operator, tensor in set(keys) - left
        if code not in strange and (code, operator) not in moved
    }
