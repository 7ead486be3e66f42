"""Each shape operator is folded by itself, so that no two mistakes can cancel."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.sketch import kinds, sketch

_DIVIDED = ([0, 1, 5, 6, 7, 7], [3, 3, 3, 3, 3, 1])
_SIGNED = ([7, -2, 3], [3, 5, -4])
_POWERS = ([1, 2, 3, 4, 5, 8],)
FOLDED = [
    ("1.1", "ADD", _SIGNED, [10, 3, -1]),
    ("1.1", "SUB", _SIGNED, [4, -7, 7]),
    ("1.1", "MUL", _SIGNED, [21, -10, -12]),
    ("1.1", "MAX", _SIGNED, [7, 5, 3]),
    ("1.1", "MIN", _SIGNED, [3, -2, -4]),
    ("1.1", "DIV_FLOOR", _DIVIDED, [0, 0, 1, 2, 2, 7]),
    ("1.1", "DIV_CEIL", _DIVIDED, [0, 1, 2, 2, 3, 7]),
    ("1.1", "MOD", _DIVIDED, [0, 1, 2, 0, 1, 0]),
    ("1.1", "EXP2", ([0, 1, 3, 62],), [1, 2, 8, 2**62]),
    ("1.1", "LOG2_CEIL", _POWERS, [0, 1, 2, 2, 3, 3]),
    ("1.1", "LOG2_FLOOR", _POWERS, [0, 1, 1, 2, 2, 3]),
    ("1.1", "CONCAT", ([1], [2, 3], [4]), [1, 2, 3, 4]),
    ("0.90", "ADD", _SIGNED, [10, 3, -1]),
    ("0.90", "SUB", _SIGNED, [4, -7, 7]),
    ("0.90", "MUL", _SIGNED, [21, -10, -12]),
    ("0.90", "DIV", _DIVIDED, [0, 0, 1, 2, 2, 7]),
    ("0.90", "CONCAT", ([1], [2, 3], [4]), [1, 2, 3, 4]),
]
_DIVISIONS = [("1.1", "DIV_FLOOR"), ("1.1", "DIV_CEIL"), ("1.1", "MOD"), ("0.90", "DIV")]
UNPREDICTABLE = [
    *[(*division, pair) for division in _DIVISIONS for pair in (([-1], [2]), ([1], [0]))],
    ("1.1", "EXP2", ([-1],)),
    ("1.1", "EXP2", ([63],)),
    ("1.1", "LOG2_CEIL", ([0],)),
    ("1.1", "LOG2_FLOOR", ([0],)),
    ("1.1", "ADD", ([2**62], [2**62])),
    ("1.1", "MUL", ([2**32], [2**31])),
]


def computing(version, name, operands, length):
    """The graph works out the shape m, and does nothing with it."""
    names = "abc"[: len(operands)]
    lines = [
        f"const {n} SHAPE[{len(entries)}] {' '.join(map(str, entries))}"
        for n, entries in zip(names, operands, strict=True)
    ]
    table = f"| {name.title().replace('_', '')}Shape" if version == "1.1" else ""
    lines.append(f"m SHAPE[{length}] = {name}_SHAPE {' '.join(names)} {table}")
    return sketch(version, "\n".join([*lines, "input x INT8[1]\noutput x"]))


def folded(graph):
    migrated = ts.migrate(graph, "1.0")
    assert kinds(migrated) == []
    (shape,) = (s for s in migrated.regions[0].blocks[0].shapes if s.name == "m")
    return np.frombuffer(shape.data, "<i8").tolist()


@pytest.mark.parametrize(("version", "name", "operands", "result"), FOLDED)
def test_a_result(version, name, operands, result):
    assert folded(computing(version, name, operands, len(result))) == result


@pytest.mark.parametrize(("version", "name", "operands"), UNPREDICTABLE)
def test_an_unpredictable_result_is_refused(version, name, operands):
    with pytest.raises(ts.MigrationError, match=f"{name}_SHAPE"):
        ts.migrate(computing(version, name, operands, 1), "1.0", verify=False)


def sliced(start, size, length):
    text = f"""const a SHAPE[3] 5 6 7\nconst start INT32[1] {start}\nconst size INT32[1] {size}
        m SHAPE[{length}] = SLICE_SHAPE a start size | SliceShape\ninput x INT8[1]\noutput x"""
    return sketch("1.1", text)


@pytest.mark.parametrize(("start", "result"), [(0, [5]), (0, [5, 6, 7]), (1, [6, 7]), (2, [7])])
def test_a_slice(start, result):
    assert folded(sliced(start, len(result), len(result))) == result


@pytest.mark.parametrize(("start", "size"), [(-1, 1), (0, 0), (1, 3), (3, 1)])
def test_a_slice_outside_its_shape_is_refused(start, size):
    with pytest.raises(ts.MigrationError, match=f"start {start} and size {size} in a shape"):
        ts.migrate(sliced(start, size, size))


def measured(axis):
    return sketch("1.1", f"input x INT8[2,3,4]\nm SHAPE[1] = DIM x | Dim axis={axis}\noutput x")


def test_a_dim():
    assert [folded(measured(axis)) for axis in range(3)] == [[2], [3], [4]]


@pytest.mark.parametrize("axis", [-1, 3])
def test_a_dim_of_no_axis_is_refused(axis):
    with pytest.raises(ts.MigrationError, match=f"axis {axis} of an input of rank 3"):
        ts.migrate(measured(axis))


@pytest.mark.parametrize(
    ("other", "broadcast", "holds"),
    [
        ("1 3", False, True),
        ("4 3", False, False),
        ("4 3", True, True),
        ("1 1", True, True),
        ("1 2", True, False),
    ],
)
def test_an_assertion_goes_only_if_it_holds(other, broadcast, holds):
    text = f"""const a SHAPE[2] 1 3\nconst b SHAPE[2] {other}\ninput x INT8[1]\noutput x
        = ASSERT_EQUAL_SHAPE a b | AssertEqualShape allow_broadcast={broadcast}"""
    if holds:
        assert kinds(ts.migrate(sketch("1.1", text))) == []
    else:
        with pytest.raises(ts.MigrationError, match="the unequal shapes"):
            ts.migrate(sketch("1.1", text))


def test_only_0_90_joins_an_empty_shape():
    assert folded(computing("0.90", "CONCAT", ([1], [], [2]), 2)) == [1, 2]
    with pytest.raises(ts.MigrationError, match="an empty input"):
        ts.migrate(computing("1.1", "CONCAT", ([1], [], [2]), 2), "1.0", verify=False)


def test_a_tensor_is_not_joined_as_a_shape():
    text = "const a INT32[1] 1\nm SHAPE[1] = CONCAT_SHAPE a | ConcatShape\noutput a"
    with pytest.raises(ts.MigrationError, match=r"'a' is INT32 \[1\]"):
        ts.migrate(sketch("1.1", text), "1.0", verify=False)


def test_a_shape_cannot_double_without_end():
    lines = ["input x INT8[1]\noutput x\nconst s0 SHAPE[1] 1"]
    lines += [f"s{n + 1} SHAPE[{2 << n}] = CONCAT_SHAPE s{n} s{n} | ConcatShape" for n in range(20)]
    assert kinds(ts.migrate(sketch("1.1", "\n".join(lines[:5])), "1.0", verify=False)) == []
    with pytest.raises(ts.MigrationError, match=r"a shape of more than \d+ entries"):
        ts.migrate(sketch("1.1", "\n".join(lines)), "1.0", verify=False)
