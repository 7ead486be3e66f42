"""RESCALE. A side is unsigned if its type or its flag says so."""

from itertools import product
from typing import Any, Literal, TypeAlias

import numpy as np

from tosa_schema.errors import UnpredictableError
from tosa_schema.ir import Value
from tosa_schema.numerics.samples import ANY, Domain
from tosa_schema.ops import rules
from tosa_schema.ops.arithmetic import outside, require_fit
from tosa_schema.ops.declaration import Call, Code, Operator, Rule, UnknownError, rows
from tosa_schema.spec.dtypes import DTYPES, INTS, RANGES, dtype_of
from tosa_schema.spec.signatures import Flag, Parameter
from tosa_schema.spec.tensors import Array

Side: TypeAlias = Literal["input", "output"]

_SIDES: tuple[Side, Side] = ("input", "output")
_FLAGS: dict[Side, Flag] = {"input": "input_unsigned", "output": "output_unsigned"}
_BITS = {name: dtype.bits for name, dtype in DTYPES.items() if dtype.kind in ("signed", "unsigned")}
_UNSIGNED = tuple(name for name, dtype in DTYPES.items() if dtype.kind == "unsigned")
_CHUNK = 1 << 15  # elements whose 64-bit intermediates stay in the processor's cache


def is_unsigned(call: Call, side: Side) -> bool:
    return call.types[side] in _UNSIGNED or bool(call.params.get(_FLAGS[side]))


def _bits(call: Call, side: Side) -> int:
    return _BITS.get(call.types[side], 0)


def zero_point(call: Call, side: Side) -> int:
    """In a signed type that is flagged as unsigned, a zero point is a bit pattern."""
    value = call.params[rules.ZERO_POINTS[side]]
    type = call.types[side]
    if type in INTS and is_unsigned(call, side) and RANGES[type][0] <= value < 0:
        return value + (1 << _BITS[type])
    return value


def value_range(call: Call, side: Side) -> tuple[int, int]:
    return (0, 2 ** _bits(call, side) - 1) if is_unsigned(call, side) else RANGES[call.types[side]]


def _zero_point_rules(side: Side) -> tuple[Rule, ...]:
    def is_unsigned_16(call: Call) -> bool:
        return _bits(call, side) == 16 and is_unsigned(call, side)

    @rules.zero_point_code(side).rule()
    def only_where_allowed(call: Call) -> str | None:
        if zero_point(call, side) and _bits(call, side) != 8 and not is_unsigned_16(call):
            return f"{side}_zp is {zero_point(call, side)}, expected 0 for {call.types[side]}"
        return None

    @Code(
        f"U16{side.title()}ZeroPointNotValid",
        f"The {side} is unsigned 16-bit, and its zero point is neither 0 nor 32768.",
        "Use 0 or 32768. In an INT16 constant, 32768 is stored as -32768.",
    ).rule()
    def zero_or_middle(call: Call) -> str | None:
        if is_unsigned_16(call) and zero_point(call, side) not in (0, 32768):
            return f"{side}_zp is {zero_point(call, side)}, expected 0 or 32768"
        return None

    @rules.PARAMETER_OUT_OF_RANGE.rule(until="0.90")
    def fits(call: Call) -> str | None:
        if _bits(call, side) == 8:
            (least, greatest), value = value_range(call, side), zero_point(call, side)
            if not least <= value <= greatest:
                return f"{side}_zp is {value}, expected {least} to {greatest}"
        return None

    return only_where_allowed, zero_or_middle, fits


@Code(
    "ScaleTrue",
    "scale32 is set on an INT48 input, whose product would not fit 64 bits.",
    "Clear scale32 and use 16-bit multipliers.",
).rule()
def _narrow_scale_for_int48(call: Call) -> str | None:
    wrong = call.params["scale32"] and call.types["input"] == "INT48"
    return "scale32 is set, but the input is INT48" if wrong else None


@Code(
    "ScaleNotTrue",
    "Double rounding is asked for without scale32.",
    "Set scale32, or use single rounding.",
).rule()
def _double_round_needs_scale32(call: Call) -> str | None:
    wrong = call.params["rounding_mode"] == "DOUBLE_ROUND" and not call.params["scale32"]
    return "double rounding is asked for, but scale32 is not set" if wrong else None


@Code(
    "RescaleInputUnsignedOutputUnsigned",
    "Both input_unsigned and output_unsigned are set.",
    "Use two RESCALEs with a signed tensor between them.",
).rule(since="1.0")
def _one_side_signed(call: Call) -> str | None:
    both = call.params["input_unsigned"] and call.params["output_unsigned"]
    return "both input_unsigned and output_unsigned are set" if both else None


def _no_flag_with(type: str, side: Side, flagged: Side) -> Rule:
    other = "" if flagged == side else flagged.title()

    @Code(
        f"RescaleI{_BITS[type]}{side.title()}{other}Unsigned",
        f"{flagged}_unsigned is set, and the {side} is {type}.",
        "Unsigned values convert only between 8 and 16 bits: add a RESCALE for that step.",
    ).rule(since="1.0")
    def check(call: Call) -> str | None:
        if call.types[side] == type and call.params[_FLAGS[flagged]]:
            return f"{flagged}_unsigned is set, but the {side} is {type}"
        return None

    return check


@rules.WRONG_OUTPUT_TYPE.rule(since="0.80", until="0.90")
def _no_unsigned_16_with_int32(call: Call) -> str | None:
    for side, other in (_SIDES, _SIDES[::-1]):
        if (call.types[side], call.types[other]) == ("INT16", "INT32") and is_unsigned(call, side):
            return f"an unsigned 16-bit {side} does not go with an INT32 {other}"
    return None


@Code(
    "RescalePerChannelRank0",
    "per_channel is set, but the input has rank 0 and so no channels.",
    "Clear per_channel.",
).rule(since="1.0")
def _channels_exist(call: Call) -> str | None:
    wrong = call.params["per_channel"] and not call.shapes["input"]
    return "per_channel is set, but the input has rank 0" if wrong else None


def _scale_count(call: Call) -> int:
    return (call.shapes["input"] or (1,))[-1] if call.params["per_channel"] else 1


@rules.WRONG_PARAMETER_LENGTH.rule(until="0.90")
def _enough_scales(call: Call) -> str | None:
    names: tuple[Parameter, ...] = ("multiplier", "shift")
    for name in names:
        if call.length(name) < _scale_count(call):
            return f"{name} has {call.length(name)} values, expected {_scale_count(call)}"
    return None


def _multiplier_type(call: Call) -> str:
    return "INT32" if call.params["scale32"] else "INT16"


@rules.WRONG_INPUT_TYPE.rule(since="1.0")
def _multiplier_fits_scale32(call: Call) -> str | None:
    type, expected = call.types["multiplier"], _multiplier_type(call)
    if type in ("INT16", "INT32") and type != expected:
        return f"multiplier is {type}, expected {expected} as scale32 is {call.params['scale32']}"
    return None


def scales(call: Call) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The multipliers and shifts in use. Before 1.0 the vectors may be longer."""
    if (count := _scale_count(call)) < 1:
        raise UnknownError("channels")
    return call.params["multiplier"][:count], call.params["shift"][:count]


@rules.PARAMETER_OUT_OF_RANGE.rule(until="0.90")
def _narrow_multipliers_fit(call: Call) -> str | None:
    if not call.params["scale32"]:
        for multiplier in scales(call)[0]:
            if not -(2**15) <= multiplier < 2**15:
                return f"a multiplier is {multiplier}, which needs scale32"
    return None


@Code(
    "ScaleOutOfRange",
    "A multiplier is negative or a shift is not 2 to 62, so the result is unpredictable.",
    "Normalise the scale. For a scale of nearly 0, use the multiplier 0 and a shift of 62.",
    "warning",
).rule()
def _scales_in_range(call: Call) -> str | None:
    multipliers, shifts = scales(call)
    for shift in (min(shifts), max(shifts)):
        if not 2 <= shift <= 62:
            return f"a shift is {shift}, expected 2 to 62"
    if min(multipliers) < 0:
        return f"a multiplier is {min(multipliers)}, expected 0 or more"
    return None


def _require_within_shift(values: Array, shifts: Array, input_zp: int) -> None:
    """A 32-bit scale REQUIREs each value to fit `shift` bits, so that the result fits 32."""
    limits = np.int64(1) << (np.minimum(shifts, 32) - 1)
    least = int(limits.min())
    if outside(values, input_zp - least, input_zp + least - 1) is None:
        return
    for extremes in (values.min(0), values.max(0)):
        centred = extremes.astype(np.int64) - input_zp
        if (wrong := (centred < -limits) | (centred >= limits)).any():
            at = wrong.argmax()
            raise UnpredictableError(
                f"the value {centred[at]} is too large for a shift of {shifts[at]}"
            )


def _rescale(call: Call, input: Array) -> Array:
    multipliers, shifts = (np.array(vector, np.int64) for vector in scales(call))
    input_zp, output_zp = zero_point(call, "input"), zero_point(call, "output")
    values = input.reshape(-1, len(shifts))
    if is_unsigned(call, "input"):
        wide = call.types["input"] == "INT48"
        values = values & (2**48 - 1) if wide else values.view(f"u{values.itemsize}")
    if call.params["scale32"]:
        _require_within_shift(values, shifts, input_zp)
    # Double rounding adds 2^30 to values of 0 or more, and takes it from the others.
    nudge = (shifts > 31) * np.int64(2**30 * (call.params["rounding_mode"] == "DOUBLE_ROUND"))
    rounding = (np.int64(1) << (shifts - 1)) + nudge
    least, greatest = value_range(call, "output")
    may_overflow = not call.params["scale32"] or int(shifts.min()) <= 32

    # Whole rows of parameters make numpy's inner loops long, however few the channels.
    step = min(len(values), max(1, _CHUNK // len(shifts)))
    multipliers, shifts, rounding, back = (
        np.tile(vector, (step, 1)) for vector in (multipliers, shifts, rounding, 2 * nudge)
    )
    doubles = bool(nudge.any())
    result = np.empty(values.shape, dtype_of(call.types["output"]))
    for start in range(0, len(values), step):
        part = values[start : start + step].astype(np.int64)
        used = slice(len(part))
        if input_zp:
            part -= input_zp
        correction = (part >> 63) & back[used] if doubles else None
        part *= multipliers[used]
        part += rounding[used]
        if correction is not None:
            part -= correction
        part >>= shifts[used]
        if may_overflow:
            require_fit(part, "INT32", "the scaled value")
        if output_zp:
            part += output_zp
            if may_overflow:
                require_fit(part, "INT32", "the scaled value")
        result[start : start + step] = part.clip(least, greatest, out=part)
    return result.reshape(input.shape)


_OLD_UNSIGNED_PAIRS = (("UINT8", "INT8"), ("UINT8", "INT16"), ("UINT16", "INT16"))
_NEW_UNSIGNED_PAIRS = [
    pair for pair in product((*INTS, "INT48", *_UNSIGNED), INTS + _UNSIGNED) if "U" in "".join(pair)
]


def _input_domain(call: Call) -> Domain:
    shift = min(scales(call)[1])
    if not 2 <= shift <= 32 or not call.params["scale32"]:
        return ANY
    least, greatest = value_range(call, "input")
    middle, reach = zero_point(call, "input"), 2 ** (shift - 1)
    if middle - reach <= least and greatest < middle + reach:
        return ANY
    if call.types["input"].startswith("INT") and is_unsigned(call, "input"):
        # The same bits, read as signed: keep to the side of the sign bit that `middle` is on.
        half = (greatest + 1) // 2
        if middle >= half:
            return Domain(
                max(middle - reach, half) - 2 * half, min(middle + reach, 2 * half) - 2 * half - 1
            )
        greatest = half - 1
    return Domain(max(least, middle - reach), min(greatest, middle + reach - 1))


def _canonicalize(parameters: dict[str, Any], source: Value, result: Value) -> None:
    for side, value in (("input", source), ("output", result)):
        if value.type.startswith("UINT") or parameters.get(f"{side}_unsigned"):
            parameters[f"{side}_unsigned"] = True
            if value.type in RANGES and parameters.get(f"{side}_zp", 0) < 0:  # a bit pattern
                parameters[f"{side}_zp"] += 1 << DTYPES[value.type].bits
    channels = (source.shape or (1,))[-1] if parameters.get("per_channel") else 1
    if parameters.get("per_channel") and (channels < 0 or not source.has_shape):
        return
    parameters["per_channel"] = channels != 1
    for name in ("multiplier", "shift"):
        if name in parameters:
            parameters[name] = parameters[name][:channels]


OPERATORS = (
    Operator(
        "RESCALE",
        ("input input_zp", "output output_zp"),
        (
            *rows(*map(" ".join, product((*INTS, "INT48"), INTS))),
            *rows(*(f"{a} {b}" for a, b in _OLD_UNSIGNED_PAIRS), until="0.70"),
            *rows(*(f"{b} {a}" for a, b in _OLD_UNSIGNED_PAIRS), until="0.70"),
            *rows(
                *(" ".join(p) for p in _NEW_UNSIGNED_PAIRS if set(p) != {"UINT16", "INT32"}),
                since="0.80",
            ),
        ),
        rules.same_shape,
        _rescale,
        fixed_types={"multiplier": ("INT16", "INT32"), "shift": ("INT8",)},
        rules=(
            *_zero_point_rules("input"),
            *_zero_point_rules("output"),
            _narrow_scale_for_int48,
            _double_round_needs_scale32,
            _one_side_signed,
            *(_no_flag_with("INT32", *sides) for sides in product(_SIDES, _SIDES)),
            *(_no_flag_with("INT48", "input", flagged) for flagged in _SIDES),
            _no_unsigned_16_with_int32,
            _channels_exist,
            _enough_scales,
            _multiplier_fits_scale32,
            _narrow_multipliers_fit,
        ),
        requires=(_scales_in_range,),
        elementwise=True,
        domains={
            "input": _input_domain,
            "multiplier": lambda call: Domain(0, 2 ** (31 if call.params["scale32"] else 15)),
            "shift": lambda call: Domain(32, 40) if call.params["scale32"] else Domain(15, 24),
        },
        canonicalize=_canonicalize,
        chapter="type_conversion",
        mode_extensions={
            ("rounding_mode", "DOUBLE_ROUND"): "EXT-DOUBLEROUND",
            ("rounding_mode", "INEXACT_ROUND"): "EXT-INEXACTROUND",
        },
        changes={"1.0": {"lengths": {"multiplier": _scale_count, "shift": _scale_count}}},
    ),
)
