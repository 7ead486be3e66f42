import numpy as np
import pytest

import tosa_schema as ts
from tests.migrations.cases import in_a_branch, unary
from tests.sketch import blocks_of, kinds, sketch
from tosa_schema.migrations.route import migrate_with_notes
from tosa_schema.spec.dtypes import DTYPES, FLOATS, dtype_of


def power(type, exponent, base="[2]", shape="[1]", result=None):
    call = unary(type + base, "POW x n", type + (result or base))
    return sketch("0.80", f"const n {type}{shape} {exponent}\n{call}")


@pytest.mark.parametrize("exponent", range(-2, 7))
@pytest.mark.parametrize("type", FLOATS)
def test_a_whole_power_is_defined_and_accurate_for_every_base(type, exponent):
    bits = DTYPES[type].bits
    patterns = (
        np.arange(1 << 16) if bits == 16 else np.random.default_rng(0).integers(0, 1 << 32, 1 << 16)
    )
    x = patterns.astype(f"u{bits // 8}").view(dtype_of(type))
    x[:4] = 0.0, -0.0, np.inf, -np.inf
    migration = migrate_with_notes(power(type, exponent, "[65536]"), "1.0", ts.Limits())
    assert not migration.cautions
    with np.errstate(all="ignore"):
        got = ts.run(migration.graph, {"x": x})["y"].astype(float)
        want = (x.astype(float) ** exponent).astype(x.dtype).astype(float)
        row = DTYPES[type]
        ulp = 2.0 ** (np.maximum(np.frexp(want)[1] - 1, row.min_exponent) + 1 - row.precision)
        close = (got == want) | (abs(got - want) <= (5 if bits == 32 else 1) * ulp)
    assert np.where(np.isnan(want), np.isnan(got), close).all()
    assert (np.signbit(got) == np.signbit(want))[~np.isnan(want)].all()


@pytest.mark.parametrize(("exponent", "row"), [(0, [1, 1]), (1, [-3, 2]), (3, [-27, 8])])
def test_the_exponent_still_stretches_the_result(exponent, row):
    graph = power("FP32", exponent, "[1,2]", "[3,1]", "[3,2]")
    migrated = ts.migrate(graph)
    assert ts.verify(graph, migrated).ok
    assert ts.run(migrated, {"x": [[-3, 2]]})["y"].tolist() == [row] * 3


@pytest.mark.parametrize("exponent", ["0.5", "7", "-3", "2 3", "nan"])
def test_any_other_power_stays_and_is_warned_of(exponent):
    with pytest.warns(ts.TosaWarning, match="POW undefined"):
        assert kinds(ts.migrate(power("FP32", exponent, shape="[2]"))) == ["POW"]


def test_a_shared_exponent_goes_with_its_last_user():
    squares = "const n FP32[1] 2\ninput x FP32[1]\na FP32[1] = POW x n\nb FP32[1] = POW a n\n"
    for ending, stays in (("output b", False), ("c FP32[1] = ADD b n\noutput c", True)):
        (block,) = blocks_of(ts.migrate(sketch("0.60", squares + ending)))
        assert ("n" in [tensor.name for tensor in block.tensors]) == stays


def test_an_exponent_may_come_from_a_caller():
    text = in_a_branch("input x FP32[1]\nconst n FP32[1] 2", "FP32[1]", "POW x n")
    assert ts.run(ts.migrate(sketch("0.80", text)), {"c": True, "x": [-3]})["y"] == 9


def test_a_graph_that_means_what_1_0_means_keeps_its_pow():
    migration = migrate_with_notes(power("FP32", 2), "1.0", ts.Limits(), plain_operators=True)
    assert kinds(migration.graph) == ["POW"]
