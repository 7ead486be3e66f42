"""RESIZE."""

from collections.abc import Callable, Iterator

import numpy as np

from tosa_schema.ops import rules, windows
from tosa_schema.ops.declaration import Call, Code, Operator, Rule, UnknownError, any_of, rows
from tosa_schema.ops.precision import EXACT, Precision
from tosa_schema.ops.windows import Travel
from tosa_schema.spec.dtypes import BLOCK_SCALED, FLOATS, FP8, RANGES, dtype_of
from tosa_schema.spec.signatures import Operand, Vector
from tosa_schema.spec.tensors import Array, Shape
from tosa_schema.text import listed

_LARGEST_SIZE = 16383
_PARTS = {"": slice(None), "numerator": slice(0, None, 2), "denominator": slice(1, None, 2)}


def _spans(call: Call) -> list[Travel]:
    scale, offsets, borders = call.params["scale"], call.params["offset"], call.params["border"]
    formula = "(input {} - 1) * scale {} - offset {} + border {}".format
    return [
        Travel((size - 1) * n - offset + border, d, formula(size, n, offset, border))
        for size, n, d, offset, border in zip(
            call.shapes["input"][1:3], scale[::2], scale[1::2], offsets, borders, strict=True
        )
    ]


def _shape(call: Call) -> Shape:
    sizes = [span.size() for span in _spans(call)]
    return (call.shapes["input"][0], *sizes, call.shapes["input"][3])


def _bounded(
    code: str, name: Vector, part: str, relation: str, bound: Callable[[int], int], formula: str
) -> Rule:
    """In both axes, an entry of a parameter is `relation` a bound that the numerator n sets."""
    what, entries = f"{name} {part}".strip(), _PARTS[part]
    fault = f"{formula} or more" if relation == "below" else f"below {formula}"
    legend = ", where n is the numerator of its scale" if "n" in formula else ""
    summary = f"In some axis the {what} is {fault}{legend}."
    mend = "Choose scale, offset and border within their bounds, or resize in two steps."

    @Code(code, summary, mend).rule(spoils=(name,))
    def check(call: Call) -> str | None:
        scale = call.params["scale"]
        if min(scale) <= 0:
            raise UnknownError("scale")
        for axis, n, value in zip("yx", scale[::2], call.params[name][entries], strict=True):
            if (value < bound(n)) != (relation == "below"):
                return f"the {what} of {axis} is {value}, expected {relation} {bound(n)}"
        return None

    return check


@Code(
    "MaxDimExceeded",
    f"The input or output of RESIZE is higher or wider than {_LARGEST_SIZE}.",
    "Resize the image in parts.",
).rule()
def _sizes_in_range(call: Call) -> str | None:
    names: tuple[Operand, ...] = ("input", "output")
    for name in names:
        if max((shape := call.shapes[name])[1:3]) > _LARGEST_SIZE:
            return f"{name} is {listed(shape)}; height and width can be {_LARGEST_SIZE} at most"
    return None


def _level(call: Call) -> Iterator[tuple[str, str, int]]:
    y_n, y_d, x_n, x_d = call.params["scale"]
    yield "MAX_SCALE", "the scale", max(y_n // y_d, x_n // x_d)


def _fraction(numerators: Array, denominator: int, type: str) -> Array:
    """The specification divides in the tensor's type, where 511 / 1023 can be one half."""
    type = type if type in FLOATS else "FP32"  # but not in a narrower one

    def rounded(numbers: Array) -> Array:
        return numbers.astype(np.float32).astype(dtype_of(type)).astype(np.float64)

    return rounded(rounded(numerators) / rounded(np.array(denominator)))


def _resize(call: Call, input: Array) -> Array:
    type, values = call.types["output"], input
    for axis in (1, 2):
        n, d = call.params["scale"][2 * axis - 2 : 2 * axis]
        positions = np.arange(call.shapes["output"][axis], dtype=np.int64) * d
        index, rest = np.divmod(positions + call.params["offset"][axis - 1], n)
        lower, upper = np.maximum(index, 0), np.minimum(index + 1, input.shape[axis] - 1)
        unit, share = (n, rest) if type in RANGES else (1, _fraction(rest, n, type))
        if call.params["mode"] == "NEAREST":
            values = values.take(np.where(2 * share >= unit, upper, lower), axis)
            continue
        share = share.reshape(-1, *(1,) * (3 - axis))
        values = values.take(lower, axis) * (unit - share) + values.take(upper, axis) * share
    if type in FP8:  # by way of FP32, where a sum that is nearly a tie is one
        return values.astype(input.dtype)
    # The weights add up to 2^22 at most, so the output's type holds every integer result.
    return values.astype(dtype_of(type)) if type in RANGES else values


_NOT_POSITIVE = Code(
    "ScaleSmallerEqualZero",
    "A numerator or denominator of the scale is 0 or negative.",
    "Give the scale as [y_n, y_d, x_n, x_d], all positive.",
)
_NON_INTEGER = Code(
    "ResizeOutputShapeNonInteger",
    "The scale's denominator does not divide the distance between the first and last sample.",
    "Adjust the border by the remainder.",
    is_remainder=True,
)
_SHAPE_MISMATCH = Code(
    "ResizeOutputShapeMismatch",
    "The output's height or width does not follow from input, scale, offset and border.",
    rules.DECLARE_EXPECTED,
)
_INTERPOLATED = Precision("MAX_RELATIVE", scale=0.006, ulp_bound=20)
OPERATORS = (
    Operator(
        "RESIZE",
        ("input", "mode", "output"),
        (
            *rows("INT8 BILINEAR INT32", "INT8 NEAREST INT8"),
            *rows("INT16 BILINEAR INT48", "INT16 NEAREST INT16", extension="EXT-INT16"),
            *rows(*(f"{t} {mode} {t}" for t in FLOATS for mode in ("BILINEAR", "NEAREST"))),
            *rows(*(f"{t} {any_of('BILINEAR', 'NEAREST')} {t}" for t in FP8), since="1.1"),
            *rows(*(f"{t} NEAREST {t}" for t in BLOCK_SCALED)),
        ),
        _shape,
        _resize,
        fixed_types={"scale": ("SHAPE",), "offset": ("SHAPE",), "border": ("SHAPE",)},
        axes={"input": "N IH IW C", "output": "N OH OW C"},
        lengths={"scale": 4, "offset": 2, "border": 2},
        rules=(
            _sizes_in_range,
            rules.at_least(_NOT_POSITIVE, "scale", 1),
            _bounded("ScaleNLargerMax", "scale", "numerator", "below", lambda n: 2049, "2049"),
            _bounded("ScaleDLargerMax", "scale", "denominator", "below", lambda n: 16 * n, "16n"),
            _bounded("OffsetSmallerMin", "offset", "", "at least", lambda n: -n, "-n"),
            _bounded("OffsetLargerEqualMax", "offset", "", "below", lambda n: 16 * n, "16n"),
            _bounded("BorderSmallerMin", "border", "", "at least", lambda n: -16 * n, "-16n"),
            _bounded("BorderLargerEqualMax", "border", "", "below", lambda n: n, "n"),
        ),
        size_rules=(
            *windows.size_rules(_NON_INTEGER, _SHAPE_MISMATCH, _spans),
            rules.kept_axis(rules.batch_kept.code, 0),
            rules.kept_axis(rules.channels_kept.code, 3),
        ),
        level=_level,
        can_overflow=False,
        precision={
            "1.0": _INTERPOLATED,
            "1.1": lambda call: EXACT if call.params["mode"] == "NEAREST" else _INTERPOLATED,
        },
        chapter="image",
        scratch=windows.scratch_by_axis,
    ),
)
