"""Binaries of late 1.0 drafts, in which 6 is INT32 and not INT48, and 8 is FP32 and not FP16."""

import pytest

import tosa_schema as ts
from tests.codec.raw import binary, stamp
from tosa_schema.loading import open_input

ADD, LOGICAL_AND, TANH, CONST, IDENTITY = 15, 21, 14, 67, 68


def operator(number, inputs, output):
    return {0: number, 1: ("u8", number), 2: {}, 3: inputs, 4: [output]}


def draft(number, type, data=None, root=None, block=None):
    """One operator on four elements of a type; its operand is a constant if there is data."""
    operators = [operator(number, ["x"] * (2 if number in (ADD, LOGICAL_AND) else 1), "y")]
    x = {0: "x", 1: [4], 2: type}
    if data:
        operators.insert(0, operator(CONST, [], "x"))
        x[3] = data
    tensors = [x, {0: "y", 1: [4], 2: type}]
    main = {0: "main", 1: operators, 2: tensors, 3: [] if data else ["x"], 4: ["y"]} | (block or {})
    return binary({0: stamp(1, 0, draft=True), 1: [{0: "main", 1: [main]}]} | (root or {}))


@pytest.fixture
def read(tmp_path):
    def read(content, version=None):
        (tmp_path / "a.tosa").write_bytes(content)
        return open_input(tmp_path / "a.tosa", ts.Limits()).read(version)

    return read


@pytest.mark.parametrize(
    ("content", "sign"),
    [
        (draft(ADD, 6), "the types of block main, operator 0 ADD"),
        (draft(TANH, 10), "the types of block main, operator 0 TANH"),
        (draft(ADD, 8, bytes(16)), "the size of the data"),
    ],
    ids=["INT32", "FP16", "FP32"],
)
def test_the_earlier_numbers_are_refused_by_name(content, sign, read):
    with pytest.raises(ts.ReadError, match=f"{sign}.*second draft layout.*--from"):
        read(content)
    assert read(content, "1.0").doubt is None


@pytest.mark.parametrize(
    "content",
    [
        draft(ADD, 7),
        draft(ADD, 5),
        draft(LOGICAL_AND, 1),
        draft(ADD, 8, bytes(8)),
        draft(ADD, 8, block={5: []}),
        draft(ADD, 8, root={2: {0: 2026}}),
        draft(ADD, 8, root={0: stamp(1, 0)}),
    ],
    ids=["FP32", "INT32", "BOOL", "data", "shapes", "software_version", "release"],
)
def test_a_file_that_shows_the_final_numbers_is_in_no_doubt(content, read):
    reading = read(content)
    assert (reading.doubt, reading.warnings) == (None, ())


@pytest.mark.parametrize(
    ("content", "types"),
    [(draft(ADD, 8), "FP16 may be FP32"), (draft(IDENTITY, 5), "INT32 may be INT16")],
    ids=["FP16", "INT32"],
)
def test_a_file_that_shows_nothing_is_refused_until_its_version_is_named(content, types, read):
    with pytest.raises(ts.ReadError, match=rf'a\.tosa: .*{types}.*--from 1.0, or version="1.0"'):
        read(content)
    with pytest.raises(ts.ReadError, match=types):
        ts.loads(content)
    assert ts.validate(ts.loads(content, "1.0")).ok
