"""The corners of flatc's grammar: each spelling, beside the plain one that it stands for."""

import json

import pytest
from jsonschema import Draft202012Validator

import tosa_schema as ts
from tests.samples import ROOT, tour
from tosa_schema.codec.json_schema import json_schema


def attribute(table, value):
    return f"operators: [{{attribute_type: {table}Attribute, attribute: {value}}}]"


def number(text):
    return attribute("Clamp", f"{{min_fp: {text}}}")


def flag(text):
    return attribute("Rescale", f"{{scale32: {text}}}")


SPELLINGS = {
    number("0x1.8p3"): number("12"),
    number('"-0x.8P-1"'): number("-0.25"),
    number('" 1.5 "'): number("1.5"),
    number("-1e39"): number("-inf"),
    number("rad(180)"): number("3.14159274"),
    number('sin(/* a */ rad( "90" ))'): number("1"),
    number("deg(acos(-1))"): number("180"),
    flag('"0"'): flag("false"),
    flag('"0x1"'): flag("true"),
    attribute("Clamp", "[1, 2, 3, 4]"): attribute(
        "Clamp", "{min_int: 1, max_int: 2, min_fp: 3, max_fp: 4}"
    ),
    'tensors: [["a", [" 1"], "4", [7]]]': 'tensors: [{name:"a", shape:[1], type:INT8, data:[7]}]',
    'tensors: [{type: "INT8 BOOL"}]': "tensors: [{type: INT16}]",
    'name: null, name: "a", name: null': 'name: "a"',
    '"$schema": "a", "$schema": "b", name: "a"': 'name: "a"',
}
each_spelling = pytest.mark.parametrize(("odd", "plain"), SPELLINGS.items())


def document(block):
    return f"{{version: [0, 50, 0, false], blocks: [{{{block}}}]}}"


@each_spelling
def test_we_read_it(odd, plain):
    assert ts.loads(document(odd)) == ts.loads(document(plain))


@pytest.mark.arm
@each_spelling
def test_flatc_reads_it_so(odd, plain, arm):
    compiled = arm.to_binary(ROOT / "schemas" / "tosa-0.50.fbs", document(odd).encode())
    assert ts.loads(compiled, "0.50") == ts.loads(document(plain))


def test_any_byte_but_zero_is_true():
    assert ts.loads(document(flag("2"))) == ts.loads(document(flag("true")))


@pytest.mark.parametrize("version", ts.VERSIONS)
def test_a_file_may_name_its_json_schema(version):
    named = {"$schema": f"tosa-{version}.schema.json"} | json.loads(ts.dumps(tour(version), "json"))
    assert Draft202012Validator(json_schema(version)).is_valid(named)
    assert ts.loads(json.dumps(named)) == tour(version)
