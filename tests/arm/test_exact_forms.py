"""Arm's model gives the old results for the forms of ARGMAX and the shifts."""

from itertools import product

import pytest

import tosa_schema as ts
from tests.migrations.test_argmax import ROWS, WAYS, indices, search
from tests.migrations.test_shifts import SIDES, VALUES, shift, shifted
from tosa_schema.spec.dtypes import FLOATS, dtype_of

pytestmark = pytest.mark.arm


@pytest.mark.parametrize(("way", "type"), [*product(WAYS, FLOATS)])
def test_argmax_on_nan_infinities_and_zeros(way, type, arm):
    old = search(way, type)
    # The model runs 1.0, so the forms for older versions are taken there as they stand.
    form = ts.migrate(old, "0.90" if WAYS[way] == "1.0" else "1.0")
    new = ts.migrate(form, "1.0", plain_operators=True)
    assert arm.run(new, {"x": ROWS.astype(dtype_of(type))})["y"].tolist() == indices(old)


@pytest.mark.parametrize(("side", "type"), [*product(SIDES, VALUES)])
def test_shifts_by_up_to_31(side, type, arm):
    inputs, want = shifted(side, type)
    assert (arm.run(ts.migrate(shift(side, type), "1.0"), inputs)["y"] == want).all()
