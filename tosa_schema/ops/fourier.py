"""FFT2D and RFFT2D."""

from collections.abc import Callable, Iterator
from math import prod

import numpy as np

from tosa_schema.limits import Limits
from tosa_schema.ops import rules
from tosa_schema.ops.declaration import Call, Code, Operator, elementwise_scratch, rows
from tosa_schema.ops.precision import DotProduct
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.text import listed

_TERMS_AT_ONCE = 1 << 12
_REFERENCE_TERMS_AT_ONCE = 1 << 18


@Code(
    "KernelNotPowerOfTwo",
    "The height or width of a Fourier transform is not a power of two.",
    "PAD the input to the next power of two.",
).rule()
def _powers_of_two(call: Call) -> str | None:
    shape = call.shapes["input_real"]
    if any(size < 1 or size & (size - 1) for size in shape[1:]):
        return f"the input is {listed(shape)}; axes 1 and 2 must be powers of two"
    return None


@Code(
    "FFTInputShapeMismatch",
    "The real and the imaginary input differ in shape.",
    "Give both parts one shape.",
).rule()
def _parts_match(call: Call) -> str | None:
    real, imaginary = call.shapes["input_real"], call.shapes["input_imag"]
    if real != imaginary:
        return f"input_real is {listed(real)}, but input_imag is {listed(imaginary)}"
    return None


def _half_spectrum(call: Call) -> Shape:
    batch, height, width = call.shapes["input_real"]
    return batch, height, width // 2 + 1


def _level(call: Call) -> Iterator[tuple[str, str, int]]:
    yield "MAX_KERNEL", "the size of the transform", max(call.shapes["input_real"][1:])


def _add_infinite_terms(spectrum: Array, signal: Array, sign: int) -> None:
    """Add to one batch the terms of its infinite and NaN inputs, as the specification forms them.

    A fast transform never multiplies by 0, and so would keep a NaN out of sums that must have it.
    1.0.2 lets RFFT2D leave out the imaginary terms whose sine is 0; every version allows them in.
    """
    height, width = signal.shape
    ys, xs = np.nonzero(~np.isfinite(signal))
    oy, ox = np.indices(spectrum.shape).reshape(2, -1)
    done = 0
    while done < len(ys) and len(oy):
        taken = slice(done, done + max(1, _TERMS_AT_ONCE // len(oy)))
        iy, ix, done = ys[taken, None], xs[taken, None], taken.stop
        angle = sign * 2 * np.pi * (iy * oy % height / height + ix * ox % width / width)
        cos, sin, real, imaginary = np.cos(angle), np.sin(angle), signal.real, signal.imag
        spectrum.real[oy, ox] += (real[iy, ix] * cos + imaginary[iy, ix] * sin).sum(0)
        spectrum.imag[oy, ox] += (imaginary[iy, ix] * cos - real[iy, ix] * sin).sum(0)
        # Most sums are NaN after a few terms. Dropping them keeps this from being quadratic.
        unsettled = ~(np.isnan(spectrum.real[oy, ox]) & np.isnan(spectrum.imag[oy, ox]))
        oy, ox = oy[unsettled], ox[unsettled]


def _transform(signal: Array, fast: Callable[[Array], Array], sign: int = 1) -> tuple[Array, Array]:
    finite = np.isfinite(signal)
    spectrum = fast(np.where(finite, signal, 0))
    for batch in np.flatnonzero(~finite.all((1, 2))):
        _add_infinite_terms(spectrum[batch], signal[batch].astype(np.complex128), sign)
    return spectrum.real + 0.0, spectrum.imag + 0.0  # the sums start at +0, so none ends as -0


def _fft(call: Call, real: Array, imaginary: Array) -> tuple[Array, Array]:
    signal = real.astype(np.complex128)
    signal.imag = imaginary
    if call.params["inverse"]:  # TOSA's inverse does not divide by the number of elements
        return _transform(signal, lambda finite: np.fft.ifft2(finite, norm="forward"), -1)
    return _transform(signal, np.fft.fft2)


def _real_fft(call: Call, real: Array) -> tuple[Array, Array]:
    return _transform(real.astype(np.float64), np.fft.rfft2)


_FFT_OUTPUTS = {"output_real": "N H OW", "output_imag": "N H OW"}
_spectrum_sizes = rules.output_shape(
    "FFT",
    "An output's height and width are not the input's; RFFT2D gives half the width plus 1.",
    slice(1, 3),
)


def _term_by_term(
    call: Call, operands: list[Array], limits: Limits, *, absolute: bool = False
) -> list[Array]:
    """The real and imaginary results, or with `absolute` the sums of their terms' magnitudes."""
    (batches, height, width), shape = operands[0].shape, call.node.outputs[0].shape
    real, *others = (operand.reshape(batches, -1) for operand in operands)
    input_y, input_x = np.divmod(np.arange(height * width), width)
    output_y, output_x = np.divmod(np.arange(shape[1] * shape[2]), shape[2])
    step = max(1, _REFERENCE_TERMS_AT_ONCE // real.size)
    limits.check("loop_iterations", output_y.size // step, f"the work of {call.node.op} in FP64")
    turn = (-2 if call.node.parameters.get("inverse") else 2) * np.pi
    results = np.empty((2, batches, output_y.size))
    for start in range(0, output_y.size, step):
        part = slice(start, start + step)
        y = np.outer(input_y, output_y[part]) % height / height
        x = np.outer(input_x, output_x[part]) % width / width
        cosine, sine = np.cos(turn * (y + x)), np.sin(turn * (y + x))
        if absolute:
            cosine, sine = np.abs(cosine), np.abs(sine)
        terms = real[:, :, None] * (sine if absolute else -sine)
        if not others:  # RFFT2D leaves out the terms whose sine is zero in both axes
            terms = np.where((y % 0.5 == 0) & (x % 0.5 == 0), terms * 0 if absolute else 0, terms)
        results[:, :, part] = real @ cosine, terms.sum(1)
        for imaginary in others:
            results[:, :, part] += imaginary @ sine, imaginary @ cosine
    return list(results.reshape(2, *shape))


def _terms(call: Call) -> int:
    return len(call.node.inputs) * prod(call.shapes["input_real"][1:])


FFT2D = Operator(
    "FFT2D",
    ("input_real input_imag output_real output_imag",),
    rows("FP32", extension="EXT-FFT"),
    lambda call: call.shapes["input_real"],
    _fft,
    # The axes have names of their own because a mismatch has a code of its own.
    axes={"input_real": "N H W", "input_imag": "n h w", **_FFT_OUTPUTS},
    rules=(_powers_of_two, _parts_match),
    size_rules=(rules.batch_kept, _spectrum_sizes),
    level=_level,
    dot_product=DotProduct(_terms, bounded_operands=2, has_angles=True, by_terms=_term_by_term),
    model_errs_until="0.90",
    chapter="tensor_ops",
    scratch=lambda call: 8 * elementwise_scratch(call),
    since="0.60",
)
OPERATORS = (
    FFT2D,
    FFT2D._replace(
        name="RFFT2D",
        columns=("input_real output_real output_imag",),
        infer=_half_spectrum,
        kernel=_real_fft,
        axes={"input_real": "N H W", **_FFT_OUTPUTS},
        rules=(_powers_of_two,),
        # The table came within 0.80, so files of that version come with and without it.
        changes={"0.80": {"table_optional": True}, "0.90": {"table_optional": False}},
    ),
)
