"""The vectorised kernels against plain scalar loops, on generated shapes and parameters."""

import itertools

import numpy as np
import pytest

from tests.ops.single import draw, run_one, settings
from tosa_schema.spec.dtypes import RANGES

seeds = pytest.mark.parametrize("seed", range(24))
CONVOLVED = [
    ("INT8", "INT8", "INT32"),
    ("INT8", "INT4", "INT32"),
    ("INT16", "INT8", "INT48"),
    ("FP32", "FP32", "FP32"),
]


def zero_point(rng, type):
    return int(draw(rng, type, ())) if type == "INT8" else 0


def clip(value, type):
    return min(max(value, RANGES[type][0]), RANGES[type][1])


def window_geometry(rng, axes, reach):
    """Input size, padding, stride and output size per axis, for windows that span `reach`."""
    while True:
        size, stride = rng.integers(1, 6, axes), rng.integers(1, 4, axes)
        pad = rng.integers(0, 4, (axes, 2))
        span = size + pad.sum(1) - reach
        if (span >= 0).all() and not (span % stride).any():
            return size, pad, stride, span // stride + 1


@seeds
@pytest.mark.parametrize("op", ["CONV2D", "CONV3D", "DEPTHWISE_CONV2D"])
def test_convolution(op, seed):
    rng, axes = np.random.default_rng(seed), 3 if op == "CONV3D" else 2
    types = CONVOLVED[seed % 4]
    kernel, dilation = rng.integers(1, 4, axes), rng.integers(1, 3, axes)
    size, pad, stride, out = window_geometry(rng, axes, (kernel - 1) * dilation + 1)
    batch, channels, m = rng.integers(1, 3, 3)
    depthwise = op == "DEPTHWISE_CONV2D"
    x = draw(rng, types[0], (batch, *size, channels))
    w = draw(rng, types[1], (*kernel, channels, m) if depthwise else (m, *kernel, channels))
    x_zp, w_zp = zero_point(rng, types[0]), zero_point(rng, types[1])
    want = np.zeros((batch, *out, channels * m if depthwise else m))
    bias = rng.integers(-99, 99, want.shape[-1] if seed % 3 else 1)
    for n, *position, oc in np.ndindex(want.shape):
        for tap in np.ndindex(*kernel):
            at = position * stride - pad[:, 0] + tap * dilation
            if ((at >= 0) & (at < size)).all():
                for c in [oc // m] if depthwise else range(channels):
                    weight = w[*tap, c, oc % m] if depthwise else w[oc, *tap, c]
                    want[n, *position, oc] += (x[n, *at, c] - x_zp) * (weight - w_zp)
    table = settings(
        "Conv", pad=pad.ravel(), stride=stride, dilation=dilation, input_zp=x_zp, weight_zp=w_zp
    )
    got = run_one(op, list(zip(types, (x, w, bias), strict=True)), (types[2], want.shape), table)
    np.testing.assert_array_equal(got, want + bias)


@seeds
def test_transposed_convolution(seed):
    rng, types = np.random.default_rng(seed), CONVOLVED[seed % 4]
    out = np.zeros(2)
    while (out < 1).any():
        size, kernel, stride = rng.integers(1, 4, (3, 2))
        pad = rng.integers(1 - kernel[:, None], 3, (2, 2))
        out = (size - 1) * stride + pad.sum(1) + kernel
    x, w = draw(rng, types[0], (2, *size, 2)), draw(rng, types[1], (3, *kernel, 2))
    x_zp, w_zp, bias = zero_point(rng, types[0]), zero_point(rng, types[1]), [5, -6, 7]
    want = np.zeros((2, *out, 3)) + bias
    for (n, *at, c), (oc, *tap) in itertools.product(np.ndindex(x.shape), np.ndindex(3, *kernel)):
        position = at * stride + pad[:, 0] + tap
        if ((position >= 0) & (position < out)).all():
            want[n, *position, oc] += (x[n, *at, c] - x_zp) * (w[oc, *tap, c] - w_zp)
    table = settings(
        "TransposeConv",
        out_pad=pad.ravel(),
        stride=stride,
        output_shape=want.shape,
        input_zp=x_zp,
        weight_zp=w_zp,
    )
    inputs = list(zip(types, (x, w, bias), strict=True))
    got = run_one("TRANSPOSE_CONV2D", inputs, (types[2], want.shape), table)
    np.testing.assert_array_equal(got, want)


def scale_32(value, multiplier, shift, double_round=False):
    rounding = 1 << (shift - 1)
    if double_round and shift > 31:
        rounding += 1 << 30 if value >= 0 else -(1 << 30)
    return (value * multiplier + rounding) >> shift


@seeds
def test_pools(seed):
    rng, type = np.random.default_rng(seed), ("INT8", "INT16", "FP32")[seed % 3]
    kernel = pad = np.ones((2, 2))
    while (kernel <= pad.T).any():
        kernel = rng.integers(1, 5, 2)
        size, pad, stride, out = window_geometry(rng, 2, kernel)
    x, x_zp, y_zp = draw(rng, type, (2, *size, 2)), zero_point(rng, type), zero_point(rng, type)
    largest, mean = np.zeros((2, 2, *out, 2))
    for n, *position, c in np.ndindex(mean.shape):
        places = [position * stride - pad[:, 0] + tap for tap in np.ndindex(*kernel)]
        window = [x[n, *at, c].item() for at in places if ((at >= 0) & (at < size)).all()]
        total, count = sum(value - x_zp for value in window), len(window)
        bits = (count - 1).bit_length()
        largest[n, *position, c] = max(window)
        mean[n, *position, c] = (
            np.float32(total / count)
            if type == "FP32"
            else clip(scale_32(total, (2**30 + 1 << bits) // count, 30 + bits) + y_zp, type)
        )
    table = settings("Pool", pad=pad.ravel(), kernel=kernel, stride=stride)
    got = run_one("MAX_POOL2D", [(type, x)], (type, mean.shape), table)
    np.testing.assert_array_equal(got, largest)
    table += f" input_zp={x_zp} output_zp={y_zp} accum_dtype={type if type == 'FP32' else 'INT32'}"
    np.testing.assert_array_equal(
        run_one("AVG_POOL2D", [(type, x)], (type, mean.shape), table), mean
    )


@seeds
@pytest.mark.parametrize("mode", ["NEAREST", "BILINEAR"])
def test_resize(mode, seed):
    rng = np.random.default_rng(seed)
    type, wide = (("INT8", "INT32"), ("INT16", "INT48"), ("FP32", "FP32"))[seed % 3]
    while True:
        size, n, d = rng.integers(1, 6, (3, 2))
        offset, border = rng.integers(-n, 2 * n), rng.integers(-2 * n, n)
        span = (size - 1) * n - offset + border
        if (span >= 0).all() and not (span % d).any():
            break
    x, want = draw(rng, type, (1, *size, 2)), np.zeros((1, *(span // d + 1), 2))
    for _, *position, c in np.ndindex(want.shape):
        index, rest = np.divmod(position * d + offset, n)
        corners = np.maximum(index, 0), np.minimum(index + 1, size - 1)
        shares = n - rest, rest
        for i, j in [(2 * rest >= n).astype(int)] if mode == "NEAREST" else np.ndindex(2, 2):
            share = shares[i][0] * shares[j][1] / (n.prod() if type == "FP32" else 1)
            value = x[0, corners[i][0], corners[j][1], c]
            want[0, *position, c] += value * (1 if mode == "NEAREST" else share)
    scale = [n[0], d[0], n[1], d[1]]
    table = settings("Resize", scale=scale, offset=offset, border=border, mode=mode)
    got = run_one("RESIZE", [(type, x)], (type if mode == "NEAREST" else wide, want.shape), table)
    np.testing.assert_allclose(got, want, rtol=0, atol=1e-6)


@pytest.mark.parametrize("seed", range(72))
def test_rescale(seed):
    rng = np.random.default_rng(seed)
    source = ("INT8", "UINT8", "INT16", "UINT16", "INT32", "INT48")[seed % 6]
    target = str(rng.choice(["INT8", "UINT8", "INT16", "INT8" if source == "UINT16" else "INT32"]))
    scale32, per_channel, double_round = (bool(flag) for flag in rng.integers(0, 3, 3))
    scale32 &= source != "INT48"
    double_round &= scale32
    x = draw(rng, source, (12_000 if seed < 6 else 20, 3))  # the large ones take several chunks
    count, bits = 3 if per_channel else 1, int(source.lstrip("UINT"))
    multiplier = rng.integers(0, 2 ** (31 if scale32 else 15), count).tolist()
    shift = (rng.integers(0, 8, count) + min(bits + (20 if scale32 else 5), 55)).tolist()
    x_zp, y_zp = (int(draw(rng, t, ())) if t.endswith("T8") else 0 for t in (source, target))
    x_zp = 32768 if source == "UINT16" else x_zp
    want = [
        [
            clip(
                scale_32(v - x_zp, multiplier[c % count], shift[c % count], double_round) + y_zp,
                target,
            )
            for c, v in enumerate(row)
        ]
        for row in x.tolist()
    ]
    table = settings(
        "Rescale",
        input_zp=x_zp,
        output_zp=y_zp,
        multiplier=multiplier,
        shift=shift,
        scale32=scale32,
        double_round=double_round,
        per_channel=per_channel,
    )
    assert run_one("RESCALE", [(source, x)], target, table).tolist() == want


def test_tables():
    rng = np.random.default_rng(0)
    table, x = draw(rng, "INT8", 256), np.arange(-128, 128)
    got = run_one("TABLE", [("INT8", x)], "INT8", settings("Table", table=table))
    assert got.tolist() == [table[value + 128] for value in x]

    table, x = rng.integers(-16000, 16000, 513).tolist(), range(-32768, 32768, 15)
    want = []
    for value in x:
        index, fraction = divmod(value + 32768, 128)
        want.append(table[index] * 128 + (table[index + 1] - table[index]) * fraction)
    assert (
        run_one("TABLE", [("INT16", x)], "INT32", settings("Table", table=table)).tolist() == want
    )
