"""The declarations agree with the file formats, and work on a node that is in no graph."""

from importlib import import_module

import pytest

import tosa_schema as ts
from tosa_schema.codec.layout import fields_of
from tosa_schema.ir import Node, Value
from tosa_schema.models import graph_class
from tosa_schema.ops.checks import DERIVED_CODES, MISSING_ATTRIBUTE_TABLE, check
from tosa_schema.ops.declaration import Call
from tosa_schema.ops.registry import operator, operators
from tosa_schema.ops.type_matching import output_types

versions = pytest.mark.parametrize("version", ts.VERSIONS)


def operator_class(version):
    return import_module(graph_class(version).__module__).TosaOperator


@versions
def test_every_operator_of_the_format_is_declared(version):
    (field,) = (f for f in fields_of(operator_class(version)) if f.name == "op")
    assert {op.name for op in operators(version)} == set(field.values) - {"UNKNOWN", "RESERVED"}


@versions
def test_each_operator_names_a_table_of_its_version(version):
    tables = {op.signature(version).table for op in operators(version)}
    assert tables - {"NONE"} <= set(operator_class(version).attribute_tables())


def test_a_1_0_table_is_required_if_it_has_fields():
    tables = operator_class("1.0").attribute_tables()
    for op in operators("1.0"):
        has_fields = bool(tables[op.signature("1.0").table].model_fields) and op.name != "CUSTOM"
        assert DERIVED_CODES[MISSING_ATTRIBUTE_TABLE](op, "1.0") == has_fields, op.name


@versions
def test_rows_fit_their_columns_and_do_not_overlap(version):
    for op in operators(version):
        assert {len(row.types) for row in op.rows} <= {len(op.columns)}, op.name
        assert len({row.types for row in op.rows}) == len(op.rows), op.name


def test_a_single_node_yields_its_output_and_its_faults():
    def call(axis):
        attributes = {"axis": axis, "nan_mode": "PROPAGATE"}
        node = Node("ARGMAX", "1.0", [Value("x", "FP16", (2, 3))], [Value("y")], attributes)
        return Call(operator("ARGMAX", "1.0"), node)

    sound = call(0)
    assert check(sound) == []
    assert (output_types(sound), sound.operator.infer(sound)) == (["INT32"], (3,))
    assert [fault.code.name for fault in check(call(2))] == ["AxisLargerRank"]
