"""Kernels where a shortcut in numpy would not give the specification's value."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.ops.single import run_one
from tests.sketch import sketch


def transform(op, *parts, inverse=False):
    """On one batch of `parts`, and a second of ones that must stay finite."""
    height, width = parts[0].shape
    result = f"FP32[2,{height},{width if op == 'FFT2D' else width // 2 + 1}]"
    arrays = {f"x{n}": np.stack([part, np.ones_like(part)]) for n, part in enumerate(parts)}
    lines = [f"input {name} FP32[2,{height},{width}]" for name in arrays]
    table = f"FFT inverse={inverse}" if op == "FFT2D" else "RFFT"
    lines += [f"r {result}, i {result} = {op} {' '.join(arrays)} | {table}", "output r i"]
    outputs = np.stack(list(ts.run(sketch("0.90", "\n".join(lines)), arrays).values()))
    assert np.isfinite(outputs[:, 1]).all()
    return outputs[:, 0]


def by_the_specification(real, imaginary, sign):
    height, width = real.shape
    sums = np.zeros((2, height, width))
    with np.errstate(invalid="ignore"):
        for oy, ox, iy, ix in np.ndindex(height, width, height, width):
            a = sign * 2 * np.pi * (iy * oy % height / height + ix * ox % width / width)
            sums[0, oy, ox] += real[iy, ix] * np.cos(a) + imaginary[iy, ix] * np.sin(a)
            sums[1, oy, ox] += -real[iy, ix] * np.sin(a) + imaginary[iy, ix] * np.cos(a)
    return sums


@pytest.mark.parametrize("specials", [[np.nan], [np.inf], [np.inf, np.inf], [np.inf, -np.inf]])
@pytest.mark.parametrize("seed", range(3))
def test_a_fourier_sum_has_a_product_with_every_input(specials, seed):
    rng = np.random.default_rng(seed)
    parts = rng.integers(-9, 9, (2, 2, 4)).astype(np.float64)
    parts[seed % 2].flat[rng.choice(8, len(specials), replace=False)] = specials
    for inverse in (False, True):
        want = by_the_specification(*parts, -1 if inverse else 1)
        np.testing.assert_allclose(transform("FFT2D", *parts, inverse=inverse), want, atol=1e-4)
    real = parts[seed % 2]
    want = by_the_specification(real, np.zeros_like(real), 1)[:, :, :3]
    np.testing.assert_allclose(transform("RFFT2D", real), want, atol=1e-4)


def test_a_large_transform_of_infinities_keeps_only_its_first_sum():
    real, _ = transform("RFFT2D", np.full((128, 128), np.inf))
    assert real[0, 0] == np.inf
    assert np.isnan(real.ravel()[1:]).all()


@pytest.mark.parametrize(
    ("type", "mode", "want"),
    [
        ("BF16", "NEAREST", 1),  # 511 / 1023 is 512 / 1024 there
        ("FP16", "NEAREST", 0),
        ("INT8", "NEAREST", 0),
        ("BF16", "BILINEAR", 0.5),
        ("FP16", "BILINEAR", 2046 / 4096),
    ],
)
def test_resize_divides_in_the_type_of_the_tensor(type, mode, want):
    table = f"Resize scale=1023,4,1,1 offset=3,0 border=0,0 mode={mode}"
    result = run_one("RESIZE", [(type, [[[[0]], [[1]]]])], (type, (1, 256, 1, 1)), table)
    assert float(result[0, 127, 0, 0]) == want


def test_bilinear_weights_are_rounded_before_they_multiply():
    table = "Resize scale=1023,4,1,1 offset=3,0 border=0,0 mode=BILINEAR"
    result = run_one("RESIZE", [("BF16", [[[[-1]], [[1]]]])], ("BF16", (1, 256, 1, 1)), table)
    assert float(result[0, 127, 0, 0]) == 0
