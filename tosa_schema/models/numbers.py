"""Numbers as flatc spells them in JSON."""

import math
import re
from collections.abc import Callable

from tosa_schema.models.wire import float32_bits, float32_from_bits

_INTEGER = re.compile(r"[+-]?(?:0[xX](?P<hex>[0-9a-fA-F]{1,32})|[0-9]{1,64})")
_FLOAT = r"(?i)[+-]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:e[+-]?[0-9]++)?|inf|infinity)"
_HEX_FLOAT = r"(?i)[+-]?0x(?:[0-9a-f]++\.?[0-9a-f]*+|\.[0-9a-f]++)p[+-]?[0-9]++"
_NAN = r"(?i)([+-]?)nan(?:\(0x([0-7]?[0-9a-f]{1,5})\))?"
_QUIET = 0x400000
_MANTISSA = 0x7FFFFF

FLOAT32_OVERFLOW = 2.0**128 - 2.0**103
"""The first value that rounds to infinity."""
FLOAT_SCHEMA = {
    "type": ["number", "string"],
    "pattern": r"^[+-]?(inf|[Ii]nfinity|NaN|nan(\(0x[0-7]?[0-9a-f]{1,5}\))?)$",
    "exclusiveMinimum": -FLOAT32_OVERFLOW,
    "exclusiveMaximum": FLOAT32_OVERFLOW,
}
FUNCTIONS: dict[str, Callable[[float], float]] = {
    "rad": math.radians, "deg": math.degrees, "sin": math.sin, "cos": math.cos, "tan": math.tan,
    "asin": math.asin, "acos": math.acos, "atan": math.atan,
}  # fmt: skip


def parse_number(text: str) -> int | float | None:
    """The value of a bare or quoted number, or None if the text is not one."""
    if text == "-0":
        return -0.0
    if match := _INTEGER.fullmatch(text):
        return int(text, 16 if match["hex"] else 10)
    if match := re.fullmatch(_NAN, text):
        payload = int(match[2] or "0", 16) or _QUIET
        return float32_from_bits((match[1] == "-") << 31 | 0xFF << 23 | payload)
    if re.fullmatch(_HEX_FLOAT, text):
        try:
            return float.fromhex(text)
        except OverflowError:
            return None
    return float(text) if re.fullmatch(_FLOAT, text) else None


def evaluate(functions: list[str], number: float) -> float:
    """The result of nested `FUNCTIONS`, the outermost first."""
    try:
        for name in reversed(functions):
            number = FUNCTIONS[name](number)
    except ValueError:
        return math.nan
    return number


def format_float(value: float, *, strict: bool) -> str:
    """Text that reads back as the same 32 bits: flatc's own wherever that is exact."""
    bits = float32_bits(value)
    if not math.isfinite(value):
        word = "-" * (bits >> 31) + ("inf" if math.isinf(value) else "nan")
        if bits & _MANTISSA not in (0, _QUIET):
            return f'"{word}({bits & _MANTISSA:#x})"'
        return f'"{word}"' if strict else word
    whole, fraction = f"{value:.6f}".split(".")
    if float32_bits(float(flatc := f"{whole}.{fraction.rstrip('0') or 0}")) == bits:
        return flatc
    spellings = (f"{value:.{digits}g}" for digits in range(1, 18))
    return next(text for text in spellings if float32_bits(float(text)) == bits)
