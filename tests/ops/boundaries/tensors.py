"""Axes, layout, products, indices, shapes and control flow."""

from functools import partial

from tests.ops.boundaries.pairs import pair, vector

_level = partial(pair, "LevelExceeded", level="8K")
_REDUCTIONS = {"ALL": "BOOL", "ANY": "BOOL"} | dict.fromkeys(
    ("MAX", "MIN", "PRODUCT", "SUM"), "FP32"
)


def _one(op, x, y, table, type="FP32"):
    result = {"ARGMAX": "INT32", "DIM": "SHAPE"}.get(op, type)
    return f"x {type}[{x}]; y {result}[{y}] = {op} x | {table}"


def _ones(rank):
    return "1," * rank


def _axes():
    ops = {f"REDUCE_{name}": (type, "1,1") for name, type in _REDUCTIONS.items()}
    ops |= {"ARGMAX": ("FP32", "1"), "DIM": ("FP32", "")}
    for op, (type, y) in (ops | dict.fromkeys(("REVERSE", "CONCAT"), ("FP32", "1,1"))).items():
        yield pair("AxisSmallerZero", _one(op, "1,1", y, "Axis axis=<0|-1>", type))
        yield pair("AxisLargerRank", _one(op, "1,1", y, "Axis axis=<1|2>", type))
    yield pair("AxisLargerRank", _one("CONCAT", 1, 1, "Axis axis=<0|1>"), "0.70")
    yield pair("AxisLargerRank", _one("CONCAT", "", 1, "Axis"), "<0.80|0.70>")
    for axis in (0, 1):
        table, y = f"Axis axis={axis}", vector(2, axis, "<1|2>", 3)
        yield pair("ShapeOfAxisNotOne", _one("REDUCE_MIN", "3,3", y, table))
        y = vector(2, axis, 1, "<3|1>")
        yield pair("OutputShapeMismatch", _one("REDUCE_MIN", "3,3", y, table))
        y = "<2|3>" if axis else "<3|2>"
        yield pair("ArgmaxOutputShapeMismatch", _one("ARGMAX", "2,3", y, table))
    yield pair("ArgmaxOutputRankMismatch", _one("ARGMAX", "1,1", "<1|>", "Axis"))


def _ranks():
    """The last version with a limit of 4, and the next."""
    for op, last, following, table in (
        ("ARGMAX", "0.60", "0.70", "Axis"),
        ("REDUCE_SUM", "0.70", "0.80", "Axis"),
        ("REVERSE", "0.50", "0.60", "Axis"),
        ("SLICE", "0.50", "0.60", "Slice start=0,0,0,0,{0} size=1,1,1,1,{1}"),
        ("TILE", "0.50", "0.60", "Tile multiples=1,1,1,1,{1}"),
    ):
        x, y = _ones(4), _ones(3 if op == "ARGMAX" else 4)
        yield pair(
            "WrongRank", _one(op, f"{x}<|1>", f"{y}<|1>", table.format("<|0>", "<|1>")), last
        )
        yield pair(
            "WrongRank", _one(op, f"{x}1", f"{y}1", table.format(0, 1)), f"<{following}|{last}>"
        )
    yield pair("WrongRank", _one("TRANSPOSE", "<1|>", "<1|>", "Transpose perms=(<0,|>)"), "0.50")
    yield pair("WrongRank", _one("PAD", "", "", "Pad padding=()"), "<0.50|0.60>")
    yield pair("WrongRank", _one("TILE", "<1|>", "<1|>", "Tile multiples=(<1,|>)"))
    yield pair("WrongRank", _one("CONCAT", "<1|>", 1, "Concat"), "1.0")
    yield _level(_one("ABS", f"{_ones(6)}<|1>", f"{_ones(6)}<|1>", ""), "0.50")


def _layout(axis):
    at = partial(vector, 2, axis)
    for other in (0, 2):
        a, b, c = (vector(2, axis, 2, "<3|4>" if n == other else 3) for n in range(3))
        text = f"a INT8[{a}]; b INT8[{b}]; c INT8[{c}]; y INT8[{at(6, 3)}] = CONCAT a b c"
        yield pair("ConcatInputDimMismatch", f"{text} | Axis axis={axis}")
    for size in ("<5|4>", "<5|6>"):
        text = f"a INT8[{at(2)}]; b INT8[{at(3)}]; y INT8[{at(size)}] = CONCAT a b"
        yield pair("ConcatShapeSumMismatch", f"{text} | Axis axis={axis}")
        text = f"Slice start=0,0 size={at(5)}"
        yield pair("SizeOutputShapeMismatch", _one("SLICE", "9,9", at(size), text))
        text = f"Tile multiples={at(5)}"
        yield pair("TileMultiplesOutputShapeMismatch", _one("TILE", "1,1", at(size), text))
    for index in (2 * axis, 2 * axis + 1):
        text = f"Pad padding={vector(4, index, '<0|-1>', 0)}"
        yield pair("PadSmallerZero", _one("PAD", at(2), at("<2|1>"), text))
        text = f"Pad padding={vector(4, index, 3, 0)}"
        yield pair("PadOutputShapeMismatch", _one("PAD", at(2), at("<5|6>"), text))
    cut = partial(_one, "SLICE", at(5, 9))
    yield pair("StartSmallerZero", cut("1,1", f"Slice start={at('<0|-1>')} size=1,1"))
    yield pair("SizeSmallerEqualZero", cut("1,1", f"Slice start=0,0 size={at('<1|0>')}"))
    yield pair("StartSizeOutsideBounds", cut(at(3), f"Slice start={at('<2|3>')} size={at(3)}"))
    for entry, other in (("<0|-1>", 1), ("<1|2>", 0)):
        text = f"Transpose perms={at(entry, other)}"
        yield pair("IndexOutsideBounds", _one("TRANSPOSE", "1,1", "1,1", text))


def _fft(x, imaginary=None, real_out=None, imaginary_out=None):
    return (
        f"a FP32[{x}]; b FP32[{imaginary or x}];"
        f"r FP32[{real_out or x}], i FP32[{imaginary_out or x}] = FFT2D a b | FFT"
    )


def _rfft(x, y):
    return f"a FP32[{x}]; r FP32[{y}], i FP32[{y}] = RFFT2D a"


def _transforms():
    for axis in (1, 2):
        at = partial(vector, 3, axis)
        for size in ("<2|3>", "<8|12>"):
            yield pair("KernelNotPowerOfTwo", _fft(at(size)))
        yield _level(_fft(at("<8192|16384>")))
        yield pair("FFTOutputShapeMismatch", _fft(at(4), real_out=at("<4|2>")))
        yield pair("FFTOutputShapeMismatch", _fft(at(4), imaginary_out=at("<4|8>")))
    for axis in range(3):
        yield pair("FFTInputShapeMismatch", _fft("1,1,1", vector(3, axis, "<1|2>")))
    yield pair("BatchMismatch", _fft("3,1,1", imaginary_out="<3|2>,1,1"))
    yield pair("KernelNotPowerOfTwo", _rfft("1,1,<4|5>", "1,1,3"))
    yield pair("FFTOutputShapeMismatch", _rfft("1,2,8", "1,2,<5|4>"))
    yield pair("FFTOutputShapeMismatch", _rfft("1,8,1", "1,<8|5>,1"))
    yield _level(_rfft("1,<8192|16384>,1", "1,<8192|16384>,1"))


def _each_size(text):
    """A capital in braces is the size of an axis. Each is made wrong in turn."""
    parts = text.replace("}", "{").split("{")
    for wrong in range(1, len(parts), 2):
        sizes = [str("NHCWK".index(part) + 2) if n % 2 else part for n, part in enumerate(parts)]
        sizes[wrong] = f"<{sizes[wrong]}|9>"
        is_output = "y " in "".join(parts[:wrong])
        yield pair("OutputShapeMismatch" if is_output else "OperandShapeMismatch", "".join(sizes))


def _control_flow():
    """Each list is compared beyond its first entry, by type and by shape."""
    branching = (
        "c BOOL[]; p INT8[1]; q INT8[2]; y INT8[1], z INT8[2] = COND_IF c p q"
        " | CondIf then_branch=yes else_branch=no;"
        "block yes; a INT8[1]; b {}; const d {} 0; output a d;"
        "block no; e INT8[1]; f {}; const g {} 0; output e g"
    )
    looping = (
        "p INT8[1]; q INT8[2]; y INT8[1], z {} = WHILE_LOOP p q"
        " | WhileLoop cond_branch=test body_branch=step;"
        "block test; a INT8[1]; b {}; const go BOOL[] 0; output go;"
        "block step; e INT8[1]; f {}; const g {} 0; output e g"
    )
    sides = ("InputListThen", "OutputListThen", "InputListElse", "OutputListElse")
    lists = ("OutputList", "CondGraph", "BodyGraphInput", "BodyGraphOutput")
    for odd in ("<INT8|INT16>[2]", "INT8[2<|,1>]"):
        for index in range(4):
            entries = [odd if at == index else "INT8[2]" for at in range(4)]
            yield pair(f"CondIf{sides[index]}GraphMismatch", branching.format(*entries))
            yield pair(f"InputList{lists[index]}Mismatch", looping.format(*entries))
    branching, looping = (text.format(*["INT8[2]"] * 4) for text in (branching, looping))
    yield pair("CondIfInputListThenGraphMismatch", branching.replace("c p q", "c p <q|>"))
    yield pair("CondIfCondShapeNotSizeOne", branching.replace("BOOL[]", "BOOL[1,<1|2>]"))
    yield pair("CondIfCondShapeNotSizeOne", branching.replace("BOOL[]", "BOOL[1]"), "<0.50|0.41>")
    yield pair("CondGraphOutputShapeNotSizeOne", looping.replace("output go", "output go <|go>"))
    for branch in ("yes", "no"):
        yield pair("MissingBranch", branching.replace(f"={branch}", f"={branch}<|s>"))
    for branch in ("test", "step"):
        yield pair("MissingBranch", looping.replace(f"={branch}", f"={branch}<|s>"))


_MATMUL = "a {0}[1,1,1]; y {1}[1,1,1] = MATMUL a a | MatMul {2}".format
_GATHER = "v INT8[2,3,4]; const i INT32[2,1] 1 {}; y INT8[2,1,4] = GATHER v i".format
_SCATTER = (
    "v INT8[2,4,1]; const i INT32[2,3] {}; x INT8[2,3,1]; y INT8[2,4,1] = SCATTER v i x".format
)
_DENSE = (
    "x INT8[2,3]; w INT8[4,{}]; b INT32[{}]; y INT32[{}] = FULLY_CONNECTED x w b | FullyConnected"
).format
_SHAPES = "const a SHAPE[{}] 4; const b SHAPE[{}] 2; y SHAPE[{}] = {}_SHAPE a b".format
_OUTPUTS = ", ".join(f"y{n} INT8[1]" for n in range(64))

# fmt: off
PAIRS = [
    *_axes(), *_ranks(), *_layout(0), *_layout(1), *_transforms(), *_control_flow(),

    pair("WrongInputType", "a INT8[1]; b <INT8|INT16>[1]; y INT8[3] = CONCAT a a b | Axis"),
    pair("ConcatInputRankMismatch", "a INT8[1]; b INT8[1<|,1>]; y INT8[3] = CONCAT a a b | Axis"),
    pair("OutputShapeMismatch", _one("CONCAT", "2,3", "2<,3|>", "Axis axis=1")),
    pair("OutputShapeMismatch", _one("CONCAT", "2,3", "2,<3|4>", "Axis")),
    pair("WrongParameterLength", _one("PAD", "1,1", "1,1", "Pad padding=0,0,<0,0|>")),
    pair("ParameterOutOfRange",
         _one("PAD", 1, 1, "Pad padding=0,0 pad_const_int=<-32768|-32769>", "INT16")),
    pair("RankMismatch", _one("PAD", 1, "1<|,1>", "Pad padding=0,0")),
    pair("RankMismatch", _one("SLICE", 1, "1<|,1>", "Slice start=0, size=1,")),
    pair("RankMismatch", _one("TILE", 1, "1<|,1>", "Tile multiples=1,")),
    pair("RankMismatch", _one("TRANSPOSE", 1, "1<|,1>", "Transpose perms=0,")),
    pair("InputSizeStartLengthMismatch", _one("SLICE", 1, 1, "Slice start=0,<|0> size=1,")),
    pair("InputSizeStartLengthMismatch", _one("SLICE", 1, 1, "Slice start=0, size=1,<|1>")),
    pair("WrongParameterLength", _one("TILE", 1, 1, "Tile multiples=1,<|1>")),
    pair("WrongParameterLength", _one("TRANSPOSE", "1,1", "1,1", "Transpose perms=0,<1|>")),
    pair("IndexUsedTwice", _one("TRANSPOSE", "1,1,1", "1,1,1", "Transpose perms=0,1,<2|0>")),
    pair("TransposePermsOutputShapeMismatch",
         _one("TRANSPOSE", "2,3,4", "<3,4,2|4,2,3>", "Transpose perms=1,2,0")),
    pair("TensorSizeInputOutputMismatch", _one("TRANSPOSE", 2, "<2|3>", "Transpose perms=0,")),
    pair("TensorSizeInputOutputMismatch", _one("RESHAPE", "<6|5>", "2,3", "Reshape new_shape=2,3")),
    pair("OutputShapeMismatch", _one("RESHAPE", 6, "<2,3|3,2>", "Reshape new_shape=2,3")),
    pair("OutputShapeMismatch", _one("RESHAPE", 6, "<2,3|3,2>", "Reshape new_shape=2,-1"), "0.70"),
    pair("ReshapeSizeInferred", _one("RESHAPE", 6, "2,3", "Reshape new_shape=2,-1"), "<0.70|0.80>"),
    pair("ReshapeOutputSizeNonInteger", _one("RESHAPE", "<6|7>", "2,3", "Reshape new_shape=2,-1"),
         "0.70"),
    pair("ReshapeOutputSizeMultiInference",
         _one("RESHAPE", 6, "2,3", "Reshape new_shape=<2|-1>,-1"), "0.70"),
    pair("WrongParameterLength", "x INT8[6]; s SHAPE[<2|3>]; y INT8[2,3] = RESHAPE x s", "0.90"),
    pair("WrongInputType", "x INT8[6]; s <SHAPE|INT32>[2]; y INT8[2,3] = RESHAPE x s", "0.90"),

    *_each_size("a FP32[2,3,{C}]; b FP32[{N},{C},5]; y FP32[{N},{H},{W}] = MATMUL a b | MatMul"),
    *_each_size("v INT8[2,6,4]; i INT32[{N},5]; y INT8[{N},{W},{C}] = GATHER v i"),
    *_each_size("v INT8[2,6,4]; i INT32[{N},5]; x INT8[{N},{W},{C}];"
                "y INT8[{N},{K},{C}] = SCATTER v i x"),
    *(
        entry
        for zp in ("a_zp", "b_zp")
        for entry in (
            pair("InputZeroPointNotZero", _MATMUL("INT16", "INT48", f"{zp}=<0|1>")),
            pair("ParameterOutOfRange", _MATMUL("INT8", "INT32", f"{zp}=<127|128>")),
        )
    ),
    pair("OperandShapeMismatch", _DENSE("<3|4>", 4, "2,4")),
    pair("ConvBiasShapeMismatch", _DENSE(3, "<4|3>", "2,4")),
    pair("BatchMismatch", _DENSE(3, 4, "<2|3>,4")),
    pair("ChannelMismatch", _DENSE(3, 4, "2,<4|3>")),
    pair("IndexOutOfRange", _GATHER("<2|3>")),
    pair("IndexOutOfRange", _GATHER("<0|-1>")),
    pair("WrongInputType", _GATHER(0).replace("INT32", "<INT32|INT16>")),
    pair("IndexOutOfRange", _SCATTER("0 1 2 0 1 <3|4>")),
    pair("RepeatedIndex", _SCATTER("0 1 2 2 1 <0|2>")),

    pair("DimensionMismatch", _SHAPES("<2|1>", 2, 2, "ADD"), "0.90"),
    pair("DimensionMismatch", _SHAPES(2, "<2|1>", 2, "SUB"), "0.90"),
    pair("DimensionMismatch", _SHAPES(2, 2, "<2|3>", "MUL"), "0.90"),
    pair("WrongRank", _SHAPES(*["<1|>"] * 3, "ADD"), "0.90"),
    pair("DivisionByZero", _SHAPES(1, 1, 1, "DIV").replace("] 2", "] <1|0>"), "0.90"),
    pair("ConcatShapeSumMismatch", _SHAPES(2, 3, "<5|6>", "CONCAT"), "0.90"),
    pair("NotAVariable", "x INT8[1]; <variable v INT8[1] 0; v|v INT8[1]> = VARIABLE_WRITE x"
         " | VariableWrite", "1.0"),

    _level(f"x INT8[1]; y INT8[<64|65>] = CONCAT {'x ' * 64}<|x> | Concat", "1.0"),
    _level(f"x INT8[1]; y INT8[1] = CUSTOM {'x ' * 64}<|x> | Custom", "1.0"),
    _level(f"x INT8[1]; {_OUTPUTS}<|, z INT8[1]> = CUSTOM x | Custom", "1.0"),
    _level(f"c BOOL[]; x INT8[1]; y INT8[1] = COND_IF c {'x ' * 64}<|x>"
           " | CondIf then_graph=t else_graph=t; region t;"
           + "".join(f"a{n} INT8[1];" for n in range(64))
           + "<|z INT8[1]>; const k INT8[1] 0; output k", "1.0"),
    _level("x INT16[<1073741823|1073741824>]; output x", "1.0"),
    _level("x INT32[<1073741823|1073741824>]; output x", "0.70"),
]
