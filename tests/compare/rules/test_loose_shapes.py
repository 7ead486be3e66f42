"""Rank 0 and stretched outputs, as only older versions take them."""

import pytest

from tests.compare.rules.judging import assert_proves, assert_unproved, graph, runs_differ
from tosa_schema.compare.rules.loose_shapes import scalar_concat, scalar_pad, stretched_output


def test_a_pad_of_rank_0_is_its_input():
    padded = graph("input x INT8[]; y INT8[] = PAD x | Pad pad_const_int=5; output y", "0.50")
    copied = graph("input x INT8[]; y INT8[] = IDENTITY x; output y", "0.60")
    assert_proves(scalar_pad, padded, copied)
    assert_proves(scalar_pad, copied, padded)


def test_a_pad_of_rank_1_is_not():
    text = "input x INT8[1]; y INT8[2] = PAD x | Pad padding={}; output y"
    assert_unproved(graph(text.format("[0,1]"), "0.50"), graph(text.format("[1,0]"), "0.50"))


def joined(operands):
    lines = [f"input {x} INT8[]; {x}1 INT8[1] = RESHAPE {x} | Reshape new_shape=[1]" for x in "ab"]
    return graph(
        f"{';'.join(lines)}; y INT8[2] = CONCAT {operands} | Axis axis=0; output y", "0.80"
    )


def test_a_concat_takes_rank_0_as_rank_1():
    assert_proves(scalar_concat, joined("a b"), joined("a1 b1"))
    assert_proves(scalar_concat, joined("a1 b1"), joined("a b"))
    assert_unproved(joined("a b"), joined("b1 a1"))


def test_constants_of_rank_0_are_joined_in_their_own_type():
    text = "const a INT8[] 3; const b INT8[] 4; y INT8[2] = CONCAT a b | Axis axis=0; output y"
    parts = graph(text, "0.80")
    assert_proves(scalar_concat, parts, graph("const y INT8[2] 3 4; output y"))
    assert_unproved(parts, graph("const y INT8[2] 4 3; output y"))


ENDS = "input a INT32[1,1,2]; input b INT32[1,2,1]; input c BOOL[1,1,1]; output y"
TILES = """ta INT32[3,1,2] = TILE a | Tile multiples=[3,1,1]
    tb INT32[3,2,1] = TILE b | Tile multiples=[3,1,1]
    tc BOOL[3,1,1] = TILE c | Tile multiples=[3,1,1]"""


def stretched(call, version):
    return graph(f"{ENDS}; {TILES * (version != '0.60')}; y INT32[3,2,2] = {call}", version)


@pytest.mark.parametrize(
    ("loose", "exact", "other"),
    [("SUB a b", "SUB ta b", "SUB tb a"), ("SELECT c a b", "SELECT tc a b", "SELECT tc b a")],
)
def test_a_stretched_output_repeats_the_result(loose, exact, other):
    assert_proves(stretched_output, stretched(loose, "0.60"), stretched(exact, "0.70"))
    assert_proves(stretched_output, stretched(exact, "0.70"), stretched(loose, "0.60"))
    assert runs_differ(stretched(loose, "0.60"), stretched(other, "0.70"))
    assert_unproved(stretched(loose, "0.60"), stretched(other, "0.70"))
