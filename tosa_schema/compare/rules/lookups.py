"""INT16 operators that look elements up, and their forms with GATHER."""

from math import prod

import numpy as np

from tosa_schema.compare.meaning import Form
from tosa_schema.compare.rules.patterns import Pattern, match, named, number, op, typed, where
from tosa_schema.compare.rules.rule import Build, reshaped, rule
from tosa_schema.compare.terms import Term
from tosa_schema.spec.dtypes import RANGES
from tosa_schema.spec.tensors import Array

_BYTES_PER_INDEX = 32


def _interpolation() -> Pattern:
    def gathered(name: str) -> Pattern:
        rows = where(lambda x: x.kind == "constant" and x.form == ("INT32", (1, 512, 1)))
        index = op("ADD", op("ARITHMETIC_RIGHT_SHIFT", wide, number(7)), number(256))
        return op("GATHER", named(name, rows), index)

    wide = op("RESHAPE", typed("INT32", op("CAST", named("x", typed("INT16")))))
    fraction = named("fraction", op("BITWISE_AND", wide, number(0x7F)))
    product = op("MUL", gathered("slopes"), fraction, shift=0)
    return op("RESHAPE", op("ADD", gathered("bases"), product))


_INTERPOLATION = _interpolation()


@rule("an INT16 TABLE as GATHER", "RESHAPE", as_written=True)
def gathered_table(term: Term, new: Build) -> Term | None:
    """`apply_lookup_s` gives `(base << 7) + slope * fraction`, and needs slopes that fit INT16."""
    found = match(_INTERPOLATION, term)
    if found is None or found["x"].form[1] != term.form[1]:
        return None
    if found["fraction"].form[1] != (1, term.value.size, 1):
        return None
    bases, slopes = (np.array(found[name].value.items()) for name in ("bases", "slopes"))
    table = np.cumsum([bases[0] >> 7, *slopes])
    least, greatest = RANGES["INT16"]
    fits = all(least <= numbers.min() and numbers.max() <= greatest for numbers in (table, slopes))
    if not fits or not np.array_equal(bases, table[:-1] << 7):
        return None
    new.covers(*found.operators)
    return new.op("TABLE", term.form, found["x"], table=tuple(table.tolist()))


def _is_restatable(term: Term, window: int, new: Build) -> bool:
    if term.form[0] != "INT16" or len(term.operands) != 1:
        return False
    return _BYTES_PER_INDEX * window * prod(term.value.shape[:3]) <= new.limits.memory_bytes


def _gathered(x: Term, rows: Array, columns: Array, new: Build) -> Term:
    """`x[n, rows, columns, c]`, with the two arrays broadcast and flattened."""
    n, height, width, c = x.value.shape
    places = (rows * width + columns).ravel()
    indices = new.constant("INT32", np.broadcast_to(places, (n, places.size)))
    values = reshaped(x, (n, height * width, c), new)
    return new.op("GATHER", (x.form[0], (n, places.size, c)), values, indices)


def _nearest(term: Term, axis: int) -> Array:
    n, d = term.parameters["scale"][2 * axis - 2 : 2 * axis]
    offset = term.parameters["offset"][axis - 1]
    whole, rest = np.divmod(np.arange(term.value.shape[axis]) * d + offset, n)
    last = term.operands[0].value.shape[axis] - 1
    return np.asarray(np.where(2 * rest >= n, np.minimum(whole + 1, last), np.maximum(whole, 0)))


@rule("an INT16 RESIZE as GATHER", "RESIZE")
def gathered_resize(term: Term, new: Build) -> Term | None:
    if term.parameters.keys() != {"mode", "scale", "offset", "border"}:
        return None
    if term.parameters["mode"] != "NEAREST" or not _is_restatable(term, 1, new):
        return None
    new.covers(term)
    pixels = _gathered(term.operands[0], _nearest(term, 1)[:, None], _nearest(term, 2), new)
    return reshaped(pixels, term.value.shape, new)


def _taps(term: Term, axis: int) -> tuple[Array, Array]:
    """By output and kernel position: the nearest input position, and whether it is that one."""
    kernel, stride = (term.parameters[name][axis - 1] for name in ("kernel", "stride"))
    starts = np.arange(term.value.shape[axis]) * stride - term.parameters["pad"][2 * axis - 2]
    taps, size = np.add.outer(starts, np.arange(kernel)), term.operands[0].value.shape[axis]
    shape = (len(starts), 1, kernel, 1) if axis == 1 else (1, len(starts), 1, kernel)
    return taps.clip(0, size - 1).reshape(shape), ((taps >= 0) & (taps < size)).reshape(shape)


def _averages(windows: Term, inside: Array, form: Form, new: Build) -> Term:
    """`apply_scale_32` by `reciprocal_scale(count)`, and then a clip, is a RESCALE."""
    n, positions, _, c = windows.value.shape
    mask = new.constant("BOOL", inside.reshape(1, positions, -1, 1))
    terms = new.op("SELECT", windows.form, mask, windows, new.constant("INT32", [[[[0]]]]))
    sums = new.op("REDUCE_SUM", ("INT32", form[1]), terms, axis=2)
    counts = inside.reshape(positions, -1).sum(axis=1)
    k = np.searchsorted(1 << np.arange(63), counts)
    turned, perms = (n, c, 1, positions), (0, 3, 2, 1)
    averages = new.op(
        "RESCALE",
        ("INT16", turned),
        new.op("TRANSPOSE", ("INT32", turned), sums, perms=perms),
        multiplier=tuple((((2**30 + 1) << k) // counts).tolist()),
        shift=tuple((30 + k).tolist()),
        scale32=True,
        per_channel=True,
        rounding_mode="SINGLE_ROUND",
    )
    return new.op("TRANSPOSE", form, averages, perms=perms)


@rule("an INT16 pool as GATHER", "MAX_POOL2D", "AVG_POOL2D")
def gathered_pool(term: Term, new: Build) -> Term | None:
    """Padding is less than the kernel, so the pixel nearest to it is in the same window."""
    if term.parameters.keys() != {"kernel", "stride", "pad"}:
        return None
    if not _is_restatable(term, size := prod(term.parameters["kernel"]), new):
        return None
    (x,), (n, height, width, c) = term.operands, term.value.shape
    (rows, in_rows), (columns, in_columns) = _taps(term, 1), _taps(term, 2)
    if not (in_rows.any(axis=2).all() and in_columns.any(axis=3).all()):  # as 0.41 may have it
        return None
    if term.op == "AVG_POOL2D":
        x = new.op("CAST", ("INT32", x.form[1]), x)
    windows = reshaped(_gathered(x, rows, columns, new), (n, height * width, size, c), new)
    form = "INT16", (n, height * width, 1, c)
    if term.op == "MAX_POOL2D":
        result = new.op("REDUCE_MAX", form, windows, axis=2)
    else:
        result = _averages(windows, in_rows & in_columns, form, new)
    new.covers(term)
    return reshaped(result, term.value.shape, new)
