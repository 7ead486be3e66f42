"""Which faults `legalize` would remove, found by dry runs."""

from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple, TypeAlias

from tosa_schema.ir import normalize
from tosa_schema.legalizing import table
from tosa_schema.legalizing.search import FitRequest, StepSearch
from tosa_schema.limits import Limits
from tosa_schema.models import Graph
from tosa_schema.report import Diagnostic, Fix
from tosa_schema.validator.choices import Choice
from tosa_schema.validator.target import VERSION_MISMATCH

Key: TypeAlias = tuple[str, str | None, str | None, str | None]
"""What an error keeps through edits elsewhere: its code, block, operator and tensor."""


class Outlook(NamedTuple):
    faults: dict[Hashable, Fix]
    """For each fault that `legalize` removes, by its `identity`."""
    whole: Fix | None
    """None if the graph would be refused, or stay as it is."""


def identity(fault: Diagnostic) -> Hashable:
    """All but the hint, which `validate` may improve."""
    return fault.code, fault.location, fault.message


def some_step_knows(codes: set[str]) -> bool:
    return any(codes.intersection(step.codes) for step in table.STEPS)


def survey(graph: Graph, choice: Choice, limits: Limits, *, open_shapes: bool) -> Outlook:
    """What `legalize` would do with the faults of a graph."""
    safe = StepSearch(graph, FitRequest(choice, (), limits, open_shapes))
    errors, faults = safe.errors, _faults(safe)
    safe.run()
    best = _with_all_allowed(safe, {error.code for error in errors})
    if best.graph is graph:
        return Outlook({}, None)
    keys = keys_of(faults, graph)
    found = _names_needed(keys, safe, best) | dict.fromkeys(_removed(keys, safe), ())
    fixes = {identity(f): Fix(found[k]) for f, k in zip(faults, keys, strict=True) if k in found}
    if best.left or not best.is_at_version:
        return Outlook(fixes, None)
    whole = Fix(_names_taken(safe, best))  # with those for errors that a step brought to light
    return Outlook(dict.fromkeys(map(identity, errors), whole) | fixes, whole)


def _faults(search: StepSearch) -> tuple[Diagnostic, ...]:
    return (*search.errors, *search.report.warnings)


def by_allowing(keys: Sequence[Key], stuck: StepSearch) -> dict[Key, tuple[str, ...]]:
    """The errors that go if the search is allowed more, each with the further names."""
    return _names_needed(keys, stuck, _with_all_allowed(stuck, {code for code, *_ in keys}))


def _going_on(stuck: StepSearch, names: Collection[str]) -> StepSearch:
    allow = {*stuck.request.allow, *names}
    search = StepSearch(stuck.graph, stuck.request._replace(allow=allow))
    search.run()
    return search


def _with_all_allowed(stuck: StepSearch, codes: set[str]) -> StepSearch:
    codes = codes | {error.code for error in stuck.errors}
    useful = [s for s in table.STEPS if s.kind == "allowed" and codes.intersection(s.codes)]
    if stuck.fits or all(step.name in stuck.request.allow for step in useful):
        return stuck
    return _going_on(stuck, table.ALLOWABLE)


def _names_taken(stuck: StepSearch, best: StepSearch) -> tuple[str, ...]:
    names = {step.name for step in best.counts if step.kind == "allowed"}
    return tuple(sorted(names.difference(stuck.request.allow)))


def _names_needed(
    keys: Sequence[Key], stuck: StepSearch, best: StepSearch
) -> dict[Key, tuple[str, ...]]:
    taken = _names_taken(stuck, best)
    if len(taken) < 2:
        return dict.fromkeys(_removed(keys, best) if taken else (), taken)
    without = {name: _removed(keys, _going_on(stuck, {*taken} - {name})) for name in taken}
    return {
        key: tuple(name for name in taken if key not in without[name]) or taken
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
    left = set(keys_of(faults, search.graph)) if (faults := _faults(search)) else set()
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
