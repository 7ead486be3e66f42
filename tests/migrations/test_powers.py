from functools import partial
from math import inf, nan

import numpy as np
import pytest

import tosa_schema as ts
from tests.migrations.cases import in_a_branch, unary
from tests.powers import EDGES, OPERANDS, assert_close, demanded, power_of
from tests.sketch import blocks_of, kinds, sketch
from tosa_schema.builder import Builder
from tosa_schema.spec.dtypes import DTYPES, FLOATS, dtype_of

unverified = partial(ts.migrate, verify=False)


def power(type, exponent, base="[2]", shape="[1]", result=None, version="0.80"):
    call = unary(type + base, "POW x n", type + (result or base))
    return sketch(version, f"const n {type}{shape} {exponent}\n{call}")


@pytest.mark.parametrize("version", ts.VERSIONS[:6])
def test_the_executor_follows_each_version(version):
    graph, inputs = power_of(version, "FP32", None, None)
    assert_close(ts.run(graph, inputs)["z"], demanded(version, "FP32", EDGES, EDGES))
    graph, _ = power_of(version, "FP32", [0, nan, 1, -inf, -2], [0, nan, 0.5, 3])
    got = ts.run(graph, {})["z"][range(5), [0, 0, 1, 2, 3]]
    np.testing.assert_equal(got, [1 if version == "0.90" else nan, nan, nan, nan, -8])


@pytest.mark.parametrize(("bases", "exponents"), OPERANDS, ids=str)
@pytest.mark.parametrize("version", ["0.80", "0.90"])
@pytest.mark.parametrize("type", FLOATS)
def test_every_value_survives(type, version, bases, exponents):
    old, inputs = power_of(version, type, bases, exponents)
    want = demanded(version, type, bases or EDGES, exponents or EDGES)
    for target in {"0.80", "0.90", "1.0"} - {version}:
        assert_close(ts.run(unverified(old, target), inputs)["z"], want)


@pytest.mark.parametrize(("bases", "exponents"), OPERANDS, ids=str)
@pytest.mark.parametrize(("version", "type"), [("0.80", "FP32"), ("0.90", "BF16")])
def test_the_way_there_and_back_is_verified_and_adds_nothing(version, type, bases, exponents):
    old, _ = power_of(version, type, bases, exponents)
    for target in {"0.80", "0.90", "1.0"} - {version}:
        there = ts.migrate(old, target)
        back = ts.migrate(there, version)
        if "POW" in kinds(there):
            assert kinds(back) == ["POW"]
        assert kinds(unverified(back, target)) == kinds(there)


@pytest.mark.parametrize(
    ("bases", "exponents", "operators"),
    [
        (None, [2], "MUL"),
        (None, [8], "ABS GREATER SELECT POW SELECT"),
        (None, [0], "ABS GREATER SELECT"),
        ([10], None, "ABS GREATER SELECT POW EXP SELECT"),
        ([-2], [8], "ABS POW"),
        ([0, 3], [0.5], "POW"),
    ],
)
def test_constants_spare_guards(bases, exponents, operators):
    assert kinds(ts.migrate(power_of("0.80", "FP32", bases, exponents)[0])) == operators.split()


@pytest.mark.parametrize("exponent", range(-2, 7))
@pytest.mark.parametrize("type", FLOATS)
def test_a_whole_power_is_accurate_for_every_base(type, exponent):
    bits = DTYPES[type].bits
    patterns = (
        np.arange(1 << 16) if bits == 16 else np.random.default_rng(0).integers(0, 1 << 32, 1 << 16)
    )
    x = patterns.astype(f"u{bits // 8}").view(dtype_of(type))
    x[:4] = 0.0, -0.0, np.inf, -np.inf
    got = ts.run(unverified(power(type, exponent, "[65536]")), {"x": x})["y"]
    assert_close(got, demanded("0.80", type, x, [exponent])[:, 0], ulps=5 if bits == 32 else 1)


@pytest.mark.parametrize(("exponent", "row"), [(0, [1, 1]), (1, [-3, 2]), (3, [-27, 8])])
def test_the_exponent_still_stretches_the_result(exponent, row):
    migrated = ts.migrate(power("FP32", exponent, "[1,2]", "[3,1]", "[3,2]"))
    assert ts.run(migrated, {"x": [[-3, 2]]})["y"].tolist() == [row] * 3


@pytest.mark.parametrize(
    ("exponent", "row"), [("2", [9, 4]), ("7", [-2187, 128]), ("3 0", [-27, 1])]
)
def test_the_batch_may_be_unknown(exponent, row):
    new = ts.migrate(power("FP32", exponent, "[-1,2]", "[1,2]"))
    for graph in (new, ts.migrate(new, "0.80")):
        got = ts.run(ts.specialize(graph, batch=3), {"x": [[-3, 2]] * 3})
        assert got["y"].tolist() == [row] * 3


def reranked(graph, *names):
    fields = graph.model_dump()
    for tensor in fields["regions"][0]["blocks"][0]["tensors"]:
        if tensor["name"] in names:
            tensor.update(shape=[], is_unranked=True)
    return type(graph).model_validate(fields)


def test_one_known_rank_is_enough():
    graph = sketch("0.80", "input x FP32[2]\ninput n FP32[2]\ny FP32[2] = POW x n\noutput y")
    new = ts.specialize(unverified(reranked(graph, "x", "y")), shapes={"x": [2]})
    assert ts.run(new, {"x": [-2, -2], "n": [3, 2]})["y"].tolist() == [-8, 4]
    with pytest.raises(ts.MigrationError, match="specialize"):
        unverified(reranked(graph, "x", "n", "y"))


def test_a_shared_exponent_goes_with_its_last_user():
    squares = "const n FP32[1] 2\ninput x FP32[1]\na FP32[1] = POW x n\nb FP32[1] = POW a n\n"
    for ending, stays in (("output b", False), ("c FP32[1] = ADD b n\noutput c", True)):
        (block,) = blocks_of(ts.migrate(sketch("0.60", squares + ending)))
        assert ("n" in [tensor.name for tensor in block.tensors]) == stays


@pytest.mark.parametrize("exponent", [2, 7])
def test_an_exponent_may_come_from_a_caller(exponent):
    text = in_a_branch(f"input x FP32[1]\nconst n FP32[1] {exponent}", "FP32[1]", "POW x n")
    new = ts.migrate(sketch("0.80", text))
    assert ts.run(new, {"c": True, "x": [-3]})["y"] == (-3) ** exponent
    assert kinds(ts.migrate(ts.migrate(new, "0.80"))) == kinds(new)


def test_a_pow_that_its_callers_constants_keep_defined_stays_plain():
    text = in_a_branch("const x FP32[1] 4\nconst n FP32[1] 0.5", "FP32[1]", "POW x n")
    again = ts.migrate(ts.migrate(ts.migrate(sketch("0.80", text)), "0.80"))
    assert kinds(again) == ["COND_IF", "POW"]


@pytest.mark.parametrize(
    "text",
    [
        "a FP32[2] = POW x n\ny FP32[2] = POW a a",
        "a FP32[2] = ABS x\ny FP32[2] = POW a n",
        "a FP32[2] = POW x n\nb FP32[2] = POW x n\ny FP32[2] = ADD a b",
        "const i INT32[1] 9\nf FP32[1] = CAST i\ny FP32[2] = POW x f",
        "const i FP32[] 9\nf FP32[1] = RESHAPE i | Reshape new_shape=[1]\ny FP32[2] = POW x f",
        "variable v FP32[2] -2\ny FP32[2] = POW v n\nv = IDENTITY x",
    ],
)
@pytest.mark.parametrize("target", ["0.90", "1.0"])
def test_powers_among_other_operators_do_not_grow(text, target):
    new = ts.migrate(sketch("0.80", f"input x FP32[2]\ninput n FP32[2]\n{text}\noutput y"), target)
    back = ts.migrate(new, "0.80")
    assert "SELECT" not in kinds(back)
    assert kinds(ts.migrate(back, target)) == kinds(new)


def test_an_edited_form_is_not_taken_for_a_pow():
    fields = ts.migrate(power("FP32", 0.5)).model_dump()
    for tensor in fields["regions"][0]["blocks"][0]["tensors"]:
        if tensor["data"] == np.float32(nan).tobytes():
            tensor["data"] = np.float32(5).tobytes()
    down = ts.migrate(type(ts.migrate(power("FP32", 2))).model_validate(fields), "0.80")
    assert ts.run(down, {"x": [-4, 4]})["y"].tolist() == [5, 2]


@pytest.mark.parametrize("version", ["0.41", "0.80", "0.90"])
def test_a_pow_of_1_0_goes_down_as_it_is(version):
    assert kinds(ts.migrate(power_of("1.0", "FP32", None, None)[0], version)) == ["POW"]


@pytest.mark.parametrize("exponent", [2, 0, 0.5])
@pytest.mark.parametrize("version", ["0.90", "1.0"])
def test_plain_operators_keep_the_pow(version, exponent):
    assert kinds(unverified(power("FP32", exponent), version, plain_operators=True)) == ["POW"]


@pytest.mark.parametrize("version", ts.VERSIONS)
def test_the_builder_writes_one_pow(version):
    b = Builder()
    b.output("z", b.pow(b.input("x", "FP32", [2]), b.input("y", "FP32", [2])))
    assert kinds(b.build(version)) == ["POW"]


@pytest.mark.parametrize("source", ["BF16", "FP16"])
def test_an_exponent_is_not_read_through_a_cast_that_does_not_exist(source):
    text = f"const c {source}[1] 2\nn FP16[1] = CAST c\n" + unary("FP16[2]", "POW x n", "FP16[2]")
    assert not ts.validate(sketch("0.80", text)).ok
    assert not ts.validate(unverified(sketch("0.80", text))).ok


@pytest.mark.parametrize(
    ("lines", "is_valid"),
    [
        ("n FP32[1] = IDENTITY c", True),
        ("n FP32[2] = IDENTITY c", False),
        ("const h FP16[1] 2\nn FP32[1] = IDENTITY h", False),
        ("const h FP16[1] 2\nn FP32[1] = CAST h", True),
        ("const h FP16[1] 2\nn FP32[2] = CAST h", False),
        ("const i INT8[1] 2\nh FP16[1] = CAST i\nn FP32[1] = CAST h", True),
        ("const b BOOL[1] 1\nn FP32[1] = CAST b", False),
        ("n FP32[1] = IDENTITY c c", False),
        ("const s SHAPE[1] 1\nn FP32[1] = RESHAPE c s", True),
        ("const s SHAPE[1] 2\nn FP32[1] = RESHAPE c s", False),
        ("const s SHAPE[1] 2\nn FP32[2] = RESHAPE c s", False),
    ],
)
def test_an_exponent_is_read_only_through_valid_operators(lines, is_valid):
    old = sketch("0.90", f"const c FP32[1] 2\n{lines}\n" + unary("FP32[2]", "POW x n"))
    new = unverified(old)
    assert ts.validate(old).ok == ts.validate(new).ok == is_valid
    assert ("POW" in kinds(new)) != is_valid


def test_an_exponent_is_not_read_from_the_wrong_kind_of_constant():
    fields = (graph := power("FP32", 2, version="0.90")).model_dump()
    fields["regions"][0]["blocks"][0]["operators"][0]["op"] = "CONST_SHAPE"
    new = unverified(type(graph).model_validate(fields))
    assert "POW" in kinds(new)
    assert not ts.validate(new).ok
