"""Anything that the file format can hold, drawn from the layout of the models.

Every choice shrinks towards absent or default, so a failure ends at the one field that causes it.
"""

from functools import cache
from typing import Any

from hypothesis import strategies as st

from tosa_schema.codec.layout import Field, Fields, fields_of
from tosa_schema.models import Graph, graph_class
from tosa_schema.models.wire import INTEGER_RANGES, Table, float32_from_bits
from tosa_schema.spec.stamps import Stamp, parse_version, release_stamp
from tosa_schema.spec.versions import traits

_AWKWARD = (
    "a", "main", " ", '"', "'", "\\", "/", "\n", "\t", "\r", "\0", "\x1b", "\x7f", "é", "e\u0301",
    "\u2028", "\u202e", "\ufeff", "\uffff", "名", "\U0001f600", "\U0010ffff", "{", "]", ",", "//",
    "/*", "\\x41", "\\u0041", "data: [1]", "null", "nan", "0",
)  # fmt: skip
_CHARACTERS = st.integers(0, 0xD7FF) | st.integers(0xE000, 0x10FFFF)  # UTF-8 has no surrogates
TEXTS = st.lists(st.sampled_from(_AWKWARD) | _CHARACTERS.map(chr), max_size=3).map("".join)
# Bit patterns reach what `floats` does not: NaNs with a payload, signalling ones too.
_FLOATS = st.one_of(
    st.integers(-(10**7), 10**7).map(lambda digits: digits / 10**7),
    st.floats(width=32),
    st.sampled_from((0x80000000, 0x7FC00000, 0xFFC00000, 0x7F800001)).map(float32_from_bits),
    st.integers(0, 2**32 - 1).map(float32_from_bits),
)
# Readers treat long vectors apart, so some repeat.
_BYTES = st.builds(bytes.__mul__, st.binary(max_size=12), st.sampled_from((1, 1, 1, 40)))
_MOST_ITEMS = {"regions": 2, "blocks": 2, "operators": 6, "tensors": 3, "shapes": 2}
_SELDOM_ZERO = st.integers(0, 7)


def documents(*, version: str = "1.0") -> st.SearchStrategy[Graph]:
    """Graphs with any content that a file of the version can hold, with no regard to meaning.

    A `version` that spells out a stamp, such as "0.80.1", fixes the stamp; otherwise it varies.
    """
    return _documents(*parse_version(version))


@st.composite
def _documents(draw: st.DrawFn, version: str, stamp: Stamp | None) -> Graph:
    root = graph_class(version)
    fields = draw(_tables(root))
    if stamp is None:
        stamp = release_stamp(version)
        if draw(st.booleans()):
            other = stamp._replace(patch=draw(_integers("int32")), draft=draw(st.booleans()))
            stamp = other if other.suits(version) else other._replace(draft=True)
    if traits(version).shape_list and stamp.draft:
        # Only a vector of shapes tells a reader that a draft has the layout of 1.0.
        regions = fields["regions"] = fields["regions"] or [{"blocks": None}]
        blocks = regions[0]["blocks"] = regions[0]["blocks"] or [{"shapes": None}]
        blocks[0]["shapes"] = blocks[0]["shapes"] or []
    return root.model_validate({**fields, "version": stamp._asdict()})


@st.composite
def _tables(draw: st.DrawFn, table: type[Table]) -> Fields:
    fields: Fields = {}
    for field in fields_of(table):
        if field.name == "version":
            continue
        if field.kind == "union":
            member = field.tables.get(fields[f"{field.name}_type"])
            fields[field.name] = draw(_tables(member)) if member and draw(_SELDOM_ZERO) else None
        elif field.default is None and not draw(_SELDOM_ZERO):
            fields[field.name] = None
        else:
            fields[field.name] = draw(_values(table, field.name))
    return fields


@cache
def _values(table: type[Table], name: str) -> st.SearchStrategy[Any]:
    field = next(field for field in fields_of(table) if field.name == name)
    if field.kind == "tag":
        # Most tables of 1.0 are empty, and would crowd out those that have something to lose.
        members = next(other for other in fields_of(table) if other.kind == "union").tables
        by_field = [tag for tag, member in members.items() for _ in fields_of(member)]
        return st.sampled_from([*field.values, *by_field])
    if not field.repeated:
        return _items(field)
    if field.kind != "table":
        return st.lists(_items(field), max_size=4)
    # An empty list of tables ends the document, so it must be rare.
    filled = st.lists(_items(field), min_size=1, max_size=_MOST_ITEMS[name])
    return _SELDOM_ZERO.flatmap(lambda choice: filled if choice else st.builds(list))


def _items(field: Field) -> st.SearchStrategy[Any]:
    if field.kind == "enum":
        return st.sampled_from(field.values)
    if field.kind == "integer":
        return _integers(field.wire)
    if field.kind == "table":
        return _tables(field.table)
    return {"bool": st.booleans(), "float": _FLOATS, "text": TEXTS, "bytes": _BYTES}[field.kind]


@cache
def _integers(wire: str) -> st.SearchStrategy[int]:
    least, greatest = INTEGER_RANGES[wire]
    edges = [n for bits in (7, 8, 15, 16, 31, 32) for n in (2**bits - 1, 2**bits, -(2**bits))]
    within = st.sampled_from([n for n in edges if least <= n <= greatest])
    return st.integers(least, greatest) | st.integers(max(least, -2), 8) | within
