"""The recipes of the operators on shapes. The entries are known, and so kept in range."""

from tosa_schema.builder import Value
from tosa_schema.strategies.drawing import Drawing, entries
from tosa_schema.strategies.ordinary import Recipe, Results, Types, ordinary, recipe

_LONGEST = 16  # at level 8K
_LARGEST = 2**20


def _taking(least: int = -_LARGEST, greatest: int = _LARGEST, longest: int = _LONGEST) -> Recipe:
    return Recipe(
        takes=lambda item, types: (
            item.shape[0] <= longest
            # One that was left out comes back as 1, 2, 3 and so on.
            and (item.value is None or all(least <= n <= greatest for n in entries(item.value)))
        )
    )


recipe("ADD_SHAPE DIV_SHAPE MAX_SHAPE MIN_SHAPE MUL_SHAPE SUB_SHAPE", _taking())(ordinary)
recipe("DIV_CEIL_SHAPE DIV_FLOOR_SHAPE MOD_SHAPE", _taking(0))(ordinary)
recipe("LOG2_CEIL_SHAPE LOG2_FLOOR_SHAPE", _taking(1))(ordinary)
recipe("EXP2_SHAPE", _taking(0, 20))(ordinary)


@recipe("CONCAT_SHAPE", _taking(longest=_LONGEST // 2))
def _concat(d: Drawing, op: str, x: Value, types: Types) -> Results:
    return d.b.concat_shape([x, d.integers(x.shape[0], 1, 8)])


@recipe("SLICE_SHAPE", _taking())
def _slice(d: Drawing, op: str, x: Value, types: Types) -> Results:
    start = d.integer(0, x.shape[0] - 1)
    return d.b.slice_shape(x, start, d.integer(1, x.shape[0] - start))


@recipe("ASSERT_EQUAL_SHAPE", _taking()._replace(rows_like="EXP2_SHAPE"))
def _assert(d: Drawing, op: str, x: Value, types: Types) -> Results:
    broadcasts = d.flag()
    others = [1 if broadcasts and d.flag() else entry for entry in entries(x)]
    d.b.assert_equal_shape(x, others, allow_broadcast=broadcasts)
    return ()
