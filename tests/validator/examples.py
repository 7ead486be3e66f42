"""For each code, a graph without the fault and the small edit that plants it."""

import re
from typing import NamedTuple

from tests.sketch import sketch
from tosa_schema import Limits


class Example(NamedTuple):
    version: str
    text: str
    edit: str = ""
    """ "old -> new", several apart with " & "."""
    options: dict | None = None

    def twin(self):
        return sketch(self.version, self.text.replace(";", "\n"))

    def faulty(self):
        text = self.text
        for change in self.edit.split(" & "):
            old, new = re.split(" ->(?: |$)", change)
            assert old in text
            text = text.replace(old, new)
        return sketch(self.version, text.replace(";", "\n"))

    def __call__(self, edit, version=None, **options):
        return Example(version or self.version, self.text, edit, options)


ABS = Example("0.80", "input x INT32[2,3]; y INT32[2,3] = ABS x; output y")
ABS_1 = Example("1.0", "input x INT32[2,3]; y INT32[2,3] = ABS x | Abs; output y")
CHAIN = Example("0.90", "input x FP32[2]; y FP32[2] = ABS x; z FP32[2] = EXP y; output z")
ADD = Example("0.80", "input a INT32[2,3]; input b INT32[1,3]; y INT32[2,3] = ADD a b; output y")
CONST = Example("0.80", "const c INT4[3] 7; output c")
DIVIDE = Example("0.80", "input a INT32[2]; const b INT32[2] 1; y INT32[2] = INTDIV a b; output y")
MUL = Example("0.60", "input a INT8[2]; y INT32[2] = MUL a a | Mul shift=0; output y")
POW = Example("1.0", "input a FP32[2]; const b FP32[2] 2; y FP32[2] = POW b a | Pow; output y")
CONV = Example(
    "0.80",
    """input x INT8[1,5,5,2]; const w INT8[4,3,3,2] 1; const b INT32[4] 0
    y INT32[1,2,2,4] = CONV2D x w b | Conv pad=0,0,0,0 stride=2,2 dilation=1,1 input_zp=3
    output y""",
)
POOL = Example(
    "0.80",
    """input x INT16[1,5,5,2]
    y INT16[1,2,2,2] = AVG_POOL2D x | Pool pad=0,0,0,0 kernel=3,3 stride=2,2 accum_dtype=INT32
    output y""",
)
MAX_POOL = Example(
    "0.80",
    """input x INT8[1,1,1,2]
    y INT8[1,1,1,2] = MAX_POOL2D x | Pool pad=0,0,0,0 kernel=1,1 stride=1,1; output y""",
)
FFT = Example(
    "0.80",
    "input a FP32[1,4,8]; input b FP32[1,4,8]; r FP32[1,4,8], i FP32[1,4,8] = FFT2D a b | FFT",
)
SUM = Example("0.80", "input x FP32[2,3]; y FP32[2,1] = REDUCE_SUM x | Axis axis=1; output y")
ARGMAX = Example("0.80", "input x FP32[2,3]; y INT32[2] = ARGMAX x | Axis axis=1; output y")
CLAMP = Example("0.80", "input x INT8[2]; y INT8[2] = CLAMP x | Clamp min_int=1 max_int=1")
FLOAT_CLAMP = Example("0.90", "input x FP32[2]; y FP32[2] = CLAMP x | Clamp max_fp=FP32(inf)")
CLAMP_1 = Example(
    "1.0",
    """input x FP32[2]
    y FP32[2] = CLAMP x | Clamp min_val=FP32(0) max_val=FP32(inf) nan_mode=IGNORE""",
)
RESCALE = Example(
    "0.80",
    """input x INT16[2]
    y UINT16[2] = RESCALE x | Rescale multiplier=5, shift=30, scale32=True double_round=True""",
)
RESCALE_1 = Example(
    "1.0",
    """input x INT8[2]; const m INT16[1] 5; const s INT8[1] 9; const i INT8[1] 0
    const o INT16[1] 0; y INT16[2] = RESCALE x m s i o | Rescale rounding_mode=SINGLE_ROUND""",
)
RESIZE = Example(
    "0.80",
    """input x FP32[1,3,3,2]
    y FP32[1,5,5,2] = RESIZE x | Resize scale=4,2,4,2 offset=0,0 border=0,0 mode=NEAREST""",
)
CONCAT = Example("0.80", "input a INT8[2,3]; input b INT8[1,3]; y INT8[3,3] = CONCAT a b | Axis")
PAD = Example("0.80", "input x INT8[2]; y INT8[5] = PAD x | Pad padding=1,2 pad_const_int=127")
RESHAPE = Example("0.80", "input x INT8[6]; y INT8[2,3] = RESHAPE x | Reshape new_shape=2,3")
SLICE = Example("0.80", "input x INT8[6,2]; y INT8[4,2] = SLICE x | Slice start=2,0 size=4,2")
TILE = Example("0.90", "input x INT8[2]; const m SHAPE[1] 3; y INT8[6] = TILE x m")
TRANSPOSE = Example("0.80", "input x INT8[2,3]; y INT8[3,2] = TRANSPOSE x | Transpose perms=1,0")
SCATTER = Example(
    "0.80",
    """input v INT8[1,3,1]; const i INT32[1,2] 0 2; input x INT8[1,2,1]
    y INT8[1,3,1] = SCATTER v i x""",
)
VARIABLE = Example(
    "1.0",
    """variable v FP32[2] 1; y FP32[2] = VARIABLE_READ v | VariableRead; output y
    region other; variable v FP32[2] 2""",
)
STATE = Example("1.0", "variable v FP32[2] 1; y FP32[2] = IDENTITY v | Identity; output y")
IF = Example(
    "0.80",
    """input c BOOL[]; input x INT32[2]
    y INT32[2] = COND_IF c x | CondIf then_branch=yes else_branch=no; output y
    block yes; input a INT32[2]; const p INT32[2] 1; output p
    block no; input b INT32[2]; const q INT32[2] 2; output q""",
)
IF_1 = Example(
    "1.0",
    """input c BOOL[]; y INT8[1] = COND_IF c | CondIf then_graph=yes else_graph=yes
    region yes; const p INT8[1] 1; output p""",
)
CAPTURE = Example(
    "0.80",
    """input c BOOL[]; input x INT32[2]; input w INT32[3]
    y INT32[2] = COND_IF c | CondIf then_branch=leaf else_branch=leaf
    z INT32[2] = COND_IF c | CondIf then_branch=middle else_branch=middle
    block middle; const k INT32[3] 1
    m INT32[2] = COND_IF c | CondIf then_branch=leaf else_branch=leaf
    output m; block leaf; const r INT32[2] 1; n INT32[2] = ABS x; output r""",
)
WHILE = Example(
    "0.80",
    """input x INT32[2]; y INT32[2] = WHILE_LOOP x | WhileLoop cond_branch=test body_branch=step
    block test; input a INT32[2]; const go BOOL[] 0; output go
    block step; input b INT32[2]; const c INT32[2] 1; output c""",
)

_FLAG = "Rescale -> Rescale {}_unsigned=True".format
_INPUT = "x INT8 -> x {0} & i INT8 -> i {0}".format
_OUTPUT = "y INT16 -> y INT32 & o INT16 -> o INT32"
_SWAPPED = "y FP32[2] = ABS x; z FP32[2] = EXP y -> z FP32[2] = EXP y; y FP32[2] = ABS x"

EXAMPLES = {
    "ArgmaxOutputRankMismatch": ARGMAX("INT32[2] -> INT32[2,1]"),
    "ArgmaxOutputShapeMismatch": ARGMAX("INT32[2] -> INT32[3]"),
    "AxisLargerRank": SUM("axis=1 -> axis=2"),
    "AxisSmallerZero": SUM("axis=1 -> axis=-1"),
    "BatchMismatch": RESIZE("[1,5 -> [2,5"),
    "BorderLargerEqualMax": RESIZE("border=0 -> border=4"),
    "BorderSmallerMin": RESIZE("border=0 -> border=-65"),
    "BranchIsNotRegion": IF_1("region yes -> block yes"),
    "BroadcastShapesMismatch": ADD("[1,3] -> [1,2]"),
    "CapturedTensorMismatch": CAPTURE("const k -> const x"),
    "ChannelMismatch": CONV("2,2,4] -> 2,2,3]"),
    "ClampBoundNaN": CLAMP_1("inf -> nan"),
    "ClampBoundOutOfRange": CLAMP("max_int=1 -> max_int=128"),
    "ClampBoundUnpredictable": FLOAT_CLAMP("inf -> nan"),
    "ConcatInputDimMismatch": CONCAT("[1,3] -> [1,4]"),
    "ConcatInputRankMismatch": CONCAT("[1,3] -> [3]"),
    "ConcatNoInputList": CONCAT("CONCAT a b -> CONCAT"),
    "ConcatShapeSumMismatch": CONCAT("[3,3] -> [4,3]"),
    "CondGraphOutputNotMatchingBool": WHILE("BOOL -> INT8"),
    "CondGraphOutputShapeNotSizeOne": WHILE("BOOL[] -> BOOL[2]"),
    "CondIfCondNotMatchingBool": IF("BOOL -> INT8"),
    "CondIfCondShapeNotSizeOne": IF("BOOL[] -> BOOL[1]", "0.41"),
    "CondIfInputListElseGraphMismatch": IF("b INT32 -> b INT8"),
    "CondIfInputListThenGraphMismatch": IF("a INT32[2] -> a INT32[3]"),
    "CondIfOutputListElseGraphMismatch": IF("output q -> output q q"),
    "CondIfOutputListThenGraphMismatch": IF("p INT32[2] -> p INT32[3]"),
    "ConstantDataOutOfRange": CONST(" 7 ->  -8"),
    "ConstantDataTooShort": CONST(" 7 ->"),
    "ConvBiasShapeMismatch": CONV("INT32[4] -> INT32[1]", "0.70"),
    "ConvOutputShapeMismatch": CONV("[1,2,2 -> [1,2,3"),
    "ConvOutputShapeNonInteger": CONV("pad=0 -> pad=1"),
    "Cycle": CHAIN("ABS x -> ABS z"),
    "DeclaredSizeInferred": RESHAPE("[2,3] -> [2,-1]"),
    "DilationSmallerOne": CONV("dilation=1 -> dilation=0"),
    "DimensionMismatch": ADD("a INT32[2 -> a INT32[1"),
    "DivisionByZero": DIVIDE("] 1 -> ] 1 0"),
    "DuplicateName": ABS("output y -> output y; block main"),
    "ExtensionRequired": RESCALE_1("SINGLE -> INEXACT", profile="PRO-INT"),
    "FFTInputShapeMismatch": FFT("b FP32[1,4 -> b FP32[1,2"),
    "FFTOutputShapeMismatch": FFT("i FP32[1,4 -> i FP32[1,2"),
    "IgnoredAttribute": MAX_POOL("Pool -> Pool input_zp=-128"),
    "IndexOutOfRange": SCATTER("0 2 -> 0 3"),
    "IndexOutsideBounds": TRANSPOSE("=1,0 -> =2,0"),
    "IndexUsedTwice": TRANSPOSE("=1,0 -> =1,1"),
    "InputListBodyGraphInputMismatch": WHILE("b INT32[2] -> b INT32[3]"),
    "InputListBodyGraphOutputMismatch": WHILE("c INT32[2] -> c INT32[3]"),
    "InputListCondGraphMismatch": WHILE("a INT32[2] -> a INT32[3]"),
    "InputListOutputListMismatch": WHILE("y INT32[2] -> y INT32[3]"),
    "InputSizeStartLengthMismatch": SLICE("start=2,0 -> start=2,"),
    "InputZeroPointNotZero": POOL("Pool -> Pool input_zp=1"),
    "InvalidDimension": ABS("x INT32[2,3]; -> x INT32[2,3]; input e INT8[0];"),
    "KernelNotPowerOfTwo": FFT(",8] -> ,6]"),
    "KernelSmallerOne": POOL("kernel=3 -> kernel=0"),
    "LevelExceeded": ABS("[2,3] -> [1,1,1,1,1,2,3]", level="8K"),
    "MaxDimExceeded": RESIZE("[1,3, -> [1,8193, & [1,5, -> [1,16385,"),
    "MaxSmallerMin": CLAMP("max_int=1 -> max_int=0"),
    "MissingAttributeTable": SUM(" | Axis axis=1 ->"),
    "MissingBranch": IF("block no -> block other"),
    "MulShiftNotZero": MUL("shift=0 -> shift=1"),
    "MultipleProducers": ABS("output y -> y = ABS x; output y"),
    "NestingTooDeep": IF(
        "const q INT32[2] 2 -> q INT32[2] = COND_IF c b | CondIf then_branch=yes else_branch=yes",
        limits=Limits(nesting=1),
    ),
    "NotAVariable": VARIABLE("variable v FP32[2] 1 -> input v FP32[2]"),
    "OffsetLargerEqualMax": RESIZE("offset=0 -> offset=64"),
    "OffsetSmallerMin": RESIZE("offset=0 -> offset=-5"),
    "OperandShapeMismatch": CONV("[4,3,3,2] -> [4,3,3,1]"),
    "OperatorOutOfOrder": CHAIN(_SWAPPED),
    "OutputShapeMismatch": ABS("y INT32[2,3] -> y INT32[3,2]"),
    "OutputZeroPointNotZero": POOL("Pool -> Pool output_zp=1"),
    "PadLargerEqualKernel": POOL("pad=0 -> pad=3"),
    "PadOutputShapeMismatch": PAD("[5] -> [4]"),
    "PadSmallerZero": PAD("=1,2 -> =-1,4"),
    "ParameterOutOfRange": PAD("127 -> 128"),
    "PoolingOutputShapeMismatch": POOL("[1,2,2 -> [1,2,3"),
    "PoolingOutputShapeNonInteger": POOL("pad=0 -> pad=1"),
    "PowOperandOutOfRange": POW("] 2 -> ] -2"),
    "ProfileRequired": ABS("INT32 -> FP32", profile="BI"),
    "RankMismatch": ADD("[1,3] -> [3]"),
    "RankTooLarge": ABS(f"[2,3] -> [{'1,' * 33}]"),
    "RecursiveBranch": CAPTURE(
        "n INT32[2] = ABS x -> n INT32[2] = COND_IF c | CondIf then_branch=leaf else_branch=leaf"
    ),
    "RepeatedIndex": SCATTER("0 2 -> 2 2"),
    "RescaleI32InputOutputUnsigned": RESCALE_1(f"{_INPUT('INT32')} & {_FLAG('output')}"),
    "RescaleI32InputUnsigned": RESCALE_1(f"{_INPUT('INT32')} & {_FLAG('input')}"),
    "RescaleI32OutputInputUnsigned": RESCALE_1(f"{_OUTPUT} & {_FLAG('input')}"),
    "RescaleI32OutputUnsigned": RESCALE_1(f"{_OUTPUT} & {_FLAG('output')}"),
    "RescaleI48InputOutputUnsigned": RESCALE_1(f"{_INPUT('INT48')} & {_FLAG('output')}"),
    "RescaleI48InputUnsigned": RESCALE_1(f"{_INPUT('INT48')} & {_FLAG('input')}"),
    "RescaleInputUnsignedOutputUnsigned": RESCALE_1(f"{_FLAG('input')} & {_FLAG('output')}"),
    "RescalePerChannelRank0": RESCALE_1("[2] -> [] & Rescale -> Rescale per_channel=True"),
    "ReshapeOutputSizeMultiInference": RESHAPE("=2,3 -> =-1,-1"),
    "ReshapeOutputSizeNonInteger": RESHAPE("=2,3 -> =4,-1"),
    "ReshapeSizeInferred": RESHAPE("=2,3 -> =2,-1"),
    "ResizeOutputShapeMismatch": RESIZE("[1,5 -> [1,6"),
    "ResizeOutputShapeNonInteger": RESIZE("border=0 -> border=1"),
    "ScaleDLargerMax": RESIZE("scale=4,2 -> scale=4,64"),
    "ScaleNLargerMax": RESIZE("scale=4,2 -> scale=2050,1025"),
    "ScaleNotTrue": RESCALE("scale32=True -> scale32=False"),
    "ScaleOutOfRange": RESCALE("shift=30 -> shift=63"),
    "ScaleSmallerEqualZero": RESIZE("scale=4,2 -> scale=4,0"),
    "ScaleTrue": RESCALE("x INT16 -> x INT48"),
    "ShapeInInterface": ABS_1("output y -> const s SHAPE[1] 2; output y s"),
    "ShapeOfAxisNotOne": SUM("[2,1] -> [2,3]"),
    "ShiftOutOfRange": MUL("shift=0 -> shift=1", "0.70"),
    "SizeOutputShapeMismatch": SLICE("size=4 -> size=3"),
    "SizeSmallerEqualZero": SLICE("size=4 -> size=-1"),
    "StartSizeOutsideBounds": SLICE("start=2 -> start=3"),
    "StartSmallerZero": SLICE("start=2 -> start=-1"),
    "StrideSmallerOne": CONV("stride=2 -> stride=0"),
    "TensorSizeInputOutputMismatch": RESHAPE("[6] -> [7]"),
    "TileMultiplesOutputShapeMismatch": TILE("] 3 -> ] 2"),
    "TransposePermsOutputShapeMismatch": TRANSPOSE("=1,0 -> =0,1"),
    "U16InputZeroPointNotValid": RESCALE("x INT16 -> x UINT16 & Rescale -> Rescale input_zp=1"),
    "U16OutputZeroPointNotValid": RESCALE("Rescale -> Rescale output_zp=32767"),
    "UndeclaredTensor": ABS("ABS x -> ABS nowhere"),
    "UnknownOperator": ABS("ABS -> RESERVED"),
    "UnknownType": ABS("x INT32 -> x UNKNOWN"),
    "UnsetMode": CLAMP_1(" nan_mode=IGNORE ->"),
    "UnsupportedVariableType": STATE("FP32 -> INT32"),
    "UnusualAttributeTable": ABS_1(" | Abs ->"),
    "VariableMismatch": VARIABLE("FP32[2] 2 -> FP32[3] 2"),
    "WeightZeroPointNotZero": CONV("w INT8 -> w INT4 & input_zp -> weight_zp"),
    "WrongAccumulatorType": POOL("=INT32 -> =INT16"),
    "WrongAttributeTable": ABS_1("| Abs -> | Add"),
    "WrongBiasType": CONV("b INT32 -> b INT8"),
    "WrongInputList": ADD("ADD a b -> ADD a"),
    "WrongInputType": ABS("INT32 -> INT8"),
    "WrongOutputList": ABS("y INT32[2,3] -> y INT32[2,3], z INT32[2,3]"),
    "WrongOutputType": ABS("y INT32 -> y INT8"),
    "WrongParameterLength": CONV("stride=2,2 -> stride=2,"),
    "WrongRank": CONV("[1,5,5,2] -> [5,5,2]"),
}
