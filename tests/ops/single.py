"""Running one operator on arrays."""

import numpy as np

import tosa_schema as ts
from tests.sketch import sketch
from tosa_schema.spec.dtypes import RANGES, dtype_of
from tosa_schema.text import listed


def run_one(op, inputs, output, attribute="", version="0.80"):
    """`inputs` are (type, values). `output` is (type, shape), or a type if the shape is kept."""
    arrays = {f"x{n}": np.asarray(v).astype(dtype_of(t)) for n, (t, v) in enumerate(inputs)}
    type, shape = (output, arrays["x0"].shape) if isinstance(output, str) else output
    lines = [
        f"input {name} {kind}{listed(array.shape)}"
        for (kind, _), (name, array) in zip(inputs, arrays.items(), strict=True)
    ]
    lines += [f"y {type}{listed(shape)} = {op} {' '.join(arrays)} | {attribute}", "output y"]
    result = ts.run(sketch(version, "\n".join(lines)), arrays)["y"]
    assert result.dtype == dtype_of(type)
    return result


def settings(table, /, **fields):
    texts = (
        f"{name}={np.asarray(value).tolist()}".replace(" ", "") for name, value in fields.items()
    )
    return " ".join([table, *texts])


def draw(rng, type, shape):
    if type in RANGES:
        return rng.integers(*RANGES[type], shape, endpoint=True)
    return rng.integers(-32, 32, shape) / 8  # exact in every float type, and so are their sums
