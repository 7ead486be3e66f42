import json
import re
import struct

import pytest

import tosa_schema as ts
from tests.samples import tour
from tests.sketch import operator, sketch
from tosa_schema.codec.json_syntax import parse_json
from tosa_schema.models import v0_50, v0_80

GRAPH = tour("0.50")
TEXT = ts.dumps(GRAPH, "flatc").decode()

SPELLINGS = {
    "quoted keys": lambda text: re.sub(r"(\w+):", r'"\1":', text),
    "single quotes": lambda text: text.replace('"', "'"),
    "bare enums": lambda text: re.sub(r'"([A-Z][A-Za-z_0-9]+)"', r"\1", text),
    "enums as numbers": lambda text: text.replace('"INT8"', "4").replace('"ConvAttribute"', "2"),
    "defaults omitted": lambda text: re.sub(r' +\w+: (0|false|"NONE"),?\n', "", text),
    "comments": lambda text: "// {a: 1}\n" + text.replace(",\n", ", /* \"] */ // it's {\n"),
    "trailing commas": lambda text: re.sub(r'([\w"\]}])(\n *[\]}])', r"\1,\2", text),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "tabs": lambda text: text.replace("  ", "\t"),
    "no-break spaces": lambda text: text.replace("  ", "\xa0 "),
    "one line": lambda text: text.replace("\n", ""),
    "hex, signed and quoted numbers": lambda text: (
        text.replace("input_zp: 200", "input_zp: 0xC8")
        .replace("output_zp: 5", 'output_zp: "+5"')
        .replace("max_fp: 0.5", "max_fp: .5e0")
    ),
    "bools as numbers": lambda text: text.replace("true", "1").replace("false", "0"),
    "null": lambda text: text.replace('type: "UINT8"', 'type: "UINT8", data: null'),
    "sorted keys": lambda _: json.dumps(json.loads(ts.dumps(GRAPH, "json")), sort_keys=True),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "mark left in a str": lambda text: "\ufeff" + text,
    "utf-16": lambda text: text.encode("utf-16"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_graph(spelling):
    text = SPELLINGS[spelling](TEXT)
    assert text != TEXT
    assert ts.loads(text) == GRAPH


@pytest.mark.parametrize(
    "above", ["tests/conv_{1}/test.json\n\n", "a.json\n1\n2\n3\n", "TOSA: ", "# {a: 1}\n"]
)
def test_text_above_the_brace_is_skipped_with_a_warning(above):
    with pytest.warns(ts.TosaWarning, match="above the opening brace"):
        assert ts.loads(above + TEXT) == GRAPH


def test_a_markdown_fence_is_skipped_with_a_warning():
    with pytest.warns(ts.TosaWarning, match="above the opening brace"):
        assert ts.loads(f"```json\n{TEXT}```\n") == GRAPH


def test_flatc_layout():
    block = v0_80.TosaBasicBlock(name='é/"\n😀', tensors=[{"data": b"\x00\xff"}], inputs=[])
    graph = v0_80.TosaGraph(regions=[{"blocks": [block]}])
    expected = r"""{
  version: {
    _major: 0,
    _minor: 80,
    _patch: 0,
    _draft: false
  },
  regions: [
    {
      blocks: [
        {
          name: "\u00E9/\"\n\uD83D\uDE00",
          tensors: [
            {
              type: "UNKNOWN",
              data: [
                0,
                255
              ],
              variable: false,
              is_unranked: false
            }
          ],
          inputs: [

          ]
        }
      ]
    }
  ]
}
"""
    assert ts.dumps(graph, "flatc").decode() == expected
    assert ts.loads(expected) == graph


@pytest.mark.parametrize("format", ["binary", "flatc", "json"])
@pytest.mark.parametrize(
    "bits",
    [0x80000000, 1, 0x33D6BF95, 0x15AE43FD, 0x7F7FFFFF, 0xFF800000, 0xFFC00000, 0x7F800001],
)
def test_floats_keep_every_bit(bits, format):
    marker = struct.pack("<f", 1234.5)
    plain = ts.dumps(sketch("0.50", "y = CLAMP x | Clamp max_fp=1234.5"))
    binary = plain.replace(marker, struct.pack("<I", bits))
    content = ts.dumps(ts.loads(binary), format)
    assert ts.dumps(ts.loads(content)) == binary != plain
    if format == "json":
        json.loads(content, parse_constant=pytest.fail)


@pytest.mark.parametrize(
    ("word", "value"), [("inf", "inf"), ("-Infinity", "-inf"), ("nan", "nan"), ("-0", "-0.0")]
)
def test_bare_floats(word, value):
    graph = ts.loads(TEXT.replace("max_fp: 0.5", f"max_fp: {word}"))
    clamps = [op.attribute for op in graph.blocks[0].operators if op.op == "CLAMP"]
    assert str(clamps[1].max_fp) == value


def test_byte_escapes_are_utf8():
    assert ts.loads(r'{blocks: [{name: "\xC3\xA9\\x41"}]}').blocks[0].name == "é\\x41"


def test_fields_that_came_late_follow_the_stamp():
    graph = sketch("0.80", "y = CUSTOM x | Custom operator_name=a\nz = CONV2D y | Conv")
    early, late = (ts.dumps(ts.migrate(graph, to), "flatc") for to in ("0.80.0", "0.80.1"))
    assert b"identifier" in early and b"local_bound" not in early
    assert b"operator_name" in late and b"local_bound" in late
    assert operator(ts.loads(early), "CUSTOM") == operator(ts.loads(late), "CUSTOM")


def test_both_names_of_float_read_alike_in_0_41():
    text = ts.dumps(tour("0.41"), "flatc")
    assert b"accum_dtype" not in text
    assert ts.loads(text.replace(b'"FLOAT"', b'"FP32"')) == tour("0.41")


WEIGHTS = bytes(range(256)) * 400
DUMP = ts.dumps(v0_50.TosaGraph(blocks=[{"tensors": [{"data": WEIGHTS}]}]), "flatc").decode()


@pytest.mark.parametrize("item", ["77,", "77, // 1, 2]", "0x4d,", "077,", "77 ,", '"77",'])
def test_a_long_vector_reads_alike_however_it_is_spelled(item):
    text = DUMP.replace(" 77,", f" {item}", 1)
    assert ts.loads(text).blocks[0].tensors[0].data == WEIGHTS


def test_a_long_vector_bypasses_the_general_parser():
    for text in (DUMP, DUMP.replace("\n", "\r\n"), DUMP.replace("\n", "").replace(" ", "")):
        assert parse_json(text).root["blocks"][0]["tensors"][0]["data"] == WEIGHTS


@pytest.mark.parametrize("item", ["256,", "1077,", "-77,", "7 7,", "77", "77,,", "7\x007,", "7.5,"])
def test_a_wrong_item_in_a_long_vector_is_found(item):
    with pytest.raises(ts.ReadError, match=r"data\[77\]|line 9[0-2]"):
        ts.loads(DUMP.replace(" 77,", f" {item}", 1))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("_minor: 50,", "_minor: 50", "line 5, column 5: expecting ','"),
        ('name: "main"', 'name: "main', "line 10, column 13: a string opens here"),
        ("blocks:", "/* blocks:", "line 8, column 3: a comment opens here"),
        ('"main"', "\u201cmain\u201d", "line 10, column 13: unexpected character"),
        ('"main"', r'"\ud800"', "blocks[0].name: "),
        ('"UINT8"', '"FLOAT"', "blocks[0].tensors[0].type: TOSA 0.50 has no DType 'FLOAT'"),
        ('"UINT8"', '"uint8"', "did you mean 'UINT8'?"),
        ('"UINT8"', "12", "TOSA 0.50 has no DType 12"),
        (" shape: [", " shap: [", "no key 'shap'; did you mean 'shape'?"),
        ('"UINT8"', '"UINT8", variable: true', "TosaTensor of TOSA 0.50 has no key 'variable'"),
        ('"UINT8"', '"UINT8", type: "INT8"', "tensors[0].type: this key is given twice"),
        ("input_zp: 200", "input_zp: 2147483648", "input_zp: expected an integer from"),
        ("input_zp: 200", "input_zp: true", "input_zp: expected an integer"),
        ("input_zp: 200", "input_zp: 0." + "5" * 5000, "input_zp: expected an integer"),
        ("input_zp: 200", "input_zp: " + "9" * 5000, "input_zp: expected an integer"),
        ("scale32: true", "scale32: 256", "scale32: expected true or false, found 256"),
        ("max_fp: 0.5", "max_fp: sin(1))", "is not a function of a number"),
        ('attribute_type: "RescaleAttribute",', "", "there is no attribute_type"),
        ("_minor: 50", "_minor: 60", "TosaGraph of TOSA 0.60 has no key 'blocks'"),
    ],
    ids=lambda text: text[:30],
)
def test_a_broken_file_names_place_and_cause(old, new, message, tmp_path):
    path = tmp_path / "broken.json"
    path.write_text(TEXT.replace(old, new, 1), "utf-8")
    with pytest.raises(ts.ReadError) as caught:
        ts.load(path)
    assert str(caught.value).startswith(f"{path}: ")
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"[{}]", "JSON list"),
        (b'{"name": "test"}', "not a TOSA graph"),
        (b'{"tosa_file": "test.tosa"}', "the descriptor of a test"),
        (b"plain words", "neither JSON"),
        (b"\x93NUMPY\x01\x00v\x00", "neither JSON"),
        (TEXT[:-9].encode(), "ends in the middle"),
        ((TEXT + TEXT).encode(), "more text after the closing brace"),
        (b"{blocks: " + b"[" * 200_000, "nested far deeper"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_what_is_no_graph_at_all(content, message):
    with pytest.raises(ts.ReadError, match=message):
        ts.loads(content)
