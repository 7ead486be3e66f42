"""ARGMAX keeps its index on NaN in every version."""

from itertools import product

import numpy as np
import pytest

import tosa_schema as ts
from tests.sketch import sketch
from tosa_schema.builder import Builder
from tosa_schema.spec.dtypes import dtype_of

ROWS = np.array([*product([np.nan, -np.inf, -1, -0.0, 0, np.inf], repeat=4)])
WAYS = {"0.70": "0.70", "0.90": "0.90", "PROPAGATE": "1.0", "IGNORE": "1.0"}
TARGETS = ("0.41", "0.70", "0.80", "0.90", "1.0", "1.1")


def search(way, type="FP32", shape=ROWS.shape, axis=1, source="input x {}", op="ARGMAX"):
    version = "1.1" if op == "ARGMIN" else WAYS[way]
    table = f"{op.title().replace('m', 'M')} nan_mode={way}" if way.isalpha() else "Axis"
    sizes, rest = (",".join(map(str, s)) for s in (shape, shape[:axis] + shape[axis + 1 :]))
    lines = source.format(f"{type}[{sizes}]"), f"y INT32[{rest}] = {op} x | {table} axis={axis}"
    return sketch(version, "\n".join([*lines, "output y"]))


def kinds(graph):
    return [node.op for node in ts.normalize(graph).entry.nodes if "CONST" not in node.op]


def indices(graph):
    (x,) = ts.normalize(graph).inputs
    return ts.run(graph, {"x": ROWS.reshape(x.shape).astype(dtype_of(x.type))})["y"].tolist()


@pytest.mark.parametrize(("way", "target"), [*product(WAYS, TARGETS)])
@pytest.mark.parametrize(
    ("type", "shape", "axis"), [("FP32", ROWS.shape, 1), ("BF16", (6, 6, 12, 4, 3), 2)]
)
def test_every_way_survives_and_comes_back_plain(way, target, type, shape, axis):
    target = "0.70" if target == "0.41" and type == "BF16" else target
    old = search(way, type, shape, axis)
    new = ts.migrate(old, target)
    assert indices(new) == indices(old)
    assert ts.verify(old, new).proved
    assert ts.verify(new, old).proved
    assert kinds(new).count("EQUAL") <= 2
    assert ts.migrate(new, old.VERSION).regions == old.regions


def test_the_four_ways_differ():
    x = np.float32([[9, np.nan, 1, 2], [np.nan, -np.inf, -np.inf, -np.inf]])
    got = [ts.run(ts.migrate(search(way, shape=(2, 4)), "0.80"), {"x": x})["y"] for way in WAYS]
    assert np.array(got).tolist() == [[0, 0], [3, 1], [1, 0], [0, 1]]


@pytest.mark.parametrize("way", ["PROPAGATE", "IGNORE"])
def test_argmin_of_floats_goes_below_1_0(way):
    old = search(way, op="ARGMIN")
    assert indices(ts.migrate(old, "0.60")) == indices(old)
    assert not ts.verify(old, ts.migrate(old, "0.60", plain_operators=True)).ok


def test_several_steps_give_one_form():
    assert kinds(ts.migrate(search("0.70"), "1.1")) == ["EQUAL", "SELECT", "ARGMAX"]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "options",
    [
        {"type": "INT8"},
        {"shape": (3, 1)},
        {"source": "const x {} 1 2 -3"},
        {"source": "input i INT8[1296,4]\nf {0} = CAST i\nx {0} = ABS f"},
    ],
)
def test_no_guard_where_there_is_no_nan(way, options):
    old = search(way, **options)
    for target in ("0.70", "0.80", "1.0"):
        new = ts.migrate(old, target)
        assert kinds(new) == kinds(old)
        assert ts.verify(old, new).proved


@pytest.mark.parametrize(("way", "target"), [("0.70", "0.80"), ("0.90", "1.0"), ("IGNORE", "0.90")])
def test_a_plain_operator_is_not_the_same(way, target):
    old = search(way)
    plain = ts.migrate(old, target, plain_operators=True)
    assert kinds(plain) == ["ARGMAX"]
    assert ts.verify(old, plain).status == "different"


@pytest.mark.parametrize("way", WAYS)
def test_a_form_with_any_other_constant_is_not_proved(way):
    old = search(way, shape=(2, 4))
    new = ts.migrate(old, "1.0" if way == "0.90" else "0.90")
    tensors = new.model_dump()["regions"][0]["blocks"][0]["tensors"]
    constants = [place for place, tensor in enumerate(tensors) if tensor["data"]]
    assert constants
    for place in constants:
        fields = new.model_dump()
        tensor = fields["regions"][0]["blocks"][0]["tensors"][place]
        tensor["data"] = np.float32(2.5).tobytes() + bytes(tensor["data"])[4:]
        assert not ts.verify(old, type(new).model_validate(fields)).ok


def test_a_rewrite_may_show_that_there_is_no_nan():
    source = "input i INT8[1296,4]\nf {0} = CAST i\nconst one FP32[1,1] 1\nx {0} = POW f one"
    old = search("0.90", source=source)
    assert kinds(ts.migrate(old, "1.0")) == ["CAST", "IDENTITY", "ARGMAX"]


def test_only_the_length_of_a_restarting_search_must_be_known():
    new = ts.migrate(search("0.90", shape=(-1, 4)), "1.0", verify=False)
    assert len(kinds(new)) == 10
    with pytest.raises(ts.MigrationError, match="specialize"):
        ts.migrate(search("0.90", shape=(4, -1)), "1.0", verify=False)


def test_a_form_is_not_undone_across_a_write():
    text = """input x FP32[3]\nvariable v FP32[3] nan 1 2\nconst low FP32[1] -inf
        ok BOOL[3] = EQUAL v v\nall BOOL[1] = REDUCE_ALL ok | Axis axis=0
        const zero FP32[1] 0\nconst one FP32[1] 1\nnans FP32[3] = SELECT ok zero one
        keys FP32[3] = SELECT all v nans\nv = IDENTITY x
        y INT32[] = ARGMAX keys | Axis axis=0\noutput y"""
    new = ts.migrate(sketch("0.90", text), "1.0", verify=False)
    assert ts.run(new, {"x": [1, 2, 3]})["y"] == 0


@pytest.mark.parametrize("nan_mode", ["PROPAGATE", "IGNORE"])
@pytest.mark.parametrize("version", TARGETS)
def test_the_builder_keeps_the_meaning_of_its_call(nan_mode, version):
    b = Builder()
    b.output("y", b.argmax(b.input("x", "FP32", ROWS.shape), 1, nan_mode=nan_mode))
    assert indices(b.build(version)) == indices(search(nan_mode))
    assert kinds(b.build(version, plain_operators=True)) == ["ARGMAX"]


@pytest.mark.parametrize(
    ("lines", "needs_keys"),
    [
        ("const t FP32[3] 1 3 2", False),
        ("const t FP32[3] 1 nan 2", True),
        ("input i INT8[3]\nt FP32[3] = CAST i", False),
        ("input f FP16[3]\nt FP32[3] = CAST f", True),
        ("const c FP32[3] 1 -3 2\nt FP32[3] = IDENTITY c", False),
        ("const c FP32[3] 1 nan 2\nt FP32[3] = IDENTITY c", True),
        ("const c FP32[3] 1 -3 2\nt FP32[3] = LOG c", True),
    ],
)
def test_a_search_stays_plain_only_if_no_nan_can_reach_it(lines, needs_keys):
    old = sketch("0.80", f"{lines}\ny INT32[] = ARGMAX t | Axis axis=0\noutput y")
    assert (kinds(ts.migrate(old, "1.0", verify=False)) != kinds(old)) == needs_keys
