"""Proves that two static graphs mean the same where it can, and tests the rest."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from tosa_schema.compare.counterexample import Counterexample, CounterexampleSearch
from tosa_schema.compare.interface import Difference, Flows, Interfaces
from tosa_schema.compare.local_tests import PartResult
from tosa_schema.compare.lowering import Rules
from tosa_schema.compare.proof import Doubt, Proof
from tosa_schema.errors import LimitError
from tosa_schema.executor.execution import CustomKernels
from tosa_schema.executor.inputs import take_inputs
from tosa_schema.executor.sampling import check_seed
from tosa_schema.ir import NormalizedGraph
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.ops.binary import ZERO_TO_ZERO
from tosa_schema.report import Location, Report
from tosa_schema.spec.tensors import Array
from tosa_schema.text import first_of

_KINDS_SHOWN = 5
# `local_bound` moves the error that an implementation is allowed, and not the result.
_RULES = Rules(effects=True, ignored=("local_bound",))


@dataclass(frozen=True)
class Verification:
    status: Literal["same", "tested", "different", "unverified"]
    """Only "same" is a proof. "Tested" graphs match but for parts that agreed on samples.
    "Unverified" ones were shown neither to agree nor to give other results."""
    message: str
    tensor: str | None = None
    """The first tensor that differs."""
    inputs: Mapping[str, Array] | None = field(default=None, compare=False, repr=False)
    state: Mapping[str, Array] | None = field(default=None, compare=False, repr=False)
    """The arguments of `run` for the first graph with which a run showed the difference."""
    place: Difference | None = field(default=None, compare=False, repr=False)
    """Where the graphs first part, in each of them."""

    @property
    def ok(self) -> bool:
        return self.status == "same"

    @property
    def proved(self) -> bool:
        """Whether the graphs agree on every input for which the first is defined."""
        return self.ok

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self.message


def verify_normalized(
    first: NormalizedGraph,
    second: NormalizedGraph,
    first_report: Report,
    second_report: Report,
    *,
    inputs: Mapping[str, Any] | None = None,
    seed: int = 0,
    custom: CustomKernels | None = None,
    plain_operators: bool = False,
    limits: Limits = DEFAULT_LIMITS,
) -> Verification:
    """`verify` for graphs that `examine` has made these reports for.

    `plain_operators` leaves out the inputs on which the versions define an operator differently.
    """
    if not first_report.ok:
        return Verification("unverified", f"the first graph is invalid: {first_report.errors[0]}")
    if not second_report.ok:
        fault = second_report.errors[0]
        message = f"only the second graph is invalid: {fault}"
        return Verification("different", message, fault.location.tensor)
    interfaces = Interfaces(first, second)
    for found in interfaces.differences(output_forms=True):
        return Verification("different", found.message, _place(found).tensor, place=found)
    check_seed(seed)
    given = take_inputs(first, inputs or {}, partial=True)
    if not first.outputs and not interfaces.variables:
        return Verification("unverified", "nothing could be compared: there is no output")
    doubts = [Doubt(place, PartResult("differs")) for place in interfaces.variable_differences()]
    search = CounterexampleSearch(interfaces, custom, limits)
    if not doubts:
        try:
            proof = _proof(interfaces, seed, limits, plain_operators=False)
            if proof.doubts and plain_operators:
                proof = _proof(interfaces, seed, limits, plain_operators=True)
        except LimitError as error:
            return Verification("unverified", f"nothing could be compared: {error}")
        if not proof.doubts:
            return _agreed(proof, search, given, seed)
        doubts, search.exact = proof.doubts, proof.bit_exact
    example = search.find(given, seed, doubts[0].finding.witness, widely=True)
    return _doubted(doubts[0], example, search, first)


def proof_flows(interfaces: Interfaces, limits: Limits, *, plain_operators: bool = False) -> Flows:
    """Both graphs as terms, with all in their keys that a proof depends on."""
    versions = interfaces.first.version, interfaces.second.version
    rules = _RULES._replace(
        ranks_nan=not plain_operators,
        zero_to_zero=not plain_operators and ZERO_TO_ZERO.lies_between(*versions),
    )
    return interfaces.flows(rules, limits)


def _proof(interfaces: Interfaces, seed: int, limits: Limits, *, plain_operators: bool) -> Proof:
    versions = interfaces.first.version, interfaces.second.version
    flows = proof_flows(interfaces, limits, plain_operators=plain_operators)
    return Proof(flows, versions, seed, limits, plain_operators=plain_operators)


def _agreed(
    proof: Proof, search: CounterexampleSearch, given: Mapping[str, Array], seed: int
) -> Verification:
    clauses = []
    if proof.sampled:
        clauses.append(f"the same results on samples for {_tally(proof.sampled)}")
    if proof.exhausted:
        clauses.append(f"the same results on every input for {_tally(proof.exhausted)}")
    if proof.rules:
        clauses.append(f"equal by the rules: {', '.join(proof.rules)}")
    clauses.append("all other operators match" if clauses else "all operators match")
    if not proof.sampled and not proof.plain_operators:
        return Verification("same", "; ".join(clauses))
    if given and (example := search.find(given, seed, {}, widely=False)):
        return _different(example.message, example.tensor, example)
    if given and search.obstacle:
        return Verification("unverified", f"the given inputs could not be run: {search.obstacle}")
    clauses += [f"left out: {op} {gap.inputs}" for op, gap in proof.left_out.items()]
    return Verification("tested", "; ".join(clauses))


def _tally(parts: Counter[str]) -> str:
    kinds = [name + f" ({count:,} times)" * (count > 1) for name, count in parts.most_common()]
    return first_of(kinds, _KINDS_SHOWN)


def _doubted(
    doubt: Doubt,
    example: Counterexample | None,
    search: CounterexampleSearch,
    first: NormalizedGraph,
) -> Verification:
    place = _place(doubt.place)
    tensor = place.tensor
    if example:
        in_entry = first.entry and place.block == first.entry.name
        tensor = (tensor if in_entry else None) or example.tensor or tensor
        shown = _different(f"{doubt.place}; {example.message}", tensor, example)
        return replace(shown, place=doubt.place)
    clauses = [str(doubt.place)]
    if doubt.finding.verdict == "untested":
        clauses.append(f"that could not be tested: {doubt.finding.reason}")
    elif doubt.finding.reason and doubt.is_replacement:
        clauses.append(doubt.finding.reason)
    if search.obstacle:
        clauses.append(f"the graphs could not be run: {search.obstacle}")
    else:
        clauses.append("no input was found that carries a difference to an output")
    return Verification("unverified", "; ".join(clauses), tensor, place=doubt.place)


def _place(difference: Difference) -> Location:
    return difference.first or difference.second or Location()


def _different(message: str, tensor: str | None, example: Counterexample) -> Verification:
    return Verification("different", message, tensor, inputs=example.inputs, state=example.state)
