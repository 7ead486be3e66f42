"""Each difference is one entry, at the place where it begins."""

import json

import pytest
from click.testing import CliRunner

import tosa_schema as ts
from tests.executor.graphs import COUNTDOWN, CUSTOM, TOTAL
from tests.samples import tour
from tests.sketch import sketch
from tests.validator import examples
from tosa_schema.builder import Builder
from tosa_schema.cli import command_line


def chain(steps, prefix="t"):
    """A number stands for an ADD of that constant."""
    lines, last = ["input x FP32[4]"], "x"
    for index, step in enumerate(steps):
        name = "y" if index == len(steps) - 1 else f"{prefix}{index}"
        if isinstance(step, int):
            lines += [f"const c{index} FP32[4] {step}", f"{name} FP32[4] = ADD {last} c{index}"]
        else:
            lines.append(f"{name} FP32[4] = {step} {last}")
        last = name
    return sketch("0.80", "\n".join([*lines, "output y"]))


def messages(a, b):
    return [difference.message for difference in ts.diff(a, b)]


def test_spelling_does_not_count():
    assert ts.diff(tour("0.41"), tour("0.90")) == ()
    assert messages(tour("0.41"), tour("1.0")) == [
        "FULLY_CONNECTED is replaced by RESHAPE + CONV2D + RESHAPE"
    ]
    assert ts.diff(chain([1, "ABS", 2]), chain([1, "IDENTITY", "ABS", 2], "other")) == ()


@pytest.mark.parametrize(
    ("example", "message"),
    [
        (examples.CONV("input_zp=3 -> input_zp=0"), "input_zp is 3, now 0"),
        (
            examples.CONV("INT32[4] 0 -> INT32[4] 0 2 0 -7"),
            "the constant 'b' (bias) differs in 2 of 4 elements: [1] is 0, now 2, "
            "and the largest gap is 7",
        ),
        (
            examples.CONV("INT32[4] 0 -> INT32[4] 0 2 0 0"),
            "the constant 'b' (bias) differs in 1 of 4 elements: [1] is 0, now 2",
        ),
        (examples.ABS("y INT32 -> y INT8"), "the result is INT32 [2,3], now INT8 [2,3]"),
        (examples.ABS("[2,3] -> [4,3]"), "the input 'x' INT32 [2,3] is now 'x' INT32 [4,3]"),
        (
            examples.ABS("output y -> output y x"),
            "only the second graph has the output 'x' INT32 [2,3]",
        ),
        (examples.ADD("ADD a b -> ADD b a"), "takes 'a', 'b', now 'b', 'a'"),
        (examples.ADD("ADD a b -> ADD a a"), "takes 'b', now 'a'"),
        (COUNTDOWN("ADD -> SUB"), "ADD is replaced by SUB"),
        (COUNTDOWN("zero INT32[] 0 -> zero INT32[] 2"), "the constant 'zero' (input2) is 0, now 2"),
        (examples.IF("output p -> m INT32[2] = ADD p a; output m"), "CONST is replaced by ADD"),
        (CUSTOM("=offset -> =other"), "operator_name is offset, now other"),
        (
            TOTAL("FP32[2] 10 -> FP32[2]"),
            "the variable 'total' has an initial value only in the first graph",
        ),
    ],
)
def test_one_change_is_one_entry(example, message):
    assert messages(example.twin(), example.faulty()) == [message]


def test_a_change_in_a_branch_is_located_there():
    (found,) = ts.diff(COUNTDOWN.twin(), COUNTDOWN("ADD -> SUB").faulty())
    assert (found.first.block, found.first.operator_index) == ("body", 2)
    assert (found.second.operator, found.second.tensor) == ("SUB", "f")


@pytest.mark.parametrize("steps", [["ABS", "TANH"] * 150, list(range(300))])
def test_separate_changes_in_a_chain(steps):
    changed = [*steps[:50], "EXP", *steps[50:121], *steps[122:200], "LOG", *steps[201:]]
    added, removed, replaced = ts.diff(chain(steps), chain(changed, "other"))
    assert (added.first, added.second.tensor, added.message) == (None, "other50", "EXP is added")
    assert (removed.second, removed.message.endswith("is removed")) == (None, True)
    assert (replaced.first.tensor, replaced.second.operator) == ("t200", "LOG")


def test_a_long_chain_of_one_operator():
    steps = ["ABS"] * 3000
    assert messages(chain(steps), chain([*steps, "ABS"])) == ["ABS is added"]
    assert messages(chain(steps), chain([*steps[:99], "EXP", *steps[100:]])) == [
        "ABS is replaced by EXP"
    ]


def test_changed_neighbours_are_entries_of_their_own():
    assert len(ts.diff(chain(list(range(40))), chain(list(range(40, 80))))) == 40


def test_many_equal_operators_side_by_side():
    def wide(changed):
        lines = [f"t{i} FP32[1] = {'EXP' if i in changed else 'ABS'} x" for i in range(200)]
        join = f"y FP32[200] = CONCAT {' '.join(f't{i}' for i in range(200))} | Axis"
        return sketch("0.80", "\n".join(["input x FP32[1]", *lines, join, "output y"]))

    assert [d.second.operator_index for d in ts.diff(wide(()), wide((5, 70)))] == [5, 70]


def test_the_command(tmp_path):
    def run(*arguments):
        return CliRunner().invoke(command_line, ["diff", *arguments], catch_exceptions=False)

    a, b = str(tmp_path / "a.tosa"), str(tmp_path / "b.json")
    ts.save(chain(["ABS"]), a)
    ts.save(chain(["ABS", "EXP"]), b)
    assert (run(a, a).exit_code, run(a, a).stdout) == (0, "")
    assert run(a, b).stdout == "block main, operator 1 EXP, tensor 'y': EXP is added\n"
    result = run(a, b, "--json")
    (entry,) = json.loads(result.stdout)
    assert (result.exit_code, entry["first"], entry["second"]["operator_index"]) == (1, None, 1)
    assert run(a, str(tmp_path / "missing")).exit_code == 2


def test_a_side_branch_is_named_with_the_operator_that_takes_it():
    def network(body):
        b = Builder()
        b.output("y", b.abs(body(b, b.input("x", "FP32", [4]))))
        return b.build()

    plain = network(lambda b, x: b.clamp(x, 0, 9))
    swish = network(lambda b, x: b.mul(b.mul(x, b.clamp(b.add(x, 3), 0, 6)), 1 / 6))
    gated = network(lambda b, x: b.mul(b.clamp(x, 0, 9), b.sigmoid(b.exp(x))))
    assert [d.message for d in ts.diff(plain, swish)] == [
        "CLAMP is replaced by ADD + CLAMP + MUL + MUL"
    ]
    assert [d.message for d in ts.diff(gated, plain)] == ["EXP + SIGMOID + MUL is removed"]


def test_a_changed_operator_and_one_behind_it_are_two_entries():
    clamp = "input x INT8[4]\nc INT8[4] = CLAMP x | Clamp min_int=0 max_int={}\n"
    short = sketch("0.70", clamp.format(5).replace("c INT8", "y INT8") + "output y")
    long = sketch("0.70", clamp.format(6) + "y INT8[4] = BITWISE_NOT c\noutput y")
    assert messages(short, long) == ["max_val is 5, now 6", "BITWISE_NOT is added"]
    assert messages(long, short) == ["max_val is 6, now 5", "BITWISE_NOT is removed"]


def test_an_operator_between_two_changes_is_in_neither():
    short, long = chain(["LOG", "ABS"]), chain(["ABS", 2])
    assert messages(short, long) == ["LOG is removed", "ADD is added"]
    assert messages(long, short) == ["LOG is added", "ADD is removed"]
