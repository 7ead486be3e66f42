"""The declarations agree with the file formats, and work on a node that is in no graph."""

import inspect
from contextlib import suppress
from typing import get_args

import pytest

import tosa_schema as ts
from tests.samples import tour
from tests.validator.examples import EXAMPLES
from tosa_schema.codec.layout import fields_of
from tosa_schema.ir import Node, Value
from tosa_schema.models import models_of
from tosa_schema.ops.checks import DERIVED_CODES, MISSING_ATTRIBUTE_TABLE, check
from tosa_schema.ops.declaration import TYPED_ATTRIBUTES, Call, UnknownError, rows
from tosa_schema.ops.registry import declarations, exists, operator, operators
from tosa_schema.ops.tables import parameter_names
from tosa_schema.ops.type_matching import match_types
from tosa_schema.spec.dtypes import DTYPES
from tosa_schema.spec.signatures import Operand, Parameter
from tosa_schema.spec.versions import NEWEST

versions = pytest.mark.parametrize("version", ts.VERSIONS)


def operator_class(version):
    return models_of(version).TosaOperator


@versions
def test_every_operator_of_the_format_is_declared(version):
    (field,) = (f for f in fields_of(operator_class(version)) if f.name == "op")
    assert {op.name for op in operators(version)} == set(field.values) - {"UNKNOWN", "RESERVED"}


@versions
def test_each_operator_names_a_table_of_its_version(version):
    tables = {op.signature(version).table for op in operators(version)}
    assert tables - {"NONE"} <= set(operator_class(version).attribute_tables())


@pytest.mark.parametrize(
    ("op", "version", "is_required"),
    [
        ("REVERSE", "1.0", True),
        ("ADD", "1.0", False),
        ("CUSTOM", "1.0", False),
        ("RFFT2D", "0.80", False),
        ("RFFT2D", "0.90", True),
    ],
)
def test_a_table_with_fields_is_required(op, version, is_required):
    assert DERIVED_CODES[MISSING_ATTRIBUTE_TABLE](operator(op, version), version) == is_required


def test_the_lists_of_names_are_those_that_the_operators_have():
    everything = [(op, version) for version in ts.VERSIONS for op in operators(version)]
    parameters = {name for op, v in everything for name in parameter_names(op.name, v)}
    assert parameters == set(get_args(Parameter))
    slots = {name for op, v in everything for name in op.signature(v).names()}
    assert slots - parameters == set(get_args(Operand))


@versions
def test_a_declaration_names_only_its_own_parameters(version):
    for op in operators(version):
        spoiled = {name for rule in op.rules + op.size_rules for name in rule.spoils}
        named = {*op.lengths, *spoiled, *(name for name, _ in op.mode_extensions)}
        assert named <= parameter_names(op.name, version), op.name


@versions
def test_a_kernel_takes_the_operands_of_its_signature(version):
    for op in operators(version):
        if op.kernel:
            names = op.signature(version)
            inspect.signature(op.kernel).bind("call", *names.operands, *"xy" * names.more_inputs)


def check_names(op):
    """Raise unless the declaration and the signature name the same inputs and outputs."""
    latest = op.signature(op.until)
    typed, named = set(op.fixed_types), {*op.axes, *op.ranks, *op.domains}
    typed.update(" ".join(op.columns).split())
    for revision in op.changes.values():
        typed.update(" ".join(revision.get("columns", ())).split())
        named.update(revision.get("axes", ()), revision.get("ranks", ()))
    named.update(typed.difference(TYPED_ATTRIBUTES))
    # A family shares its columns, so an operator that is gone may name its heirs' operands.
    if foreign := named - latest.names() - op.signature(NEWEST).names():
        raise KeyError(f"the signature of {op.name} lacks {', '.join(sorted(foreign))}")
    if op.rows and (untyped := latest.names() - typed):
        raise KeyError(f"{op.name} declares no type for {', '.join(sorted(untyped))}")


def test_every_declaration_agrees_with_its_signature():
    for op in declarations().values():
        check_names(op)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"name": "HYPOT"}, "signature of HYPOT lacks input1, input2"),
        ({"columns": ("input1 inptu2 output",)}, "lacks inptu2"),
        ({"axes": {"weight": "N"}}, "lacks weight"),
        ({"changes": {"1.0": {"ranks": {"input": (1, 4)}}}}, "lacks input"),
        ({"columns": ("input1 output",)}, "no type for input2"),
    ],
)
def test_a_declaration_must_agree_with_its_signature(mistake, message):
    with pytest.raises(KeyError, match=message):
        check_names(declarations()["ADD"]._replace(**mistake))


def test_an_unknown_fact_is_told_from_one_that_the_operator_lacks():
    inputs = [Value("x", "INT8", (2,)), Value("multiples")]
    call = Call(operator("TILE", "1.0"), Node("TILE", "1.0", inputs, [Value("y")], {}))
    for facts, unknown in ((call.params, "multiples"), (call.shapes, "output")):
        with pytest.raises(UnknownError):
            facts[unknown]
        with pytest.raises(KeyError, match="TILE has no 'shift'"):
            facts["shift"]


def test_rules_ask_only_for_their_own_facts_whichever_is_unknown():
    """A fallback in a rule shows only once the fact before it is missing."""
    graphs = [*map(tour, ts.VERSIONS), *(example.faulty() for example in EXAMPLES.values())]
    nodes = [node for g in graphs for block in ts.normalize(g).blocks for node in block.nodes]
    asked = 0
    for node in (node for node in nodes if exists(node.op, node.version)):
        declared = operator(node.op, node.version)
        for name in [*node.parameters, *node.signature.names()]:
            call = Call(declared, node)
            for facts in (call.params, call.types, call.shapes):
                facts.pop(name, None)
            check(call)
            with suppress(UnknownError):
                asked += len(list(declared.level(call))) if declared.level else 0
    assert asked


def test_rows_take_versions_and_extensions_from_their_types():
    (new,), (old,) = rows("FP8E5M2 BF16"), rows("UINT8 INT48")
    assert (new.since, new.profile, new.extensions) == (
        "1.0",
        "PRO-FP",
        ("EXT-BF16", "EXT-FP8E5M2"),
    )
    assert (old.until, old.profile, old.extensions) == ("0.90", "PRO-INT", ("EXT-INT16",))


@versions
def test_rows_fit_their_columns_and_do_not_overlap(version):
    for op in operators(version):
        assert {len(row.types) for row in op.rows} <= {len(op.columns)}, op.name
        assert len({row.types for row in op.rows}) == len(op.rows), op.name
        for row in op.rows:
            assert all(
                t in DTYPES
                for t, c in zip(row.types, op.columns, strict=True)
                if c not in ("mode", "block_size")
            )


def test_a_single_node_yields_its_output_and_its_faults():
    def call(axis):
        attributes = {"axis": axis, "nan_mode": "PROPAGATE"}
        node = Node("ARGMAX", "1.0", [Value("x", "FP16", (2, 3))], [Value("y")], attributes)
        return Call(operator("ARGMAX", "1.0"), node)

    sound = call(0)
    assert check(sound) == []
    outputs = [sound.operator.slot_types(row)["output"] for row in match_types(sound).rows]
    assert (outputs, sound.operator.infer(sound)) == (["INT32"], (3,))
    assert [fault.code.name for fault in check(call(2))] == ["AxisLargerRank"]
