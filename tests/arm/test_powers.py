"""On Arm's model, the form of an old POW in 1.0 gives what the old version demanded."""

import pytest

import tosa_schema as ts
from tests.powers import EDGES, OPERANDS, assert_close, demanded, power_of
from tosa_schema.spec.dtypes import FLOATS

pytestmark = pytest.mark.arm


@pytest.mark.parametrize(("bases", "exponents"), OPERANDS, ids=str)
@pytest.mark.parametrize("version", ["0.80", "0.90"])
@pytest.mark.parametrize("type", FLOATS)
def test_a_form_of_pow_agrees_with_the_reference_model(type, version, bases, exponents, arm):
    old, inputs = power_of(version, type, bases, exponents)
    got = arm.run(ts.migrate(old, "1.0", verify=False), inputs)["z"]
    want = demanded(version, type, bases or EDGES, exponents or EDGES)
    assert_close(got, want, ulps=5 if type == "FP32" else 1)
