"""What holds for anything that a file can contain."""

import json
import math
from functools import cache

import json5
import pytest
from hypothesis import given, strategies as st
from jsonschema import Draft202012Validator

import tosa_schema as ts
from tests.codec.plain_writer import written_by_the_runtime
from tests.samples import ROOT, tour
from tosa_schema.codec.json_syntax import parse_json
from tosa_schema.codec.json_writer import JsonStyle
from tosa_schema.codec.writing import FORMATS, encode
from tosa_schema.fuzzing.differences import differences
from tosa_schema.strategies import documents

every_version = pytest.mark.parametrize("version", ts.VERSIONS)
any_document = st.one_of([documents(version=version) for version in ts.VERSIONS])


@every_version
@given(data=st.data())
def test_each_format_round_trips_every_document(version, data):
    document = data.draw(documents(version=version))
    for format in FORMATS:
        content = ts.dumps(document, format)
        loaded = ts.loads(content)
        assert list(differences(document, loaded)) == []
        assert ts.dumps(loaded, format) == content


@every_version
@given(data=st.data())
def test_the_writer_gives_the_bytes_of_the_flatbuffers_runtime(version, data):
    document = data.draw(documents(version=version))
    assert ts.dumps(document) == written_by_the_runtime(document)


def with_operators_repeated(table, order):
    """The same graph, but each block has these of its operators, and so their very tables."""
    fields = vars(table)
    if operators := fields.get("operators"):
        repeated = tuple(operators[index % len(operators)] for index in order)
        return table.model_copy(update={"operators": repeated})
    nested = {
        name: tuple(with_operators_repeated(item, order) for item in fields[name])
        for name in ("regions", "blocks")
        if fields.get(name)
    }
    return table.model_copy(update=nested)


@every_version
@given(data=st.data(), order=st.lists(st.integers(0, 3), min_size=8, max_size=24))
def test_so_it_does_where_operators_share_their_tables(version, data, order):
    document = with_operators_repeated(data.draw(documents(version=version)), order)
    assert ts.dumps(document) == written_by_the_runtime(document)


@every_version
def test_so_it_does_for_a_block_of_many_operators(version):
    graph = with_operators_repeated(tour(version), range(1100))
    assert ts.dumps(graph) == written_by_the_runtime(graph)


@given(any_document)
def test_what_the_binary_reader_assembles_is_what_validation_gives(document):
    loaded = ts.loads(ts.dumps(document))
    assert repr(type(loaded).model_validate(loaded.model_dump()).model_dump()) == repr(
        loaded.model_dump()
    )
    assert ts.Graph.model_validate_json(loaded.model_dump_json()) == loaded
    assert ts.loads(loaded.model_dump_json(), loaded.VERSION) == loaded


def comparable(value):
    """Our reader keeps byte vectors as bytes; json5 leaves a surrogate pair in two halves."""
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    if isinstance(value, list | bytes):
        return [comparable(item) for item in value]
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass")
    return type(value), value, math.copysign(1, value)


def quoted_floats(text):
    """flatc's bare inf and nan are not JSON5. Our reader passes them on as text."""
    lines = []
    for line in text.split("\n"):
        key, _, value = line.partition("_fp: ")
        word = value.removesuffix(",")
        bare = word.removeprefix("-") in ("inf", "nan")
        lines.append(f'{key}_fp: "{word}"{value[len(word) :]}' if bare else line)
    return "\n".join(lines)


@given(any_document, st.booleans(), st.sampled_from(["\n", "\r\n", " // a, [note]\n", "/* } */\n"]))
def test_the_fast_reader_equals_json5(document, spell_defaults, line_end):
    text = b"".join(encode(document, "flatc", JsonStyle(False, spell_defaults))).decode()
    expected = json5.loads(quoted_floats(text).replace("\n", line_end))
    assert comparable(parse_json(text.replace("\n", line_end)).root) == comparable(expected)


@cache
def published(version):
    path = ROOT / "schemas" / f"tosa-{version}.schema.json"
    return Draft202012Validator(json.loads(path.read_text()))


@given(any_document)
def test_strict_json_satisfies_the_published_schema(document):
    parsed = json.loads(ts.dumps(document, "json"), parse_constant=pytest.fail)
    assert list(published(ts.version_of(document)).iter_errors(parsed)) == []
