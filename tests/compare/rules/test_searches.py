"""Each guard of an ARGMAX stands for one way of ranking NaN, and for no other."""

from itertools import product

import numpy as np
import pytest

from tests.compare.rules.judging import assert_proves, assert_unproved, graph, runs_differ
from tosa_schema.compare.rules.searches import guarded_argmax

ROWS = np.array([*product([np.nan, -np.inf, -1, 1, np.inf], repeat=3)], np.float32)
INPUTS = [{"x": ROWS}]
ENDS = "input x FP32[125,3]; output y"
PLAIN = {
    "SKIP": ("0.70", "Axis axis=1"),
    "RESTART": ("0.90", "Axis axis=1"),
    "PROPAGATE": ("1.0", "ArgMax axis=1 nan_mode=PROPAGATE"),
    "IGNORE": ("1.0", "ArgMax axis=1 nan_mode=IGNORE"),
}
START = """const low FP32[1,1] -inf; const zero FP32[1,1] 0; const one FP32[1,1] 1
    const none FP32[1,1] -1; const size FP32[1,1] 3; const i FP32[1,3] 0 1 2
    ok B = EQUAL x x"""
GUARDS = {
    "SKIP": "key F = SELECT ok x low",
    "PROPAGATE": """clean BOOL[125,1] = REDUCE_ALL ok | Axis axis=1
        nans F = SELECT ok zero one; key F = SELECT clean x nans""",
    "IGNORE": """numbers F = SELECT ok x low; best FP32[125,1] = REDUCE_MAX numbers | Axis axis=1
        wins B = EQUAL x best; key F = SELECT wins one zero""",
    "RESTART": """at F = SELECT ok none i; last FP32[125,1] = REDUCE_MAX at | Axis axis=1
        behind B = GREATER i last; rest F = SELECT behind x low
        best FP32[125,1] = REDUCE_MAX rest | Axis axis=1; top B = EQUAL x best
        wins B = LOGICAL_AND behind top; key F = SELECT wins size i""",
}


def plain(way):
    version, table = PLAIN[way]
    return graph(f"{ENDS}; y INT32[125] = ARGMAX x | {table}", version)


def guarded(way, *edits):
    text = f"{ENDS}; {START}; {GUARDS[way]}; y INT32[125] = ARGMAX key | Axis axis=1"
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return graph(text.replace(" F =", " FP32[125,3] =").replace(" B =", " BOOL[125,3] ="), "0.80")


@pytest.mark.parametrize(("way", "other"), [*product(PLAIN, repeat=2)])
def test_a_guard_gives_its_own_way_only(way, other):
    if way == other:
        assert_proves(guarded_argmax, plain(way), guarded(way), INPUTS)
    else:
        assert_unproved(plain(other), guarded(way))
        assert runs_differ(plain(other), guarded(way), INPUTS)


ACROSS = ("[125,1] =", "[1,3] =")


@pytest.mark.parametrize(
    ("way", "edits"),
    [
        ("SKIP", [("] -inf", "] -3e38")]),
        ("SKIP", [("EQUAL x x", "GREATER x x")]),
        ("PROPAGATE", [("ok zero one", "ok one zero")]),
        ("PROPAGATE", [("REDUCE_ALL", "REDUCE_ANY")]),
        ("PROPAGATE", [ACROSS, ("ok | Axis axis=1", "ok | Axis axis=0")]),
        ("IGNORE", [("] -inf", "] 0")]),
        ("IGNORE", [("wins one zero", "wins one one")]),
        ("IGNORE", [("REDUCE_MAX", "REDUCE_MIN")]),
        ("RESTART", [("none FP32[1,1] -1", "none FP32[1,1] 0")]),
        ("RESTART", [("] 3", "] 1")]),
        ("RESTART", [("0 1 2", "0 2 1")]),
        ("RESTART", [("GREATER i last", "GREATER last i")]),
        ("RESTART", [("LOGICAL_AND", "LOGICAL_OR")]),
    ],
)
def test_a_near_miss_is_not_proved(way, edits):
    assert_unproved(plain(way), guarded(way, *edits))
    assert runs_differ(plain(way), guarded(way, *edits), INPUTS)


@pytest.mark.parametrize(("rows", "proved"), [("125,3,1", True), ("25,3,5", False)])
def test_a_reduction_may_go_through_rank_3(rows, proved):
    kept = rows.replace(",3,", ",1,")
    steps = f"""rows BOOL[{rows}] = RESHAPE ok | Reshape new_shape={rows}
        all BOOL[{kept}] = REDUCE_ALL rows | Axis axis=1
        clean BOOL[125,1] = RESHAPE all | Reshape new_shape=125,1"""
    form = guarded("PROPAGATE", ("clean BOOL[125,1] = REDUCE_ALL ok | Axis axis=1", steps))
    if proved:
        assert_proves(guarded_argmax, plain("PROPAGATE"), form, INPUTS)
    else:
        assert_unproved(plain("PROPAGATE"), form)
