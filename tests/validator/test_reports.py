"""What a report says, and that there is one for any graph."""

import dataclasses
import pickle
import random

import numpy as np
import pytest

import tosa_schema as ts
from tests.mutation import mutate
from tests.samples import tour
from tests.sketch import sketch
from tests.validator import examples
from tests.validator.examples import Example
from tosa_schema.executor import random_inputs


def codes(graph, **options):
    return [found.code for found in ts.validate(graph, **options).diagnostics]


def test_a_size_fault_shows_both_shapes_and_the_arithmetic():
    (found,) = ts.validate(examples.EXAMPLES["ConvOutputShapeMismatch"].faulty()).errors
    assert found.message == (
        "output is declared [1,2,3,4], expected [1,2,2,4]; "
        "axis 2: (input 5 - 1 + pad 0 + 0 - (kernel 3 - 1) * dilation 1) / 2 + 1 = 2"
    )
    assert dataclasses.asdict(found.location) == {
        "region": "main",
        "block": "main",
        "operator_index": 2,
        "operator": "CONV2D",
        "tensor": "y",
        "source_file": None,
        "source_line": None,
        "file": None,
        "line": None,
        "column": None,
    }
    assert found.hint


def test_a_type_fault_lists_the_nearest_combinations():
    (found,) = ts.validate(examples.CONV("y INT32 -> y INT48").faulty()).errors
    assert found.message == (
        "output is INT48, expected INT32; "
        "nearest for (input, weight, output): (INT16, INT8, INT48) (INT8, INT8, INT32)"
    )
    cast = Example("1.0", "input x FP32[2]; y BOOL[2] = CAST x | Cast").twin()
    (found,) = ts.validate(cast).errors
    assert found.message.endswith("(INT32, BOOL) (FP32, INT8) (FP32, FP8E4M3) (FP32, FP8E5M2)")


def test_independent_faults_come_together_and_errors_first():
    edit = "stride=2 -> stride=0 & b INT32 -> b INT8 & input_zp=3 -> input_zp=200"
    graph = examples.CONV(
        f"{edit} & output y -> const k INT32[] 0; z INT32[] = INTDIV k k"
    ).faulty()
    assert codes(graph) == [
        "WrongBiasType",
        "ParameterOutOfRange",
        "StrideSmallerOne",
        "DivisionByZero",
    ]


def test_the_error_carries_the_report_between_processes():
    report = ts.validate(examples.EXAMPLES["WrongRank"].faulty())
    with pytest.raises(ts.InvalidGraphError, match="WrongRank") as caught:
        report.raise_for_errors()
    assert pickle.loads(pickle.dumps(caught.value)).report == report


def test_names_cannot_steer_a_terminal():
    (found,) = ts.validate(examples.ABS("ABS x -> ABS \x1b[2J").faulty()).errors
    assert "\x1b" not in str(found)


@pytest.mark.parametrize(
    ("example", "last_valid", "first_invalid"),
    [
        (examples.ADD("a INT32[2 -> a INT32[1"), "0.60", "0.70"),
        (examples.CONV("INT32[4] -> INT32[1]"), "0.80", "0.70"),
        (examples.SUM("[2, -> [2,1,1,1, & axis=1 -> axis=4"), "0.80", "0.70"),
        (examples.RESCALE("x INT16 -> x INT8"), "0.80", "0.70"),
        (examples.RESHAPE("[2,3] -> [2,-1]"), "0.70", "0.60"),
        (examples.IF("const p INT32[2] 1 -> p INT32[2] = ABS x"), "0.60", "0.50"),
        (examples.IF("block -> region"), "0.70", "0.60"),
    ],
)
def test_a_graph_is_judged_under_its_own_version(example, last_valid, first_invalid):
    assert ts.validate(example._replace(version=last_valid).faulty()).ok
    assert not ts.validate(example._replace(version=first_invalid).faulty()).ok


def test_shape_arithmetic_on_constants_is_worked_out():
    example = Example(
        "0.90",
        """input x INT8[2]; d SHAPE[1] = DIM x | Axis; const one SHAPE[1] 1
        m SHAPE[1] = ADD_SHAPE d one; y INT8[6] = TILE x m""",
    )
    assert codes(example.twin()) == []
    assert codes(example("ADD_ -> MUL_").faulty()) == ["TileMultiplesOutputShapeMismatch"]


@pytest.mark.parametrize(
    ("version", "size", "found"),
    [
        ("0.90", 3, []),
        ("0.90", 2, ["TileMultiplesOutputShapeMismatch"]),
        ("1.0", 3, ["ShapeInInterface"]),
    ],
)
def test_a_shape_that_is_passed_to_a_branch(version, size, found):
    field, table = ("graph", "Tile") if version == "1.0" else ("branch", "")
    text = f"""input c BOOL[]; input x INT8[2]; const s SHAPE[1] {size}
        y INT8[6] = COND_IF c x s | CondIf then_{field}=b else_{field}=b
        region b; input a INT8[2]; input m SHAPE[1]; r INT8[6] = TILE a m | {table}; output r"""
    assert codes(Example(version, text).twin()) == found


def test_a_1_0_branch_cannot_return_a_shape():
    graph = examples.IF_1("INT8 -> SHAPE").faulty()
    (found,) = ts.validate(graph).errors
    assert (found.code, found.location.block) == ("ShapeInInterface", "yes")


@pytest.mark.parametrize("version", ["0.41", "0.50", "0.60", "0.80"])
def test_no_version_transposes_a_scalar(version):
    graph = examples.TRANSPOSE("[2,3] -> [] & [3,2] -> [] & =1,0 -> =()", version).faulty()
    assert codes(graph) == ["WrongRank"]


@pytest.mark.parametrize(
    ("version", "operand", "is_valid"),
    [
        ("0.90", "[1] 1", True),
        ("0.90", "[0]", True),
        ("0.90", "[1] 2", False),
        ("1.0", "[1] 1", False),
    ],
)
def test_only_0_90_reshapes_to_a_scalar_by_a_size_of_one(version, operand, is_valid):
    text = f"input x INT8[1]; const s SHAPE{operand}; y INT8[] = RESHAPE x s | Reshape"
    assert ts.validate(Example(version, text).twin()).ok == is_valid


def test_more_updates_than_rows_must_repeat_an_index():
    edit = "const i INT32[1,2] 0 2 -> input i INT32[1,{0}] & [1,2,1] -> [1,{0},1]".format
    assert codes(examples.SCATTER(edit(3)).faulty()) == []
    (found,) = ts.validate(examples.SCATTER(edit(4)).faulty()).warnings
    assert found.message == "4 updates go to 3 rows, so an index must repeat"


def test_a_variable_needs_the_profile_of_its_type():
    graph = examples.STATE("FP32 -> INT8").faulty()
    assert codes(graph, profile="INT+var") == []
    assert codes(graph, profile="FP+var") == ["ProfileRequired"]
    assert codes(examples.STATE("FP32 -> INT32 & Identity ->", "0.90").faulty()) == []


def test_the_entry_block_has_no_caller_to_take_tensors_from():
    text = """y INT32[2] = ABS x; output y; block unused; input c BOOL[]; input x INT32[2]
        z INT32[2] = COND_IF c | CondIf then_branch=main else_branch=main"""
    assert codes(Example("0.80", text).twin()) == ["UndeclaredTensor"]


@pytest.mark.parametrize(
    ("graph", "needs"),
    [
        (examples.CONV.twin(), "BI, level 8K"),
        (examples.ABS("INT32 -> FLOAT", "0.41").faulty(), "MI"),
        (examples.ABS_1("INT32 -> BF16").faulty(), "PRO-FP, EXT-BF16, level 8K"),
        (examples.ABS_1("[2,3] -> [65536,8192]").faulty(), "PRO-INT, level none"),
        (examples.IF_1.twin(), "PRO-INT or PRO-FP, EXT-CONTROLFLOW, level 8K"),
        (examples.VARIABLE.twin(), "PRO-FP, EXT-VARIABLE, level 8K"),
        (
            examples.RESCALE_1("const s INT8[1] 9 -> input s INT8[1]").faulty(),
            "PRO-INT, EXT-DYNAMIC, level 8K",
        ),
    ],
)
def test_needs(graph, needs):
    report = ts.validate(graph)
    assert report.ok
    assert str(report.needs) == needs


@pytest.mark.parametrize(("version", "found"), [("0.70", ["LevelExceeded"]), ("0.80", [])])
def test_levels_differ_between_versions(version, found):
    graph = examples.RESIZE("scale=4,2 -> scale=200,2 & [1,5 -> [1,201", version).faulty()
    assert codes(graph, level="8k") == found


@pytest.mark.parametrize("extensions", ["bf16", "EXT-BF16,int4", ["tosa-ext-bf16"]])
def test_names_are_taken_as_people_type_them(extensions):
    graph = examples.ABS_1("INT32 -> BF16").faulty()
    assert codes(graph, profile="tosa-pro-fp", extensions=extensions) == []
    assert codes(graph, profile="fp") == ["ExtensionRequired"]


@pytest.mark.parametrize(
    ("target", "found"),
    [
        ("TOSA-1.0+FP+bf16", []),
        ("TOSA-1.00.0+INT+FP+int4+bf16+cf+var+u55", []),
        ("TOSA-1.0+FP", ["ExtensionRequired"]),
        ("TOSA-1.0+INT+int16+bf16", ["ProfileRequired"]),
        ("TOSA-0.80+BI+bf16", ["ProfileRequired", "VersionMismatch"]),
        ("MI+bf16+8k", ["LevelExceeded", "LevelExceeded"]),
    ],
)
def test_a_whole_target_is_taken_as_converters_spell_it(target, found):
    graph = examples.ABS_1("INT32[2,3] -> BF16[1,1,1,1,1,2,3]").faulty()
    assert codes(graph, profile=target) == found


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"profile": "TOSA-1.0+fft"}, "names no profile"),
        ({"profile": "TOSA-1.0+INT+int17"}, "'int17' is no"),
        ({"profile": "TOSA-1.0+INT+8k", "level": "none"}, "one level"),
        ({"ignore": "WrongRnak"}, "did you mean WrongRank"),
    ],
)
def test_a_wrong_choice_names_its_cause(options, message):
    with pytest.raises(ts.UsageError, match=message):
        ts.validate(examples.ABS.twin(), **options)


def test_a_waived_fault_is_kept_apart_and_still_stops_a_run():
    graph = examples.CONV("b INT32 -> b INT8 & input_zp=3 -> input_zp=200").faulty()
    assert codes(graph, ignore="wrongbiastype") == ["ParameterOutOfRange"]
    report = ts.validate(graph, ignore=["WrongBiasType", "ParameterOutOfRange"])
    assert report.ok
    assert report.waived == ts.validate(graph).diagnostics
    with pytest.raises(ts.InvalidGraphError):
        ts.run(graph, {"x": np.zeros((1, 5, 5, 2))})


@pytest.mark.parametrize("option", ["level", "profile", "extensions"])
def test_an_unknown_name_lists_the_choices(option):
    with pytest.raises(ts.UsageError, match="choose from"):
        ts.validate(examples.ABS.twin(), **{option: "16K"})


def test_huge_declarations_allocate_nothing():
    report = ts.validate(examples.ABS(f"[2,3] -> [{f'{2**31 - 1},' * 32}]").faulty())
    assert report.ok
    assert report.needs.level is None
    assert set(codes(examples.ABS(f"[2,3] -> [{'9,' * 5000}]").faulty())) == {"RankTooLarge"}


def test_deep_nesting_is_a_diagnostic():
    call = "input c BOOL[]\nr BOOL[] = COND_IF c c | CondIf then_branch=b{0} else_branch=b{0}"
    text = "".join(f"{call.format(n)}\noutput r\nblock b{n}\n" for n in range(1500))
    assert codes(sketch("0.80", f"{text}input c BOOL[]\noutput c")) == ["NestingTooDeep"]


@pytest.mark.parametrize("version", ts.VERSIONS)
def test_a_damaged_graph_gets_a_report_and_a_valid_one_runs(version):
    rng, original = random.Random(version), tour(version)
    limits = ts.Limits(memory_bytes=1 << 24, loop_iterations=20)
    verdicts = set()
    for _ in range(60):
        graph, change = mutate(original, rng)
        verdicts.add(ok := ts.validate(graph).ok)
        if ok:
            try:
                outputs = ts.run(graph, random_inputs(graph, limits=limits), limits=limits)
            except (ts.UnpredictableError, ts.LimitError, ts.UsageError):
                continue
            declared = {value.name: value.shape for value in ts.normalize(graph).outputs}
            assert {name: array.shape for name, array in outputs.items()} == declared, change
    assert verdicts == {True, False}
