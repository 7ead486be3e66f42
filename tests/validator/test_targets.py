"""A target's version, its parts that cannot be checked, and what the draft of 1.1 needs."""

import itertools

import pytest

import tosa_schema as ts
from tests.validator.examples import ABS, Example
from tosa_schema.builder import Builder
from tosa_schema.spec.versions import VERSIONS

GATHER = "input x {0}[1,2,3]; input i INT32[1,1]; y {0}[1,1,3] = GATHER x i | Gather; output y"


def codes(graph, **options):
    return [found.code for found in ts.validate(graph, **options).diagnostics]


@pytest.mark.parametrize(("own", "target"), [*itertools.product(VERSIONS, repeat=2)])
def test_a_target_takes_its_own_version_and_those_that_share_its_files(own, target):
    fits = own == target or {own, target} == {"1.0", "1.1"}
    found = codes(ts.migrate(ABS.twin(), own), profile=f"TOSA-{target}+INT")
    assert found == ([] if fits else ["VersionMismatch"])


@pytest.mark.parametrize(
    "text",
    [
        GATHER.format("BOOL"),
        "input x INT64[2]; output x",
        "input x INT8[2]; y INT32[2] = CAST x | Cast input_unsigned=true; output y",
        "input x INT8[2]; y SHAPE[1] = DIM x | Dim axis=0; output x",
        """input a FP32[2,2]; const z FP32[1] 0; y FP32[2,2] = MATMUL a a z z | MatMul; output y""",
    ],
)
def test_whatever_needs_1_1_fails_a_target_of_1_0(text):
    graph, rest = Example("1.1", text).twin(), "INT+FP+int64+shape"
    for form in (graph, ts.loads(ts.dumps(graph))):
        assert set(codes(form, profile=f"TOSA-1.0+{rest}")) == {"VersionMismatch"}
        assert codes(form, profile=f"TOSA-1.1+{rest}") == []


@pytest.mark.parametrize("own", ["1.0", "1.1"])
def test_the_profiles_are_those_of_the_version_of_the_target(own):
    graph = Example(own, GATHER.format("INT8")).twin()
    assert codes(graph, profile="TOSA-1.0+FP") == ["ProfileRequired"]
    assert codes(graph, profile="TOSA-1.1+FP") == []


@pytest.mark.parametrize("target", ["TOSA-1.2+INT", "TOSA-1.0+1.1+INT"])
def test_a_version_that_cannot_be_checked_is_refused(target):
    with pytest.raises(ts.UsageError, match="version"):
        ts.validate(ABS.twin(), profile=target)


@pytest.mark.parametrize(
    ("version", "target", "unchecked"),
    [
        ("1.0", "TOSA-1.0+INT+int16+8k", ()),
        ("1.0", "TOSA-1.0+INT+U55", ("+u55",)),
        ("0.80", "BI+8k", ()),
        ("0.41", "BI+int16+8k", ("level 8K", "extensions")),
    ],
)
def test_the_report_names_what_was_not_checked(version, target, unchecked):
    assert ts.validate(ts.migrate(ABS.twin(), version), profile=target).unchecked == unchecked


def test_rows_of_int16_need_the_extension_unlike_a_plain_gather():
    b = Builder()
    b.output("y", b.row_gather(b.input("x", "INT16", [1, 2, 4]), b.input("i", "INT32", [1, 2]), 1))
    assert ts.validate(b.build("1.1")).needs.extensions == ("EXT-INT16",)
    assert ts.validate(Example("1.1", GATHER.format("INT16")).twin()).needs.extensions == ()


@pytest.mark.parametrize(
    ("entry", "operator", "level"),
    [
        (30, "EXP2_SHAPE s | Exp2Shape", "8K"),
        (31, "EXP2_SHAPE s | Exp2Shape", "none"),
        (-(2**30), "ADD_SHAPE s s | AddShape", "8K"),
        (2**30, "ADD_SHAPE s s | AddShape", "none"),
        (2**31, "SUB_SHAPE s s | SubShape", "none"),
    ],
)
def test_the_level_bounds_the_entries_of_a_shape(entry, operator, level):
    graph = Example("1.1", f"const s SHAPE[1] {entry}; t SHAPE[1] = {operator}").twin()
    assert ts.validate(graph).needs.level == level
    assert codes(graph, level="8K") == ["LevelExceeded"] * (level == "none")


def test_a_power_that_no_shape_holds_is_beyond_every_level():
    graph = Example("1.1", "const s SHAPE[1] 70; t SHAPE[1] = EXP2_SHAPE s | Exp2Shape").twin()
    assert ts.validate(graph).needs.level is None
    assert codes(graph, level="8K") == ["LevelExceeded", "ShapeOperandOutOfRange"]
