from difflib import ndiff

import pytest

import tosa_schema as ts
from tests.samples import draft_tour, tour
from tests.sketch import sketch
from tosa_schema.render.listing import listing
from tosa_schema.render.neighbours import narrowed
from tosa_schema.render.outline import outline_of

CHAIN = """
    input x INT32[2]
    const one INT32[1] 1
    a INT32[2] = ADD x one
    b INT32[2] = ABS a
    c INT32[2] = CLZ b
    d INT32[2] = SUB c one
    output d
"""


def lines(graph, around=None, block=None, steps=1):
    outline = outline_of(graph, ts.Limits())
    if around is not None:
        [outline] = narrowed([outline], around, block, steps)
    return list(listing(outline, numbered=around is not None))


def changed(first, second):
    return [line for line in ndiff(lines(first), lines(second)) if line[0] in "+-"]


def test_a_line_for_each_operator_with_small_constants_inside():
    assert lines(sketch("0.80", CHAIN)) == [
        "valid TOSA 0.80",
        "block main",
        "  input x: INT32[2]",
        "  a: INT32[2] = ADD(x, INT32[1]{1})",
        "  b: INT32[2] = ABS(a)",
        "  c: INT32[2] = CLZ(b)",
        "  d: INT32[2] = SUB(c, INT32[1]{1})",
        "  output d: INT32[2]",
    ]


@pytest.mark.parametrize("version", ts.VERSIONS)
def test_parameters_and_branches_read_alike_in_every_version(version):
    shown = lines(tour(version))
    assert "  row: FP32[1,3] = SLICE(bounded, start=[1,0], size=[1,3])" in shown
    loop = shown.index("  left: INT32[], grown: FP32[2,3] = WHILE_LOOP(steps, rows)")
    assert shown[loop + 1 : loop + 3] == ["    cond_graph more", "      input count: INT32[]"]


@pytest.mark.parametrize(
    ("declaration", "contents"),
    [
        ("INT4[9] -7 3", "-7 to 3"),
        ("INT48[9] 5", "all 5"),
        ("BOOL[9] 0 1", "false to true"),
        ("FP16[9] 0.1 nan -inf", "-inf to 0.1 and nan"),
        ("BF16[9] nan", "all nan"),
        ("INT64[9] -4294967296 1", "-4294967296 to 1"),
        ("BS32_FP8UE8M0_FP4E2M1[64] 1 -6", "-6.0 to 1.0, scales 1.0 to 2.0"),
    ],
)
def test_a_large_constant_is_summed_up(declaration, contents):
    shown = lines(sketch("1.1", f"const w {declaration}\noutput w"))
    assert shown[2].startswith(f"  w: {declaration.split()[0]} = CONST({contents}, crc32 ")


def test_the_range_covers_all_of_a_very_large_constant():
    graph = sketch("1.0", "const w INT4[600001] " + "0 " * 600000 + "-5\noutput w")
    assert "CONST(-5 to 0, " in lines(graph)[2]


def test_an_unknown_size_and_a_computed_shape():
    assert "  input x: FP32[?,3]" in lines(sketch("1.1", "input x FP32[-1,3]\noutput x"))
    assert "  flat: INT64[6] = RESHAPE(wide, shape=count)" in lines(draft_tour())


def test_a_fault_stands_under_its_operator_or_tensor():
    text = "input x INT16[2]\ninput z INT8[0]\ny INT16[2] = ADD x x\noutput y"
    shown = [line.split(":")[0].strip() for line in lines(sketch("0.60", text))]
    assert shown[0] == "invalid TOSA 0.60, 2 errors"
    assert shown[3:7] == ["input z", "^ error InvalidDimension", "y", "^ error WrongInputType"]


def test_a_variable_shows_its_initial_value():
    graph = sketch("0.80", "variable v FP32[2] 0.5\ny FP32[2] = IDENTITY v\noutput y")
    assert "  variable v: FP32[2] = {0.5,0.5}" in lines(graph)


def test_a_branch_that_calls_itself_is_listed_once():
    call = "y BOOL[] = COND_IF c c | CondIf then_branch=again else_branch=again\noutput y"
    shown = lines(sketch("0.80", f"input c BOOL[]\n{call}\nblock again\ninput c BOOL[]\n{call}"))
    assert sum(line.endswith("again (listed above)") for line in shown) == 3


def test_the_listing_depends_on_neither_format_nor_order_of_declarations():
    graph = tour("1.0")
    fields = graph.model_dump()
    block = fields["regions"][0]["blocks"][0]
    block["tensors"] = block["tensors"][::-1]
    for other in graph.model_validate(fields), ts.loads(ts.dumps(graph, "flatc")):
        assert changed(graph, other) == []


def test_a_new_operator_changes_no_line_but_its_own_and_its_users():
    longer = CHAIN.replace("b INT32[2] = ABS a", "n INT32[2] = ABS a\nb INT32[2] = ABS n")
    assert len(changed(sketch("0.80", CHAIN), sketch("0.80", longer))) == 3


def test_one_changed_weight_shows_even_within_the_range():
    def weights(middle):
        return sketch("1.0", f"const w INT8[9] -9 {middle} 9 0 0 0 0 0 0\noutput w")

    assert len(changed(weights(1), weights(2))) == 2


def test_a_name_cannot_pass_for_anything_else():
    graph = sketch("0.80", "input x INT8[1]\noutput x")
    fields, name = graph.model_dump(), "a\n  output b\x1b[0m"
    fields["regions"][0]["blocks"][0].update(inputs=[name], outputs=[name])
    fields["regions"][0]["blocks"][0]["tensors"][0]["name"] = name
    assert lines(graph.model_validate(fields))[2:] == [
        rf"  {side} 'a\n  output b\x1b[0m': INT8[1]" for side in ("input", "output")
    ]


@pytest.mark.parametrize(
    ("around", "steps", "numbers"),
    [
        ("b", 1, [1, 2, 3]),
        ("2", 0, [2]),
        ("CLZ", 1, [2, 3, 4]),
        ("x", 2, [1, 2]),
        ("a", 1, [1, 2]),  # not the other user of its constant
        ("one", 1, [0, 1, 4]),
    ],
)
def test_around_a_tensor_or_an_operator(around, steps, numbers):
    shown = lines(sketch("0.80", CHAIN), around, steps=steps)
    assert [int(line[3]) for line in shown if line.startswith("  [")] == numbers


def test_around_looks_into_branches():
    assert lines(tour("0.80"), "after")[1] == "block main/step"
    assert "SUB(" in lines(tour("0.80"), "1", block="step", steps=0)[3]


def test_around_an_unknown_name():
    with pytest.raises(ts.UsageError, match="no tensor or operator 'poled'; the nearest: 'pooled'"):
        lines(tour("0.80"), "poled")
    with pytest.raises(ts.UsageError, match="no operator 7; it has 5 operators"):
        lines(sketch("0.80", CHAIN), "7")
