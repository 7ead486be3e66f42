"""Constants, control flow, variables and CUSTOM."""

import math

from tests.ops.expected.cases import case


def _choose(b, condition, x, y):
    return b.cond_if(
        condition, lambda p, q: (b.sub(p, q), q), lambda p, q: (b.mul(p, q), p), [x, y]
    )


def _count_down(b, count, total):
    return b.while_loop(
        lambda n, _: b.greater(n, 0),
        lambda n, digits: (b.sub(n, 1), b.add(b.mul(digits, 10), n)),
        [count, total],
    )


def _read_write_read(b, x, operators=True):
    first = b.variable("first", "FP32", [2], [1.5, -2], operators=operators)
    second = b.variable("second", "FP32", [2], [7, 8], operators=operators)
    before = b.variable_read(first)
    b.variable_write(first, b.sub(x, before))
    return before, b.variable_read(first), b.variable_read(second)


def _custom(b, x, y):
    outputs = [("INT32", [2]), ("INT32", [1])]
    return b.custom([x, y], outputs, operator_name="mine", implementation_attrs=b"\x03")


_KERNELS = {"mine": lambda inputs, attrs: [inputs[0] - inputs[1], inputs[1] * attrs[0]]}
_READINGS = "FP32 10 20 -> FP32 1.5 -2; FP32 8.5 22; FP32 7 8"

# fmt: off
CASES = [
    case("CONST", "-> INT16[2,2] MIN -2 258 MAX", values=[[-32768, -2], [258, 32767]],
         type="INT16"),
    case("CONST", "-> INT4 -7 7 -1", values=[-7, 7, -1], type="INT4"),
    case("CONST", "-> INT48 MIN -2 MAX", values=[-(2**47), -2, 2**47 - 1], type="INT48"),
    case("CONST", "-> BOOL 1 0 0", values=[True, False, False], type="BOOL"),
    case("CONST", "-> BF16 1.5 -0.0 inf", values=[1.5, -0.0, math.inf], type="BF16"),

    case("COND_IF", "BOOL[] 1; INT32 9 8; INT32 2 3 -> INT32 7 5; INT32 2 3", call=_choose),
    case("COND_IF", "BOOL[] 0; INT32 9 8; INT32 2 3 -> INT32 18 24; INT32 9 8", call=_choose),
    case("WHILE_LOOP", "INT32[] 3; INT32[] 7 -> INT32[] 0; INT32[] 7321", call=_count_down),
    case("WHILE_LOOP", "INT32[] -2; INT32[] 7 -> INT32[] -2; INT32[] 7", call=_count_down),

    *(
        case(op, _READINGS, call=_read_write_read)
        for op in ("VARIABLE", "VARIABLE_READ", "VARIABLE_WRITE")
    ),
    case("IDENTITY", _READINGS, call=_read_write_read, operators=False),
    case("VARIABLE_READ", "-> unpredictable",
         call=lambda b: b.variable_read(b.variable("unset", "INT8", [1], operators=True))),

    case("CUSTOM", "INT32 9 8; INT32 2 -> INT32 7 6; INT32 6", call=_custom, custom=_KERNELS),
]
