import numpy as np
import pytest

from tosa_schema.codec.arrays import with_scales
from tosa_schema.numerics.reals import numbers_of, quantized, rounding_limit, scaled, ulp
from tosa_schema.numerics.samples import ANY, PLAIN, TELLING, Domain, draw, sample
from tosa_schema.numerics.tolerance import within_roundings
from tosa_schema.spec.dtypes import DTYPES, SCALED


@pytest.mark.parametrize("element", SCALED)
def test_a_quantized_tensor_stands_for_its_numbers(element):
    numbers = np.resize(np.float32([12, -8, 4, 0]), (2, 32))
    values, scales = quantized(numbers, element)
    assert (scaled(values, scales, element) == numbers).all()
    assert (numbers_of(with_scales(values, scales, SCALED[element])) == numbers).all()


@pytest.mark.parametrize(
    ("type", "limit"), [("FP16", 65520), ("FP8E4M3", 464), ("FP4E2M1", 7), ("MXINT8", 127.5 / 64)]
)
def test_rounding_overflows_half_a_step_above_the_greatest_value(type, limit):
    assert rounding_limit(type) == limit


def test_an_ulp_is_the_step_to_the_next_value():
    values = np.float16([1e-7, 0.3, 1, 1000])
    assert (ulp(values.astype(np.float64), DTYPES["FP16"]) == np.spacing(values)).all()


def test_two_roundings_explain_one_ulp():
    got = np.float16([1 + 2**-10, 1 + 2**-9])
    assert within_roundings(got, np.float16([1, 1]), DTYPES["FP16"], 2, None).tolist() == [1, 0]


def test_only_the_plain_rungs_end_in_zeros():
    random = np.random.default_rng(0)
    assert not draw(random, "INT32", 64, ANY, PLAIN[-1]).any()
    assert all(sample(random, "INT32", 64, ANY, rung, False).any() for rung in TELLING)


@pytest.mark.parametrize("rung", TELLING + PLAIN)
def test_every_rung_keeps_to_a_domain(rung):
    numbers = sample(np.random.default_rng(0), "INT32", 64, Domain(3, 9), rung, False)
    assert 3 <= numbers.min() <= numbers.max() <= 9
