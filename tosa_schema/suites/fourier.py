"""FFT2D and RFFT2D term by term, since their precision is that of a dot product."""

import numpy as np

from tosa_schema.limits import Limits
from tosa_schema.ops.declaration import Call
from tosa_schema.spec.tensors import Array

FOURIER = ("FFT2D", "RFFT2D")
_TERMS_AT_ONCE = 1 << 18


def fourier_sums(
    call: Call, operands: list[Array], limits: Limits, *, absolute: bool = False
) -> list[Array]:
    """The real and imaginary results, or with `absolute` the sums of their terms' magnitudes."""
    (batches, height, width), shape = operands[0].shape, call.node.outputs[0].shape
    real, *others = (operand.reshape(batches, -1) for operand in operands)
    input_y, input_x = np.divmod(np.arange(height * width), width)
    output_y, output_x = np.divmod(np.arange(shape[1] * shape[2]), shape[2])
    step = max(1, _TERMS_AT_ONCE // real.size)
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
