"""MATMUL and the Fourier transforms."""

from collections.abc import Iterator

import numpy as np

from tosa_schema.ops import rules
from tosa_schema.ops.declaration import Call, Code, Operator, elementwise_scratch, rows, rule
from tosa_schema.ops.numerics import Products
from tosa_schema.spec.dtypes import FP8
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.text import listed


def _matmul(call: Call, a: Array, b: Array) -> Array:
    factors = Products(call, a, b, (1,))
    return factors.finish(factors.left @ factors.right)


@rule(
    Code(
        "KernelNotPowerOfTwo",
        "The height or width of a Fourier transform is not a power of two.",
        "PAD the input to the next power of two.",
    )
)
def _powers_of_two(call: Call) -> str | None:
    shape = call.shapes["input_real"]
    if any(size < 1 or size & (size - 1) for size in shape[1:]):
        return f"the input is {listed(shape)}; axes 1 and 2 must be powers of two"
    return None


@rule(
    Code(
        "FFTInputShapeMismatch",
        "The real and the imaginary input differ in shape.",
        "Give both parts one shape.",
    )
)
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


def _parts(result: Array) -> tuple[Array, Array]:
    """The specification's sums start at +0, so none ends as -0."""
    return result.real + 0.0, result.imag + 0.0


def _fft(call: Call, real: Array, imaginary: Array) -> tuple[Array, Array]:
    signal = real.astype(np.complex128)
    signal.imag = imaginary
    # TOSA's inverse transform does not divide by the number of elements.
    result = np.fft.ifft2(signal, norm="forward") if call.params["inverse"] else np.fft.fft2(signal)
    return _parts(result)


def _real_fft(call: Call, real: Array) -> tuple[Array, Array]:
    return _parts(np.fft.rfft2(real.astype(np.float64)))


_FFT_OUTPUTS = {"output_real": "N H OW", "output_imag": "N H OW"}
_FFT_MISMATCH = Code(
    "FFTOutputShapeMismatch",
    "An output's height and width are not the input's; RFFT2D gives half the width plus 1.",
    rules.DECLARE_EXPECTED,
)
FFT2D = Operator(
    "FFT2D",
    ("input_real input_imag output_real output_imag",),
    rows("FP32", extension="EXT-FFT"),
    lambda call: call.shapes["input_real"],
    _fft,
    # The axes have names of their own because a mismatch has a code of its own.
    axes={"input_real": "N H W", "input_imag": "n h w", **_FFT_OUTPUTS},
    rules=(_powers_of_two, _parts_match),
    size_rules=(rules.batch_kept, rules.output_sizes(_FFT_MISMATCH, slice(1, 3))),
    level=_level,
    scratch=lambda call: 3 * elementwise_scratch(call),
    since="0.60",
)
OPERATORS = (
    Operator(
        "MATMUL",
        ("a b a_zp b_zp", "output acc_type"),
        (
            *rows("INT8 INT32", "INT16 INT48", "FP16 FP16", "FP16 FP32", "BF16 FP32", "FP32 FP32"),
            *rows(*(f"{fp8} FP16" for fp8 in FP8)),
        ),
        lambda call: (*call.shapes["a"][:2], call.shapes["b"][2]),
        _matmul,
        axes={"a": "N H C", "b": "N C W", "output": "N H W"},
        rules=(*rules.zero_point("a"), *rules.zero_point("b")),
        scratch=lambda call: 2 * elementwise_scratch(call),
    ),
    FFT2D,
    FFT2D._replace(
        name="RFFT2D",
        columns=("input_real output_real output_imag",),
        infer=_half_spectrum,
        kernel=_real_fft,
        axes={"input_real": "N H W", **_FFT_OUTPUTS},
        rules=(_powers_of_two,),
    ),
)
