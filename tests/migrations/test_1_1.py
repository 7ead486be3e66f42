"""What is particular to the step between 1.0 and 1.1. Its single forms are in `cases_1_1.py`."""

import itertools
import random
import re

import pytest

import tosa_schema as ts
from tests.migrations import cases_1_1 as cases
from tests.migrations.case_types import unary
from tests.migrations.cases import choice
from tests.sketch import blocks_of, kinds, sketch, tensor
from tosa_schema.migrations import MigrationWarning
from tosa_schema.models import graph_class

_TYPES = ("BOOL", "INT8", "INT16", "INT32", "INT48", "INT64", "FP16", "BF16", "FP32")
_FACTORS = ("INT8", "INT16", "FP16", "BF16", "FP32", cases.E4, cases.E5)
_SUMS = ("INT32", "FP16", "BF16", "FP32")
_ONLY_IN_1_1 = "INT64|BS32|ARGMIN|ROW_GATHER|MATMUL_T|unsigned"
SAMPLES = 400


def obstacles(text, target="1.0"):
    with pytest.raises(ts.MigrationError) as caught:
        ts.migrate(sketch("1.1", text), target)
    return [
        (obstacle.where.split(" (")[0], obstacle.feature) for obstacle in caught.value.obstacles
    ]


def combinations_of_types():
    types, weights = (*_TYPES, cases.E4), (*_FACTORS, cases.FP4)
    for before, after in itertools.product(types, types):
        yield cases.cast(before, after)
        yield cases.unsigned(before, after)
        yield cases.argmin(before, result=after)
        yield cases.row_gather(before, indices=f"const i {after}[2,3] 1")
        yield f"const c {before}[32] 1\nd {after}[32] = CAST c | Cast\ny INT32[32] = CAST d | Cast"
    for a, b, result in itertools.product(_FACTORS, weights, _SUMS):
        for kind in ("MATMUL", "MATMUL_T"):
            yield cases.product(kind, f"{a}[2,32]", f"{b}[32,32]", f"{result}[2,32]")
        yield cases.product("MATMUL", f"{a}[1,2,32]", f"{b}[1,32,32]", f"{result}[1,2,32]")
        for kind, accumulator in itertools.product(("CONV2D", "DEPTHWISE_CONV2D"), _SUMS):
            yield cases.convolution(a, b, result, accumulator, kind)


def test_no_combination_of_types_changes_its_verdict():
    texts, reached = list(combinations_of_types()), 0
    for text in random.Random(0).sample(texts, SAMPLES):
        graph = sketch("1.1", text)
        valid = ts.validate(graph).ok
        try:
            assert ts.validate(ts.migrate(graph)).ok == valid, text
            reached += valid
        except ts.MigrationError as error:
            assert not (valid and "could not show" in str(error)), text
            assert "cannot hold the value" not in str(error)
    assert reached > 30


@pytest.mark.parametrize("name", cases.HIDDEN_BY_A_NEW_TYPE)
def test_a_fault_does_not_leave_with_a_type(name):
    text = cases.HIDDEN_BY_A_NEW_TYPE[name]
    assert not ts.validate(sketch("1.1", text)).ok
    assert obstacles(text)


def test_all_obstacles_come_at_once_and_unknown_sizes_only_at_their_source():
    text = """
        input x FP32[-1,4]\ninput n INT64[-1]\ninput u INT32[2]
        rows SHAPE[1] = DIM x | Dim axis=0\nconst four SHAPE[1] 4
        count SHAPE[1] = MUL_SHAPE rows four | MulShape\nflat FP32[-1] = RESHAPE x count | Reshape
        twice INT64[-1] = ADD n n | Add\nf FP32[2] = CAST u | Cast input_unsigned=True
        output flat f
    """
    assert obstacles(text) == [
        ("input 'x'", "an unknown size in [?,4]"),
        ("input 'n'", "an unknown size in [?]"),
        ("ADD", "the type INT64"),
        ("CAST", "an unsigned CAST from INT32 to FP32"),
    ]
    with pytest.raises(ts.MigrationError, match="specialize FILE --batch N -o OUT"):
        ts.migrate(sketch("1.1", text))


def test_an_unknown_size_within_a_graph_is_refused_too():
    text = "input x FP32[2]\nh FP32[-1] = ABS x | Abs\ny FP32[-1] = ABS h | Abs\noutput y"
    assert [where for where, _ in obstacles(text, "0.80")][:1] == ["tensor 'h'"]


def test_an_export_that_has_only_unknown_sizes_of_1_1_keeps_them():
    regions = sketch("1.0", unary("FP32[-1]", "ABS x | Abs")).regions
    export = graph_class("1.0")(version={"major": 1, "minor": 1, "patch": 0}, regions=regions)
    with pytest.warns(MigrationWarning, match="specialize FILE --batch N -o OUT"):
        assert ts.normalize(ts.migrate(export, "0.80")).inputs[0].shape == (-1,)


def test_dim_of_an_unknown_size_is_not_folded_on_the_way_up():
    text = "input x INT8[-1]\nn SHAPE[1] = DIM x | Axis axis=0\ny INT8[-1] = TILE x n\noutput y"
    with pytest.raises(ts.MigrationError, match="cannot be worked out"):
        ts.migrate(sketch("0.90", text), "1.1")


@pytest.mark.parametrize("case", cases.REWRITES.values(), ids=cases.REWRITES)
def test_each_operator_of_a_form_has_the_location_of_its_cause(case):
    fields = sketch("1.1", case.text).model_dump()
    causes = {}
    for op in fields["regions"][0]["blocks"][0]["operators"]:
        op["location"] = {"text": f"{op['outputs']}.py"}
        causes |= dict.fromkeys(op["outputs"], op["location"]["text"])
    (block,) = blocks_of(ts.migrate(graph_class("1.1").model_validate(fields)))
    for op in block.operators:
        assert op.location.text == causes[op.outputs[0].partition("/")[0]]


@pytest.mark.parametrize("case", cases.REWRITES.values(), ids=cases.REWRITES)
def test_a_form_leaves_no_constant_unused(case):
    (block,) = blocks_of(ts.migrate(sketch("1.1", case.text)))
    used = {name for op in block.operators for name in op.inputs}
    assert {t.name for t in (*block.tensors, *block.shapes)} <= {*used, *block.outputs, "like"}


def test_1_1_is_stamped_as_a_draft_and_never_the_default():
    graph = sketch("1.0", unary("FP32[2]", "ABS x | Abs"))
    for target in ("1.1", "1.1.0"):
        assert str((new := ts.migrate(graph, target)).version.stamp) == "1.1.0-draft"
    assert ts.migrate(new) == ts.migrate(new, "latest") == graph


def test_going_up_no_combination_of_types_becomes_valid():
    texts = [text for text in combinations_of_types() if not re.search(_ONLY_IN_1_1, text)]
    hidden = 0
    for text in random.Random(0).sample(texts, SAMPLES):
        graph = sketch("1.0", text)
        valid = ts.validate(graph).ok
        try:
            assert ts.validate(ts.migrate(graph, "1.1", verify=False)).ok == valid, text
        except ts.MigrationError:
            assert not valid, text
            hidden += 1
    assert hidden > 5


def test_a_branch_that_uses_its_callers_tensors_is_not_mended_in_silence():
    body = "input v INT32[2]\nr INT32[2] = ADD v w | Add"
    graph = sketch("1.1", choice("BOOL[]", "then_graph=a else_graph=b", body, body, "region"))
    with pytest.warns(MigrationWarning, match="which 1.1 forbids"):
        assert ts.validate(ts.migrate(graph)).ok


def test_forms_within_a_branch():
    body = "input v INT32[2]\nl INT64[2] = CAST v | Cast\nr INT32[2] = CAST l | Cast"
    graph = sketch("1.1", choice("BOOL[]", "then_graph=a else_graph=b", body, body, "region"))
    assert kinds(migrated := ts.migrate(graph)) == ["COND_IF", *["IDENTITY"] * 4]
    assert ts.verify(graph, migrated).proved


def test_shapes_fold_in_any_order_and_in_one_pass():
    count = 3000
    lines = [f"s{i + 1} SHAPE[1] = MAX_SHAPE s{i} s{i} | MaxShape" for i in reversed(range(count))]
    text = "\n".join([*lines, "const s0 SHAPE[1] 3\n"])
    graph = sketch("1.1", text + unary("INT8[2]", f"TILE x s{count} | Tile", "INT8[6]"))
    (block,) = blocks_of(ts.migrate(graph))
    assert [op.op for op in block.operators] == ["CONST_SHAPE", "TILE"]


def test_shapes_on_a_cycle_are_refused():
    text = "a SHAPE[1] = EXP2_SHAPE b | Exp2Shape\nb SHAPE[1] = EXP2_SHAPE a | Exp2Shape"
    assert obstacles(text) == [("EXP2_SHAPE", "'b' has no value")]


def test_a_zero_point_that_is_an_input_is_cast():
    text = cases.convolution(cases.E4, "FP32", "FP32", "FP32")
    graph = sketch("1.1", text.replace(f"const za {cases.E4}[1] 0", f"input za {cases.E4}[1]"))
    assert kinds(migrated := ts.migrate(graph)) == ["CAST", "CAST", "CONV2D"]
    assert ts.validate(migrated).ok


def test_block_scaled_weights_with_two_users_stay_one_constant():
    text = cases.product("MATMUL_T", "FP32[1,3,32]", f"{cases.FP4}[1,2,32]", "FP32[1,3,2]")
    migrated = ts.migrate(sketch("1.1", text + "z FP32[1,3,2] = MATMUL_T x b za zb\noutput z"))
    (block,) = blocks_of(migrated)
    assert [t.name for t in block.tensors if len(t.data or b"") > 8] == ["b"]
    assert tensor(migrated, "b").type == "FP32"


def test_a_row_count_cannot_make_a_migration_allocate_without_bound():
    text = cases.row_gather("INT8", 2**29)
    with pytest.raises(ts.LimitError, match="memory_bytes"):
        ts.migrate(sketch("1.1", text))
