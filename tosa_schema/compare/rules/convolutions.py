"""One form for the ways in which versions spell a convolution and its bias."""

from typing import Any

from tosa_schema.compare.meaning import is_unsized
from tosa_schema.compare.rules.rule import Build, reshaped, rule
from tosa_schema.compare.terms import Term
from tosa_schema.spec.tensors import Shape

_CONVOLUTIONS = ("CONV2D", "CONV3D", "DEPTHWISE_CONV2D", "TRANSPOSE_CONV2D")
_POINTWISE: dict[str, Any] = {"pad": (0, 0, 0, 0), "stride": (1, 1), "dilation": (1, 1)}


def _as_image(matrix: Term) -> Shape:
    rows, columns = matrix.value.shape
    return rows, 1, 1, columns


@rule("FULLY_CONNECTED as CONV2D", "FULLY_CONNECTED", any_sizes=True)
def fully_connected(term: Term, new: Build) -> Term | None:
    """On images of one pixel, a 1x1 CONV2D adds the same products in the same order."""
    *factors, bias = term.operands
    if any(x.form[1] == (-1, -1) for x in (term, *factors)):  # a RESHAPE can infer one size only
        return None
    images = [
        new.redeclared(x, _as_image(x)) if x.kind == "constant" else reshaped(x, _as_image(x), new)
        for x in factors
    ]
    form = term.form[0], _as_image(term)
    new.covers(term)
    result = new.op("CONV2D", form, *images, bias, **_POINTWISE, **term.parameters)
    return reshaped(result, term.value.shape, new)


@rule("a bias added after narrowing", *_CONVOLUTIONS, any_sizes=True)
def narrowing(term: Term, new: Build) -> Term | None:
    """The accumulator is converted to the output's type, and then the bias is added.

    A sum that starts at 0 is never -0, so a bias of 0 leaves it as it is.
    """
    if term.parameters.get("acc_type") != "FP32":  # it is left out if it is the output's type
        return None
    (x, weight, bias, *zero_points), shape = term.operands, term.value.shape
    if is_unsized(bias.value):
        return None
    sums = new.like(term, x, weight, new.constant("FP32", [0]), *zero_points, form=("FP32", shape))
    bias = reshaped(bias, (1,) * (len(shape) - 1) + bias.value.shape, new)
    new.covers(term)
    return new.op("ADD", term.form, new.op("CAST", term.form, sums), bias)


@rule("an FP32 zero point in FP16", *_CONVOLUTIONS)
def narrow_zero_points(term: Term, new: Build) -> Term | None:
    """A block-scaled factor has one. It must be 0, which a CAST that gives 0 does not show."""
    given = term.operands[3:]
    if term.form[0] != "FP16" or all(x.form[0] != "FP32" for x in given):
        return None
    zeros = (new.op("CAST", ("FP16", x.form[1]), x) if x.form[0] == "FP32" else x for x in given)
    return new.like(term, *term.operands[:3], *zeros)


@rule("one bias for all channels", *_CONVOLUTIONS, any_sizes=True)
def repeated_bias(term: Term, new: Build) -> Term | None:
    """A bias of length 1 is read for every channel."""
    bias, channels = term.operands[2], term.value.shape[-1:]
    if bias.form[1] != (1,) or channels[0] <= 1:
        return None
    bias = new.op("TILE", (bias.form[0], channels), bias, multiples=channels)
    new.covers(term)
    return new.like(term, *term.operands[:2], bias, *term.operands[3:])
