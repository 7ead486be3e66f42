"""`verify`, for static graphs and for those with unknown sizes."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tosa_schema.codec.watching import watching_mapped_files
from tosa_schema.compare.interface import Flows, Interfaces
from tosa_schema.compare.proof import proof_by_rules
from tosa_schema.compare.rules.stored_variables import with_whole_variables
from tosa_schema.compare.sides import Examined, Trial, as_meant, examined
from tosa_schema.compare.terms import ancestors
from tosa_schema.compare.trial_sizes import Shapes, static_form_at, trial_sizes
from tosa_schema.compare.verification import Verification, proof_flows, verify_normalized
from tosa_schema.errors import InputError, LimitError
from tosa_schema.executor.execution import CustomKernels
from tosa_schema.ir import NormalizedGraph
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.models import Graph
from tosa_schema.report import InvalidGraphError
from tosa_schema.text import listed, quoted
from tosa_schema.validator.unknown_sizes import (
    is_dynamic,
    is_open,
    lacks_only_sizes,
    shape_flags,
    variables_of,
)
from tosa_schema.validator.validation import examine


@watching_mapped_files
def verify(
    a: Graph,
    b: Graph,
    *,
    inputs: Mapping[str, Any] | None = None,
    seed: int = 0,
    custom: CustomKernels | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Verification:
    """Whether two graphs of any versions compute the same.

    What matches, or follows from a rule, is proved without a run; the other parts are cut out and
    tested on data drawn from `seed`. Short of a proof, the whole graphs also run on `inputs`, which
    are in the types of `a`.
    """
    first, second = (as_meant(graph, examined(graph, limits), limits) for graph in (a, b))
    trial = Trial(inputs or {}, seed, False, limits, custom)
    if (result := _verify_with_whole_variables(a, b, first, second, trial)) is not None:
        return result
    if _lacks_only_sizes(first):
        if (result := verify_at_any_sizes(a, b, first.graph, second.graph, trial)) is not None:
            return result
    elif first.report.ok and _lacks_only_sizes(second) and is_dynamic(second.graph):
        for found in Interfaces(first.graph, second.graph).differences(output_forms=True):
            return Verification("different", found.message)
    return verify_static(first, second, trial)


def _verify_with_whole_variables(
    a: Graph, b: Graph, first: Examined, second: Examined, trial: Trial
) -> Verification | None:
    """The agreement of graphs of which one stores a variable of the other in parts, or None."""
    if not all(side.report.ok or _lacks_only_sizes(side) for side in (first, second)):
        return None
    these = with_whole_variables(a, first.graph, second.graph)
    those = with_whole_variables(b, second.graph, first.graph)
    if these is None and those is None:
        return None
    a, b, (inputs, seed, _, limits, custom) = these or a, those or b, trial
    result = verify(a, b, inputs=inputs, seed=seed, custom=custom, limits=limits)
    if result.status not in ("same", "tested"):
        return None  # its places and its state would be those of other graphs
    return replace(result, message=f"with each stored variable taken whole, {result.message}")


def _lacks_only_sizes(side: Examined) -> bool:
    return not side.report.ok and lacks_only_sizes(side.report, side.graph)


def verify_static(first: Examined, second: Examined, trial: Trial) -> Verification:
    return verify_normalized(
        first.graph, second.graph, first.report, second.report, **trial._asdict()
    )


def verify_at_any_sizes(
    a: Graph, b: Graph, first: NormalizedGraph, second: NormalizedGraph, trial: Trial
) -> Verification | None:
    """`verify` where `a` has unknown sizes. None for a static graph with a wrong size."""
    for found in Interfaces(first, second).differences(output_forms=False):
        return Verification("different", found.message)
    given = {name: np.shape(array) for name, array in trial.inputs.items()}
    results, tried = [], []
    for shapes, static in trial_sizes(a, first, given, trial.limits):
        fitting = {n: array for n, array in trial.inputs.items() if shapes.get(n) == given[n]}
        result = _verify_at(shapes, static, b, trial._replace(inputs=fitting))
        if not (sizes := _described(shapes.items(), first)):  # the inputs leave no choice
            return result
        if result.status not in ("same", "tested"):
            return replace(result, message=f"at {sizes}: {result.message}")
        results.append(result)
        tried.append(sizes)
    if not results:
        return _without_sizes(first) if is_dynamic(first) else None
    weakest = min(results, key=lambda result: result.ok)
    if weakest.ok and (rules := _rules_at_any_sizes(first, second, trial.limits)) is not None:
        proof = f"equal by the rules: {', '.join(rules)}; all other" if rules else "all"
        return Verification("same", f"{proof} operators match, at all sizes that both graphs take")
    return Verification("tested", f"only at {' and at '.join(tried)}: {weakest.message}")


def _verify_at(shapes: Shapes, first: NormalizedGraph, b: Graph, trial: Trial) -> Verification:
    try:
        second = static_form_at(b, shapes, trial.limits)
    except InvalidGraphError as error:
        fault = error.report.errors[0]
        message = f"only the second graph is invalid: {fault}"
        return Verification("different", message, fault.location.tensor)
    except InputError as error:
        return Verification("different", f"the second graph takes other shapes: {error}")
    these, those = (Examined(graph, examine(graph, trial.limits)) for graph in (first, second))
    return verify_static(these, those, trial)


def _rules_at_any_sizes(
    first: NormalizedGraph, second: NormalizedGraph, limits: Limits
) -> list[str] | None:
    """The rules that prove two dynamic graphs as they stand. None if there is no such proof."""
    interfaces = Interfaces(first, second)
    if any((*interfaces.differences(output_forms=True), *interfaces.variable_differences())):
        return None
    try:
        flows, versions = proof_flows(interfaces, limits), (first.version, second.version)
        if _has_new_unused_work(flows):  # which may rule out sizes
            return None
        return proof_by_rules(flows, versions, limits)
    except LimitError:
        return None


def _has_new_unused_work(flows: Flows) -> bool:
    known = {term.key for term in (*flows.first.terms(), *ancestors(b for _, b in flows.roots))}
    return any(term.key not in known and not term.fixed for term in flows.second.terms())


def _without_sizes(graph: NormalizedGraph) -> Verification:
    flags = shape_flags([value for value in graph.inputs if is_open(value)])
    return Verification(
        "unverified",
        "no sizes were found that the graph can have. "
        f"Fix them first with `tosa-schema specialize FILE {flags} -o OUT`",
    )


def _described(shapes: Iterable[tuple[str, tuple[int, ...]]], graph: NormalizedGraph) -> str:
    chosen = {
        value.name for value in (*graph.inputs, *variables_of(graph).values()) if is_open(value)
    }
    shown = [f"{quoted(name)} {listed(shape)}" for name, shape in shapes if name in chosen]
    return ", ".join(shown[:2]) + ", ..." * (len(shown) > 2)
