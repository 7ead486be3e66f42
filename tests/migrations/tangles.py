"""Random graphs in which variables, captures and shared branches meet.

All blocks draw their names from one small pool, so that a name means different things to
different callers.
"""

from tests.sketch import sketch

_POOL = ("a", "b", "k", "v", "w")
_TYPE = "FP32[2]"


def tangle(version, rng):
    """A graph of 0.80 or 0.90 with the inputs c, n and x. Nearly all are valid."""
    levels = [["main"], *([f"p{depth}", f"q{depth}"] for depth in range(rng.randint(1, 3)))]
    text = ""
    for depth, level in enumerate(levels):
        callees = [callee for below in levels[depth + 1 :] for callee in below]
        for name in level:  # a block that nothing calls could capture nothing
            if name == "main" or f"_branch={name}" in text:
                text += _block(name, callees, version, rng) + "\n"
    return sketch(version, text + _COUNTDOWN * ("WHILE_LOOP" in text))


_COUNTDOWN = """
    block test\ninput i INT32[]\nconst zero INT32[] 0\ngo BOOL[] = GREATER i zero\noutput go
    block body\ninput i INT32[]\nconst one INT32[] 1\nj INT32[] = SUB i one
    sum FP32[2] = ADD v a\nv = IDENTITY sum\nvariable v FP32[2]\noutput j
"""


def _block(name, callees, version, rng):
    is_main = name == "main"
    lines = (
        ["input c BOOL[]", "input n INT32[]", f"input x {_TYPE}"] if is_main else [f"block {name}"]
    )
    own = _POOL if is_main else [tensor for tensor in _POOL if rng.random() < 0.4]
    for tensor in own:
        if tensor in "vw":
            initial = rng.randint(1, 9) if rng.random() < (0.8 if is_main else 0.4) else ""
            lines.append(f"variable {tensor} {_TYPE} {initial}")
        elif rng.random() < 0.5:
            lines.append(f"const {tensor} {_TYPE} {rng.randint(1, 3)}")
        else:
            lines.append(f"{tensor} {_TYPE} = {rng.choice(('ABS', 'FLOOR', 'CEIL'))} x")
    if version == "0.90" and (is_main or rng.random() < 0.4):
        lines.append(f"const start SHAPE[1] {rng.randint(0, 1)}")
    value = "x"
    for step in range(rng.randint(1, 3)):
        result = f"t{step}"
        match rng.randrange(7) if step or not is_main else 0:
            case 0 | 1 | 2 if callees:
                then, otherwise = rng.choices(callees, k=2)
                table = f"CondIf then_branch={then} else_branch={otherwise}"
                lines.append(f"r{step} {_TYPE} = COND_IF c | {table}")
                operand = f"r{step}"
            case 3 if written := [tensor for tensor in own if tensor in "vw"]:
                lines.append(f"{rng.choice(written)} = IDENTITY {value}")
                operand = "x"
            case 4 if version == "0.90":
                lines.append(f"const size{step} SHAPE[1] 1")
                lines.append(f"s{step} FP32[1] = SLICE {value} start size{step}")
                operand = f"s{step}"
            case 5:
                loop = "WhileLoop cond_branch=test body_branch=body"
                lines.append(f"m{step} INT32[] = WHILE_LOOP n | {loop}")
                lines.append(f"e{step} {_TYPE} = POW x k")
                operand = f"e{step}"
            case _:
                lines.append(f"u{step} {_TYPE} = IDENTITY {rng.choice(_POOL)}")
                operand = f"u{step}"
        lines.append(f"{result} {_TYPE} = ADD {value} {operand}")
        value = result
    return "\n".join([*lines, f"output {value}"])
