import itertools
import pickle

import pytest

import tosa_schema as ts
from tests.migrations.cases import (
    LOST_FAULTS,
    POINTWISE,
    REFUSALS,
    REWRITES,
    choice,
    convolution,
    dense,
    unary,
)
from tests.samples import tour
from tests.sketch import blocks_of, kinds, operator, sketch, tensor
from tosa_schema.codec import binary_reader
from tosa_schema.migrations import MigrationWarning
from tosa_schema.migrations.conversion import freeze, thaw
from tosa_schema.migrations.emitter import Emitter
from tosa_schema.migrations.expressions import reshape
from tosa_schema.models import graph_class, mapping


@pytest.mark.parametrize(("source", "target"), list(itertools.permutations(ts.VERSIONS, 2)))
def test_the_tour_is_the_same_by_any_route(source, target):
    migrated = ts.migrate(tour(source), target)
    assert ts.migrate(migrated, "0.41") == tour("0.41")
    assert ts.verify(tour(source), migrated).ok


@pytest.mark.parametrize("case", REWRITES.values(), ids=REWRITES)
def test_a_rewrite_is_exact(case):
    graph = sketch(case.source, case.text)
    migrated = ts.migrate(graph, case.target)
    back = ts.migrate(migrated, case.source)
    assert kinds(migrated) == case.kinds.split()
    for old, new in itertools.pairwise((graph, migrated, back)):
        assert (result := ts.verify(old, new)).proved, result.message
    assert (back == graph) == case.returns


@pytest.mark.parametrize("case", REFUSALS, ids=lambda case: case.feature)
def test_a_feature_without_exact_form_is_refused(case):
    graph = sketch(case.source, case.text)
    assert ts.validate(graph).ok
    with pytest.raises(ts.MigrationError, match=case.feature) as caught:
        ts.migrate(graph, case.target)
    assert "version that can hold it" in caught.value.obstacles[0].versions


@pytest.mark.parametrize("case", LOST_FAULTS, ids=lambda case: case.feature)
def test_a_fault_that_would_vanish_is_refused(case):
    graph = sketch(case.source, case.text)
    assert not ts.validate(graph).ok
    with pytest.raises(ts.MigrationError, match=f"{case.feature}.*could not show"):
        ts.migrate(graph, case.target)


@pytest.mark.parametrize("target", ts.VERSIONS)
@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("y INT32[1,2,2,2]", "y INT32[1,2,3,2]", "ConvOutputShapeMismatch"),
        ("x INT8[1,2,2,3]", "x INT8[2,2,3]", "WrongRank"),
        ("x w b", "x w", "WrongInputList"),
        ("stride=[1,1]", "stride=[0,1]", "StrideSmallerOne"),
    ],
)
def test_a_faulty_graph_keeps_its_fault(old, new, code, target):
    graph = sketch("0.60", convolution("INT8", "INT32", f"Conv {POINTWISE}").replace(old, new))
    assert code in {error.code for error in ts.validate(ts.migrate(graph, target)).errors}


def test_a_fault_in_a_captured_shape_is_one_before_and_after():
    text = REWRITES["a name that two callers declare, up"].text
    graph = sketch("0.90", text.replace("start SHAPE[1] 2", "start SHAPE[1] 3"))
    for version in ("0.80", "0.90", "1.0"):
        errors = ts.validate(ts.migrate(graph, version)).errors
        assert [error.code for error in errors] == ["StartSizeOutsideBounds"]


def test_all_obstacles_are_listed_with_operator_and_oldest_version():
    text = (
        "input x FP32[2]\na FP32[2] = ERF x | Erf\nb FP32[2] = ABS a | Abs\nc FP32[2] = COS b | Cos"
    )
    with pytest.raises(ts.MigrationError) as caught:
        ts.migrate(sketch("1.0", text), "0.50")
    error = pickle.loads(pickle.dumps(caught.value))
    assert len(error.obstacles) == 2
    assert str(error).splitlines() == [
        "cannot migrate from 1.0 to 0.50: 2 obstacles",
        "  COS (operator 2 of block 'main'): the operator COS "
        "(1.0 is the oldest version that can hold it)",
        "  ERF (operator 0 of block 'main'): the operator ERF "
        "(0.80 is the oldest version that can hold it)",
    ]


def test_invented_names_never_collide():
    text = "input y/input1_zp INT8[1]\n" + unary("INT8[2]", "NEGATE x | Negate input1_zp=5")
    migrated = ts.migrate(sketch("0.80", text + "block other\ninput y/input1_zp_1 INT8[1]"))
    assert operator(migrated, "NEGATE").inputs == ("x", "y/input1_zp_2", "y/output_zp")
    assert tensor(migrated, "y/input1_zp_2").data == b"\x05"


def test_only_constants_that_lose_their_last_user_go():
    text = "const zp INT8[1] 7\nconst idle INT8[1] 1\n" + unary(
        "INT8[8]", "NEGATE x zp zp | Negate"
    )
    (block,) = blocks_of(ts.migrate(sketch("1.0", text), "0.90"))
    assert [t.name for t in block.tensors] == ["idle", "x", "y"]


def test_shared_weights_and_branches_stay_shared():
    calls = [
        f"y{i} FP32[2,3] = FULLY_CONNECTED x w b | FullyConnected\n"
        f"z{i} FP32[2,3] = COND_IF c | CondIf then_branch=a else_branch=a\n"
        for i in range(5)
    ]
    text = "input c BOOL[]\n" + dense("FP32", "const w FP32[3,3] 2", "FP32") + "".join(calls)
    main, branch = blocks_of(ts.migrate(sketch("0.80", text + "output z0\nblock a\noutput sums")))
    assert [t.name for t in main.tensors if t.shape == (3, 1, 1, 3)] == ["w"]
    assert branch.inputs == ("sums",)


def test_clashing_names_are_told_apart_for_arms_readers():
    case = REWRITES["clashing names"]
    assert tensor(ts.migrate(sketch(case.source, case.text), "0.60"), "w@a").type == "INT8"


def test_the_user_hears_of_a_changed_interface():
    with pytest.warns(MigrationWarning) as caught:
        ts.migrate(tour("0.80"))
    assert [(str(warning.message), warning.filename) for warning in caught] == [
        ("the input 'image' changes from UINT8 to INT8; its bits stay the same", __file__)
    ]
    assert issubclass(MigrationWarning, ts.TosaWarning)


def test_the_user_hears_of_a_variable_of_a_type_that_1_0_lacks():
    with pytest.warns(MigrationWarning, match="'v' is INT32"):
        ts.migrate(sketch("0.80", "variable v INT32[1] 1\ny INT32[1] = IDENTITY v\noutput y"))


@pytest.mark.parametrize(
    ("tensor_name", "variable_name", "patch"),
    [("y", "", 0), ("y", "idle", 0), ("v", "", 0), ("v", "v", 0), ("v", "state", 1)],
)
def test_only_a_name_that_says_something_raises_the_stamp(tensor_name, variable_name, patch):
    fields = sketch("0.90", "variable v FP32[1] 1\ny FP32[1] = IDENTITY v\noutput y").model_dump()
    for declared in fields["regions"][0]["blocks"][0]["tensors"]:
        if declared["name"] == tensor_name:
            declared["variable_name"] = variable_name
    migrated = ts.migrate(graph_class("0.90").model_validate(fields), "0.80")
    assert migrated.version.patch == patch
    assert tensor(migrated, tensor_name).variable_name == (variable_name if patch else None)


def test_local_bound_on_integers_does_not_raise_the_stamp():
    text = convolution("INT8", "INT32", f"Conv {POINTWISE} local_bound=True")
    assert ts.migrate(sketch("0.90", text), "0.80").version.patch == 0


def test_the_stamp_of_0_80_is_the_oldest_that_holds_the_graph():
    plain = sketch("0.90", "a, b = RFFT2D x | RFFT")
    bound = sketch("0.90", "a, b = RFFT2D x | RFFT local_bound=True")
    for graph, to, patch, table in [
        (plain, "0.80", 0, "NONE"),
        (plain, "0.80.1", 1, "RFFTAttribute"),
        (bound, "0.80", 1, "RFFTAttribute"),
        (bound, "0.80.0", 0, "NONE"),
    ]:
        migrated = ts.migrate(graph, to)
        assert (migrated.version.patch, operator(migrated, "RFFT2D").attribute_type) == (
            patch,
            table,
        )


def test_the_branches_of_a_1_1_draft_receive_what_they_took_from_their_caller():
    body = "input v INT32[2]\nt INT32[2] = MUL v w shift | Mul\nr INT32[2] = ABS t | Abs"
    text = choice("BOOL[]", "then_graph=a else_graph=b", body, "input r INT32[2]", "region")
    released = sketch("1.0", "const shift INT8[1] 1\n" + text)
    early = type(released)(version={"major": 1, "minor": 1, "patch": 0}, regions=released.regions)
    assert not ts.validate(ts.migrate(released)).ok
    for target in ("1.0", "0.50"):
        migrated = ts.migrate(early, target)
        assert "EXT-DYNAMIC" not in ts.validate(migrated).needs.extensions
        assert ts.run(migrated, {"c": True, "x": [2, 4], "w": [3, -5]})["y"].tolist() == [3, 10]


def test_a_migration_cannot_be_made_to_allocate_without_bound():
    text = convolution("INT8", "INT32", "Conv", bias=1).replace("[1,2,2,2]", "[1,2,2,2147483647]")
    with pytest.raises(ts.LimitError, match="memory_bytes"):
        ts.migrate(sketch("0.80", text), "0.70")


def test_a_long_chain_in_reverse_order_is_sorted():
    lines = [f"t{i + 1} FP32[1] = ABS t{i}" for i in reversed(range(3000))]
    (block,) = blocks_of(
        ts.migrate(
            sketch(
                "0.41",
                "\n".join(["input t0 FLOAT[1]", *lines, "output t3000"]).replace("FP32", "FLOAT"),
            )
        )
    )
    assert [op.inputs[0] for op in block.operators] == [f"t{i}" for i in range(3000)]


def test_every_operator_that_an_operator_becomes_has_its_location():
    text = "const shift INT8[1] 0\n" + choice(
        "BOOL[]",
        "then_graph=a else_graph=b",
        "input v INT32[2]\nr INT32[2] = MUL v w shift | Mul",
        at="region",
    )
    fields = sketch("1.0", text).model_dump()
    fields["version"] = {"major": 1, "minor": 0, "patch": 0, "draft": True}
    for region in fields["regions"]:
        for op in region["blocks"][0]["operators"]:
            op["location"] = {"text": f"{op['op']}.py"}
    main, then, _ = blocks_of(ts.migrate(graph_class("1.0").model_validate(fields)))
    assert [op.location.text for op in main.operators] == ["COND_IF.py"]
    assert [(op.op, op.location.text) for op in then.operators] == [
        ("CONST", "CONST.py"),
        ("MUL", "MUL.py"),
    ]


def test_an_operator_that_a_rewrite_adds_has_the_location_of_its_cause():
    fields = sketch("1.0", unary("FP32[1]", "ABS x | Abs")).model_dump()
    fields["regions"][0]["blocks"][0]["operators"][0]["location"] = {"text": "net.py:7"}
    graph = graph_class("1.0").model_validate(fields)
    draft = thaw(graph, ts.Limits())
    (op,) = draft.operators("ABS")
    Emitter(draft, op).feed(0, reshape(op.input(0), (1, 1), "flat"))
    draft.settle()
    (block,) = blocks_of(freeze(draft, "1.0", graph.version.stamp))
    assert [op.location.text for op in block.operators] == ["net.py:7"] * 3


@pytest.mark.parametrize("case", REWRITES.values(), ids=REWRITES)
def test_mapped_data_migrates_like_bytes(case, tmp_path, monkeypatch):
    monkeypatch.setattr(mapping, "LARGE_FILE", 1)
    monkeypatch.setattr(binary_reader, "LARGE_DATA", 1)
    graph = sketch(case.source, case.text)
    ts.save(graph, tmp_path / "a.tosa")
    mapped = ts.load(tmp_path / "a.tosa", mapped=True)
    assert ts.dumps(ts.migrate(mapped, case.target)) == ts.dumps(ts.migrate(graph, case.target))


def test_weights_are_not_copied():
    graph = sketch("0.60", dense("INT8", "const w INT8[3,3] 2", "INT32") + "output sums")
    for target in ts.VERSIONS:
        assert tensor(ts.migrate(graph, target), "w").data is tensor(graph, "w").data


@pytest.mark.parametrize("source", ["0.41", "1.0"])
def test_a_reshape_to_rank_0_has_no_empty_tensor_in_0_90(source):
    graph = ts.migrate(sketch("0.80", REWRITES["reshape to rank 0"].text), source)
    migrated = ts.migrate(graph, "0.90")
    assert tensor(migrated, "y/shape").shape == (1,)
    assert ts.run(migrated, {"x": [7]})["y"].shape == ()
    assert ts.migrate(migrated, source) == graph


def test_a_shape_of_one_serves_rank_0_and_rank_1_in_0_90():
    text = "const s SHAPE[1] 1\ninput x INT8[1,1]\na INT8[] = RESHAPE x s\nb INT8[1] = RESHAPE x s"
    results = ts.run(ts.migrate(sketch("0.90", text + "\noutput a b")), {"x": [[7]]})
    assert [array.shape for array in results.values()] == [(), (1,)]


def test_a_bound_of_minus_zero_is_not_taken_for_an_earlier_zero():
    clamp = "CLAMP x | Clamp min_fp=FP32({}) max_fp=FP32(1)\n"
    text = f"input x FP32[1]\na FP32[1] = {clamp.format(0.0)}b FP32[1] = {clamp.format(-0.0)}"
    (block,) = blocks_of(ts.migrate(sketch("0.60", text + "\noutput a b"), "0.50"))
    assert [str(op.attribute.min_fp) for op in block.operators] == ["0.0", "-0.0"]


@pytest.mark.parametrize("target", ["0.60", "0.90"])
@pytest.mark.parametrize("sizes", ["65536,32768", f"{2**30},{2**30},{2**30}"])
def test_an_inferred_size_that_no_file_can_hold_is_refused(sizes, target):
    graph = sketch(
        "0.80", f"input x INT8[{sizes}]\ny INT8[-1] = RESHAPE x | Reshape new_shape=[-1]"
    )
    with pytest.raises(ts.MigrationError, match="does not fit in 32 bits"):
        ts.migrate(graph, target)
