"""Before 1.0 ARGMAX treats NaN in ways that the builder cannot ask for."""

from math import inf, nan

import pytest

from tests.ops.single import run_one

ROWS = [[9, nan, 1, 2, 0], [1, 7, 3, 4, nan], [1, 9, 2, 3, 4], [9, 1, nan, -inf, -inf]]


@pytest.mark.parametrize(("version", "want"), [("0.70", [0, 1, 1, 0]), ("0.80", [3, 4, 1, 3])])
def test_nan_is_skipped_or_restarts_the_search(version, want):
    got = run_one("ARGMAX", [("FP32", ROWS)], ("INT32", (4,)), "Axis axis=1", version)
    assert got.tolist() == want
